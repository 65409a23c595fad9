# PIPELINE DEFINITION
# Name: lesionseg-one-model
# Description: Trains a lesion segmenter and registers it in MLflow.
# Inputs:
#    dataset: str [Default: 'demo']
#    epochs: int [Default: 0.0]
#    mlflow_uri: str [Default: '']
#    model: str [Default: '']
#    name: str [Default: 'lesionseg']
#    networks: str [Default: '']
#    overrides: str [Default: '']
#    pretrained: str [Default: '']
#    promote: bool [Default: False]
#    recipe: str [Default: '']
#    seed: int [Default: 0.0]
#    settings: str [Default: '']
#    source: str [Default: '']
#    start_from: str [Default: '']
#    state: str
components:
  comp-condition-1:
    dag:
      tasks:
        promote:
          cachingOptions: {}
          componentRef:
            name: comp-promote
          inputs:
            artifacts:
              prepared:
                componentInputArtifact: pipelinechannel--prepare-prepared
              raw:
                componentInputArtifact: pipelinechannel--download-raw
            parameters:
              job:
                componentInputParameter: pipelinechannel--plan-promote
              version:
                componentInputParameter: pipelinechannel--register-Output
          retryPolicy:
            backoffDuration: 30s
            backoffFactor: 2.0
            backoffMaxDuration: 2592000s
            maxRetryCount: 3
          taskInfo:
            name: promote
    inputDefinitions:
      artifacts:
        pipelinechannel--download-raw:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
        pipelinechannel--prepare-prepared:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--plan-promote:
          parameterType: STRING
        pipelinechannel--promote:
          parameterType: BOOLEAN
        pipelinechannel--register-Output:
          parameterType: NUMBER_INTEGER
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
  comp-plan:
    executorLabel: exec-plan
    inputDefinitions:
      parameters:
        dataset:
          parameterType: STRING
        epochs:
          parameterType: NUMBER_INTEGER
        mlflow_uri:
          parameterType: STRING
        model:
          parameterType: STRING
        name:
          parameterType: STRING
        networks:
          parameterType: STRING
        overrides:
          parameterType: STRING
        pretrained:
          parameterType: STRING
        recipe:
          parameterType: STRING
        seed:
          parameterType: NUMBER_INTEGER
        settings:
          parameterType: STRING
        source:
          parameterType: STRING
        start_from:
          parameterType: STRING
        state:
          parameterType: STRING
    outputDefinitions:
      parameters:
        download:
          parameterType: STRING
        evaluate:
          parameterType: STRING
        export:
          parameterType: STRING
        prepare:
          parameterType: STRING
        promote:
          parameterType: STRING
        register:
          parameterType: STRING
        train:
          parameterType: STRING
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
        env:
        - name: OMP_NUM_THREADS
          value: '4'
        image: lesionseg-train:latest
        resources:
          accelerator:
            count: '32212254720'
            resourceCount: '32212254720'
            resourceType: ephemeral-storage
            type: ephemeral-storage
          cpuLimit: 4.0
          cpuRequest: 4.0
          memoryLimit: 8.589934592
          memoryRequest: 8.589934592
          resourceCpuLimit: '4'
          resourceCpuRequest: '4'
          resourceMemoryLimit: 8Gi
          resourceMemoryRequest: 8Gi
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
        env:
        - name: OMP_NUM_THREADS
          value: '8'
        image: lesionseg-train:latest
        resources:
          accelerator:
            count: '1'
            resourceCount: '1'
            resourceType: nvidia.com/gpu
            type: nvidia.com/gpu
          cpuLimit: 8.0
          cpuRequest: 8.0
          memoryLimit: 34.359738368
          memoryRequest: 34.359738368
          resourceCpuLimit: '8'
          resourceCpuRequest: '8'
          resourceMemoryLimit: 32Gi
          resourceMemoryRequest: 32Gi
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
        env:
        - name: OMP_NUM_THREADS
          value: '4'
        image: lesionseg-train:latest
        resources:
          accelerator:
            count: '10737418240'
            resourceCount: '10737418240'
            resourceType: ephemeral-storage
            type: ephemeral-storage
          cpuLimit: 4.0
          cpuRequest: 4.0
          memoryLimit: 8.589934592
          memoryRequest: 8.589934592
          resourceCpuLimit: '4'
          resourceCpuRequest: '4'
          resourceMemoryLimit: 8Gi
          resourceMemoryRequest: 8Gi
    exec-plan:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - plan
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef plan(\n    dataset: str,\n    source: str,\n    model: str,\n\
          \    recipe: str,\n    start_from: str,\n    epochs: int,\n    seed: int,\n\
          \    pretrained: str,\n    name: str,\n    mlflow_uri: str,\n    overrides:\
          \ str,\n    settings: str,\n    networks: str,\n    state: str,\n) -> NamedTuple(\
          \  # type: ignore[valid-type]\n    \"Jobs\",\n    [\n        (\"download\"\
          , str),\n        (\"prepare\", str),\n        (\"train\", str),\n      \
          \  (\"evaluate\", str),\n        (\"export\", str),\n        (\"register\"\
          , str),\n        (\"promote\", str),\n    ],\n):\n    \"\"\"Checks the form,\
          \ and notes the code and the source's listing for the cache.\"\"\"\n   \
          \ fields = dict(locals())\n    from collections import namedtuple\n\n  \
          \  from lesionseg.kubeflow import one_model\n    from lesionseg.kubeflow.form\
          \ import Form\n\n    jobs = one_model.plan(Form(**fields))\n    return namedtuple(\"\
          Jobs\", jobs)(**jobs)\n\n"
        env:
        - name: OMP_NUM_THREADS
          value: '4'
        image: lesionseg-train:latest
        resources:
          accelerator:
            count: '10737418240'
            resourceCount: '10737418240'
            resourceType: ephemeral-storage
            type: ephemeral-storage
          cpuLimit: 4.0
          cpuRequest: 4.0
          memoryLimit: 8.589934592
          memoryRequest: 8.589934592
          resourceCpuLimit: '4'
          resourceCpuRequest: '4'
          resourceMemoryLimit: 8Gi
          resourceMemoryRequest: 8Gi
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
        env:
        - name: OMP_NUM_THREADS
          value: '4'
        image: lesionseg-train:latest
        resources:
          accelerator:
            count: '32212254720'
            resourceCount: '32212254720'
            resourceType: ephemeral-storage
            type: ephemeral-storage
          cpuLimit: 4.0
          cpuRequest: 4.0
          memoryLimit: 8.589934592
          memoryRequest: 8.589934592
          resourceCpuLimit: '4'
          resourceCpuRequest: '4'
          resourceMemoryLimit: 8Gi
          resourceMemoryRequest: 8Gi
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
        env:
        - name: OMP_NUM_THREADS
          value: '4'
        image: lesionseg-train:latest
        resources:
          accelerator:
            count: '32212254720'
            resourceCount: '32212254720'
            resourceType: ephemeral-storage
            type: ephemeral-storage
          cpuLimit: 4.0
          cpuRequest: 4.0
          memoryLimit: 8.589934592
          memoryRequest: 8.589934592
          resourceCpuLimit: '4'
          resourceCpuRequest: '4'
          resourceMemoryLimit: 8Gi
          resourceMemoryRequest: 8Gi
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
        env:
        - name: OMP_NUM_THREADS
          value: '4'
        image: lesionseg-train:latest
        resources:
          accelerator:
            count: '10737418240'
            resourceCount: '10737418240'
            resourceType: ephemeral-storage
            type: ephemeral-storage
          cpuLimit: 4.0
          cpuRequest: 4.0
          memoryLimit: 8.589934592
          memoryRequest: 8.589934592
          resourceCpuLimit: '4'
          resourceCpuRequest: '4'
          resourceMemoryLimit: 8Gi
          resourceMemoryRequest: 8Gi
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
        env:
        - name: OMP_NUM_THREADS
          value: '8'
        image: lesionseg-train:latest
        resources:
          accelerator:
            count: '1'
            resourceCount: '1'
            resourceType: nvidia.com/gpu
            type: nvidia.com/gpu
          cpuLimit: 8.0
          cpuRequest: 8.0
          memoryLimit: 34.359738368
          memoryRequest: 34.359738368
          resourceCpuLimit: '8'
          resourceCpuRequest: '8'
          resourceMemoryLimit: 32Gi
          resourceMemoryRequest: 32Gi
pipelineInfo:
  description: Trains a lesion segmenter and registers it in MLflow.
  name: lesionseg-one-model
root:
  dag:
    tasks:
      condition-1:
        componentRef:
          name: comp-condition-1
        dependentTasks:
        - download
        - plan
        - prepare
        - register
        inputs:
          artifacts:
            pipelinechannel--download-raw:
              taskOutputArtifact:
                outputArtifactKey: raw
                producerTask: download
            pipelinechannel--prepare-prepared:
              taskOutputArtifact:
                outputArtifactKey: prepared
                producerTask: prepare
          parameters:
            pipelinechannel--plan-promote:
              taskOutputParameter:
                outputParameterKey: promote
                producerTask: plan
            pipelinechannel--promote:
              componentInputParameter: promote
            pipelinechannel--register-Output:
              taskOutputParameter:
                outputParameterKey: Output
                producerTask: register
        taskInfo:
          name: promotion
        triggerPolicy:
          condition: inputs.parameter_values['pipelinechannel--promote'] == true
      download:
        cachingOptions:
          enableCache: true
        componentRef:
          name: comp-download
        dependentTasks:
        - plan
        inputs:
          parameters:
            job:
              taskOutputParameter:
                outputParameterKey: download
                producerTask: plan
        retryPolicy:
          backoffDuration: 30s
          backoffFactor: 2.0
          backoffMaxDuration: 2592000s
          maxRetryCount: 3
        taskInfo:
          name: download
      evaluate:
        cachingOptions:
          enableCache: true
        componentRef:
          name: comp-evaluate
        dependentTasks:
        - plan
        - prepare
        - train
        inputs:
          artifacts:
            prepared:
              taskOutputArtifact:
                outputArtifactKey: prepared
                producerTask: prepare
            trained:
              taskOutputArtifact:
                outputArtifactKey: trained
                producerTask: train
          parameters:
            gpus:
              runtimeValue:
                constant: 1.0
            job:
              taskOutputParameter:
                outputParameterKey: evaluate
                producerTask: plan
        retryPolicy:
          backoffDuration: 30s
          backoffFactor: 2.0
          backoffMaxDuration: 2592000s
          maxRetryCount: 3
        taskInfo:
          name: evaluate
      export:
        cachingOptions:
          enableCache: true
        componentRef:
          name: comp-export
        dependentTasks:
        - evaluate
        - plan
        - prepare
        - train
        inputs:
          artifacts:
            evaluated:
              taskOutputArtifact:
                outputArtifactKey: evaluated
                producerTask: evaluate
            prepared:
              taskOutputArtifact:
                outputArtifactKey: prepared
                producerTask: prepare
            trained:
              taskOutputArtifact:
                outputArtifactKey: trained
                producerTask: train
          parameters:
            job:
              taskOutputParameter:
                outputParameterKey: export
                producerTask: plan
        retryPolicy:
          backoffDuration: 30s
          backoffFactor: 2.0
          backoffMaxDuration: 2592000s
          maxRetryCount: 3
        taskInfo:
          name: export
      plan:
        cachingOptions: {}
        componentRef:
          name: comp-plan
        inputs:
          parameters:
            dataset:
              componentInputParameter: dataset
            epochs:
              componentInputParameter: epochs
            mlflow_uri:
              componentInputParameter: mlflow_uri
            model:
              componentInputParameter: model
            name:
              componentInputParameter: name
            networks:
              componentInputParameter: networks
            overrides:
              componentInputParameter: overrides
            pretrained:
              componentInputParameter: pretrained
            recipe:
              componentInputParameter: recipe
            seed:
              componentInputParameter: seed
            settings:
              componentInputParameter: settings
            source:
              componentInputParameter: source
            start_from:
              componentInputParameter: start_from
            state:
              componentInputParameter: state
        retryPolicy:
          backoffDuration: 30s
          backoffFactor: 2.0
          backoffMaxDuration: 2592000s
          maxRetryCount: 3
        taskInfo:
          name: plan
      prepare:
        cachingOptions:
          enableCache: true
        componentRef:
          name: comp-prepare
        dependentTasks:
        - download
        - plan
        inputs:
          artifacts:
            raw:
              taskOutputArtifact:
                outputArtifactKey: raw
                producerTask: download
          parameters:
            job:
              taskOutputParameter:
                outputParameterKey: prepare
                producerTask: plan
        retryPolicy:
          backoffDuration: 30s
          backoffFactor: 2.0
          backoffMaxDuration: 2592000s
          maxRetryCount: 3
        taskInfo:
          name: prepare
      register:
        cachingOptions: {}
        componentRef:
          name: comp-register
        dependentTasks:
        - evaluate
        - export
        - plan
        inputs:
          artifacts:
            bundle:
              taskOutputArtifact:
                outputArtifactKey: bundle
                producerTask: export
            evaluated:
              taskOutputArtifact:
                outputArtifactKey: evaluated
                producerTask: evaluate
          parameters:
            job:
              taskOutputParameter:
                outputParameterKey: register
                producerTask: plan
        retryPolicy:
          backoffDuration: 30s
          backoffFactor: 2.0
          backoffMaxDuration: 2592000s
          maxRetryCount: 3
        taskInfo:
          name: register
      train:
        cachingOptions:
          enableCache: true
        componentRef:
          name: comp-train
        dependentTasks:
        - plan
        - prepare
        inputs:
          artifacts:
            prepared:
              taskOutputArtifact:
                outputArtifactKey: prepared
                producerTask: prepare
          parameters:
            gpus:
              runtimeValue:
                constant: 1.0
            job:
              taskOutputParameter:
                outputParameterKey: train
                producerTask: plan
        retryPolicy:
          backoffDuration: 30s
          backoffFactor: 2.0
          backoffMaxDuration: 2592000s
          maxRetryCount: 3
        taskInfo:
          name: train
  inputDefinitions:
    parameters:
      dataset:
        defaultValue: demo
        description: demo, isic2016, isic2017, isic2018, ham10000, ph2 or custom.
        isOptional: true
        parameterType: STRING
      epochs:
        defaultValue: 0.0
        description: 0 for the recipe's.
        isOptional: true
        parameterType: NUMBER_INTEGER
      mlflow_uri:
        defaultValue: ''
        description: The MLflow server, without credentials.
        isOptional: true
        parameterType: STRING
      model:
        defaultValue: ''
        description: The network, such as convnext-fpn. Empty for that of start_from,
          or the default.
        isOptional: true
        parameterType: STRING
      name:
        defaultValue: lesionseg
        description: The registered model's name.
        isOptional: true
        parameterType: STRING
      networks:
        defaultValue: ''
        description: The study's own network files, as `lesionseg kubeflow` packed
          them.
        isOptional: true
        parameterType: STRING
      overrides:
        defaultValue: ''
        description: 'Any other keys of params.yaml, such as {train: {batch_size:
          16}}.'
        isOptional: true
        parameterType: STRING
      pretrained:
        defaultValue: ''
        description: 'An s3:// address or path of the encoder''s weights, or false.
          Empty for

          the recipe''s.'
        isOptional: true
        parameterType: STRING
      promote:
        defaultValue: false
        description: Whether to make it the champion if it passes the gate.
        isOptional: true
        parameterType: BOOLEAN
      recipe:
        defaultValue: ''
        description: Such as quick, best or paper. Empty for fine-tune with start_from,
          or else demo.
        isOptional: true
        parameterType: STRING
      seed:
        defaultValue: 0.0
        description: The training's seed.
        isOptional: true
        parameterType: NUMBER_INTEGER
      settings:
        defaultValue: ''
        description: The rest of the study's params.yaml. Every other field beats
          it.
        isOptional: true
        parameterType: STRING
      source:
        defaultValue: ''
        description: An s3:// or https:// address, or a mounted path. Empty for the
          publisher's.
        isOptional: true
        parameterType: STRING
      start_from:
        defaultValue: ''
        description: 'A model to fine-tune: starter, models:/NAME@ALIAS or a mounted
          bundle.'
        isOptional: true
        parameterType: STRING
      state:
        description: s3://BUCKET/PREFIX, or a mounted folder, for checkpoints, downloads
          and splits.
        parameterType: STRING
schemaVersion: 2.1.0
sdkVersion: kfp-2.18.2
---
platforms:
  kubernetes:
    deploymentSpec:
      executors:
        exec-download:
          emptyDirMounts:
          - medium: Memory
            mountPath: /dev/shm
            sizeLimit: 1Gi
            volumeName: shm
          imagePullPolicy: Always
          secretAsEnv:
          - keyToEnv:
            - envVar: AWS_ACCESS_KEY_ID
              secretKey: AWS_ACCESS_KEY_ID
            - envVar: AWS_SECRET_ACCESS_KEY
              secretKey: AWS_SECRET_ACCESS_KEY
            - envVar: AWS_ENDPOINT_URL
              secretKey: AWS_ENDPOINT_URL
            - envVar: AWS_DEFAULT_REGION
              secretKey: AWS_DEFAULT_REGION
            optional: true
            secretName: lesionseg-s3
            secretNameParameter:
              runtimeValue:
                constant: lesionseg-s3
          - keyToEnv:
            - envVar: MLFLOW_TRACKING_USERNAME
              secretKey: MLFLOW_TRACKING_USERNAME
            - envVar: MLFLOW_TRACKING_PASSWORD
              secretKey: MLFLOW_TRACKING_PASSWORD
            - envVar: MLFLOW_TRACKING_TOKEN
              secretKey: MLFLOW_TRACKING_TOKEN
            optional: true
            secretName: lesionseg-mlflow
            secretNameParameter:
              runtimeValue:
                constant: lesionseg-mlflow
          - keyToEnv:
            - envVar: LESIONSEG_TOKEN
              secretKey: LESIONSEG_TOKEN
            optional: true
            secretName: lesionseg-source
            secretNameParameter:
              runtimeValue:
                constant: lesionseg-source
        exec-evaluate:
          emptyDirMounts:
          - medium: Memory
            mountPath: /dev/shm
            sizeLimit: 8Gi
            volumeName: shm
          imagePullPolicy: Always
          secretAsEnv:
          - keyToEnv:
            - envVar: AWS_ACCESS_KEY_ID
              secretKey: AWS_ACCESS_KEY_ID
            - envVar: AWS_SECRET_ACCESS_KEY
              secretKey: AWS_SECRET_ACCESS_KEY
            - envVar: AWS_ENDPOINT_URL
              secretKey: AWS_ENDPOINT_URL
            - envVar: AWS_DEFAULT_REGION
              secretKey: AWS_DEFAULT_REGION
            optional: true
            secretName: lesionseg-s3
            secretNameParameter:
              runtimeValue:
                constant: lesionseg-s3
          - keyToEnv:
            - envVar: MLFLOW_TRACKING_USERNAME
              secretKey: MLFLOW_TRACKING_USERNAME
            - envVar: MLFLOW_TRACKING_PASSWORD
              secretKey: MLFLOW_TRACKING_PASSWORD
            - envVar: MLFLOW_TRACKING_TOKEN
              secretKey: MLFLOW_TRACKING_TOKEN
            optional: true
            secretName: lesionseg-mlflow
            secretNameParameter:
              runtimeValue:
                constant: lesionseg-mlflow
          - keyToEnv:
            - envVar: LESIONSEG_TOKEN
              secretKey: LESIONSEG_TOKEN
            optional: true
            secretName: lesionseg-source
            secretNameParameter:
              runtimeValue:
                constant: lesionseg-source
          tolerations:
          - effect: NoSchedule
            key: nvidia.com/gpu
            operator: Exists
        exec-export:
          emptyDirMounts:
          - medium: Memory
            mountPath: /dev/shm
            sizeLimit: 1Gi
            volumeName: shm
          imagePullPolicy: Always
          secretAsEnv:
          - keyToEnv:
            - envVar: AWS_ACCESS_KEY_ID
              secretKey: AWS_ACCESS_KEY_ID
            - envVar: AWS_SECRET_ACCESS_KEY
              secretKey: AWS_SECRET_ACCESS_KEY
            - envVar: AWS_ENDPOINT_URL
              secretKey: AWS_ENDPOINT_URL
            - envVar: AWS_DEFAULT_REGION
              secretKey: AWS_DEFAULT_REGION
            optional: true
            secretName: lesionseg-s3
            secretNameParameter:
              runtimeValue:
                constant: lesionseg-s3
          - keyToEnv:
            - envVar: MLFLOW_TRACKING_USERNAME
              secretKey: MLFLOW_TRACKING_USERNAME
            - envVar: MLFLOW_TRACKING_PASSWORD
              secretKey: MLFLOW_TRACKING_PASSWORD
            - envVar: MLFLOW_TRACKING_TOKEN
              secretKey: MLFLOW_TRACKING_TOKEN
            optional: true
            secretName: lesionseg-mlflow
            secretNameParameter:
              runtimeValue:
                constant: lesionseg-mlflow
          - keyToEnv:
            - envVar: LESIONSEG_TOKEN
              secretKey: LESIONSEG_TOKEN
            optional: true
            secretName: lesionseg-source
            secretNameParameter:
              runtimeValue:
                constant: lesionseg-source
        exec-plan:
          emptyDirMounts:
          - medium: Memory
            mountPath: /dev/shm
            sizeLimit: 1Gi
            volumeName: shm
          imagePullPolicy: Always
          secretAsEnv:
          - keyToEnv:
            - envVar: AWS_ACCESS_KEY_ID
              secretKey: AWS_ACCESS_KEY_ID
            - envVar: AWS_SECRET_ACCESS_KEY
              secretKey: AWS_SECRET_ACCESS_KEY
            - envVar: AWS_ENDPOINT_URL
              secretKey: AWS_ENDPOINT_URL
            - envVar: AWS_DEFAULT_REGION
              secretKey: AWS_DEFAULT_REGION
            optional: true
            secretName: lesionseg-s3
            secretNameParameter:
              runtimeValue:
                constant: lesionseg-s3
          - keyToEnv:
            - envVar: MLFLOW_TRACKING_USERNAME
              secretKey: MLFLOW_TRACKING_USERNAME
            - envVar: MLFLOW_TRACKING_PASSWORD
              secretKey: MLFLOW_TRACKING_PASSWORD
            - envVar: MLFLOW_TRACKING_TOKEN
              secretKey: MLFLOW_TRACKING_TOKEN
            optional: true
            secretName: lesionseg-mlflow
            secretNameParameter:
              runtimeValue:
                constant: lesionseg-mlflow
          - keyToEnv:
            - envVar: LESIONSEG_TOKEN
              secretKey: LESIONSEG_TOKEN
            optional: true
            secretName: lesionseg-source
            secretNameParameter:
              runtimeValue:
                constant: lesionseg-source
        exec-prepare:
          emptyDirMounts:
          - medium: Memory
            mountPath: /dev/shm
            sizeLimit: 1Gi
            volumeName: shm
          imagePullPolicy: Always
          secretAsEnv:
          - keyToEnv:
            - envVar: AWS_ACCESS_KEY_ID
              secretKey: AWS_ACCESS_KEY_ID
            - envVar: AWS_SECRET_ACCESS_KEY
              secretKey: AWS_SECRET_ACCESS_KEY
            - envVar: AWS_ENDPOINT_URL
              secretKey: AWS_ENDPOINT_URL
            - envVar: AWS_DEFAULT_REGION
              secretKey: AWS_DEFAULT_REGION
            optional: true
            secretName: lesionseg-s3
            secretNameParameter:
              runtimeValue:
                constant: lesionseg-s3
          - keyToEnv:
            - envVar: MLFLOW_TRACKING_USERNAME
              secretKey: MLFLOW_TRACKING_USERNAME
            - envVar: MLFLOW_TRACKING_PASSWORD
              secretKey: MLFLOW_TRACKING_PASSWORD
            - envVar: MLFLOW_TRACKING_TOKEN
              secretKey: MLFLOW_TRACKING_TOKEN
            optional: true
            secretName: lesionseg-mlflow
            secretNameParameter:
              runtimeValue:
                constant: lesionseg-mlflow
          - keyToEnv:
            - envVar: LESIONSEG_TOKEN
              secretKey: LESIONSEG_TOKEN
            optional: true
            secretName: lesionseg-source
            secretNameParameter:
              runtimeValue:
                constant: lesionseg-source
        exec-promote:
          emptyDirMounts:
          - medium: Memory
            mountPath: /dev/shm
            sizeLimit: 1Gi
            volumeName: shm
          imagePullPolicy: Always
          secretAsEnv:
          - keyToEnv:
            - envVar: AWS_ACCESS_KEY_ID
              secretKey: AWS_ACCESS_KEY_ID
            - envVar: AWS_SECRET_ACCESS_KEY
              secretKey: AWS_SECRET_ACCESS_KEY
            - envVar: AWS_ENDPOINT_URL
              secretKey: AWS_ENDPOINT_URL
            - envVar: AWS_DEFAULT_REGION
              secretKey: AWS_DEFAULT_REGION
            optional: true
            secretName: lesionseg-s3
            secretNameParameter:
              runtimeValue:
                constant: lesionseg-s3
          - keyToEnv:
            - envVar: MLFLOW_TRACKING_USERNAME
              secretKey: MLFLOW_TRACKING_USERNAME
            - envVar: MLFLOW_TRACKING_PASSWORD
              secretKey: MLFLOW_TRACKING_PASSWORD
            - envVar: MLFLOW_TRACKING_TOKEN
              secretKey: MLFLOW_TRACKING_TOKEN
            optional: true
            secretName: lesionseg-mlflow
            secretNameParameter:
              runtimeValue:
                constant: lesionseg-mlflow
          - keyToEnv:
            - envVar: LESIONSEG_TOKEN
              secretKey: LESIONSEG_TOKEN
            optional: true
            secretName: lesionseg-source
            secretNameParameter:
              runtimeValue:
                constant: lesionseg-source
        exec-register:
          emptyDirMounts:
          - medium: Memory
            mountPath: /dev/shm
            sizeLimit: 1Gi
            volumeName: shm
          imagePullPolicy: Always
          secretAsEnv:
          - keyToEnv:
            - envVar: AWS_ACCESS_KEY_ID
              secretKey: AWS_ACCESS_KEY_ID
            - envVar: AWS_SECRET_ACCESS_KEY
              secretKey: AWS_SECRET_ACCESS_KEY
            - envVar: AWS_ENDPOINT_URL
              secretKey: AWS_ENDPOINT_URL
            - envVar: AWS_DEFAULT_REGION
              secretKey: AWS_DEFAULT_REGION
            optional: true
            secretName: lesionseg-s3
            secretNameParameter:
              runtimeValue:
                constant: lesionseg-s3
          - keyToEnv:
            - envVar: MLFLOW_TRACKING_USERNAME
              secretKey: MLFLOW_TRACKING_USERNAME
            - envVar: MLFLOW_TRACKING_PASSWORD
              secretKey: MLFLOW_TRACKING_PASSWORD
            - envVar: MLFLOW_TRACKING_TOKEN
              secretKey: MLFLOW_TRACKING_TOKEN
            optional: true
            secretName: lesionseg-mlflow
            secretNameParameter:
              runtimeValue:
                constant: lesionseg-mlflow
          - keyToEnv:
            - envVar: LESIONSEG_TOKEN
              secretKey: LESIONSEG_TOKEN
            optional: true
            secretName: lesionseg-source
            secretNameParameter:
              runtimeValue:
                constant: lesionseg-source
        exec-train:
          emptyDirMounts:
          - medium: Memory
            mountPath: /dev/shm
            sizeLimit: 8Gi
            volumeName: shm
          imagePullPolicy: Always
          secretAsEnv:
          - keyToEnv:
            - envVar: AWS_ACCESS_KEY_ID
              secretKey: AWS_ACCESS_KEY_ID
            - envVar: AWS_SECRET_ACCESS_KEY
              secretKey: AWS_SECRET_ACCESS_KEY
            - envVar: AWS_ENDPOINT_URL
              secretKey: AWS_ENDPOINT_URL
            - envVar: AWS_DEFAULT_REGION
              secretKey: AWS_DEFAULT_REGION
            optional: true
            secretName: lesionseg-s3
            secretNameParameter:
              runtimeValue:
                constant: lesionseg-s3
          - keyToEnv:
            - envVar: MLFLOW_TRACKING_USERNAME
              secretKey: MLFLOW_TRACKING_USERNAME
            - envVar: MLFLOW_TRACKING_PASSWORD
              secretKey: MLFLOW_TRACKING_PASSWORD
            - envVar: MLFLOW_TRACKING_TOKEN
              secretKey: MLFLOW_TRACKING_TOKEN
            optional: true
            secretName: lesionseg-mlflow
            secretNameParameter:
              runtimeValue:
                constant: lesionseg-mlflow
          - keyToEnv:
            - envVar: LESIONSEG_TOKEN
              secretKey: LESIONSEG_TOKEN
            optional: true
            secretName: lesionseg-source
            secretNameParameter:
              runtimeValue:
                constant: lesionseg-source
          tolerations:
          - effect: NoSchedule
            key: nvidia.com/gpu
            operator: Exists
