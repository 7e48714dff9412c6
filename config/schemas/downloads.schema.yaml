properties:
  downloads:
    type: object
    additionalProperties: false
    properties:
      folder: { type: string, minLength: 1 }
      gdc:
        type: object
        additionalProperties: false
        properties:
          projects: { type: array, uniqueItems: true, items: { type: string } }
          manifest: { type: [string, "null"] }
          api: { type: string }
