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
