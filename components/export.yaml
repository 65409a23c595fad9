# PIPELINE DEFINITION
# Name: export
# Inputs:
#    evaluated: system.Artifact
#    job: str
#    prepared: system.Dataset
#    trained: system.Model
# Outputs:
#    bundle: system.Model
#    card: system.Markdown
components:
  comp-export:
    executorLabel: exec-export
    inputDefinitions:
      artifacts:
        evaluated:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
        prepared:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
        trained:
          artifactType:
            schemaTitle: system.Model
            schemaVersion: 0.0.1
      parameters:
        job:
          parameterType: STRING
    outputDefinitions:
      artifacts:
        bundle:
          artifactType:
            schemaTitle: system.Model
            schemaVersion: 0.0.1
        card:
          artifactType:
            schemaTitle: system.Markdown
            schemaVersion: 0.0.1
deploymentSpec:
  executors:
    exec-export:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - export
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef export(\n    job: str,\n    prepared: Input[Dataset],\n    trained:\
          \ Input[Model],\n    evaluated: Input[Artifact],\n    bundle: Output[Model],\n\
          \    card: Output[Markdown],\n) -> None:\n    from pathlib import Path\n\
          \n    from lesionseg.kubeflow import one_model\n\n    folders = one_model.folders(\n\
          \        prepared=prepared, trained=trained, evaluated=evaluated, exported=bundle\n\
          \    )\n    Path(card.path).write_text(one_model.export(job, folders), encoding=\"\
          utf-8\")\n\n"
        image: lesionseg-train:latest
pipelineInfo:
  name: export
root:
  dag:
    outputs:
      artifacts:
        bundle:
          artifactSelectors:
          - outputArtifactKey: bundle
            producerSubtask: export
        card:
          artifactSelectors:
          - outputArtifactKey: card
            producerSubtask: export
    tasks:
      export:
        cachingOptions:
          enableCache: true
        componentRef:
          name: comp-export
        inputs:
          artifacts:
            evaluated:
              componentInputArtifact: evaluated
            prepared:
              componentInputArtifact: prepared
            trained:
              componentInputArtifact: trained
          parameters:
            job:
              componentInputParameter: job
        taskInfo:
          name: export
  inputDefinitions:
    artifacts:
      evaluated:
        artifactType:
          schemaTitle: system.Artifact
          schemaVersion: 0.0.1
      prepared:
        artifactType:
          schemaTitle: system.Dataset
          schemaVersion: 0.0.1
      trained:
        artifactType:
          schemaTitle: system.Model
          schemaVersion: 0.0.1
    parameters:
      job:
        parameterType: STRING
  outputDefinitions:
    artifacts:
      bundle:
        artifactType:
          schemaTitle: system.Model
          schemaVersion: 0.0.1
      card:
        artifactType:
          schemaTitle: system.Markdown
          schemaVersion: 0.0.1
schemaVersion: 2.1.0
sdkVersion: kfp-2.18.2
