"""geomstats' side of the benchmarks, as JSON lines. Usage: geomstats_side.py {christoffel,distances}"""

import sys
from collections.abc import Iterator
from functools import partial

import numpy as np
from common import Record, emit, run_python, timed
from geodesics import SPACES, START, generic, shoot


def distance(family: str, end: np.ndarray) -> Iterator[tuple[str, Record]]:
    metric = SPACES[family]().metric
    value, _, seconds = timed(lambda: metric.dist(START, end))
    yield "result", {"seconds": seconds, "distance": float(np.squeeze(value))}


for family, support in (("gamma", (0, 60)), ("beta", (0, 1))):
    if sys.argv[1] == "christoffel":
        emit(family=family, **run_python(partial(generic, family, support, START), 60).stages["christoffels"])
        continue
    for length in (1.0, 2.0, 4.0, 8.0):
        for angle in (0.5, 2.0, 3.5, 5.0):
            end = shoot(family, length, angle)[1]
            result = run_python(partial(distance, family, end), 5).stages.get("result", {})
            emit(family=family, length=length, start=START.tolist(), end=end.tolist(), **result)
