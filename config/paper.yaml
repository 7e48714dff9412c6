# The papers' own choices, where ours differ. docs/methods.md gives the reason for each difference.
# Use: snakemake --configfile config/paper.yaml my.yaml

graph:
  max_edge_factor: null
