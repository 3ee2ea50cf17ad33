"""The encoder that the ready model starts from: a multilingual MiniLM, cut down to size."""

import json
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

import regex
import torch
import transformers
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer, normalizers

BASE = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
LANGUAGES = "en", "de", "es", "fr", "nl", "pt", "sv", "ru", "tr", "ar", "zh", "ja", "ko"
LAYERS, VOCABULARY = 10, 48_000  # All twelve layers are too slow, and all 250,002 rows too large.
PRAISING, COMPLAINING = (
    "👍👌👏🙌😍🥰😊😀😃😄😁🤩❤♥💕💖💚💙💯😋",
    "👎😡😠🤬😤😞😒🙄🤮🤢💩😖😩😫☹🙁😕😢💔🖕",
)
_SPECIAL = {"bos": "<s>", "pad": "<pad>", "eos": "</s>", "unk": "<unk>", "mask": "<mask>"}
_COMMON_WORDS, _ENGLISH_WEIGHT = 40_000, 4
_ALWAYS_KEPT = regex.compile(
    r"▁|[\p{Latin}\p{Cyrillic}\p{Arabic}\p{Hiragana}\p{Katakana}\p{Common}\p{Inherited}]"
)


def build(folder: Path, texts: Mapping[str, Iterable[str]]) -> None:
    """Save the encoder with the subwords that the training `texts` of each language need most."""
    tokenizer = Tokenizer.from_file(hf_hub_download(BASE, "tokenizer.json", revision=REVISION))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    # The same normal form as that of the compiled table, which is slow to load.
    tokenizer.normalizer = normalizers.Sequence([normalizers.Nmt(), normalizers.NFKC()])
    layout = json.loads(tokenizer.to_str())
    pieces = layout["model"]["vocab"]
    kept = _kept(tokenizer, [piece for piece, _ in pieces], texts)
    encoder = transformers.AutoModel.from_pretrained(
        BASE, revision=REVISION, num_hidden_layers=LAYERS, attention_probs_dropout_prob=0.0
    )
    table = encoder.get_input_embeddings().weight.detach()
    rows = {pieces[number][0]: table[number] for number in kept}

    # The base model knows few emoji, and next to nothing of what they mean.
    def meaning(words: str) -> torch.Tensor:
        mean = table[tokenizer.encode(words, add_special_tokens=False).ids].mean(dim=0)
        return mean * table[kept].norm(dim=1).mean() / mean.norm()

    emoji = (chr(code) for code in (*range(0x1F600, 0x1F650), *range(0x1F910, 0x1F930)))
    rows |= {each: meaning(unicodedata.name(each).lower()) for each in emoji if each not in rows}
    for group, words in ((PRAISING, "great love excellent"), (COMPLAINING, "terrible hate bad")):
        rows |= {each: (rows.get(each, 0) + meaning(words)) / 1.5 for each in group}

    scores, rarest = dict(pieces), min(score for _, score in pieces)
    layout["model"]["vocab"] = [[piece, scores.get(piece, rarest)] for piece in rows]
    for token in layout["added_tokens"]:
        token["id"] = list(rows).index(token["content"])
    embeddings = torch.nn.Embedding.from_pretrained(torch.stack(list(rows.values())))
    encoder.set_input_embeddings(embeddings)
    encoder.config.vocab_size = len(rows)
    encoder.save_pretrained(folder)
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=Tokenizer.from_str(json.dumps(layout)),
        model_max_length=encoder.config.max_position_embeddings,
        **{f"{role}_token": token for role, token in _SPECIAL.items()},
    ).save_pretrained(folder)


def _kept(tokenizer: Tokenizer, pieces: list[str], texts: Mapping[str, Iterable[str]]) -> list[int]:
    """The ids of the letters, of the symbols, and of the subwords with the largest shares."""
    shares: dict[int, float] = defaultdict(float)
    for language in LANGUAGES:
        weight = _ENGLISH_WEIGHT if language == "en" else 1
        for weighted in (_common_words(language), dict.fromkeys(texts[language], 1.0)):
            counts: dict[int, float] = defaultdict(float)
            encoded = tokenizer.encode_batch_fast(list(weighted), add_special_tokens=False)
            for encoding, count in zip(encoded, weighted.values(), strict=True):
                for number in encoding.ids:
                    counts[number] += count
            total = sum(counts.values())
            for number, count in counts.items():
                shares[number] += weight * count / total
    # With every letter of a subword that is in use, no word of it can become unknown.
    letters = {letter for number in shares for letter in pieces[number]}
    kept = {
        number
        for number, piece in enumerate(pieces)
        if piece in _SPECIAL.values() or piece in letters or _ALWAYS_KEPT.fullmatch(piece)
    }
    ranked = sorted((n for n in shares if n not in kept), key=lambda number: -shares[number])
    return sorted([*kept, *ranked[: VOCABULARY - len(kept)]])


def _common_words(language: str) -> dict[str, float]:
    """Words with their frequencies, so that the vocabulary also serves trades that it never saw."""
    import wordfreq

    words = dict(list(wordfreq.get_frequency_dict(language, "small").items())[:_COMMON_WORDS])
    capitals = 0.5 if language == "de" else 0.1
    return {word.capitalize(): capitals * share for word, share in words.items()} | words
