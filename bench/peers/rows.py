"""Real rows as token ids, each of an exact length, so that no peer pays for padding."""

import json
import random
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

from tokenizers import Tokenizer

from peers.models import tokenizer_file

Row = list[int]

PREAMBLE = "Question:\n"
ERROR_LENGTH = 350
REFERENCE_ROWS = 12
CALIBRATION_ROWS = 8
CALIBRATION_LENGTH = 128
TOKENS_A_LENGTH = 32_000
MOST_TEXTS = 3000


@dataclass(frozen=True)
class Rows:
    preamble: Row
    by_length: dict[int, list[Row]]
    calibration: list[Row]

    @property
    def reference(self) -> list[Row]:
        return self.by_length[ERROR_LENGTH][:REFERENCE_ROWS]


def read_texts(data: Path) -> list[str]:
    """One prompt for each distinct question in a JSON Lines file or a folder of them, in a fixed shuffled order."""
    responses: dict[str, list[str]] = {}
    for path in sorted(data.rglob("*.jsonl")) if data.is_dir() else [data]:
        with path.open(encoding="utf-8") as lines:
            for record in map(json.loads, filter(str.strip, lines)):
                question, response = record.get("question"), record.get("response")
                # The tokenizer is an English one: it would cut other scripts into bytes.
                if isinstance(question, str) and isinstance(response, str) and question.isascii():
                    responses.setdefault(question.strip(), []).append(response)
    if len(responses) < 3:
        raise SystemExit(f"{data} has too few JSON Lines rows with a question and a response. Name more with --data.")
    kept = 1 if len(responses) > REFERENCE_ROWS else None  # A small file needs all its responses.
    texts = [
        f"{PREAMBLE}{question}\n\nResponse:\n{response}"
        for question, answers in responses.items()
        for response in answers[:kept]
    ]
    random.Random(0).shuffle(texts)
    return texts


def cut_rows(encoded: list[Row], length: int) -> Iterator[Row]:
    """Rows of about this length, cut to it; then the others, joined end to end. Only a small file has to repeat."""
    fitting = range(length, length * 5 // 4)
    yield from (row[:length] for row in encoded if len(row) in fitting)
    others = cycle([row for row in encoded if len(row) not in fitting] or encoded)
    while True:
        joined: Row = []
        while len(joined) < length:
            joined += next(others)
        yield joined[:length]


def load_rows(data: Path, lengths: list[int]) -> Rows:
    tokenizer = Tokenizer.from_file(str(tokenizer_file()))
    encodings = tokenizer.encode_batch_fast(read_texts(data)[:MOST_TEXTS], add_special_tokens=False)
    preamble = tokenizer.encode(PREAMBLE, add_special_tokens=False).ids
    encoded = [encoding.ids for encoding in encodings if encoding.ids[: len(preamble)] == preamble]
    held_out = max(1, len(encoded) // 10)
    by_length = {
        length: list(islice(cut_rows(encoded[held_out:], length), max(2, TOKENS_A_LENGTH // length)))
        for length in {*lengths, ERROR_LENGTH}
    }
    calibration = list(islice(cut_rows(encoded[:held_out], CALIBRATION_LENGTH), CALIBRATION_ROWS))
    return Rows(preamble, by_length, calibration)
