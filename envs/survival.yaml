channels:
  - conda-forge
dependencies:
  - python=3.12
  - lifelines>=0.30
  - numpy
  - openpyxl
  - pandas>=2.2
  - pyarrow
