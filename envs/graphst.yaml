channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
  - pot
  - pytorch
  - safetensors
  - scanpy
  - scikit-misc
  - pip:
      - GraphST==1.1.1
