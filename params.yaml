# The version of this workspace's layout.
format_version: 1
# Same or not (match), a grade (regress), a class (classify), right (rank), an entry (faq).
task: "match"
# The same data, settings and seed give the same model.
seed: 13

# What to learn from: paths (relative to the workspace) or s3:// addresses.
data:
  # The labelled pairs: a file, or a list in which later files correct earlier ones' labels.
  train: "pairflow/sample/pairs.tsv"
  # Validation pairs, used as they are. Null: split them off the training file.
  valid: null
  # Test pairs, used as they are. Null: split them off the training file.
  test: null
  # An FAQ sheet or a list of intents. In the task faq, valid and test are such lists too.
  faq: null
  # Its question column, by name or number. Null: worked out.
  faq_column: null
  # Its column of entries' names, or none. Null: worked out.
  faq_entry_column: null
  # Its columns of further wordings, or none. Null: worked out.
  faq_wording_columns: null

# Null means "work it out from the file".
read:
  # The names or 1-based numbers of the two text columns.
  text_columns: null
  # The name or 1-based number of the label column.
  label_column: null
  # The name or 1-based number of the id column.
  id_column: null
  # The label that means "the same"; every other label then means "different".
  positive_label: null
  # Whether the table starts with a row of column names.
  header: null
  # The character between columns, or the word tab.
  separator: null
  # Whether quote marks around a cell are CSV quoting (true) or part of the text (false).
  quoting: null
  # The encoding of text files, such as utf-8, gbk or big5.
  encoding: null
  # The name or 1-based number of the workbook's sheet.
  sheet: null
  # The share of bad rows above which a labelled file is refused; null means 0.1.
  max_rejected: null

# How much to hold out where no file is given.
split:
  # The share of pairs for stopping, calibration, thresholds and selection.
  valid_fraction: 0.1
  # The share of pairs that is only reported on. 0 for none.
  test_fraction: 0.1
  # Score only this many pairs of each held-out part, for the sake of slow models. Null: all.
  most_scored: null

# Extra training rows.
augment:
  # Made-up pairs, such as a question and its negation, for `match`. Null: scaled to the data.
  contrasts: null
  # New wordings for each question, from a model trained on the matches. For match and faq.
  paraphrases: 0
  # Add each pair with its questions swapped.
  swap: false
  # The share of pairs to add again with one question's words in random order.
  shuffle_words: 0.0

# How text becomes characters, words and pinyin.
tokenize:
  # Domain words to keep whole.
  words: ["花呗", "借呗", "余额宝", "支付宝", "网商贷", "微粒贷", "芝麻信用"]
  # A file of more words, one a line, each with an optional frequency as for jieba.
  dictionary: null
  # Models see this much of a text. Longer texts are cut, and counted.
  max_characters: 256

# Token vectors.
embed:
  # The sentence encoder behind the lexicon: a Hugging Face name, a folder, or auto.
  encoder: "auto"
  # The length of each learned vector.
  size: 96
  # skipgram or cbow.
  algorithm: "skipgram"
  # How many tokens on each side count as context.
  window: 5
  # The most passes over the text. It gets fewer if they would read over 5 million tokens.
  epochs: 5
  # Rarer tokens get no vector of their own.
  min_count: 2
  # Also make word vectors that are composed with their characters, for `vectors: composed`.
  composed: false
  # Also make word vectors in which a rare word is a few common ones, for `vectors: sparse`.
  sparse: false
  # More text to learn from: a file with one question a line.
  corpus: null
  # A word2vec or fastText file, text or binary, for candidates with `vectors: pretrained`.
  pretrained: null

# The features: which n-grams two texts share and which differ, and an optional encoder.
featurize:
  # The longest run of characters.
  max_ngram: 3
  # An n-gram needs this many training pairs to get a column.
  min_count: 8
  # The most frequent ones are kept.
  max_columns: 20000
  # A sentence encoder whose distances become features: a Hugging Face name or a folder.
  encoder: null

# The models that compete.
train:
  # Name to options, such as `by_word: {architecture: esim, tokens: word}`.
  candidates:
    esim: {pretraining: 3}
    esim_word: {architecture: "esim", tokens: "word", adversarial: 3, dropout: 0.25, pretraining: 2}
    boosted_trees: {}
    bi_encoder: {learning_rate: 3e-05, trained_layers: 6, most_pairs: 12000, average_folds: true}
    small_encoder: {}
    untrained_encoder: {}
    ensemble: {}
    student: {}
    cascade: {}
  # Each entry expands its lists: `{architecture: [mix, esim], tokens: [char, word]}`.
  grid: []
  # The bundle of an earlier model to start from. `--from` copies one and sets this.
  parent: null
  # The validation metric that picks the champion. Null: f1, pearson, accuracy or map.
  select_by: null
  # Cross-validate on the training pairs too. Null: 3 if validation pairs are few. 0: never.
  folds: null
  # The champion must score at least this fast on one core.
  min_pairs_per_second: 0
  # Set the threshold for the most recall at this validation precision. Null: for the best F1.
  wanted_precision: null
  # Set the threshold for the most precision at this validation recall.
  wanted_recall: null

# Where the work runs.
compute:
  # The most processes to run at once. Null: as many as the cores allow.
  workers: null
  # Where networks train. `auto` takes CUDA when present. MPS is untried.
  device: "auto"
  # A Dask scheduler, such as tcp://host:8786, to train and score on. Null: this machine.
  scheduler: null
  # The s3:// prefix through which they get data. Null: in registry.bundles or nightly.output.
  exchange: null

# Where runs and models are kept.
registry:
  # The name of the registered model, and of the MLflow experiment.
  model_name: "pairflow"
  # An MLflow server, such as https://mlflow.example.com. Null: SQLite in the workspace.
  tracking_uri: null
  # The s3:// prefix for the models' files, which a server needs. Null: in the workspace.
  bundles: null
  # How far a new model's validation metric may fall below the present one's, and replace it.
  tolerance: 0.0

# The page that `train` and `report` write.
report:
  # en for English, or zh for Chinese. Null: Chinese if the questions are, else English.
  language: null

# Scheduled scoring.
nightly:
  # The folder or s3:// prefix in which new files arrive.
  inbox: "inbox"
  # The folder or s3:// prefix for their scores.
  output: "scores"
  # score: files of pairs. match: questions, against the FAQ. group: each file's duplicates.
  job: "score"
  # For match: the FAQ, as a path or an s3:// address.
  faq: null
  # The name or number of the FAQ's question column. Null: worked out.
  faq_column: null
  # The column that names each row's entry, or none. Null: worked out.
  faq_entry_column: null
  # The columns of further wordings, or none. Null: worked out.
  faq_wording_columns: null
  # For match: how many entries to keep for each question.
  top: 1
  # For match and group: the name or number of the question column. Null: worked out.
  column: null
  # parquet, tsv, csv or jsonl.
  format: "parquet"
  # The inputs' columns to copy beside their scores: a list of names, or all.
  keep: null
  # The alias or version that scores them.
  model: "champion"
  # How long to wait before each new attempt, when S3 or the registry cannot be reached.
  retry_seconds: [5, 20, 60]
  # Warn when no file has arrived for so long. 60 lets a weekend pass. Null: never.
  silence_hours: 60

# When `pairflow schedule` runs the flows.
schedule:
  # When to score the inbox, as a five-field cron expression. Null: only when started by hand.
  nightly: "0 2 * * *"
  # When to run whichever training stages are out of date.
  retrain: "0 4 * * 0"
  # The time zone of both, such as Asia/Shanghai.
  timezone: "UTC"
  # The name of both deployments in Prefect. Null: the workspace folder's.
  name: null
