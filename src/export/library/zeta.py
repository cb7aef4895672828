"""Riemann's zeta function and its derivatives."""

from gamma import gamma_positive, sin_pi
from polygamma import power_sum_tail, whole_power
from primitives import log, min, pi, steps

# The sum of f(k) over k > 20 is the integral of f from 20.5 on, plus these weights times
# f(21) - f(20), f(22) - f(19), and so on. That is exact for polynomials up to degree 18.
END_WEIGHTS = (
    0.06025467843589895,
    -0.008879464287247684,
    0.0022339702737071043,
    -0.0005886574796138414,
    0.0001389889139374973,
    -2.679208130878693e-05,
    3.854293461790029e-06,
    -3.629467628968041e-07,
    1.6655098323899828e-08,
)


def zeta_sum(s: float, from_pole: float) -> float:
    """zeta(s) for s >= 0, where from_pole is s - 1 (DLMF 25.2.9)."""
    # Beyond 400 the power is zero, and the tail must not overflow.
    total: float = 10.0**-s * (10.0 / from_pole + power_sum_tail(min(s, 400.0), 0.1))
    for k in steps(1.0, 8.0):
        total = total + (10.0 - k) ** -s
    return total + 1.0


def zeta_negative(s: float) -> float:
    """zeta(s) for s < 0, by reflection (DLMF 25.4.2)."""
    factor: float = (2.0 * pi) ** s * sin_pi(0.5 * s) / pi
    return factor * gamma_positive(1.0 - s) * zeta_sum(1.0 - s, -s)


def zeta(s: float) -> float:
    """Riemann's zeta function."""
    return zeta_sum(s, s - 1.0) if s >= 0.0 else zeta_negative(s)


def zeta_term(n: float, s: float, k: float) -> float:
    """The n-th derivative of k^-s in s, for a whole n >= 1."""
    power: float = k**-s
    return whole_power(-log(k), n) * power


def zeta_derivative(n: float, s: float) -> float:
    """The n-th derivative of zeta, for a whole n >= 1."""
    # The integral of the terms from 20.5 on, by parts.
    boundary: float = 20.5 * 20.5**-s
    total = boundary / (s - 1.0)
    for j in steps(1.0, n):
        boundary = -log(20.5) * boundary
        total = (boundary - j * total) / (s - 1.0)

    inner = 20.0
    for c in END_WEIGHTS:
        outer = 41.0 - inner
        total = total + c * zeta_term(n, s, outer) + (1.0 - c) * zeta_term(n, s, inner)
        inner = inner - 1.0
    for k in steps(1.0, 10.0):
        total = total + zeta_term(n, s, 12.0 - k)
    return total
