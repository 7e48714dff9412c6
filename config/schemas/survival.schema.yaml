properties:
  survival:
    type: object
    additionalProperties: false
    properties:
      expression: { type: [string, array, "null"], items: { type: string } }
      expression_scale: { enum: [auto, log, counts, linear] }
      gene_map: { type: [string, "null"] }
      clinical: { type: [string, array, "null"], items: { type: string } }
      infiltration: { type: [string, "null"] }
      endpoint: { enum: [os, pfs] }
      time_unit: { enum: [days, months, years] }
      signatures: { type: object, additionalProperties: { type: [array, "null"], minItems: 1, items: { type: string } } }
      score: { enum: [mean, zscore, pc1] }
      min_gene_fraction: { type: number, minimum: 0, maximum: 1 }
      age_cutoff: { type: number, exclusiveMinimum: 0 }
      covariates: { type: array, uniqueItems: true, items: { type: string } }
      min_events: { type: integer, minimum: 1 }
      bootstrap: { type: integer, minimum: 1 }
      panels:
        type: object
        additionalProperties: false
        properties:
          storm_4d: { type: [string, "null"] }
          storm_4f: { type: [string, "null"] }
