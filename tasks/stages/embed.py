"""The embed stage: token vectors from the training text and a pretrained file, and the lexicon."""

import uuid
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from pairflow.models.pretrained.defaults import choose_encoder
from pairflow.process import usable_cores
from pairflow.progress import Progress, say, watched
from pairflow.storage.files import fresh_folder, write_json
from pairflow.tasks.parts import read_pairs, with_corpus
from pairflow.tasks.stages import HUB_FAILURE_FILE
from pairflow.tasks.training.cache import hash_model_folder
from pairflow.text.embedding import learn_vectors
from pairflow.text.lexicon import Lexicon
from pairflow.text.pairs import Texts
from pairflow.text.tokenizer import STYLES, is_chinese
from pairflow.text.vector_files import read_pretrained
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
        method, style = key
        return learn_vectors(method, tokens[style], settings, workspace.settings.seed)

    # fastText trains outside the interpreter lock, so the tables are learned side by side.
    with ThreadPoolExecutor(usable_cores(workspace.settings.compute.workers)) as pool:
        learned = watched(
            pool.map(learn, _TABLES), len(_TABLES), Progress("vectors", "tables").watch
        )
        tables |= dict(zip(_TABLES, learned, strict=True))

    if settings.composed:
        from pairflow.text.composed import compose_with_characters

        tables["composed", "word"] = compose_with_characters(
            tables["word2vec", "word"], tokens["word"]
        )
    if settings.sparse:
        from pairflow.text.sparse_codes import from_sparse_codes

        tables["sparse", "word"] = from_sparse_codes(tables["word2vec", "word"])

    coverage = {}
    for (source, style), vectors in tables.items():
        vectors.save(folder, f"{source}-{style}")
        share = vectors.vocabulary.coverage(training.tokens(style))
        coverage[f"{source}-{style}"] = round(share, 4)
        if source == "pretrained":
            say(f"The pretrained vectors cover {share:.1%} of the training text's {style} tokens")
    if settings.encoder and (lexicon := _lexicon(workspace, texts)):
        lexicon.save(folder)
        rows = lexicon.index.read(training.tokens("char"))[:, 0]
        coverage["lexicon"] = round(float((rows < len(lexicon.index.keys)).mean()), 4)
    write_json(workspace.reports / "embed.json", {"coverage": coverage})


def _lexicon(workspace: Workspace, texts: Texts) -> Lexicon | None:
    from pairflow.models.pretrained.lexicon import distil_lexicon
    from pairflow.models.pretrained.loading import UnreachableHubError

    settings = workspace.settings.embed
    name = choose_encoder(str(settings.encoder), texts.texts)
    own = [*texts.tokenizer.dictionary]
    for sequences in map(texts.tokens, ("char", "word") if is_chinese(texts.texts) else ["char"]):
        commonest = np.argsort(-np.bincount(sequences.codes), kind="stable")
        own += [sequences.types[code] for code in commonest]
    try:
        return distil_lexicon(
            workspace.locate_model(name),
            hash_model_folder(workspace, name) or [name],
            own,
            chinese=is_chinese(texts.texts),
            size=settings.size,
        )
    except UnreachableHubError as error:
        say(f"{error}\nTraining goes on without the lexicon, and tries again next time.")
        write_json(workspace.runtime / HUB_FAILURE_FILE, uuid.uuid4().hex)
        return None
