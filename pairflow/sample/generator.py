"""Build the synthetic, model-labelled sample from the wordings in `questions.txt`.

Pairs grow in small groups and no question is used in two groups, so a split that keeps connected
pairs together still has many groups to deal out.
"""

import random
import unicodedata
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

QUESTIONS = Path(__file__).with_name("questions.txt")

SEED = 7
LABELLED_PAIR_COUNT = 4000
NEW_PAIR_COUNT = 200
PAIRS_PER_GROUP = (1, 1, 1, 2, 2, 3, 3, 4, 5, 8)
POSITIVE_SHARE = 0.35
SAME_TOPIC_SHARE_OF_NEGATIVES = 0.8
# Character overlap that a candidate forfeits for each earlier use. Without it the short wordings,
# which overlap with everything, would fill the negatives and give the label away.
REUSE_PENALTY = 0.1

SHOWCASE = (
    ("花呗我不打算再用了，怎么关掉", "如何关闭花呗"),
    ("花呗应该怎么开通", "花呗应该怎么关闭"),
    ("花被的额度怎么提高", "想把花呗额度涨一涨"),
    ("借呗要怎么还款", "花呗要怎么还款"),
    ("退款大概几天能到账", "退给我的钱啥时候回来"),
    ("我的提现多久能到账", "我的提现为什么失败了"),
    ("登錄密碼忘記了怎麼辦？", "想不起来登陆密码了"),
    ("高铁票要怎么改签", "外卖送来少了一个菜"),
)

SLOT_FILLERS = {
    "商品": ("耳机", "外套", "运动鞋", "电饭煲", "书包", "台灯", "保温杯", "床单", "键盘", "雨伞"),
    "金额": ("50元", "100块", "199元", "两百块", "300元", "500块", "680元", "一千块"),
    "日期": ("昨天", "前天", "上周五", "上周末", "周一", "3号", "15号"),
    "城市": ("北京", "上海", "广州", "成都", "西安", "杭州", "武汉", "昆明"),
    "银行": ("工行", "建行", "农行", "招行", "交通银行", "中国银行"),
    "餐品": ("麻辣烫", "牛肉面", "奶茶", "酸菜鱼", "馄饨", "皮蛋粥"),
}
OPENERS = (
    "你好，",
    "您好 ",
    "在吗，",
    "客服你好，",
    "亲，",
    "那个，",
    "打扰一下，",
    "有人吗 ",
    "hi，",
)
QUESTION_OPENERS = ("请问", "问一下，", "想问下", "麻烦问下，", "咨询一下 ")
CLOSERS = ("，谢谢", " 谢谢啦", "，麻烦了", "，急", "，在线等", "，看到回一下")
QUESTION_WORDS = ("怎么", "如何", "怎样", "哪", "咋", "啥", "什么", "多少", "多久", "吗", "为何")
HOMOPHONE_TYPOS = (
    ("花呗", "花被"),
    ("花呗", "花贝"),
    ("借呗", "借被"),
    ("借呗", "借贝"),
    ("账", "帐"),
    ("登录", "登陆"),
    ("怎么", "怎末"),
    ("什么", "什末"),
    ("在哪", "再哪"),
    ("已经", "以经"),
    ("订单", "定单"),
    ("优惠", "优慧"),
    ("快递", "快第"),
    ("绑定", "邦定"),
    ("额度", "额渡"),
    ("提现", "提线"),
    ("积分", "积份"),
    ("话费", "花费"),
    ("改签", "改迁"),
    ("验证", "验正"),
    ("逾期", "愈期"),
    ("注销", "注消"),
    ("发票", "发漂"),
    ("会员", "会圆"),
    ("骑手", "骑首"),
    ("入住", "入驻"),
    ("支付", "之付"),
    ("退货", "退或"),
)
SIMPLIFIED = (
    "么呗费还吗额账单机时号开个没会发钱码订录货积给员为买点帮办话来换现银样车卖过这绑请错张优"
    "证间转关递运儿实飞户续骤记选让验铁删结销动该败东经闭购说两别进对学长块认刚从误预当电领骑"
    "显报冻挂带变却们头处专谁输邮补数无诉问总线网国规况笔联涨赔饭条询见标满内务设册资储宠凭计"
    "态够装贵权离际偿宾馆废礼门状驳试调响载价获叠攒兑紧烦洒钮写颜确达备连旧钟则赠谢库题边应许"
    "遗页彻马启约后几签余里"
)
TRADITIONAL = (
    "麼唄費還嗎額賬單機時號開個沒會發錢碼訂錄貨積給員為買點幫辦話來換現銀樣車賣過這綁請錯張優"
    "證間轉關遞運兒實飛戶續驟記選讓驗鐵刪結銷動該敗東經閉購說兩別進對學長塊認剛從誤預當電領騎"
    "顯報凍掛帶變卻們頭處專誰輸郵補數無訴問總線網國規況筆聯漲賠飯條詢見標滿內務設冊資儲寵憑計"
    "態夠裝貴權離際償賓館廢禮門狀駁試調響載價獲疊攢兌緊煩灑鈕寫顏確達備連舊鐘則贈謝庫題邊應許"
    "遺頁徹馬啟約後幾簽餘裡"
)
TO_TRADITIONAL = str.maketrans(SIMPLIFIED, TRADITIONAL)
TO_SIMPLIFIED = str.maketrans(TRADITIONAL, SIMPLIFIED)
TO_FULL_WIDTH = {code: code + 0xFEE0 for code in range(ord("!"), ord("~") + 1)}


@dataclass(frozen=True)
class Wording:
    topic: str
    intent: str
    template: str


@dataclass(frozen=True)
class Question:
    wording: Wording
    text: str


@dataclass(frozen=True)
class Pair:
    first: Question
    second: Question

    @property
    def label(self) -> int:
        return int(self.first.wording.intent == self.second.wording.intent)


def read_wordings() -> list[Wording]:
    wordings = []
    topic = intent = ""
    for line in QUESTIONS.read_text(encoding="utf-8").splitlines():
        if line.startswith("# "):
            topic = line.removeprefix("# ")
        elif line.startswith("## "):
            intent = line.removeprefix("## ")
        elif line and not line.startswith("//"):
            wordings.append(Wording(topic, intent, line))
    return wordings


def question_key(text: str) -> str:
    """What is left of a question without its width, case, script, punctuation and spaces."""
    folded = unicodedata.normalize("NFKC", text).casefold().translate(TO_SIMPLIFIED)
    return "".join(filter(str.isalnum, folded))


def character_overlap(first: str, second: str) -> float:
    return len(set(first) & set(second)) / len(set(first) | set(second))


def add_noise(text: str, rng: random.Random) -> str:
    """Type `text` as a customer might. The label is not known here, so it cannot leak."""
    asks = any(word in text for word in QUESTION_WORDS) and "帮我" not in text
    typos = [(right, wrong) for right, wrong in HOMOPHONE_TYPOS if right in text]
    if typos and rng.random() < 0.06:
        text = text.replace(*rng.choice(typos), 1)
    if rng.random() < 0.2:
        text = rng.choice(OPENERS + QUESTION_OPENERS * 2 if asks else OPENERS) + text
    if rng.random() < 0.08:
        text += rng.choice(CLOSERS)
    elif rng.random() < 0.35:
        text += rng.choice(("？", "？", "?", "？？") if asks else ("。", "…"))
    if rng.random() < 0.25:
        text = text.replace("，", rng.choice((" ", ",", "")))
    if rng.random() < 0.025:
        text = text.translate(TO_TRADITIONAL)
    if rng.random() < 0.08:
        text = text.translate(TO_FULL_WIDTH)
    return text


class PairMaker:
    """Makes pairs, repeating neither a pair of wordings nor, across groups, a question."""

    def __init__(self, wordings: list[Wording], rng: random.Random) -> None:
        self._wordings = wordings
        self._rng = rng
        self._by_topic: dict[str, list[Wording]] = {}
        for wording in wordings:
            self._by_topic.setdefault(wording.topic, []).append(wording)
        self._uses: Counter[Wording] = Counter()
        self._paired: set[frozenset[Wording]] = set()
        self._taken_keys = {question_key(text) for pair in SHOWCASE for text in pair}

    def make_pairs(self, count: int, group_sizes: tuple[int, ...]) -> list[Pair]:
        pairs: list[Pair] = []
        while len(pairs) < count:
            pairs += self._make_group(min(self._rng.choice(group_sizes), count - len(pairs)))
        self._rng.shuffle(pairs)
        return pairs

    def _make_group(self, size: int) -> list[Pair]:
        # One filler per slot for the whole group, so the product or amount never decides a label.
        fillers = {slot: self._rng.choice(values) for slot, values in SLOT_FILLERS.items()}
        start = min(self._rng.sample(self._wordings, 5), key=lambda wording: self._uses[wording])
        questions = [self._make_question(start, fillers)]
        pairs: list[Pair] = []
        while len(pairs) < size:
            known = self._rng.choice(questions)
            wording = self._choose_partner(known.wording)
            if wording is None:
                continue
            self._paired.add(frozenset((known.wording, wording)))
            partner = self._make_question(wording, fillers)
            questions.append(partner)
            pairs.append(Pair(*self._rng.sample((known, partner), 2)))
        return pairs

    def _choose_partner(self, wording: Wording) -> Wording | None:
        """Draw a label and a wording to suit it; None if all the candidates are paired already."""
        same_topic = self._by_topic[wording.topic]
        if self._rng.random() < POSITIVE_SHARE:
            pool = [other for other in same_topic if other.intent == wording.intent]
            shortlist_size = 4
        elif self._rng.random() < SAME_TOPIC_SHARE_OF_NEGATIVES:
            pool = [other for other in same_topic if other.intent != wording.intent]
            shortlist_size = 12
        else:
            pool = [other for other in self._wordings if other.topic != wording.topic]
            # A long shortlist now and then finds a twin such as 花呗怎么还款 and 借呗怎么还款.
            shortlist_size = self._rng.choice((3, 400))
        shortlist = [
            other
            for other in self._rng.sample(pool, min(shortlist_size, len(pool)))
            if other != wording and frozenset((wording, other)) not in self._paired
        ]
        return max(
            shortlist,
            key=lambda other: (
                character_overlap(wording.template, other.template)
                - REUSE_PENALTY * self._uses[other]
            ),
            default=None,
        )

    def _make_question(self, wording: Wording, fillers: dict[str, str]) -> Question:
        self._uses[wording] += 1
        while True:
            text = add_noise(wording.template.format_map(fillers), self._rng)
            key = question_key(text)
            if key not in self._taken_keys:
                self._taken_keys.add(key)
                return Question(wording, text)


def build_sample() -> tuple[list[Pair], list[tuple[str, str]]]:
    """Return the labelled pairs, and the texts of new pairs that share no question with them."""
    maker = PairMaker(read_wordings(), random.Random(SEED))
    labelled = maker.make_pairs(LABELLED_PAIR_COUNT, PAIRS_PER_GROUP)
    new = maker.make_pairs(NEW_PAIR_COUNT - len(SHOWCASE), group_sizes=(1,))
    return labelled, [*SHOWCASE, *((pair.first.text, pair.second.text) for pair in new)]


if __name__ == "__main__":
    from pairflow.sample import write_sample

    write_sample(QUESTIONS.parent)
