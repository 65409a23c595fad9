# PIPELINE DEFINITION
# Name: plan
# Description: Checks the form, and notes the code and the source's listing for the cache.
# Inputs:
#    dataset: str
#    epochs: int
#    mlflow_uri: str
#    model: str
#    name: str
#    networks: str
#    overrides: str
#    pretrained: str
#    recipe: str
#    seed: int
#    settings: str
#    source: str
#    start_from: str
#    state: str
# Outputs:
#    download: str
#    evaluate: str
#    export: str
#    prepare: str
#    promote: str
#    register: str
#    train: str
components:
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
deploymentSpec:
  executors:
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
        image: lesionseg-train:latest
pipelineInfo:
  name: plan
root:
  dag:
    outputs:
      parameters:
        download:
          valueFromParameter:
            outputParameterKey: download
            producerSubtask: plan
        evaluate:
          valueFromParameter:
            outputParameterKey: evaluate
            producerSubtask: plan
        export:
          valueFromParameter:
            outputParameterKey: export
            producerSubtask: plan
        prepare:
          valueFromParameter:
            outputParameterKey: prepare
            producerSubtask: plan
        promote:
          valueFromParameter:
            outputParameterKey: promote
            producerSubtask: plan
        register:
          valueFromParameter:
            outputParameterKey: register
            producerSubtask: plan
        train:
          valueFromParameter:
            outputParameterKey: train
            producerSubtask: plan
    tasks:
      plan:
        cachingOptions:
          enableCache: true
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
        taskInfo:
          name: plan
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
schemaVersion: 2.1.0
sdkVersion: kfp-2.18.2
