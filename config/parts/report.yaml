exports:
  spatialdata: false # also write each section as a SpatialData store; needs spatialdata 0.9 or later

report:
  title: null # null names the report after the working directory
  map_cells: 3000000 # the maps' total; above it the largest sections are thinned, to keep the file mailable
