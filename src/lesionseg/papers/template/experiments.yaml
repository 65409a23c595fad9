# Every experiment of both papers. `model` and `train` are as in the study's params.yaml, and the
# recipe is `paper` unless a row says otherwise. A table takes whole groups of rows. With
# `reference: true`, a row is the one that the others in its tables are compared with.

# Each is trained on ISIC-2017 and on ISIC-2016, and tested on PH2: Tables 2, 3, 6, 7 and 11.
networks:
  unet: {title: U-Net, group: compared, model: {name: unet}}
  ce-net: {title: CE-Net, group: compared, model: {name: ce-net}}
  bio-net: {title: BiO-Net, group: compared, model: {name: bio-net}}
  unet-plus-plus: {title: U-Net++, group: compared, model: {name: unet++}}
  deeplab: {title: DeepLab v3+, group: compared, model: {name: deeplabv3+}}
  transunet: {title: TransUNet, group: compared, model: {name: transunet}}
  swin-unet: {title: Swin-Unet, group: compared, model: {name: swin-unet}}
  utnet: {title: UTNet, group: compared, model: {name: utnet}}
  res-cdd-net: {title: Res-CDD-Net, group: proposed, model: {name: res-cdd-net}}
  # Not in the paper, nor in its Table 2.
  atto-fpn: {title: Atto-FPN, group: ours, model: {name: atto-fpn}, train: {recipe: quick}}

# Each is trained on one dataset.
variants:
  # Res-CDD-Net's Tables 8 and 10
  baseline: {title: Baseline, group: ablation, data: isic2017, model: {options: {csab: false, mscb: false, dbb: false}}}
  network1: {title: Network1, group: ablation, data: isic2017, model: {options: {csab: false, mscb: false, dbb: true}}}
  network2: {title: Network2, group: ablation, data: isic2017, model: {options: {csab: false, mscb: true, dbb: false}}}
  network3: {title: Network3, group: ablation, data: isic2017, model: {options: {csab: true, mscb: false, dbb: false}}}
  network4: {title: Network4, group: ablation, data: isic2017, model: {options: {csab: true, mscb: true, dbb: false}}}
  network5: {title: Network5, group: ablation, data: isic2017, model: {options: {csab: true, mscb: false, dbb: true}}}
  network6: {title: Network6, group: ablation, data: isic2017, model: {options: {csab: false, mscb: true, dbb: true}}}

  # Res-CDD-Net's Table 9
  bce: {title: BCE, group: loss, data: isic2017, train: {bce_weight: 1, dice_weight: 0}}
  dice: {title: Dice, group: loss, data: isic2017, train: {bce_weight: 0, dice_weight: 1}}
  bce-dice: {title: BCE + Dice, group: loss, data: isic2017, train: {bce_weight: 1, dice_weight: 1}}

  # MSFA-Net's Table 1
  rates-7: {title: MSFA-Net, group: rates, data: isic2018, model: {name: msfa-net, options: {rates: [1, 2, 3, 5, 7]}}, train: {recipe: msfa-paper}}
  rates-14: {title: MSFA-Net, group: rates, data: isic2018, model: {name: msfa-net, options: {rates: [1, 4, 6, 10, 14]}}, train: {recipe: msfa-paper}}
  rates-21: {title: MSFA-Net, group: rates, data: isic2018, model: {name: msfa-net, options: {rates: [1, 6, 9, 15, 21]}}, train: {recipe: msfa-paper}}
  rates-24: {title: MSFA-Net, group: rates, data: isic2018, model: {name: msfa-net, options: {rates: [1, 6, 12, 18, 24]}}, train: {recipe: msfa-paper}}

  # MSFA-Net's Tables 2 and 3
  msfa-unet: {title: U-Net, group: msfa-compared, data: isic2018, model: {name: unet}, train: {recipe: msfa-paper}}
  msfa-deeplab: {title: DeepLab v3+, group: msfa-compared, data: isic2018, model: {name: deeplabv3+}, train: {recipe: msfa-paper}}
  msfa-net: {title: MSFA-Net, group: msfa, data: isic2018, model: {name: msfa-net}, train: {recipe: msfa-paper}}

# Rows that only your own tables use, such as  small: {title: Small, model: {name: networks/small.py}}
extras: {}

# Your own tables. `data` is a key of `datasets` in params.yaml, and `rows` are any keys from above.
# For DVC, run `lesionseg papers init` after changing them. For example:
#   ham: {title: Networks on HAM10000, data: ham10000, rows: [unet, res-cdd-net], reference: unet}
tables: {}
