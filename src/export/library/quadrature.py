"""The steps of a double-exponential rule for integrals and sums. `integrate/trapezoid/rule.rs` has the same on balls.

The loops over passes and nodes are written for each set of integrands. On arrays several nodes are taken at once, and
so every record that a pass fills can be merged field by field: a Tally by adding, and a Peak by taking the greatest.
"""

from typing import NamedTuple

from primitives import abs, cosh, exp, floor, inf, log, log1p, max, min, nan, sinh

# It stands for the logarithm of zero, and can be subtracted from itself.
LOWEST = -1e300
# A term matters unless its logarithm is this far below the largest. The first pass takes that for about 0.
DEPTH = 80.0
FIRST_FLOOR = -100.0
# The largest may turn out this much lower than the last pass found it.
SLACK = 10.0
# A peak is resolved if the logarithms at the three nodes nearest to it differ by less than this.
RESOLVED_SPREAD = 4.0
# Two passes agree if they differ by this share of the terms' sizes, beyond their rounding errors.
AGREEMENT = 1e-13
# The error of a compensated sum, and of adding up those of nodes that were taken at once, as a share of those sizes.
SUMMING_ERROR = 2e-15
# A node with a smaller log weight stands for hardly more than its own term, so no peak can hide beside it.
DENSE_BELOW = 0.05


class Grid(NamedTuple):
    """A pass's nodes, evenly spaced in t. One matters if a level there is above `threshold`. Levels are less `shift`."""

    low: float
    high: float
    nodes: float
    threshold: float
    shift: float


class Node(NamedTuple):
    """`dense` is 1 if no peak can hide beside it. `beyond` is how many terms like its own are taken to lie past it."""

    place: float
    position: float
    rest: float
    log_weight: float
    dense: float
    beyond: float


class Tally(NamedTuple):
    """The terms of one integral in one pass. `excess` is Kahan's, and `rounding` is infinite if a term has no value."""

    total: float
    excess: float
    size: float
    rounding: float
    tail: float


class Peak(NamedTuple):
    """The greatest of one level at every third node, and the first (negated) and last node above the threshold."""

    top0: float
    top1: float
    top2: float
    threshold: float
    first: float
    last: float


class Survey(NamedTuple):
    """The highest level of a pass, what its unresolved and its unseen peaks may reach, and the nodes that mattered."""

    best: float
    unresolved: float
    unseen: float
    first: float
    last: float


def integral_grid(reach: float) -> Grid:
    """The first nodes of an integral."""
    return Grid(-reach, reach, 64.0, FIRST_FLOOR, 0.0)


def series_grid() -> Grid:
    """The first nodes of an infinite sum. They begin as whole numbers, and end before they overflow."""
    return Grid(-4.4, 6.5, 64.0, FIRST_FLOOR, 0.0)


def finite_grid() -> Grid:
    """The first nodes of a finite sum. They begin and end as whole numbers."""
    return Grid(-4.4, 4.4, 64.0, FIRST_FLOOR, 0.0)


def grid_step(grid: Grid) -> float:
    """The distance between nodes, in t."""
    return (grid.high - grid.low) / (grid.nodes - 1.0)


def integral_node(grid: Grid, k: float) -> Node:
    """Its position is u = 2 sinh t, which is the logarithm or the logit of the variable."""
    step = grid_step(grid)
    t = grid.low + k * step
    is_end = k == 0.0 or k == grid.nodes - 1.0
    log_weight = log(2.0 * step * cosh(t))
    return Node(k, 2.0 * sinh(t), 0.0, log_weight - grid.shift, 0.0, grid.nodes if is_end else 0.0)


def node_growth(u: float) -> float:
    """exp(u), or 0 where that is negligible."""
    return exp(u) if u > -60.0 else 0.0


def series_node(grid: Grid, k: float) -> Node:
    """It is at k + exp(2 sinh t). So the first terms are taken one by one, and the sum then turns into their integral."""
    step = grid_step(grid)
    t = grid.low + k * step
    growth = node_growth(2.0 * sinh(t))
    log_weight = log1p(2.0 * step * cosh(t) * growth)
    beyond = grid.nodes if k == grid.nodes - 1.0 else 0.0
    return Node(k, k + growth, 0.0, log_weight - grid.shift, 1.0 if log_weight < DENSE_BELOW else 0.0, beyond)


def finite_count(grid: Grid, terms: float) -> float:
    """How many nodes a sum of so many terms uses."""
    return terms if terms < grid.nodes else grid.nodes


def finite_node(grid: Grid, k: float, terms: float) -> Node:
    """The terms at both ends are taken one by one, and any too many between them as an integral."""
    step = grid_step(grid)
    t = grid.low + k * step
    rising = node_growth(2.0 * sinh(t))
    falling = node_growth(-2.0 * sinh(t))
    before = rising / (1.0 + rising)
    after = falling / (1.0 + falling)

    # A node past the last term repeats that, with no weight.
    used = finite_count(grid, terms)
    whole = min(k, used - 1.0)
    extra = terms - used
    log_weight = log1p(2.0 * step * cosh(t) * extra * before * after) if k < used else -1e290
    rest = (used - 1.0 - whole) + extra * after
    dense = 1.0 if log_weight < DENSE_BELOW else 0.0
    return Node(k, whole + extra * before, rest, log_weight - grid.shift, dense, 0.0)


def no_tally() -> Tally:
    """That of no terms."""
    return Tally(0.0, 0.0, 0.0, 0.0, 0.0)


def tallied(tally: Tally, node: Node, term: float, error: float) -> Tally:
    """With one more term, which has this bound on its rounding error."""
    has_value = abs(term) + error < inf
    value = term if has_value else 0.0
    bound = error if has_value else inf

    addend = value - tally.excess
    total = tally.total + addend
    tail = tally.tail + node.beyond * (abs(value) + bound)
    return Tally(total, (total - tally.total) - addend, tally.size + abs(value), tally.rounding + bound, tail)


def no_peak() -> Peak:
    """That of no nodes."""
    return Peak(LOWEST, LOWEST, LOWEST, FIRST_FLOOR, LOWEST, LOWEST)


def watched(peak: Peak, node: Node, level: float) -> Peak:
    """With the level at one more node. Near a peak, the three tops are those of the nodes that are nearest to it."""
    third = node.place - 3.0 * floor((node.place + 0.5) / 3.0)
    is_dense = node.dense > 0.0
    top0 = level if level > peak.top0 and (is_dense or third == 0.0) else peak.top0
    top1 = level if level > peak.top1 and (is_dense or third == 1.0) else peak.top1
    top2 = level if level > peak.top2 and (is_dense or third == 2.0) else peak.top2

    matters = level > peak.threshold
    first = max(peak.first, -node.place) if matters else peak.first
    return Peak(top0, top1, top2, peak.threshold, first, node.place if matters else peak.last)


def peak_top(peak: Peak) -> float:
    """Its highest level."""
    return max(max(peak.top0, peak.top1), peak.top2)


def peak_spread(peak: Peak) -> float:
    """How much the levels differ at the nodes beside it. It rises by less than that between them."""
    return peak_top(peak) - min(min(peak.top0, peak.top1), peak.top2)


def restarted(peak: Peak, grid: Grid) -> Peak:
    """For a new pass. If the peak may rise above the threshold, the nodes beside it will count however low they are."""
    top = peak_top(peak)
    spread = peak_spread(peak)
    threshold = min(grid.threshold, top - spread - 1.0) if top + spread > grid.threshold else grid.threshold
    return Peak(LOWEST, LOWEST, LOWEST, threshold, LOWEST, LOWEST)


def no_survey() -> Survey:
    """That of no peaks."""
    return Survey(LOWEST, LOWEST, LOWEST, LOWEST, LOWEST)


def surveyed(survey: Survey, peak: Peak) -> Survey:
    """With one more peak."""
    top = peak_top(peak)
    spread = peak_spread(peak)
    unresolved = survey.unresolved if spread < RESOLVED_SPREAD else max(survey.unresolved, top + spread)
    unseen = survey.unseen if peak.last >= 0.0 else max(survey.unseen, top + spread)
    first = max(survey.first, peak.first)
    return Survey(max(survey.best, top), unresolved, unseen, first, max(survey.last, peak.last))


def tally_error(tally: Tally, previous: float, survey: Survey, grid: Grid) -> float:
    """The error of its total. It is NaN unless that agrees with the previous one, and no tail or peak was missed."""
    threshold = survey.best - DEPTH
    neglected = grid.nodes * exp(threshold + SLACK)
    allowed = AGREEMENT * tally.size + neglected
    change = abs(tally.total - previous)

    error = tally.rounding + SUMMING_ERROR * tally.size + change + tally.tail + neglected
    has_converged = change <= allowed + 2.0 * tally.rounding and tally.tail <= allowed and error < inf
    return error if has_converged and survey.unresolved < threshold else nan


def is_finished(errors: float, survey: Survey, grid: Grid) -> bool:
    """Whether the errors are all known, or else several passes have found no value at any node."""
    return errors < inf or (survey.best == LOWEST and grid.nodes >= 256.0)


def finite_refined(grid: Grid, survey: Survey) -> Grid:
    """Twice the nodes."""
    return Grid(grid.low, grid.high, 2.0 * grid.nodes, survey.best - DEPTH, grid.shift)


def integral_refined(grid: Grid, survey: Survey) -> Grid:
    """Twice the nodes, on the part of the window that mattered, unless something that matters was not seen."""
    threshold = survey.best - DEPTH
    may_trim = survey.last >= 0.0 and threshold > grid.threshold - SLACK and survey.unseen < threshold
    step = grid_step(grid)
    low = grid.low + step * max(-survey.first - 1.0, 0.0) if may_trim else grid.low
    high = grid.low + step * min(survey.last + 1.0, grid.nodes - 1.0) if may_trim else grid.high
    return Grid(low, high, 2.0 * grid.nodes, threshold, grid.shift)


def series_refined(grid: Grid, survey: Survey) -> Grid:
    """As for an integral, but it keeps its first terms."""
    trimmed = integral_refined(grid, survey)
    return Grid(grid.low, trimmed.high, trimmed.nodes, trimmed.threshold, grid.shift)


def shifted(grid: Grid, survey: Survey) -> Grid:
    """With the terms brought near 1, if they are far from it and their largest has been found."""
    is_far = abs(survey.best) > 50.0 and survey.unresolved < survey.best - DEPTH
    change = floor(survey.best) if is_far else 0.0
    return Grid(grid.low, grid.high, grid.nodes, grid.threshold - change, grid.shift + change)
