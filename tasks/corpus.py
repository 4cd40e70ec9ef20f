"""The user's own text files: domain words, and unlabelled questions."""

from itertools import compress

import numpy as np

from pairflow.data.lines import read_lines
from pairflow.tasks.parts import held_out_texts
from pairflow.text.pairs import Texts, number_texts
from pairflow.text.sequences import hash_texts
from pairflow.text.tokenizer import Tokenizer, parse_dictionary
from pairflow.workspace import Workspace


def build_tokenizer(workspace: Workspace) -> Tokenizer:
    settings = workspace.settings.tokenize
    lines = read_lines(workspace.locate(settings.dictionary)) if settings.dictionary else []
    return Tokenizer(settings.max_characters, parse_dictionary([*lines, *settings.words]))


def with_corpus(workspace: Workspace, texts: Texts) -> Texts:
    """The training texts, which keep their numbers, then those of embed.corpus not held out."""
    if not (corpus := workspace.settings.embed.corpus):
        return texts
    everything, _ = number_texts([*texts.texts, *read_lines(workspace.locate(corpus))])
    is_free = ~np.isin(hash_texts(everything), held_out_texts(workspace.artifacts))
    return Texts(list(compress(everything, is_free)), texts.tokenizer)
