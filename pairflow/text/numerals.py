"""One spelling for a quantity, so that 两百元 and 200元 are read alike, and 2000元 is not."""

import re
from decimal import Decimal

UNIT = "(?=天|个多?月|个?小时|分钟|岁|周|期|次|元|块|号|年|月|日)"
ENGLISH_UNIT = r"(?= (?:minutes|hours|days|weeks|months|years|times|percent|million|people)\b)"
NUMBER_WORDS = ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]

_DIGITS = {character: value for value, character in enumerate("零一二三四五六七八九")} | {"两": 2}
_POWERS = {"十": 10, "百": 100, "千": 1000, "万": 10_000}
_DIGIT = "[一二两三四五六七八九]"
_NUMERAL = "[零一二两三四五六七八九十百千万几]"
_COMPOUND = f"(?:十|{_DIGIT}[十百千万]{{1,2}})(?:零?{_DIGIT}?[十百千万]){{0,4}}(?:零?{_DIGIT})?"
_FORMS = [
    r"\d{1,9}(?:\.\d{1,4})?[百千万]",
    f"(?={_NUMERAL}{{1,3}}[百千万]){_COMPOUND}",
    f"(?!一[次块])(?:{_COMPOUND}|{_DIGIT}){UNIT}",  # 一次性 and 一块儿 are no quantities
]
# No other numeral may touch it, since a range such as 两三天 is no number.
_QUANTITY = re.compile(rf"(?<![\d.])(?<!{_NUMERAL})(?:{'|'.join(_FORMS)})(?!{_NUMERAL})")
_ANY_NUMERAL = re.compile(_NUMERAL)  # far quicker, and most texts have none
_ENGLISH_QUANTITY = re.compile(rf"\b(?:{'|'.join(NUMBER_WORDS)}){ENGLISH_UNIT}")


def in_digits(text: str) -> str:
    if text.isascii():
        return _ENGLISH_QUANTITY.sub(lambda found: str(NUMBER_WORDS.index(found[0]) + 2), text)
    return _QUANTITY.sub(_digits, text) if _ANY_NUMERAL.search(text) else text


def _digits(found: re.Match[str]) -> str:
    return str(_value(found[0]))


def _value(numeral: str) -> int:
    if numeral[0].isdigit():
        return int(Decimal(numeral[:-1]) * _POWERS[numeral[-1]])
    total = digit = 0
    step = 1  # what a last digit counts: 一万五 is 15,000, and 一万零五 is 10,005
    for character in numeral:
        if power := _POWERS.get(character):
            total = (total + digit) * power if character == "万" else total + (digit or 1) * power
            digit, step = 0, power // 10
        else:
            digit = _DIGITS[character]
            step = step if digit else 1
    return total + digit * step
