"""What the fine-tuned architectures share: their default models, and scaling to the machine."""

from abc import abstractmethod
from contextlib import AbstractContextManager
from typing import ClassVar, Self

import numpy as np

from pairflow.models.blueprint import Blueprint
from pairflow.models.model import Job
from pairflow.models.network import Network
from pairflow.models.options import Candidate, PretrainedOptions
from pairflow.models.pretrained.backbone import Backbone
from pairflow.models.pretrained.defaults import MULTILINGUAL, choose_encoder
from pairflow.models.pretrained.loading import load_config, load_subwords
from pairflow.models.stored.batches import Encoding
from pairflow.models.stored.subword_batches import Arrangement, SubwordEncoding
from pairflow.models.training.device import choose_device, cpu_has_bfloat16, half_precision
from pairflow.pair_tasks.task import Task
from pairflow.text.subwords import Subwords
from pairflow.text.tokenizer import is_chinese

_NEW_LAYERS_RATE = 20.0
_BASE_WIDTH = 768
# Work is tokens x layers x epochs, at BERT-base's width. It is counted and not timed, so that
# the same data gives the same model on the same machine.
_WORK_FOR_EACH_CORE = 12e6
_SHARE_WITHOUT_BFLOAT16 = 0.6
_WORK_ON_A_GPU = 1.5e9


class FineTuned(Network):
    default_models: ClassVar[dict[str, str]]
    """For Chinese text and for any other."""
    epochs_for_one_pair = 32
    """They shrink with the fourth root of the pairs."""
    subwords: Subwords

    def __init__(self, blueprint: Blueprint[PretrainedOptions]) -> None:
        super().__init__(blueprint)
        options = blueprint.options
        self.backbone = Backbone(str(options.model), options.layers, options.dropout)
        if options.trained_layers:
            self.backbone.train_top(options.trained_layers)

    @classmethod
    @abstractmethod
    def arrangement(cls, task: Task) -> Arrangement: ...

    @classmethod
    def default_model(cls, job: Job) -> str:
        texts = job.train.inputs.pairs.texts.texts
        return cls.default_models["chinese" if is_chinese(texts) else "other"]

    @classmethod
    def wanted_epochs(cls, job: Job) -> float:
        return int(np.clip(round(cls.epochs_for_one_pair / len(job.train.inputs) ** 0.25), 2, 8))

    @classmethod
    def settle(cls, job: Job[PretrainedOptions]) -> Candidate:
        options, pairs = job.candidate, job.train.inputs.pairs
        model = options.model or cls.default_model(job)
        config = load_config(job.workspace.locate_model(model), options.layers)
        layers = config.num_hidden_layers
        work = layers * (config.hidden_size / _BASE_WIDTH) ** 2
        batch_size = 16 if len(pairs) < 2_000 else 32 if len(pairs) < 16_000 else 64
        epochs = min(cls.wanted_epochs(job), _affordable_epochs(job, work))
        return options.model_copy(update={"layers": layers}).where_null(
            model=model, epochs=epochs, batch_size=batch_size
        )

    @classmethod
    def build(cls, job: Job[PretrainedOptions]) -> tuple[Self, Encoding]:
        source = job.workspace.locate_model(str(job.candidate.model))
        options = job.candidate.model_copy(update={"model": source})
        network = cls(Blueprint(options, job.task))
        texts = job.train.inputs.pairs.texts.seen()
        network.subwords, kept = load_subwords(source).for_chinese(texts)
        network.backbone.keep_pieces(kept)
        return network, SubwordEncoding(network.subwords, cls.arrangement(job.task))

    def rate_share(self, parameter: str) -> float:
        if not parameter.startswith("backbone."):
            return _NEW_LAYERS_RATE
        narrowness = _BASE_WIDTH / self.backbone.size  # narrower models take larger steps
        return narrowness * self.backbone.rate_share(parameter)

    def precision(self) -> AbstractContextManager[object]:
        return half_precision(next(self.parameters()).device)


class TextByText(FineTuned):
    """Reads each text alone, as a sentence encoder does."""

    default_models = {"chinese": MULTILINGUAL, "other": "sentence-transformers/all-MiniLM-L12-v2"}  # noqa: RUF012

    @classmethod
    def default_model(cls, job: Job) -> str:
        """The lexicon's encoder, so that one download serves both."""
        setting = job.workspace.settings.embed.encoder
        texts = job.train.inputs.pairs.texts.texts
        return choose_encoder(setting, texts) if setting else super().default_model(job)

    @classmethod
    def arrangement(cls, task: Task) -> Arrangement:
        return "apart"


def _affordable_epochs(job: Job, work_for_a_token: float) -> float:
    """Depth is worth more than epochs, so only they give way to a slow machine."""
    pairs = job.train.inputs.pairs
    lengths = pairs.texts.tokens("char").lengths
    tokens = int(lengths[pairs.a].sum() + lengths[pairs.b].sum()) + 3 * len(pairs)
    return max(round(_budget(job) / tokens / work_for_a_token, 2), 0.01)


def _budget(job: Job) -> float:
    if choose_device(job.device).type != "cpu":
        return _WORK_ON_A_GPU
    share = 1 if cpu_has_bfloat16() else _SHARE_WITHOUT_BFLOAT16
    return share * _WORK_FOR_EACH_CORE * job.threads
