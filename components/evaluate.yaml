# PIPELINE DEFINITION
# Name: evaluate
# Inputs:
#    gpus: int
#    job: str
#    prepared: system.Dataset
#    trained: system.Model
# Outputs:
#    evaluated: system.Artifact
#    overlays: system.HTML
#    scores: system.Metrics
components:
  comp-evaluate:
    executorLabel: exec-evaluate
    inputDefinitions:
      artifacts:
        prepared:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
        trained:
          artifactType:
            schemaTitle: system.Model
            schemaVersion: 0.0.1
      parameters:
        gpus:
          parameterType: NUMBER_INTEGER
        job:
          parameterType: STRING
    outputDefinitions:
      artifacts:
        evaluated:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
        overlays:
          artifactType:
            schemaTitle: system.HTML
            schemaVersion: 0.0.1
        scores:
          artifactType:
            schemaTitle: system.Metrics
            schemaVersion: 0.0.1
deploymentSpec:
  executors:
    exec-evaluate:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - evaluate
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef evaluate(\n    job: str,\n    gpus: int,\n    prepared: Input[Dataset],\n\
          \    trained: Input[Model],\n    evaluated: Output[Artifact],\n    scores:\
          \ Output[Metrics],\n    overlays: Output[HTML],\n) -> None:\n    from pathlib\
          \ import Path\n\n    from lesionseg.kubeflow import one_model\n    from\
          \ lesionseg.tracking.names import flatten\n\n    folders = one_model.folders(prepared=prepared,\
          \ trained=trained, evaluated=evaluated)\n    metrics, page = one_model.evaluate(job,\
          \ gpus, folders)\n    for name, value in flatten(metrics).items():\n   \
          \     if \".ci95.\" not in name or \".ci95.jaccard.\" in name:\n       \
          \     scores.log_metric(name, value)\n    Path(overlays.path).write_text(page,\
          \ encoding=\"utf-8\")\n\n"
        image: lesionseg-train:latest
pipelineInfo:
  name: evaluate
root:
  dag:
    outputs:
      artifacts:
        evaluated:
          artifactSelectors:
          - outputArtifactKey: evaluated
            producerSubtask: evaluate
        overlays:
          artifactSelectors:
          - outputArtifactKey: overlays
            producerSubtask: evaluate
        scores:
          artifactSelectors:
          - outputArtifactKey: scores
            producerSubtask: evaluate
    tasks:
      evaluate:
        cachingOptions:
          enableCache: true
        componentRef:
          name: comp-evaluate
        inputs:
          artifacts:
            prepared:
              componentInputArtifact: prepared
            trained:
              componentInputArtifact: trained
          parameters:
            gpus:
              componentInputParameter: gpus
            job:
              componentInputParameter: job
        taskInfo:
          name: evaluate
  inputDefinitions:
    artifacts:
      prepared:
        artifactType:
          schemaTitle: system.Dataset
          schemaVersion: 0.0.1
      trained:
        artifactType:
          schemaTitle: system.Model
          schemaVersion: 0.0.1
    parameters:
      gpus:
        parameterType: NUMBER_INTEGER
      job:
        parameterType: STRING
  outputDefinitions:
    artifacts:
      evaluated:
        artifactType:
          schemaTitle: system.Artifact
          schemaVersion: 0.0.1
      overlays:
        artifactType:
          schemaTitle: system.HTML
          schemaVersion: 0.0.1
      scores:
        artifactType:
          schemaTitle: system.Metrics
          schemaVersion: 0.0.1
schemaVersion: 2.1.0
sdkVersion: kfp-2.18.2
