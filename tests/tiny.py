"""Tiny random encoders with real tokenizers."""

import string
from itertools import product

import torch
import transformers
from tokenizers.pre_tokenizers import ByteLevel

from absc import paths
from absc.data.reading import SentimentFile

WINDOW = 64
# Large weights make words matter to each other, so that a wrong mask shows.
SIZE = {
    "num_hidden_layers": 3,
    "num_attention_heads": 2,
    "hidden_size": 16,
    "initializer_range": 0.3,
}


def save(kind, folder, seed=0, **size):
    makers = {"roberta": _byte_tokenizer, "modernbert": _spaceless_tokenizer}
    tokenizer = makers.get(kind, _wordpiece_tokenizer)()
    config = transformers.AutoConfig.for_model(
        kind,
        vocab_size=len(tokenizer),
        max_position_embeddings=WINDOW + 2 * (kind == "roberta"),
        pad_token_id=tokenizer.pad_token_id,
        **{"hidden_dim" if kind == "distilbert" else "intermediate_size": 32},
        **({"type_vocab_size": 1} if kind == "roberta" else {}),
        **SIZE | size,
    )
    torch.manual_seed(seed)
    model = transformers.AutoModelForMaskedLM.from_config(config)
    for name, weight in model.named_parameters():
        if name.endswith("bias"):
            weight.data.normal_(0, 0.2)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def save_learner(folder):
    """With smaller first weights, it learns to find aspects in a few seconds."""
    return save("bert", folder, initializer_range=0.05, hidden_size=32)


def save_causal(folder):
    """A GPT-2, whose tokenizer adds no special token."""
    pieces = ["<|endoftext|>", *sorted(ByteLevel.alphabet())]
    transformers.GPT2Tokenizer(vocab=_numbered(pieces), merges=[]).save_pretrained(folder)
    sizes = {"vocab_size": len(pieces), "bos_token_id": 0, "eos_token_id": 0, **SIZE}
    torch.manual_seed(0)
    transformers.GPT2LMHeadModel(transformers.GPT2Config(**sizes)).save_pretrained(folder)
    return folder


def _wordpiece_tokenizer():
    demo = SentimentFile(paths.BUNDLED / "demo" / "train.csv")
    words = sorted({word.lower() for example in demo for word in example.words if word.isalpha()})
    letters = string.ascii_lowercase + string.digits
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *string.punctuation, *words]
    pieces += [f"##{letter}" for letter in letters]
    return transformers.BertTokenizer(vocab=_numbered(pieces))


def _byte_tokenizer():
    merges = [("Ġ", letter) for letter in string.ascii_letters] + [("h", "e"), ("a", "s")]
    pieces = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", *sorted(ByteLevel.alphabet())]
    return transformers.RobertaTokenizer(
        vocab=_numbered(pieces + ["".join(pair) for pair in merges]), merges=merges
    )


def _spaceless_tokenizer():
    """As ModernBERT's: of no particular class, so `add_prefix_space` does nothing."""
    roberta = _byte_tokenizer()
    return transformers.TokenizersBackend(
        tokenizer_object=roberta.backend_tokenizer, **roberta.special_tokens_map
    )


def _numbered(pieces):
    return {piece: number for number, piece in enumerate(dict.fromkeys(pieces))}


def quad_pairs(categories, labels):
    """Lines of ACOS with two opinions, for all pairs of these aspects and opinion words."""
    for (first, one), (second, two) in product(product(categories, labels), repeat=2):
        yield "\t".join([
            f"the {first} was {one} but the {second} was {two}",
            f"1,2 {categories[first]} {labels[one]} 3,4",
            f"6,7 {categories[second]} {labels[two]} 8,9",
        ])  # fmt: skip
