# From the schedule in params.yaml, by `pairflow schedule --work-pool pairflow > prefect.yaml`.
# Run `prefect deploy --all` in the workspace, which the pool's workers must see at the same path.
name: pairflow
pull:
- prefect.deployments.steps.set_working_directory:
    directory: '{{ $PWD }}'
deployments:
- name: pairflow
  entrypoint: pairflow.flows.nightly.nightly_flow
  parameters:
    folder: '{{ $PWD }}'
  schedules:
  - cron: 0 2 * * *
    timezone: UTC
  concurrency_limit:
    limit: 1
    collision_strategy: CANCEL_NEW
  work_pool:
    name: pairflow
- name: pairflow
  entrypoint: pairflow.flows.retrain.retrain_flow
  parameters:
    folder: '{{ $PWD }}'
  schedules:
  - cron: 0 4 * * 0
    timezone: UTC
  concurrency_limit:
    limit: 1
    collision_strategy: CANCEL_NEW
  work_pool:
    name: pairflow
