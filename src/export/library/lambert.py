"""The principal branch of Lambert's W."""

from primitives import exp, log1p, max, sqrt, steps


def lambertw(x: float) -> float:
    """W(x), by Halley's method from the series at the branch point, or from Winitzki's approximation."""
    root = sqrt(max(2.0 + 5.43656365691809 * x, 0.0) if x < -0.25 else 1.0)
    rise = log1p(x)
    w = root * (1.0 - root / 4.0) - 1.0 if x < -0.25 else rise * (1.0 - log1p(rise) / (2.0 + rise))
    for _step in steps(1.0, 4.0):
        residual = w - x * exp(-w)
        w = w - residual / ((w + 1.0) - residual * (w + 2.0) / (2.0 * w + 2.0))
    return w
