"""The modified Bessel functions of any real order.

Far out they have Hankel's expansions. Elsewhere each is its value at a saddle point times an integral through that
point, which the trapezoidal rule gives to full precision. For a small order and argument, I has its power series.
"""

from gamma import gamma_positive, lgamma1p, lgamma_over_zeros, lgamma_positive, sin_pi
from primitives import (
    abs,
    asinh,
    cos,
    exp,
    expm1,
    floor,
    log,
    log1p,
    max,
    nan,
    pi,
    sin,
    sqrt,
    steps,
)

# From here on, a part of I of relative size exp(-2x) may be left out.
BESSEL_FAR = 20.0


def hankel(order: float, x: float) -> float:
    """Hankel's series for K at x, or for I at -x, where |x| >= 20 + order^2 (DLMF 10.40)."""
    step = 0.5 / x
    term = 1.0
    total = 0.0
    for k in steps(1.0, 36.0):
        term = term * step * ((order - (k - 0.5)) * (order + (k - 0.5)) / k)
        total = total + term
        if not abs(term) > 2e-17:
            break
    return 1.0 + total


def scaled_besseli_far(order: float, x: float) -> float:
    """I(order, x) exp(-x), for x >= 20 + order^2."""
    return hankel(order, -x) / sqrt(2.0 * pi) / sqrt(x)


def scaled_besselk_far(order: float, x: float) -> float:
    """K(order, x) exp(x), for x >= 20 + order^2."""
    return hankel(order, x) * sqrt(0.5 * pi) / sqrt(x)


def besseli_series(order: float, x: float) -> float:
    """The power series of I over its first term, for |x| < 20 and order > -1 (DLMF 10.25.2)."""
    square = 0.25 * x * x if abs(x) < BESSEL_FAR else 0.0
    term = 1.0
    total = 1.0
    for k in steps(1.0, 40.0):
        term = term * square / (k * (order + k))
        total = total + term
        if not term > 2e-17 * total:
            break
    return total


def scaled_besseli_0_or_1(order: float, x: float) -> float:
    """I(order, x) exp(-|x|), for the orders 0 and 1."""
    size = abs(x)
    return (
        besseli_series(order, x) * exp(-size) * (1.0 if order == 0.0 else 0.5 * x)
        if size < BESSEL_FAR
        else scaled_besseli_far(order, size) * (1.0 if order == 0.0 else x / size)
    )


def log_besseli_0_or_1(order: float, x: float) -> float:
    """log(I(order, x)), for the orders 0 and 1."""
    return log(scaled_besseli_0_or_1(order, x)) + abs(x)


def saddle_exponent(order: float, x: float) -> float:
    """The greatest value of order t - x (cosh(t) - 1)."""
    radius = sqrt(order * order + x * x)
    return order * (asinh(order / x) - order / (radius + x))


def saddle_height(order: float, x: float) -> float:
    """exp(saddle_exponent(order, x)). For small x, a power has the smaller error."""
    radius = sqrt(order * order + x * x)
    base = (order + radius) / x * exp(-order / (radius + x))
    return base**order if x < order else exp(saddle_exponent(order, x))


def besseli_integral(order: float, x: float) -> float:
    """I(order, x) exp(-x) times the saddle's height, where the order or x is 20 or more.

    It is DLMF 10.32.12, on the vertical line through the saddle.
    """
    radius = sqrt(order * order + x * x)
    step = 0.6 / sqrt(radius)
    total = 0.5
    for k in steps(1.0, 20.0):
        angle = k * step
        half_sine = sin(0.5 * angle)
        envelope = exp(-2.0 * radius * half_sine * half_sine)
        total = total + envelope * cos(order * (angle - sin(angle)))
    return total * step / pi


def besselk_integral(order: float, x: float) -> float:
    """K(order, x) exp(x) over the saddle's height, by DLMF 10.32.9 about the saddle."""
    radius = sqrt(order * order + x * x)
    step = 1.0 / sqrt(20.0 + 2.2 * radius)
    weight = 0.5 * x * x / (radius + order)
    total = 1.0
    for k in steps(1.0, 400.0):
        t = k * step
        rise = expm1(t)
        fall = rise / (1.0 + rise)
        shared = -weight * rise * fall
        left = exp(shared - order * (t - fall))
        total = total + (left + exp(shared - order * (rise - t)))
        if not left > 1e-17:
            break
    return 0.5 * step * total


def besselk_tiny(order: float, x: float) -> float:
    """K(order, x) for x < 1e-9 and 0 <= order < 1/2, from two leading terms (DLMF 10.27.4)."""
    # K is even in its order, so a tiny one stands in for zero.
    nu = max(order, 1e-20)
    log_gamma_less = -nu * (1.0 - nu) * lgamma_over_zeros(1.0 - nu) - log1p(-nu)
    log_ratio = log_gamma_less - lgamma1p(nu) + 2.0 * nu * log(0.5 * x)
    power: float = (0.5 * x) ** -nu
    return -0.5 * power * exp(lgamma1p(nu)) * expm1(log_ratio) / nu


def scaled_besselk(order: float, x: float) -> float:
    """K(order, x) exp(x), for x > 0."""
    nu = abs(order)
    return (
        scaled_besselk_far(nu, x)
        if x >= BESSEL_FAR + nu * nu
        else besselk_tiny(nu, x) * exp(x)
        if x < 1e-9 and nu < 0.5
        else besselk_integral(nu, x) * saddle_height(nu, x)
    )


def log_besselk(order: float, x: float) -> float:
    """log(K(order, x)), for x > 0."""
    nu = abs(order)
    return (
        log(scaled_besselk_far(nu, x)) - x
        if x >= BESSEL_FAR + nu * nu
        else log(besselk_tiny(nu, x))
        if x < 1e-9 and nu < 0.5
        else log(besselk_integral(nu, x)) + saddle_exponent(nu, x) - x
    )


def scaled_besseli_near(order: float, x: float) -> float:
    """I(order, x) exp(-x), for x < 20 and an order between -1 and 20."""
    # Adding 1 to a larger order would round it.
    factorial = gamma_positive(order + 1.0 if order < 1.0 else order) * max(order, 1.0)
    power: float = (0.5 * x) ** order
    return besseli_series(order, x) * exp(-x) * power / factorial


def scaled_besseli_plain(order: float, x: float) -> float:
    """I(order, x) exp(-x), for order > -1 and x >= 0."""
    return (
        scaled_besseli_near(order, x)
        if x < BESSEL_FAR and order < BESSEL_FAR
        else scaled_besseli_far(order, x)
        if x >= BESSEL_FAR + order * order
        else besseli_integral(abs(order), x) / saddle_height(abs(order), x)
    )


def scaled_besseli(order: float, x: float) -> float:
    """I(order, x) exp(-|x|). A negative x needs a whole order."""
    is_whole = order == floor(order)
    nu = order if order > -1.0 else -order
    plain = scaled_besseli_plain(nu, x if x >= 0.0 else -x)
    mirrored = (plain if nu == 2.0 * floor(0.5 * nu) else -plain) if is_whole else nan

    # The reflection in the order is DLMF 10.27.2.
    reflection = (
        2.0 / pi * sin_pi(nu) * (scaled_besselk(nu, x) * exp(-x) * exp(-x)) if order < -1.0 and not is_whole else 0.0
    )
    return plain + reflection if x >= 0.0 else mirrored


def log_besseli(order: float, x: float) -> float:
    """log(I(order, x)), for x > 0 and an order that is whole or above -1."""
    nu = order if order > -1.0 else (-order if order == floor(order) else nan)
    return (
        log(besseli_series(nu, x)) + nu * log(0.5 * x) - lgamma_positive(nu + 1.0)
        if x < BESSEL_FAR and nu < BESSEL_FAR
        else log(scaled_besseli_far(nu, x)) + x
        if x >= BESSEL_FAR + nu * nu
        else log(besseli_integral(abs(nu), x)) - saddle_exponent(nu, x) + x
    )
