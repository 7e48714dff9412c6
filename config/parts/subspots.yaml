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
