properties:
  cohort:
    type: object
    additionalProperties: false
    properties:
      groups:
        type: array
        uniqueItems: true
        items: { type: [string, integer] }
        anyOf: [{ maxItems: 0 }, { minItems: 2, maxItems: 2 }]
      one_sided: { type: boolean }
      permutations: { type: integer, minimum: 99, maximum: 200000 }
      contrast_statistic: { enum: [log2_ratio, z] }
      adjust_for_abundance: { type: boolean }
      relative_size: { type: boolean }
      min_cells: { type: integer, minimum: 1 }
      max_q: { type: number, exclusiveMinimum: 0, maximum: 1 }
      signature_share: { type: number, exclusiveMinimum: 0, maximum: 1 }
