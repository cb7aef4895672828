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
    inputs, points = _flattened(arguments, columns)
    out = np.empty((math.prod(points), len(layout)))

    # A block of this many points keeps its temporaries in the cache.
    size = 16384 // max(len(inputs[-1]), 1) + 1 if columns else 16384
    with np.errstate(all="ignore"):
        for start in range(0, len(out), size):
            block = out[start : start + size]
            part = inputs if len(out) <= size else _at(inputs, slice(start, start + size))

            # The first form tests the conditions itself, and seldom leaves any point.
            left = _attempt(forms[0], part, block, slice(None), layout) if forms else slice(None)
            if left is None:
                continue
            left = _restrict(conditions, part, block, np.arange(len(block))[left], np.nan)
            left = _restrict(support, part, block, left, -np.inf)
            for form in forms[1:]:
                if left is not None and left.size:
                    left = _attempt(form, _at(part, left), block, left, layout)

            for point in () if left is None else left:
                own = [x.ravel().tolist() for x in _at(part, [point])]
                own[: len(arguments)] = [x[0] for x in own[: len(arguments)]]
                entries = next(filter(None, (form(*own) for form in extended)), None)
                block[point] = [entries[entry] for entry in layout] if entries else np.nan
    return out.reshape(points + shape)[()]


def _flattened(arguments, columns):
    """The inputs with their points along one last axis, and the shape of those points."""
    if not columns:
        if all(isinstance(x, float) for x in arguments):
            return list(map(np.float64, arguments)), ()
        inputs = [np.asarray(x, dtype=float) for x in arguments]
        if inputs[0].ndim == 1 and len({x.shape for x in inputs}) == 1:
            return inputs, inputs[0].shape

    inputs = [np.asarray(x, dtype=float) for x in (*arguments, *columns)]
    rows = [()] * len(arguments) + [x.shape[-1:] for x in inputs[len(arguments) :]]
    if len(set(rows[len(arguments) :])) > 1:
        raise ValueError("the columns differ in length")
    shapes = {x.shape[:-1] if own else x.shape for x, own in zip(inputs, rows)} - {()}
    points = np.broadcast_shapes(*shapes) if len(shapes) > 1 else max(shapes, default=())

    for place, (x, own) in enumerate(zip(inputs, rows)):
        # What is the same at all points is not repeated.
        if x.ndim == len(own):
            inputs[place] = x[:, None] if own else x[()]
        else:
            spread = x if x.shape == points + own else np.broadcast_to(x, points + own)
            inputs[place] = spread.reshape(math.prod(points), *own).T
    return inputs, points


def _attempt(form, inputs, out, points, layout):
    """Fills `points` from a form, and returns those that it refuses, if there are any."""
    accepted, entries = form(*inputs)
    for place, entry in enumerate(layout):
        out[points, place] = entries[entry]
    if _all(accepted):
        return None
    points = np.arange(len(out))[points]
    return points[~np.broadcast_to(accepted, points.shape)]


def _restrict(test, inputs, out, points, value):
    """Those of `points` that pass `test`. The others get `value`."""
    if test is None:
        return points
    passes = np.broadcast_to(test(*_at(inputs, points)), points.shape)
    out[points[~passes]] = value
    return points[passes]


def _at(inputs, points):
    return [x if x.shape[-1:] in ((), (1,)) else x[..., points] for x in inputs]


def _all(test):
    return np.count_nonzero(test) == test.size if test.ndim else test


def _where(test, yes, no):
    """An arm that is a function is called only if some element takes it."""
    count = np.count_nonzero(test) if test.ndim else bool(test)
    if 0 < count < test.size:
        return np.where(test, yes() if callable(yes) else yes, no() if callable(no) else no)
    chosen = yes if count else no
    chosen = chosen() if callable(chosen) else chosen
    return np.float64(chosen) if type(chosen) is float else chosen


def _min(x, y):
    if isinstance(x, float) and isinstance(y, float):
        return np.float64(min(x, y))
    return np.minimum(x, y)


def _max(x, y):
    if isinstance(x, float) and isinstance(y, float):
        return np.float64(max(x, y))
    return np.maximum(x, y)


def _lanes(count, *arguments):
    """0, 1, 2, ... along a new first axis, for as many of `count` nodes as fit in the cache."""
    points = np.broadcast_shapes(*map(np.shape, arguments))
    width = min(count, 2.0 ** max(14 - (math.prod(points) - 1).bit_length(), 0))
    return np.broadcast_to(np.arange(width).reshape(-1, *[1] * len(points)), (int(width), *points))


def _lane_indices(turn, lanes):
    """They are the same at all points, and so are not repeated."""
    return turn * len(lanes) + lanes[(slice(None), *[slice(1)] * (lanes.ndim - 1))]


def _last_turn(count, lanes):
    return np.ceil(np.max(count) / len(lanes)) - 1.0


def _added_lanes(record, lanes):
    return record._make(_sum_over_rows(field, lanes).T for field in record)


def _greatest_lanes(record, lanes):
    return record._make(np.broadcast_to(field, lanes.shape).max(axis=0) for field in record)


def _sum_over_rows(term, column):
    """NumPy sums in pairs only along a contiguous axis."""
    terms = np.broadcast_arrays(term, column)[0]
    return np.ascontiguousarray(terms.T).sum(axis=-1)


def _steps(first, last):
    first = np.float64(first) if isinstance(first, float) else first.min()
    last = last if isinstance(last, float) else last.max()
    while first <= last:
        yield first
        first = first + 1.0


_real = np.float64


_truth = np.bool_
