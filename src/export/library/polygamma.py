"""The derivatives of log Gamma. The rational functions are fitted as in gamma.py."""

from gamma import sin_pi
from primitives import floor, log, log1p, pi, steps, tan

DIGAMMA_ABOVE = (
    0.08257167527759111,
    1.0046162706159254,
    2.7974708156754278,
    3.9332025876665955,
    3.2338057963483733,
    1.667219567460182,
    0.5017467410194812,
    0.08333333333333341,
)
DIGAMMA_BELOW = (
    0.17299461411668612,
    3.1386766742187993,
    16.06398603653814,
    37.223720993435535,
    49.161475145365706,
    39.40776565541389,
    20.106634809366415,
    6.020960892234734,
    1.0,
)
TRIGAMMA_ABOVE = (
    18.61848535563622,
    53.257492795162385,
    70.92905182559953,
    56.05569554863277,
    28.25553203671063,
    9.124889665517067,
    1.7727859777551513,
    0.16666666666666638,
)
TRIGAMMA_BELOW = (
    37.23698018486382,
    180.98883861508236,
    381.3316283492341,
    458.38686566176995,
    347.1811846695163,
    171.66053536917127,
    54.94933799344622,
    10.636715866528979,
    1.0,
)

# B(2k) / (2k)! for k = 1, 2, ..., the weights of the Euler-Maclaurin formula.
EULER_MACLAURIN = (
    1.0 / 12.0,
    -1.0 / 720.0,
    1.0 / 30240.0,
    -1.0 / 1209600.0,
    1.0 / 47900160.0,
    -691.0 / 1307674368000.0,
    1.0 / 74724249600.0,
    -3617.0 / 10670622842880000.0,
    43867.0 / 5109094217170944000.0,
)


def digamma_tail(t: float) -> float:
    """log(x) - psi(x) at x = 1/t, for t from 0 to 1."""
    above = 0.0
    for c in DIGAMMA_ABOVE:
        above = above * t + c
    below = 0.0
    for c in DIGAMMA_BELOW:
        below = below * t + c
    return t * (0.5 + t * above / below)


def digamma_rest(x: float) -> float:
    """psi(x) - log(x), for x > 0."""
    t = 1.0 / x
    return (log1p(t) - t) - digamma_tail(1.0 / (x + 1.0))


def digamma_positive(x: float) -> float:
    """psi(x), for x > 0."""
    return log(x + 1.0) - digamma_tail(1.0 / (x + 1.0)) - 1.0 / x


def digamma_negative(x: float) -> float:
    """psi(x) for x < 0, by reflection (DLMF 5.5.4)."""
    offset = x - floor(x + 0.5)
    return digamma_positive(1.0 - x) - pi / tan(pi * offset)


def digamma(x: float) -> float:
    """psi(x), the derivative of log Gamma."""
    return digamma_positive(x) if x > 0.0 else digamma_negative(x)


def trigamma_rest(x: float) -> float:
    """psi'(x) - 1/x, for x > 0."""
    t = 1.0 / (x + 1.0)
    above = 0.0
    for c in TRIGAMMA_ABOVE:
        above = above * t + c
    below = 0.0
    for c in TRIGAMMA_BELOW:
        below = below * t + c
    return t * (1.0 / x / x + t * (0.5 + t * above / below))


def trigamma(x: float) -> float:
    """psi'(x), by reflection left of 0 (DLMF 5.15.6)."""
    return trigamma_rest(x) + 1.0 / x if x > 0.0 else (pi / sin_pi(x)) ** 2.0 - trigamma_rest(1.0 - x) - 1.0 / (1.0 - x)


def whole_power(x: float, n: float) -> float:
    """x^n for a whole n >= 1, which products give faster than a general power does."""
    power = x
    for _k in steps(2.0, n):
        power = power * x
    return power


def signed_factorial(n: float) -> float:
    """(-1)^(n + 1) n!, for a whole n >= 1."""
    product = 1.0
    for k in steps(2.0, n):
        product = -k * product
    return product


def power_sum_tail(s: float, t: float) -> float:
    """The sum of (1 + k t)^-s over k >= 0, less its integral, for t <= 1/10 (DLMF 2.10.1)."""
    square = t * t
    factor = s * t
    total = 0.0
    rising = s
    for c in EULER_MACLAURIN:
        total = total + c * factor
        factor = factor * ((rising + 1.0) * (rising + 2.0)) * square
        rising = rising + 2.0
    return 0.5 + total


def power_sum(n: float, x: float) -> float:
    """The sum of (x + k)^-(n + 1) over k >= 0, for a whole n >= 1 and x > 0."""
    t = 1.0 / (x + 10.0)
    total = whole_power(t, n) * (1.0 / n + t * power_sum_tail(n + 1.0, t))
    for k in steps(0.0, 9.0):
        inverse = 1.0 / (x + (9.0 - k))
        total = total + whole_power(inverse, n) * inverse
    return total


def power_sum_negative(n: float, x: float) -> float:
    """The same sum for x < 0: its positive terms, and the negative ones as a difference."""
    whole = floor(x)
    left = power_sum(n, (whole + 1.0) - x) - power_sum(n, 1.0 - x)
    return power_sum(n, x - whole) - whole_power(-1.0, n) * left


def polygamma(n: float, x: float) -> float:
    """The n-th derivative of psi, for a whole n >= 1."""
    total = power_sum(n, x) if x > 0.0 else power_sum_negative(n, x)
    return signed_factorial(n) * total


def polygamma_rest(n: float, x: float) -> float:
    """The n-th derivative of psi less that of log, for a whole n >= 1 and x > 0."""
    far = 1.0 / (x + 10.0)
    total = n * whole_power(far, n) * far * power_sum_tail(n + 1.0, far)
    for k in steps(0.0, 9.0):
        # The term n near^(n + 1) - (near^n - far^n) is built from positive parts.
        near = 1.0 / (x + (9.0 - k))
        part = near * far
        gap = part
        term = part
        for _j in steps(2.0, n):
            part = part * far
            gap = gap * near + part
            term = term * near + gap
        total = total + term * near
        far = near
    return signed_factorial(n) / n * total
