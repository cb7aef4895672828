"""The elementary functions of wide numbers. Their errors follow from the arithmetic, and from each series' remainder."""

from extended import (
    WIDE_BASE,
    WIDE_ONE,
    WIDE_UNKNOWN,
    WIDE_ZERO,
    Wide,
    wide,
    wide_about_zero,
    wide_abs,
    wide_add,
    wide_div,
    wide_is_negligible,
    wide_is_whole,
    wide_mantissa,
    wide_mul,
    wide_neg,
    wide_over,
    wide_scale_double,
    wide_sign_of,
    wide_sqrt,
    wide_sub,
    wide_times,
    wide_value,
    wide_whole_power,
    wide_widen,
)
from primitives import abs, floor, log, log1p, pi, steps


def wide_pi() -> Wide:
    """The number pi."""
    return Wide(
        3.0,
        4751061.0,
        2233996.0,
        4626585.0,
        -6774048.0,
        7212649.0,
        -14089650.0,
        1119440.0,
        -13512696.0,
        6157618.0,
        1e-68,
        0.0,
    )


def wide_size(x: Wide) -> float:
    """A bound on |x|, up to the rounding and the underflow of a double."""
    return wide_scale_double(abs(wide_mantissa(x)) + x.error, x.exponent)


def wide_small_expm1(x: Wide) -> Wide:
    """exp(x) - 1 for |x| <= 1, by Taylor's series at a small fraction of x."""
    halvings = 0.0
    if wide_size(x) > 1.0 / 256.0:
        halvings = 8.0
        x = wide_over(x, 256.0)

    term = x
    total = x
    for k in steps(2.0, 25.0):
        term = wide_over(wide_mul(term, x), k)
        if wide_is_negligible(term, total):
            break
        total = wide_add(total, term)
    total = wide_widen(total, wide_times(term, 2.0))

    for _halving in steps(1.0, halvings):
        total = wide_mul(total, wide_add(total, wide(2.0)))
    return total


def wide_exp(x: Wide) -> Wide:
    """exp(x), by squaring."""
    if wide_sign_of(x) < 0.0 and wide_value(x) < -2e16:
        return wide_about_zero(1.0, -5e14)
    if not wide_size(x) < 1e17:
        return WIDE_UNKNOWN

    power = 1.0
    while wide_size(x) > 1.0:
        power *= 2.0
        x = wide_over(x, 2.0)
    return wide_whole_power(wide_add(WIDE_ONE, wide_small_expm1(x)), power)


def wide_expm1(x: Wide) -> Wide:
    """exp(x) - 1."""
    return wide_small_expm1(x) if wide_size(x) <= 1.0 else wide_sub(wide_exp(x), WIDE_ONE)


def wide_small_log1p(x: Wide) -> Wide:
    """log(1 + x) by Taylor's series, which is quick for a tiny x."""
    if not wide_size(x) < 0.4:
        return WIDE_UNKNOWN

    power = x
    total = x
    for k in steps(2.0, 200.0):
        power = wide_neg(wide_mul(power, x))
        if wide_is_negligible(power, total):
            break
        total = wide_add(total, wide_over(power, k))
    return wide_widen(total, power)


def wide_log(x: Wide) -> Wide:
    """log(x), as a double and a correction to it."""
    if wide_sign_of(x) != 1.0:
        return WIDE_UNKNOWN

    is_moderate = abs(x.exponent) < 40.0
    guess = wide(log(wide_value(x)) if is_moderate else log(wide_mantissa(x)) + x.exponent * log(WIDE_BASE))
    excess = wide_sub(wide_mul(x, wide_exp(wide_neg(guess))), WIDE_ONE)
    return wide_add(guess, wide_small_log1p(excess))


def wide_log1p(x: Wide) -> Wide:
    """log(1 + x), as a double and a correction to it."""
    if not wide_size(x) < 0.5:
        return wide_log(wide_add(WIDE_ONE, x))

    guess = wide(log1p(wide_value(x)))
    change = wide_small_expm1(wide_neg(guess))
    excess = wide_add(wide_add(x, change), wide_mul(x, change))
    return wide_add(guess, wide_small_log1p(excess))


def wide_pow(x: Wide, power: Wide) -> Wide:
    """x to any power, where 0^0 is 1."""
    if wide_is_whole(power):
        whole = wide_whole_power(x, abs(wide_value(power)))
        return wide_div(WIDE_ONE, whole) if power.a < 0.0 else whole
    if wide_sign_of(x) == 0.0 and wide_sign_of(power) == 1.0:
        return WIDE_ZERO
    return wide_exp(wide_mul(power, wide_log(x)))


def wide_sinh(x: Wide) -> Wide:
    """sinh(x)."""
    return wide_over(wide_sub(wide_expm1(x), wide_expm1(wide_neg(x))), 2.0)


def wide_cosh(x: Wide) -> Wide:
    """cosh(x)."""
    return wide_over(wide_add(wide_exp(x), wide_exp(wide_neg(x))), 2.0)


def wide_tanh(x: Wide) -> Wide:
    """tanh(x), from an exponential that cannot overflow."""
    side = -1.0 if x.a < 0.0 else 1.0
    change = wide_expm1(wide_times(x, -2.0 * side))
    return wide_div(wide_times(change, -side), wide_add(change, wide(2.0)))


def wide_asinh(x: Wide) -> Wide:
    """asinh(x)."""
    square = wide_mul(x, x)
    excess = wide_div(square, wide_add(WIDE_ONE, wide_sqrt(wide_add(WIDE_ONE, square))))
    size = wide_log1p(wide_add(wide_abs(x), excess))
    return wide_neg(size) if x.a < 0.0 else size


def wide_acosh(x: Wide) -> Wide:
    """acosh(x)."""
    half = wide_sqrt(wide_over(wide_sub(x, WIDE_ONE), 2.0))
    return wide_times(wide_asinh(half), 2.0)


def wide_atanh(x: Wide) -> Wide:
    """atanh(x)."""
    return wide_over(wide_sub(wide_log1p(x), wide_log1p(wide_neg(x))), 2.0)


def wide_sin(x: Wide) -> Wide:
    """sin(x), by Taylor's series within half a turn of 0."""
    for _reduction in steps(1.0, 4.0):
        turns = wide(floor(wide_value(x) / (2.0 * pi) + 0.5))
        x = wide_sub(x, wide_mul(turns, wide_times(wide_pi(), 2.0)))

    factor = wide_neg(wide_mul(x, x))
    term = x
    total = x
    for k in steps(1.0, 40.0):
        term = wide_over(wide_mul(term, factor), 2.0 * k * (2.0 * k + 1.0))
        if wide_is_negligible(term, total):
            break
        total = wide_add(total, term)
    return wide_widen(total, term)


def wide_cos(x: Wide) -> Wide:
    """cos(x)."""
    half = wide_sin(wide_over(x, 2.0))
    return wide_sub(WIDE_ONE, wide_times(wide_mul(half, half), 2.0))


def wide_atan(x: Wide) -> Wide:
    """atan(x), by Taylor's series at a sixteenth of the angle."""
    for _halving in steps(1.0, 4.0):
        x = wide_div(x, wide_add(WIDE_ONE, wide_sqrt(wide_add(WIDE_ONE, wide_mul(x, x)))))

    factor = wide_neg(wide_mul(x, x))
    power = x
    total = x
    for k in steps(1.0, 40.0):
        power = wide_mul(power, factor)
        if wide_is_negligible(power, total):
            break
        total = wide_add(total, wide_over(power, 2.0 * k + 1.0))
    return wide_times(wide_widen(total, power), 16.0)


def wide_asin(x: Wide) -> Wide:
    """asin(x)."""
    cosine = wide_sqrt(wide_mul(wide_sub(WIDE_ONE, x), wide_add(WIDE_ONE, x)))
    return wide_times(wide_atan(wide_div(x, wide_add(WIDE_ONE, cosine))), 2.0)


def wide_acos(x: Wide) -> Wide:
    """acos(x)."""
    half = wide_sqrt(wide_over(wide_sub(WIDE_ONE, x), 2.0))
    return wide_times(wide_asin(half), 2.0)
