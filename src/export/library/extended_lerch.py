"""The exponential integral, Hurwitz's zeta function and the polylogarithm, of wide numbers."""

from extended import (
    WIDE_ONE,
    WIDE_UNKNOWN,
    WIDE_ZERO,
    Wide,
    wide,
    wide_add,
    wide_div,
    wide_is_negligible,
    wide_mul,
    wide_neg,
    wide_over,
    wide_sign_of,
    wide_sub,
    wide_times,
    wide_value,
    wide_widen,
)
from extended_elementary import wide_atan, wide_cos, wide_exp, wide_expm1, wide_log, wide_pi, wide_size
from extended_gamma import WIDE_BERNOULLI, WIDE_LARGE, wide_bernoulli, wide_lgamma
from extended_special import wide_gamma_q
from primitives import abs, floor, inf, max, sqrt, steps

# The exponential integral has a short continued fraction from here on.
WIDE_EXPINT_CUT = 10.0
# The number of first terms grows with the order, and is not served beyond this one.
WIDE_MAX_ORDER = 1000.0


def wide_reciprocal_gamma(x: Wide) -> Wide:
    """1 / Gamma(x), which is zero at the poles."""
    if not wide_value(x) > -WIDE_MAX_ORDER:
        return WIDE_UNKNOWN

    product = WIDE_ONE
    for _step in steps(floor(wide_value(x)), 0.0):
        product = wide_mul(product, x)
        x = wide_add(x, WIDE_ONE)
    return wide_mul(product, wide_exp(wide_neg(wide_lgamma(x))))


def wide_expint_convergent(n: Wide, x: Wide, depth: float, rest: Wide) -> Wide:
    """The continued fraction DLMF 8.19.17, from its far end, with a stand-in for what lies deeper."""
    for step in steps(1.0, depth):
        level = depth - step
        below = wide_add(x, rest)
        rest = wide_div(wide_add(n, wide(level)), wide_add(WIDE_ONE, wide_div(wide(level + 1.0), below)))
    return wide_div(WIDE_ONE, wide_add(x, rest))


def wide_expint_fraction(n: Wide, x: Wide) -> Wide:
    """exp(x) E_n(x), for n > -1 and x past the cut. What lies deeper is between 0 and its first numerator."""
    depth = floor(40.0 + 1500.0 / wide_value(x))
    value = wide_expint_convergent(n, x, depth, WIDE_ZERO)
    return wide_widen(value, wide_sub(value, wide_expint_convergent(n, x, depth, wide_add(n, wide(depth)))))


def wide_expint_below_cut(n: Wide, x: Wide) -> Wide:
    """E_n(x) for n > -1, from its value at the cut and the integral between, which is taken term by term."""
    cut = wide(WIDE_EXPINT_CUT)
    length = wide_log(wide_div(cut, x))
    rate = wide_sub(WIDE_ONE, n)
    outer = wide_exp(wide_mul(rate, length))
    inner = WIDE_ONE
    total = wide_mul(wide_mul(outer, wide_exp(wide_neg(cut))), wide_expint_fraction(n, cut))

    term = WIDE_UNKNOWN
    for k in steps(1.0, 150.0):
        growth = wide_mul(rate, length)
        if wide_size(growth) < 1e-30:
            rise = wide_widen(wide_add(WIDE_ONE, wide_over(growth, 2.0)), wide(1e-60))
            term = wide_mul(wide_mul(inner, length), rise)
        elif wide_size(rate) < 0.5:
            term = wide_div(wide_mul(inner, wide_expm1(growth)), rate)
        else:
            term = wide_div(wide_sub(outer, inner), rate)
        total = wide_add(total, term)
        # Each term is at most the cut over k times the one before.
        if k > 2.0 * WIDE_EXPINT_CUT and wide_is_negligible(term, total):
            break
        rate = wide_add(rate, WIDE_ONE)
        outer = wide_over(wide_times(outer, -WIDE_EXPINT_CUT), k)
        inner = wide_over(wide_neg(wide_mul(inner, x)), k)
    return wide_widen(total, term)


def wide_scaled_expint(n: Wide, x: Wide) -> Wide:
    """exp(x) E_n(x)."""
    a = wide_sub(WIDE_ONE, n)
    if wide_sign_of(x) == 0.0 and wide_sign_of(a) == -1.0:
        return wide_div(wide(-1.0), a)
    if wide_sign_of(x) != 1.0 or n.error == inf:
        return WIDE_UNKNOWN

    if wide_value(n) < -0.5:
        log_whole = wide_add(wide_sub(wide_lgamma(a), wide_mul(a, wide_log(x))), x)
        return wide_mul(wide_exp(log_whole), wide_gamma_q(a, x))
    if wide_value(x) >= WIDE_EXPINT_CUT:
        return wide_expint_fraction(n, x)
    return wide_mul(wide_exp(x), wide_expint_below_cut(n, x))


def wide_lerch_term(s: Wide, rate: Wide, t: Wide) -> Wide:
    """exp(-rate t) / t^s."""
    return wide_exp(wide_neg(wide_add(wide_mul(s, wide_log(t)), wide_mul(rate, t))))


def wide_lerch_rest(s: Wide, rate: Wide, t: Wide, alternates: bool) -> Wide:
    """The sum of those terms from a large t on, over the first, by the formula of Euler and Maclaurin or of Boole."""
    total = wide(0.5)
    if not alternates:
        if wide_sign_of(rate) == 0.0:
            total = wide_add(total, wide_div(t, wide_sub(s, WIDE_ONE)))
        else:
            total = wide_add(total, wide_mul(t, wide_scaled_expint(s, wide_mul(rate, t))))

    # The Taylor coefficients of a term follow from its differential equation.
    slope = wide_add(wide_mul(rate, t), s)
    before = WIDE_ZERO
    current = WIDE_ONE
    power = WIDE_ONE
    term = WIDE_ZERO
    last = WIDE_ZERO
    k = 2.0
    for numerator in WIDE_BERNOULLI:
        for order in steps(max(k - 3.0, 0.0), k - 2.0):
            above = wide_add(wide_mul(wide_add(slope, wide(order)), current), wide_mul(rate, before))
            before = current
            current = wide_over(wide_neg(wide_div(above, t)), order + 1.0)

        power = wide_times(power, 4.0)
        last = term
        term = wide_over(wide_mul(current, wide_bernoulli(k, numerator)), k)
        if alternates:
            term = wide_mul(term, wide_sub(power, WIDE_ONE))
        total = wide_sub(total, term)
        k += 2.0
    return wide_widen(wide_widen(total, wide_times(term, 4.0)), wide_times(last, 4.0))


def wide_lerch(s: Wide, rate: Wide, t: Wide, alternates: bool) -> Wide:
    """The sum of those terms at t, t + 1, ..., for t > 0 and rate >= 0. The first is positive."""
    if not wide_size(s) < WIDE_MAX_ORDER or rate.error == inf:
        return WIDE_UNKNOWN

    total = WIDE_ZERO
    side = 1.0
    for _step in steps(floor(wide_value(t)), WIDE_LARGE + wide_size(s)):
        term = wide_lerch_term(s, rate, t)
        total = wide_add(total, wide_times(term, side))
        # From here on each term is less than half the last.
        falls = wide_value(rate) > 1.0 + wide_size(s) / wide_value(t)
        if falls and wide_is_negligible(term, total):
            return wide_widen(total, term)
        t = wide_add(t, WIDE_ONE)
        if alternates:
            side = -side

    rest = wide_mul(wide_lerch_term(s, rate, t), wide_lerch_rest(s, rate, t, alternates))
    return wide_add(total, wide_times(rest, side))


def wide_hurwitz_zeta(s: Wide, a: Wide) -> Wide:
    """zeta(s, a), for a > 0."""
    return wide_lerch(s, WIDE_ZERO, a, False) if wide_sign_of(a) == 1.0 else WIDE_UNKNOWN


def wide_turned_power(s: Wide, lower: float, across: float, height: Wide) -> Wide:
    """The real part of i^s (across - i height)^(s - lower)."""
    exponent = wide_sub(s, wide(lower))
    log_modulus = wide_over(wide_log(wide_add(wide_mul(height, height), wide(across * across))), 2.0)
    angle = wide_atan(wide_div(height, wide(across)))
    phase = wide_sub(wide_over(wide_mul(wide_pi(), s), 2.0), wide_mul(angle, exponent))
    return wide_mul(wide_exp(wide_mul(exponent, log_modulus)), wide_cos(phase))


def wide_polylog_inverted(s: Wide, length: Wide) -> Wide:
    """Li_s(-exp(length)) for length > 0, by the real part of DLMF 25.12.13."""
    if not wide_size(s) < WIDE_MAX_ORDER or length.error == inf:
        return WIDE_UNKNOWN
    turn = wide_times(wide_pi(), 2.0)
    height = wide_div(length, turn)
    reach = 30.0 + abs(wide_value(s))
    count = floor(sqrt(max(reach * reach - wide_value(height) * wide_value(height), 0.0)))

    total = wide_over(wide_turned_power(s, 1.0, count + 0.5, height), 2.0)
    for k in steps(1.0, count):
        total = wide_add(total, wide_turned_power(s, 1.0, k - 0.5, height))
    total = wide_sub(wide_mul(total, s), wide_turned_power(s, 0.0, count + 0.5, height))

    binomial = WIDE_ONE
    term = WIDE_ZERO
    last = WIDE_ZERO
    index = 2.0
    for numerator in WIDE_BERNOULLI:
        falling = wide_mul(wide_sub(s, wide(index - 2.0)), wide_sub(s, wide(index - 1.0)))
        binomial = wide_over(wide_mul(binomial, falling), index * (index - 1.0))
        last = term
        weight = wide_mul(binomial, wide_bernoulli(index, numerator))
        term = wide_mul(weight, wide_turned_power(s, index, count + 0.5, height))
        total = wide_sub(total, term)
        index += 2.0
    total = wide_widen(wide_widen(total, wide_times(term, 4.0)), wide_times(last, 4.0))

    front = wide_mul(wide_exp(wide_mul(s, wide_log(turn))), wide_reciprocal_gamma(wide_add(s, WIDE_ONE)))
    mirrored = wide_mul(wide_cos(wide_mul(wide_pi(), s)), wide_lerch(s, length, WIDE_ONE, True))
    return wide_add(wide_mul(front, total), mirrored)


def wide_polylog(s: Wide, x: Wide) -> Wide:
    """Li_s(x), for x <= 1."""
    if wide_sign_of(x) == 0.0:
        return WIDE_ZERO
    if wide_sign_of(x) == -1.0:
        length = wide_log(wide_neg(x))
        if wide_value(length) > 0.0:
            return wide_polylog_inverted(s, length)
        return wide_neg(wide_lerch(s, wide_neg(length), WIDE_ONE, True))

    room = wide_sign_of(wide_sub(WIDE_ONE, x))
    if room == 0.0 and wide_sign_of(wide_sub(s, WIDE_ONE)) == 1.0:
        return wide_hurwitz_zeta(s, WIDE_ONE)
    return wide_lerch(s, wide_neg(wide_log(x)), WIDE_ONE, False) if room == 1.0 else WIDE_UNKNOWN
