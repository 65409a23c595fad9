# Every table of Res-CDD-Net and MSFA-Net. For one: dvc repro pipelines/papers/dvc.yaml:res-cdd-table-3
#
# A stage's settings and code reach it through its own fingerprint, so a change reruns only the
# experiments that it concerns. A table depends on the folders of whole groups of experiments.
vars:
  - experiments.yaml

stages:
  fingerprint:
    wdir: ../..
    cmd: lesionseg papers fingerprint
    always_changed: true
    params:
      - pipelines/papers/params.yaml: [budget, seeds]
    outs: [outputs/papers/fingerprints]

  download:
    foreach: &datasets [isic2016, isic2017, isic2018, ph2]
    do:
      wdir: ../..
      cmd: lesionseg papers download ${item}
      deps:
        - outputs/papers/fingerprints/download/${item}.json
      outs:
        - data/papers/raw/${item}

  prepare:
    foreach: *datasets
    do:
      wdir: ../..
      cmd: lesionseg papers prepare ${item}
      deps:
        - outputs/papers/fingerprints/prepare/${item}.json
        - data/papers/raw/${item}
      outs:
        - data/papers/prepared/${item}

  train-isic2017:
    foreach: ${networks}
    do:
      wdir: ../..
      cmd: lesionseg papers train isic2017 ${key}
      deps:
        - outputs/papers/fingerprints/train/isic2017/${key}.json
        - data/papers/prepared/isic2017
      outs:
        - outputs/papers/models/isic2017/${key}:
            persist: true # more seeds train only the new ones; each is checked before reuse

  train-isic2016:
    foreach: ${networks}
    do:
      wdir: ../..
      cmd: lesionseg papers train isic2016 ${key}
      deps:
        - outputs/papers/fingerprints/train/isic2016/${key}.json
        - data/papers/prepared/isic2016
      outs:
        - outputs/papers/models/isic2016/${key}:
            persist: true

  train:
    foreach: ${variants}
    do:
      wdir: ../..
      cmd: lesionseg papers train ${item.data} ${key}
      deps:
        - outputs/papers/fingerprints/train/${item.data}/${key}.json
        - data/papers/prepared/${item.data}
      outs:
        - outputs/papers/models/${item.data}/${key}:
            persist: true

  score-isic2017:
    foreach: ${networks}
    do:
      wdir: ../..
      cmd: lesionseg papers score isic2017 ${key}
      deps:
        - outputs/papers/fingerprints/score.json
        - outputs/papers/models/isic2017/${key}
        - data/papers/prepared/isic2017
      outs:
        - outputs/papers/scores/isic2017/${item.group}/${key}

  score-isic2016:
    foreach: ${networks}
    do:
      wdir: ../..
      cmd: lesionseg papers score isic2016 ${key}
      deps:
        - outputs/papers/fingerprints/score.json
        - outputs/papers/models/isic2016/${key}
        - data/papers/prepared/isic2016
      outs:
        - outputs/papers/scores/isic2016/${item.group}/${key}

  score-ph2:
    foreach: ${networks}
    do:
      wdir: ../..
      cmd: lesionseg papers score ph2 ${key}
      deps:
        - outputs/papers/fingerprints/score.json
        - outputs/papers/models/isic2017/${key}
        - data/papers/prepared/isic2017 # where a threshold is chosen
        - data/papers/prepared/ph2
      outs:
        - outputs/papers/scores/ph2/${item.group}/${key}

  score:
    foreach: ${variants}
    do:
      wdir: ../..
      cmd: lesionseg papers score ${item.data} ${key}
      deps:
        - outputs/papers/fingerprints/score.json
        - outputs/papers/models/${item.data}/${key}
        - data/papers/prepared/${item.data}
      outs:
        - outputs/papers/scores/${item.data}/${item.group}/${key}

  intensity-threshold:
    wdir: ../..
    cmd: lesionseg papers threshold isic2018
    deps:
      - outputs/papers/fingerprints/score.json
      - data/papers/prepared/isic2018
    outs:
      - outputs/papers/scores/isic2018/threshold

  profile-network:
    foreach: ${networks}
    do:
      wdir: ../..
      cmd: lesionseg papers profile ${key}
      deps:
        - outputs/papers/fingerprints/profile/${key}.json
      outs:
        - outputs/papers/profiles/${item.group}/${key}.json

  profile:
    foreach: ${variants}
    do:
      wdir: ../..
      cmd: lesionseg papers profile ${key}
      deps:
        - outputs/papers/fingerprints/profile/${key}.json
      outs:
        - outputs/papers/profiles/${item.group}/${key}.json

  res-cdd-table-1:
    wdir: ../..
    cmd: lesionseg papers table res-cdd-table-1
    deps:
      - outputs/papers/fingerprints/tables.json
      - data/papers/prepared/isic2016
      - data/papers/prepared/isic2017
      - data/papers/prepared/ph2
    outs: [outputs/papers/tables/res-cdd-table-1]

  res-cdd-table-2:
    wdir: ../..
    cmd: lesionseg papers table res-cdd-table-2
    deps:
      - outputs/papers/fingerprints/tables.json
    outs: [outputs/papers/tables/res-cdd-table-2]

  res-cdd-table-3:
    wdir: ../..
    cmd: lesionseg papers table res-cdd-table-3
    deps:
      - outputs/papers/fingerprints/tables.json
      - outputs/papers/scores/isic2017/compared
      - outputs/papers/scores/isic2017/proposed
      - outputs/papers/scores/isic2017/ours
    outs: [outputs/papers/tables/res-cdd-table-3]

  res-cdd-table-4:
    wdir: ../..
    cmd: lesionseg papers table res-cdd-table-4
    deps:
      - outputs/papers/fingerprints/tables.json
      - outputs/papers/scores/isic2017/proposed
    outs: [outputs/papers/tables/res-cdd-table-4]

  res-cdd-table-5:
    wdir: ../..
    cmd: lesionseg papers table res-cdd-table-5
    deps:
      - outputs/papers/fingerprints/tables.json
    outs: [outputs/papers/tables/res-cdd-table-5]

  res-cdd-table-6:
    wdir: ../..
    cmd: lesionseg papers table res-cdd-table-6
    deps:
      - outputs/papers/fingerprints/tables.json
      - outputs/papers/scores/isic2016/compared
      - outputs/papers/scores/isic2016/proposed
      - outputs/papers/scores/isic2016/ours
    outs: [outputs/papers/tables/res-cdd-table-6]

  res-cdd-table-7:
    wdir: ../..
    cmd: lesionseg papers table res-cdd-table-7
    deps:
      - outputs/papers/fingerprints/tables.json
      - outputs/papers/scores/ph2/compared
      - outputs/papers/scores/ph2/proposed
      - outputs/papers/scores/ph2/ours
    outs: [outputs/papers/tables/res-cdd-table-7]

  res-cdd-table-8:
    wdir: ../..
    cmd: lesionseg papers table res-cdd-table-8
    deps:
      - outputs/papers/fingerprints/tables.json
      - outputs/papers/scores/isic2017/ablation
      - outputs/papers/scores/isic2017/proposed
    outs: [outputs/papers/tables/res-cdd-table-8]

  res-cdd-table-9:
    wdir: ../..
    cmd: lesionseg papers table res-cdd-table-9
    deps:
      - outputs/papers/fingerprints/tables.json
      - outputs/papers/scores/isic2017/loss
      - outputs/papers/scores/isic2017/proposed
    outs: [outputs/papers/tables/res-cdd-table-9]

  res-cdd-table-10:
    wdir: ../..
    cmd: lesionseg papers table res-cdd-table-10
    deps:
      - outputs/papers/fingerprints/tables.json
      - outputs/papers/scores/isic2017/ablation
      - outputs/papers/scores/isic2017/proposed
      - outputs/papers/profiles/ablation
      - outputs/papers/profiles/proposed
    outs: [outputs/papers/tables/res-cdd-table-10]

  res-cdd-table-11:
    wdir: ../..
    cmd: lesionseg papers table res-cdd-table-11
    deps:
      - outputs/papers/fingerprints/tables.json
      - outputs/papers/scores/isic2017/compared
      - outputs/papers/scores/isic2017/proposed
      - outputs/papers/scores/isic2017/ours
      - outputs/papers/profiles/compared
      - outputs/papers/profiles/proposed
      - outputs/papers/profiles/ours
    outs: [outputs/papers/tables/res-cdd-table-11]

  msfa-table-1:
    wdir: ../..
    cmd: lesionseg papers table msfa-table-1
    deps:
      - outputs/papers/fingerprints/tables.json
      - outputs/papers/scores/isic2018/threshold
      - outputs/papers/scores/isic2018/rates
      - outputs/papers/scores/isic2018/msfa
    outs: [outputs/papers/tables/msfa-table-1]

  msfa-table-2:
    wdir: ../..
    cmd: lesionseg papers table msfa-table-2
    deps:
      - outputs/papers/fingerprints/tables.json
      - outputs/papers/scores/isic2018/msfa-compared
      - outputs/papers/scores/isic2018/msfa
    outs: [outputs/papers/tables/msfa-table-2]

  msfa-table-3:
    wdir: ../..
    cmd: lesionseg papers table msfa-table-3
    deps:
      - outputs/papers/fingerprints/tables.json
      - outputs/papers/scores/isic2018/msfa-compared
      - outputs/papers/scores/isic2018/msfa
      - outputs/papers/profiles/msfa-compared
      - outputs/papers/profiles/msfa
    outs: [outputs/papers/tables/msfa-table-3]

  report:
    wdir: ../..
    cmd: lesionseg papers report
    deps:
      - outputs/papers/fingerprints/report.json
      - outputs/papers/scores
      - outputs/papers/tables
    outs: [outputs/papers/report.html]
