# STAGATE's authors publish no package; stagate-modern is a third party's.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - anndata<0.13
  - pip
  - pytorch
  - pytorch_geometric
  - safetensors
  - scanpy
  - pip:
      - stagate-modern==1.0.0.post1
