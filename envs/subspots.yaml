channels:
  - conda-forge
dependencies:
  - python=3.12
  - anndata>=0.11
  - h5py
  - lifelines>=0.30
  - numba>=0.61
  - numpy
  - openpyxl
  - pandas>=2.2
  - pip
  - pyarrow
  - python-igraph>=0.11
  - scikit-learn>=1.5
  - scipy>=1.13
  - pip:
      - gseapy>=1.1
      - harmonypy>=2.1
      - liana>=1.5
