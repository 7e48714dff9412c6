# spagcn.post-deploy.sh adds SpaGCN itself.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
  - pytorch
  - safetensors
  - scanpy
