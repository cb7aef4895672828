"""divgeo beside its peers, in one run, with the answers compared. Start it with benches/run."""

import json
import re
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import cache, reduce
from pathlib import Path
from typing import Any

import from_density
import from_divergence
import numpy as np
import pandas as pd
import scipy.stats
import sympy as sp
from common import indices, timed
from formulas import DENSITIES, DIVERGENCES, REAL, error, value_at

import exported
import tables as catalogue
from measure import DIVGEO, cost, library, records, require_agreement, table, use_cores

Rows = Iterator[list[str | float]]
KEYS = {"g": "metric", "Gamma": "gamma", "GammaDual": "gamma_dual", "T": "cubic", "R": "scalar_curvature"}
WITH_CURVATURE = ("--show", ",".join(KEYS.values()))


def peer(script: str, *arguments: str) -> list[dict[str, Any]]:
    return records([sys.executable, f"benches/peers/{script}.py", *arguments])


def geomstats(task: str, backend: str) -> list[dict[str, Any]]:
    return records(["target/geomstats/bin/python", "benches/geomstats_side.py", task], GEOMSTATS_BACKEND=backend)


@cache
def start_of(modules: str) -> float:
    return cost([sys.executable, "-c", f"import {modules}"]).seconds


def declared(names: Iterable[str]) -> str:
    ranges = {"r": "-1 < r < 1", "p": "0 < p < 1"}
    return ",".join(ranges.get(name, name if name in REAL else f"{name} > 0") for name in names)


def formula_row(name: str, script: Any, family: Any, flags: list[str], modes: list[str]) -> list[str | float]:
    """Each peer's script judges it against the same reference values as are used for divgeo here."""
    seconds: dict[str, float] = {}
    for tool in ("maxima", "sympy"):
        (record,) = peer(script.__name__, tool, name, *modes)
        if all(tensor["status"] == "solved" for tensor in record["tensors"].values()):
            seconds[tool] = record["wall_s"] + (start_of("sympy") if tool == "sympy" else 0)
    own = cost([DIVGEO, "table", "--format", "json", "--parameters", declared(family.point), *flags])
    found = json.loads(own.output.replace("euler_gamma", "EulerGamma"))
    for tensor in script.TENSORS:
        entries = (reduce(lambda a, i: a[i], at, found[KEYS[tensor]]) for at in indices(tensor, len(family.point)))
        values = [value_at(entry, family.point) for entry in entries]
        require_agreement(name, error(values, script.reference(family, tensor)))
    peers = [seconds[tool] * 1e3 if tool in seconds else "unsolved" for tool in ("maxima", "sympy")]
    return [name, own.seconds * 1e3, own.megabytes, *peers, min(seconds.values()) / own.seconds if seconds else ""]


def divergences() -> Rows:
    for name, family in DIVERGENCES.items():
        text = re.sub(r"(?<=\w)q\b", "'", family.kl).replace("loggamma", "lgamma")
        yield formula_row(name, from_divergence, family, ["--divergence", text, *WITH_CURVATURE], [])


def densities() -> Rows:
    for name, family in DENSITIES.items():
        low, high = (end.replace("oo", "inf") for end in family.support)
        flags = [
            "--density",
            family.pdf,
            "--support",
            f"x in {low}..{high}" if family.discrete else f"x in ({low}, {high})",
        ]
        yield formula_row(name, from_density, family, flags, ["--modes", "direct"])


def tables() -> Rows:
    return catalogue.rows()


def dimension() -> Rows:
    for model, *flags in (["categorical(20)"], ["categorical(12)", *WITH_CURVATURE], ["mvnormal(3)"], ["mvnormal(4)"]):
        own = cost([DIVGEO, "table", model, *flags])
        yield [model + (" with scalar curvature" if flags else ""), own.seconds * 1e3, own.megabytes]


def kernels() -> Rows:
    peers = [record for record in peer("throughput") if "error" in record]
    for own in library("kernels"):
        family = DIVERGENCES[own["model"]]
        point, values = own["first_row"][: len(family.point)], own["first_row"][len(family.point) :]
        there = type(family)(family.kl, {name: str(sp.Rational(x)) for name, x in zip(family.point, point)}, "")
        expected = [x for tensor in from_divergence.TENSORS[:4] for x in from_divergence.reference(there, tensor)]
        require_agreement(own["model"], error(values, expected))
        # NumPy leaves constant columns as scalars, and lets equal ones share an array.
        rivals = [record for record in peers if record["family"] == own["model"] and record["tool"] != "numpy"]
        best = min(rivals, key=lambda record: record["wall_ns_per_point"])
        numpy = next(r["wall_ns_per_point"] for r in peers if (r["family"], r["tool"]) == (own["model"], "numpy"))
        rival = best["wall_ns_per_point"]
        yield [own["model"], own["ns"], own["ns"] / own["fill_ns"], best["tool"], rival, rival / own["ns"], numpy]


def parallel() -> Rows:
    use_cores(2)
    for own in library("parallel"):
        yield [f"kernel, {own['model']}", own["ns"], own["parallel_ns"], own["ns"] / own["parallel_ns"], ""]
    with tempfile.TemporaryDirectory() as folder:
        for model, names, count in (("gamma", "a,b", 10**7), ("skew_normal", "mu,s,a", 4000)):
            path, values = (
                Path(folder, "points.csv"),
                np.random.default_rng(0).uniform(0.5, 5, (count, names.count(",") + 1)),
            )
            pd.DataFrame(values.round(6), columns=names.split(",")).to_csv(path, index=False)
            costs = []
            for cores in (1, 2):
                use_cores(cores)
                costs.append(cost([DIVGEO, "eval", model, "--points", str(path)], keeps_output=False))
            one, two = (each.seconds * 1e9 / count for each in costs)
            yield [f"`--points`, {count:,} of {model}", one, two, one / two, costs[1].megabytes]


def christoffel() -> Rows:
    for other, own in zip(geomstats("christoffel", "autograd"), library("christoffel")):
        require_agreement(own["model"], own["error"])
        yield [
            other["family"],
            own["seconds"] * 1e3,
            other["wall_s"] * 1e3,
            other["wall_s"] / own["seconds"],
            other["error"],
        ]


def distances() -> Rows:
    others = geomstats("distances", "numpy")
    # geomstats puts the gamma family's shape first, and the catalogue its mean.
    ends = [
        ["gamma_mean", r["start"][::-1], r["end"][::-1]] if r["family"] == "gamma" else ["beta", r["start"], r["end"]]
        for r in others
    ]
    pairs = list(zip(others, library("distances", json.dumps(ends))))
    for group in (pairs[first : first + 4] for first in range(0, len(pairs), 4)):
        family, length = group[0][0]["family"], group[0][0]["length"]
        own_error = max(abs(own["distance"] - length) for _, own in group)
        require_agreement(f"{family} at {length}", own_error, 1e-8)
        seconds = statistics.median(own["seconds"] for _, own in group)
        # A run that geomstats did not finish counts as its cap of five seconds.
        other_seconds = statistics.median(other.get("seconds", 5.0) for other, _ in group)
        other_errors = [abs(other["distance"] - length) for other, _ in group if "distance" in other]
        other_error = f"{max(other_errors):.0e}" if other_errors else ""
        yield [
            family,
            length,
            seconds * 1e3,
            f"{own_error:.0e}",
            other_seconds * 1e3,
            other_error,
            other_seconds / seconds,
        ]


def scipy_fit(family: Any, path: Path) -> tuple[Any, float]:
    runs = [timed(lambda: family.fit(pd.read_csv(path)["x"].to_numpy(), floc=0)) for _ in range(3)]
    return runs[0][0], statistics.median(run[2] for run in runs)


def fits() -> Rows:
    with tempfile.TemporaryDirectory() as folder:
        for model, family in (("weibull", scipy.stats.weibull_min), ("gamma", scipy.stats.gamma)):
            for count in (10**6, 10**7):
                path = Path(folder, "data.csv")
                pd.DataFrame({"x": family.rvs(2.3, scale=1.7, size=count, random_state=0)}).to_csv(path, index=False)
                own = cost([DIVGEO, "fit", model, "--data", str(path), "--format", "json"])
                (shape, _, _), seconds = scipy_fit(family, path)
                # SciPy's search for a Weibull shape stops at about this accuracy.
                require_agreement(model, abs(next(iter(json.loads(own.output)["estimate"].values())) - shape), 1e-3)
                whole = seconds + start_of("pandas, scipy.stats")
                yield [model, count, own.seconds, own.megabytes, seconds, seconds / own.seconds, whole / own.seconds]


def network() -> Rows:
    for own in library("network"):
        yield [own["steps"], own["seconds"], *own["squared_errors"]]


def trees() -> Rows:
    (own,) = library("trees")
    for title, task, baseline in [
        ("Compiled tree on dual numbers, beside Rust code", "compiled", "by_hand"),
        ("Curvature from Rust code, beside the typed model", "curvature_from_code", "curvature_from_text"),
    ]:
        yield [title, own[task] * 1e6, own[task] / own[baseline]]
    yield ["Simplifying the tree", own["simplify"] * 1e6, ""]


def export() -> Rows:
    return exported.rows()


FORMULAS = ["Family", "divgeo, ms", "MB", "Maxima, ms", "SymPy, ms", "Times faster"]
SECTIONS: dict[Callable[[], Rows], list[str]] = {
    divergences: FORMULAS,
    densities: FORMULAS,
    tables: catalogue.HEADER,
    dimension: ["Table", "ms", "MB"],
    kernels: ["Model", "divgeo, ns", "Over a fill", "Fastest full peer", "Its ns", "Times faster", "NumPy, ns"],
    parallel: ["Work", "One core, ns", "Two cores, ns", "Times faster", "MB"],
    christoffel: ["Family", "divgeo, ms", "geomstats, ms", "Times faster", "geomstats' error"],
    distances: ["Family", "Length", "divgeo, ms", "Error", "geomstats, ms", "Its error", "Times faster"],
    fits: ["Family", "Rows", "divgeo, s", "MB", "SciPy, s", "Times faster", "With Python's start"],
    network: ["Steps", "Seconds", "Squared error before", "After"],
    trees: ["Work", "µs", "Times as long"],
    export: exported.HEADER,
}

if unknown := set(sys.argv[1:]) - {section.__name__ for section in SECTIONS}:
    raise SystemExit(f"unknown section {unknown.pop()}: choose from {', '.join(s.__name__ for s in SECTIONS)}")
for section, header in SECTIONS.items():
    if section.__name__ in sys.argv[1:] or not sys.argv[1:]:
        use_cores(1)
        table(section.__name__, header, section())
