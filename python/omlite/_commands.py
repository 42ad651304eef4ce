"""The two programs that the package carries."""

from __future__ import annotations

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

from omlite import _native


def program(name: str) -> Path:
    return Path(_native.__file__).parent / "bin" / name


def _become(name: str) -> NoReturn:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the program would inherit that.
    os.execv(program(name), [name, *sys.argv[1:]])


def atc_lite() -> NoReturn:
    _become("atc-lite")


def omlite() -> NoReturn:
    _become("omlite")
