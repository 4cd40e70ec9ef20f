"""The libraries that only pretrained models need."""

from importlib.util import find_spec

from pairflow.errors import InputError


def require_pretrained(library: str, what: str) -> None:
    if not find_spec(library):
        raise InputError(
            f"{what} needs pairflow's extra `pretrained`. Install pairflow again with it, "
            'as in: pip install ".[pretrained]"'
        )
