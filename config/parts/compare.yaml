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
