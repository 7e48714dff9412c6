channels:
  - conda-forge
dependencies:
  - python=3.12
  - matplotlib-base>=3.9
  - numpy
  - pandas>=2.2
  - pillow
  - pyarrow
  - scipy>=1.13
