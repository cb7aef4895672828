"""The exponential integral of any real order, and the upper incomplete gamma function."""

from incomplete import lower_fraction, poisson_deviance, poisson_peak, upper_fraction
from primitives import abs, exp, expm1, log, steps


def expint_below_one(a: float, x: float, at_one: float) -> float:
    """x^-a Gamma(a, x) for a < 1 and x <= 1, given Gamma(a, 1). The integral from x to 1 is taken term by term."""
    length = -log(x)
    outer: float = x**-a
    inner = 1.0
    total = outer * at_one
    for k in steps(0.0, 19.0):
        rate = a + k
        growth = rate * length
        is_short = abs(growth) < 1.0
        rise = inner * expm1(growth if is_short else 0.0) if is_short else outer - inner
        is_flat = abs(rate) < 1e-30
        total = total + (inner * length if is_flat else rise / (1.0 if is_flat else rate))
        outer = -outer / (k + 1.0)
        inner = -inner * x / (k + 1.0)
    return total


def scaled_upper_gamma(a: float, x: float) -> float:
    """exp(x) x^-a Gamma(a, x), for x > 0."""
    is_bulk = a >= 1.0 and x < a + 0.75
    is_small = a < 1.0 and x < 1.0
    fraction = upper_fraction(0.0 if is_bulk else a, 50.0 if is_bulk else (1.0 if is_small else x))
    small = expint_below_one(a if is_small else 0.0, x if is_small else 1.0, fraction * exp(-1.0))

    shape = a if is_bulk else 1.0
    left = x if is_bulk else 0.5
    whole = exp(poisson_deviance(shape, shape / left, shape - left)) / poisson_peak(shape)
    bulk = (whole - lower_fraction(shape, 0.0, left, shape - left)) / shape
    return bulk if is_bulk else (small * exp(x if is_small else 0.0) if is_small else fraction)


def scaled_expint(n: float, x: float) -> float:
    """exp(x) E_n(x), for x > 0."""
    return scaled_upper_gamma(1.0 - n, x)


def gamma_q(a: float, x: float) -> float:
    """Q(a, x), the regularised upper incomplete gamma function."""
    front = poisson_peak(a) * exp(-poisson_deviance(a, a / x, a - x))
    is_left = (a >= 1.0 and x < a + 0.75) or x < 1e-300
    left = x if is_left else 0.0
    right = 2.0 * a + 50.0 if is_left else x
    lower = lower_fraction(a, 0.0, left, a - left)
    return 1.0 - front * lower if is_left else front * a * scaled_upper_gamma(a, right)
