# One model, from download to registry. `dvc repro` runs what has changed.
stages:
  fingerprint:
    desc: Checks params.yaml, and notes the installed code and the sources' listings.
    cmd: lesionseg fingerprint
    always_changed: true
    outs:
      - outputs/fingerprints

  download:
    cmd: lesionseg download
    deps:
      - outputs/fingerprints/download.json
    params:
      - data.name
      - data.source
      - data.split
      - data.verify
      - data.checksums
      - data.test_on
    outs:
      - data/raw

  prepare:
    cmd: lesionseg prepare
    deps:
      - outputs/fingerprints/prepare.json # holds train.size, or the recipe's
      - data/raw
    params:
      - data.split
      - data.seed
      - data.hold_out
      - data.test_on
    outs:
      - data/prepared

  train:
    cmd: lesionseg train
    deps:
      - outputs/fingerprints/train.json
      - data/prepared/train
      - data/prepared/val
    params:
      - model
      - train
    outs:
      - outputs/train

  evaluate:
    cmd: lesionseg evaluate
    deps:
      - outputs/fingerprints/evaluate.json
      - data/prepared/val
      - data/prepared/tests
      - outputs/train
    params:
      - evaluate
    outs:
      - outputs/evaluate/record.json
      - outputs/evaluate/per_image.csv
      - outputs/evaluate/overlays
    metrics:
      - outputs/evaluate/metrics.json

  export:
    cmd: lesionseg export
    deps:
      - outputs/fingerprints/export.json
      - data/prepared/val
      - outputs/train
      - outputs/evaluate/record.json
      - outputs/evaluate/per_image.csv
      - outputs/evaluate/metrics.json
    outs:
      - outputs/export

  register:
    cmd: lesionseg register
    deps:
      - outputs/fingerprints/register.json
      - outputs/export
      - outputs/evaluate/overlays
    params:
      - tracking
      - register
    outs:
      # The registry is a side effect, so DVC must never restore this in place of running.
      - outputs/register/receipt.json:
          cache: false

plots:
  - Jaccard:
      x: epoch
      y:
        outputs/train/history.csv: [train_jaccard, val_jaccard]
  - Loss:
      x: epoch
      y:
        outputs/train/history.csv: train_loss
  - Jaccard by lesion size:
      template: scatter
      x: lesion_fraction
      y:
        outputs/evaluate/per_image.csv: jaccard
  - outputs/evaluate/overlays
