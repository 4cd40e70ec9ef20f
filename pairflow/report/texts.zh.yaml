# The page's words. Every key, and every {value} in it, must be in each language's file.

title: pairflow 报告
in_use: "<b>正在使用：{name}，版本 {version}。</b>它是最近一次训练中最好的模型，本页介绍的就是它。"
refused: "<b>新模型被拒绝，没有启用。</b>本页介绍的是这个新模型：{name}，版本 {version}，最近一次训练中最好的一个。"
replaced: "<b>本页的模型已不再使用。</b>它是 {name}，版本 {version}，最近一次训练中最好的一个，后来被别的模型替换了。"
not_offered: "<b>本页的模型没有启用。</b>它是 {name}，最近一次训练中最好的一个，但那次训练没有进行到启用这一步。请重新运行 <code>pairflow train</code>。"
unknown: "<b>无法读取模型库，所以不知道正在使用哪个模型。</b>本页介绍的是 {name}，最近一次训练中最好的一个。"
champion: "正在使用：<b>{name}，版本 {version}</b>。下面的成绩不是这个模型的。"
comparison: "在两个模型都没学过的 {pairs:,} 对问题上，新模型的成绩（{metric}）为 {new:.3f}，当时在用的模型为 {present:.3f}。"
reviewed_comparison: "在新数据的 {pairs:,} 对复核样本上，新模型的成绩（{metric}）为 {new:.3f}，当时在用的模型为 {present:.3f}。"
reason: "记录的原因：{reason}。"
reason it is worse: 它的效果更差
reason it is no worse: 它的效果不比原来的差
reason it is clearly worse on the reviewed pairs: 它在新数据上明显更差
reason it is clearly better on the reviewed pairs, and otherwise within noise: 它在新数据上明显更好，在原有数据上的差距可能只是运气
reason it was rolled back before: 它以前被人撤下过
promote: "如果仍要启用它，请运行 <code>pairflow models promote {version}</code>。"
in_words: "在{part}里，意思相同的问题对，它能找出 <b>{recall:.0%}</b>；它判为相同的，有 <b>{precision:.0%}</b> 确实相同。"
ahead: "<b>它明显好于不看问题的“盲答”</b>：在验证集上，{metric}为 {model:.3f}，盲答为 {trivial:.3f}。"
unsure: "<b>它没有明显好于不看问题的“盲答”。</b>在验证集上，{metric}为 {model:.3f}，盲答为 {trivial:.3f}，这点差距可能只是运气。请多标注一些数据。"
behind: "<b>它没有好于不看问题的“盲答”</b>：在验证集上，{metric}为 {model:.3f}，盲答为 {trivial:.3f}。请检查标注，并多标注一些数据。"
untrained beaten: "<b>它明显好于未经训练的编码器</b>（没有学过你的数据的现成模型）：在验证集上，{metric}为 {model:.3f}，编码器为 {untrained:.3f}。"
untrained close: "<b>它没有明显好于未经训练的编码器</b>（没有学过你的数据的现成模型）：在验证集上，{metric}为 {model:.3f}，编码器为 {untrained:.3f}。请多标注一些数据。"
untrained won: "<b>训练出的候选都没有好于未经训练的编码器</b>（没有学过你的数据的现成模型）。请多标注一些数据。"
few_pairs:
  faq: "<b>这些成绩只是粗略的估计</b>，因为验证集只有 {count:,} 对。请给 FAQ 多加一些相似问法。"
  other: "<b>这些成绩只是粗略的估计</b>，因为验证集只有 {count:,} 对。请多标注一些数据。"
reviewed_note: "复核样本有 {count:,} 对，是从你复核过的新数据里随机抽出的，模型没有学过，反映它在新数据上的表现。其他各列反映的是原有数据。"
trivial_note:
  faq: FAQ 里有一部分问法没有参与训练，而是当作新问题来问。每个问法得到两对：一对是它自己条目里最接近的问法，另一对是其他条目里最接近的问法，也就是它的条目不存在时会得到的结果。盲答是指给每个条目打一样的分，所以一个也找不到。
  match: 盲答是指一律答“相同”或一律答“不同”，每项指标取其中较好的一种。
  rank: 盲答是指把答案随机排序，并且一律判为正确或一律判为错误。
  classify: 盲答是指一律答最常见的类别。
  regress: 盲答是指一律答平均分。
parts_note: "验证集和测试集都是模型没有学过的数据。验证集有 {count:,} 对，用来挑选模型，所以成绩可能略微偏高；测试集（如果有）不参与任何挑选。小字是真实成绩大概所在的范围（95% 置信区间）。"
measure: 指标
trivial: 盲答
valid: 验证集
test: 测试集
reviewed: 复核样本
pairs: "{count:,} 对"
score: 分数
label: 你的标注
first: {rank: 问题, other: 问题一}
second: {rank: 答案, faq: FAQ 里的问法, other: 问题二}

precision: 精确率
recall: 召回率
f1: F1 值
accuracy: 准确率
auc: AUC 值
macro_f1: 宏平均 F1 值
map: MAP 值
mrr: MRR 值
top_1: 首位命中率
pearson: 皮尔逊相关系数
spearman: 斯皮尔曼相关系数
mse: 均方误差
meaning precision:
  match: 判为相同的问题对里，确实相同的比例。
  other: 判为正确的答案里，确实正确的比例。
meaning recall:
  match: 意思相同的问题对里，被它找出来的比例。
  other: 正确的答案里，被它找出来的比例。
meaning f1: 精确率和召回率的综合，1 为满分。
meaning accuracy: 全部问题对里，判对的比例。
meaning auc: 分数能把不同标注的问题对分得多开。0.5 等于瞎猜，1 为满分。
meaning macro_f1: 类似准确率，但少见的类别和常见的类别一样重要。1 为满分。
meaning map: 一个问题的所有正确答案排得有多靠前，1 为满分。
meaning mrr: 第一个正确答案排得有多靠前。1 是总排第一，0.5 相当于总排第二。
meaning top_1: 正确条目排在第一位的问题占多大比例。
meaning pearson: 它的打分和你的打分有多一致。0 是毫无关系，1 为满分。
meaning spearman: 同上，但只看分数的先后顺序。
meaning mse: 它的打分与你的打分之差的平方的平均值，越低越好。

same: 相同
different: 不同
right: 正确
wrong: 错误
labelled: "标注为{label}"
called: "判为{label}"
false_positive: {match: 误判为相同, other: 误判为正确}
false_negative: {match: 误判为不同, other: 误判为错误}
true_positive: {match: 判对：相同, other: 判对：正确}
true_negative: {match: 判对：不同, other: 判对：错误}
wrong_class: 类别判错
too_high: 打分偏高
too_low: 打分偏低

threshold: 阈值
section threshold: 阈值
threshold_note:
  match: "模型给每对问题打一个 0 到 1 的分数，达到阈值就判为相同。阈值调高，误判为相同的会变少，但漏掉的会变多。拖动滑块，看看 {name} 在验证集的 {count:,} 对问题上会怎样。"
  other: "模型给每个答案打一个 0 到 1 的分数，达到阈值就判为正确。阈值调高，误判为正确的会变少，但漏掉的会变多。拖动滑块，看看 {name} 在验证集的 {count:,} 对问答上会怎样。"
reset: "回到 {threshold:.3f}"
own_threshold: 这是模型自己的阈值。拖动滑块，这里会给出改用其他阈值的设置。
paste: "要使用这个阈值，请打开 <code>params.yaml</code>，把 <code>train:</code> 下面以 <code>wanted_</code> 开头的两行换成："
then_run: 然后运行下面的命令。已训练好的模型会直接复用；结果和任何新模型一样，通过检查后才会启用。
rival: "按这个设置，{name} 的表现更好，训练会改选它：阈值 {threshold:.3f}，精确率 {precision:.3f}，召回率 {recall:.3f}。"

section mistakes: 判错的问题对
disagrees:
  regress: "验证集的 {count:,} 对里，有 {wrong:,} 对的打分偏差超过了分数范围的 {gap:.0%}。"
  other: "验证集的 {count:,} 对里，有 {wrong:,} 对模型的判断与你的标注不一致。"
all_mistakes: 差得最远的排在前面，其中有些可能是标注有误。
worst_mistakes: "这里列出差得最远的 {count:,} 对，其中有些可能是标注有误。"
marks: "<mark>高亮</mark>的是另一个问题里没有的字。"
search: 搜索问题或编号
every_kind: 所有错误类型
shown: 显示条数：
id: 编号
verdict: 模型的判断

section contrasts: 对照检查
contrasts_note: "改变意思的小改动，{name} 能发现吗？不改变意思的，它能忽略吗？这些问题对是按固定规则用你的验证集问题<b>自动编造</b>的，没有经过人工标注，个别读起来可能不通顺，也没有参与挑选模型。模型训练时学过按同样规则用训练集问题编造的问题对，所以遇到别的改动可能不如这里。点开一行，可以看到它表现最差的几对。你的问题都不适用的改动不会列出。"
no_contrasts: 读不到模型的文件，无法进行检查。请运行 <code>pairflow train</code>。
must_differ: 应当判为不同
must_match: 应当判为相同
got_right: "{count} 对中判对 {right} 对"
contrast negation: 加上或去掉否定词
contrast antonym: 换成反义词
contrast number: 换了数字或日期
contrast roles: 两样东西互换位置
contrast unknown: 两个不同的生僻词
contrast opening: 开场白又长又相同，问题不同
contrast greeting: 加上问候语
contrast filler: 加上口头语或道谢
contrast spelling: 同一个数字换种写法

section leaderboard: 排行榜
leaderboard_note: "每个候选是试过的一种模型，按验证集上的成绩（{metric}）排名；验证集较小时，还会用训练集做交叉验证。“难分高下”表示它与第一名非常接近，差距可能只是运气。“不参与评选”的候选只用来对照，或者为别的模型服务。"
candidate: 候选模型
best: 最佳
within_noise: 难分高下
cannot_win: 不参与评选
train_seconds: 训练秒数
pairs_per_second: 每秒处理对数
failed: "{name} 训练失败：{cause}"
chart intervals: 成绩有多可靠
note intervals: 真实成绩大概落在横线的范围内。标注的数据越多，横线越短。
chart speed: 效果与速度
note speed: 越靠右上越好。
speed_axis: 单核每秒处理的对数

section slices: 长度与重合度
slices_note: "把验证集大致分成五份，看 {name} 在每一份上的表现。"
positive: {match: "{share:.0%} 相同", other: "{share:.0%} 正确"}
chart length: 按长度
note length: 两个问题的平均长度。
length_axis: 字数
chart overlap: 按重合度
note overlap: 一对问题用到的字（英文为单词）里，两边都有的比例。
overlap_axis: 重合比例

section curves: 曲线
many_candidates: 图中只画了前八名。点击名称可以显示或隐藏某个候选。
chart precision-recall: 精确率与召回率
note precision-recall: 每条线是一个候选在各个阈值下的表现，越靠右上越好。
chart classes: 类别
note classes: 验证集的问题对，按你的标注和模型判定的类别计数。
chart calibration: 分数可以照字面理解吗？
note calibration:
  regress: 落在虚线上，表示模型打 3 分的问题对，你的打分平均也是 3 分。
  other: 落在虚线上，表示 0.8 分确实意味着八成把握。
calibration_axis: {match: 标注为相同的比例, rank: 标注为正确的比例, classify: 判对的比例, regress: 你的平均打分}
measured: 实测
ideal: 理想
chart learning: 训练过程
note learning: 在验证集上的成绩。每个候选保留它最好的那一刻。树模型每 50 棵树算一轮。
epoch: 训练轮数

section data: 数据检查
split: "训练集 {train:,} 对，验证集 {valid:,} 对，测试集 {test:,} 对。"
split_reviewed: "复核样本 {count:,} 对，用来衡量模型在新数据上的表现。"
left_out: "另有 {count:,} 对没有使用，因为两个问题分在了不同的集合里。"
setting: 设置项
rows: 行数
bad_rows: 不可用的行
labels: 标注
median_length: 一般长度
longest: 最大长度
problem bad_rows: "有 {count:,} 行无法使用，原因见 <code>reports/rejects.tsv</code>。"
problem repeated_ids: "有 {count:,} 行的编号与前面的重复。"
problem repeated_pairs: "有 {count:,} 行与前面的问题对重复。"
problem conflicting_labels: "有 {count:,} 行的问题对在别处有不同的标注。"
problem equal_but_different: "有 {count:,} 行的两个问题完全一样，却标注为不同。"
problem unbalanced_labels: "有一种标注只有 {count:,} 对，请多标注最少的那一类。"
problem overlapping_pairs: "有 {count:,} 行的问题对也出现在另一个文件里。"
problem overlapping_questions: "有 {count:,} 行与另一个文件含有相同的问题。"
lines: "所在行：{lines}"
no_problems: 没有发现问题。
no_checks: 数据正在重新检查，或者上一次检查失败了。请运行 <code>pairflow train</code>。

section nightly: 夜间任务
runs_problem: "无法读取运行记录。{problem}"
no_runs: 还没有记录。等 <code>pairflow nightly</code> 处理过文件之后，再运行 <code>pairflow report</code>。
chart volume: 处理量
note volume: 每天的行数，按 UTC 时间。
chart drift: 新数据和以前的像吗？
note drift: 虚线是验证集的水平。离虚线太远时，模型的表现可能不如本页所示。
runs_note: 高亮的数字与验证集相差很大，下方的小字是验证集的数字。
day_format: "%-m月%-d日"
finished: 完成时间（UTC）
version: 模型版本
scored: 已打分
errors: 未能打分
failed_files: 失败的文件
mean_score: {match: 平均分数, rank: 平均分数, other: 平均分数（0 到 1）}
positive_rate: {match: 判为相同的比例, other: 判为正确的比例}
length: 平均长度
unknown_token_rate: 生字比例
