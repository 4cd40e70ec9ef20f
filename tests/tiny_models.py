"""Pretrained models of each kind in miniature, with random weights, so that nothing downloads."""

import torch
import transformers
from tokenizers import ByteLevelBPETokenizer

_SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
_MARKERS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]


def save_tiny_model(folder, kind, text):
    torch.manual_seed(0)
    if kind == "gpt2":
        learned = ByteLevelBPETokenizer()
        learned.train_from_iterator([text], 400, show_progress=False, special_tokens=["<end>"])
        tokenizer = transformers.PreTrainedTokenizerFast(
            tokenizer_object=learned._tokenizer, eos_token="<end>"
        )
        sizes = _SIZES
    else:
        words = [*_MARKERS, *sorted(set(text)), *(f"rare{number}" for number in range(300))]
        tokenizer = transformers.BertTokenizer(vocab={word: n for n, word in enumerate(words)})
        sizes = (
            _SIZES
            | {"intermediate_size": 64}
            | ({"embedding_size": 16} if kind == "albert" else {})
        )
    config = transformers.AutoConfig.for_model(kind, vocab_size=len(tokenizer), **sizes)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
