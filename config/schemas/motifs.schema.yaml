properties:
  motifs: { type: object }
  domains: { type: object }
