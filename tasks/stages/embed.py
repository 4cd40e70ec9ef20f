"""The embed stage: token vectors from the training text, and from a pretrained file."""

from concurrent.futures import ThreadPoolExecutor

from pairflow.process import usable_cores
from pairflow.progress import Progress, say
from pairflow.storage.files import fresh_folder, write_json
from pairflow.tasks.parts import read_pairs, with_corpus
from pairflow.text.embedding import learn_vectors, read_pretrained
from pairflow.text.tokenizer import STYLES
from pairflow.text.vectors import Vectors
from pairflow.workspace import Workspace

_TABLES = [("word2vec", style) for style in STYLES] + [("fasttext", "word")]


def run(workspace: Workspace) -> None:
    settings = workspace.settings.embed
    folder = fresh_folder(workspace.artifacts.vectors)
    training = read_pairs(workspace.artifacts, "train", augmented=False).texts
    texts = with_corpus(workspace, training)
    tokens = {style: texts.tokens(style) for style in STYLES}

    tables = {}
    if settings.pretrained:
        wanted = {style: tokens[style].types for style in STYLES}
        found = read_pretrained(workspace.locate(settings.pretrained), wanted)
        tables = {("pretrained", style): vectors for style, vectors in found.items()}

    def learn(key: tuple[str, str]) -> Vectors:
        (method, style), watch = key, Progress("-".join(key), "texts").watch
        return learn_vectors(method, tokens[style], settings, workspace.settings.seed, watch)

    # gensim trains outside the interpreter lock, so the tables are learned side by side.
    with ThreadPoolExecutor(usable_cores(workspace.settings.compute.workers)) as pool:
        tables |= dict(zip(_TABLES, pool.map(learn, _TABLES), strict=True))

    coverage = {}
    for (source, style), vectors in tables.items():
        vectors.save(folder, f"{source}-{style}")
        share = vectors.vocabulary.coverage(training.tokens(style))
        coverage[f"{source}-{style}"] = round(share, 4)
        if source == "pretrained":
            say(f"The pretrained vectors cover {share:.1%} of the training text's {style} tokens")
    write_json(workspace.reports / "embed.json", {"coverage": coverage})
