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
