"""Notices, progress and errors, on standard error."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from lpsolve.text import printable

QUIET_SECONDS = 2.0
LINE_SECONDS = 5.0  # between progress lines where they cannot overwrite each other


class _Messages(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.began = time.monotonic()
        self.next_progress = self.began + QUIET_SECONDS
        self.said: set[str] = set()

    def say(self, text: str) -> None:
        clear_progress()
        print(printable(text), file=sys.stderr)

    def emit(self, record: logging.LogRecord) -> None:
        text, now = record.getMessage(), time.monotonic()
        if record.levelno >= logging.WARNING:
            if text not in self.said:
                self.said.add(text)
                self.say(f"note: {text}")
        elif now >= self.next_progress:
            line, live = f"[{now - self.began:.0f} s] {printable(text)}", sys.stderr.isatty()
            print(f"\r\x1b[K{line}\r" if live else line, end="" if live else "\n", file=sys.stderr, flush=True)
            self.next_progress = now + (0.2 if live else LINE_SECONDS)


def clear_progress() -> None:
    if sys.stderr.isatty():
        print("\r\x1b[K", end="", file=sys.stderr, flush=True)


@contextmanager
def messages_on_stderr() -> Iterator[Callable[[str], None]]:
    logger, handler = logging.getLogger("lpsolve"), _Messages()
    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield handler.say
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
