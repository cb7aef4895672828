"""Wide numbers under JAX and PyTorch, which cannot differentiate them."""

import math


def _on_host(forms, orders, point, count):
    """At one point, the entries or their derivative in the arguments that `orders` lists."""
    if not orders:
        return next(filter(None, (form(*point) for form in forms)), [math.nan] * count)

    place = orders[-1]
    x = point[place]

    def at(shift):
        return _on_host(forms, orders[:-1], [*point[:place], x + shift, *point[place + 1 :]], count)

    # Differences are extrapolated from steps so short that the same points predict the value.
    centre = at(0.0)
    slopes = [math.nan] * count
    if not all(map(math.isfinite, centre)):
        return slopes
    exponent = math.frexp(x)[1]
    tops = {max(exponent, 1), exponent}
    for power in sorted({top - drop for top in tops for drop in range(9, 43, 3)}, reverse=True):
        step = math.ldexp(1.0, max(power, exponent - 50, -1000))
        samples = [at(multiple * step) for multiple in (-2.0, -1.0, 1.0, 2.0)]
        for entry, (a, b, c, d) in enumerate(zip(*samples)):
            miss = (4.0 * (b + c) - (a + d)) / 6.0 - centre[entry]
            size = abs(a) + abs(d) + 1e-15 * max(map(abs, centre))
            if math.isnan(slopes[entry]) and abs(miss) <= 1e-11 * size:
                slopes[entry] = (8.0 * (c - b) - (d - a)) / (12.0 * step)
        if not any(map(math.isnan, slopes)):
            break
    return slopes
