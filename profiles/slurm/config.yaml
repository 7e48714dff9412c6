# Your site's settings: these are the only lines that should need a change.
default-resources:
  # slurm_account: my_lab
  # slurm_partition: short # without it, the cluster's default
  runtime: 30
set-resources:
  train_model: &gpu_rule
    slurm_partition: gpu # with `device: cpu` in your config, name a CPU partition here
  train_backbone: *gpu_rule
  map_slides: *gpu_rule
  refit_motifs: *gpu_rule
  fit_graphst: *gpu_rule
  fit_spaceflow: *gpu_rule
  fit_stagate: *gpu_rule

executor: slurm
jobs: 100
software-deployment-method: conda
retries: 2 # each retry asks for more memory and time
keep-going: true
latency-wait: 60
slurm-status-command: squeue # works without the accounting database
slurm-init-seconds-before-status-checks: 10

# Jobs of a few seconds share a submission.
group-components:
  sections: 4
  inputs: 4
  labels: 4
  plots: 4
