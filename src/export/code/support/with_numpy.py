"""What a file for NumPy may need beside the library."""

import math

import numpy as np


def _evaluate(
    arguments,
    columns=(),
    conditions=None,
    support=None,
    forms=(),
    extended=(),
    shape=(),
    layout=(0,),
):
    """The entries at each point, from the first form that accepts it."""
    arguments = [np.asarray(argument, dtype=float) for argument in arguments]
    columns = [np.asarray(column, dtype=float) for column in columns]
    if len({column.shape[-1] for column in columns}) > 1:
        raise ValueError("the columns differ in length")
    shapes = {x.shape for x in arguments} | {column.shape[:-1] for column in columns}
    points = shapes.pop() if len(shapes) == 1 else np.broadcast_shapes(*shapes)

    # The points go along one last axis. What is the same for all of them is not repeated.
    inputs = [_flat(argument, points, ()) for argument in arguments]
    inputs += [_flat(column, points, column.shape[-1:]) for column in columns]
    out = np.empty((math.prod(points), len(layout)))

    # A block of this many points keeps its temporaries in the cache.
    size = 8192 // max(len(inputs[-1]), 1) + 1 if columns else 8192
    with np.errstate(all="ignore"):
        for start in range(0, len(out), size):
            block = slice(start, start + size)
            part = inputs if len(out) <= size else _at(inputs, block)
            left = _fill(out[block], part, conditions, support, forms, layout)
            for point in left:
                own = [x.ravel().tolist() for x in _at(part, [point])]
                own[: len(arguments)] = [x[0] for x in own[: len(arguments)]]
                entries = next(filter(None, (form(*own) for form in extended)), None)
                out[start + point] = [entries[entry] for entry in layout] if entries else np.nan
    return out.reshape(points + shape)[()]


def _fill(out, inputs, conditions, support, forms, layout):
    """Fills one block of points, and returns those that no form accepts."""
    valid = conditions(*inputs) if conditions else np.True_
    inside = valid & support(*inputs) if support else valid
    left = slice(None)
    if not _all(inside):
        out[:] = np.where(valid, -np.inf, np.nan)[..., None]
        left = np.flatnonzero(np.broadcast_to(inside, len(out)))
        inputs = _at(inputs, left)
        if not left.size:
            return ()

    for form in forms:
        accepted, entries = form(*inputs)
        for place, entry in enumerate(layout):
            out[left, place] = entries[entry]
        if _all(accepted):
            return ()
        left = np.arange(len(out))[left]
        refused = np.flatnonzero(~np.broadcast_to(accepted, len(left)))
        left, inputs = left[refused], _at(inputs, refused)
    return np.arange(len(out))[left]


def _flat(x, points, rows):
    if x.ndim == len(rows):
        return x[:, None] if rows else x[()]
    if x.shape != points + rows:
        x = np.broadcast_to(x, points + rows)
    return x.reshape(math.prod(points), *rows).T


def _at(inputs, points):
    return [x if x.shape[-1:] in ((), (1,)) else x[..., points] for x in inputs]


def _all(test):
    return test.all() if test.ndim else test


def _where(test, yes, no):
    if isinstance(test, np.ndarray):
        return np.where(test, yes, no)
    chosen = yes if test else no
    return np.float64(chosen) if type(chosen) is float else chosen


def _sum_over_rows(term, column):
    """NumPy sums in pairs only along a contiguous axis."""
    terms = np.broadcast_arrays(term, column)[0]
    return np.ascontiguousarray(terms.T).sum(axis=-1)


def _steps(first, last):
    return np.arange(np.min(first), np.max(last) + 0.5)


_real = np.float64


_truth = np.bool_
