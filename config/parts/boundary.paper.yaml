boundary:
  method: cottrazm
  morphology:
    tile_px: 224
  clustering:
    transform: log
    components: 50
    method: louvain
    resolution: 1.5
    neighbors: 20
