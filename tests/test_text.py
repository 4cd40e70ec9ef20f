import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pairflow.settings.stages import AugmentSettings
from pairflow.tasks.stages.augment import augment
from pairflow.text.focus import focus
from pairflow.text.normalise import normalise, normalise_all
from pairflow.text.pairs import TextPairs, Texts
from pairflow.text.tokenizer import (
    STYLES,
    Tokenizer,
    cut_characters,
    parse_dictionary,
    split_characters,
)

TOKENIZER = Tokenizer(dictionary=parse_dictionary(["花呗", "借呗", "ＥＴＣ卡 500 n"]))
ANY_TEXT = st.text(
    st.characters() | st.sampled_from("还款花呗銀行㐀𠀀〇の ab1\u200b👍"), max_size=30
)


def tokens(text, style):
    return next(iter(TextPairs.prepare([text], [text], TOKENIZER).texts.tokens(style)))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ＶＩＰ１２個月？", "vip12个月?"),
        ("\ufeff 發票\u3000在哪裡\r\n申請\u200b ", "发票 在哪里 申请"),
        ("❤\ufe0f", "❤"),
    ],
)
def test_normalising(text, expected):
    assert normalise(text) == expected


def test_domain_words_stay_whole():
    assert tokens("蚂蚁借呗怎么还花呗", "word") == ["蚂蚁", "借呗", "怎么", "还", "花呗"]
    assert "etc卡" in tokens("我的ETC卡丢了", "word")


def test_characters_keep_latin_words_and_numbers_whole():
    assert tokens("iPhone15能用吗? Can't", "char") == [
        *["iphone", "15"],
        *"能用吗?",
        "can",
        "'",
        "t",
    ]


def test_pinyin_meets_typos_and_reads_in_context():
    assert tokens("花被", "pinyin") == tokens("花呗", "pinyin") == ["hua", "bei"]
    assert tokens("银行还能还款", "pinyin") == ["yin", "hang", "hai", "neng", "huan", "kuan"]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(ANY_TEXT)
def test_any_text_has_one_syllable_for_each_character(text):
    assert len(tokens(text, "pinyin")) == len(tokens(text, "char"))
    assert "".join(tokens(text, "char")) == normalise(text).replace(" ", "")


def test_long_texts_are_cut_and_counted():
    pairs = TextPairs.prepare(["长" * 20, "短"], ["长" * 21, "长" * 8], Tokenizer(8))
    assert pairs.texts.tokens("char").lengths.max() == 8
    assert pairs.count_cut() == 2
    assert not pairs.identical.any()


def test_texts_survive_saving_and_taking(tmp_path):
    pairs = TextPairs.prepare(["怎么还花呗", "", "vip"], ["如何还款", "👍", "VIP"], TOKENIZER)
    pairs.texts.save(tmp_path / "texts.parquet")
    loaded = TextPairs(Texts.load(tmp_path / "texts.parquet", TOKENIZER), pairs.a, pairs.b)
    taken = loaded.take(np.array([2, 0]))
    assert taken.identical.tolist() == [True, False]
    for style in STYLES:
        assert list(taken.texts.tokens(style))[taken.b[1]] == tokens("如何还款", style)


def test_augmenting_swaps_and_shuffles_but_keeps_labels():
    first = ["蚂蚁借呗怎么提高额度", "how do I close my account"]
    pairs = pd.DataFrame({"text_a": first, "text_b": first[::-1], "label": [0, 1]})
    result = augment(pairs, AugmentSettings(swap=True, shuffle_words=1), TOKENIZER, seed=1)
    assert result["augmented"].tolist() == [False] * 2 + [True] * 4
    assert result["text_a"][2:4].tolist() == pairs["text_b"].tolist()
    for row in result[4:].itertuples():
        original = pairs[pairs["label"] == row.label].iloc[0]
        before, after = (normalise(r.text_a + r.text_b) for r in (original, row))
        assert after != before
        assert sorted(after) == sorted(before)


@pytest.mark.parametrize(
    ("spelled", "read"),
    [
        *zip(
            ["两百元", "十五天", "一万五", "一万零五", "1.5万", "一个月", "三百六十五天", "五十万"],
            ["200元", "15天", "15000", "10005", "15000", "1个月", "365天", "500000"],
            strict=True,
        ),
        ("three days late", "3 days late"),
        *(
            (text, text)
            for text in [
                "两三天",
                "十几天",
                "一次性",
                "千万不要",
                "十分感谢",
                "十二指肠",
                "万一",
                "百度",
                "看一下",
            ]
        ),
    ],
)
def test_a_quantity_is_read_in_digits_but_by_a_format_1_tokenizer_as_spelled(spelled, read):
    assert TOKENIZER.seen(spelled) == read
    assert Tokenizer(format_version=1).seen(spelled) == spelled


def seen_of(a, b, tokenizer=TOKENIZER):
    pairs = TextPairs.prepare([a, "短"], [b, "句"], tokenizer).focused()
    texts = ["".join(tokens) for tokens in pairs.texts.tokens("char")]
    assert (texts[pairs.a[1]], texts[pairs.b[1]]) == ("短", "句")
    return texts[pairs.a[0]], texts[pairs.b[0]]


STORY = "".join(f"这是第{number}句无关的话," for number in range(60))


@pytest.mark.parametrize(
    ("before", "after"),
    [(STORY, ""), ("", STORY), (STORY, STORY), (STORY[:40], ""), ("啊" * 900, "")],
)
def test_two_long_texts_are_read_where_they_differ(before, after):
    a, b = seen_of(f"{before}如何开通{after}", f"{before}怎样关闭{after}")
    assert "如何开通" in a and "怎样关闭" in b and len(a) < 20


def test_differences_far_apart_are_all_read_unless_the_tokenizer_is_format_1():
    texts = f"你好,{STORY}要开通,{STORY}谢谢", f"在吗,{STORY}要关闭,{STORY}再见"
    a, b = seen_of(*texts)
    assert all(w in a for w in ("你好", "开通", "谢谢")) and all(
        w in b for w in ("在吗", "关闭", "再见")
    )
    assert seen_of(*texts, Tokenizer(format_version=1))[0] == texts[0][:256]


@given(
    st.lists(
        st.sampled_from([STORY[:25], STORY[25:90], "a b ", ",", "好"]), min_size=2, max_size=14
    )
)
@settings(derandomize=True)
def test_focusing_treats_both_texts_alike_and_empties_neither(parts):
    a, b = (normalise("".join(half)) for half in (parts[::2], parts[1::2]))
    first, second = focus(a, b, 40)
    assert first and second and focus(b, a, 40) == (second, first)


@settings(max_examples=300, derandomize=True)
@given(
    st.lists(ANY_TEXT | st.text("a1 花\0\n\u0301ｶﾞ\u1100\u1161¨ßⅫ_\ud83d", max_size=6), max_size=6)
)
def test_many_texts_at_once_come_out_as_one_by_one(texts):
    normalised = normalise_all(texts)
    assert normalised == [normalise(text) for text in texts]
    for some in (normalised, normalised * 30):  # a few are cut one by one
        assert list(cut_characters(some)) == [split_characters(text) for text in some]
