"""Compares each model of the census with its family in scipy.stats, at seeded points.

Usage: check.py DIVGEO [NAME…], where a name is SciPy's.
"""

import json
import re
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import scipy.stats

Point = dict[str, float]
Keys = dict[str, Any]

POINTS = 3
# Of a real parameter. A smaller shape puts quantiles within rounding of an end of the support.
SIZES = (0.4, 3.0)
# So many values are drawn for each name, and the first in its range is taken.
CANDIDATES = 200
# Where each distribution is compared.
QUANTILES = np.array([0.04, 0.3, 0.55, 0.8, 0.97])
# And a discrete one, from its least value: SciPy's search for a quantile can exhaust memory in a heavy tail.
STEPS = np.array([0, 1, 2, 4, 9])
# On the logarithm. Some of SciPy's densities are quadratures, and good to little more.
TOLERANCE = 1e-8
FUNCTIONS = {"exp": np.exp, "log": np.log, "sqrt": np.sqrt, "pi": np.pi}


def divgeo(*arguments: str, given: str = "") -> str:
    done = subprocess.run([sys.argv[1], *arguments], input=given, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"divgeo {' '.join(arguments)}: {done.stderr}")
    return done.stdout


def evaluate(text: str, point: dict[str, Any]) -> Any:
    """The value of a range or of a call, which are Python apart from `^` and the name `lambda`."""
    python = re.sub(r"\blambda\b", "lambda_", text).replace("^", "**")
    return eval(python, FUNCTIONS | point | {"lambda_": point.get("lambda")})


def name_in(declaration: str) -> str:
    return next(word for word in re.findall(r"[A-Za-z]\w*", declaration) if word not in FUNCTIONS)


def draw(keys: Keys, random: np.random.Generator) -> Point:
    """A point within the model's ranges. Constants are whole numbers, which suits those that count."""
    fixed = [entry.partition("=") for entry in keys.get("fix", [])]
    whole = {name_in(constant) for constant in keys.get("constants", [])} | {name for name, _, _ in fixed}

    point: Point = dict(keys.get("sizes", {}))
    while True:
        for declaration in keys["parameters"] + keys.get("constants", []):
            name = name_in(declaration)
            reals = random.choice([-1, 1], CANDIDATES) * random.uniform(*SIZES, CANDIDATES)
            candidates = random.integers(1, 7, CANDIDATES) if name in whole else reals
            is_free = declaration == name
            point[name] = next(x.item() for x in candidates if is_free or evaluate(declaration, {name: x}))
        point |= {name: float(value) for name, _, value in fixed if value}

        if all(evaluate(constraint, point) for constraint in keys.get("constraints", [])):
            return point


def values(family: str, keys: Keys, formula: str, rows: list[Point]) -> np.ndarray:
    """One of the model's formulas at each row. It is put in as the metric of a model, which is then evaluated."""
    sizes = keys.get("sizes", {})
    names = [name for name in rows[0] if name not in sizes]
    lines = ['parameters = "unused"', f"constants = {json.dumps(names)}", f"metric = {json.dumps([[formula]])}"]
    for table in ("sizes", "define"):
        lines += [f"[{table}]", *(f"{name} = {json.dumps(value)}" for name, value in keys.get(table, {}).items())]
    points = [",".join(["unused", *names]), *(",".join(["0", *(repr(row[name]) for name in names)]) for row in rows)]

    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, f"{family}.toml")
        file.write_text("\n".join(lines))
        printed = divgeo("eval", str(file), "--show", "metric", "--points", "-", given="\n".join(points))
    return np.array([float(line.split(",")[-1]) for line in printed.splitlines()[1:]])


def density_of(keys: Keys) -> tuple[str, str]:
    """The variable's name, and the density."""
    if "probabilities" in keys:
        return "x", " + ".join(f"if(x == {x}, {p}, 0)" for x, p in enumerate(keys["probabilities"]))
    return name_in(keys["support"][0]), keys["density"]


def observations_of(member: Any) -> np.ndarray:
    if hasattr(member, "logpdf"):
        return member.ppf(QUANTILES)
    low, high = member.support()
    return np.minimum(max(low, -3) + STEPS, high)


def difference(name: str, arguments: str) -> float:
    """The largest difference between the two log densities."""
    keys = json.loads(divgeo("catalogue", f"scipy.{name}", "--format", "json"))
    random = np.random.default_rng(zlib.crc32(name.encode()))
    points = [draw(keys, random) for _ in range(POINTS)]
    members = [evaluate(f"family({arguments})", point | {"family": getattr(scipy.stats, name)}) for point in points]

    if "quantile" in keys:
        rows = [point | {"u": u.item()} for point in points for u in QUANTILES]
        expected = np.concatenate([member.ppf(QUANTILES) for member in members])
        # A metric must be positive, and asinh makes the error relative where the quantile is large.
        return np.abs(np.log(values(name, keys, f"exp(asinh({keys['quantile']}))", rows)) - np.arcsinh(expected)).max()

    variable, density = density_of(keys)
    rows, logarithms = [], []
    for point, member in zip(points, members):
        observations = observations_of(member)
        logarithms.append(member.logpdf(observations) if hasattr(member, "logpdf") else member.logpmf(observations))
        if "periodic" in keys:
            observations = (observations + np.pi) % (2 * np.pi) - np.pi
        rows += [point | {variable: x.item()} for x in observations]

    differences = np.log(values(name, keys, density, rows)).reshape(POINTS, -1) - logarithms
    if keys.get("normalize"):
        differences -= differences[:, :1]
    return np.abs(differences).max()


def main() -> None:
    census = json.loads(divgeo("catalogue", "--format", "json"))["scipy"]
    kinds = (scipy.stats.rv_continuous, scipy.stats.rv_discrete)
    families = [name for name in dir(scipy.stats) if isinstance(getattr(scipy.stats, name), kinds)]
    listed = [name for group in census.values() for name in group]
    if sorted(listed) != sorted(families):
        raise SystemExit(f"the census must list each family once: see {sorted(set(listed) ^ set(families))}")

    names = sys.argv[2:] or census["typed"]
    differences = {name: difference(name, census["typed"][name]["arguments"]) for name in names}
    wrong = [f"{name} differs by {size:.1e}" for name, size in differences.items() if not size < TOLERANCE]
    if wrong:
        raise SystemExit("\n".join(wrong))
    print(f"{len(names)} families agree with SciPy {scipy.__version__}, within {max(differences.values()):.0e}")


if __name__ == "__main__":
    main()
