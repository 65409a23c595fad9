"""Former names, until their last users have moved to `DATASETS`."""

from lesionseg.data.datasets import DATASETS, dataset, ph2

TITLES = {name: known.title for name, known in DATASETS.items()}
TERMS = {name: known.terms for name, known in DATASETS.items()}
PH2_PAGE = ph2.PAGE
USUAL_SHARES = dataset.USUAL_SHARES
PAPER_SHARES = {name: known.shares for name, known in DATASETS.items()}
ISIC_PARTS = {name: known.parts for name, known in DATASETS.items()}
