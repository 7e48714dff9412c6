# The papers' own choices, where ours differ. docs/methods.md gives the reason for each difference.
# Use: snakemake --configfile config/paper.yaml my.yaml

graph:
  max_edge_factor: null

model:
  dropout: 0.2
  directed: true
  self_loops: false
  focused_start: false

training:
  patch_cells: 4096
  patches_per_step: 1
  learning_rate: 0.0005
  warmup_steps: 0
  weight_average: 0
  max_steps: 5000
  held_out: 0
  patience: null

motifs:
  algorithm: minibatch
  sample_cells: null
