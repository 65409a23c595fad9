# The settings of the papers' tables. MLflow's are under `tracking` in the study's params.yaml.

budget: smoke # one of `budgets` below
seeds: 1 # how many times each experiment is trained

# Each takes the keys of `data` in the study's params.yaml, and a `note` for the captions. For a
# table of your own, add one such as  clinic: {name: custom, source: data/photos}
datasets:
  isic2016: {source: null, verify: true}
  isic2017: {source: null, verify: true}
  isic2018: {source: null, verify: true}
  ph2: {source: null, verify: true} # without a source, its results read "unavailable"

# ISIC's Part3_GroundTruth CSV files, for the report's scores by diagnosis.
diagnoses: []

# What a budget changes in each recipe, and then in single networks.
budgets:
  smoke:
    generated: true
    recipes:
      paper: &few-steps {size: [64, 64], epochs: 1, min_epoch_size: 0, batch_size: 32, pretrained: false}
      quick: *few-steps
      msfa-paper: *few-steps
  cpu:
    recipes:
      # So few epochs never reach the first halving, so the rate is annealed within them.
      paper: {size: [96, 128], epochs: 4, batch_size: 16, schedule: one-cycle, pretrained: true}
      msfa-paper: {size: [96, 96], epochs: 6, learning_rate: 0.01}
    networks:
      deeplabv3+: {pretrained: false}
      transunet: {pretrained: false}
  paper: {}
