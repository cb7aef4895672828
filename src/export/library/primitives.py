"""The functions that the library takes from each language, with IEEE results and no exceptions.

Each stands alone, since an exported Python file gets a copy of those that its scalar code calls.
"""

import builtins
import math
from collections.abc import Iterator

inf = math.inf
nan = math.nan
pi = math.pi


def steps(first: float, last: float) -> Iterator[float]:
    while first <= last:
        yield first
        first += 1.0


def abs(x: float) -> float:
    return math.fabs(x)


def min(x: float, y: float) -> float:
    # If one is NaN, some languages give NaN and some the other.
    return builtins.min(x, y)


def max(x: float, y: float) -> float:
    return builtins.max(x, y)


def floor(x: float) -> float:
    return x // 1.0 if math.isfinite(x) else x


def sqrt(x: float) -> float:
    return math.sqrt(x) if x >= 0.0 else math.nan


def exp(x: float) -> float:
    try:
        return math.exp(x)
    except OverflowError:
        return math.inf


def exp2(x: float) -> float:
    try:
        return math.pow(2.0, x)
    except OverflowError:
        return math.inf


def expm1(x: float) -> float:
    try:
        return math.expm1(x)
    except OverflowError:
        return math.inf


def log(x: float) -> float:
    if x == 0.0:
        return -math.inf
    return math.log(x) if x > 0.0 else math.nan


def log2(x: float) -> float:
    if x == 0.0:
        return -math.inf
    return math.log2(x) if x > 0.0 else math.nan


def log1p(x: float) -> float:
    if x == -1.0:
        return -math.inf
    return math.log1p(x) if x > -1.0 else math.nan


def sin(x: float) -> float:
    return math.sin(x) if math.isfinite(x) else math.nan


def cos(x: float) -> float:
    return math.cos(x) if math.isfinite(x) else math.nan


def tan(x: float) -> float:
    return math.tan(x) if math.isfinite(x) else math.nan


def asin(x: float) -> float:
    return math.asin(x) if -1.0 <= x <= 1.0 else math.nan


def acos(x: float) -> float:
    return math.acos(x) if -1.0 <= x <= 1.0 else math.nan


def atan(x: float) -> float:
    return math.atan(x)


def sinh(x: float) -> float:
    try:
        return math.sinh(x)
    except OverflowError:
        return math.copysign(math.inf, x)


def cosh(x: float) -> float:
    try:
        return math.cosh(x)
    except OverflowError:
        return math.inf


def tanh(x: float) -> float:
    return math.tanh(x)


def asinh(x: float) -> float:
    return math.asinh(x)


def acosh(x: float) -> float:
    return math.acosh(x) if x >= 1.0 else math.nan


def atanh(x: float) -> float:
    if math.fabs(x) == 1.0:
        return x * math.inf
    return math.atanh(x) if -1.0 < x < 1.0 else math.nan
