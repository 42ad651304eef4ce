"""Checks that each folder includes only the layers below it, as docs/architecture.md lists them."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
RUNTIME = ("base/", "backend/", "models/", "engine/")
COMPILER = ("ops/", "graph/", "importers/", "compiler/")

# What each folder may include besides itself, as the starts of paths below "omlite/".
MAY_INCLUDE: dict[str, tuple[str, ...]] = {
    "base": (),
    "backend": ("base/",),
    "models": ("base/", "backend/isa/", "backend/profiles/", "backend/aicpu/kernel.h"),
    "engine": RUNTIME,
    "ops": ("base/", "backend/"),
    "graph": ("base/", "backend/", "ops/"),
    "importers": ("base/", "backend/aicpu/", "ops/", "graph/"),
    "compiler": RUNTIME + COMPILER,
    "ascend": RUNTIME + COMPILER,
    "tools": (*RUNTIME, *COMPILER, "ascend/"),
    "python": (*RUNTIME, *COMPILER, "tools/"),
    "samples": ("omlite.h", "runtime.h", "base/text.h", "compiler.h", "compiler/plugin.h", "ops/"),
}

# Libraries that only some folders may see.
CONFINED: dict[str, tuple[str, ...]] = {
    "google/protobuf/": ("importers",),
    "onnx/": ("importers",),
    "flatbuffers/": ("models",),
    "hwy/": ("backend",),
    "CLI/": ("tools",),
    "nanobind/": ("python",),
    "numpy/": ("python",),
    "jpeglib.h": ("ascend",),
    "libexif/": ("ascend",),
    "spng.h": ("ascend",),
    "magick/": ("tools", "samples"),
    "sndfile.h": ("samples",),
    "samplerate.h": ("samples",),
}

INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)[>"]')


def fault(folder: str, header: str, quoted: bool) -> str | None:
    if header.startswith("omlite/"):
        allowed = header.removeprefix("omlite/").startswith((f"{folder}/", *MAY_INCLUDE[folder]))
        return None if allowed else f"{folder}/ may not include {header}"
    if ".." in header or (quoted and header.startswith(RUNTIME + COMPILER)):
        return f'write {header} from the top, as "omlite/..."'
    for prefix, folders in CONFINED.items():
        if header.startswith(prefix) and folder not in folders:
            return f"only {', '.join(folders)} may include {header}"
    return None


def faults() -> Iterator[str]:
    for folder in MAY_INCLUDE:
        for path in sorted((ROOT / folder).rglob("*")):
            if path.suffix not in (".cc", ".h"):
                continue
            for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
                if (include := INCLUDE.match(line)) and (found := fault(folder, include[2], include[1] == '"')):
                    yield f"{path.relative_to(ROOT)}:{number}: {found}"


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or 0)
