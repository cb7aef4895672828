"""The sign of a number."""


def sign(x: float) -> float:
    """-1, 0 or 1, and NaN for NaN."""
    return 1.0 if x > 0.0 else (-1.0 if x < 0.0 else 0.0 * x)
