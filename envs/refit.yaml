channels:
  - conda-forge
dependencies:
  - python=3.12
  - numba>=0.61
  - numpy
  - pandas>=2.2
  - pyarrow
  - pytorch>=2.5
  - pytorch_geometric>=2.6
  - safetensors
  - scikit-learn>=1.5
  - scipy>=1.13
