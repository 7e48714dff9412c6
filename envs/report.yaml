channels:
  - conda-forge
dependencies:
  - python=3.12
  - bokeh>=3.6,<4
  - jinja2
  - matplotlib-base>=3.9
  - numpy
  - pandas>=2.2
  - pillow>=10.1
  - pyarrow
  - pypdf>=5
  - pyyaml
  - scipy>=1.13
