channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
  - pytorch-lightning
  - pytorch=*=cpu*
  - rasterio
  - sqlite>=3.37 # GDAL fails to load beside an older one
  - safetensors
  - scanpy
  - squidpy>=1.8
  - pip:
      - cellcharter==0.3.8
