properties:
  deconvolution:
    type: object
    additionalProperties: false
    properties:
      method: { enum: [counts, dwls] }
      reference_column: { type: string }
      genes: { type: integer, minimum: 20 }
      adapt: { type: boolean }
      min_fraction: { type: number, minimum: 0, exclusiveMaximum: 1 }
      roles:
        type: object
        additionalProperties: false
        properties:
          tumor: &names { type: array, items: { type: [string, integer] } }
          myeloid: *names
          fibroblast: *names
          t_cell: *names
          b_cell: *names
  mixtures:
    type: object
    additionalProperties: false
    properties:
      sample: { type: [string, "null"] }
      spots: { type: integer, minimum: 50 }
      max_umis: { type: integer, minimum: 100 }
      platform_sd: { type: number, minimum: 0, maximum: 2 }
      compositions: { enum: [recipe, section] }
      truth: { enum: [rna, cells] }
      comparators: { type: array, uniqueItems: true, items: { enum: [nnls, flashdeconv, rctd] } }
      results: { type: object, additionalProperties: { type: string } }
