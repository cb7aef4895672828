"""What a file for PyTorch may need beside the library."""

import functools
import math
import warnings

import torch
from differences import _on_host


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
    """The entries at each point, in float64, from the first form that accepts it."""
    devices = [x.device for x in (*arguments, *columns) if isinstance(x, torch.Tensor)]
    device = next((own for own in devices if own.type != "cpu"), "cpu" if devices else None)
    arguments = [torch.as_tensor(x, dtype=torch.float64, device=device) for x in arguments]
    columns = [torch.as_tensor(x, dtype=torch.float64, device=device) for x in columns]
    if len({column.shape[-1] for column in columns}) > 1:
        raise ValueError("the columns differ in length")

    points = torch.broadcast_shapes(*(x.shape for x in arguments), *(x.shape[:-1] for x in columns))
    inputs = [x.expand(points) for x in arguments] + [x.expand(*points, -1) for x in columns]
    entries = functools.partial(_entries, conditions, support, forms, extended, max(layout) + 1)
    out = _Derivative.apply(functools.partial(entries, len(arguments)), *inputs)
    return out[..., list(layout)].reshape(points + shape)


class _Derivative(torch.autograd.Function):
    """Each partial derivative is found in forward mode, which drops a NaN that is not chosen."""

    @staticmethod
    def forward(entries, *inputs):
        return entries(inputs)

    @staticmethod
    def setup_context(ctx, inputs, output):
        ctx.entries = inputs[0]
        ctx.set_materialize_grads(False)
        ctx.save_for_backward(*inputs[1:])
        ctx.save_for_forward(*inputs[1:])

    @staticmethod
    def partial(ctx, place):
        orders = (*ctx.entries.keywords.get("orders", ()), place)
        return _Derivative.apply(functools.partial(ctx.entries, orders=orders), *ctx.saved_tensors)

    @staticmethod
    def backward(ctx, weights):
        gradients = [None] * len(ctx.needs_input_grad)
        for place, is_needed in enumerate(ctx.needs_input_grad[1:]):
            if is_needed and weights is not None:
                gradients[place + 1] = (weights * _Derivative.partial(ctx, place)).sum(-1)
        return tuple(gradients)

    @staticmethod
    def jvp(ctx, _, *tangents):
        moved = [(place, x) for place, x in enumerate(tangents) if x is not None]
        return sum(_Derivative.partial(ctx, place) * x[..., None] for place, x in moved)

    @staticmethod
    def vmap(info, axes, entries, *inputs):
        def batched(x, axis):
            return x.expand(info.batch_size, *x.shape) if axis is None else x.movedim(axis, 0)

        return _Derivative.apply(entries, *map(batched, inputs, axes[1:])), 0


def _entries(conditions, support, forms, extended, count, arity, inputs, orders=()):
    """The distinct entries, differentiated in each argument that `orders` lists."""
    if any(place >= arity for place in orders):
        raise TypeError("there are no derivatives in the columns")
    points = inputs[0].shape
    size = points.numel()
    inputs = [x.detach().reshape(size, *x.shape[len(points) :]).movedim(0, -1) for x in inputs]
    out = inputs[0].new_full((size, count), math.nan)
    left = torch.arange(size, device=out.device)

    def at_points_left():
        return [x[..., left] for x in inputs]

    def stacked(entries):
        return torch.stack([_real(x).to(out.device).expand(len(left)) for x in entries], dim=-1)

    def stacked_entries(form, *inputs):
        return stacked(form(*inputs)[1])

    if conditions:
        left = left[conditions(*at_points_left()).expand(len(left))]
    if support:
        out[left] = 0.0 if orders else -math.inf
        left = left[support(*at_points_left()).expand(len(left))]
        out[left] = math.nan
    for form in forms:
        if len(left):
            accepted, entries = form(*at_points_left())
            accepted = accepted.expand(len(left))
            if orders:
                function = functools.partial(stacked_entries, form)
                entries = functools.reduce(_partial, orders, function)(*at_points_left())
            else:
                entries = stacked(entries)
            out[left[accepted]] = entries[accepted]
            left = left[~accepted]
    for point in left.tolist() if extended else ():
        own = [x[..., point].tolist() for x in inputs]
        out[point] = out.new_tensor(_on_host(extended, orders, own, count))
    return out.reshape(*points, count)


def _partial(function, place):
    def derivative(*inputs):
        def along(x):
            return function(*inputs[:place], x, *inputs[place + 1 :])

        return torch.func.jvp(along, (inputs[place],), (torch.ones_like(inputs[place]),))[1]

    _start_forward_mode()
    return derivative


@functools.cache
def _start_forward_mode():
    """On its first use, PyTorch warns of its own internals."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        torch.func.jvp(torch.neg, (_real(0.0),), (_real(1.0),))


def _where(test, yes, no):
    """An arm that is a function is called only if some element takes it."""
    yes = (yes() if test.any() else 0.0) if callable(yes) else yes
    no = (0.0 if test.all() else no()) if callable(no) else no
    return torch.where(test, _real(yes), _real(no))


def _all(test):
    return bool(test.all())


def _lanes(count, *arguments):
    """0, 1, 2, ... along a new first axis, for as many of `count` nodes as are taken at once."""
    points = torch.broadcast_shapes(*(x.shape for x in arguments))
    width = min(int(count), 2 ** max(16 - (points.numel() - 1).bit_length(), 0))
    lanes = torch.arange(width, dtype=torch.float64, device=(*arguments, count)[0].device)
    return lanes.reshape(-1, *[1] * len(points)).expand(width, *points)


def _lane_indices(turn, lanes):
    """They are the same at all points, and so are not repeated."""
    return turn * len(lanes) + lanes[(slice(None), *[slice(1)] * (lanes.ndim - 1))]


def _last_turn(count, lanes):
    return torch.ceil(count.max() / len(lanes)) - 1.0


def _added_lanes(record, lanes):
    return record._make(_sum_over_rows(field, lanes) for field in record)


def _greatest_lanes(record, lanes):
    return record._make(field.to(lanes.device).expand(lanes.shape).amax(dim=0) for field in record)


def _sum_over_rows(term, column):
    return term.to(column.device).expand(column.shape).sum(dim=0)


def _steps(first, last):
    first, last = _real(first).min().item(), _real(last).max().item()
    return (_real(first + turn) for turn in range(math.floor(last - first) + 1))


def _real(x):
    return x if isinstance(x, torch.Tensor) else torch.tensor(x, dtype=torch.float64)


_truth = torch.tensor
