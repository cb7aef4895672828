"""The gamma function and its logarithm. DLMF is the NIST Digital Library of Mathematical Functions.

Each pair of tuples holds a rational function, highest power first. It was fitted by weighted least squares at Chebyshev
points, in 60 digits, and adds less than one rounding to the error of the function that uses it.
"""

from primitives import abs, exp, floor, log, log1p, max, nan, pi, sin, sqrt

LGAMMA_ABOVE = (
    1.3093068075342617e-06,
    0.0006006177097760993,
    0.019031697337951726,
    0.18954846747544501,
    0.8106057297615124,
    1.6560123389352925,
    1.5914460946821498,
    0.5772156649015329,
)
LGAMMA_BELOW = (
    0.00015494925364763196,
    0.008039596060280605,
    0.12063035388398113,
    0.7699983548042387,
    2.4259806839386058,
    3.9516715920151535,
    3.1819951794240535,
    1.0,
)
BINET_ABOVE = (
    0.0009577149669182807,
    0.1399113031357498,
    1.553151423285688,
    5.297503298229311,
    9.229894715752112,
    9.57279865358438,
    6.276526733788394,
    2.620033098475153,
    0.657013479111826,
    0.08333333333333333,
)
BINET_BELOW = (
    0.11754981299209187,
    3.0278836932689503,
    21.747732809116556,
    67.14120644844687,
    113.20302015352546,
    115.91318438590372,
    75.58112619706418,
    31.473730515035637,
    7.884161749341909,
    1.0,
)


def sin_pi(x: float) -> float:
    """sin(pi x), which keeps its digits beside each whole number."""
    whole = floor(x + 0.5)
    sine = sin(pi * (x - whole))
    return sine if whole == 2.0 * floor(0.5 * whole) else -sine


def lgamma_over_zeros(x: float) -> float:
    """log Gamma(1 + x) / (x (x - 1)), for x from 0 to 2."""
    above = 0.0
    for c in LGAMMA_ABOVE:
        above = above * x + c
    below = 0.0
    for c in LGAMMA_BELOW:
        below = below * x + c
    return above / below


def lgamma1p(x: float) -> float:
    """log Gamma(1 + x), for x from 0 to 2."""
    return x * (x - 1.0) * lgamma_over_zeros(x)


def binet(x: float) -> float:
    """log Gamma(x) less Stirling's formula, for x >= 1."""
    t = 1.0 / x
    above = 0.0
    for c in BINET_ABOVE:
        above = above * t + c
    below = 0.0
    for c in BINET_BELOW:
        below = below * t + c
    return t * above / below


def lgamma_rest(x: float) -> float:
    """log Gamma(x) - (x - 1/2) log(x) + x - log(2 pi)/2, for x > 0."""
    step = (x + 0.5) * log1p(1.0 / x) - 1.0 if x < 1.0 else 0.0
    return step + binet(x + 1.0 if x < 1.0 else x)


def lgamma_small(x: float) -> float:
    """log Gamma(x), for x from 0 to 3."""
    return lgamma1p(x if x < 1.0 else x - 1.0) - (log(x) if x < 1.0 else 0.0)


def lgamma_positive(x: float) -> float:
    """log Gamma(x), for x > 0. The constant is (log(2 pi) - 1)/2."""
    return lgamma_small(x) if x < 3.0 else (x - 0.5) * (log(x) - 1.0) + (0.4189385332046727 + binet(x))


def lgamma(x: float) -> float:
    """log |Gamma(x)|, by reflection left of 0 (DLMF 5.5.3)."""
    return lgamma_positive(x) if x > 0.0 else log(pi / abs(sin_pi(x))) - lgamma_positive(1.0 - x)


def gamma_small(x: float) -> float:
    """Gamma(x), for x from 0 to 3."""
    shifted = exp(lgamma1p(x if x < 1.0 else x - 1.0))
    return shifted / x if x < 1.0 else shifted


def gamma_large(x: float) -> float:
    """Gamma(x), for x >= 1. The power is taken in halves, so as not to overflow early."""
    half_power: float = x ** (0.5 * x - 0.25)
    return half_power * exp(-x) * sqrt(2.0 * pi) * exp(binet(x)) * half_power


def gamma_positive(x: float) -> float:
    """Gamma(x), for x > 0."""
    return gamma_small(x) if x < 3.0 else gamma_large(x)


def gamma(x: float) -> float:
    """Gamma(x), by reflection left of 0 (DLMF 5.5.3)."""
    right = gamma_positive(abs(x))
    return right if x > 0.0 else -pi / sin_pi(x) / (x * right)


def binet_rise(x: float, shift: float) -> float:
    """binet(x + shift) - binet(x) by divided differences, for x >= 1 and shift >= 0."""
    start = 1.0 / x
    end = 1.0 / (x + shift)
    above = 0.0
    above_slope = 0.0
    for c in BINET_ABOVE:
        above_slope = above_slope * start + above
        above = above * end + c
    below = 0.0
    below_slope = 0.0
    for c in BINET_BELOW:
        below_slope = below_slope * start + below
        below = below * end + c

    at_end = above / below
    below_at_start = below + (start - end) * below_slope
    slope = (above_slope - at_end * below_slope) / below_at_start
    return -shift * end * start * (at_end + start * slope)


def log_rising(x: float, shift: float) -> float:
    """log Gamma(x + shift) - log Gamma(x), where both arguments are positive."""
    low = x if shift >= 0.0 else x + shift
    rise = shift if shift >= 0.0 else -shift
    start = low + 1.0 if low < 1.0 else low

    # The ratio must not underflow, and a smaller one would give the same quotient.
    ratio = max(rise / start, 1e-30)
    quotient = log1p(ratio) / ratio
    stirling = rise * ((1.0 - 0.5 / start) * quotient - 1.0 + log(start + rise))
    step = log1p(rise / low) if low < 1.0 else 0.0
    value = stirling + binet_rise(start, rise) - step
    return (value if shift >= 0.0 else -value) if low > 0.0 else nan
