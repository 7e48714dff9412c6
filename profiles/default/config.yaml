# Snakemake applies this to every run of the workflow, local or not.
rerun-incomplete: true
# Solving for the best order costs more than the short jobs that it orders.
scheduler: greedy
