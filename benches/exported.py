"""Exported C and NumPy, beside what an earlier divgeo exports. It needs only NumPy, SciPy and a C compiler."""

import ctypes
import os
import re
import resource
import runpy
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from measure import DIVGEO, require_agreement, table

# The release whose exported code checked nothing.
BASELINE_COMMIT = "102fbd9"
HEADER = ["Model", "Function", "C, ns", "Ratio", "NumPy, 1", "1,000", "1,000,000", "Export, ms", "Ratio"]

# Each side is timed in this many turns, of at least this many seconds.
TURNS = 5
TURN_SECONDS = 0.01
C_POINTS = 1000
NUMPY_POINTS = (1, 1000, 1_000_000)

# The call goes through a pointer, so that the compiler cannot inline it or move it out of the loop.
LOOP = """
void loop(void (*function)(const double *, double *), const double *points, int count, int width, double *out) {
    for (int row = 0; row < count; row++) function(points + row * width, out);
}
"""

Draw = Callable[[np.random.Generator, int], Any]
Work = Callable[[], object]


def between(low: float, high: float) -> Draw:
    return lambda random, count: random.uniform(low, high, count)


def counts(random: np.random.Generator, count: int) -> Any:
    return random.integers(0, 20, count).astype(float)


REAL, POSITIVE, SHARE, SHAPE = between(-2, 2), between(0.5, 5), between(0.1, 0.9), between(0.1, 0.5)


class Case(NamedTuple):
    model: str
    function: str
    arguments: Sequence[Draw]


CASES = [
    Case("normal", "metric", [REAL, POSITIVE]),
    Case("normal", "log_density", [REAL, REAL, POSITIVE]),
    Case("normal", "score", [REAL, REAL, POSITIVE]),
    Case("bivariate_normal", "christoffel", [REAL, REAL, POSITIVE, POSITIVE, SHARE]),
    Case("categorical", "inverse_metric", [between(0.1, 0.4)] * 2),
    Case("weibull", "metric", [POSITIVE] * 2),
    Case("weibull", "log_density", [POSITIVE] * 3),
    Case("gamma", "metric", [POSITIVE] * 2),
    Case("gamma", "log_density", [POSITIVE] * 3),
    Case("gamma", "scalar_curvature", [POSITIVE] * 2),
    Case("gamma --unconstrained", "metric", [REAL] * 2),
    Case("beta", "christoffel", [POSITIVE] * 2),
    Case("beta", "log_jeffreys_gradient", [POSITIVE] * 2),
    Case("dirichlet", "log_jeffreys", [POSITIVE] * 3),
    Case("negative_binomial", "log_density", [counts, POSITIVE, SHARE]),
    Case("student_t", "metric", [REAL, POSITIVE, between(2, 30)]),
    Case("student_t", "score", [REAL, REAL, POSITIVE, between(2, 30)]),
    Case("von_mises", "metric", [REAL, POSITIVE]),
    Case("logistic", "log_density", [REAL, REAL, POSITIVE]),
    Case("skew_normal", "log_density", [REAL, REAL, between(2, 5), REAL]),
    Case("zero_truncated_poisson", "metric", [POSITIVE]),
    Case("kumaraswamy", "metric", [POSITIVE] * 2),
    Case("generalised_extreme_value", "metric", [REAL, POSITIVE, SHAPE]),
]


@cache
def baseline() -> str:
    """The binary that DIVGEO_BASELINE names, or one built from the repository's history."""
    if path := os.environ.get("DIVGEO_BASELINE"):
        return path
    folder = Path("target/baseline")
    if not (folder / DIVGEO).exists():
        folder.mkdir(parents=True, exist_ok=True)
        archive = subprocess.run(["git", "archive", BASELINE_COMMIT], stdout=subprocess.PIPE, check=True)
        subprocess.run(["tar", "--extract"], input=archive.stdout, cwd=folder, check=True)
        subprocess.run(["cargo", "build", "--release", "--target-dir", "target"], cwd=folder, check=True)
    return str(folder / DIVGEO)


def export(binary: str, case: Case, language: str) -> str:
    command = [binary, "export", *case.model.split(), "--to", language, "--show", case.function]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def shared_library(source: str, path: Path) -> ctypes.CDLL:
    command = ["cc", "-O2", "-shared", "-fPIC", "-o", str(path), "-xc", "-", "-lm"]
    subprocess.run(command, input=source, text=True, check=True)
    return ctypes.CDLL(str(path))


def processor_time() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def seconds(work: Work, repeats: int) -> float:
    start = processor_time()
    for _ in range(repeats):
        work()
    return (processor_time() - start) / repeats


def compared(own: Work, other: Work) -> tuple[float, float]:
    """The seconds that `own` takes, and its ratio to `other`. They take turns, so that both meet the same load."""
    repeats = [int(TURN_SECONDS / max(seconds(work, 1), 1e-6)) + 1 for work in (own, other)]
    turns = [(seconds(own, repeats[0]), seconds(other, repeats[1])) for _ in range(TURNS)]
    return min(first for first, _ in turns), statistics.median(first / second for first, second in turns)


def row(case: Case, folder: Path) -> list[str | float]:
    binaries = [os.environ.get("DIVGEO_BINARY", DIVGEO), baseline()]
    random = np.random.default_rng(0)
    columns = [draw(random, max(NUMPY_POINTS)) for draw in case.arguments]
    points = np.stack([column[:C_POINTS] for column in columns], axis=1)

    in_numpy, in_c = [], []
    for side, binary in enumerate(binaries):
        path = folder / f"{side}.py"
        path.write_text(export(binary, case, "python"))
        in_numpy.append(runpy.run_path(str(path))[case.function])
        in_c.append(getattr(shared_library(export(binary, case, "c"), folder / f"{side}.so"), case.function))

    # Near a removable point the baseline loses digits, so only most points must agree. None may be NaN.
    own, other = (function(*points.T).reshape(C_POINTS, -1) for function in in_numpy)
    require_agreement(case.model, np.median(abs(own - other).max(axis=1) / abs(other).max(axis=1)))
    out = np.zeros(own.shape[1])
    for point, expected in zip(points, own):
        in_c[0](point.ctypes, out.ctypes)
        require_agreement(f"{case.model} in C", abs(out - expected).max() / max(1, abs(expected).max()), 1e-8)

    loop = shared_library(LOOP, folder / "loop.so").loop
    c_seconds, c_ratio = compared(*(partial(loop, f, points.ctypes, *points.shape, out.ctypes) for f in in_c))

    numpy_ratios = []
    for count in NUMPY_POINTS:
        arguments = [float(column[0]) if count == 1 else column[:count] for column in columns]
        numpy_ratios.append(compared(*(partial(function, *arguments) for function in in_numpy))[1])

    export_seconds, export_ratio = compared(*(partial(export, binary, case, "c") for binary in binaries))
    timings = [c_seconds * 1e9 / C_POINTS, c_ratio, *numpy_ratios, export_seconds * 1e3, export_ratio]
    return [case.model, case.function, *timings]


def rows(pattern: str = "") -> Iterator[list[str | float]]:
    for case in CASES:
        if re.search(pattern, f"{case.model} {case.function}"):
            with tempfile.TemporaryDirectory() as folder:
                yield row(case, Path(folder))


if __name__ == "__main__":
    table("export", HEADER, rows(*sys.argv[1:]))
