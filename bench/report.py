"""Turns the results of a comparison into Markdown."""

from __future__ import annotations

import statistics
from collections.abc import Callable, Sequence

from cases import INT8_SUFFIX
from results import FIXED, OURS, RANGES_PEER, ModelResult, Results, Round

Statistic = Callable[[Sequence[Round]], float]

STATISTICS: dict[str, tuple[Statistic, str]] = {
    "median": (lambda rounds: statistics.median(r.median_ms for r in rounds), "the median of the rounds' medians"),
    "min": (lambda rounds: min(r.min_ms for r in rounds), "the fastest run of any round"),
}


def _load_ms(rounds: Sequence[Round]) -> float:
    return statistics.median(r.load_ms for r in rounds)


def _figure(model: ModelResult, engine: str, threads: int, statistic: Statistic) -> float | None:
    return statistic(model.rounds[engine][threads]) if engine in model.rounds else None


def _ratio(part: float | None, whole: float | None) -> float | None:
    return part / whole if part is not None and whole else None


def _cell(value: float | None, style: str) -> str:
    return "-" if value is None else format(value, style)


def _digits(value: float | None) -> str:
    """About three significant digits, never an exponent."""
    return "-" if value is None else f"{value:.{sum(value < limit for limit in (100, 10, 1, 0.1))}f}"


def _mean(ratios: Sequence[float | None]) -> str:
    known = [ratio for ratio in ratios if ratio]
    if not known:
        return "-"
    coverage = "" if len(known) == len(ratios) else f" ({len(known)} of {len(ratios)})"
    return f"**{statistics.geometric_mean(known):.2f}**{coverage}"


def _threads(count: int) -> str:
    return "1 thread" if count == 1 else f"{count} threads"


def _table(columns: dict[str, list[str]]) -> str:
    """Pads the cells, so that the table also reads well in a terminal. Only the first column is aligned left."""
    padded = []
    for k, (title, cells) in enumerate(columns.items()):
        width = max(len(cell) for cell in [title, *cells])
        pad, rule = (str.rjust, "-" * (width - 1) + ":") if k else (str.ljust, "-" * width)
        padded.append([pad(cell, width) for cell in [title, rule, *cells]])
    return "\n".join(f"| {' | '.join(row)} |" for row in zip(*padded, strict=True))


def _comparison(results: Results, threads: int, statistic: Statistic) -> dict[str, list[str]]:
    def figures(engine: str) -> list[float | None]:
        return [_figure(model, engine, threads, statistic) for model in results.models]

    times = {engine: figures(engine) for engine in [OURS, *results.peers]}
    columns = {"Model": [*(model.name for model in results.models), "geometric mean"]}
    columns |= {f"{engine} ms": [*map(_digits, values), ""] for engine, values in times.items()}
    ours = times.pop(OURS)
    if len(times) > 1:
        times["fastest"] = [min(filter(None, row), default=None) for row in zip(*times.values(), strict=True)]
    for peer, theirs in times.items():
        ratios = list(map(_ratio, ours, theirs))
        columns[f"over {peer}"] = [*(_cell(ratio, ".2f") for ratio in ratios), _mean(ratios)]
    return columns


def _peak_shares(results: Results, threads: int, statistic: Statistic) -> list[str]:
    def share(model: ModelResult) -> float | None:
        ms = _figure(model, OURS, threads, statistic)
        if not (ms and model.plan and results.peak):
            return None
        return _ratio(2 * model.plan.macs / (ms * 1e6), threads * results.peak.fma_peak_gflops)

    return [*(_cell(share(model), ".0%") for model in results.models), ""]


def _int8(results: Results, threads: int, statistic: Statistic) -> dict[str, list[str]]:
    """Each quantized case beside the one that it was made from."""
    by_name = {model.name: model for model in results.models}
    pairs = [(model, by_name[name + INT8_SUFFIX]) for name, model in by_name.items() if name + INT8_SUFFIX in by_name]
    fp32 = [_figure(source, OURS, threads, statistic) for source, _ in pairs]
    ours = [_figure(int8, OURS, threads, statistic) for _, int8 in pairs]
    theirs = [_figure(int8, "onnxruntime", threads, statistic) for _, int8 in pairs]
    sizes = [_ratio(int8.plan.weight_bytes if int8.plan else None, source.onnx_weight_bytes) for source, int8 in pairs]
    return {
        "Model": [source.name for source, _ in pairs],
        "fp32 ms": list(map(_digits, fp32)),
        "int8 ms": list(map(_digits, ours)),
        "onnxruntime int8 ms": list(map(_digits, theirs)),
        "over fp32": [_cell(ratio, ".2f") for ratio in map(_ratio, ours, fp32)],
        "over onnxruntime": [_cell(ratio, ".2f") for ratio in map(_ratio, ours, theirs)],
        "of fp32 ONNX weights": [_cell(size, ".1%") for size in sizes],
    }


def _plans(results: Results) -> dict[str, list[str]]:
    plans = {model.name: model.plan for model in results.models if model.plan}
    return {
        "Model": list(plans),
        "weights MB": [_digits(p.weight_bytes / 1e6) for p in plans.values()],
        "arena MB": [_digits(p.arena_bytes / 1e6) for p in plans.values()],
        "over lower bound": [_cell(_ratio(p.arena_bytes, p.arena_lower_bound_bytes), ".3f") for p in plans.values()],
        "million multiply-adds": [_digits(p.macs / 1e6) for p in plans.values()],
        "on AI Core": [_cell(_ratio(p.ai_core_macs, p.macs), ".2%") for p in plans.values()],
    }


def _peak(results: Results) -> str:
    if not (peak := results.peak):
        return f"The FMA peak was not measured: {results.peak_failure}"
    return (
        f"One core's FMA peak with {peak.target} is {peak.fma_peak_gflops:.1f} GFLOP/s. "
        f"A 1024-cubed fp32 matmul reaches {peak.matmul_1024_gflops:.1f} GFLOP/s, "
        f"{_cell(_ratio(peak.matmul_1024_gflops, peak.fma_peak_gflops), '.0%')} of it."
    )


def _ranges(results: Results, threads: int, statistic: Statistic) -> dict[str, list[str]]:
    """The mixed runs come last, and count in neither the mean nor the worst."""
    sizes = [row for network in results.ranged for row in network.sizes]
    mixed = [network.mixed for network in results.ranged if network.mixed]

    def column(cells: Sequence[str], mean: str = "", worst: str = "") -> list[str]:
        return [*cells[: len(sizes)], mean, worst, *cells[len(sizes) :]]

    engines = (OURS, FIXED, RANGES_PEER)
    times = {engine: [_figure(row, engine, threads, statistic) for row in sizes + mixed] for engine in engines}
    columns = {"Model and size": column([row.name for row in sizes + mixed], "geometric mean", "worst")}
    columns |= {f"{engine} ms": column(list(map(_digits, values))) for engine, values in times.items()}
    for other in (FIXED, RANGES_PEER):
        ratios = list(map(_ratio, times[OURS], times[other]))
        counted = ratios[: len(sizes)]
        worst = _cell(max(filter(None, counted), default=None), ".2f")
        columns[f"over {other}"] = column([_cell(ratio, ".2f") for ratio in ratios], _mean(counted), worst)
    return columns


def _ranges_parts(results: Results, statistic: Statistic) -> list[str]:
    parts = [
        "### Shape ranges",
        f'Each network runs from one file. "{FIXED}" is omlite on a conversion for that size alone.',
        "\n".join(
            f"- {network.whole.name}: `{' '.join(network.flags)}`, in an arena of {_digits(plan.arena_bytes / 1e6)} MB"
            for network in results.ranged
            if (plan := network.whole.plan)
        ),
    ]
    for threads in results.threads:
        parts += [f"### Run time with ranges, {_threads(threads)}", _table(_ranges(results, threads, statistic))]
    return parts


def _fixed_parts(results: Results, statistic: Statistic) -> list[str]:
    parts = [_peak(results)]
    for threads in results.threads:
        columns = _comparison(results, threads, statistic) | {"of FMA peak": _peak_shares(results, threads, statistic)}
        parts += [f"### Run time, {_threads(threads)}", _table(columns)]
        if (int8 := _int8(results, threads, statistic))["Model"]:
            parts += [f"### int8, {_threads(threads)}", _table(int8)]
    first = results.threads[0]
    parts += [f"### Median load time, {_threads(first)}", _table(_comparison(results, first, _load_ms))]
    if any(model.plan for model in results.models):
        parts += ["### Memory and placement", _table(_plans(results))]
    return parts


def markdown(results: Results, statistic_name: str) -> str:
    statistic, meaning = STATISTICS[statistic_name]
    peers = ", ".join(f"{name} {version}" for name, version in results.peers.items())
    parts = [
        f"CPU: {results.cpu}. Peers: {peers}. Alternating rounds: {results.rounds}.",
        f"A time is {meaning}. \"Over\" is omlite's time divided by the peer's: below 1, omlite is faster.",
    ]
    if results.models:
        parts += _fixed_parts(results, statistic)
    if any(network.sizes for network in results.ranged):
        parts += _ranges_parts(results, statistic)
    wrong = [f"- {m.name}, {engine}: {why}" for m in results.parts() for engine in m.wrong for why in m.wrong[engine]]
    if wrong:
        parts += ["### Timed, but failed a check", "\n".join(wrong)]
    if failures := [f"- {m.name}, {engine}: {why}" for m in results.parts() for engine, why in m.failures.items()]:
        parts += ["### Not timed", "\n".join(failures)]
    return "\n\n".join(parts)
