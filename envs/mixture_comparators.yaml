channels:
  - conda-forge
dependencies:
  - python=3.12
  - anndata>=0.11
  - numba>=0.61
  - openpyxl
  - pandas>=2.2
  - pip
  - pyarrow
  - pytorch
  - scipy>=1.13
  - pip:
      - flashdeconv>=0.2
      - rctd-py>=0.4
