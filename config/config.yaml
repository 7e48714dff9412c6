# Every setting with its default. Your own config holds only what differs.
# Paths here are relative to the working directory; paths in a sheet are relative to the sheet.

samples: null # sheet of single-cell sections
spot_samples: null # sheet of Visium sections
slides: null # sheet of whole-slide images

expression: auto # counts, normalized or intensities; auto decides from the values, and logs it
seed: 42
device: auto # cpu or cuda; auto takes a GPU if the job sees one, cuda fails if it does not
simulated: false # marks every figure and the report as simulated

references: # each a path or a URL
  gene_positions: null # GTF or position table, for copy number
  gene_sets: null # GMT file, for over-representation

qc:
  min_counts: 10 # per cell; applies to counts only
  min_cells: 50 # a section with fewer cells after QC is an error

graph:
  neighbors: 10
  max_edge_factor: 3.0 # drop edges over this many times the median distance to the last neighbour; null keeps all

motifs:
  k: 10
  labels: null # an obs column to use as motifs, with no training

domains:
  k: 6
