"""The regularised incomplete gamma and beta functions.

Each is a tail's leading factor over a continued fraction, which Lentz's method evaluates. Near the mean that takes about
ten times the cube root of the smaller shape in turns, so shapes beyond a few million give NaN there.
"""

from gamma import binet, lgamma1p, log_rising
from primitives import abs, exp, expm1, log, log1p, nan, pi, sqrt, steps

# A continued fraction has converged when a turn changes it by no more than rounding does.
SETTLED = 2.3e-16


def poisson_peak(a: float) -> float:
    """a^a exp(-a) / Gamma(a + 1), for a > 0."""
    return exp(a * log(a) - a - lgamma1p(a)) if a < 1.0 else exp(-binet(a)) / sqrt(2.0 * pi * a)


def poisson_deviance(a: float, ratio: float, gap: float) -> float:
    """a log(a/x) - (a - x), given a/x and a - x. Near x = a it is a series for atanh."""
    v = gap / (2.0 * a - gap)
    square = v * v
    series = 0.0
    for k in steps(0.0, 16.0):
        series = (series + 1.0 / (35.0 - 2.0 * k)) * square
    return v * (gap + 2.0 * a * series) if 0.5 < ratio < 2.0 else a * log(ratio) - gap


def lower_fraction(a: float, x: float, bx: float, gap: float) -> float:
    """The tail of I_x(a, b) over its first term, where bx = b x and gap = a - (a + b) x.

    It is the even part of DLMF 8.17.22. With x = 0 it serves P(a, bx) too.
    """
    value = a * (gap + 1.0) / (a + 1.0)
    upper = value
    lower = 0.0
    change = 1.0
    for m in steps(1.0, 1500.0):
        rising = a + (m - 1.0)
        odd = rising + m
        shared = m * (bx - m * x) / odd
        numerator = shared * (rising / odd) * (rising * x + bx)
        denominator = m + shared + (a + m) / (odd + 2.0) * (gap + 1.0 + m * (2.0 - x))

        upper = denominator + numerator / upper
        lower = 1.0 / (denominator + numerator * lower)
        ratio = upper * lower if change > SETTLED else 1.0
        value = value * ratio
        change = abs(ratio - 1.0)
        if not change > SETTLED:
            break
    return a / value if change <= SETTLED else nan


def upper_fraction(a: float, x: float) -> float:
    """Gamma(a, x) over x^a exp(-x), by the even part of DLMF 8.9.2."""
    value = (x - a) + 1.0
    upper = value
    lower = 0.0
    change = 1.0
    for m in steps(1.0, 1500.0):
        numerator = m * (a - m)
        denominator = (x - a) + (2.0 * m + 1.0)

        upper = denominator + numerator / upper
        lower = 1.0 / (denominator + numerator * lower)
        ratio = upper * lower if change > SETTLED else 1.0
        value = value * ratio
        change = abs(ratio - 1.0)
        if not change > SETTLED:
            break
    return 1.0 / value if change <= SETTLED else nan


def gamma_p(a: float, x: float) -> float:
    """P(a, x), the regularised lower incomplete gamma function."""
    front = poisson_peak(a) * exp(-poisson_deviance(a, a / x, a - x))
    is_left = x < a + 0.75
    left = x if is_left else 0.0
    right = 2.0 * a + 50.0 if is_left else x
    return front * lower_fraction(a, 0.0, left, a - left) if is_left else 1.0 - front * a * upper_fraction(a, right)


def beta_tail(a: float, b: float, x: float, y: float) -> float:
    """I_x(a, b) for x below (a + 1)/(a + b + 2), where y = 1 - x."""
    total = a + b
    gap = a * y - b * x
    deviance = poisson_deviance(a, a / total / x, gap) + poisson_deviance(b, b / total / y, -gap)
    peak = poisson_peak(a) * poisson_peak(b) / poisson_peak(total) * (b / total)
    return peak * exp(-deviance) * lower_fraction(a, x, b * x, gap)


def beta_tail_complement(a: float, b: float, x: float) -> float:
    """1 - I_x(a, b) for a < 1 and x below (a + 1)/(a + b + 2), by DLMF 8.17.7."""
    term = 1.0
    series = 0.0
    for k in steps(1.0, 100.0):
        term = term * x * (k - b) / k
        series = series + term / (a + k)
        if not abs(term) > 1e-17:
            break
    return -expm1(a * log(x) + log_rising(b, a) - lgamma1p(a) + log1p(a * series))


def beta_inc(a: float, b: float, x: float) -> float:
    """I_x(a, b), the regularised incomplete beta function."""
    y = 1.0 - x
    is_left = x * (b + 1.0) < y * (a + 1.0)
    first = a if is_left else b
    second = b if is_left else a
    tail = beta_tail(first, second, x if is_left else y, y if is_left else x)

    # A small shape puts nearly all the mass in the tail, so that 1 - tail would cancel.
    cancels = not is_left and b < 0.25
    return beta_tail_complement(b, a, y if cancels else 0.0) if cancels else (tail if is_left else 1.0 - tail)
