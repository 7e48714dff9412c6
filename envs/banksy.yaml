channels:
  - conda-forge
dependencies:
  - python=3.12
  - leidenalg
  - pip
  - python-igraph
  - safetensors
  - scanpy
  - pip:
      - pybanksy==1.3.5
