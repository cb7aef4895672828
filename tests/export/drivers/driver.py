"""Does the jobs in jobs.txt. The argument is `python`, `jax` or `torch`."""

import runpy
import sys
import traceback
import warnings
from array import array
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

Function = Callable[..., Any]
Columns = list[list[float]]


def with_numpy(function: Function, call: str, columns: Columns, parameters: range) -> Any:
    import numpy as np

    if call == "singly":
        return np.array([function(*point) for point in zip(*columns)])
    return function(*map(np.array, columns))


def with_jax(function: Function, call: str, columns: Columns, parameters: range) -> Any:
    import jax
    import numpy as np

    arrays = [np.array(column) for column in columns]
    if call == "arrays":
        return np.asarray(function(*arrays))

    # A transformation rounds its arguments to single precision before the function sees them, unless this is on.
    with jax.enable_x64(True):
        if call == "jit":
            return np.asarray(jax.jit(function)(*arrays))
        return np.stack(jax.jit(jax.vmap(jax.jacrev(function, tuple(parameters))))(*arrays), axis=-1)


def with_torch(function: Function, call: str, columns: Columns, parameters: range) -> Any:
    import torch

    tensors = [torch.tensor(column, dtype=torch.float64, requires_grad=call == "gradient") for column in columns]
    values = function(*tensors)
    if call == "arrays":
        return values

    def gradient(entry: Any) -> Any:
        inputs = [tensors[place] for place in parameters]
        if not entry.requires_grad:
            return torch.zeros(len(entry), len(inputs), dtype=torch.float64)
        return torch.stack(torch.autograd.grad(entry.sum(), inputs, retain_graph=True, materialize_grads=True), -1)

    return torch.stack([gradient(entry) for entry in values.reshape(len(values), -1).T], 1)


CALLERS = {"python": with_numpy, "jax": with_jax, "torch": with_torch}


@cache
def load(file: str) -> dict[str, Any]:
    return runpy.run_path(f"{file}.py")


def run(index: str, file: str, name: str, call: str, arguments: str, _entries: str, first: str, end: str) -> None:
    numbers = array("d", Path(f"{index}.in").read_bytes()).tolist()
    columns = [numbers[place :: int(arguments)] for place in range(int(arguments))]

    values = CALLERS[sys.argv[1]](load(file)[name], call, columns, range(int(first), int(end)))
    Path(f"{index}.out").write_bytes(array("d", values.reshape(-1).tolist()).tobytes())


for line in Path("jobs.txt").read_text().splitlines():
    complaint = Path(f"{line.split()[0]}.err")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            run(*line.split())
        except Exception:  # noqa: BLE001 - whatever the code raises is that job's fault
            complaint.write_text(traceback.format_exc(limit=-3))
    if caught and not complaint.exists():
        complaint.write_text(f"{caught[0].filename}:{caught[0].lineno}: {caught[0].message}")
