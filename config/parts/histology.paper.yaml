histology:
  split: { by: section }
  training: { balance: both, stain_jitter: 0, patches_per_epoch: null }
  exclusion_sign: -1
survival:
  score: mean
  min_gene_fraction: 1
