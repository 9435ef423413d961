"""Trains small tokenizers with the pipelines of SmolLM2, Qwen and Llama 3."""

from collections.abc import Iterable

from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers

SPLIT_PATTERN = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|DIGITS| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
SPECIAL_TOKENS = {
    "smollm2": ["<|endoftext|>", "<|im_start|>", "<|im_end|>"],
    "qwen": ["<|endoftext|>", "<|im_start|>", "<|im_end|>"],
    "llama3": ["<|begin_of_text|>", "<|end_of_text|>", "<|eot_id|>"],
}
QWEN_ORDINARY_TOKENS = ["<think>", "</think>", "<tool_call>"]

PROSE = """Question:
A baker has 120 rolls and sells 45 of them before noon. How many rolls are left for the afternoon?

Reference answer:
There are 75 rolls left.

Response:
Let's solve this step by step. First, the baker starts with 120 rolls. Then she sells 45, so we subtract:
120 - 45 = 75. Therefore the answer is 75. That's correct, and it isn't wrong to check: 75 + 45 = 120.

Question:
Which river runs through the capital, and when was its first bridge built?

Response:
I'm sorry, but I don't know which country you're asking about. If you tell me, I'll give a good, clear and complete
answer. The total number of bridges would be about 2,000 in 2024, because each town has more than one of them.

    def total(prices):
        return sum(price for price in prices)  # $3.50 each

问题：我的订单什么时候发货？回答：您好，您的订单已经发货，预计三天内送到。谢谢您的等待！
Café, naïve, Straße, привет, こんにちは, 한국어 🙂
"""


def train_tokenizer(family: str, texts: Iterable[str], size: int) -> Tokenizer:
    tokenizer = Tokenizer(models.BPE(ignore_merges=family == "llama3"))
    tokenizer.decoder = decoders.ByteLevel()
    if family == "smollm2":
        split = pre_tokenizers.Digits(individual_digits=True)
    else:
        pattern = SPLIT_PATTERN.replace("DIGITS", r"\p{N}" if family == "qwen" else r"\p{N}{1,3}")
        split = pre_tokenizers.Split(Regex(pattern), behavior="isolated")
    to_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=family == "smollm2")
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([split, to_bytes])
    if family == "qwen":
        tokenizer.normalizer = normalizers.NFC()

    ordinary = QWEN_ORDINARY_TOKENS if family == "qwen" else []
    learned = size - len(SPECIAL_TOKENS[family]) - len(ordinary)
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    tokenizer.train_from_iterator(
        texts, trainers.BpeTrainer(vocab_size=learned, initial_alphabet=alphabet, show_progress=False)
    )
    tokenizer.add_special_tokens(SPECIAL_TOKENS[family])
    tokenizer.add_tokens([AddedToken(token, normalized=False) for token in ordinary])

    offsets = processors.ByteLevel(trim_offsets=False)
    tokenizer.post_processor = offsets
    if family == "llama3":
        first = SPECIAL_TOKENS[family][0]
        template = processors.TemplateProcessing(
            single=f"{first} $A", pair=f"{first} $A {first} $B", special_tokens=[(first, tokenizer.token_to_id(first))]
        )
        tokenizer.post_processor = processors.Sequence([offsets, template])
    return tokenizer
