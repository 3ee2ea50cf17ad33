seed: 0
# One job writes into the folder that you name. Each job of a sweep, and each job that keeps
# this default, gets a subfolder named after its settings.
output_dir: outputs
rerun: false # Run again even if the folder holds this job's result.
overwrite: false # Also replace files that absc did not write. An input is never replaced.
any_language: false # Allow a tree source, encoder or vectors for another language, with a caveat.

hydra:
  output_subdir: null
  run:
    dir: .
  sweep:
    dir: ${output_dir}/.sweeps/${now:%Y-%m-%d_%H-%M-%S}
    subdir: .
  callbacks:
    plan:
      _target_: absc.cli.sweep.PlanSweep
  help:
    template: |
      absc ${hydra.job.config_name} [-m] [GROUP=CHOICE | SETTING=VALUE]...

      $APP_CONFIG_GROUPS
      $CONFIG
      With -m, a comma-separated list of values runs one job for each.
