# PIPELINE DEFINITION
# Name: download
# Inputs:
#    job: str
# Outputs:
#    raw: system.Dataset
components:
  comp-download:
    executorLabel: exec-download
    inputDefinitions:
      parameters:
        job:
          parameterType: STRING
    outputDefinitions:
      artifacts:
        raw:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
deploymentSpec:
  executors:
    exec-download:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - download
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef download(job: str, raw: Output[Dataset]) -> None:\n    from pathlib\
          \ import Path\n\n    from lesionseg.kubeflow import one_model\n\n    one_model.download(job,\
          \ Path(raw.path))\n\n"
        image: lesionseg-train:latest
pipelineInfo:
  name: download
root:
  dag:
    outputs:
      artifacts:
        raw:
          artifactSelectors:
          - outputArtifactKey: raw
            producerSubtask: download
    tasks:
      download:
        cachingOptions:
          enableCache: true
        componentRef:
          name: comp-download
        inputs:
          parameters:
            job:
              componentInputParameter: job
        taskInfo:
          name: download
  inputDefinitions:
    parameters:
      job:
        parameterType: STRING
  outputDefinitions:
    artifacts:
      raw:
        artifactType:
          schemaTitle: system.Dataset
          schemaVersion: 0.0.1
schemaVersion: 2.1.0
sdkVersion: kfp-2.18.2
