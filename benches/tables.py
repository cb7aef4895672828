"""Times the default table of every catalogue model and SciPy family, and counts those that are complete.

Usage: tables.py [--binary DIVGEO] [--runs N] [PATTERN]. It needs only Python, and notes each shortfall on standard error.
"""

import argparse
import json
import re
import resource
import statistics
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from typing import Any

from measure import DIVGEO, table

HEADER = ["Tables", "Count", "Complete", "With no integral or sum", "Median, ms", "Worst, ms", "Slowest"]
# A table that takes longer is noted, and timed only once.
SLOW_SECONDS = 2
# One that takes this much processor time is stopped, and counts as refused.
MOST_SECONDS = 10
BINDER = re.compile(r"\b(integral|sum)\(")


class State(Enum):
    CLOSED = "closed"
    NAMED = "complete, with integrals or sums"
    INCOMPLETE = "incomplete"
    REFUSED = "refused"


@dataclass
class Outcome:
    state: State
    seconds: float
    reason: str = ""


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(*command: str) -> tuple[subprocess.CompletedProcess[str], float]:
    """A whole process, and its processor time, which the machine's load moves less than wall time."""
    before = children_seconds()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        resource.prlimit(process.pid, resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))
        printed, errors = process.communicate()
    return subprocess.CompletedProcess(command, process.returncode, printed, errors), children_seconds() - before


def has_null(entries: Any) -> bool:
    return entries is None or (isinstance(entries, list) and any(map(has_null, entries)))


def judge(found: dict[str, Any]) -> tuple[State, str]:
    compact = found["compact"]
    if any(map(has_null, compact.values())):
        return State.INCOMPLETE, ", ".join(sorted({entry["reason"] for entry in found["missing"]}))
    return State.NAMED if BINDER.search(json.dumps(compact)) else State.CLOSED, ""


def measure(binary: str, name: str, runs: int) -> Outcome:
    """The table for people is timed, which for a small model has curvature too. That in JSON is judged."""
    done, seconds = run(binary, "table", name)
    if done.returncode == 0 and seconds < SLOW_SECONDS:
        seconds = statistics.median([seconds, *(run(binary, "table", name)[1] for _ in range(runs - 1))])
    if done.returncode == 0:
        done, _ = run(binary, "table", name, "--format", "json")
    if done.returncode:
        return Outcome(State.REFUSED, seconds, done.stderr.partition("\n")[0] or "stopped")

    state, reason = judge(json.loads(done.stdout))
    return Outcome(state, seconds, reason)


def summary(title: str, count: int, outcomes: dict[str, Outcome]) -> list[str | float]:
    states = [outcome.state for outcome in outcomes.values()]
    closed = states.count(State.CLOSED)
    times = {name: outcome.seconds * 1e3 for name, outcome in outcomes.items()}
    slowest = max(times, key=times.__getitem__)
    median = statistics.median(times.values())
    return [title, count, closed + states.count(State.NAMED), closed, median, times[slowest], slowest]


def rows(binary: str = DIVGEO, runs: int = 5, pattern: str = "") -> Iterator[list[str | float]]:
    listing = json.loads(run(binary, "catalogue", "--format", "json")[0].stdout)
    census = listing["scipy"]
    models = [model["name"] for model in listing["models"]]
    # A family that is a whole model shares that model's table.
    families = {name: f"scipy.{name}" if own["fix"] else own["model"] for name, own in census["typed"].items()}

    outcomes = {}
    for name in filter(re.compile(pattern).search, dict.fromkeys([*models, *families.values()])):
        outcome = outcomes[name] = measure(binary, name, runs)
        if pattern or outcome.state in (State.INCOMPLETE, State.REFUSED) or outcome.seconds > SLOW_SECONDS:
            print(f"{name}: {outcome.state.value} in {outcome.seconds:.3f} s. {outcome.reason}", file=sys.stderr)

    if not pattern:
        yield summary("The catalogue", len(models), {name: outcomes[name] for name in models})
        regular = len(families) + len(census["untyped"])
        yield summary("SciPy's regular families", regular, {name: outcomes[own] for name, own in families.items()})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", default=DIVGEO)
    parser.add_argument("--runs", type=int, default=5, help="of which each time is the median")
    parser.add_argument("pattern", nargs="?", default="", help="note each model that matches, and sum nothing up")
    options = parser.parse_args()
    table("tables", HEADER, list(rows(options.binary, options.runs, options.pattern)))
