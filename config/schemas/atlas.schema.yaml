$defs:
  role_labels: { type: array, items: { type: [string, integer] } }
properties:
  markers: { type: string }
  cell_types:
    type: object
    additionalProperties: false
    properties:
      column: { type: [string, "null"] }
      table: { type: [string, "null"] }
      sampled_cells: { type: integer, minimum: 100, maximum: 200000 }
      resolution: { type: number, exclusiveMinimum: 0 }
      min_score: { type: number, minimum: 0 }
      min_confidence: { type: number, minimum: 0, maximum: 1 }
  roles:
    type: object
    additionalProperties: false
    properties:
      motifs:
        type: object
        additionalProperties: false
        properties:
          tumor: { $ref: "#/$defs/role_labels" }
          barrier: { $ref: "#/$defs/role_labels" }
          effector: { $ref: "#/$defs/role_labels" }
          vascular: { $ref: "#/$defs/role_labels" }
          immune: { $ref: "#/$defs/role_labels" }
      cell_types:
        type: object
        additionalProperties: false
        properties:
          tumor: { $ref: "#/$defs/role_labels" }
          effector: { $ref: "#/$defs/role_labels" }
          fibroblast: { $ref: "#/$defs/role_labels" }
      model: { type: [string, "null"] }
      min_score: { type: number, minimum: 0 }
  atlas:
    type: object
    additionalProperties: false
    properties:
      top_markers: { type: integer, minimum: 1 }
      max_share: { type: number, exclusiveMinimum: 0, maximum: 1 }
      example: { type: [string, "null"] }
      stability:
        type: object
        additionalProperties: false
        properties:
          seeds: { type: array, uniqueItems: true, items: { type: integer, minimum: 0, maximum: 2000000000 } }
          leave_out_patients: { type: integer, minimum: 0 }
  enrichment:
    type: object
    additionalProperties: false
    properties:
      permutations: { type: integer, minimum: 1, maximum: 100000 }
      cluster_on: { enum: [log2_ratio, z] }
      compartments: { type: integer, minimum: 1 }
