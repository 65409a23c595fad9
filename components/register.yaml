# PIPELINE DEFINITION
# Name: register
# Inputs:
#    bundle: system.Model
#    evaluated: system.Artifact
#    job: str
# Outputs:
#    Output: int
#    receipt: system.Artifact
components:
  comp-register:
    executorLabel: exec-register
    inputDefinitions:
      artifacts:
        bundle:
          artifactType:
            schemaTitle: system.Model
            schemaVersion: 0.0.1
        evaluated:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        job:
          parameterType: STRING
    outputDefinitions:
      artifacts:
        receipt:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        Output:
          parameterType: NUMBER_INTEGER
deploymentSpec:
  executors:
    exec-register:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - register
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef register(\n    job: str, bundle: Input[Model], evaluated: Input[Artifact],\
          \ receipt: Output[Artifact]\n) -> int:\n    from lesionseg.kubeflow import\
          \ one_model\n\n    folders = one_model.folders(exported=bundle, evaluated=evaluated,\
          \ registered=receipt)\n    return one_model.register(job, folders)\n\n"
        image: lesionseg-train:latest
pipelineInfo:
  name: register
root:
  dag:
    outputs:
      artifacts:
        receipt:
          artifactSelectors:
          - outputArtifactKey: receipt
            producerSubtask: register
      parameters:
        Output:
          valueFromParameter:
            outputParameterKey: Output
            producerSubtask: register
    tasks:
      register:
        cachingOptions:
          enableCache: true
        componentRef:
          name: comp-register
        inputs:
          artifacts:
            bundle:
              componentInputArtifact: bundle
            evaluated:
              componentInputArtifact: evaluated
          parameters:
            job:
              componentInputParameter: job
        taskInfo:
          name: register
  inputDefinitions:
    artifacts:
      bundle:
        artifactType:
          schemaTitle: system.Model
          schemaVersion: 0.0.1
      evaluated:
        artifactType:
          schemaTitle: system.Artifact
          schemaVersion: 0.0.1
    parameters:
      job:
        parameterType: STRING
  outputDefinitions:
    artifacts:
      receipt:
        artifactType:
          schemaTitle: system.Artifact
          schemaVersion: 0.0.1
    parameters:
      Output:
        parameterType: NUMBER_INTEGER
schemaVersion: 2.1.0
sdkVersion: kfp-2.18.2
