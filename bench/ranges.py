"""Times one conversion with shape ranges at several sizes, beside a conversion fixed to each size and onnxruntime."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

import samples
from cases import Case, Tensor
from engines import Engine, Omlite, PeerProcess, RangedOmlite
from export import reference_session, write_expected
from results import FIXED, OURS, RANGES_PEER, ModelResult, RangedResult
from rounds import Schedule, noting_failure, noting_wrong_outputs, progress, take_turns

Size = tuple[int, ...]

LEAST_RUNS = 3  # a run at a large size takes about a second
# Tokens in each of 48 sentences: queries, ordinary sentences and a few paragraphs.
SENTENCE_LENGTHS = (
    *(9, 23, 14, 41, 7, 18, 31, 12, 66, 16, 27, 5, 20, 35, 11, 52, 19, 8, 29, 15, 104, 22, 13, 38),
    *(6, 25, 17, 47, 10, 33, 21, 12, 79, 14, 26, 9, 43, 18, 30, 7, 58, 24, 16, 36, 11, 143, 20, 28),
)


@dataclass(frozen=True)
class Network:
    name: str
    file: str  # in the folder that export.py writes
    ranges: Sequence[str]  # flags of atc-lite
    feeds: Callable[..., dict[str, Tensor]]  # from a seed and a Size
    timed: Sequence[Size]
    checked: Sequence[Size]  # the ends of the ranges, and odd sizes
    mixed: Sequence[Size] = ()  # timed together, in one session
    opened_axes: Sequence[int] = ()  # of its first input, which the file fixes


NETWORKS = (
    Network(
        "minilm",
        "minilm/model.onnx",
        ["--dim=batch_size=1~16", "--dim=sequence_length=1~512"],
        samples.tokens,
        timed=[(1, 16), (1, 128), (2, 512)],
        checked=[(1, 1), (16, 1), (1, 512), (16, 512), (3, 37), (7, 129)],
        mixed=[(1, length) for length in SENTENCE_LENGTHS],
    ),
    Network(
        "resnet50",
        "resnet50/model.onnx",
        ["--input_shape=image:1~2,3,32~640,32~640"],
        lambda seed, *size: {"image": samples.image(seed, *size)},
        timed=[(1, 64, 64), (1, 224, 224), (1, 480, 640)],
        checked=[(1, 32, 32), (2, 640, 640), (1, 32, 640), (1, 33, 47), (2, 225, 131)],
        opened_axes=[0, 2, 3],
    ),
    Network(
        "piper",
        "piper.onnx",
        ["--dim=phonemes=1~400"],
        lambda _, count: samples.phonemes(count),
        timed=[(20,), (100,), (400,)],
        checked=[(1,), (7,), (133,)],
    ),
)


def write_open_copy(source: Path, axes: Sequence[int], target: Path) -> None:
    """onnxruntime refuses other sizes than those in the file."""
    model = onnx.load(str(source))
    for axis in axes:
        model.graph.input[0].type.tensor_type.shape.dim[axis].dim_param = f"axis_{axis}"
    for output in model.graph.output:
        output.type.tensor_type.ClearField("shape")
    del model.graph.value_info[:]
    onnx.save(model, str(target))


def write_cases(network: Network, source: Path, folder: Path) -> dict[Size, Case]:
    """One data set for each size."""
    folder.mkdir()
    if network.opened_axes:
        write_open_copy(source, network.opened_axes, Case(folder).model)
    else:
        Case(folder).model.symlink_to(source.resolve())
    session = reference_session(Case(folder).model)
    sizes = dict.fromkeys(itertools.chain(network.timed, network.checked, network.mixed))
    cases = {size: Case(folder, number) for number, size in enumerate(sizes)}
    optimized = onnxruntime.InferenceSession(str(Case(folder).model), providers=["CPUExecutionProvider"])
    for size, case in cases.items():
        write_expected(case, network.feeds(case.data_set, *size), session)
        own = optimized.run(None, {feed.name: feed.value for feed in case.inputs()})
        case.drift.write_text(str(max(np.abs(a - b).max() for a, b in zip(own, case.expected(), strict=True))))
    return cases


def label(size: Size) -> str:
    return "x".join(map(str, size))


def compare(network: Network, models: Path, binaries: Path, scratch: Path, schedule: Schedule) -> RangedResult:
    result = RangedResult(ModelResult(network.name), list(network.ranges))
    progress(f"{network.name}: converting with ranges, and checking their ends")
    cases = write_cases(network, models / network.file, scratch / network.name)
    for name in (OURS, FIXED):
        (scratch / name).mkdir()
    ours = Omlite(binaries, cases[network.timed[0]], scratch / OURS)
    with noting_failure(result.whole, OURS, "convert it"):
        ours.convert_from(models / network.file, network.ranges)
        result.whole.plan = ours.plan()
    if result.whole.failures:
        return result
    for size in network.checked:
        with noting_wrong_outputs(result.whole, OURS, f"at {label(size)}, "):
            RangedOmlite(ours, [cases[size]]).check(max(schedule.threads))

    def timed(name: str, sizes: Sequence[Size]) -> ModelResult:
        chosen = [cases[size] for size in sizes]
        engines: dict[str, Engine] = {OURS: RangedOmlite(ours, chosen)}
        if len(chosen) == 1:
            engines[FIXED] = replace(ours, case=chosen[0], work=scratch / FIXED)
        engines[RANGES_PEER] = PeerProcess(RANGES_PEER, chosen, scratch)
        row = ModelResult(f"{network.name} {name}")
        take_turns(row, engines, replace(schedule, least_runs=LEAST_RUNS, times_wrong=True))
        return row

    result.sizes = [timed(label(size), [size]) for size in network.timed]
    if network.mixed:
        result.mixed = timed(f"{len(network.mixed)} mixed lengths", network.mixed)
    return result
