"""Which sentence encoder a workspace starts from."""

from pairflow.text.tokenizer import is_chinese, is_english

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"


def choose_encoder(setting: str, texts: list[str]) -> str:
    """The name that `embed.encoder` stands for."""
    if setting != "auto":
        return setting
    return ENGLISH if is_english(texts) and not is_chinese(texts) else MULTILINGUAL
