$defs:
  tumor_signature:
    anyOf:
      - enum: [carcinoma, proliferation, CRC, BRCA, HCC, ICC, OV, ccRCC]
      - { type: array, items: { type: string }, minItems: 1 }
  spot_labels: { type: array, items: { type: [string, integer] } }
properties:
  boundary:
    type: object
    additionalProperties: false
    properties:
      method: { enum: [evidence, cottrazm] }
      qc:
        type: object
        additionalProperties: false
        properties:
          min_genes: { type: integer, minimum: 0 }
          min_spots: { type: integer, minimum: 0 }
      pool_um: { type: number, exclusiveMinimum: 0 }
      morphology:
        type: object
        additionalProperties: false
        properties:
          enabled: { type: boolean }
          tile_um: { type: number, exclusiveMinimum: 0, maximum: 2000 }
          tile_px: { type: integer, minimum: 32, maximum: 512 }
      clustering:
        type: object
        additionalProperties: false
        properties:
          transform: { enum: [residuals, log] }
          components: { type: integer, minimum: 2, maximum: 200 }
          method: { enum: [leiden, louvain] }
          resolution: { type: number, exclusiveMinimum: 0 }
          neighbors: { type: integer, minimum: 2, maximum: 200 }
      min_region_spots: { type: integer, minimum: 1 }
      malignant_groups: { type: integer, minimum: 1, maximum: 8 }
      signature: { $ref: "#/$defs/tumor_signature" }
      shuffle_genes: { type: boolean }
      overrides:
        type: object
        additionalProperties:
          type: object
          additionalProperties: false
          properties:
            column: { type: string }
            reference: { $ref: "#/$defs/spot_labels" }
            malignant: { $ref: "#/$defs/spot_labels" }
            signature: { $ref: "#/$defs/tumor_signature" }
