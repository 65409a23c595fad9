"""One file for each dataset, and one entry here. Settings import this, so it needs no NumPy."""

from lesionseg.data.datasets import custom, generated, ham10000, isic, ph2

DATASETS = {
    "demo": generated.GENERATED,
    "isic2016": isic.ISIC_2016,
    "isic2017": isic.ISIC_2017,
    "isic2018": isic.ISIC_2018,
    "ham10000": ham10000.HAM10000,
    "ph2": ph2.PH2,
    "custom": custom.CUSTOM,
}
