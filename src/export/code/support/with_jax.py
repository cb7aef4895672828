"""What a file for JAX may need beside the library."""

import functools

import jax
import jax.numpy as np
import numpy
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
    lazily=False,
):
    """The entries at each point, from the first form that accepts it.

    They are computed in float64, and returned in it, except to a transformation in float32.
    If `lazily`, the later forms are not compiled until some concrete point needs them.
    """
    is_traced = any(isinstance(x, jax.core.Tracer) for x in jax.tree.leaves((arguments, columns)))
    dtype = np.result_type(float) if is_traced else np.float64
    with jax.enable_x64(True):
        arguments = [np.asarray(argument, dtype=np.float64) for argument in arguments]
        columns = [np.asarray(column, dtype=np.float64) for column in columns]
        if len({column.shape[-1] for column in columns}) > 1:
            raise ValueError("the columns differ in length")
        for tried in (forms[:1], forms) if lazily and not is_traced else (forms,):
            routine = (conditions, support, tried, extended, layout)
            out = _derivative(routine, (), arguments, columns)
            if tried is not forms and not np.isnan(out).any():
                break
        return out.reshape(out.shape[:-1] + shape).astype(dtype)


@functools.partial(jax.custom_jvp, nondiff_argnums=(0, 1))
def _derivative(routine, orders, arguments, columns):
    """The entries, differentiated in each argument that `orders` lists."""
    with jax.enable_x64(True):
        return _compiled(routine, orders, arguments, columns)


@functools.partial(_derivative.defjvp, symbolic_zeros=True)
def _derivative_jvp(routine, orders, inputs, tangents):
    """Each partial derivative is found in forward mode, which drops a NaN that is not chosen."""
    zero = jax.custom_derivatives.SymbolicZero
    if not all(isinstance(tangent, zero) for tangent in tangents[1]):
        raise TypeError("there are no derivatives in the columns")
    with jax.enable_x64(True):
        out = _derivative(routine, orders, *inputs)
        change = np.zeros_like(out)
        for place, tangent in enumerate(tangents[0]):
            if not isinstance(tangent, zero):
                partial = _derivative(routine, tuple(sorted((*orders, place))), *inputs)
                change += partial * tangent[..., None]
        return out, change


@functools.partial(jax.jit, static_argnums=(0, 1))
def _compiled(routine, orders, arguments, columns):
    conditions, support, forms, extended, layout = routine
    points = np.broadcast_shapes(*(x.shape for x in arguments), *(x.shape[:-1] for x in columns))
    inputs = [np.broadcast_to(x, points) for x in arguments]
    inputs += [np.moveaxis(np.broadcast_to(x, points + x.shape[-1:]), -1, 0) for x in columns]

    valid = np.broadcast_to(conditions(*inputs) if conditions else True, points)
    for argument in arguments:
        # XLA reads a subnormal number as 0, so only its bits show it.
        size = jax.lax.bitcast_convert_type(argument, np.int64) & (2**63 - 1)
        valid &= (size == 0) | (size >= 2**52)
    left = valid & support(*inputs) if support else valid
    out = np.where(valid & ~left, 0.0 if orders else -np.inf, np.nan)
    out = np.broadcast_to(out[..., None], (*points, max(layout) + 1)).astype(np.float64)

    def attempt(form, out, left):
        def stacked(*inputs):
            accepted, entries = form(*inputs)
            return np.stack([np.broadcast_to(x, points) for x in entries], axis=-1), left & accepted

        entries, accepted = functools.reduce(_partial, orders, stacked)(*inputs)
        return np.where(accepted[..., None], entries, out), left & ~accepted

    def attempt_on_host(out, left):
        # Doubles travel as their bits, since a callback would round them unless x64 is on.
        given = inputs[: len(arguments)] + [np.moveaxis(x, 0, -1) for x in inputs[len(arguments) :]]
        bits = [jax.lax.bitcast_convert_type(x, np.uint32) for x in [out, *given]]
        callback = functools.partial(_fill_on_host, extended, orders)
        kind = jax.ShapeDtypeStruct(bits[0].shape, np.uint32)
        filled = jax.pure_callback(callback, kind, left, *bits, vmap_method="broadcast_all")
        return jax.lax.bitcast_convert_type(filled, np.float64), left

    attempts = [functools.partial(attempt, form) for form in forms]
    for place, own in enumerate(attempts + [attempt_on_host] * bool(extended)):
        if place == 0 and forms:
            out, left = own(out, left)
        else:
            out, left = jax.lax.cond(left.any(), own, lambda *state: state, out, left)
    return out[..., np.array(layout)]


def _partial(function, place):
    """`function` gives a pair, of which only the first is differentiated."""

    def derivative(*inputs):
        def along(x):
            return function(*inputs[:place], x, *inputs[place + 1 :])

        return jax.jvp(along, [inputs[place]], [np.ones_like(inputs[place])], has_aux=True)[1:]

    return derivative


def _fill_on_host(forms, orders, left, *bits):
    out, *inputs = (numpy.array(x, order="C").view(numpy.float64)[..., 0] for x in bits)
    for index in map(tuple, numpy.argwhere(numpy.asarray(left))):
        out[index] = _on_host(forms, orders, [x[index].tolist() for x in inputs], out.shape[-1])
    return out[..., None].view(numpy.uint32)


def _loop(turn, first, last, state, arguments):
    """Runs `turn` from `first` to `last`, or until it is done with all elements."""
    points = np.broadcast_shapes(*map(np.shape, jax.tree.leaves((state, arguments))))

    def spread(state):
        return jax.tree.map(lambda x: np.broadcast_to(x, points), state)

    def step(carry):
        done, state = turn(carry[0], *carry[2])
        return carry[0] + 1.0, np.all(done), spread(state)

    def goes_on(carry):
        return (carry[0] <= np.max(last)) & ~carry[1]

    return jax.lax.while_loop(goes_on, step, (np.min(_real(0.0) + first), False, spread(state)))[2]


def _atanh(x):
    """JAX's own loses two digits."""
    return np.where(abs(x) < 0.25, np.arctanh(x), 0.5 * (_log1p(x) - _log1p(-x)))


def _log1p(x):
    """JAX's own loses two digits near -0.4."""
    return np.where(x < -0.3, np.log(1.0 + x), np.log1p(x))


def _sinh(x):
    """JAX's own loses digits at large arguments."""
    return np.where(abs(x) < 1.0, np.sinh(x), 0.5 * (np.exp(x) - np.exp(-x)))


def _cosh(x):
    """JAX's own loses digits at large arguments."""
    return 0.5 * (np.exp(x) + np.exp(-x))


def _abs(x):
    """Its derivative at 0 is 0, which suits that of a maximum at a tie."""
    return x * np.sign(x)


def _exp2(x):
    """JAX's own is not exact at whole numbers."""
    return np.power(2.0, x)


def _sum_over_rows(term, column):
    return np.broadcast_to(term, column.shape).sum(axis=0)


_real = numpy.float64


_truth = numpy.bool_
