properties:
  samples: { type: [string, "null"] }
  spot_samples: { type: [string, "null"] }
  slides: { type: [string, "null"] }
  expression: { enum: [auto, counts, normalized, intensities] }
  seed: { type: integer, minimum: 0, maximum: 2000000000 }
  device: { enum: [auto, cpu, cuda] }
  simulated: { type: boolean }
  references:
    type: object
    additionalProperties: false
    properties:
      gene_positions: { type: [string, "null"] }
      gene_sets: { type: [string, "null"] }
  qc:
    type: object
    additionalProperties: false
    properties:
      min_counts: { type: integer, minimum: 0 }
      min_cells: { type: integer, minimum: 3 }
  graph:
    type: object
    additionalProperties: false
    properties:
      neighbors: { type: integer, minimum: 1, maximum: 100 }
      max_edge_factor: { type: [number, "null"], minimum: 1 }
