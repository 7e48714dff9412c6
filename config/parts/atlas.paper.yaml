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
