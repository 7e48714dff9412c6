required: [sample, path]
properties:
  sample:
    type: string
    pattern: "^\\w[\\w .+-]{0,150}$"
    description: Names become file names, so use letters, digits, spaces and _ . + - only, and start with a letter or digit.
  path: { type: string, format: path }
  patient: { type: string }
  reference: { type: string, format: path }
  microns_per_unit: { type: number, exclusiveMinimum: 0 }
  he_image: { type: string, format: path }
  outline: { type: string, format: path }
  spatial: { type: string, format: path }
  group: { type: string }
