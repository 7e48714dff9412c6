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

model:
  heads: 4 # of the first attention layer
  channels: 64 # per head
  latent: 20
  decoder_width: 64
  dropout: 0.1 # of hidden units and of attention
  log_sigma_range: [-6, 2]
  reconstruction_weight: 10
  edge_weight: 1
  kl_weight: 0.005
  clip: 10 # of z-scores
  directed: false # true: a cell hears only the cells that have it among their nearest
  self_loops: true
  focused_start: true # start with attention on the cell itself; false starts from random weights

training:
  engine: auto # fused kernels on a CPU, torch-geometric on a GPU; geometric forces the latter
  patch_cells: 1024
  patches_per_step: 2 # also the number of threads that training can use
  learning_rate: 0.004
  warmup_steps: 20
  gradient_norm: 1.0
  weight_average: 0.98 # decay of the running average of the weights, which is what is saved; 0 saves the last
  max_steps: 2000
  held_out: 0.06 # share of the tissue, in spatial blocks, up to 20,000 cells
  check_every: 100 # steps between held-out losses and checkpoints
  patience: 2 # stop when this many checks together gain less than min_gain; null runs max_steps
  min_gain: 0.1

motifs:
  k: 10 # or auto: the largest stable number in k_range
  k_range: [4, 16]
  labels: null # an obs column to use as motifs, with no training
  algorithm: kmeans # the best of ten starts; or minibatch
  sample_cells: 100000 # k-means is fitted on this many cells of the cohort; null takes all
  batch_correction: false # align each section's cell states to the cohort's before clustering
  model: null # a saved model.safetensors for the tumour sections, with no training
  normal_model: null # the same for the normal sections
  max_missing_genes: 0.2 # refuse a section that lacks a larger share of a saved model's genes

domains:
  k: 6 # or auto
  k_range: [2, 10]
