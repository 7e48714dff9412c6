properties:
  compare:
    type: object
    additionalProperties: false
    properties:
      in_all: { type: boolean }
      peers:
        type: array
        uniqueItems: true
        items: { enum: [banksy, cellcharter, graphst, spagcn, spaceflow, stagate] }
      embeddings:
        type: object
        propertyNames:
          type: string
          pattern: "^\\w[\\w.-]*$"
          description: A method's name holds letters, digits, dots, dashes and underscores.
        additionalProperties:
          type: string
          pattern: "\\{sample\\}"
          description: The path must hold {sample}.
      truth:
        type: object
        additionalProperties: false
        properties:
          motif: { type: [string, "null"] }
          domain: { type: [string, "null"] }
      smoothing_hops: { type: integer, minimum: 1 }
      most_cells: { type: integer, minimum: 100 }
      min_cells: { type: integer, minimum: 1 }
      derangements: { type: integer, minimum: 1 }
      resamples: { type: integer, minimum: 100 }
      settings:
        type: object
        additionalProperties: false
        properties:
          banksy:
            type: object
            additionalProperties: false
            properties:
              lambda: { type: number, minimum: 0, maximum: 1 }
              neighbors: { type: integer, minimum: 2 }
          cellcharter:
            type: object
            additionalProperties: false
            properties:
              components: { type: integer, minimum: 2 }
              layers: { type: integer, minimum: 1 }
          graphst: &neural
            type: object
            additionalProperties: false
            properties:
              epochs: { type: integer, minimum: 1 }
              joint: { type: boolean }
              most_cells: { type: integer, minimum: 200 }
          spagcn: *neural
          spaceflow: *neural
          stagate: *neural
  interpret:
    type: object
    additionalProperties: false
    properties:
      url:
        type: [string, "null"]
        pattern: "^https?://[^/@?#]+(/[^?#]*)?$"
        description: Give a plain http(s) address. The key belongs in the environment.
      model: { type: [string, "null"] }
      key_variable: { type: string, pattern: "^[A-Za-z_][A-Za-z0-9_]*$", description: Name an environment variable. }
      context: { type: [string, "null"] }
      markers: { type: integer, minimum: 1 }
      attempts: { type: integer, minimum: 1 }
      timeout_s: { type: number, exclusiveMinimum: 0 }
      options: { type: object, additionalProperties: true }
