"""The error function and its complement. The approximations are fitted as in gamma.py."""

from primitives import abs, exp, log, log1p, pi, sqrt

ERF = (
    -7.77682913736281e-10,
    1.3709519207384055e-08,
    -1.6205964194101388e-07,
    1.6447084274239356e-06,
    -1.4924708324571507e-05,
    0.00012055293361789941,
    -0.0008548325921832884,
    0.005223977605955977,
    -0.026866170643090832,
    0.1128379167094405,
    -0.37612638903183515,
    1.1283791670955126,
)
SCALED_ERFC_ABOVE = (
    2.098415971375095e-05,
    0.0004361764967226088,
    0.004491629860742463,
    0.029707633944969072,
    0.1385402216576427,
    0.47366706599657094,
    1.1999513878085892,
    2.2254712784897626,
    2.9026427761362754,
    2.4238264184803073,
    1.0,
)
SCALED_ERFC_BELOW = (
    3.7193454692654264e-05,
    0.0007731027112904661,
    0.007979803370861191,
    0.05304196154274258,
    0.24951815597346227,
    0.8654941690592511,
    2.2457024170085997,
    4.338960410985391,
    6.095229564581002,
    5.91087755614023,
    3.5522055855758223,
    1.0,
)


def erf_small(x: float) -> float:
    """erf(x), for x from -1 to 1."""
    square = x * x
    total = 0.0
    for c in ERF:
        total = total * square + c
    return x * total


def scaled_erfc_positive(x: float) -> float:
    """erfc(x) exp(x^2), for x >= 0."""
    above = 0.0
    for c in SCALED_ERFC_ABOVE:
        above = above * x + c
    below = 0.0
    for c in SCALED_ERFC_BELOW:
        below = below * x + c
    return above / below if x < 1e9 else 1.0 / sqrt(pi) / x


def erfc(x: float) -> float:
    """1 - erf(x)."""
    tail = scaled_erfc_positive(x if x >= 0.0 else -x) * exp(-x * x)
    return tail if x >= 0.0 else 2.0 - tail


def erf(x: float) -> float:
    """The error function."""
    return erf_small(x) if abs(x) < 1.0 else (1.0 - erfc(abs(x))) * (1.0 if x > 0.0 else -1.0)


def scaled_erfc(x: float) -> float:
    """erfc(x) exp(x^2)."""
    right = scaled_erfc_positive(x if x >= 0.0 else -x)
    return right if x >= 0.0 else 2.0 * exp(x * x) - right


def log_erfc(x: float) -> float:
    """log(erfc(x))."""
    return log1p(-erf(x)) if x < 0.75 else log(scaled_erfc_positive(x)) - x * x
