required: [sample, path]
properties:
  sample:
    type: string
    pattern: "^\\w[\\w .+-]{0,150}$"
    description: Names become file names, so use letters, digits, spaces and _ . + - only, and start with a letter or digit.
  path: { type: string, format: path }
  patient: { type: string }
  tissue: { enum: [tumor, normal], default: tumor }
  group: { type: string }
  microns_per_unit: { type: number, exclusiveMinimum: 0 }
  he_image: { type: string, format: path }
  he_alignment: { type: string, format: path }
  batch: { type: string }
