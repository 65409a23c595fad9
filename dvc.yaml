# One model, from download to registry. `dvc repro` runs what has changed.
stages:
  fingerprint:
    desc: Check params.yaml, and note each step's settings, code and sources.
    cmd: lesionseg fingerprint
    always_changed: true
    deps:
      - params.yaml
    outs:
      - outputs/fingerprints.json:
          cache: false
          persist: true
  download:
    desc: Fetch and verify the datasets.
    cmd: lesionseg download
    params:
      - outputs/fingerprints.json:
          - download
    outs:
      - data/raw/manifest.json:
          cache: false
          persist: true
  prepare:
    desc: Pair, check, resize, audit and split the images.
    cmd: lesionseg prepare
    deps:
      - data/raw/manifest.json
    params:
      - outputs/fingerprints.json:
          - prepare
    outs:
      - data/prepared/train:
          cache: false
          persist: true
      - data/prepared/val:
          cache: false
          persist: true
      - data/prepared/tests:
          cache: false
          persist: true
      - data/prepared/manifest.csv:
          cache: false
          persist: true
      - data/prepared/audit.json:
          cache: false
          persist: true
  train:
    desc: Train, or resume an interrupted run.
    cmd: lesionseg train
    deps:
      - data/prepared/train
      - data/prepared/val
    params:
      - outputs/fingerprints.json:
          - train
    outs:
      - outputs/train/weights.safetensors
      - outputs/train/seen.json
      - outputs/train/record.json
    plots:
      - outputs/train/history.csv:
          cache: false
          x: epoch
          y: train_loss
          title: Loss
  evaluate:
    desc: Score the validation and test images.
    cmd: lesionseg evaluate
    deps:
      - data/prepared
      - outputs/train
    params:
      - outputs/fingerprints.json:
          - evaluate
    metrics:
      - outputs/evaluate/summary.json:
          cache: false
          persist: true
    outs:
      - outputs/evaluate/metrics.json:
          cache: false
          persist: true
      - outputs/evaluate/record.json:
          cache: false
          persist: true
    plots:
      - outputs/evaluate/per_image.csv:
          cache: false
          persist: true
          template: scatter
          x: lesion_fraction
          y: jaccard
      - outputs/evaluate/overlays:
          cache: false
          persist: true
  export:
    desc: Fuse the network and write a verified bundle.
    cmd: lesionseg export
    deps:
      - data/prepared/val
      - outputs/train
      - outputs/evaluate
    params:
      - outputs/fingerprints.json:
          - export
    outs:
      - outputs/export/bundle.json
      - outputs/export/model.onnx
      - outputs/export/weights.safetensors
      - outputs/export/validation.csv
      - outputs/export/seen.json
  register:
    desc: Register the bundle in MLflow as the challenger.
    cmd: lesionseg register
    deps:
      - outputs/export
    params:
      - outputs/fingerprints.json:
          - register
    outs:
      - outputs/register/receipt.json:
          cache: false
          persist: true
plots:
  - Jaccard:
      x: epoch
      y:
        outputs/train/history.csv:
          - train_jaccard
          - val_jaccard
