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
