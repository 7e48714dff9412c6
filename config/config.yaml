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

# ---- Sections and motifs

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
  algorithm: kmeans # the best of 30 starts; or minibatch
  sample_cells: 100000 # k-means is fitted on this many cells of the cohort; null takes all
  batch_correction: false # align each section's cell states to the cohort's before clustering
  model: null # a saved model.safetensors for the tumour sections, with no training
  normal_model: null # the same for the normal sections
  max_missing_genes: 0.2 # refuse a section that lacks a larger share of a saved model's genes

domains:
  k: 6 # or auto
  k_range: [2, 10]

# ---- Atlas, barrier and cohort

markers: colorectal # marker sets and programmes: colorectal, pancreas, or the path of your own file

cell_types:
  column: null # an obs column with your own annotation
  table: null # or a table of cell_id, cell_type and sample; write {sample} in the path for one file per section
  sampled_cells: 30000 # with neither, this many cells are clustered and named, and a classifier labels the rest
  resolution: 1.5 # of the Leiden clusters
  min_score: 0.75 # a cluster whose best marker set scores less, in standard deviations, is unassigned
  min_confidence: 0.5 # so is a cell whose likeliest type has a lower probability

roles: # label names; an empty list means assign from markers
  motifs: { tumor: [], barrier: [], effector: [], vascular: [], immune: [] }
  cell_types: { tumor: [], effector: [], fibroblast: [] }
  model: null # the model_id that `roles.motifs` was written for; null is the model that it first runs with
  min_score: 0.75 # a label whose best marker set scores less, in standard deviations, gets no role

atlas:
  top_markers: 50 # per motif, for over-representation and for matching normal motifs
  max_share: 0.8 # flag a motif if one patient or batch holds more of it
  example: null # the section that the maps show; null picks one
  stability: # refit the tumour model, to see which motifs come back
    seeds: [] # one refit for each
    leave_out_patients: 0 # one refit without each of the first so many patients

enrichment:
  permutations: 300
  cluster_on: log2_ratio # or z
  compartments: 3

barrier:
  tumor_from: motifs # or cell_types
  effectors_from: auto # cell_types or motifs; auto takes cell types if the section has any
  geometry:
    grid: 4 # tiles a side; a section narrower than grid x halo_um is analysed whole
    halo_um: 250
    core_depth: 3 # steps from the tumour's boundary
    fallback_core_depth: 1 # for a tile with fewer than min_core such cells
    penalty: 3 # added to a path's cost for each barrier cell on it
    relocations: 199 # of the barrier, for the null; 0 switches the null off
    angle_bins: 120
    barrier_is_outside: false # whether must-cross counts the barrier's own cells as cut off
    min_cells: 50 # a usable tile has at least this many cells,
    min_tumor: 20 # and with its halo at least these
    min_core: 5
    min_barrier: 0
    min_interface: 0
  model:
    group_by: patient # random intercept of the tile models: patient (and sections within), or sample
    min_support: 5 # effectors, and boundary cells, that a tile needs to enter them
  sweeps: # repeat the analysis for each value
    neighbors: [] # the paper's: [6, 10, 14, 18]
    penalty: [] # the paper's: [1, 3, 5, 8]

cohort:
  groups: [] # two values of the sheet's `group`, as [case, reference]; empty compares every pair
  one_sided: false # test only for more exclusion in the first group
  permutations: 19999
  contrast_statistic: log2_ratio # or z, which grows with a section's size
  adjust_for_abundance: true # give the contrasts the motifs' fractions as covariates
  relative_size: true # the barrier's area and cell count as shares of the section
  min_cells: 20 # barrier cells that a patient needs for differential expression
  max_q: 0.05
  signature_share: 0.1 # of the genes raised in a group

# ---- Comparison and interpretation

compare: # the motif model beside other methods; see docs/comparison.md
  in_all: false # true adds it, and its panels, to `all`; so does naming a peer or an embedding
  peers: [] # any of banksy, cellcharter, graphst, spagcn, spaceflow, stagate
  embeddings: {} # other methods, as name: "folder/{sample}.tsv" (or .npy, .parquet)
  truth: # obs columns with known labels, for ARI and NMI
    motif: null
    domain: null
  smoothing_hops: 8 # of the smoothed PCA control
  most_cells: 50000 # per patient, for signature R²
  min_cells: 50 # of a motif in a patient, for recurrence
  derangements: 2000
  resamples: 10000
  settings:
    banksy: { lambda: 0.8, neighbors: 15 } # its authors suggest 0.8 for domains, 0.2 for cell types
    cellcharter: { components: 10, layers: 3 }
    # joint: one fit for all sections, if they have at most most_cells; otherwise one per section or tile
    graphst: { epochs: 600, joint: false, most_cells: 15000 }
    spagcn: { epochs: 200, joint: true, most_cells: 25000 }
    spaceflow: { epochs: 1000, joint: true, most_cells: 500000 }
    stagate: { epochs: 1000, joint: true, most_cells: 500000 }

interpret: # names for the motifs from a language model; see docs/interpretation.md
  url: null # of an OpenAI-compatible API, such as http://localhost:8080/v1; null sends nothing
  model: null
  key_variable: STORMWALL_API_KEY # the environment variable that holds the key, if one is needed
  context: null # a few words on the tissue, such as "human colorectal cancer"
  markers: 15 # genes shown per motif
  attempts: 3
  timeout_s: 120
  options: { temperature: 0 } # further fields of the request; null leaves one out

# ---- H&E, survival and downloads

# Any path in the config or a sheet may be a URL, optionally ending in #md5=... or #sha256=...
downloads:
  folder: resources # where fetched files and ImageNet weights are kept
  gdc: # diagnostic slides from the Genomic Data Commons, added to `slides`
    projects: [] # such as [TCGA-COAD, TCGA-READ]
    manifest: null # or your own manifest, saved from the portal
    api: https://api.gdc.cancer.gov

histology:
  model: null # a model.safetensors from an earlier run: slides are mapped with it, and nothing is trained
  backbones: [resnet18, resnet34, resnet50, densenet121, efficientnet_b0, vit_base_patch16_224] # timm names
  weights: {} # backbone: a .safetensors file, or `random`; ImageNet weights are fetched for the others
  precision: auto # bf16 or fp16 where the hardware has them, else fp32
  window_um: 40 # the side of a training patch and of a slide window
  window_px: 80 # all images are resampled to this many pixels a window, so scanners look alike
  input_size: 224 # pixels a side, as the model sees a window
  emphasis_sigma: 0.3 # width of the Gaussian centre mask, as a share of the window
  emphasis_floor: 0.3 # the mask's weight far from the centre; 1 turns it off
  patches:
    per_section: 20000 # at most this many labelled cells, drawn at random
    min_on_tissue: 0.8 # an alignment that puts a smaller share of the cells on tissue is refused
  split:
    by: patient # or `section`: test sections held out, and validation patches drawn from the training sections
    validation: 0.15
    test: 0.2
  training:
    warmup_epochs: 1 # of the head alone
    epochs: 20 # of the whole model, at most
    patience: 4 # stop after this many epochs without a better validation balanced accuracy
    patches_per_epoch: 100000 # null for as many as the training set has; never over ten times that
    batch_size: 64
    head_learning_rate: 0.001
    learning_rate: 0.0001
    weight_decay: 0.05
    balance: sampling # class-balanced `sampling`, inverse-frequency loss `weights`, `both` or `none`
    color_jitter: 0.1 # brightness, contrast and saturation
    stain_jitter: 0.4 # the log of the largest change in each dye's amount; 0 turns it off
  inference:
    min_tissue: 0.5 # the share of a window that must be stained
    slides_per_job: 1 # raise it for many small images, to load the model less often
  exclusion_sign: 1 # -1 reports immune exclusion so that low means excluded; the composite does not change

survival:
  expression: null # bulk expression, genes by samples: one table or a list
  expression_scale: auto # log, counts, or linear (such as TPM); auto decides from the values, and logs it
  gene_map: null # a table with `id` and `gene`, if the genes are Ensembl ids
  clinical: [] # Xena, TCGA-CDR, BCR biotab with its follow-ups, or a table with patient, time, event, age, stage
  infiltration: null # immune infiltration per patient, for the boundary signature
  endpoint: os # overall, or `pfs` for progression-free survival
  time_unit: days # of a column named just `time`: days, months or years
  signatures: # name: genes, tested beside those that `cohort` derives
    EOCRC-DFB: [MMP11, COL4A2, COL3A1, COL4A1, SPARC, COL1A2, CTSB, IGFBP7, THBS1]
  score: zscore # the genes' `mean`, their mean `zscore`, or `pc1`
  min_gene_fraction: 0.5 # a signature with a smaller share of its genes in the table is not scored
  age_cutoff: 50
  covariates: [] # age, stage or any clinical column, for the Cox models per SD
  min_events: 5 # per term of a model; with fewer it is "not estimable"
  bootstrap: 1000 # resamples of each biomarker's Cox model
  panels: # the signature in each of these panels
    storm_4d: EOCRC-DFB
    storm_4f: null # null: the last one that `cohort` derives

# ---- Visium: tumour boundary

boundary:
  method: evidence # or cottrazm: NormalScore reference, inferCNV, the top groups, and Eqs 2-5
  qc:
    min_genes: 200 # detected in a spot
    min_spots: 3 # that detect a gene
  pool_um: 55 # smaller square bins (Visium HD) are summed into blocks about this wide
  morphology: # for sections with an image
    enabled: true
    tile_um: 160
    tile_px: 64 # as ResNet-50 sees a tile; 160 µm is about 50 pixels of Space Ranger's hires image
  clustering:
    transform: residuals # Pearson residuals of counts, or `log` for z-scores of log-normalised counts
    components: 20
    method: leiden # or louvain
    resolution: 1.0
    neighbors: 15
  min_region_spots: 3 # smaller islands of tumour, and holes in it, join their surroundings (evidence only)
  malignant_groups: 2 # how many of the top copy-number groups form the core (cottrazm only)
  signature: carcinoma # checks the call: proliferation, CRC, BRCA, HCC, ICC, OV, ccRCC, or a list of genes
  shuffle_genes: false # the control: genes trade places, so a call that rests on copy number vanishes
  # Per sample: lists `reference` and `malignant` of clusters (C3), copy-number groups (G0, as malignant) or
  # values of the obs `column`; and its own `signature`. Such as {V1: {malignant: [C0, C4], signature: CRC}}.
  overrides: {}

# ---- Visium: deconvolution and sub-spots

deconvolution:
  method: counts # a count model that adapts the reference to the section; or `dwls`, the paper's topics and DWLS
  reference_column: cell_type # the obs column of the reference with the cell types
  genes: 2000 # the most informative genes, which `counts` fits
  adapt: true # false keeps the reference's profiles, but for the platform's per-gene effect
  min_fraction: 0.01 # a type with a smaller share of a spot's RNA is absent from it
  roles: # the reference's cell types; an empty list means assign by name (tumor) or from markers
    tumor: []
    myeloid: []
    fibroblast: []
    t_cell: []
    b_cell: []

mixtures: # spots pooled from half of a reference and deconvolved with the other half (Cottrazm Fig. 3)
  sample: null # whose reference; null: the first section that has one
  spots: 2750
  max_umis: 5000
  platform_sd: 0.5 # of the log of a per-gene factor that the spots get and the reference does not
  compositions: recipe # fixed shares per region; or `section`, drawn from the sample's own deconvolution
  truth: rna # which true fractions the panels use: `rna` or `cells`
  comparators: [] # any of nnls, flashdeconv, rctd
  results: {} # name: another tool's table for results/mixtures/spots.h5ad

subspots:
  weights: section # Eq. 7's weights, refitted on the section; or `reference`
  subtypes:
    min_counts: 100 # a sub-spot outside these limits gets no subtype
    max_counts: null
    min_genes: 50
    genes: 2000
    components: 20
    resolution: 0.5
    own_genes: true # cluster a type on the genes whose counts are mostly its own, not its spot-mates'
    merge: true # join clusters that do not clearly differ in several genes
  paired: true # compare regions within patients
  signature_genes: 100
  boundary_genes:
    test: wilcoxon # or welch
    top: 100 # per section
    recurrence: majority # the signature's genes are in the top of most sections, or of `all`
  communication:
    database: cellchatdb # any of liana's resources
    permutations: 100
  panels:
    sample: null # the section that the maps show; null: the one with most boundary spots
    genes: [CD3D, CD8A, GZMK] # Cottrazm Fig. 5h

drugs: # connectivity with the boundary's genes
  signatures: null # differential expression, genes by perturbations: a table or a .gctx file
  metadata: null # a table with signature, perturbation, cell_line, perturbation_type, or CMap's sig_info
  gene_map: null # a table with id and gene, or CMap's gene_info, if the genes are ids

# ---- Report and exports

exports:
  spatialdata: false # also write each section as a SpatialData store; needs spatialdata 0.9 or later

report:
  title: null # null names the report after the working directory
  map_cells: 3000000 # the maps' total; above it the largest sections are thinned, to keep the file mailable
