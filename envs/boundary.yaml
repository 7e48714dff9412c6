channels:
  - conda-forge
dependencies:
  - python=3.12
  - anndata>=0.11
  - h5py
  - numpy>=2
  - openpyxl
  - pandas>=2.2
  - pyarrow
  - python-igraph>=0.11
  - scikit-learn>=1.5
  - scipy>=1.13
  - shapely>=2
