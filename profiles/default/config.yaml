# Snakemake applies this to every run of the workflow, local or not.
rerun-incomplete: true
