"""Derivatives in the orders and parameters of the higher functions, up to the third."""

from hypergeometric import NEGLIGIBLE_TERM
from orders import bell
from polygamma import whole_power
from primitives import abs, exp, log, log1p, max, min, nan, steps
from zeta import END_WEIGHTS, zeta_term


def expint_moment(n: float, order: float, x: float, shift: float) -> float:
    """The integral of (-shift - log(1 + t))^n exp(-x t) / (1 + t)^order, by the trapezoidal rule in log(t)."""
    unit = 1.0 / (x + max(order, 0.0) + 1.0)
    total = 0.0
    decay = 0.0
    for k in steps(0.0, 800.0):
        t = unit * exp((k - 320.0) / 8.0)
        height = log1p(t)
        decay = x * t
        total = total + whole_power(-shift - height, n) * t * exp(-decay - order * height)
        if not decay < 90.0:
            break
    return total / 8.0 if decay >= 90.0 else nan


def scaled_expint_in_order(n: float, order: float, x: float) -> float:
    """The n-th derivative of exp(x) E(order, x) in the order."""
    return expint_moment(n, order, x, 0.0)


def hurwitz_zeta_in_order(n: float, s: float, a: float) -> float:
    """The n-th derivative of zeta(s, a) in s."""
    # The integral of the terms from the twentieth and a half on, by parts.
    end = a + 19.5
    boundary: float = end ** (1.0 - s)
    total = boundary / (s - 1.0)
    for j in steps(1.0, n):
        boundary = -log(end) * boundary
        total = (boundary - j * total) / (s - 1.0)

    inner = 19.0
    for c in END_WEIGHTS:
        total = total + c * zeta_term(n, s, a + (39.0 - inner)) + (1.0 - c) * zeta_term(n, s, a + inner)
        inner = inner - 1.0
    for k in steps(1.0, 11.0):
        total = total + zeta_term(n, s, a + (11.0 - k))
    return total


def polylog_in_order(n: float, s: float, x: float) -> float:
    """The n-th derivative of Li_s(x) in s, for 0 < x < 1."""
    total: float = x**20.5 * 20.5 ** (1.0 - s) * expint_moment(n, s, -20.5 * log(x), log(20.5))
    inner = 20.0
    for c in END_WEIGHTS:
        outer = 41.0 - inner
        total = total + c * x**outer * zeta_term(n, s, outer) + (1.0 - c) * x**inner * zeta_term(n, s, inner)
        inner = inner - 1.0
    for k in steps(1.0, 10.0):
        total = total + x ** (12.0 - k) * zeta_term(n, s, 12.0 - k)
    return total


def rising_bell(n: float, first: float, second: float, third: float) -> float:
    """The n-th derivative of a product over its value, given the first three derivatives of its logarithm."""
    return 1.0 if n == 0.0 else bell(n, first, second, third, 0.0)


def hypergeometric_in_parameters(
    in_a: float, in_b: float, in_c: float, a: float, b: float, c: float, x: float, uppers: float
) -> float:
    """A derivative of 2F1(a, b; c; x), or of 1F1(b; c; x) if uppers is 1. For a negative x, c - b replaces b."""
    is_confluent = uppers == 1.0
    is_moved = x < 0.0
    upper = c - b if is_moved else b
    gap = 1.0 if is_confluent else 1.0 - min(x, 0.0)
    size = abs(x) / gap
    unsettled_confluent = 1.0 if size * max(upper, size) < 5e5 else nan
    unsettled_gauss = 1.0 if size < 0.996 and a + upper < 700.0 * (1.0 - size) else nan
    unsettled = unsettled_confluent if is_confluent else unsettled_gauss

    # The derivatives of a term's logarithm, in a, in the upper parameter and in c.
    a1 = -log(gap)
    a2 = 0.0
    a3 = 0.0
    u1 = 0.0
    u2 = 0.0
    u3 = 0.0
    c1 = 0.0
    c2 = 0.0
    c3 = 0.0

    term = 1.0
    total = 0.0
    weighted = 0.0
    rest = unsettled
    for k in steps(0.0, 20000.0):
        # Once c - b is the upper parameter, each differentiation in c acts on that or on the lower one.
        weight = 1.0
        moved = 0.0
        for j in steps(0.0, in_c):
            moved = moved + weight * rising_bell(in_b + j, u1, u2, u3) * rising_bell(in_c - j, c1, c2, c3)
            weight = weight * (in_c - j) / (j + 1.0) if is_moved else 0.0
        weighted = weighted + term * moved * rising_bell(in_a, a1, a2, a3)
        total = total + term

        over_a = 1.0 / (a + k)
        a1 = a1 + over_a
        a2 = a2 - over_a * over_a
        a3 = a3 + 2.0 * over_a * over_a * over_a
        over_upper = 1.0 / (upper + k)
        u1 = u1 + over_upper
        u2 = u2 - over_upper * over_upper
        u3 = u3 + 2.0 * over_upper * over_upper * over_upper
        over_c = 1.0 / (c + k)
        c1 = c1 - over_c
        c2 = c2 + over_c * over_c
        c3 = c3 - 2.0 * over_c * over_c * over_c

        term = term * ((1.0 if is_confluent else a + k) * over_c * (upper + k) / (k + 1.0) * size)
        falls_at = size * (max(upper, 1.0) + k + 1.0) / (c + k) if is_confluent else size * (k + a + upper)
        rest = term / total if k > falls_at else unsettled
        if not rest > NEGLIGIBLE_TERM:
            break

    front: float = exp(min(x, 0.0)) if is_confluent else gap**-a
    side = -1.0 if is_moved and (in_b == 1.0 or in_b == 3.0) else 1.0
    return side * front * weighted if rest <= NEGLIGIBLE_TERM else nan


def hyp1f1_in_parameters(in_a: float, in_b: float, a: float, b: float, x: float) -> float:
    """A derivative of 1F1(a; b; x), taken so many times in a and in b."""
    return hypergeometric_in_parameters(0.0, in_a, in_b, 1.0, a, b, x, 1.0)


def hyp2f1_in_parameters(in_a: float, in_b: float, in_c: float, a: float, b: float, c: float, x: float) -> float:
    """A derivative of 2F1(a, b; c; x), taken so many times in a, in b and in c."""
    in_greater = in_a if a >= b else in_b
    return hypergeometric_in_parameters(in_greater, in_a + in_b - in_greater, in_c, max(a, b), min(a, b), c, x, 2.0)
