"""A few fixed pairs whose scores show whether a bundle still means what it did when trained."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from pairflow.bundles.manifest import REQUIREMENTS_FILE, Manifest, Probe
from pairflow.bundles.requirements import installed_versions
from pairflow.errors import PairflowError

Score = Callable[[list[str], list[str]], np.ndarray]

TOLERANCE = 0.005
"""Far above what rounding on another processor does. For a grade above 1, it is relative."""
_PAIRS = [
    ("ＷｉＦｉ\u3000連不上\u200b，錯誤①０４？", "wifi 连不上,错误104?"),  # width, case, invisibles
    ("請問這筆訂單的發票與賬戶餘額怎麼查詢", "这个订单的发票在哪里查询"),  # traditional characters
    ("信用卡分期付款的手续费能不能退回来", "分期手续费退款要多长时间到账"),  # word cuts
    ("银行还没有重新调整我的额度", "银航还每有从新条整我的额渡"),  # pinyin
    ("我想申请提前还款", "我像深情提钱换宽"),
    ("Why were my Payments charged twice?", "charging a payment two times"),  # stems
    ("cancelling the deliveries I ordered", "how do I cancel an order's delivery"),
]


def take_probes(score: Score) -> list[Probe]:
    scores = score(*map(list, zip(*_PAIRS, strict=True))).reshape(len(_PAIRS), -1).round(6)
    return [
        Probe(text_a=a, text_b=b, scores=row)
        for (a, b), row in zip(_PAIRS, scores.tolist(), strict=True)
    ]


def check_probes(score: Score, manifest: Manifest, folder: Path) -> None:
    if not (probes := manifest.probes):
        return
    then = np.array([probe.scores for probe in probes])
    now = score([probe.text_a for probe in probes], [probe.text_b for probe in probes])
    moved = np.max(np.abs(now.reshape(then.shape) - then) / np.maximum(np.abs(then), 1))
    if moved <= TOLERANCE:
        return
    installed = installed_versions(manifest.libraries)
    changes = [
        f"{name} was {was} and is now {installed.get(name, 'missing')}"
        for name, was in manifest.libraries.items()
        if installed.get(name) != was
    ]
    cause = "; ".join(changes) or "no version differs, so a library's files or data have changed"
    raise PairflowError(
        f"The model in {folder} no longer scores as it did when it was trained: a probe pair moved "
        f"by {moved:.3f}, and the limit is {TOLERANCE}. Since then, {cause}. Install the earlier "
        f"versions again (its {REQUIREMENTS_FILE} lists them), or train a new model."
    )
