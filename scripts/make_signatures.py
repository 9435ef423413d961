"""Prints python/repjudge/_signatures.pyi: the types of the verbs' functions. `make signatures` runs it."""

import json

from repjudge.verbs import VERBS, Option, Verb

HEAD = """# Made by scripts/make_signatures.py from the verbs' options. Do not edit.
import os
import pathlib
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias, TypedDict, TypeVar, overload

from typing_extensions import Required, Unpack

from repjudge.probe import Probe

_Path: TypeAlias = str | os.PathLike[str]
_Word: TypeAlias = _Path | float
_Rows = TypeVar("_Rows")
"""


def type_of(option: Option) -> str:
    word = "_Path | Probe" if option.flag == "probe" else "_Word"
    if option.choices:
        word = f"Literal{json.dumps(option.choices)}"
    types = {"bool": "bool", "int": "int", "float": "float | str", "str": word, "list": f"{word} | Sequence[{word}]"}
    return f"Required[{types[option.type]}]" if option.required else f"{types[option.type]} | None"


def forms_of(verb: Verb) -> list[tuple[str, str]]:
    """Each overload's leading parameters, and what it returns."""
    inputs = "".join(f"*{name}: Any, " for name, option in verb.options.items() if option.positional)
    output = verb.options.get("output")
    if output is None:
        return [(inputs, "dict[str, Any]")]
    forms = [(f"{inputs or '*, '}output: _Path, ", "pathlib.Path")]
    if output.required:
        return forms
    if "raw_csv" not in verb.options or not inputs:
        return [*forms, (f"{inputs or '*, '}output: None = None, ", "Any")]
    return [
        *forms,
        ("*input: _Path, output: None = None, ", "list[dict[str, Any]]"),
        ("rows: _Rows, /, *more: Any, output: None = None, ", "_Rows"),
    ]


def declarations(verb: Verb) -> list[str]:
    options = f"_{verb.name.title()}Options"
    lines = [f"class {options}(TypedDict, total=False):"]
    for name, option in verb.options.items():
        if not option.positional and name != "output":
            lines.append(f"    {name}: {type_of(option)}")
    lines += ["    quiet: bool", ""]
    forms = forms_of(verb)
    for at, (parameters, result) in enumerate(forms):
        lines += ["@overload"] if len(forms) > 1 else []
        # A path is also a value of any type, but the earlier form wins.
        remark = "  # type: ignore[overload-overlap]" if len(forms) == 3 and at == 1 else ""
        lines.append(f"def {verb.name}({parameters}**options: Unpack[{options}]) -> {result}: ...{remark}")
    return lines


print(HEAD + "# fmt: off\n\n" + "\n\n".join("\n".join(declarations(verb)) for verb in VERBS.values()))
