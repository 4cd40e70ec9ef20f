# pairflow's stages. Run them with `pairflow train` or `dvc repro`; the settings are in params.yaml.
stages:
  fingerprint:
    desc: Hash the input files and each stage's code
    cmd: pairflow stage fingerprint
    always_changed: true
    outs:
      - artifacts/fingerprints: {cache: false}

  split:
    cmd: pairflow stage split
    params: [task, seed, data, read, split]
    deps: [artifacts/fingerprints/split.json]
    outs:
      - artifacts/split
      - artifacts/ledger: {persist: true}
      - reports/rejects.tsv: {cache: false}
      - reports/data-checks.json: {cache: false}
    metrics:
      - reports/split.json: {cache: false}

  augment:
    cmd: pairflow stage augment
    params: [seed, augment, tokenize]
    deps: [artifacts/fingerprints/augment.json, artifacts/split/train.parquet]
    outs: [artifacts/augment]

  tokenize:
    cmd: pairflow stage tokenize
    params: [task, tokenize]
    deps: [artifacts/fingerprints/tokenize.json, artifacts/split, artifacts/augment]
    outs: [artifacts/tokenize]

  embed:
    cmd: pairflow stage embed
    params: [seed, embed]
    deps:
      - artifacts/fingerprints/embed.json
      - artifacts/tokenize/tokenizer.json
      - artifacts/tokenize/train.parquet
      - artifacts/tokenize/train-texts.parquet
    outs: [artifacts/embed]
    metrics:
      - reports/embed.json: {cache: false}

  featurize:
    cmd: pairflow stage featurize
    params: [featurize]
    deps: [artifacts/fingerprints/featurize.json, artifacts/tokenize, artifacts/embed]
    outs: [artifacts/featurize]

  train:
    desc: Train the candidates under Prefect, and register the best
    cmd: pairflow stage train
    params: [seed, train, registry]
    deps:
      - artifacts/fingerprints/train.json
      - artifacts/split/sources.json
      - artifacts/augment
      - artifacts/tokenize
      - artifacts/embed
      - artifacts/featurize
    outs:
      - artifacts/train
      - artifacts/candidates: {persist: true}
      # Persistent, so that the last run's stay readable while the next one trains.
      - reports/leaderboard.json: {cache: false, persist: true}
      - reports/failures.json: {cache: false, persist: true}
      - reports/mistakes: {cache: false, persist: true}
      - reports/plots: {cache: false, persist: true}
      - reports/validation.parquet: {cache: false, persist: true}
    metrics:
      - reports/metrics.json: {cache: false, persist: true}

plots:
  - reports/plots/candidates.json:
      title: The validation metric that picks the champion
      template: bar_horizontal
      x: valid
      y: candidate
  - reports/plots/precision-recall.json:
      title: The winner's validation precision and recall
      x: recall
      y: precision
  - reports/plots/learning:
      x: epoch
      y: valid_quality
