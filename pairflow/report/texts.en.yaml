# The page's words. Every key, and every {value} in it, must be in each language's file.

title: pairflow report
in_use: "<b>In use: {name}, version {version}.</b> It is the best of the last training run, and this page describes it."
refused: "<b>The new model was refused, and is not in use.</b> This page describes it: {name}, version {version}, the best of the last training run."
replaced: "<b>The model on this page is no longer in use.</b> It is {name}, version {version}, the best of the last training run, and another has since been put in its place."
not_offered: "<b>The model on this page is not in use.</b> It is {name}, the best of the last training run, which did not get as far as putting it to use. Run <code>pairflow train</code> again."
unknown: "<b>Which model is in use is not known, since the registry of models could not be read.</b> This page describes {name}, the best of the last training run."
champion: "In use: <b>{name}, version {version}</b>. The figures below are not that model's."
comparison: "On {pairs:,} pairs that neither had learned from, its {metric} was {new:.3f}, against {present:.3f} for the model in use then."
reviewed_comparison: "On {pairs:,} reviewed pairs of new data, its {metric} was {new:.3f}, against {present:.3f}."
reason: "The recorded reason: {reason}."
reason it is worse: it is worse
reason it is no worse: it is no worse
reason it is clearly worse on the reviewed pairs: it is clearly worse on the new data
reason it is clearly better on the reviewed pairs, and otherwise within noise: it is clearly better on the new data, and its loss on the old could be luck
reason it was rolled back before: somebody took it out of use before
promote: "To use it anyway, run <code>pairflow models promote {version}</code>."
in_words: "Of the {part} pairs that mean the same, it finds <b>{recall:.0%}</b>. When it calls a pair the same, it is right <b>{precision:.0%}</b> of the time."
ahead: "<b>It clearly beats a trivial answer</b>, which never reads the questions: its validation {metric} is {model:.3f}, against {trivial:.3f}."
unsure: "<b>It does not clearly beat a trivial answer</b>, which never reads the questions. Its validation {metric} is {model:.3f} against {trivial:.3f}, a lead that could be luck. Label more pairs."
behind: "<b>It does not beat a trivial answer</b>, which never reads the questions: its validation {metric} is {model:.3f}, against {trivial:.3f}. Check the labels, and label more pairs."
untrained beaten: "<b>It clearly beats the untrained encoder</b>, a ready-made model that has not learned from your pairs: its validation {metric} is {model:.3f}, against {untrained:.3f}."
untrained close: "<b>It does not clearly beat the untrained encoder</b>, a ready-made model that has not learned from your pairs: its validation {metric} is {model:.3f}, against {untrained:.3f}. Label more pairs."
untrained won: "<b>No trained candidate beats the untrained encoder</b>, a ready-made model that has not learned from your pairs. Label more pairs."
few_pairs:
  faq: "<b>The figures are rough</b>, since they rest on only {count:,} validation pairs. Add more wordings to the FAQ."
  other: "<b>The figures are rough</b>, since they rest on only {count:,} validation pairs. Label more pairs."
reviewed_note: >-
  The {count:,} reviewed pairs were drawn at random from the new data that you reviewed, and the model did
  not learn from them. They show how it does on that data. The other columns are for the earlier data.
trivial_note:
  faq: >-
    Some of the FAQ's wordings were held out, and asked as questions. Each gives two pairs: one with the closest
    wording of its own entry, and one with the closest of any other, which it would get if its entry were missing.
    The trivial answer gives every entry the same score, and so finds none.
  match: The trivial answer is always “same” or always “different”, whichever does better on that measure.
  rank: The trivial answer puts the answers in a random order, and calls them all right or all wrong.
  classify: The trivial answer is always the commonest class.
  regress: The trivial answer is always the mean grade.
parts_note: >-
  The model did not learn from the {count:,} validation pairs, but was chosen on them, so their figures
  may flatter it a little. Test pairs, if there are any, were kept for this measurement alone. The small
  figures give the range in which the true figure probably lies (the 95% interval).
measure: measure
trivial: trivial answer
valid: validation
test: test
reviewed: reviewed
pairs: "{count:,} pairs"
score: score
label: your label
first: first question
second: {rank: answer, faq: wording in the FAQ, other: second question}

precision: precision
recall: recall
f1: F1
accuracy: accuracy
auc: AUC
macro_f1: macro F1
map: MAP
mrr: MRR
top_1: top-1 accuracy
pearson: Pearson
spearman: Spearman
mse: MSE
meaning precision:
  match: Of the pairs that it calls the same, the share that are.
  other: Of the answers that it calls right, the share that are.
meaning recall:
  match: Of the pairs that mean the same, the share that it finds.
  other: Of the right answers, the share that it finds.
meaning f1: Precision and recall in one figure. 1 is perfect.
meaning accuracy: The share of all pairs that it gets right.
meaning auc: How well its scores sort the pairs by their labels. 0.5 is guessing, and 1 is perfect.
meaning macro_f1: Like accuracy, but rare classes count as much as common ones. 1 is perfect.
meaning map: How near the top it puts all of a question's right answers. 1 is perfect.
meaning mrr: How near the top it puts the first right answer. 1 is always first, and 0.5 is like always second.
meaning top_1: The share of the questions for which it puts the right entry first.
meaning pearson: How closely its grades rise and fall with yours. 0 is not at all, and 1 is perfect.
meaning spearman: The same, going only by the order of the grades.
meaning mse: The mean of the squared gaps between its grades and yours. Lower is better.

same: same
different: different
right: right
wrong: wrong
labelled: "labelled {label}"
called: "called {label}"
false_positive: {match: wrongly called the same, other: wrongly called right}
false_negative: {match: wrongly called different, other: wrongly called wrong}
true_positive: {match: rightly called the same, other: rightly called right}
true_negative: {match: rightly called different, other: rightly called wrong}
wrong_class: wrong class
too_high: graded too high
too_low: graded too low

threshold: threshold
section threshold: Threshold
threshold_note:
  match: >-
    The model gives each pair a score from 0 to 1, and calls it the same if that reaches the threshold.
    Raise it, and fewer pairs are wrongly called the same, but more are missed.
    Move the slider to see what {name} would do on the {count:,} validation pairs.
  other: >-
    The model gives each answer a score from 0 to 1, and calls it right if that reaches the threshold.
    Raise it, and fewer answers are wrongly called right, but more are missed.
    Move the slider to see what {name} would do on the {count:,} validation pairs.
reset: "Back to {threshold:.3f}"
own_threshold: This is the model's own threshold. Move the slider for the lines that set another.
paste: "To use this threshold, open <code>params.yaml</code>. Under <code>train:</code>, put these two lines in place of those that start with <code>wanted_</code>:"
then_run: "Then run this. The trained models are reused, and the result is checked as any new model is before it goes into use."
rival: "With these lines {name} does better, so training would choose it instead: threshold {threshold:.3f}, precision {precision:.3f}, recall {recall:.3f}."

section mistakes: Wrong pairs
disagrees:
  regress: "The model is off by more than {gap:.0%} of the scale on {wrong:,} of {count:,} validation pairs."
  other: "The model disagrees with your label on {wrong:,} of {count:,} validation pairs."
all_mistakes: The worst come first. Some may be slips in the labels.
worst_mistakes: "These are the worst {count:,}. Some may be slips in the labels."
marks: "<mark>Marked</mark> characters are not in the other question."
search: Search questions and ids
every_kind: every kind of mistake
shown: "Shown:"
id: id
verdict: the model says

section contrasts: Contrast checks
contrasts_note: >-
  Does {name} notice a small change that alters the meaning, and overlook one that does not?
  These pairs are <b>made up</b>, by fixed rules, from your validation questions. No person labelled them,
  a few may read oddly, and they played no part in choosing the model. Models train on pairs that the same rules
  make from the training questions, so other changes may go worse. Open a row for the pairs on which it did worst.
  A kind of change that fits none of your questions is left out.
no_contrasts: The checks could not be run, since the model's files could not be read. Run <code>pairflow train</code>.
must_differ: Should be called different
must_match: Should be called the same
got_right: "{right} of {count} right"
contrast negation: A “not” added or removed
contrast antonym: A word changed to its opposite
contrast number: Another number or date
contrast roles: Two things swap places
contrast unknown: Two different unknown words
contrast opening: Two questions after the same long opening
contrast greeting: A greeting added
contrast filler: A filler or thanks added
contrast spelling: The same number, spelled another way

section leaderboard: Leaderboard
leaderboard_note: >-
  Each candidate is one kind of model that was tried. They are ranked by validation {metric}, and where validation pairs
  are few, by cross-validation over the training pairs too. “Within noise” means so close to the best that the gap
  could be luck. One that is “not in the running” is there to be compared with, or to serve another model.
candidate: candidate
best: best
within_noise: within noise
cannot_win: not in the running
train_seconds: seconds to train
pairs_per_second: pairs a second
failed: "{name} failed: {cause}"
chart intervals: How sure the figures are
note intervals: The true figure probably lies on the bar. More labelled pairs make the bars shorter.
chart speed: Quality against speed
note speed: Up and to the right is better.
speed_axis: pairs a second on one core

section slices: Length and overlap
slices_note: "How {name} does on about a fifth of the validation pairs at a time."
positive: {match: "{share:.0%} same", other: "{share:.0%} right"}
chart length: By length
note length: The mean length of the two questions.
length_axis: characters
chart overlap: By overlap
note overlap: The share of a pair's characters (in English, words) that both questions have.
overlap_axis: in common

section curves: Curves
many_candidates: The best eight candidates are drawn. Click a name to show or hide one.
chart precision-recall: Precision against recall
note precision-recall: Each line is a candidate, at every threshold. Up and to the right is better.
chart classes: Classes
note classes: Validation pairs by your label, and by the class that the model gives.
chart calibration: Can the scores be taken at face value?
note calibration:
  regress: On the dotted line, pairs that the model grades 3 have a mean grade of 3.
  other: On the dotted line, a score of 0.8 holds true 80% of the time.
calibration_axis: {match: share labelled same, rank: share labelled right, classify: share right, regress: mean grade}
measured: measured
ideal: ideal
chart learning: Progress in training
note learning: On the validation pairs. Each candidate keeps its best point. For trees, a pass is 50 trees.
epoch: passes over the data

section data: Data checks
split: "Pairs: {train:,} to learn from, {valid:,} for validation and {test:,} for the test."
split_reviewed: "Another {count:,}, from reviews, are kept to measure models on new data."
left_out: "{count:,} are left out, since their two questions fell in different sets."
setting: setting
rows: rows
bad_rows: unusable rows
labels: labels
median_length: usual length
longest: longest
problem bad_rows: "Rows that cannot be used: {count:,}. <code>reports/rejects.tsv</code> says why."
problem repeated_ids: "Rows with an id that was used before: {count:,}."
problem repeated_pairs: "Rows that repeat an earlier pair: {count:,}."
problem conflicting_labels: "Rows whose pair has another label elsewhere: {count:,}."
problem equal_but_different: "Rows with two equal questions that are labelled different: {count:,}."
problem unbalanced_labels: "One label has only {count:,} pairs. Label more of the rarest kind."
problem overlapping_pairs: "Rows whose pair is also in another of the files: {count:,}."
problem overlapping_questions: "Rows that share a question with another of the files: {count:,}."
lines: "Lines: {lines}"
no_problems: No problems were found.
no_checks: The data is being checked again, or its last check failed. Run <code>pairflow train</code>.

section nightly: Nightly runs
runs_problem: "The runs could not be read. {problem}"
no_runs: None yet. After <code>pairflow nightly</code> has scored some files, run <code>pairflow report</code>.
chart volume: Volume
note volume: Rows a day, in UTC.
chart drift: Are new pairs like the old ones?
note drift: Dotted lines are the validation pairs. Far from them, the model may do worse than this page says.
runs_note: A highlighted figure is far from that of the validation pairs, which is shown below it.
day_format: "%b %-d"
finished: finished, UTC
version: model version
scored: scored
errors: not scored
failed_files: failed files
mean_score: {match: mean score, rank: mean score, other: "mean score, from 0 to 1"}
positive_rate: {match: called the same, other: called right}
length: mean length
unknown_token_rate: unknown characters
