channels:
  - conda-forge
dependencies:
  - python=3.12
  - jsonschema>=4
  - pandas>=2.2
  - requests
  - urllib3>=2
