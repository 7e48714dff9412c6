properties:
  barrier:
    type: object
    additionalProperties: false
    properties:
      tumor_from: { enum: [motifs, cell_types] }
      effectors_from: { enum: [auto, motifs, cell_types] }
      geometry:
        type: object
        additionalProperties: false
        properties:
          grid: { type: integer, minimum: 1, maximum: 32 }
          halo_um: { type: number, minimum: 0 }
          core_depth: { type: integer, minimum: 0 }
          fallback_core_depth: { type: integer, minimum: 0 }
          penalty: { type: number, minimum: 0.001, maximum: 1000 }
          relocations: { type: integer, maximum: 100000, anyOf: [{ const: 0 }, { minimum: 99 }] }
          angle_bins: { type: integer, minimum: 2 }
          barrier_is_outside: { type: boolean }
          min_cells: { type: integer, minimum: 1 }
          min_tumor: { type: integer, minimum: 0 }
          min_core: { type: integer, minimum: 1 }
          min_barrier: { type: integer, minimum: 0 }
          min_interface: { type: integer, minimum: 0 }
      model:
        type: object
        additionalProperties: false
        properties:
          group_by: { enum: [patient, sample] }
          min_support: { type: integer, minimum: 1 }
      sweeps:
        type: object
        additionalProperties: false
        properties:
          neighbors: { type: array, uniqueItems: true, items: { type: integer, minimum: 1, maximum: 100 } }
          penalty: { type: array, uniqueItems: true, items: { type: number, minimum: 0.001, maximum: 1000 } }
