"""Running and timing processes, and printing tables."""

import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

DIVGEO = "target/release/divgeo"
CORES = sorted(os.sched_getaffinity(0))


@dataclass
class Cost:
    seconds: float
    megabytes: float
    output: str


def use_cores(count: int) -> None:
    os.sched_setaffinity(0, CORES[:count])


def cost(command: Sequence[str], keeps_output: bool = True) -> Cost:
    """The median wall time of a whole process over about a second of runs, and its peak memory."""
    with tempfile.TemporaryDirectory() as folder:
        peak, printed = Path(folder, "peak"), Path(folder, "output") if keeps_output else Path(os.devnull)
        # A child of this process would be charged with the memory that it inherits, so GNU time starts it.
        with printed.open("w") as out:
            subprocess.run(["time", "-f", "%M", "-o", peak, *command], stdout=out, check=True)
        times: list[float] = []
        while sum(times) < 1.0 and len(times) < 41:
            start = time.perf_counter()
            subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
            times.append(time.perf_counter() - start)
        return Cost(statistics.median(times), int(peak.read_text()) / 1024, printed.read_text())


def records(command: Sequence[str], **environment: str) -> list[dict[str, Any]]:
    """What a command prints, as one JSON object a line."""
    done = subprocess.run(command, capture_output=True, text=True, check=False, env=os.environ | environment)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return [json.loads(line) for line in done.stdout.splitlines()]


def library(*arguments: str) -> list[dict[str, Any]]:
    return records(["cargo", "bench", "--quiet", "--bench", "library", "--", *arguments])


def require_agreement(what: str, error: float, allowed: float = 1e-9) -> None:
    if not error < allowed:
        raise SystemExit(f"{what}: the answers differ by {error:.1e}")


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[str | float]]) -> None:
    """Prints Markdown, a row at a time."""

    def cell(value: str | float) -> str:
        return value if isinstance(value, str) else f"{value:,.0f}" if value >= 100 else f"{value:.3g}"

    print(f"\n## {title}\n\n| {' | '.join(header)} |\n{'|---' * len(header)}|", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(cell, row))} |", flush=True)
