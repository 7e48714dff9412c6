compare:
  settings:
    spagcn: { joint: false }
    spaceflow: { joint: false }
    stagate: { joint: false }
