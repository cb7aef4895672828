"""The hypergeometric functions and Lambert's W, of wide numbers."""

from extended import (
    WIDE_ONE,
    WIDE_UNKNOWN,
    WIDE_ZERO,
    Wide,
    wide,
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
    wide_widen,
)
from extended_elementary import wide_exp, wide_log, wide_size
from extended_gamma import wide_fraction, wide_gamma
from extended_lerch import wide_reciprocal_gamma
from extended_special import WIDE_MAX_TERMS
from primitives import abs, inf, log, log1p, max, min, steps

# Two poles of the expansion about 1 cancel where c - a - b is whole. It is then taken this far to either side.
WIDE_OFF_POLE = 1e-24


def wide_later_quotients(upper: float, lower: float) -> float:
    """A bound on |(upper + k) / (lower + k)| for all k >= 0."""
    return max(abs(upper) / lower, 1.0) if lower > 0.0 else inf


def wide_hypergeometric(a: Wide, b: Wide, c: Wide, x: Wide, is_confluent: bool) -> Wide:
    """The series of 2F1(a, b; c; x), or of 1F1(a; c; x)."""
    term = WIDE_ONE
    total = WIDE_ONE
    for k in steps(1.0, WIDE_MAX_TERMS):
        above = wide_mul(a, x) if is_confluent else wide_mul(wide_mul(a, b), x)
        term = wide_mul(term, wide_div(above, wide_times(c, k)))
        total = wide_add(total, term)
        if wide_sign_of(term) == 0.0 or total.error == inf:
            return total

        a = wide_add(a, WIDE_ONE)
        b = wide_add(b, WIDE_ONE)
        c = wide_add(c, WIDE_ONE)
        if wide_is_negligible(term, total):
            other = 1.0 / (k + 1.0) if is_confluent else wide_later_quotients(wide_value(b), k + 1.0)
            later = wide_size(x) * wide_later_quotients(wide_value(a), wide_value(c)) * other
            if later < 0.9999:
                return wide_widen(total, wide_times(term, 2e4))
    return WIDE_UNKNOWN


def wide_is_pole(x: Wide) -> bool:
    """Whether x is exactly one of 0, -1, -2, ...."""
    return wide_is_whole(x) and wide_value(x) < 0.5


def wide_far_confluent(a: Wide, b: Wide, x: Wide) -> Wide:
    """exp(-x) 1F1(a; b; x) for a large x, by DLMF 13.7.1."""
    first = wide_sub(WIDE_ONE, a)
    second = wide_sub(b, a)
    front = wide_mul(wide_exp(wide_neg(wide_mul(second, wide_log(x)))), wide_reciprocal_gamma(a))
    # The part that does not grow like exp(x) is left to the error.
    decay = wide_exp(wide_neg(wide_add(x, wide_mul(a, wide_log(x)))))
    recessive = wide_times(wide_mul(decay, wide_reciprocal_gamma(second)), 4.0)

    term = WIDE_ONE
    total = WIDE_ONE
    for k in steps(1.0, 250.0):
        term = wide_over(wide_mul(term, wide_div(wide_mul(first, second), x)), k)
        total = wide_add(total, term)
        if wide_is_negligible(term, total):
            break
        first = wide_add(first, WIDE_ONE)
        second = wide_add(second, WIDE_ONE)
    total = wide_mul(front, wide_widen(total, wide_times(term, 8.0)))
    return wide_mul(wide_gamma(b), wide_widen(total, recessive))


def wide_hyp1f1(a: Wide, b: Wide, x: Wide) -> Wide:
    """1F1(a; b; x), by Kummer's transformation if x is negative."""
    if wide_is_pole(b):
        return WIDE_UNKNOWN
    if wide_is_pole(a) or wide_size(x) * max(wide_size(a), 1.0) < wide_value(b) / 2.0:
        return wide_hypergeometric(a, WIDE_ONE, b, x, True)

    is_negative = wide_value(x) < 0.0
    upper = wide_sub(b, a) if is_negative else a
    size = wide_neg(x) if is_negative else x
    far = 600.0 + 2.0 * (wide_size(a) + 1.0) * (wide_size(wide_sub(b, a)) + 1.0)
    if wide_value(size) > far and not wide_is_pole(upper):
        damped = wide_far_confluent(upper, b, size)
        return damped if is_negative else wide_mul(wide_exp(x), damped)
    if not (wide_size(size) < 0.9 * WIDE_MAX_TERMS or wide_is_pole(upper)):
        return WIDE_UNKNOWN

    series = wide_hypergeometric(upper, WIDE_ONE, b, size, True)
    return wide_mul(wide_exp(x), series) if is_negative else series


def wide_gauss_part(a: Wide, b: Wide, c: Wide, gap: Wide) -> Wide:
    """The part of 2F1(a, b; c; 1 - gap) / Gamma(c) that is a power series in gap (DLMF 15.10.21)."""
    excess = wide_sub(wide_sub(c, a), b)
    below = wide_mul(wide_reciprocal_gamma(wide_sub(c, a)), wide_reciprocal_gamma(wide_sub(c, b)))
    front = wide_mul(wide_gamma(excess), below)
    if wide_sign_of(gap) == 0.0:
        return front
    return wide_mul(front, wide_hypergeometric(a, b, wide_sub(WIDE_ONE, excess), gap, False))


def wide_gauss_about_one(a: Wide, b: Wide, c: Wide, gap: Wide) -> Wide:
    """2F1(a, b; c; 1 - gap), where c - a - b is not whole."""
    power = wide_exp(wide_mul(wide_sub(wide_sub(c, a), b), wide_log(gap)))
    singular = wide_mul(power, wide_gauss_part(wide_sub(c, a), wide_sub(c, b), c, gap))
    return wide_mul(wide_gamma(c), wide_add(wide_gauss_part(a, b, c, gap), singular))


def wide_gauss(a: Wide, b: Wide, c: Wide, x: Wide, gap: Wide) -> Wide:
    """2F1(a, b; c; x) for 0 <= x < 1, where gap is 1 - x."""
    # The two parts about 1 cancel more as the parameters grow.
    if wide_value(gap) > max(min(0.25, 20.0 / (1.0 + wide_size(a) + wide_size(b) + wide_size(c))), 0.003):
        return wide_hypergeometric(a, b, c, x, False)
    if wide_size(wide_fraction(wide_sub(wide_sub(c, a), b))) > WIDE_OFF_POLE / 4.0:
        return wide_gauss_about_one(a, b, c, gap)

    above = wide_gauss_about_one(a, b, wide_add(c, wide(WIDE_OFF_POLE)), gap)
    below = wide_gauss_about_one(a, b, wide_sub(c, wide(WIDE_OFF_POLE)), gap)
    return wide_widen(wide_over(wide_add(above, below), 2.0), wide_sub(above, below))


def wide_hyp2f1(a: Wide, b: Wide, c: Wide, x: Wide) -> Wide:
    """2F1(a, b; c; x), by Pfaff's transformation if x is negative."""
    if wide_is_pole(c):
        return WIDE_UNKNOWN
    if wide_is_pole(a) or wide_is_pole(b):
        return wide_hypergeometric(a, b, c, x, False)

    gap = wide_sub(WIDE_ONE, x)
    if wide_sign_of(gap) == 0.0 and wide_sign_of(wide_sub(wide_sub(c, a), b)) == 1.0:
        return wide_mul(wide_gamma(c), wide_gauss_part(a, b, c, WIDE_ZERO))
    if wide_sign_of(gap) != 1.0:
        return WIDE_UNKNOWN
    if wide_value(x) >= 0.0:
        return wide_gauss(a, b, c, x, gap)

    is_sorted = wide_value(a) >= wide_value(b)
    stays = a if is_sorted else b
    other = wide_sub(c, b if is_sorted else a)
    moved = wide_gauss(stays, other, c, wide_neg(wide_div(x, gap)), wide_div(WIDE_ONE, gap))
    return wide_mul(wide_exp(wide_neg(wide_mul(stays, wide_log(gap)))), moved)


def wide_lambert_step(w: Wide, x: Wide) -> Wide:
    """Newton's step for w exp(w) - x."""
    return wide_div(wide_sub(w, wide_mul(x, wide_exp(wide_neg(w)))), wide_add(w, WIDE_ONE))


def wide_lambertw(x: Wide) -> Wide:
    """W(x), by Newton's method. Twice the last step bounds the error."""
    if wide_sign_of(x) == 0.0:
        return x

    w = x
    if wide_value(x) > 3.0:
        height = wide_value(wide_log(x))
        w = wide(height - log(height) + log(height) / height)
    elif wide_value(x) < -0.25:
        root = wide_sqrt(wide_times(wide_add(wide_mul(x, wide_exp(WIDE_ONE)), WIDE_ONE), 2.0))
        w = wide_sub(root, WIDE_ONE)
    elif wide_size(x) > 0.1:
        w = wide(log1p(wide_value(x)))

    for _step in steps(1.0, 9.0):
        w = wide_sub(w, wide_lambert_step(w, x))
        if w.error == inf:
            return WIDE_UNKNOWN
        w = Wide(w.a, w.b, w.c, w.d, w.e, w.f, w.g, w.h, w.i, w.j, 0.0, w.exponent)

    step = wide_lambert_step(w, x)
    if not wide_size(step) < min(wide_value(wide_add(w, WIDE_ONE)), 1.0) / 16.0:
        return WIDE_UNKNOWN
    return wide_widen(w, wide_times(step, 2.0))
