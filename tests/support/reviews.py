"""Graded rows, and the ways in which a person reviews them."""

import contextlib
import csv
import http.client
import json
from urllib.parse import urlsplit

from support.chat_server import scores

RUBRIC = """
description = "Replies to customers"
[[aspects]]
name = "helpful"
description = "Solves the problem."
[aspects.levels]
5 = "Solves it fully."
1 = "Does not address it."
[[aspects]]
name = "polite"
description = "Is courteous."
"""
HOSTILE = '</script></textarea><img src=x onerror="window.hacked=1"><script>window.hacked=1</script> &amp; {{x}} %s'


def answers(count):
    """A careful person gives each row the number that it states."""
    return [{"question": f"Question {n}?", "response": f"Worth {n % 5 + 1} in row {n}."} for n in range(count)]


def worth(response, _aspect=None):
    return int(response.split()[1])


def careful(request):
    return scores(request, worth)


def lenient(request):
    return scores(request, lambda response, _: min(5, worth(response) + 2))


def graded(row, score, flags=()):
    """As `judge` writes it, on RUBRIC."""
    cells = {}
    for aspect in ("helpful", "polite"):
        parts = {"score": score, "grade": round(score), "reason": f"Seems worth {score}.", "quote": row["response"][:7]}
        cells |= {f"{aspect}_{part}": value for part, value in parts.items()}
    return row | cells | {"total_score": score, "passed": score >= 4, "graded_by": "llm", "flags": flags, "error": None}


def compared(row, winner, flags=()):
    pair = {"question": row["question"], "response_a": row["response"], "response_b": "Other: " + row["response"]}
    reasons = {"winner_reason": f"{winner} it is", "winner_quote": "Other"}
    return pair | {"winner": winner, **reasons, "graded_by": "llm", "flags": flags, "error": None}


def read_sheet(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_sheet(path, rows, encoding="utf-8-sig", **dialect):
    with open(path, "w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), **dialect)
        writer.writeheader()
        writer.writerows(rows)


def filled(row, note=""):
    grades = {name: worth(row["response"]) for name in row if name.endswith("_human")}
    return row | grades | {"note": note}


def review_by_sheet(repjudge, name, *flags, fill=filled, output="reviewed.jsonl"):
    """Returns the sheet's rows and the import's summary."""
    repjudge("review", name, "--export", "sheet.csv", *flags)
    sheet = [fill(row) for row in read_sheet(repjudge.folder / "sheet.csv")]
    write_sheet(repjudge.folder / "sheet.csv", sheet)
    return sheet, repjudge("review", name, "--import", "sheet.csv", "-o", output, "--json").summary


class Served:
    def __init__(self, process):
        self.process, said = process, ""
        while not (line := process.stderr.readline().decode()).startswith("Open "):
            assert line, said
            said += line
        self.url = line.split()[1]
        self.address = urlsplit(self.url)

    def send(self, method, path, body=None, headers=None):
        with contextlib.closing(http.client.HTTPConnection(self.address.netloc, timeout=60)) as connection:
            connection.request(method, path, body, {"Content-Type": "application/json"} | (headers or {}))
            reply = connection.getresponse()
            return reply.status, reply.read().decode()

    def ask(self, action, **request):
        status, body = self.send("POST", self.address.path + action, json.dumps(request))
        assert status == 200, body
        return json.loads(body)


@contextlib.contextmanager
def served(repjudge, *arguments):
    with repjudge.start("review", *arguments) as process:
        try:
            yield Served(process)
        finally:
            process.kill()
