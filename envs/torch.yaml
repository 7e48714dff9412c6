channels:
  - conda-forge
dependencies:
  - python=3.12
  - numba>=0.61
  - numpy
  - pytorch>=2.5
  - pytorch_geometric>=2.6
  - safetensors
  - scipy>=1.13
