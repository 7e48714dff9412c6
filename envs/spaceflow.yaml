# spaceflow.post-deploy.sh adds SpaceFlow itself.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - cmcrameri
  - gudhi
  - networkx
  - pip
  - pytorch
  - pytorch_geometric
  - safetensors
  - scanpy
