"""The gamma and zeta functions of wide numbers, by the Euler-Maclaurin formula (DLMF 5.11, 5.15 and 25.2)."""

from extended import (
    WIDE_ONE,
    WIDE_UNKNOWN,
    WIDE_ZERO,
    Wide,
    wide,
    wide_abs,
    wide_add,
    wide_div,
    wide_is_negligible,
    wide_is_whole,
    wide_mul,
    wide_neg,
    wide_over,
    wide_sign,
    wide_sub,
    wide_times,
    wide_value,
    wide_whole_power,
    wide_widen,
)
from extended_elementary import wide_exp, wide_log, wide_pi, wide_size
from primitives import abs, floor, inf, steps

# From here on, the Bernoulli numbers below are enough for all the digits.
WIDE_LARGE = 60.0
# The numerators of B_2, B_4, ..., B_60.
WIDE_BERNOULLI = (
    1.0,
    -1.0,
    1.0,
    -1.0,
    5.0,
    -691.0,
    7.0,
    -3617.0,
    43867.0,
    -174611.0,
    854513.0,
    -236364091.0,
    8553103.0,
    -23749461029.0,
    8615841276005.0,
    -7709321041217.0,
    2577687858367.0,
    -2.631527155305348e19,
    2929993913841559.0,
    -2.6108271849644913e20,
    1.520097643918071e21,
    -2.7833269579301022e22,
    5.964511115939122e23,
    -5.609403368997818e27,
    4.9505720524107965e26,
    -8.011657181354899e29,
    2.9149963634884863e31,
    -2.4793929293132266e33,
    8.448361334888004e34,
    -1.2152331404837555e42,
)
WIDE_PRIMES = (2.0, 3.0, 5.0, 7.0, 11.0, 13.0, 17.0, 19.0, 23.0, 29.0, 31.0, 37.0, 41.0, 43.0, 47.0, 53.0, 59.0, 61.0)


def wide_euler_gamma() -> Wide:
    """The Euler-Mascheroni constant."""
    return Wide(
        1.0,
        -14186288.0,
        -7473469.0,
        4007566.0,
        -1837040.0,
        2775403.0,
        -5737549.0,
        1932078.0,
        12589324.0,
        507497.0,
        1e-68,
        0.0,
    )


def wide_bernoulli(index: float, numerator: float) -> Wide:
    """A Bernoulli number. Its denominator is the product of the primes p for which p - 1 divides the index."""
    number = wide(numerator)
    if abs(numerator) > 9e15:
        number = wide_widen(number, wide(2.3e-16 * numerator))

    denominator = 1.0
    for prime in WIDE_PRIMES:
        if prime > index + 1.0:
            break
        if index == (prime - 1.0) * floor(index / (prime - 1.0)):
            denominator *= prime
    return wide_over(wide_over(number, denominator / 2.0), 2.0)


def wide_stirling(order: float, inverse: Wide) -> Wide:
    """The sum of B_k (k + order - 1)! / ((order + 1)! k! z^k) over even k, given 1/z for a large z."""
    square = wide_mul(inverse, inverse)
    weight = wide_over(square, 2.0)
    term = WIDE_ZERO
    total = WIDE_ZERO
    k = 2.0
    for numerator in WIDE_BERNOULLI:
        total = wide_add(total, term)
        term = wide_mul(weight, wide_bernoulli(k, numerator))
        if wide_is_negligible(term, total):
            break
        weight = wide_times(wide_mul(weight, square), (k + order) * (k + order + 1.0))
        weight = wide_over(weight, (k + 1.0) * (k + 2.0))
        k += 2.0

    # The error is less than the first term that is left out.
    return wide_widen(total, term)


def wide_unreflected_lgamma(x: Wide) -> Wide:
    """log |Gamma(x)| for x > -1."""
    if wide_is_whole(x) and 1.0 <= wide_value(x) <= 2.0:
        return WIDE_ZERO

    product = WIDE_ONE
    for _step in steps(floor(wide_value(x)), WIDE_LARGE - 1.0):
        product = wide_mul(product, x)
        x = wide_add(x, WIDE_ONE)

    series = wide_add(wide_sub(wide_log(x), WIDE_ONE), wide_stirling(-1.0, wide_div(WIDE_ONE, x)))
    factor = wide_div(wide_times(wide_pi(), 2.0), wide_mul(x, wide_mul(product, product)))
    return wide_add(wide_mul(x, series), wide_over(wide_log(factor), 2.0))


def wide_fraction(x: Wide) -> Wide:
    """x less the nearest whole number, which is unknown for a huge x."""
    if not wide_size(x) < 1e15:
        return WIDE_UNKNOWN
    return wide_sub(x, wide(floor(wide_value(x) + 0.5)))


def wide_lgamma(x: Wide) -> Wide:
    """log |Gamma(x)|."""
    if wide_value(x) >= -0.5:
        return wide_unreflected_lgamma(x)

    # Gamma(x) Gamma(1 - x) changes only its sign from x to x + 1.
    near = wide_fraction(x)
    both = wide_add(wide_unreflected_lgamma(near), wide_unreflected_lgamma(wide_sub(WIDE_ONE, near)))
    return wide_sub(both, wide_unreflected_lgamma(wide_sub(WIDE_ONE, x)))


def wide_gamma(x: Wide) -> Wide:
    """Gamma(x)."""
    size = wide_exp(wide_lgamma(x))
    if x.a > 0.0:
        return size

    whole = floor(wide_value(x) + 0.5)
    size = wide_mul(size, wide_sign(wide_fraction(x)))
    return size if whole == 2.0 * floor(whole / 2.0) else wide_neg(size)


def wide_hurwitz(order: float, x: Wide) -> Wide:
    """The sum of (x + k)^-(order + 1) over k >= 0, for x > -1. At order 0 it is -digamma(x)."""
    above = WIDE_ZERO
    below = WIDE_ONE
    for _step in steps(floor(wide_value(x)), WIDE_LARGE + 3.0 * order - 1.0):
        power = wide_whole_power(x, order + 1.0)
        above = wide_add(wide_mul(above, power), below)
        below = wide_mul(below, power)
        x = wide_add(x, WIDE_ONE)

    inverse = wide_div(WIDE_ONE, x)
    integral = wide_neg(wide_log(x)) if order == 0.0 else wide_over(WIDE_ONE, order)
    series = wide_add(wide_over(inverse, 2.0), wide_times(wide_stirling(order, inverse), order + 1.0))
    rest = wide_mul(wide_add(integral, series), wide_whole_power(inverse, order))
    return wide_add(wide_div(above, below), rest)


def wide_polygamma(order: float, x: Wide) -> Wide:
    """The derivative of lgamma of order + 1."""
    if wide_value(x) >= -0.5:
        total = wide_hurwitz(order, x)
    else:
        # The values at x and 1 - x combine into a function of period 1.
        near = wide_fraction(x)
        change = wide_sub(wide_hurwitz(order, wide_sub(WIDE_ONE, x)), wide_hurwitz(order, wide_sub(WIDE_ONE, near)))
        total = wide_add(wide_hurwitz(order, near), change if order == 2.0 * floor(order / 2.0) else wide_neg(change))

    for k in steps(1.0, order):
        total = wide_times(total, -k)
    return wide_neg(total)


def wide_zeta_corrections(order: float, s: Wide, slope: Wide) -> Wide:
    """The Bernoulli terms of a derivative of zeta, of order 4 at most, over N^-s. slope is -log(N)."""
    # The derivatives in s of s (s + 1) ... (s + k - 3) N^-s, over N^-s. The product starts empty.
    d0 = WIDE_ONE
    d1 = slope
    d2 = wide_mul(d1, slope)
    d3 = wide_mul(d2, slope)
    d4 = wide_mul(d3, slope)

    total = WIDE_ZERO
    weight = wide(WIDE_LARGE)
    k = 2.0
    for numerator in WIDE_BERNOULLI:
        for offset in steps(0.0 if k == 2.0 else k - 3.0, k - 2.0):
            factor = wide_add(s, wide(offset))
            d4 = wide_add(wide_mul(d4, factor), wide_times(d3, 4.0))
            d3 = wide_add(wide_mul(d3, factor), wide_times(d2, 3.0))
            d2 = wide_add(wide_mul(d2, factor), wide_times(d1, 2.0))
            d1 = wide_add(wide_mul(d1, factor), d0)
            d0 = wide_mul(d0, factor)

        derivative = d0 if order == 0.0 else d1 if order == 1.0 else d2 if order == 2.0 else d3 if order == 3.0 else d4
        weight = wide_over(weight, k * (k - 1.0) * WIDE_LARGE * WIDE_LARGE)
        total = wide_add(total, wide_mul(wide_mul(weight, derivative), wide_bernoulli(k, numerator)))
        k += 2.0

    # A bound on the remainder within 1 of s bounds its derivatives too, by Cauchy's estimate: 4! 4 N^2 < 4e5.
    remainder = wide(4e5)
    for offset in steps(1.0, 60.0):
        remainder = wide_over(wide_mul(remainder, wide_add(wide_abs(s), wide(offset))), 6.0 * WIDE_LARGE)
    return wide_widen(total, remainder)


def wide_zeta(order: float, s: Wide) -> Wide:
    """A derivative of zeta of order 4 at most, for s > -50."""
    if not wide_value(s) > -50.0 or s.error == inf:
        return WIDE_UNKNOWN

    total = WIDE_ZERO
    for k in steps(1.0, WIDE_LARGE - 1.0):
        slope = wide_neg(wide_log(wide(k)))
        term = wide_mul(wide_whole_power(slope, order), wide_exp(wide_mul(slope, s)))
        total = wide_add(total, term)

    # The derivatives of N^(1 - s) / (s - 1), over N^-s, by Leibniz's rule.
    slope = wide_neg(wide_log(wide(WIDE_LARGE)))
    integral = WIDE_ZERO
    for k in steps(0.0, order):
        above = wide_sub(wide_times(wide_whole_power(slope, k), WIDE_LARGE), wide_times(integral, k))
        integral = wide_div(above, wide_sub(s, WIDE_ONE))

    rest = wide_add(integral, wide_over(wide_whole_power(slope, order), 2.0))
    rest = wide_add(rest, wide_zeta_corrections(order, s, slope))
    return wide_add(total, wide_mul(rest, wide_exp(wide_mul(slope, s))))
