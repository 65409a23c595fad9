# Written by `lesionseg papers init`, which replaces it. Edit the files beside it instead.
# For one table: dvc repro pipelines/papers/dvc.yaml:res-cdd-table-3
#
# A stage's settings and code reach it through its own fingerprint, so a change reruns only the
# experiments that it concerns. DVC never deletes, caches or pushes these outputs, because they may
# hold private images and names, or lie beside files of yours.
vars: [experiments.yaml]
stages:
  fingerprint:
    wdir: ../..
    cmd: lesionseg papers fingerprint
    outs:
    - outputs/papers/fingerprints: {cache: false, persist: true}
    always_changed: true
    params:
    - pipelines/papers/params.yaml: [budget, seeds]
  download:
    foreach: [isic2016, isic2017, isic2018, ph2]
    do:
      wdir: ../..
      cmd: lesionseg papers download ${item}
      deps: ['outputs/papers/fingerprints/download/${item}.json']
      outs:
      - data/papers/raw/${item}: {cache: false, persist: true}
  prepare:
    foreach: [isic2016, isic2017, isic2018, ph2]
    do:
      wdir: ../..
      cmd: lesionseg papers prepare ${item}
      deps: ['outputs/papers/fingerprints/prepare/${item}.json', 'data/papers/raw/${item}']
      outs:
      - data/papers/prepared/${item}: {cache: false, persist: true}
  train-isic2017:
    foreach: ${networks}
    do:
      wdir: ../..
      cmd: lesionseg papers train isic2017 ${key}
      deps: ['outputs/papers/fingerprints/train/isic2017/${key}.json', data/papers/prepared/isic2017]
      outs:
      - outputs/papers/models/isic2017/${key}: {cache: false, persist: true}
  score-isic2017:
    foreach: ${networks}
    do:
      wdir: ../..
      cmd: lesionseg papers score isic2017 ${key}
      deps: ['outputs/papers/fingerprints/score/isic2017/${key}.json', 'outputs/papers/models/isic2017/${key}',
        data/papers/prepared/isic2017]
      outs:
      - outputs/papers/scores/isic2017/${item.group}/${key}: {cache: false, persist: true}
  train-isic2016:
    foreach: ${networks}
    do:
      wdir: ../..
      cmd: lesionseg papers train isic2016 ${key}
      deps: ['outputs/papers/fingerprints/train/isic2016/${key}.json', data/papers/prepared/isic2016]
      outs:
      - outputs/papers/models/isic2016/${key}: {cache: false, persist: true}
  score-isic2016:
    foreach: ${networks}
    do:
      wdir: ../..
      cmd: lesionseg papers score isic2016 ${key}
      deps: ['outputs/papers/fingerprints/score/isic2016/${key}.json', 'outputs/papers/models/isic2016/${key}',
        data/papers/prepared/isic2016]
      outs:
      - outputs/papers/scores/isic2016/${item.group}/${key}: {cache: false, persist: true}
  score-ph2:
    foreach: ${networks}
    do:
      wdir: ../..
      cmd: lesionseg papers score ph2 ${key}
      deps: ['outputs/papers/fingerprints/score/isic2017/${key}.json', 'outputs/papers/models/isic2017/${key}',
        data/papers/prepared/isic2017, data/papers/prepared/ph2]
      outs:
      - outputs/papers/scores/ph2/${item.group}/${key}: {cache: false, persist: true}
  profile-network:
    foreach: ${networks}
    do:
      wdir: ../..
      cmd: lesionseg papers profile ${key}
      deps: ['outputs/papers/fingerprints/profile/${key}.json']
      outs:
      - outputs/papers/profiles/${item.group}/${key}.json: {cache: false, persist: true}
  train:
    foreach: ${variants}
    do:
      wdir: ../..
      cmd: lesionseg papers train ${item.data} ${key}
      deps: ['outputs/papers/fingerprints/train/${item.data}/${key}.json', 'data/papers/prepared/${item.data}']
      outs:
      - outputs/papers/models/${item.data}/${key}: {cache: false, persist: true}
  score:
    foreach: ${variants}
    do:
      wdir: ../..
      cmd: lesionseg papers score ${item.data} ${key}
      deps: ['outputs/papers/fingerprints/score/${item.data}/${key}.json', 'outputs/papers/models/${item.data}/${key}',
        'data/papers/prepared/${item.data}']
      outs:
      - outputs/papers/scores/${item.data}/${item.group}/${key}: {cache: false, persist: true}
  profile:
    foreach: ${variants}
    do:
      wdir: ../..
      cmd: lesionseg papers profile ${key}
      deps: ['outputs/papers/fingerprints/profile/${key}.json']
      outs:
      - outputs/papers/profiles/${item.group}/${key}.json: {cache: false, persist: true}
  res-cdd-table-1:
    wdir: ../..
    cmd: lesionseg papers table res-cdd-table-1
    deps: [outputs/papers/fingerprints/tables.json, data/papers/prepared/isic2016, 
        data/papers/prepared/isic2017, data/papers/prepared/ph2]
    outs:
    - outputs/papers/tables/res-cdd-table-1: {cache: false, persist: true}
  res-cdd-table-2:
    wdir: ../..
    cmd: lesionseg papers table res-cdd-table-2
    deps: [outputs/papers/fingerprints/tables.json]
    outs:
    - outputs/papers/tables/res-cdd-table-2: {cache: false, persist: true}
  res-cdd-table-3:
    wdir: ../..
    cmd: lesionseg papers table res-cdd-table-3
    deps: [outputs/papers/fingerprints/tables.json, outputs/papers/scores/isic2017/compared, 
        outputs/papers/scores/isic2017/ours, outputs/papers/scores/isic2017/proposed]
    outs:
    - outputs/papers/tables/res-cdd-table-3: {cache: false, persist: true}
  res-cdd-table-4:
    wdir: ../..
    cmd: lesionseg papers table res-cdd-table-4
    deps: [outputs/papers/fingerprints/tables.json, outputs/papers/scores/isic2017/proposed]
    outs:
    - outputs/papers/tables/res-cdd-table-4: {cache: false, persist: true}
  res-cdd-table-5:
    wdir: ../..
    cmd: lesionseg papers table res-cdd-table-5
    deps: [outputs/papers/fingerprints/tables.json]
    outs:
    - outputs/papers/tables/res-cdd-table-5: {cache: false, persist: true}
  res-cdd-table-6:
    wdir: ../..
    cmd: lesionseg papers table res-cdd-table-6
    deps: [outputs/papers/fingerprints/tables.json, outputs/papers/scores/isic2016/compared, 
        outputs/papers/scores/isic2016/ours, outputs/papers/scores/isic2016/proposed]
    outs:
    - outputs/papers/tables/res-cdd-table-6: {cache: false, persist: true}
  res-cdd-table-7:
    wdir: ../..
    cmd: lesionseg papers table res-cdd-table-7
    deps: [outputs/papers/fingerprints/tables.json, outputs/papers/scores/ph2/compared, 
        outputs/papers/scores/ph2/ours, outputs/papers/scores/ph2/proposed]
    outs:
    - outputs/papers/tables/res-cdd-table-7: {cache: false, persist: true}
  res-cdd-table-8:
    wdir: ../..
    cmd: lesionseg papers table res-cdd-table-8
    deps: [outputs/papers/fingerprints/tables.json, outputs/papers/scores/isic2017/ablation, 
        outputs/papers/scores/isic2017/proposed]
    outs:
    - outputs/papers/tables/res-cdd-table-8: {cache: false, persist: true}
  res-cdd-table-9:
    wdir: ../..
    cmd: lesionseg papers table res-cdd-table-9
    deps: [outputs/papers/fingerprints/tables.json, outputs/papers/scores/isic2017/loss, 
        outputs/papers/scores/isic2017/proposed]
    outs:
    - outputs/papers/tables/res-cdd-table-9: {cache: false, persist: true}
  res-cdd-table-10:
    wdir: ../..
    cmd: lesionseg papers table res-cdd-table-10
    deps: [outputs/papers/fingerprints/tables.json, outputs/papers/profiles/ablation, 
        outputs/papers/profiles/proposed, outputs/papers/scores/isic2017/ablation, 
        outputs/papers/scores/isic2017/proposed]
    outs:
    - outputs/papers/tables/res-cdd-table-10: {cache: false, persist: true}
  res-cdd-table-11:
    wdir: ../..
    cmd: lesionseg papers table res-cdd-table-11
    deps: [outputs/papers/fingerprints/tables.json, outputs/papers/profiles/compared, 
        outputs/papers/profiles/ours, outputs/papers/profiles/proposed, 
        outputs/papers/scores/isic2017/compared, outputs/papers/scores/isic2017/ours, 
        outputs/papers/scores/isic2017/proposed]
    outs:
    - outputs/papers/tables/res-cdd-table-11: {cache: false, persist: true}
  intensity-threshold:
    wdir: ../..
    cmd: lesionseg papers threshold isic2018
    deps: [outputs/papers/fingerprints/threshold.json, data/papers/prepared/isic2018]
    outs:
    - outputs/papers/scores/isic2018/threshold: {cache: false, persist: true}
  msfa-table-1:
    wdir: ../..
    cmd: lesionseg papers table msfa-table-1
    deps: [outputs/papers/fingerprints/tables.json, outputs/papers/scores/isic2018/msfa, 
        outputs/papers/scores/isic2018/rates, outputs/papers/scores/isic2018/threshold]
    outs:
    - outputs/papers/tables/msfa-table-1: {cache: false, persist: true}
  msfa-table-2:
    wdir: ../..
    cmd: lesionseg papers table msfa-table-2
    deps: [outputs/papers/fingerprints/tables.json, outputs/papers/scores/isic2018/msfa, 
        outputs/papers/scores/isic2018/msfa-compared]
    outs:
    - outputs/papers/tables/msfa-table-2: {cache: false, persist: true}
  msfa-table-3:
    wdir: ../..
    cmd: lesionseg papers table msfa-table-3
    deps: [outputs/papers/fingerprints/tables.json, outputs/papers/profiles/msfa, 
        outputs/papers/profiles/msfa-compared, outputs/papers/scores/isic2018/msfa, 
        outputs/papers/scores/isic2018/msfa-compared]
    outs:
    - outputs/papers/tables/msfa-table-3: {cache: false, persist: true}
  report:
    wdir: ../..
    cmd: lesionseg papers report
    deps: [outputs/papers/fingerprints/report.json, outputs/papers/scores, outputs/papers/tables]
    outs:
    - outputs/papers/report.html: {cache: false, persist: true}
