"""The error function, the incomplete gamma and beta functions and the modified Bessel functions, of wide numbers."""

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
    wide_sign_of,
    wide_sqrt,
    wide_sub,
    wide_times,
    wide_value,
    wide_whole_power,
    wide_widen,
)
from extended_elementary import wide_exp, wide_log, wide_pi, wide_pow, wide_size
from extended_gamma import wide_gamma, wide_lgamma
from primitives import abs, asinh, floor, inf, max, min, pi, sqrt, steps

# Series need about 30 sqrt(n) terms at a parameter n, so this serves up to n = 1e7.
WIDE_MAX_TERMS = 1e5
# A tail below this keeps more digits in its own asymptotic series than in a difference from 1.
WIDE_FAR_TAIL = 1e-32


def wide_series(above: Wide, above_step: Wide, below: Wide, below_step: Wide, curve: float) -> Wide:
    """1 + r0 + r0 r1 + ..., where r = above / below either falls or is monotonic with a limit of at most 1/2."""
    # The sum is kept as a fraction. At each term, above and below take their steps, and the latter grows by curve.
    term = WIDE_ONE
    total = WIDE_ONE
    denominator = WIDE_ONE
    for _count in steps(1.0, WIDE_MAX_TERMS):
        if total.a == 0.0 or (wide_is_negligible(term, total) and wide_value(wide_sub(below, above)) > 0.0):
            break
        term = wide_mul(term, above)
        total = wide_add(wide_mul(total, below), term)
        denominator = wide_mul(denominator, below)
        above = wide_add(above, above_step)
        below = wide_add(below, below_step)
        below_step = wide_add(below_step, wide(curve))

    # The rest is at most a geometric series.
    gap = wide_sub(below, above)
    if wide_sign_of(gap) != 1.0:
        return WIDE_UNKNOWN
    return wide_div(wide_widen(total, wide_mul(term, wide_div(below, gap))), denominator)


def wide_small_erf(x: Wide) -> Wide:
    """erf(x), by DLMF 7.6.2."""
    square = wide_mul(x, x)
    series = wide_series(square, WIDE_ZERO, wide(1.5), WIDE_ONE, 0.0)
    return wide_div(wide_mul(wide_times(x, 2.0), series), wide_mul(wide_sqrt(wide_pi()), wide_exp(square)))


def wide_large_scaled_erfc(x: Wide) -> Wide:
    """exp(x^2) erfc(x) for x > 3, which lies between any two successive convergents of DLMF 7.9.1."""
    if wide_sign_of(x) != 1.0:
        return WIDE_UNKNOWN

    twice = wide_times(x, 2.0)
    above = wide(2.0)
    below = twice
    last_above = WIDE_ZERO
    last_below = WIDE_ONE
    for k in steps(1.0, 20.0 + 3000.0 / (wide_value(x) * wide_value(x)) + 200.0 / wide_value(x)):
        next_above = wide_add(wide_mul(twice, above), wide_times(last_above, 2.0 * k))
        next_below = wide_add(wide_mul(twice, below), wide_times(last_below, 2.0 * k))
        last_above = above
        last_below = below
        above = next_above
        below = next_below

    fraction = wide_div(above, below)
    fraction = wide_widen(fraction, wide_sub(fraction, wide_div(last_above, last_below)))
    return wide_div(fraction, wide_sqrt(wide_pi()))


def wide_erfc(x: Wide) -> Wide:
    """erfc(x)."""
    if abs(wide_value(x)) <= 3.0:
        return wide_sub(WIDE_ONE, wide_small_erf(x))

    tail = wide_mul(wide_exp(wide_neg(wide_mul(x, x))), wide_large_scaled_erfc(wide_abs(x)))
    return wide_sub(wide(2.0), tail) if x.a < 0.0 else tail


def wide_erf(x: Wide) -> Wide:
    """erf(x)."""
    return wide_small_erf(x) if abs(wide_value(x)) <= 3.0 else wide_sub(WIDE_ONE, wide_erfc(x))


def wide_scaled_erfc(x: Wide) -> Wide:
    """exp(x^2) erfc(x)."""
    return wide_large_scaled_erfc(x) if wide_value(x) > 3.0 else wide_mul(wide_exp(wide_mul(x, x)), wide_erfc(x))


def wide_log_erfc(x: Wide) -> Wide:
    """log(erfc(x))."""
    if wide_value(x) > 3.0:
        return wide_sub(wide_log(wide_large_scaled_erfc(x)), wide_mul(x, x))
    return wide_log(wide_erfc(x))


def wide_by_parts(a: Wide, rise: float, b: Wide, odds: Wide) -> Wide:
    """The far tail of a gamma or beta integral over its first term: 1 + (b - 1) odds / (a + rise) (1 + ...)."""
    term = WIDE_ONE
    total = WIDE_ZERO
    for _count in steps(1.0, WIDE_MAX_TERMS):
        ratio = wide_div(wide_mul(wide_sub(b, WIDE_ONE), odds), wide_add(a, wide(rise)))
        if wide_is_negligible(term, total) or not wide_size(ratio) < 1.0:
            break
        total = wide_add(total, term)
        term = wide_mul(term, ratio)
        a = wide_add(a, wide(rise))
        b = wide_sub(b, WIDE_ONE)

    # The rest is the term times this function of the new a and b, which is at most 1 / min(1, room).
    room = wide_sub(WIDE_ONE, wide_div(wide_mul(wide_sub(b, WIDE_ONE), odds), a))
    if wide_sign_of(room) != 1.0:
        return WIDE_UNKNOWN
    return wide_widen(wide_widen(total, term), wide_div(term, room))


def wide_gamma_share(a: Wide, x: Wide, is_upper: bool) -> Wide:
    """The share of Gamma(a) that lies below or above x, by DLMF 8.7.1 and 8.11.2."""
    if wide_sign_of(a) != 1.0:
        return WIDE_UNKNOWN
    if wide_sign_of(x) == 0.0:
        return WIDE_ONE if is_upper else WIDE_ZERO

    factor = wide_exp(wide_sub(wide_sub(wide_mul(a, wide_log(x)), x), wide_lgamma(a)))
    if factor.error == inf:
        return WIDE_UNKNOWN
    if wide_size(factor) < WIDE_FAR_TAIL and wide_value(wide_sub(x, a)) > 50.0:
        upper = wide_mul(wide_div(factor, x), wide_by_parts(x, 0.0, a, WIDE_ONE))
        return upper if is_upper else wide_sub(WIDE_ONE, upper)

    lower = wide_mul(wide_div(factor, a), wide_series(x, WIDE_ZERO, wide_add(a, WIDE_ONE), WIDE_ONE, 0.0))
    return wide_sub(WIDE_ONE, lower) if is_upper else lower


def wide_gamma_p(a: Wide, x: Wide) -> Wide:
    """The regularised lower incomplete gamma function."""
    return wide_gamma_share(a, x, False)


def wide_gamma_q(a: Wide, x: Wide) -> Wide:
    """1 - gamma_p(a, x)."""
    return wide_gamma_share(a, x, True)


def wide_beta_inc(a: Wide, b: Wide, x: Wide) -> Wide:
    """The regularised incomplete beta function, by DLMF 8.17.8 from the nearer end."""
    y = wide_sub(WIDE_ONE, x)
    if wide_sign_of(a) != 1.0 or wide_sign_of(b) != 1.0:
        return WIDE_UNKNOWN
    if wide_sign_of(x) == 0.0 or wide_sign_of(y) == 0.0:
        return x

    is_reflected = wide_value(x) > 0.5
    if is_reflected:
        other = a
        a = b
        b = other
        other = x
        x = y
        y = other

    both = wide_add(a, b)
    log_powers = wide_add(wide_mul(a, wide_log(x)), wide_mul(b, wide_log(y)))
    factor = wide_exp(wide_add(log_powers, wide_sub(wide_lgamma(both), wide_add(wide_lgamma(a), wide_lgamma(b)))))
    if factor.error == inf:
        return WIDE_UNKNOWN

    if wide_size(factor) < WIDE_FAR_TAIL and wide_value(wide_sub(wide_mul(both, x), a)) > 20.0:
        beyond = wide_mul(wide_div(factor, wide_mul(b, x)), wide_by_parts(b, 1.0, a, wide_div(y, x)))
        return beyond if is_reflected else wide_sub(WIDE_ONE, beyond)

    series = wide_series(wide_mul(both, x), x, wide_add(a, WIDE_ONE), WIDE_ONE, 0.0)
    before = wide_mul(wide_div(factor, a), series)
    return wide_sub(WIDE_ONE, before) if is_reflected else before


def wide_large_scaled_besseli(order: Wide, x: Wide) -> Wide:
    """exp(-x) I(order, x) for x > 100 + order^2 / 4, by DLMF 10.40.5."""
    square = wide_times(wide_mul(order, order), 4.0)
    inverse = wide_div(wide(0.125), x)
    term = WIDE_ONE
    total = WIDE_ZERO
    remainder = WIDE_UNKNOWN
    for k in steps(1.0, 200.0):
        total = wide_add(total, term)
        term = wide_mul(wide_mul(term, inverse), wide_sub(wide((2.0 * k - 1.0) * (2.0 * k - 1.0)), square))
        term = wide_over(term, k)
        # By DLMF 10.40.11 it is at most 4 (k + 1) exp(4 pi) times the term, apart from a multiple of exp(-2 x).
        remainder = wide_times(wide_times(term, 2e6), k + 1.0)
        if wide_is_negligible(remainder, total):
            break

    total = wide_widen(wide_widen(total, remainder), wide(1e-80))
    return wide_div(total, wide_sqrt(wide_mul(wide_times(wide_pi(), 2.0), x)))


def wide_scaled_besseli(order: Wide, x: Wide) -> Wide:
    """exp(-|x|) I(order, x)."""
    side = 1.0
    if wide_is_whole(order):
        order = wide_abs(order)
        if x.a < 0.0 and wide_value(order) > 2.0 * floor(wide_value(order) / 2.0):
            side = -1.0
        x = wide_abs(x)

    nu = wide_value(order)
    if wide_sign_of(x) == 1.0 and wide_value(x) > 101.0 + wide_size(order) * wide_size(order) / 4.0:
        return wide_times(wide_large_scaled_besseli(order, x), side)
    if not (wide_size(x) < 1e9 and wide_size(order) < 1e15 and wide_sign_of(x) >= 0.0):
        return WIDE_UNKNOWN

    # The terms of the power series rise to a peak. Those well before it are skipped, and are less than the first.
    peak = (sqrt(nu * nu + wide_value(x) * wide_value(x)) - nu) / 2.0
    skipped = max(floor(peak - 18.0 * sqrt(max(peak, 0.0))), 0.0) if nu >= 0.0 else 0.0
    k = wide(skipped + 1.0)
    shifted = wide_add(order, k)

    half = wide_over(x, 2.0)
    power = wide_mul(wide_pow(half, order), wide_whole_power(half, 2.0 * skipped))
    first = wide_div(wide_mul(power, wide_exp(wide_neg(x))), wide_mul(wide_gamma(k), wide_gamma(shifted)))
    step = wide_add(wide_add(k, shifted), WIDE_ONE)
    series = wide_series(wide_mul(half, half), WIDE_ZERO, wide_mul(k, shifted), step, 2.0)
    return wide_times(wide_mul(first, wide_widen(series, wide(skipped))), side)


def wide_besselk_side(order: Wide, x: Wide, start: float, step: float) -> Wide:
    """The sum of exp(order t - x (cosh(t) - 1)) over t = (start + k) step for k >= 0, which starts near its peak."""
    t = wide_mul(wide(start), wide(step))
    rising = wide_exp(t)
    falling = wide_exp(wide_neg(t))
    rise = wide_exp(wide(step))
    fall = wide_exp(wide(-step))

    total = WIDE_ZERO
    for count in steps(1.0, WIDE_MAX_TERMS):
        excess = wide_over(wide_mul(wide_sub(rising, WIDE_ONE), wide_sub(WIDE_ONE, falling)), 2.0)
        term = wide_exp(wide_sub(wide_mul(order, t), wide_mul(x, excess)))
        total = wide_add(total, term)
        if total.a == 0.0:
            break
        # The terms are log-concave, so the rest falls at least as fast as they have.
        if wide_is_negligible(term, total):
            return wide_widen(total, wide_times(term, count))
        t = wide_add(t, wide(step))
        rising = wide_mul(rising, rise)
        falling = wide_mul(falling, fall)
    return WIDE_UNKNOWN


def wide_scaled_besselk(order: Wide, x: Wide) -> Wide:
    """exp(x) K(order, x), by the trapezoidal rule on DLMF 10.32.9."""
    load = wide_size(x) + wide_size(order) + 0.5
    if wide_sign_of(x) != 1.0 or not (load < 1e60 and wide_value(x) > 1e-200):
        return WIDE_UNKNOWN

    # In a strip of this half-width the integral grows by at most exp(growth), so the rule is good to 2 exp(-160).
    width = min(1.2, sqrt(225.0 / load))
    growth = 0.71 * load * width * width
    step = 2.0 * pi * width / (160.0 + growth)

    peak = floor(asinh(wide_value(order) / wide_value(x)) / step)
    if not abs(peak) < 1e15:
        return WIDE_UNKNOWN
    total = wide_add(wide_besselk_side(order, x, peak + 1.0, step), wide_besselk_side(order, x, -peak, -step))
    total = wide_mul(total, wide(step / 2.0))
    return wide_widen(total, wide_mul(total, wide(1e-69)))
