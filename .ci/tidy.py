"""Runs clang-tidy on all C++ code.

Nearly all of its time goes into the standard headers, so the files of a folder are checked together, as one
translation unit. A unit that has passed is skipped until it, a header or the configuration changes.
"""

from __future__ import annotations

import argparse
import hashlib
import json
import re
import shlex
import subprocess
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TIDY = "clang-tidy-19"
PASSED = ROOT / ".cache" / "tidy"
# Highway includes such a file again for each target, and a program has one main().
STANDS_ALONE = re.compile(r"foreach_target\.h|^int main\(|DOCTEST_CONFIG_IMPLEMENT", re.MULTILINE)


@dataclass(frozen=True)
class Unit:
    name: str
    files: tuple[Path, ...]
    compiler: str
    flags: tuple[str, ...]


def parsing_flags(words: list[str]) -> tuple[str, ...]:
    """The flags of a compile command that decide what the code means."""
    kept: list[str] = []
    for word, following in zip(words, [*words[1:], ""], strict=True):
        if word == "-isystem":
            kept += [word, following]
        elif word.startswith(("-I", "-D", "-std=", "-m", "-fno-exceptions", "-fno-rtti")):
            kept.append(word)
    return tuple(kept)


def find_units(build: Path) -> list[Unit]:
    groups: dict[tuple[Path, str, tuple[str, ...]], set[Path]] = defaultdict(set)
    for entry in json.loads((build / "compile_commands.json").read_text(encoding="utf-8")):
        file = Path(entry["file"]).resolve()
        if file.is_relative_to(ROOT) and not any(map(file.is_relative_to, (build, ROOT / "build"))):
            words = shlex.split(entry["command"])
            place = file if STANDS_ALONE.search(file.read_text(encoding="utf-8")) else file.parent
            groups[place, words[0], parsing_flags(words)].add(file)
    units = [
        Unit(str((min(files) if len(files) == 1 else place).relative_to(ROOT)), tuple(sorted(files)), compiler, flags)
        for (place, compiler, flags), files in groups.items()
    ]
    return sorted(units, key=lambda unit: -sum(file.stat().st_size for file in unit.files))


def source_of(unit: Unit, build: Path) -> Path:
    if len(unit.files) == 1:
        return unit.files[0]
    source = build / "tidy" / unit.files[0].relative_to(ROOT)
    source.parent.mkdir(parents=True, exist_ok=True)
    lines = [f'#include "{file}"  // NOLINT(bugprone-suspicious-include)\n' for file in unit.files]
    source.write_text("".join(lines), encoding="utf-8")
    return source


def fingerprint(unit: Unit, source: Path, settings: bytes) -> str | None:
    """A hash of all that the verdict depends on, or None if a header is missing."""
    listed = subprocess.run([unit.compiler, *unit.flags, "-M", source], capture_output=True, text=True, check=False)
    if listed.returncode:
        return None
    digest = hashlib.sha256(settings + "\0".join(unit.flags).encode())
    for name in re.findall(r"(?:\\ |[^\s\\])+", listed.stdout)[1:]:
        digest.update(name.encode() + Path(name.replace("\\ ", " ")).read_bytes())
    return digest.hexdigest()


def check(unit: Unit, build: Path, settings: bytes) -> bool:
    source = source_of(unit, build)
    key = fingerprint(unit, source, settings)
    if key and (PASSED / key).exists():
        return True
    start = time.monotonic()
    # The joined files count as headers. Those of other libraries are system headers, which are never reported.
    options = ["--quiet", f"--config-file={ROOT / '.clang-tidy'}", "--header-filter=.*"]
    command = [TIDY, *options, str(source), "--", *unit.flags, "-w"]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if len(unit.files) > 1 and (clash := re.search(r".*\[clang-diagnostic-error\]", done.stdout)):
        print(f"{unit.name}: checking file by file, since they do not compile together: {clash[0]}", flush=True)
        singles = [Unit(str(file.relative_to(ROOT)), (file,), unit.compiler, unit.flags) for file in unit.files]
        return [check(single, build, settings) for single in singles].count(False) == 0
    if done.returncode:
        print(f"{done.stdout or done.stderr}{unit.name}: FAILED", flush=True)
        return False
    print(f"{unit.name}: passed in {time.monotonic() - start:.0f} s", flush=True)
    if key:
        (PASSED / key).touch()
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="check only the units with files below these")
    parser.add_argument("--build", type=Path, required=True, help="a configured build folder")
    parser.add_argument("--jobs", type=int, default=2)
    args = parser.parse_args()

    build = args.build.resolve()
    folders = [folder.resolve() for folder in args.folders] or [ROOT]
    units = [unit for unit in find_units(build) if any(f.is_relative_to(d) for f in unit.files for d in folders)]
    if not units:
        parser.error("no C++ files there")
    version = subprocess.run([TIDY, "--version"], capture_output=True, check=True).stdout.splitlines()[0]
    settings = version + (ROOT / ".clang-tidy").read_bytes() + Path(__file__).read_bytes()
    PASSED.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(args.jobs) as pool:
        failed = list(pool.map(lambda unit: check(unit, build, settings), units)).count(False)
    print(f"clang-tidy: {len(units) - failed} of {len(units)} units are clean")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
