# The compiled part of .venv when a conda tool builds it. pip adds the rest from pyproject.toml.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
  - conda # for the per-rule environments
  - graph-tool-base
  - imagecodecs
  - lifelines
  - numba
  - pyarrow
  - python-igraph
  - pytorch
  - pytorch_geometric
  - scanpy
  - statsmodels
  - timm
  - torchvision
