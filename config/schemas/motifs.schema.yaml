$defs:
  count: { type: integer, minimum: 1 }
  weight: { type: number, minimum: 0 }
  share: { type: number, minimum: 0, exclusiveMaximum: 1 }
  clusters:
    if: { type: string }
    then: { const: auto }
    else: { type: integer, minimum: 2, maximum: 100 }
  cluster_range: { type: array, items: { type: integer, minimum: 2, maximum: 100 }, minItems: 2, maxItems: 2 }
properties:
  model:
    type: object
    additionalProperties: false
    properties:
      heads: { type: integer, minimum: 1, maximum: 32 }
      channels: { type: integer, minimum: 1, maximum: 512 }
      latent: { type: integer, minimum: 2, maximum: 512 }
      decoder_width: { $ref: "#/$defs/count" }
      dropout: { $ref: "#/$defs/share" }
      log_sigma_range: { type: array, items: { type: number }, minItems: 2, maxItems: 2 }
      reconstruction_weight: { $ref: "#/$defs/weight" }
      edge_weight: { $ref: "#/$defs/weight" }
      kl_weight: { $ref: "#/$defs/weight" }
      clip: { type: number, exclusiveMinimum: 0 }
      directed: { type: boolean }
      self_loops: { type: boolean }
      focused_start: { type: boolean }
  training:
    type: object
    additionalProperties: false
    properties:
      engine: { enum: [auto, geometric] }
      patch_cells: { type: integer, minimum: 16 }
      patches_per_step: { $ref: "#/$defs/count" }
      learning_rate: { type: number, exclusiveMinimum: 0 }
      warmup_steps: { type: integer, minimum: 0 }
      gradient_norm: { type: number, exclusiveMinimum: 0 }
      weight_average: { $ref: "#/$defs/share" }
      max_steps: { $ref: "#/$defs/count" }
      held_out: { type: number, minimum: 0, maximum: 0.5 }
      check_every: { $ref: "#/$defs/count" }
      patience: { type: [integer, "null"], minimum: 1 }
      min_gain: { $ref: "#/$defs/weight" }
  motifs:
    type: object
    additionalProperties: false
    properties:
      k: { $ref: "#/$defs/clusters" }
      k_range: { $ref: "#/$defs/cluster_range" }
      labels: { type: [string, "null"] }
      algorithm: { enum: [kmeans, minibatch] }
      sample_cells: { type: [integer, "null"], minimum: 1000 }
      batch_correction: { type: boolean }
      model: { type: [string, "null"] }
      normal_model: { type: [string, "null"] }
      max_missing_genes: { $ref: "#/$defs/share" }
  domains:
    type: object
    additionalProperties: false
    properties:
      k: { $ref: "#/$defs/clusters" }
      k_range: { $ref: "#/$defs/cluster_range" }
