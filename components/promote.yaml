# PIPELINE DEFINITION
# Name: promote
# Description: A refusal is a result, not a failure.
# Inputs:
#    job: str
#    prepared: system.Dataset
#    raw: system.Dataset
#    version: int
# Outputs:
#    Output: bool
#    decision: system.Markdown
components:
  comp-promote:
    executorLabel: exec-promote
    inputDefinitions:
      artifacts:
        prepared:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
        raw:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        job:
          parameterType: STRING
        version:
          parameterType: NUMBER_INTEGER
    outputDefinitions:
      artifacts:
        decision:
          artifactType:
            schemaTitle: system.Markdown
            schemaVersion: 0.0.1
      parameters:
        Output:
          parameterType: BOOLEAN
deploymentSpec:
  executors:
    exec-promote:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - promote
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef promote(\n    job: str,\n    version: int,\n    raw: Input[Dataset],\n\
          \    prepared: Input[Dataset],\n    decision: Output[Markdown],\n) -> bool:\n\
          \    \"\"\"A refusal is a result, not a failure.\"\"\"\n    from pathlib\
          \ import Path\n\n    from lesionseg.kubeflow import one_model\n\n    promoted,\
          \ text = one_model.promote(job, version, Path(raw.path), Path(prepared.path))\n\
          \    print(text)\n    Path(decision.path).write_text(text, encoding=\"utf-8\"\
          )\n    return promoted\n\n"
        image: lesionseg-train:latest
pipelineInfo:
  name: promote
root:
  dag:
    outputs:
      artifacts:
        decision:
          artifactSelectors:
          - outputArtifactKey: decision
            producerSubtask: promote
      parameters:
        Output:
          valueFromParameter:
            outputParameterKey: Output
            producerSubtask: promote
    tasks:
      promote:
        cachingOptions:
          enableCache: true
        componentRef:
          name: comp-promote
        inputs:
          artifacts:
            prepared:
              componentInputArtifact: prepared
            raw:
              componentInputArtifact: raw
          parameters:
            job:
              componentInputParameter: job
            version:
              componentInputParameter: version
        taskInfo:
          name: promote
  inputDefinitions:
    artifacts:
      prepared:
        artifactType:
          schemaTitle: system.Dataset
          schemaVersion: 0.0.1
      raw:
        artifactType:
          schemaTitle: system.Dataset
          schemaVersion: 0.0.1
    parameters:
      job:
        parameterType: STRING
      version:
        parameterType: NUMBER_INTEGER
  outputDefinitions:
    artifacts:
      decision:
        artifactType:
          schemaTitle: system.Markdown
          schemaVersion: 0.0.1
    parameters:
      Output:
        parameterType: BOOLEAN
schemaVersion: 2.1.0
sdkVersion: kfp-2.18.2
