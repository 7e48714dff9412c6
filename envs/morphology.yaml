channels:
  - conda-forge
dependencies:
  - python=3.12
  - h5py
  - huggingface_hub
  - imagecodecs
  - numpy>=2
  - pillow
  - pytorch>=2.5
  - safetensors
  - scipy>=1.13
  - tifffile
  - timm>=1.0.15
  - pip
  - pip:
      - openslide-python>=1.4
      - openslide-bin
