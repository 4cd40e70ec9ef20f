"""The tokenizer that the settings describe."""

from pairflow.data.lines import read_lines
from pairflow.text.tokenizer import Tokenizer, parse_dictionary
from pairflow.workspace import Workspace


def build_tokenizer(workspace: Workspace) -> Tokenizer:
    settings = workspace.settings.tokenize
    lines = read_lines(workspace.locate(settings.dictionary)) if settings.dictionary else []
    return Tokenizer(settings.max_characters, parse_dictionary([*lines, *settings.words]))
