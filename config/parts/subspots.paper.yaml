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
