"""Getting a pretrained model from Hugging Face or from a folder."""

import re
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from pathlib import Path
from typing import Any

import huggingface_hub as hub
import transformers
from huggingface_hub import errors
from tokenizers.processors import TemplateProcessing

from pairflow.errors import PairflowError
from pairflow.progress import say
from pairflow.text.subwords import Subwords

_ANSWER_SECONDS = 5
_DOWNLOAD_SECONDS = 3600
_MOST_PIECES = 512
_WRONG_NAME = (
    errors.HFValidationError,
    errors.RepositoryNotFoundError,
    errors.RemoteEntryNotFoundError,
)

# It would list every layer that is cut off, and draw a bar for each file.
transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


class UnreachableHubError(PairflowError):
    """Unlike a wrong name or folder, this may mend itself."""


def load_config(source: str, layers: int | None = None) -> Any:
    """Of the model cut to its first layers."""
    config = _load(transformers.AutoConfig.from_pretrained, "configuration", source)
    config.num_hidden_layers = min(layers or config.num_hidden_layers, config.num_hidden_layers)
    return config


def load_transformer(source: str, layers: int | None, dropout: float) -> Any:
    config = load_config(source, layers)
    config.use_cache = False
    for name, value in config.to_dict().items():
        if re.search("dropout|pdrop", name) and isinstance(value, float):
            setattr(config, name, dropout)
    load = transformers.AutoModel.from_pretrained
    return _load(load, "weights", source, config=config, dtype="float32")


def load_subwords(source: str) -> Subwords:
    loaded = _load(_load_tokenizer, "tokenizer", source)
    tokenizer = loaded.backend_tokenizer
    tokenizer.no_padding()
    # Two fewer, since RoBERTa and its kin number their positions from 2.
    positions = getattr(load_config(source), "max_position_embeddings", _MOST_PIECES) - 2
    tokenizer.enable_truncation(min(_MOST_PIECES, positions))
    if not tokenizer.num_special_tokens_to_add(is_pair=True):  # GPT marks no text's end itself
        ends = [("END", loaded.eos_token_id)]
        tokenizer.post_processor = TemplateProcessing("$A END", "$A END $B END", ends)
    return Subwords(tokenizer.to_str())


def _load_tokenizer(source: str, **options: Any) -> Any:
    loaded = transformers.AutoTokenizer.from_pretrained(source, **options)
    if loaded.vocab_size <= len(loaded.all_special_tokens):  # what it makes up, given no files
        raise OSError("It has no tokenizer files.")
    return loaded


def _load(loader: Callable[..., Any], part: str, source: str, **options: Any) -> Any:
    """Given a name, transformers asks the hub even for a cached model. Given a folder, never."""

    def load(place: str | Path) -> Any:
        return loader(str(place), trust_remote_code=False, **options)

    try:
        if Path(source).is_dir():
            return load(source)
        if isinstance(config := hub.try_to_load_from_cache(source, "config.json"), str):
            with suppress(OSError, ValueError):  # this part is not in the cache
                return load(Path(config).parent)
        say(f"Downloading the {part} of {source} from {_hub_host()}")
        return _download(load, source)
    except Exception as error:  # the hub's client, its transport and safetensors share no base
        cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        is_wrong = Path(source).is_dir() or isinstance(error, _WRONG_NAME)
        raise (PairflowError if is_wrong else UnreachableHubError)(
            f"The pretrained model {source} cannot be loaded: {cause}. Check the name and the "
            "network, set HF_ENDPOINT to a mirror, or name a folder that holds the model."
        ) from None


def _download(load: Callable[[str], Any], source: str) -> Any:
    # Xet's servers are reached past any mirror, and past the hub's limit on a silent connection.
    hub.constants.HF_HUB_DISABLE_XET = True
    # One try, since the download itself would retry an unreachable hub for minutes.
    hub.get_hf_file_metadata(hub.hf_hub_url(source, "config.json"), timeout=_ANSWER_SECONDS)
    loaded: Future[Any] = Future()

    def work() -> None:
        try:
            loaded.set_result(load(source))
        except Exception as error:
            loaded.set_exception(error)

    threading.Thread(target=work, daemon=True).start()  # a pool's thread would hold up the exit
    if not wait([loaded], _DOWNLOAD_SECONDS).done:
        raise TimeoutError(f"the download took more than {_DOWNLOAD_SECONDS} seconds")
    return loaded.result()


def _hub_host() -> str:
    return hub.constants.ENDPOINT.partition("://")[2].rpartition("@")[2]  # without a password
