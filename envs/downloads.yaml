channels:
  - conda-forge
dependencies:
  - python=3.12
  - requests
  - urllib3>=2
