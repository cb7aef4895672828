"""Derivatives in an order or a shape, up to the fourth, or the third for the incomplete beta function.

Each function is a sum of positive terms. So a derivative is the function times the mean, over those terms, of what
differentiating brings down from each: a Bell polynomial in the derivatives of the term's logarithm.
"""

from bessel import scaled_besseli, scaled_besselk
from incomplete import beta_tail, gamma_p
from polygamma import digamma_positive, power_sum, whole_power
from primitives import abs, asinh, exp, expm1, floor, log, log1p, max, nan, sqrt, steps

# A term below this share of the sum is negligible, even times its Bell polynomial.
ORDERS_NEGLIGIBLE = 1e-19


def bell(n: float, first: float, second: float, third: float, fourth: float) -> float:
    """The n-th derivative of exp(f) over exp(f), from the derivatives of f."""
    square = first * first
    return (
        first
        if n == 1.0
        else square + second
        if n == 2.0
        else first * (square + 3.0 * second) + third
        if n == 3.0
        else square * (square + 6.0 * second) + 4.0 * first * third + 3.0 * second * second + fourth
    )


def mean_bell(n: float, a: float, z: float, log_base: float, peak: float, factorials: float) -> float:
    """The n-th derivative in a over the value, of the sum of base^a z^k / (Gamma(a + k + 1) k!^factorials).

    factorials is 0 or 1. The terms more than nine widths before the greatest, at k = peak, are left out.
    """
    width = sqrt(max(peak, 0.0) + (1.0 - factorials) * a)
    skipped = max(floor(peak - 9.0 * width - 10.0), 0.0)
    start = a + (skipped + 1.0)
    first = log_base - digamma_positive(start)
    second = -power_sum(1.0, start)
    third = 2.0 * power_sum(2.0, start)
    fourth = -6.0 * power_sum(3.0, start)

    term = 1.0
    total = 1.0
    weighted = bell(n, first, second, third, fourth)
    for count in steps(1.0, 3000.0):
        k = skipped + count
        inverse = 1.0 / (a + k)
        term = term * z * inverse / (1.0 + factorials * (k - 1.0))
        first = first - inverse
        second = second + inverse * inverse
        third = third - 2.0 * inverse * inverse * inverse
        fourth = fourth + 6.0 * inverse * inverse * inverse * inverse
        total = total + term
        weighted = weighted + term * bell(n, first, second, third, fourth)
        if not term > ORDERS_NEGLIGIBLE * total:
            break
    return weighted / total if term <= ORDERS_NEGLIGIBLE * total else nan


def scaled_besseli_in_order(n: float, order: float, x: float) -> float:
    """The n-th derivative of I(order, x) exp(-x) in an order above -1, for x > 0 (DLMF 10.25.2)."""
    peak = 0.5 * (sqrt(order * order + x * x) - order)
    return scaled_besseli(order, x) * mean_bell(n, order, 0.25 * x * x, log(0.5 * x), peak, 1.0)


def gamma_p_in_shape(n: float, a: float, x: float) -> float:
    """The n-th derivative of P(a, x) in a, for x > 0 (DLMF 8.7.1)."""
    return gamma_p(a, x) * mean_bell(n, a, x, log(x), x - a, 0.0)


def gamma_q_in_shape(n: float, a: float, x: float) -> float:
    """The n-th derivative of 1 - P(a, x) in a."""
    return -gamma_p_in_shape(n, a, x)


def scaled_besselk_in_order(n: float, order: float, x: float) -> float:
    """The n-th derivative of K(order, x) exp(x) in the order, for x > 1e-12.

    It brings down the n-th power of t in DLMF 10.32.9, which the trapezoidal rule sums about the saddle.
    """
    nu = abs(order)
    side = -1.0 if order < 0.0 else 1.0
    saddle = asinh(nu / x)
    radius = sqrt(nu * nu + x * x)
    step = 1.0 / sqrt(30.0 + 3.0 * radius)
    weight = 0.5 * x * x / (radius + nu)

    total = 1.0
    weighted = whole_power(side * saddle, n)
    for k in steps(1.0, 400.0):
        t = k * step
        rise = expm1(t)
        fall = rise / (1.0 + rise)
        shared = -weight * rise * fall
        left = exp(shared - nu * (t - fall))
        right = exp(shared - nu * (rise - t))
        total = total + (left + right)
        weighted = weighted + (left * whole_power(side * (saddle - t), n) + right * whole_power(side * (saddle + t), n))
        if not left > 1e-22:
            break
    return scaled_besselk(nu, x) * (weighted / total)


def beta_mean_bell(in_a: float, in_b: float, a: float, b: float, x: float, y: float) -> float:
    """A derivative of I_x(a, b) over its value, where y = 1 - x.

    Its terms are x^(a + k) y^b Gamma(a + b + k) / (Gamma(a + k + 1) Gamma(b)), by DLMF 8.17.8.
    """
    n = in_a + in_b
    # Each of these is a derivative of the term's logarithm. Those in both shapes come from Gamma(a + b + k) alone.
    both_second = power_sum(1.0, a + b)
    both_third = -2.0 * power_sum(2.0, a + b)
    a_first = (log(x) if x < 0.5 else log1p(-y)) + (digamma_positive(a + b) - digamma_positive(a + 1.0))
    b_first = (log1p(-x) if x < 0.5 else log(y)) + (digamma_positive(a + b) - digamma_positive(b))
    a_second = -power_sum(1.0, a + 1.0)
    a_third = 2.0 * power_sum(2.0, a + 1.0)
    b_second = -power_sum(1.0, b)
    b_third = 2.0 * power_sum(2.0, b)

    term = 1.0
    total = 0.0
    weighted = 0.0
    for k in steps(0.0, 3000.0):
        # The shape that is differentiated in more often leads.
        lead = a_first if in_a > in_b else b_first
        other = b_first if in_a > in_b else a_first
        second = both_second + (a_second if in_a > in_b else b_second)
        third = both_third + (a_third if in_a > in_b else b_third)
        mixed = (
            lead * other + both_second
            if n == 2.0
            else other * (lead * lead + second) + 2.0 * lead * both_second + both_third
        )
        total = total + term
        weighted = weighted + term * (bell(n, lead, second, third, 0.0) if in_a * in_b == 0.0 else mixed)

        over_sum = 1.0 / (a + b + k)
        over_a = 1.0 / (a + (k + 1.0))
        term = term * x * over_a / over_sum
        a_first = a_first + (over_sum - over_a)
        b_first = b_first + over_sum
        both_second = both_second - over_sum * over_sum
        both_third = both_third + 2.0 * over_sum * over_sum * over_sum
        a_second = a_second + over_a * over_a
        a_third = a_third - 2.0 * over_a * over_a * over_a
        if not term > ORDERS_NEGLIGIBLE * total:
            break
    return weighted / total if term <= ORDERS_NEGLIGIBLE * total else nan


def beta_inc_in_shapes(in_a: float, in_b: float, a: float, b: float, x: float) -> float:
    """I_x(a, b) differentiated in_a times in a and in_b times in b, for 0 < x < 1. It sums the nearer tail."""
    y = 1.0 - x
    is_left = x * (b + 1.0) < y * (a + 1.0)
    first = a if is_left else b
    second = b if is_left else a
    near = x if is_left else y
    far = y if is_left else x

    mean = beta_mean_bell(in_a if is_left else in_b, in_b if is_left else in_a, first, second, near, far)
    return (1.0 if is_left else -1.0) * beta_tail(first, second, near, far) * mean
