# One model, from download to registry. `dvc repro` runs what has changed.
stages:
  fingerprint:
    desc: Check params.yaml, and note each step's settings, code and sources.
    cmd: lesionseg fingerprint
    always_changed: true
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
      - outputs/download.hashes.json:
          cache: false
          persist: true
      - data/raw/manifest.json:
          cache: false
          persist: true
  prepare:
    desc: Pair, check, resize, audit and split the images.
    cmd: lesionseg prepare
    params:
      - outputs/fingerprints.json:
          - prepare
      - outputs/download.hashes.json:
          - files
    outs:
      - outputs/prepare.hashes.json:
          cache: false
          persist: true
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
    params:
      - outputs/fingerprints.json:
          - train
      - outputs/prepare.hashes.json:
          - seen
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
      - outputs/train/record.json
    params:
      - outputs/fingerprints.json:
          - evaluate
      - outputs/prepare.hashes.json:
          - seen
          - unseen
    outs:
      - outputs/evaluate.hashes.json:
          cache: false
          persist: true
      - outputs/evaluate/metrics.json:
          cache: false
          persist: true
      - outputs/evaluate/record.json:
          cache: false
          persist: true
    metrics:
      - outputs/evaluate/summary.json:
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
      - outputs/train/record.json
    params:
      - outputs/fingerprints.json:
          - export
      - outputs/prepare.hashes.json:
          - seen
      - outputs/evaluate.hashes.json:
          - scores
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
      - outputs/export/bundle.json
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
