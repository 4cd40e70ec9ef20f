"""Getting a pretrained model from Hugging Face or from a folder."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import transformers
from tokenizers.processors import TemplateProcessing

from pairflow.errors import PairflowError
from pairflow.text.subwords import Subwords

_MOST_PIECES = 512

# It would list every layer that is cut off, and draw a bar for each file.
transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


def load_config(source: str, layers: int | None = None) -> Any:
    """Of the model cut to its first layers."""
    with _explained(source):
        config = transformers.AutoConfig.from_pretrained(source, trust_remote_code=False)
    config.num_hidden_layers = min(layers or config.num_hidden_layers, config.num_hidden_layers)
    return config


def load_transformer(source: str, layers: int | None, dropout: float) -> Any:
    config = load_config(source, layers)
    config.use_cache = False
    for name, value in config.to_dict().items():
        if re.search("dropout|pdrop", name) and isinstance(value, float):
            setattr(config, name, dropout)
    with _explained(source):
        return transformers.AutoModel.from_pretrained(
            source, config=config, dtype="float32", trust_remote_code=False
        )


def load_subwords(source: str) -> Subwords:
    with _explained(source):
        loaded = transformers.AutoTokenizer.from_pretrained(source, trust_remote_code=False)
    tokenizer = loaded.backend_tokenizer
    tokenizer.no_padding()
    # Two fewer, since RoBERTa and its kin number their positions from 2.
    positions = getattr(load_config(source), "max_position_embeddings", _MOST_PIECES) - 2
    tokenizer.enable_truncation(min(_MOST_PIECES, positions))
    if not tokenizer.num_special_tokens_to_add(is_pair=True):  # GPT marks no text's end itself
        ends = [("END", loaded.eos_token_id)]
        tokenizer.post_processor = TemplateProcessing("$A END", "$A END $B END", ends)
    return Subwords(tokenizer.to_str())


@contextmanager
def _explained(source: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        cause = str(error).strip().splitlines()[0]
        raise PairflowError(
            f"The pretrained model {source} cannot be loaded: {cause} Check the name and the "
            "network, set HF_ENDPOINT to a mirror, or name a folder that holds the model."
        ) from None
