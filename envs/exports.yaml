channels:
  - conda-forge
dependencies:
  - python=3.12
  - anndata>=0.11
  - contourpy
  - h5py
  - matplotlib-base>=3.9
  - numpy>=2
  - openpyxl
  - pandas>=2.2
  - pillow
  - pyarrow
  - scipy>=1.13
  - pip
  - pip:
      - spatialdata>=0.9
