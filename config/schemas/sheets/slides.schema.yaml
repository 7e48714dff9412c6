required: [path]
properties:
  sample: # the file's name without its suffix, unless given
    type: string
    pattern: "^\\w[\\w .+-]{0,150}$"
    description: Names become file names, so use letters, digits, spaces and _ . + - only, and start with a letter or digit.
  path: { type: string, format: path }
  patient: { type: string }
  microns_per_pixel: { type: number, exclusiveMinimum: 0 }
