# PIPELINE DEFINITION
# Name: lesionseg-paper-tables
# Description: Builds the tables of Res-CDD-Net and MSFA-Net.
# Inputs:
#    budget: str [Default: 'smoke']
#    isic2016: str [Default: '']
#    isic2017: str [Default: '']
#    isic2018: str [Default: '']
#    mlflow_uri: str [Default: '']
#    networks: str [Default: '']
#    overrides: str [Default: '']
#    ph2: str [Default: '']
#    seeds: int [Default: 1.0]
#    settings: str [Default: '']
#    state: str
#    tables: str [Default: '']
components:
  comp-evaluate:
    executorLabel: exec-evaluate
    inputDefinitions:
      artifacts:
        isic2016:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
        isic2017:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
        isic2018:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
        job:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
        ph2:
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
        training:
          parameterType: STRING
    outputDefinitions:
      artifacts:
        scores:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
  comp-for-loop-1:
    dag:
      outputs:
        artifacts:
          pipelinechannel--evaluate-scores:
            artifactSelectors:
            - outputArtifactKey: scores
              producerSubtask: evaluate
      tasks:
        evaluate:
          cachingOptions:
            enableCache: true
          componentRef:
            name: comp-evaluate
          dependentTasks:
          - train
          inputs:
            artifacts:
              isic2016:
                componentInputArtifact: pipelinechannel--prepare-prepared
              isic2017:
                componentInputArtifact: pipelinechannel--prepare-2-prepared
              isic2018:
                componentInputArtifact: pipelinechannel--prepare-3-prepared
              job:
                componentInputArtifact: pipelinechannel--trainings-job_file
              ph2:
                componentInputArtifact: pipelinechannel--prepare-4-prepared
              trained:
                taskOutputArtifact:
                  outputArtifactKey: trained
                  producerTask: train
            parameters:
              gpus:
                runtimeValue:
                  constant: 1.0
              training:
                componentInputParameter: pipelinechannel--trainings-Output-loop-item
          retryPolicy:
            backoffDuration: 30s
            backoffFactor: 2.0
            backoffMaxDuration: 2592000s
            maxRetryCount: 3
          taskInfo:
            name: evaluate
        train:
          cachingOptions:
            enableCache: true
          componentRef:
            name: comp-train
          inputs:
            artifacts:
              isic2016:
                componentInputArtifact: pipelinechannel--prepare-prepared
              isic2017:
                componentInputArtifact: pipelinechannel--prepare-2-prepared
              isic2018:
                componentInputArtifact: pipelinechannel--prepare-3-prepared
              job:
                componentInputArtifact: pipelinechannel--trainings-job_file
            parameters:
              gpus:
                runtimeValue:
                  constant: 1.0
              training:
                componentInputParameter: pipelinechannel--trainings-Output-loop-item
          retryPolicy:
            backoffDuration: 30s
            backoffFactor: 2.0
            backoffMaxDuration: 2592000s
            maxRetryCount: 3
          taskInfo:
            name: train
    inputDefinitions:
      artifacts:
        pipelinechannel--prepare-2-prepared:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
        pipelinechannel--prepare-3-prepared:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
        pipelinechannel--prepare-4-prepared:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
        pipelinechannel--prepare-prepared:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
        pipelinechannel--trainings-job_file:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--trainings-Output:
          parameterType: LIST
        pipelinechannel--trainings-Output-loop-item:
          parameterType: STRING
    outputDefinitions:
      artifacts:
        pipelinechannel--evaluate-scores:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
          isArtifactList: true
  comp-plan:
    executorLabel: exec-plan
    inputDefinitions:
      parameters:
        budget:
          parameterType: STRING
        isic2016:
          parameterType: STRING
        isic2017:
          parameterType: STRING
        isic2018:
          parameterType: STRING
        mlflow_uri:
          parameterType: STRING
        networks:
          parameterType: STRING
        overrides:
          parameterType: STRING
        ph2:
          parameterType: STRING
        seeds:
          parameterType: NUMBER_INTEGER
        settings:
          parameterType: STRING
        state:
          parameterType: STRING
        tables:
          parameterType: STRING
    outputDefinitions:
      parameters:
        Output:
          parameterType: STRING
  comp-prepare:
    executorLabel: exec-prepare
    inputDefinitions:
      parameters:
        dataset:
          parameterType: STRING
        job:
          parameterType: STRING
    outputDefinitions:
      artifacts:
        prepared:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
  comp-prepare-2:
    executorLabel: exec-prepare-2
    inputDefinitions:
      parameters:
        dataset:
          parameterType: STRING
        job:
          parameterType: STRING
    outputDefinitions:
      artifacts:
        prepared:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
  comp-prepare-3:
    executorLabel: exec-prepare-3
    inputDefinitions:
      parameters:
        dataset:
          parameterType: STRING
        job:
          parameterType: STRING
    outputDefinitions:
      artifacts:
        prepared:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
  comp-prepare-4:
    executorLabel: exec-prepare-4
    inputDefinitions:
      parameters:
        dataset:
          parameterType: STRING
        job:
          parameterType: STRING
    outputDefinitions:
      artifacts:
        prepared:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
  comp-report:
    executorLabel: exec-report
    inputDefinitions:
      artifacts:
        isic2016:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
        isic2017:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
        isic2018:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
        ph2:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
        scores:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
          isArtifactList: true
      parameters:
        job:
          parameterType: STRING
    outputDefinitions:
      artifacts:
        files:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
        page:
          artifactType:
            schemaTitle: system.HTML
            schemaVersion: 0.0.1
        tables:
          artifactType:
            schemaTitle: system.Markdown
            schemaVersion: 0.0.1
  comp-train:
    executorLabel: exec-train
    inputDefinitions:
      artifacts:
        isic2016:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
        isic2017:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
        isic2018:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
        job:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        gpus:
          parameterType: NUMBER_INTEGER
        training:
          parameterType: STRING
    outputDefinitions:
      artifacts:
        trained:
          artifactType:
            schemaTitle: system.Model
            schemaVersion: 0.0.1
  comp-trainings:
    executorLabel: exec-trainings
    inputDefinitions:
      parameters:
        job:
          parameterType: STRING
    outputDefinitions:
      artifacts:
        job_file:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        Output:
          parameterType: LIST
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
          \ *\n\ndef evaluate(\n    job: Input[Artifact],\n    training: str,\n  \
          \  gpus: int,\n    trained: Input[Model],\n    isic2016: Input[Dataset],\n\
          \    isic2017: Input[Dataset],\n    isic2018: Input[Dataset],\n    ph2:\
          \ Input[Dataset],\n    scores: Output[Artifact],\n) -> None:\n    from pathlib\
          \ import Path\n\n    from lesionseg.kubeflow import papers\n\n    inputs\
          \ = [Path(artifact.path) for artifact in (trained, isic2016, isic2017, isic2018,\
          \ ph2)]\n    papers.score(Path(job.path).read_text(), training, gpus, inputs,\
          \ Path(scores.path))\n\n"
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
          \ *\n\ndef plan(\n    budget: str,\n    seeds: int,\n    tables: str,\n\
          \    isic2016: str,\n    isic2017: str,\n    isic2018: str,\n    ph2: str,\n\
          \    mlflow_uri: str,\n    overrides: str,\n    state: str,\n    settings:\
          \ str,\n    networks: str,\n) -> str:\n    \"\"\"Checks the form, and notes\
          \ the code and the sources' listings for the cache.\"\"\"\n    from lesionseg.kubeflow\
          \ import papers\n\n    sources = {\"isic2016\": isic2016, \"isic2017\":\
          \ isic2017, \"isic2018\": isic2018, \"ph2\": ph2}\n    datasets = {name:\
          \ {\"source\": source or None} for name, source in sources.items()}\n  \
          \  form = {\"budget\": budget, \"seeds\": seeds, \"datasets\": datasets}\n\
          \    return papers.plan(form, overrides, tables, mlflow_uri, state, settings,\
          \ networks)\n\n"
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
          \ *\n\ndef prepare(job: str, dataset: str, prepared: Output[Dataset]) ->\
          \ None:\n    \"\"\"Downloads a dataset and prepares it at each input size,\
          \ if the tables need it.\"\"\"\n    from pathlib import Path\n\n    from\
          \ lesionseg.kubeflow import papers\n\n    papers.prepare(job, dataset, Path(prepared.path))\n\
          \n"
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
    exec-prepare-2:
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
          \ *\n\ndef prepare(job: str, dataset: str, prepared: Output[Dataset]) ->\
          \ None:\n    \"\"\"Downloads a dataset and prepares it at each input size,\
          \ if the tables need it.\"\"\"\n    from pathlib import Path\n\n    from\
          \ lesionseg.kubeflow import papers\n\n    papers.prepare(job, dataset, Path(prepared.path))\n\
          \n"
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
    exec-prepare-3:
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
          \ *\n\ndef prepare(job: str, dataset: str, prepared: Output[Dataset]) ->\
          \ None:\n    \"\"\"Downloads a dataset and prepares it at each input size,\
          \ if the tables need it.\"\"\"\n    from pathlib import Path\n\n    from\
          \ lesionseg.kubeflow import papers\n\n    papers.prepare(job, dataset, Path(prepared.path))\n\
          \n"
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
    exec-prepare-4:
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
          \ *\n\ndef prepare(job: str, dataset: str, prepared: Output[Dataset]) ->\
          \ None:\n    \"\"\"Downloads a dataset and prepares it at each input size,\
          \ if the tables need it.\"\"\"\n    from pathlib import Path\n\n    from\
          \ lesionseg.kubeflow import papers\n\n    papers.prepare(job, dataset, Path(prepared.path))\n\
          \n"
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
    exec-report:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - report
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef report(\n    job: str,\n    scores: Input[List[Artifact]],  #\
          \ noqa: UP006\n    isic2016: Input[Dataset],\n    isic2017: Input[Dataset],\n\
          \    isic2018: Input[Dataset],\n    ph2: Input[Dataset],\n    files: Output[Artifact],\n\
          \    tables: Output[Markdown],\n    page: Output[HTML],\n) -> None:\n  \
          \  from pathlib import Path\n\n    from lesionseg.kubeflow import papers\n\
          \n    inputs = [Path(artifact.path) for artifact in (*scores, isic2016,\
          \ isic2017, isic2018, ph2)]\n    markdown, html = papers.report(job, inputs,\
          \ Path(files.path))\n    Path(tables.path).write_text(markdown, encoding=\"\
          utf-8\")\n    Path(page.path).write_text(html or \"<p>The report needs all\
          \ the tables.</p>\", encoding=\"utf-8\")\n\n"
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
          \ *\n\ndef train(\n    job: Input[Artifact],\n    training: str,\n    gpus:\
          \ int,\n    isic2016: Input[Dataset],\n    isic2017: Input[Dataset],\n \
          \   isic2018: Input[Dataset],\n    trained: Output[Model],\n) -> None:\n\
          \    from pathlib import Path\n\n    from lesionseg.kubeflow import papers\n\
          \n    inputs = [Path(artifact.path) for artifact in (isic2016, isic2017,\
          \ isic2018)]\n    papers.train(Path(job.path).read_text(), training, gpus,\
          \ inputs, Path(trained.path))\n\n"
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
    exec-trainings:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - trainings
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef trainings(job: str, job_file: Output[Artifact]) -> List[str]:\
          \  # noqa: UP006\n    \"\"\"Feeds the loop, as kfp.local needs: a return\
          \ value to loop over, and the rest as files.\"\"\"\n    import json\n  \
          \  from pathlib import Path\n\n    Path(job_file.path).write_text(job)\n\
          \    return json.loads(job)[\"trainings\"]\n\n"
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
pipelineInfo:
  description: Builds the tables of Res-CDD-Net and MSFA-Net.
  name: lesionseg-paper-tables
root:
  dag:
    tasks:
      for-loop-1:
        componentRef:
          name: comp-for-loop-1
        dependentTasks:
        - prepare
        - prepare-2
        - prepare-3
        - prepare-4
        - trainings
        inputs:
          artifacts:
            pipelinechannel--prepare-2-prepared:
              taskOutputArtifact:
                outputArtifactKey: prepared
                producerTask: prepare-2
            pipelinechannel--prepare-3-prepared:
              taskOutputArtifact:
                outputArtifactKey: prepared
                producerTask: prepare-3
            pipelinechannel--prepare-4-prepared:
              taskOutputArtifact:
                outputArtifactKey: prepared
                producerTask: prepare-4
            pipelinechannel--prepare-prepared:
              taskOutputArtifact:
                outputArtifactKey: prepared
                producerTask: prepare
            pipelinechannel--trainings-job_file:
              taskOutputArtifact:
                outputArtifactKey: job_file
                producerTask: trainings
          parameters:
            pipelinechannel--trainings-Output:
              taskOutputParameter:
                outputParameterKey: Output
                producerTask: trainings
        iteratorPolicy:
          parallelismLimit: 4
        parameterIterator:
          itemInput: pipelinechannel--trainings-Output-loop-item
          items:
            inputParameter: pipelinechannel--trainings-Output
        taskInfo:
          name: for-loop-1
      plan:
        cachingOptions: {}
        componentRef:
          name: comp-plan
        inputs:
          parameters:
            budget:
              componentInputParameter: budget
            isic2016:
              componentInputParameter: isic2016
            isic2017:
              componentInputParameter: isic2017
            isic2018:
              componentInputParameter: isic2018
            mlflow_uri:
              componentInputParameter: mlflow_uri
            networks:
              componentInputParameter: networks
            overrides:
              componentInputParameter: overrides
            ph2:
              componentInputParameter: ph2
            seeds:
              componentInputParameter: seeds
            settings:
              componentInputParameter: settings
            state:
              componentInputParameter: state
            tables:
              componentInputParameter: tables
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
        - plan
        inputs:
          parameters:
            dataset:
              runtimeValue:
                constant: isic2016
            job:
              taskOutputParameter:
                outputParameterKey: Output
                producerTask: plan
        retryPolicy:
          backoffDuration: 30s
          backoffFactor: 2.0
          backoffMaxDuration: 2592000s
          maxRetryCount: 3
        taskInfo:
          name: prepare isic2016
      prepare-2:
        cachingOptions:
          enableCache: true
        componentRef:
          name: comp-prepare-2
        dependentTasks:
        - plan
        inputs:
          parameters:
            dataset:
              runtimeValue:
                constant: isic2017
            job:
              taskOutputParameter:
                outputParameterKey: Output
                producerTask: plan
        retryPolicy:
          backoffDuration: 30s
          backoffFactor: 2.0
          backoffMaxDuration: 2592000s
          maxRetryCount: 3
        taskInfo:
          name: prepare isic2017
      prepare-3:
        cachingOptions:
          enableCache: true
        componentRef:
          name: comp-prepare-3
        dependentTasks:
        - plan
        inputs:
          parameters:
            dataset:
              runtimeValue:
                constant: isic2018
            job:
              taskOutputParameter:
                outputParameterKey: Output
                producerTask: plan
        retryPolicy:
          backoffDuration: 30s
          backoffFactor: 2.0
          backoffMaxDuration: 2592000s
          maxRetryCount: 3
        taskInfo:
          name: prepare isic2018
      prepare-4:
        cachingOptions:
          enableCache: true
        componentRef:
          name: comp-prepare-4
        dependentTasks:
        - plan
        inputs:
          parameters:
            dataset:
              runtimeValue:
                constant: ph2
            job:
              taskOutputParameter:
                outputParameterKey: Output
                producerTask: plan
        retryPolicy:
          backoffDuration: 30s
          backoffFactor: 2.0
          backoffMaxDuration: 2592000s
          maxRetryCount: 3
        taskInfo:
          name: prepare ph2
      report:
        cachingOptions:
          enableCache: true
        componentRef:
          name: comp-report
        dependentTasks:
        - for-loop-1
        - plan
        - prepare
        - prepare-2
        - prepare-3
        - prepare-4
        inputs:
          artifacts:
            isic2016:
              taskOutputArtifact:
                outputArtifactKey: prepared
                producerTask: prepare
            isic2017:
              taskOutputArtifact:
                outputArtifactKey: prepared
                producerTask: prepare-2
            isic2018:
              taskOutputArtifact:
                outputArtifactKey: prepared
                producerTask: prepare-3
            ph2:
              taskOutputArtifact:
                outputArtifactKey: prepared
                producerTask: prepare-4
            scores:
              taskOutputArtifact:
                outputArtifactKey: pipelinechannel--evaluate-scores
                producerTask: for-loop-1
          parameters:
            job:
              taskOutputParameter:
                outputParameterKey: Output
                producerTask: plan
        retryPolicy:
          backoffDuration: 30s
          backoffFactor: 2.0
          backoffMaxDuration: 2592000s
          maxRetryCount: 3
        taskInfo:
          name: report
      trainings:
        cachingOptions:
          enableCache: true
        componentRef:
          name: comp-trainings
        dependentTasks:
        - plan
        inputs:
          parameters:
            job:
              taskOutputParameter:
                outputParameterKey: Output
                producerTask: plan
        retryPolicy:
          backoffDuration: 30s
          backoffFactor: 2.0
          backoffMaxDuration: 2592000s
          maxRetryCount: 3
        taskInfo:
          name: trainings
  inputDefinitions:
    parameters:
      budget:
        defaultValue: smoke
        description: smoke, cpu or paper.
        isOptional: true
        parameterType: STRING
      isic2016:
        defaultValue: ''
        description: Its source. Empty for the publisher's.
        isOptional: true
        parameterType: STRING
      isic2017:
        defaultValue: ''
        description: Its source. Empty for the publisher's.
        isOptional: true
        parameterType: STRING
      isic2018:
        defaultValue: ''
        description: Its source. Empty for the publisher's.
        isOptional: true
        parameterType: STRING
      mlflow_uri:
        defaultValue: ''
        description: The MLflow server, without credentials.
        isOptional: true
        parameterType: STRING
      networks:
        defaultValue: ''
        description: The study's own network files. `lesionseg kubeflow` fills this
          in.
        isOptional: true
        parameterType: STRING
      overrides:
        defaultValue: ''
        description: Any other keys of papers/params.yaml, and further rows under
          `experiments`.
        isOptional: true
        parameterType: STRING
      ph2:
        defaultValue: ''
        description: Its source. Empty to leave it out.
        isOptional: true
        parameterType: STRING
      seeds:
        defaultValue: 1.0
        description: How many times each experiment is trained.
        isOptional: true
        parameterType: NUMBER_INTEGER
      settings:
        defaultValue: ''
        description: The study's own rows and budgets. `lesionseg kubeflow` fills
          this in.
        isOptional: true
        parameterType: STRING
      state:
        description: s3://BUCKET/PREFIX, or a mounted folder, for checkpoints and
          downloads.
        parameterType: STRING
      tables:
        defaultValue: ''
        description: Such as res-cdd-table-8, msfa-table-1. Empty for all, and the
          report.
        isOptional: true
        parameterType: STRING
schemaVersion: 2.1.0
sdkVersion: kfp-2.18.2
---
platforms:
  kubernetes:
    deploymentSpec:
      executors:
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
        exec-prepare-2:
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
        exec-prepare-3:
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
        exec-prepare-4:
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
        exec-report:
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
        exec-trainings:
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
