# The peer with all of atto-fpn's `quick` recipe, at the rate that time_to_accuracy.py found best
# for it. Copy this folder's files into a new study, and run `dvc repro`.
data: {name: isic2017, source: null}
model: {name: unet.py}
train:
  recipe: quick
  size: [128, 128]
  epochs: 7
  learning_rate: 0.006
  rate_factors:
    - ["*.conv_dw.*", 0]
    - ["encoder.*stem*", 0]
    - ["*stages_0.*", 0]
    - ["*stages_1.*", 0.064]
    - ["*stages_2.*", 0.16]
    - ["*stages_3.*", 0.4]
  bce_weight: 0.5
  dice_weight: 0
  lovasz_weight: 1
  augmentation: light-scenes
