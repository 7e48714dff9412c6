# A public breast cancer section from 10x Genomics (Block A, section 1), with GENCODE positions and ResNet-50
# weights. All are downloaded once. From the repository's root:
#   .venv/bin/snakemake --configfile config/examples/visium_breast.yaml -c 2 boundary figures
spot_samples: config/examples/visium_breast.tsv
boundary:
  signature: BRCA
