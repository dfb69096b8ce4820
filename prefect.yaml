# docs/prefect.md says how to deploy these.
name: reefsynth

pull:
  - prefect.deployments.steps.set_working_directory:
      directory: "{{ $PWD }}"

deployments:
  - name: build
    entrypoint: reefsynth.flows.deployed.build_dataset
    parameters:
      inputs: [scene_specs/oyster_bed.json]
    work_pool:
      name: reefsynth

  # Adds scenes to one dataset every night, on the farm, once its schedule is resumed.
  - name: nightly
    entrypoint: reefsynth.flows.deployed.build_dataset
    parameters:
      inputs: [scene_specs/oyster_detection.txt]
      settings: {add_scenes: 10, farm: true}
    schedules:
      - {cron: "0 2 * * *", active: false}
    concurrency_limit: 1
    work_pool:
      name: reefsynth

  - name: missions
    entrypoint: reefsynth.flows.deployed.run_missions
    parameters:
      missions: examples/missions.txt
    work_pool:
      name: reefsynth

  # A pool of its own, so that builds that wait for their shards cannot take every worker.
  - name: render
    entrypoint: reefsynth.flows.deployed.render_batch
    pull:
      - prefect.deployments.steps.set_working_directory:
          directory: .
    work_pool:
      name: reefsynth-render
