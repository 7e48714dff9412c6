channels:
  - conda-forge
dependencies:
  - python=3.12
  - anndata>=0.11
  - h5py
  - numba>=0.61
  - numpy
  - openpyxl
  - pandas>=2.2
  - pyarrow
  - safetensors
  - scikit-learn>=1.5
  - scipy>=1.15
