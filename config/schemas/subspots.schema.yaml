properties:
  subspots:
    type: object
    additionalProperties: false
    properties:
      weights: { enum: [section, reference] }
      subtypes:
        type: object
        additionalProperties: false
        properties:
          min_counts: { type: number, minimum: 0 }
          max_counts: { type: [number, "null"], exclusiveMinimum: 0 }
          min_genes: { type: number, minimum: 0 }
          genes: { type: integer, minimum: 10 }
          components: { type: integer, minimum: 2 }
          resolution: { type: number, exclusiveMinimum: 0 }
          own_genes: { type: boolean }
          merge: { type: boolean }
      paired: { type: boolean }
      signature_genes: { type: integer, minimum: 1 }
      boundary_genes:
        type: object
        additionalProperties: false
        properties:
          test: { enum: [wilcoxon, welch] }
          top: { type: integer, minimum: 1 }
          recurrence: { enum: [majority, all] }
      communication:
        type: object
        additionalProperties: false
        properties:
          database: { type: string }
          permutations: { type: integer, minimum: 20 }
      panels:
        type: object
        additionalProperties: false
        properties:
          sample: { type: [string, "null"] }
          genes: { type: array, minItems: 1, uniqueItems: true, items: { type: string } }
  drugs:
    type: object
    additionalProperties: false
    properties:
      signatures: { type: [string, "null"] }
      metadata: { type: [string, "null"] }
      gene_map: { type: [string, "null"] }
