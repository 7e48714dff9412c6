channels:
  - conda-forge
dependencies:
  - python=3.12
  - anndata>=0.11
  - numba>=0.61
  - numpy>=2
  - openpyxl
  - pandas>=2.2
  - pyarrow
  - python-igraph>=0.11
  - pyyaml
  - scikit-learn>=1.5
  - scipy>=1.13
  - statsmodels>=0.14
