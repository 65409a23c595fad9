# PIPELINE DEFINITION
# Name: prepare
# Inputs:
#    job: str
#    raw: system.Dataset
# Outputs:
#    audit: system.Metrics
#    prepared: system.Dataset
components:
  comp-prepare:
    executorLabel: exec-prepare
    inputDefinitions:
      artifacts:
        raw:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        job:
          parameterType: STRING
    outputDefinitions:
      artifacts:
        audit:
          artifactType:
            schemaTitle: system.Metrics
            schemaVersion: 0.0.1
        prepared:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
deploymentSpec:
  executors:
    exec-prepare:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - prepare
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef prepare(\n    job: str, raw: Input[Dataset], prepared: Output[Dataset],\
          \ audit: Output[Metrics]\n) -> None:\n    from pathlib import Path\n\n \
          \   from lesionseg.kubeflow import one_model\n\n    found = one_model.prepare(job,\
          \ Path(raw.path), Path(prepared.path))\n    for split, count in found[\"\
          counts\"].items():\n        audit.log_metric(f\"{split}_images\", count)\n\
          \    for kind in (\"duplicates\", \"across_splits\", \"empty_masks\"):\n\
          \        audit.log_metric(kind, len(found[kind]))\n\n"
        image: lesionseg-train:latest
pipelineInfo:
  name: prepare
root:
  dag:
    outputs:
      artifacts:
        audit:
          artifactSelectors:
          - outputArtifactKey: audit
            producerSubtask: prepare
        prepared:
          artifactSelectors:
          - outputArtifactKey: prepared
            producerSubtask: prepare
    tasks:
      prepare:
        cachingOptions:
          enableCache: true
        componentRef:
          name: comp-prepare
        inputs:
          artifacts:
            raw:
              componentInputArtifact: raw
          parameters:
            job:
              componentInputParameter: job
        taskInfo:
          name: prepare
  inputDefinitions:
    artifacts:
      raw:
        artifactType:
          schemaTitle: system.Dataset
          schemaVersion: 0.0.1
    parameters:
      job:
        parameterType: STRING
  outputDefinitions:
    artifacts:
      audit:
        artifactType:
          schemaTitle: system.Metrics
          schemaVersion: 0.0.1
      prepared:
        artifactType:
          schemaTitle: system.Dataset
          schemaVersion: 0.0.1
schemaVersion: 2.1.0
sdkVersion: kfp-2.18.2
