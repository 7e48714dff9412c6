properties:
  exports:
    type: object
    additionalProperties: false
    properties:
      spatialdata: { type: boolean }
  report:
    type: object
    additionalProperties: false
    properties:
      title: { type: [string, "null"] }
      map_cells: { type: integer, minimum: 1000 }
