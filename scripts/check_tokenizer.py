"""Checks that repjudge's token ids equal those of Hugging Face `tokenizers`. Run it from the repository root.

check_tokenizer.py FOLDER   compares them on every string in FOLDER's .jsonl files, every code point and random text
check_tokenizer.py          rewrites the small sample that `make test` checks, in tests/data/tokenizers
"""

import argparse
import json
import os
import random
import subprocess
import tempfile
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download
from tokenizer_families import PROSE, train_tokenizer
from tokenizers import AddedToken, Tokenizer

SAMPLES = Path("tests/data/tokenizers")
CODE_POINTS = [chr(code) for code in range(0x110000) if not 0xD800 <= code < 0xE000]
# Planes 4 to 13 are empty, and 15 and 16 are for private use.
USED_PLANES = [c for c in CODE_POINTS if ord(c) >> 16 in (0, 1, 2, 3, 14)]
POOLS: list[list[str]] = [
    PROSE.split(" "),
    list("aeostAEST019.,-'\"<>|_$"),
    list(" \t\n\r\v\f\x1c\x85\xa0\u1680\u180e\u2003\u200b\u2028\u202f\u3000\ufeff") + [" "] * 10 + ["\r\n", "  "],
    ["'s", "'S", "'ſ", "'LL", "'re", "'Ve", "'d", "'M", "'t", "’s", "12345", "²", "½", "Ⅷ", "٣", "\U00011de0"],
    ["<|im_end|>", "<|endoftext|>", "<|eot_id|>", "<think>", "</think>", "<think", "<tool_call>", "e\u0301", "é!"],
    [chr(code) for code in range(0x20)],
    [c for c in USED_PLANES if unicodedata.combining(c)],
    [unicodedata.normalize(form, c) for c in USED_PLANES if unicodedata.decomposition(c) for form in ("NFC", "NFD")],
    list("\u1100\u1112\u1161\u1175\u11a7\u11a8\u11c2가각\u0301\u0323\u0344\u0f73\u212b\u0958\u1df6\u0b47\u0b3e"),
    list("\u1c89\U00011f04\U0002ebf0\U00031350\U00010d40\U00011935\U00011930\U00011938"),
    CODE_POINTS[:0x3000],
    CODE_POINTS,
]


def random_texts(count: int) -> list[str]:
    draw = random.Random(1)
    mixes = (draw.sample(POOLS, draw.randint(1, 4)) for _ in range(count))
    return ["".join(draw.choice(draw.choice(pools)) for _ in range(draw.randrange(16))) for pools in mixes]


def every_code_point() -> list[str]:
    """Each between neighbours that merge with it, or reorder, only if it is of their class."""
    settings = [f"a{c}'s {c}1{c}  {c}\u0301\u0334{c}." for c in USED_PLANES]
    return ["".join(part[i : i + 64]) for part in (settings, CODE_POINTS) for i in range(0, len(part), 64)]


def strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)


def write_cases(path: Path, tokenizer_path: Path, texts: list[str]) -> None:
    tokenizer = Tokenizer.from_file(str(tokenizer_path))
    tokenizer.encode_special_tokens = True
    with path.open("w", encoding="utf-8") as out:
        print(json.dumps({"tokenizer": str(tokenizer_path), "opening": tokenizer.encode("").ids}), file=out)
        for start in range(0, len(texts), 256):
            batch = texts[start : start + 256]
            for text, encoding in zip(batch, tokenizer.encode_batch_fast(batch, add_special_tokens=False), strict=True):
                case = {"text": text, "ids": encoding.ids}
                print(json.dumps(case, ensure_ascii=False, separators=(",", ":")), file=out)


def write_trained(folder: Path, family: str, corpus: list[str], size: int, texts: list[str]) -> None:
    tokenizer = train_tokenizer(family, corpus, size)
    if family == "qwen":
        # One that is found only after NFC, one that starts another, and one inside a special token.
        as_given = [AddedToken(content, normalized=False) for content in ("<think", "im_end")]
        tokenizer.add_tokens([AddedToken("é!", normalized=True), *as_given])
    tokenizer.save(str(folder / f"{family}.json"), pretty=False)
    write_cases(folder / f"{family}.jsonl", folder / f"{family}.json", texts)


def write_samples() -> None:
    SAMPLES.mkdir(exist_ok=True)
    texts = [PROSE, *random_texts(400)]
    for family in ("smollm2", "qwen", "llama3"):
        # Trained on the texts themselves, so that a wrong split changes the ids.
        write_trained(SAMPLES, family, texts, 1500, texts)


def compare(data: Path, test_program: Path) -> int:
    lines = (line for path in sorted(data.rglob("*.jsonl")) for line in path.read_bytes().splitlines())
    real = list(dict.fromkeys(text for line in lines for text in strings_in(json.loads(line))))
    invented = random_texts(50_000)
    texts = real + invented + every_code_point()
    print(f"{len(real):,} distinct strings from {data}, {len(invented):,} random ones and every code point", flush=True)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        smollm2 = Path(hf_hub_download("HuggingFaceTB/SmolLM2-135M-Instruct", "tokenizer.json"))
        write_cases(folder / "smollm2.jsonl", smollm2, texts)
        for family in ("qwen", "llama3"):
            write_trained(folder, family, real[::10] + invented[::5], 20_000, texts)
        command = [str(test_program), "--gtest_filter=Tokenizer.GivesTheIdsOfHuggingFace"]
        return subprocess.run(command, env=os.environ | {"REPJUDGE_TOKENIZER_CASES": name}).returncode


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--test-program", type=Path, default=Path("build/tests/model_test"))
    arguments = parser.parse_args()
    if arguments.folder:
        raise SystemExit(compare(arguments.folder, arguments.test_program))
    write_samples()
