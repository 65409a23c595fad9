# PIPELINE DEFINITION
# Name: train
# Inputs:
#    gpus: int
#    job: str
#    prepared: system.Dataset
# Outputs:
#    summary: system.Metrics
#    trained: system.Model
components:
  comp-train:
    executorLabel: exec-train
    inputDefinitions:
      artifacts:
        prepared:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        gpus:
          parameterType: NUMBER_INTEGER
        job:
          parameterType: STRING
    outputDefinitions:
      artifacts:
        summary:
          artifactType:
            schemaTitle: system.Metrics
            schemaVersion: 0.0.1
        trained:
          artifactType:
            schemaTitle: system.Model
            schemaVersion: 0.0.1
deploymentSpec:
  executors:
    exec-train:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - train
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef train(\n    job: str, gpus: int, prepared: Input[Dataset], trained:\
          \ Output[Model], summary: Output[Metrics]\n) -> None:\n    from pathlib\
          \ import Path\n\n    from lesionseg.kubeflow import one_model\n\n    record\
          \ = one_model.train(job, gpus, Path(prepared.path), Path(trained.path))\n\
          \    summary.log_metric(\"data\", record.data.description)\n    summary.log_metric(\"\
          seconds\", record.seconds)\n    summary.log_metric(\"network\", Path(record.model.name).name)\n\
          \    summary.log_metric(\"recipe\", record.train.recipe)\n    summary.log_metric(\"\
          folds\", record.data.folds)\n    if not record.data.folds:  # with folds,\
          \ the final model has no validation images\n        for name, value in max(record.history[::-1],\
          \ key=lambda row: row[\"val_jaccard\"]).items():\n            summary.log_metric(name,\
          \ value)\n\n"
        image: lesionseg-train:latest
pipelineInfo:
  name: train
root:
  dag:
    outputs:
      artifacts:
        summary:
          artifactSelectors:
          - outputArtifactKey: summary
            producerSubtask: train
        trained:
          artifactSelectors:
          - outputArtifactKey: trained
            producerSubtask: train
    tasks:
      train:
        cachingOptions:
          enableCache: true
        componentRef:
          name: comp-train
        inputs:
          artifacts:
            prepared:
              componentInputArtifact: prepared
          parameters:
            gpus:
              componentInputParameter: gpus
            job:
              componentInputParameter: job
        taskInfo:
          name: train
  inputDefinitions:
    artifacts:
      prepared:
        artifactType:
          schemaTitle: system.Dataset
          schemaVersion: 0.0.1
    parameters:
      gpus:
        parameterType: NUMBER_INTEGER
      job:
        parameterType: STRING
  outputDefinitions:
    artifacts:
      summary:
        artifactType:
          schemaTitle: system.Metrics
          schemaVersion: 0.0.1
      trained:
        artifactType:
          schemaTitle: system.Model
          schemaVersion: 0.0.1
schemaVersion: 2.1.0
sdkVersion: kfp-2.18.2
