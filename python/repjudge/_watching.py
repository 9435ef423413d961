"""Runs native work on a thread of its own, while the caller's shows progress and waits for Ctrl-C."""

import codecs
import re
import shutil
import sys
import threading
from collections.abc import Callable
from typing import TypeVar

from repjudge import _core

T = TypeVar("T")

_POLL_SECONDS = 0.2
_NOTEBOOK_WIDTH = 90
# Messages quote users' files and servers' replies, which must not drive the terminal.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f]")


def say(message: str) -> None:
    print(_CONTROLS.sub(" ", message), file=sys.stderr, flush=True)


def _bar_width() -> int:
    if "ipykernel" in sys.modules:
        return _NOTEBOOK_WIDTH
    return shutil.get_terminal_size().columns - 1 if sys.stderr and sys.stderr.isatty() else 0


class Watcher:
    def __init__(self, *, quiet: bool, wants_additions: bool = False) -> None:
        self.watch = _core.Watch(wants_additions)
        self.printed: list[str] = []
        self._quiet = quiet
        self._width = 0 if quiet else _bar_width()
        self._bar = ""
        self._decoder = codecs.getincrementaldecoder("utf-8")("backslashreplace")

    def run(self, work: Callable[[_core.Watch], T]) -> T:
        results: list[T] = []
        failures: list[BaseException] = []
        ended = threading.Event()

        def attempt() -> None:
            try:
                results.append(work(self.watch))
            except BaseException as failure:
                failures.append(failure)
            ended.set()

        thread = threading.Thread(target=attempt, name="repjudge", daemon=False)
        try:
            thread.start()
            while not ended.wait(_POLL_SECONDS):
                self._relay()
        except BaseException:
            self.watch.cancel()
            if thread.is_alive():
                thread.join()
            raise
        finally:
            self._relay()
            self._draw("")
        if failures:
            raise failures.pop()
        return results[0]

    def _relay(self) -> None:
        notices, printed, bar = self.watch.take_news(self._width or _NOTEBOOK_WIDTH)
        if notices or printed:
            self._draw("")
        for notice in notices:
            say(notice)
        if printed:
            self.printed.append(self._decoder.decode(printed))
            if not self._quiet:
                print(self.printed[-1], end="", flush=True)
        self._draw(bar)

    def _draw(self, bar: str) -> None:
        # Notebooks know the carriage return, but not the escape that erases a line.
        if self._width and bar != self._bar:
            line = _CONTROLS.sub(" ", bar).ljust(len(self._bar))
            print("\r" + line, end="" if bar else "\r", file=sys.stderr, flush=True)
            self._bar = bar
