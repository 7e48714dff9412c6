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

enrichment:
  cluster_on: z

barrier:
  geometry:
    barrier_is_outside: true
    min_barrier: 10 # the paper names these two checks, but not their thresholds
    min_interface: 5
  model:
    group_by: sample

cohort:
  one_sided: true
  contrast_statistic: z
  adjust_for_abundance: false
  relative_size: false

compare:
  settings:
    spagcn: { joint: false }
    spaceflow: { joint: false }
    stagate: { joint: false }

histology:
  split: { by: section }
  training: { balance: both, stain_jitter: 0, patches_per_epoch: null }
  exclusion_sign: -1
survival:
  score: mean
  min_gene_fraction: 1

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

deconvolution:
  method: dwls

mixtures:
  max_umis: 50000
  platform_sd: 0
  compositions: section
  truth: cells

subspots:
  weights: reference
  subtypes: { min_counts: 400, max_counts: 50000, min_genes: 400, resolution: 1, own_genes: false, merge: false }
  paired: false
  boundary_genes: { test: welch, recurrence: all }
