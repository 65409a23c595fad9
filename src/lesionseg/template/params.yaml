# Every setting. A key that is null takes its default.

data:
  name: demo # demo (generated images), isic2016, isic2017, isic2018, ham10000, ph2 or custom
  # A folder, CSV, archive, https:// or s3:// address, or null for the publisher's. Git holds this
  # file, so to keep a path private, write it in data/source.path and give that name here.
  source: null
  split: paper # paper (as the two papers), official (as published) or random (70/15/15)
  seed: 0 # of the splits that lesionseg makes, and of the generated images
  hold_out: 0 # a share of the training images to add to validation, to tell close settings apart
  folds: null # of cross-validation; 0 for none; null is 5 for your own data under 200 images, else none
  verify: true # false accepts files whose checksums or counts are not the expected ones
  checksums: {} # expected checksums by file name, such as {photos.zip: "sha256:..."}

  # For your own data, where the files leave something open. lesionseg says when one is needed.
  images: null # which files are the photographs, such as "photos/**"
  masks: null # which files are the masks, such as "**/*_expert1.png"
  lesion: null # the lesion's class name, value or colour, or a list of them, such as melanoma, 2 or black
  exif: null # whether masks fit a photograph turned by its EXIF tag (apply) or as stored (ignore)
  unpaired: refuse # or skip, which leaves out and lists photographs and masks that have no partner
  columns: # a table's headings
    group: null # the patient or lesion, such as MRN
    split: null
    image: null
    mask: null

  # Further test sets. Each takes a label and the keys above, except seed, hold_out and folds,
  # such as [{name: ph2, source: PH2Dataset.rar}].
  test_on: []

model:
  # atto-fpn for real work, another of `lesionseg models`, or your own network's .py file.
  name: null # null is the network of train.start_from, or else res-cdd-net
  options:
    # res-cdd-net
    csab: null # channel and spatial attention (true)
    mscb: null # the multi-scale capture block (true)
    dbb: null # diverse branch blocks in the decoder (true)
    key_reduction: null # how much narrower CSAB's query and key are (8)
    branch_width: null # channels of MSCB's 1x1 and pooling branches (256)
    # msfa-net
    rates: null # the dilation of each of MSF's five branches ([1, 3, 6, 9, 12])
    width: null # channels of each branch (16)
    dropout: null # in ASCS (0.1)
    auxiliary_weights: null # of the low-level, compressed and calibrated maps ([0.2, 0.2, 0.2])
    # bio-net
    iterations: null # (1)

train:
  # demo, quick (the most accuracy for a short run), best, fine-tune, paper (as published) or msfa-paper.
  recipe: null # null is fine-tune with start_from, or else demo
  seed: 0
  start_from: null # starter, a bundle or models:/NAME@ALIAS, to fine-tune

  # The recipe sets these, and a value here wins.
  size: null # [height, width] of the network's input
  pretrained: null # true, false, paper, timm's name for the encoder's weights, or their file or s3:// address
  members: null # how many networks are trained, each with its own seed, and averaged
  epochs: null
  min_epoch_size: null # a smaller training set is repeated within each epoch
  batch_size: null
  learning_rate: null
  rate_factors: null # [pattern, factor] pairs that scale the rate by a parameter's name; 0 freezes
  freeze_batch_norm: null # true keeps the running statistics as they are, which suits few images
  beta1: null # Adam's momentum
  weight_decay: null
  schedule: null # one-cycle, halving (every 20 epochs) or lraa (MSFA-Net's)
  lraa_decay: null # the factor when the loss fails to fall; null reaches the floor at the end
  lraa_floor: null # the lowest rate, as a share of learning_rate (0.01)
  bce_weight: null # the loss is the weighted sum of cross-entropy,
  dice_weight: null # the Dice loss
  lovasz_weight: null # and the Lovasz hinge, which stands in for each image's Jaccard
  augmentation: null # none, paper, msfa, strong, clinics (adds tints and dark rims), scenes (adds bare skin, ink, rulers and odd frames) or light-scenes (fewer of them)
  half_weights: null # true keeps the weights in half precision, which makes the bundle a quarter of the size

  # Chosen from the hardware.
  device: auto # auto, cpu or cuda
  precision: auto # auto, fp32, bf16 or fp16
  compile: null # torch.compile, which needs a C compiler (false)

evaluate: # The recipe sets these too. Both go into the bundle.
  threshold: null # the probability above which a pixel is lesion, or auto to choose it on validation
  flips: null # whether to average over an image's four flips, in four times the time

tracking:
  uri: null # an MLflow server; null for MLFLOW_TRACKING_URI, or else .lesionseg/mlflow.db
  experiment: lesionseg
  run_name: null # in place of a name made from the settings
  upload_photographs: false # true sends overlays of your own data and of PH2 to MLflow

register:
  name: lesionseg # a model trained on generated images gets "-demo" added

promote: # the gate of `lesionseg promote`
  floor: 0.70 # the lowest validation Jaccard
  margin: 0.01 # how much worse than the champion the evidence may allow it to be
  min_images: 20 # the fewest validation images on which two models are compared
