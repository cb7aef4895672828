"""The hypergeometric functions, where a transformation leaves a series of positive terms."""

from primitives import abs, exp, max, min, nan, steps

# A series has converged when its terms fall, and one is less than this share of the sum.
NEGLIGIBLE_TERM = 1e-19


def hyp1f1(a: float, b: float, x: float) -> float:
    """1F1(a; b; x), by Kummer's transformation if x is negative (DLMF 13.2.39)."""
    upper = b - a if x < 0.0 else a
    size = abs(x)
    term = 1.0
    total = 1.0
    # A series that would be too long is given up at once.
    unsettled = 1.0 if size * max(upper, size) < 5e5 else nan
    rest = unsettled
    for k in steps(0.0, 3000.0):
        term = term * ((upper + k) / (b + k) * size / (k + 1.0))
        total = total + term
        rest = term / total if (k + 2.0) * (b + k) > size * (max(upper, 1.0) + k + 1.0) else unsettled
        if not rest > NEGLIGIBLE_TERM:
            break
    return total * exp(min(x, 0.0)) if rest <= NEGLIGIBLE_TERM else nan


def hyp2f1(a: float, b: float, c: float, x: float) -> float:
    """2F1(a, b; c; x), by Pfaff's transformation if x is negative (DLMF 15.8.1)."""
    first = max(a, b)
    second = c - min(a, b) if x < 0.0 else min(a, b)
    gap = 1.0 - min(x, 0.0)
    size = abs(x) / gap
    term = 1.0
    total = 1.0
    unsettled = 1.0 if size < 0.996 and first + second < 700.0 * (1.0 - size) else nan
    rest = unsettled
    for k in steps(0.0, 20000.0):
        term = term * ((first + k) / (c + k) * (second + k) / (k + 1.0) * size)
        total = total + term
        rest = term / total if k * (1.0 - size) > size * (first + second) else unsettled
        if not rest > NEGLIGIBLE_TERM:
            break
    front: float = gap**-first
    return total * front if rest <= NEGLIGIBLE_TERM else nan
