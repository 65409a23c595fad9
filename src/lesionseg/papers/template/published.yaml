# The figures that Song, Luo and Shi (2022) publish, by table, row and column. They are shown beside
# our measurements and never in place of them. MSFA-Net's are not known to us; add them here.

res-cdd-table-1:
  isic2017: {Training: "2000", Validation: "150", Test: "600", Total: "2750"}
  isic2016: {Training: "700", Validation: "200", Test: "379", Total: "1279"}
  ph2: {Test: "200", Total: "200"}

res-cdd-table-2:
  unet: {Batch size: "6", Image size: "192 × 256", Learning rate: "0.0002", Optimiser: "Adam", Pretrained: "No", Epochs: "150"}
  ce-net: {Batch size: "8", Image size: "192 × 256", Learning rate: "0.0002", Optimiser: "Adam", Pretrained: "In encoder", Epochs: "150"}
  bio-net: {Batch size: "8", Image size: "192 × 256", Learning rate: "0.0002", Optimiser: "Adam", Pretrained: "No", Epochs: "150"}
  unet-plus-plus: {Batch size: "8", Image size: "192 × 256", Learning rate: "0.0002", Optimiser: "Adam", Pretrained: "No", Epochs: "150"}
  deeplab: {Batch size: "8", Image size: "192 × 256", Learning rate: "0.0002", Optimiser: "Adam", Pretrained: "In encoder", Epochs: "150"}
  transunet: {Batch size: "6", Image size: "224 × 224", Learning rate: "0.0002", Optimiser: "Adam", Pretrained: "In encoder", Epochs: "150"}
  swin-unet: {Batch size: "6", Image size: "224 × 224", Learning rate: "0.0002", Optimiser: "Adam", Pretrained: "Yes", Epochs: "150"}
  utnet: {Batch size: "6", Image size: "256 × 256", Learning rate: "0.0002", Optimiser: "Adam", Pretrained: "No", Epochs: "150"}
  res-cdd-net: {Batch size: "8", Image size: "192 × 256", Learning rate: "0.0002", Optimiser: "Adam", Pretrained: "In encoder", Epochs: "150"}

res-cdd-table-3:
  unet: {AC: "0.9216", SE: "0.7743", SP: "0.9656", DC: "0.7965", JC: "0.6779"}
  ce-net: {AC: "0.9403", SE: "0.8627", SP: "0.9703", DC: "0.8550", JC: "0.7713"}
  bio-net: {AC: "0.9306", SE: "0.9002", SP: "0.9384", DC: "0.8405", JC: "0.7501"}
  unet-plus-plus: {AC: "0.9344", SE: "0.8509", SP: "0.9666", DC: "0.8425", JC: "0.7563"}
  deeplab: {AC: "0.9389", SE: "0.8612", SP: "0.9731", DC: "0.8556", JC: "0.7729"}
  transunet: {AC: "0.9395", SE: "0.8877", SP: "0.9627", DC: "0.8554", JC: "0.7716"}
  swin-unet: {AC: "0.9383", SE: "0.8621", SP: "0.9702", DC: "0.8542", JC: "0.7706"}
  utnet: {AC: "0.9372", SE: "0.8587", SP: "0.9712", DC: "0.8503", JC: "0.7695"}
  res-cdd-net: {AC: "0.9429", SE: "0.8813", SP: "0.9659", DC: "0.8655", JC: "0.7863"}

res-cdd-table-4:
  Yuan et al.: {Year: "2017", AC: "0.934", SE: "0.820", SP: "0.978", DC: "0.849", JC: "0.765"}
  Bi et al.: {Year: "2019", AC: "0.9408", SE: "0.8620", SP: "0.9671", DC: "0.8566", JC: "0.7773"}
  Abhishek et al.: {Year: "2020", AC: "0.9220", SE: "0.8706", SP: "0.9516", DC: "0.8386", JC: "0.7570"}
  Xie et al.: {Year: "2020", AC: "0.938", SE: "0.870", SP: "0.964", DC: "0.862", JC: "0.783"}
  Saha et al.: {Year: "2020", SE: "0.824", SP: "0.981", DC: "0.855", JC: "0.772"}
  Tong et al.: {Year: "2021", AC: "0.926", SE: "0.825", SP: "0.965", DC: "0.830", JC: "0.742"}
  Dai et al.: {Year: "2022", AC: "0.9410", DC: "0.8648", JC: "0.7855"}
  res-cdd-net: {Year: "2022", AC: "0.9429", SE: "0.8813", SP: "0.9659", DC: "0.8655", JC: "0.7863"}

res-cdd-table-5:
  Yuan et al.: {Batch size: "18", Image size: "192 × 256", Learning rate: "0.003", Optimiser: "Adam"}
  Bi et al.: {Batch size: "45", Image size: "224 × 224", Learning rate: "0.01", Optimiser: "SGD", Pretrained: "Yes", Epochs: "250"}
  Abhishek et al.: {Batch size: "40", Image size: "128 × 128", Learning rate: "0.001", Pretrained: "No"}
  Xie et al.: {Batch size: "8", Image size: "512 × 512", Learning rate: "0.001", Optimiser: "Adam"}
  Saha et al.: {Batch size: "16", Image size: "224 × 224", Learning rate: "0.0001", Optimiser: "Adam", Pretrained: "In encoder", Epochs: "13"}
  Tong et al.: {Batch size: "8", Image size: "Original", Learning rate: "0.0002", Optimiser: "AdamW", Epochs: "200"}
  Dai et al.: {Image size: "224 × 320", Learning rate: "0.001", Optimiser: "Adam", Pretrained: "Yes", Epochs: "250"}
  res-cdd-net: {Batch size: "8", Image size: "192 × 256", Learning rate: "0.0002", Optimiser: "Adam", Pretrained: "In encoder", Epochs: "150"}

res-cdd-table-6:
  unet: {AC: "0.9521", SE: "0.9436", SP: "0.9531", DC: "0.8899", JC: "0.8138"}
  ce-net: {AC: "0.9599", SE: "0.9416", SP: "0.9536", DC: "0.9034", JC: "0.8332"}
  bio-net: {AC: "0.9532", SE: "0.9336", SP: "0.9484", DC: "0.8975", JC: "0.8241"}
  unet-plus-plus: {AC: "0.9517", SE: "0.9478", SP: "0.9477", DC: "0.8884", JC: "0.8119"}
  deeplab: {AC: "0.9554", SE: "0.9113", SP: "0.9709", DC: "0.9117", JC: "0.8423"}
  transunet: {AC: "0.9582", SE: "0.9251", SP: "0.9704", DC: "0.9106", JC: "0.8422"}
  swin-unet: {AC: "0.9563", SE: "0.9323", SP: "0.9644", DC: "0.9130", JC: "0.8436"}
  utnet: {AC: "0.9571", SE: "0.9319", SP: "0.9653", DC: "0.9151", JC: "0.8455"}
  res-cdd-net: {AC: "0.9656", SE: "0.9339", SP: "0.9686", DC: "0.9289", JC: "0.8654"}

res-cdd-table-7:
  unet: {AC: "0.9311", SE: "0.9446", SP: "0.9380", DC: "0.8861", JC: "0.8022"}
  ce-net: {AC: "0.9405", SE: "0.9742", SP: "0.9266", DC: "0.8963", JC: "0.8190"}
  bio-net: {AC: "0.9375", SE: "0.9707", SP: "0.9242", DC: "0.8872", JC: "0.8051"}
  unet-plus-plus: {AC: "0.9316", SE: "0.9655", SP: "0.9227", DC: "0.8804", JC: "0.7930"}
  deeplab: {AC: "0.9554", SE: "0.9113", SP: "0.9709", DC: "0.9117", JC: "0.8423"}
  transunet: {AC: "0.9463", SE: "0.9460", SP: "0.9503", DC: "0.9153", JC: "0.8449"}
  swin-unet: {AC: "0.9428", SE: "0.9560", SP: "0.9387", DC: "0.9075", JC: "0.8311"}
  utnet: {AC: "0.9424", SE: "0.9546", SP: "0.9387", DC: "0.9066", JC: "0.8297"}
  res-cdd-net: {AC: "0.9593", SE: "0.9717", SP: "0.9430", DC: "0.9262", JC: "0.8576"}

res-cdd-table-8:
  baseline: {AC: "0.9381", SE: "0.8358", SP: "0.9767", DC: "0.8414", JC: "0.7583"}
  network1: {AC: "0.9395", SE: "0.8506", SP: "0.9724", DC: "0.8496", JC: "0.7655"}
  network2: {AC: "0.9400", SE: "0.8441", SP: "0.9744", DC: "0.8539", JC: "0.7709"}
  network3: {AC: "0.9373", SE: "0.8752", SP: "0.9572", DC: "0.8495", JC: "0.7647"}
  network4: {AC: "0.9386", SE: "0.8330", SP: "0.9740", DC: "0.8595", JC: "0.7766"}
  network5: {AC: "0.9355", SE: "0.8312", SP: "0.9798", DC: "0.8556", JC: "0.7679"}
  network6: {AC: "0.9426", SE: "0.8554", SP: "0.9749", DC: "0.8596", JC: "0.7793"}
  res-cdd-net: {AC: "0.9429", SE: "0.8813", SP: "0.9659", DC: "0.8655", JC: "0.7863"}

res-cdd-table-9:
  bce: {AC: "0.9407", SE: "0.8375", SP: "0.9783", DC: "0.8526", JC: "0.7718"}
  dice: {AC: "0.9414", SE: "0.8728", SP: "0.9666", DC: "0.8554", JC: "0.7708"}
  bce-dice: {AC: "0.9400", SE: "0.8720", SP: "0.9721", DC: "0.8606", JC: "0.7797"}
  res-cdd-net: {AC: "0.9429", SE: "0.8813", SP: "0.9659", DC: "0.8655", JC: "0.7863"}

res-cdd-table-10:
  baseline: {Multiply-accumulates: "31.85 G", Parameters: "90.82 M", Training time: "1.55 h"}
  network1: {Multiply-accumulates: "34.63 G", Parameters: "98.22 M", Training time: "1.86 h"}
  network2: {Multiply-accumulates: "29.40 G", Parameters: "90.56 M", Training time: "1.55 h"}
  network3: {Multiply-accumulates: "31.85 G", Parameters: "91.35 M", Training time: "1.59 h"}
  network4: {Multiply-accumulates: "29.40 G", Parameters: "91.09 M", Training time: "1.59 h"}
  network5: {Multiply-accumulates: "34.63 G", Parameters: "98.75 M", Training time: "1.86 h"}
  network6: {Multiply-accumulates: "32.17 G", Parameters: "97.96 M", Training time: "1.82 h"}
  res-cdd-net: {Multiply-accumulates: "32.17 G", Parameters: "98.49 M", Training time: "2.01 h"}

res-cdd-table-11:
  unet: {Multiply-accumulates: "49.10 G", Parameters: "34.53 M", Training time: "3.26 h"}
  ce-net: {Multiply-accumulates: "6.70 G", Parameters: "29.00 M", Training time: "11.21 h"}
  bio-net: {Multiply-accumulates: "8.47 G", Parameters: "14.96 M", Training time: "2.08 h"}
  unet-plus-plus: {Multiply-accumulates: "26.13 G", Parameters: "9.16 M", Training time: "3.18 h"}
  deeplab: {Multiply-accumulates: "15.50 G", Parameters: "54.51 M", Training time: "2.65 h"}
  transunet: {Multiply-accumulates: "34.88 G", Parameters: "106.10 M", Training time: "5.57 h"}
  swin-unet: {Multiply-accumulates: "5.86 G", Parameters: "27.12 M", Training time: "2.02 h"}
  utnet: {Multiply-accumulates: "20.40 G", Parameters: "14.41 M", Training time: "3.37 h"}
  res-cdd-net: {Multiply-accumulates: "32.17 G", Parameters: "98.49 M", Training time: "2.01 h"}
