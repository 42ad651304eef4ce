"""Runs a command, and turns each way in which it can fail into one exception with a one-line reason."""

from __future__ import annotations

import re
import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path

TIMEOUT_SECONDS = 600
COLOUR = re.compile(r"\x1b\[[0-9;]*m")


class Failure(Exception):
    """An engine cannot convert or run a model, or gets it wrong."""


def call(command: Sequence[object], cwd: Path | None = None) -> subprocess.CompletedProcess[str]:
    words = [str(word) for word in command]
    try:
        done = subprocess.run(words, cwd=cwd, capture_output=True, errors="replace", timeout=TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired:
        raise Failure(f"no answer in {TIMEOUT_SECONDS} s") from None
    except OSError as error:
        raise Failure(f"{words[0]}: {error.strerror}") from None
    if done.returncode < 0:
        raise Failure(f"crashed ({signal.strsignal(-done.returncode)})")
    if done.returncode:
        raise Failure(last_words(done.stderr) or f"exit status {done.returncode}")
    return done


def last_words(text: str, limit: int = 300) -> str:
    """The end of a log as one line, since that is where programs give their reason."""
    line = " ".join(COLOUR.sub("", text).split())
    return line if len(line) <= limit else f"...{line[-limit:]}"
