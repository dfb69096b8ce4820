# docs/prefect.md says how to deploy this.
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
