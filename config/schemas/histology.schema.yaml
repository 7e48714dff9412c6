properties:
  histology:
    type: object
    additionalProperties: false
    properties:
      model: { type: [string, "null"] }
      backbones: { type: array, minItems: 1, uniqueItems: true, items: { type: string, pattern: "^[\\w.-]+$" } }
      weights: { type: object, additionalProperties: { type: string } }
      precision: { enum: [auto, fp32, bf16, fp16] }
      window_um: { type: number, exclusiveMinimum: 0 }
      window_px: { type: integer, minimum: 8, maximum: 512 }
      input_size: { type: integer, minimum: 16 }
      emphasis_sigma: { type: number, exclusiveMinimum: 0 }
      emphasis_floor: { type: number, minimum: 0, maximum: 1 }
      patches:
        type: object
        additionalProperties: false
        properties:
          per_section: { type: integer, minimum: 1 }
          min_on_tissue: { type: number, minimum: 0, maximum: 1 }
      split:
        type: object
        additionalProperties: false
        properties:
          by: { enum: [patient, section] }
          validation: { type: number, exclusiveMinimum: 0, exclusiveMaximum: 1 }
          test: { type: number, exclusiveMinimum: 0, exclusiveMaximum: 1 }
      training:
        type: object
        additionalProperties: false
        properties:
          warmup_epochs: { type: integer, minimum: 0 }
          epochs: { type: integer, minimum: 1 }
          patience: { type: integer, minimum: 1 }
          patches_per_epoch: { type: [integer, "null"], minimum: 1 }
          batch_size: { type: integer, minimum: 2 }
          head_learning_rate: { type: number, exclusiveMinimum: 0 }
          learning_rate: { type: number, exclusiveMinimum: 0 }
          weight_decay: { type: number, minimum: 0 }
          balance: { enum: [sampling, weights, both, none] }
          color_jitter: { type: number, minimum: 0, maximum: 1 }
          stain_jitter: { type: number, minimum: 0, maximum: 1 }
      inference:
        type: object
        additionalProperties: false
        properties:
          min_tissue: { type: number, exclusiveMinimum: 0, maximum: 1 }
          slides_per_job: { type: integer, minimum: 1 }
      exclusion_sign: { enum: [1, -1] }
