"""What repjudge raises. A message's `--some-option` is the keyword `some_option`."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from repjudge.verbs import Result


class Error(Exception):
    """The base of all the others."""


class UsageError(Error, ValueError):
    """The options are wrong or incomplete."""


class InputError(Error, ValueError):
    """The rows, or a file, cannot be used as they are."""


class ModelError(Error):
    """A checkpoint, tokenizer or probe is damaged or unsupported."""


class SystemFailure(Error, OSError):
    """The disk, memory or a device failed."""


class RemoteError(Error):
    """A hub or an LLM endpoint failed."""


class GateError(Error):
    """A gate failed, or could not be decided. `result` has the rows and the summary."""

    result: "Result"


class UnscoredWarning(UserWarning):
    """Some rows have an `error` and no scores."""
