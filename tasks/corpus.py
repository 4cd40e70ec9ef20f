"""The user's unlabelled questions."""

from pairflow.data.lines import read_lines
from pairflow.text.pairs import Texts, number_texts
from pairflow.workspace import Workspace


def with_corpus(workspace: Workspace, texts: Texts) -> Texts:
    """These texts, which keep their numbers, and then those of embed.corpus."""
    if not (corpus := workspace.settings.embed.corpus):
        return texts
    everything, _ = number_texts([*texts.texts, *read_lines(workspace.locate(corpus))])
    return Texts(everything, texts.tokenizer)
