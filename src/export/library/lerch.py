"""Hurwitz's zeta function and the polylogarithm."""

from expint import scaled_expint
from polygamma import power_sum_tail
from primitives import abs, log, steps
from zeta import END_WEIGHTS


def hurwitz_zeta(s: float, a: float) -> float:
    """zeta(s, a) for s > 1 and a > 0 (DLMF 25.11.5)."""
    z = a + 10.0
    total: float = z ** (1.0 - s) * (1.0 / (s - 1.0) + power_sum_tail(s, 1.0 / z) / z)
    for k in steps(1.0, 10.0):
        total = total + (a + (10.0 - k)) ** -s
    return total


def polylog_term(s: float, x: float, k: float) -> float:
    """x^(k - 1) / k^s."""
    term: float = x ** (k - 1.0) * k**-s
    return term


def polylog_positive(s: float, x: float) -> float:
    """Li_s(x) / x for 0 < x < 1: the first terms, and the integral of the rest with corrections at its end."""
    total = polylog_term(s, x, 20.5) * 20.5 * scaled_expint(s, -20.5 * log(x))
    inner = 20.0
    for c in END_WEIGHTS:
        total = total + c * polylog_term(s, x, 41.0 - inner) + (1.0 - c) * polylog_term(s, x, inner)
        inner = inner - 1.0
    for k in steps(1.0, 11.0):
        total = total + polylog_term(s, x, 12.0 - k)
    return total


def polylog_alternating(s: float, y: float) -> float:
    """Li_s(-y) / -y for s >= 0 and 0 <= y <= 1, by the acceleration of Cohen, Rodriguez Villegas and Zagier."""
    # The Chebyshev polynomial of degree 22, at 3.
    whole = 34761632124320657.0
    coefficient = -1.0
    weight = -whole
    power = 1.0
    total = 0.0
    for k in steps(0.0, 21.0):
        weight = coefficient - weight
        total = total + weight * power * (k + 1.0) ** -s
        coefficient = coefficient * (k + 22.0) * (k - 22.0) / ((k + 0.5) * (k + 1.0))
        power = power * y
    return total / whole


def polylog(s: float, x: float) -> float:
    """Li_s(x), for -1 <= x < 1."""
    is_positive = x > 0.0
    right = polylog_positive(s, x if is_positive else 0.5)
    return x * (right if is_positive else polylog_alternating(s, abs(x)))
