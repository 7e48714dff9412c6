channels:
  - conda-forge
dependencies:
  - python=3.12
  - graph-tool-base>=2.80
  - numba>=0.61
  - numpy>=2
  - pandas>=2.2
  - pyarrow
  - scipy>=1.13
