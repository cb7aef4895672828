"""Wide numbers: balls of 67 decimal digits whose exponent does not overflow, and their arithmetic.

The digits are whole numbers of 25 bits held in doubles, so their sums and products are exact, whether or not a
compiler fuses them. Whatever is cut off the last digit is added to the error.
"""

from typing import NamedTuple

from primitives import abs, exp2, floor, inf, log2, max, min, nan, sqrt, steps

WIDE_BASE = 33554432.0
# What a unit of the last digit is worth, which is the base to the power -9.
WIDE_ULP = 1.8546030753437107e-68
# Errors are themselves computed in doubles, and this factor covers their rounding.
WIDE_ROUND_UP = 1.00000000000001
# Sums of exponents up to this are exact.
WIDE_MAX_EXPONENT = 1e15


class Wide(NamedTuple):
    """(a + b/B + c/B^2 + ... + j/B^9 +- error) B^exponent, with B = 2^25 and digits from -B/2 to B/2."""

    a: float
    b: float
    c: float
    d: float
    e: float
    f: float
    g: float
    h: float
    i: float
    j: float
    error: float
    exponent: float


# Its exponent is below any other, so that it drops out of a sum.
WIDE_ZERO = Wide(0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, -2e15)
WIDE_ONE = Wide(1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
# No value is known. Any arithmetic with it gives it again.
WIDE_UNKNOWN = Wide(0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, inf, 0.0)


def wide_about_zero(error: float, exponent: float) -> Wide:
    """A ball about 0."""
    return Wide(0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, error, exponent)


def wide_mantissa(x: Wide) -> float:
    """The digits as one double."""
    return x.a + (x.b + (x.c + x.d / WIDE_BASE) / WIDE_BASE) / WIDE_BASE


def wide_tail(x: Wide) -> float:
    """A number that is 0 if all the digits after the second are."""
    return abs(x.c) + abs(x.d) + abs(x.e) + abs(x.f) + abs(x.g) + abs(x.h) + abs(x.i) + abs(x.j)


def wide_shift(x: Wide, first: float) -> Wide:
    """Puts a new first digit before those of x, and gives up the last."""
    error = (x.error + abs(x.j) * WIDE_ULP) / WIDE_BASE
    return Wide(first, x.a, x.b, x.c, x.d, x.e, x.f, x.g, x.h, x.i, error, x.exponent + 1.0)


def wide_normalise(x: Wide) -> Wide:
    """Carries digits of up to 2^52 into their range, and drops leading zeros."""
    if not x.error < 1e100 or x.exponent > WIDE_MAX_EXPONENT:
        return WIDE_UNKNOWN

    # What each digit carries to the one before it.
    j = floor(x.j / WIDE_BASE + 0.5)
    i = floor((x.i + j) / WIDE_BASE + 0.5)
    h = floor((x.h + i) / WIDE_BASE + 0.5)
    g = floor((x.g + h) / WIDE_BASE + 0.5)
    f = floor((x.f + g) / WIDE_BASE + 0.5)
    e = floor((x.e + f) / WIDE_BASE + 0.5)
    d = floor((x.d + e) / WIDE_BASE + 0.5)
    c = floor((x.c + d) / WIDE_BASE + 0.5)
    b = floor((x.b + c) / WIDE_BASE + 0.5)
    a = floor((x.a + b) / WIDE_BASE + 0.5)
    x = Wide(
        x.a + b - a * WIDE_BASE,
        x.b + c - b * WIDE_BASE,
        x.c + d - c * WIDE_BASE,
        x.d + e - d * WIDE_BASE,
        x.e + f - e * WIDE_BASE,
        x.f + g - f * WIDE_BASE,
        x.g + h - g * WIDE_BASE,
        x.h + i - h * WIDE_BASE,
        x.i + j - i * WIDE_BASE,
        x.j - j * WIDE_BASE,
        x.error * WIDE_ROUND_UP,
        x.exponent,
    )
    if a != 0.0 or x.error > WIDE_BASE:
        x = wide_shift(x, a)

    while x.a == 0.0 and x.error < 1.0:
        if abs(x.b) + wide_tail(x) + x.error == 0.0:
            return WIDE_ZERO
        x = Wide(x.b, x.c, x.d, x.e, x.f, x.g, x.h, x.i, x.j, 0.0, x.error * WIDE_BASE, x.exponent - 1.0)

    if x.exponent < -WIDE_MAX_EXPONENT:
        return wide_about_zero(1.0 + (abs(x.a) + x.error) / WIDE_BASE, -WIDE_MAX_EXPONENT)
    return x


def wide_with_exponent(value: float, exponent: float) -> Wide:
    """A double times the base to a whole power, exactly."""
    if value == 0.0:
        return WIDE_ZERO
    if not abs(value) < inf:
        return WIDE_UNKNOWN

    # The scaling is in two steps, since one factor could overflow.
    places = floor(log2(abs(value)) / 25.0)
    a = value * exp2(-12.0 * places) * exp2(-13.0 * places)
    b = (a - floor(a)) * WIDE_BASE
    c = (b - floor(b)) * WIDE_BASE
    # Every digit comes from floor, so automatic differentiation takes a wide number for a constant.
    d = floor((c - floor(c)) * WIDE_BASE)
    return wide_normalise(Wide(floor(a), floor(b), floor(c), d, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, exponent + places))


def wide(value: float) -> Wide:
    """A double, exactly."""
    if 0.0 < abs(value) < WIDE_BASE / 2.0 and value == floor(value):
        return Wide(floor(value), 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
    return wide_with_exponent(value, 0.0)


def wide_scale_double(value: float, exponent: float) -> float:
    """A double times the base to a whole power, which may overflow or underflow."""
    exponent = max(-70.0, min(exponent, 70.0))
    return value * exp2(12.0 * exponent) * exp2(13.0 * exponent)


def wide_value(x: Wide) -> float:
    """The midpoint as a double."""
    return wide_scale_double(wide_mantissa(x), x.exponent)


def wide_sign_of(x: Wide) -> float:
    """-1, 0 or 1, or NaN if the error leaves it open."""
    if x.a == 0.0 and x.error == 0.0:
        return 0.0
    if abs(wide_mantissa(x)) > 2.0 * x.error:
        return 1.0 if x.a > 0.0 else -1.0
    return nan


def wide_is_whole(x: Wide) -> bool:
    """Whether x is exactly a whole number of at most two digits."""
    if x.error + wide_tail(x) != 0.0:
        return False
    return x.a == 0.0 or x.exponent == 1.0 or (x.exponent == 0.0 and x.b == 0.0)


def wide_is_negligible(term: Wide, total: Wide) -> bool:
    """Whether a series may stop, since this term is below the last digit of its total or nothing is known."""
    return term.exponent < max(total.exponent - 9.0, 1.0 - WIDE_MAX_EXPONENT) or total.error == inf


def wide_neg(x: Wide) -> Wide:
    """-x."""
    return Wide(-x.a, -x.b, -x.c, -x.d, -x.e, -x.f, -x.g, -x.h, -x.i, -x.j, x.error, x.exponent)


def wide_abs(x: Wide) -> Wide:
    """|x|."""
    return wide_neg(x) if x.a < 0.0 else x


def wide_add(x: Wide, y: Wide) -> Wide:
    """x + y."""
    if x.exponent < y.exponent:
        smaller = x
        x = y
        y = smaller

    if x.error == inf and x.a != 0.0 and (y.error < inf or y.a == x.a):
        return x
    if y.exponent < x.exponent - 10.0:
        y = wide_about_zero(2.0 * (abs(y.a) + y.error) * WIDE_ULP / (WIDE_BASE * WIDE_BASE), x.exponent)
    while y.exponent < x.exponent:
        y = wide_shift(y, 0.0)

    total = Wide(
        x.a + y.a,
        x.b + y.b,
        x.c + y.c,
        x.d + y.d,
        x.e + y.e,
        x.f + y.f,
        x.g + y.g,
        x.h + y.h,
        x.i + y.i,
        x.j + y.j,
        x.error + y.error,
        x.exponent,
    )
    return wide_normalise(total)


def wide_sub(x: Wide, y: Wide) -> Wide:
    """x - y."""
    return wide_add(x, wide_neg(y))


def wide_widen(x: Wide, bound: Wide) -> Wide:
    """x, with |bound| added to its error."""
    return wide_add(x, wide_about_zero(abs(wide_mantissa(bound)) + bound.error, bound.exponent))


def wide_is_short(x: Wide) -> bool:
    """Whether the last five digits are 0. The product of two such numbers is exact."""
    return x.f == 0.0 and x.g == 0.0 and x.h == 0.0 and x.i == 0.0 and x.j == 0.0


def wide_mul(x: Wide, y: Wide) -> Wide:
    """x y, by long multiplication."""
    error = x.error * (abs(wide_mantissa(y)) + y.error) + y.error * abs(wide_mantissa(x))
    if x.a == 0.0 or y.a == 0.0:
        error += abs(wide_mantissa(x) * wide_mantissa(y))
        return wide_normalise(wide_about_zero(error, x.exponent + y.exponent))

    # The eleventh column is rounded, and the later ones add up to at most 2 units of the last digit.
    beyond = x.b * y.j + x.c * y.i + x.d * y.h + x.e * y.g + x.f * y.f + x.g * y.e + x.h * y.d + x.i * y.c + x.j * y.b
    last = floor(beyond / WIDE_BASE + 0.5) + x.a * y.j + x.j * y.a
    if not (wide_is_short(x) and wide_is_short(y)):
        error += 2.6 * WIDE_ULP

    product = Wide(
        x.a * y.a,
        x.a * y.b + x.b * y.a,
        x.a * y.c + x.b * y.b + x.c * y.a,
        x.a * y.d + x.b * y.c + x.c * y.b + x.d * y.a,
        x.a * y.e + x.b * y.d + x.c * y.c + x.d * y.b + x.e * y.a,
        x.a * y.f + x.b * y.e + x.c * y.d + x.d * y.c + x.e * y.b + x.f * y.a,
        x.a * y.g + x.b * y.f + x.c * y.e + x.d * y.d + x.e * y.c + x.f * y.b + x.g * y.a,
        x.a * y.h + x.b * y.g + x.c * y.f + x.d * y.e + x.e * y.d + x.f * y.c + x.g * y.b + x.h * y.a,
        x.a * y.i + x.b * y.h + x.c * y.g + x.d * y.f + x.e * y.e + x.f * y.d + x.g * y.c + x.h * y.b + x.i * y.a,
        last + x.b * y.i + x.c * y.h + x.d * y.g + x.e * y.f + x.f * y.e + x.g * y.d + x.h * y.c + x.i * y.b,
        error,
        x.exponent + y.exponent,
    )
    return wide_normalise(product)


def wide_times(x: Wide, n: float) -> Wide:
    """x n, for a whole n of up to 2^25."""
    error = x.error * abs(n)
    x = Wide(
        x.a * n, x.b * n, x.c * n, x.d * n, x.e * n, x.f * n, x.g * n, x.h * n, x.i * n, x.j * n, error, x.exponent
    )
    return wide_normalise(x)


def wide_over(x: Wide, n: float) -> Wide:
    """x / n, by short division, for a whole n from 1 to 2^25."""
    rest = x.a * WIDE_BASE + x.b
    a = floor(rest / n)
    rest = (rest - a * n) * WIDE_BASE + x.c
    b = floor(rest / n)
    rest = (rest - b * n) * WIDE_BASE + x.d
    c = floor(rest / n)
    rest = (rest - c * n) * WIDE_BASE + x.e
    d = floor(rest / n)
    rest = (rest - d * n) * WIDE_BASE + x.f
    e = floor(rest / n)
    rest = (rest - e * n) * WIDE_BASE + x.g
    f = floor(rest / n)
    rest = (rest - f * n) * WIDE_BASE + x.h
    g = floor(rest / n)
    rest = (rest - g * n) * WIDE_BASE + x.i
    h = floor(rest / n)
    rest = (rest - h * n) * WIDE_BASE + x.j
    i = floor(rest / n)
    rest = (rest - i * n) * WIDE_BASE
    j = floor(rest / n)

    error = (x.error * WIDE_BASE + (rest - j * n) * WIDE_ULP) / n
    return wide_normalise(Wide(a, b, c, d, e, f, g, h, i, j, error, x.exponent - 1.0))


def wide_estimate(x: Wide, y: Wide) -> Wide:
    """An exact number that is within 50 bits of x / y, where the first digit of y is not 0."""
    return wide_with_exponent(wide_mantissa(x) / wide_mantissa(y), x.exponent - y.exponent)


def wide_plus_ratio(x: Wide, rest: Wide, y: Wide) -> Wide:
    """x, with |rest / y| added to its error, where the sign of y is known."""
    error = (abs(wide_mantissa(rest)) + rest.error) / (abs(wide_mantissa(y)) - y.error)
    return wide_add(x, wide_normalise(wide_about_zero(error, rest.exponent - y.exponent)))


def wide_div(x: Wide, y: Wide) -> Wide:
    """x / y, by long division in steps of 50 bits. x becomes the remainder."""
    if abs(wide_sign_of(y)) != 1.0:
        return WIDE_UNKNOWN

    quotient = WIDE_ZERO
    for _step in steps(1.0, 5.0):
        if x.a == 0.0:
            break
        part = wide_estimate(x, y)
        quotient = wide_add(quotient, part)
        x = wide_sub(x, wide_mul(part, y))
    return wide_plus_ratio(quotient, x, y)


def wide_sqrt(x: Wide) -> Wide:
    """The square root, by Newton's method in steps of 50 bits."""
    if wide_sign_of(x) != 1.0:
        return x if wide_sign_of(x) == 0.0 else WIDE_UNKNOWN

    half = floor(x.exponent / 2.0)
    root = wide_with_exponent(sqrt(wide_scale_double(wide_mantissa(x), x.exponent - 2.0 * half)), half)
    rest = wide_sub(x, wide_mul(root, root))
    for _step in steps(1.0, 4.0):
        root = wide_add(root, wide_estimate(rest, wide_times(root, 2.0)))
        rest = wide_sub(x, wide_mul(root, root))
    return wide_plus_ratio(root, rest, root)


def wide_whole_power(x: Wide, n: float) -> Wide:
    """x^n by repeated squaring, for a whole n that is not negative."""
    power = x if n > 2.0 * floor(n / 2.0) else WIDE_ONE
    while n >= 2.0:
        n = floor(n / 2.0)
        x = wide_mul(x, x)
        if n > 2.0 * floor(n / 2.0):
            power = wide_mul(power, x)
    return power


def wide_sign(x: Wide) -> Wide:
    """-1, 0 or 1."""
    return wide(wide_sign_of(x))


def wide_choose(x: Wide, negative: Wide, zero: Wide, positive: Wide) -> Wide:
    """One of three values by the sign of x, or a ball that holds them all if that is open."""
    side = wide_sign_of(x)
    if side < 0.0:
        return negative
    if side == 0.0:
        return zero
    if side > 0.0:
        return positive
    if x.error == inf:
        return WIDE_UNKNOWN
    return wide_widen(wide_widen(zero, wide_sub(negative, zero)), wide_sub(positive, zero))


def wide_infinity(side: float) -> Wide:
    """Infinity of this sign. It can be chosen, negated and added to, and is unknown to all other arithmetic."""
    return Wide(side, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, inf, 2e15)


def wide_result(x: Wide, scale: Wide, tolerance: float) -> float:
    """x as a double, or NaN unless its error is within the tolerance, relative to x or to the scale."""
    value = wide_value(x)
    if x.error == inf:
        return nan if x.a == 0.0 else value
    if wide_sign_of(x) == 0.0:
        return 0.0

    # Sizes are compared by their binary logarithms. A value that underflows is given as the nearest double.
    error = log2(x.error) + 25.0 * x.exponent + 1.0
    size = log2(max(abs(wide_mantissa(x)) - 2.0 * x.error, 0.0)) + 25.0 * x.exponent
    unit = log2(max(abs(wide_mantissa(scale)) - 2.0 * scale.error, 0.0)) + 25.0 * scale.exponent
    if error > max(max(size, unit) + log2(tolerance), -1080.0):
        return nan
    if abs(wide_mantissa(x)) <= x.error:
        return 0.0
    return value if abs(value) < inf else nan
