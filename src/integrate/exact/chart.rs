//! The search for a substitution that turns a density into a kernel.
//!
//! The support is cut at the kinks, and each piece is mapped to the line, the half-line or the unit interval. From
//! there the density's own subexpressions suggest further substitutions, and the shortest chain that works is kept.

use std::cell::{OnceCell, RefCell};
use std::cmp::Ordering;

use rustc_hash::FxHashMap;

use super::kernel;
use super::measure::{Axis, Conditions};
use crate::algebra::{Algebra, Atom, Exact};
use crate::expr::Func;
use crate::real::Field;

const MAX_DEPTH: usize = 4;
const SEARCH_BUDGET: i64 = 60_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Range {
    Line,
    Half,
    Unit,
}

impl Range {
    fn symbol(self, algebra: &Algebra) -> Exact<'_> {
        let u = algebra.symbol(["#line", "#half", "#unit"][self as usize]);
        algebra.use_exponentials_in(u);
        [u, -u + 1][..self as usize]
            .iter()
            .for_each(|positive| algebra.assume(*positive));
        u
    }
}

/// The variable as a function of u, and the density with respect to u.
#[derive(Clone, Copy)]
struct Chart<'a> {
    range: Range,
    u: Exact<'a>,
    x: Exact<'a>,
    weight: Exact<'a>,
}

/// The new range and the old variable in terms of the new. Two of them cut the old range in two.
type Move<'a> = Vec<(Range, Exact<'a>)>;

impl<'a> Chart<'a> {
    fn after(&self, range: Range, old: Exact<'a>) -> Option<Self> {
        let u = range.symbol(self.u.algebra);
        let weight = self.weight.at(self.u, old).known()? * old.derivative(u).abs();
        Some(Self {
            range,
            u,
            x: self.x.at(self.u, old).known()?,
            weight: weight.known()?,
        })
    }

    /// c and k, if `part` is c × u^k.
    fn as_power(&self, part: Exact<'a>) -> Option<(Exact<'a>, Exact<'a>)> {
        let k = (self.u * part.derivative(self.u) / part)
            .known()
            .filter(|k| !k.depends_on(&[self.u]) && !k.is_zero())?;
        Some((
            if self.range == Range::Line {
                part / self.u.pow(k)
            } else {
                part.at(self.u, self.u.ratio(1, 1))
            },
            k,
        ))
    }

    /// c and k, if `part` is a multiple of 1 + c × u^k.
    fn as_binomial(&self, part: Exact<'a>) -> Option<(Exact<'a>, Exact<'a>)> {
        let [(low, a), (high, b)] = part.collect(&[self.u], true)?[..] else {
            return None;
        };
        self.as_power(high * b / (low * a))
    }

    fn moves(&self) -> Vec<Move<'a>> {
        let [line, h, v] =
            [Range::Line, Range::Half, Range::Unit].map(|range| range.symbol(self.u.algebra));
        let (half, unit) = (
            |old: Exact<'a>| vec![(Range::Half, old)],
            |old: Exact<'a>| vec![(Range::Unit, old)],
        );
        // A polynomial can be symmetric only about the mean of its roots.
        let about_centre = |polynomial: &[Exact<'a>]| match polynomial {
            [_, .., next, lead] => Some(
                [h, -h]
                    .map(|offset| {
                        (
                            Range::Half,
                            offset - *next / *lead / (polynomial.len() as i32 - 1),
                        )
                    })
                    .into(),
            ),
            _ => None,
        };
        let mut moves: Vec<Move<'a>> = Vec::new();
        if self.range == Range::Line {
            let exponent = self
                .weight
                .log()
                .collect(&[self.u], true)
                .unwrap_or_default()
                .into_iter()
                .filter(|term| term.0.coefficients(self.u).is_some());
            moves.extend(
                h.total(exponent.map(|(part, coefficient)| part * coefficient))
                    .coefficients(self.u)
                    .and_then(|polynomial| about_centre(&polynomial)),
            );
        }
        for part in self.weight.parts_in(self.u) {
            let exponent = if let Some(Atom::Exp(inner)) = part.as_atom() {
                self.as_power(inner)
            } else {
                None
            };
            let binomial = || self.as_binomial(part).filter(|_| part.as_atom().is_none());
            match (self.range, exponent) {
                (Range::Line, Some((c, k))) if k.is_one() => moves.push(half(h.log() / c.abs())),
                (Range::Half, Some((c, k))) if k.is_one() => {
                    moves.extend([unit(-v.log() / c.abs()), half((h + 1).log() / c.abs())])
                }
                (Range::Half, Some((c, k))) => moves.push(half((h / c.abs()).pow(k.powi(-1)))),
                (Range::Line, None) if let Some(polynomial) = part.coefficients(self.u) => {
                    moves.extend(about_centre(&polynomial));
                    if let [constant, linear, square] = polynomial[..] {
                        let centre = -linear / square / 2;
                        moves.push(half(
                            centre
                                + (constant / square - centre.powi(2)).sqrt() * (h - h.powi(-1))
                                    / 2,
                        ));
                    }
                }
                (Range::Half, None)
                    if let Some((c, k)) = binomial().filter(|(c, _)| c.is_positive()) =>
                {
                    moves.extend(
                        [(-v + 1) / v, h.exp() - 1]
                            .into_iter()
                            .zip([Range::Unit, Range::Half])
                            .map(|(t, range)| vec![(range, (t / c).pow(k.powi(-1)))]),
                    );
                }
                (Range::Unit, None) if let Some((c, k)) = binomial() => match (c + 1).sign() {
                    Some(Ordering::Equal) if !k.abs().is_one() => {
                        moves.push(unit(v.pow(k.abs().powi(-1))))
                    }
                    Some(Ordering::Greater) if k.is_positive() => {
                        moves.push(unit((v / (c + 1 - c * v)).pow(k.powi(-1))));
                        moves.extend(k.is_one().then(|| unit(((c + 1).pow(v) - 1) / c)));
                    }
                    _ => {}
                },
                // Over a half or a quarter of a turn, the sine or its square is a beta variable.
                (Range::Unit, None)
                    if let Some(Atom::Call(Func::Sin | Func::Cos, angle)) = part.as_atom() =>
                {
                    let (algebra, turn) = (v.algebra, angle[0] / self.u);
                    match (turn * 2 / algebra.pi()).as_integer() {
                        Some(1) => moves.push(unit(algebra.call(Func::Asin, &[v.sqrt()]) / turn)),
                        Some(2) => {
                            moves.push(unit(algebra.call(Func::Asin, &[v.sqrt()]) * 2 / turn))
                        }
                        _ => {}
                    }
                }
                _ => {}
            }
        }
        moves.extend(match self.range {
            Range::Line => vec![vec![(Range::Half, h), (Range::Half, -h)]],
            Range::Half => vec![vec![(Range::Line, line.exp())]],
            Range::Unit => vec![half((-h).exp()), half(h / (h + 1)), unit(-v + 1)],
        });
        let mut distinct: Vec<Move<'a>> = Vec::new();
        for step in moves
            .into_iter()
            .filter(|step| step.iter().all(|(_, old)| old.is_known()))
        {
            distinct.extend((!distinct.contains(&step)).then_some(step));
        }
        distinct
    }
}

struct Node<'a> {
    chart: Chart<'a>,
    is_kernel: bool,
    children: OnceCell<Vec<Vec<Node<'a>>>>,
}

impl<'a> Node<'a> {
    fn new(chart: Chart<'a>) -> Self {
        Self {
            chart,
            is_kernel: kernel::terms(chart.weight, chart.u, chart.range).is_some(),
            children: OnceCell::new(),
        }
    }

    /// Charts within `depth` moves that are kernels and pass `suits`, and together cover this one.
    fn search(&self, depth: usize, suits: &dyn Fn(&Chart<'a>) -> bool) -> Option<Vec<Chart<'a>>> {
        if self.is_kernel && suits(&self.chart) {
            return Some(vec![self.chart]);
        }
        let expand = |step: Move<'a>| {
            step.into_iter()
                .map(|(range, old)| self.chart.after(range, old).map(Self::new))
                .collect()
        };
        let depth = depth
            .checked_sub(1)
            .filter(|_| self.chart.u.algebra.spend(20))?;
        let children = self
            .children
            .get_or_init(|| self.chart.moves().into_iter().filter_map(expand).collect());
        children
            .iter()
            .find_map(|nodes| {
                nodes
                    .iter()
                    .map(|node| node.search(depth, suits))
                    .collect::<Option<Vec<_>>>()
            })
            .map(|found| found.concat())
    }
}

/// The places inside the support where `weight` has a kink, in order.
fn kinks<'a>(weight: Exact<'a>, axis: Axis<'a>) -> Option<Vec<Exact<'a>>> {
    let Some(Atom::Symbol(name)) = axis.x.as_atom() else {
        return None;
    };
    let mut places: Vec<Exact<'a>> = Vec::new();
    for part in weight.parts_in(axis.x) {
        let switch = match part.as_atom() {
            Some(Atom::Call(Func::Sign | Func::If(_), arguments)) => arguments[0],
            Some(Atom::Base(prime) | Atom::Log(prime)) if prime.sign().is_none() => prime,
            _ => continue,
        };
        for root in switch
            .to_plain_expr()?
            .solve(&name, 0.into())
            .unwrap_or_default()
        {
            let Some(root) = weight.algebra.import(&root).known() else {
                continue;
            };
            let gaps = axis
                .bounds
                .iter()
                .zip([1, -1])
                .filter_map(|(bound, side)| Some(((root - (*bound)?) * side).sign()));
            let orders = places
                .iter()
                .map(|other| (root - *other).sign())
                .collect::<Option<Vec<_>>>()?;
            if gaps
                .collect::<Option<Vec<_>>>()?
                .iter()
                .all(|gap| gap.is_gt())
                && !orders.contains(&Ordering::Equal)
            {
                places.insert(orders.iter().filter(|order| order.is_gt()).count(), root);
            }
        }
    }
    Some(places)
}

/// Charts that together cover a support, in each of which the density is a kernel.
pub(super) struct Cover<'a> {
    x: Exact<'a>,
    charts: Vec<Chart<'a>>,
    substituted: RefCell<FxHashMap<(usize, Exact<'a>), Exact<'a>>>,
}

impl<'a> Cover<'a> {
    pub(super) fn find(weight: Exact<'a>, probes: &[Exact<'a>], axis: Axis<'a>) -> Option<Self> {
        let (algebra, x) = (weight.algebra, axis.x);
        let [line, h, v] =
            [Range::Line, Range::Half, Range::Unit].map(|range| range.symbol(algebra));
        let ends: Vec<Option<Exact<'a>>> = [axis.bounds[0]]
            .into_iter()
            .chain(kinks(weight, axis)?.into_iter().map(Some))
            .chain([axis.bounds[1]])
            .collect();
        let suits_probes = |chart: &Chart<'a>| {
            probes.iter().all(|probe| {
                kernel::terms(chart.weight * probe.at(x, chart.x), chart.u, chart.range).is_some()
            })
        };
        let cover_piece = |ends: &[Option<Exact<'a>>]| {
            let (range, old) = match [ends[0], ends[1]] {
                [Some(low), Some(high)] => (Range::Unit, low + (high - low) * v),
                [Some(low), None] => (Range::Half, low + h),
                [None, Some(high)] => (Range::Half, high - h),
                [None, None] => (Range::Line, line),
            };
            let root = Node::new(
                Chart {
                    range,
                    u: x,
                    x,
                    weight,
                }
                .after(range, old)?,
            );
            let deepen = |suits: &dyn Fn(&Chart<'a>) -> bool, most: usize| {
                algebra.attempt(SEARCH_BUDGET, || {
                    (0..=most).find_map(|depth| Some((depth, root.search(depth, suits)?)))
                })
            };
            let (depth, first) = deepen(&|_| true, MAX_DEPTH)?;
            let better = (!first.iter().all(suits_probes))
                .then(|| deepen(&suits_probes, (depth + 1).min(MAX_DEPTH)))
                .flatten();
            Some(better.map_or(first, |found| found.1))
        };
        Some(Self {
            x,
            charts: ends
                .windows(2)
                .map(cover_piece)
                .collect::<Option<Vec<_>>>()?
                .concat(),
            substituted: RefCell::default(),
        })
    }

    /// The variable and the density in each chart, written in a name that the model does not use.
    pub(super) fn substitutions(&self) -> Vec<(String, Exact<'a>)> {
        let algebra = self.x.algebra;
        let describe = |chart: &Chart<'a>| {
            let is_free = |name: &&str| !algebra.has_symbol(name);
            let name = ["u", "v", "w", "t", "u_"]
                .into_iter()
                .find(is_free)
                .unwrap_or("u__");
            (
                name,
                ["(-inf, inf)", "(0, inf)", "(0, 1)"][chart.range as usize],
            )
        };
        let named: Vec<(&str, &str)> = self.charts.iter().map(describe).collect();
        let equations = self
            .charts
            .iter()
            .zip(named)
            .flat_map(|(chart, (name, range))| {
                let (u, x) = (
                    algebra.symbol(name),
                    self.x
                        .to_plain_expr()
                        .map(|x| x.to_string())
                        .unwrap_or_default()
                        .replace('#', ""),
                );
                [u, -u + 1][..chart.range as usize]
                    .iter()
                    .for_each(|positive| algebra.assume(*positive));
                [
                    (x.clone(), chart.x.at(chart.u, u)),
                    (
                        format!("p d{x}/d{name} on {range}"),
                        chart.weight.at(chart.u, u),
                    ),
                ]
            });
        equations.collect()
    }

    pub(super) fn integral(
        &self,
        factors: &[Exact<'a>],
        conditions: &Conditions<'a>,
    ) -> Option<Exact<'a>> {
        let algebra = self.x.algebra;
        let over = |(index, chart): (usize, &Chart<'a>)| {
            let in_u = |factor: &Exact<'a>| {
                *self
                    .substituted
                    .borrow_mut()
                    .entry((index, *factor))
                    .or_insert_with(|| factor.at(self.x, chart.x))
            };
            let terms = kernel::terms(
                chart.weight * algebra.product(factors.iter().map(in_u)),
                chart.u,
                chart.range,
            )?;
            kernel::integral(&terms, chart.u, chart.range, conditions)
        };
        Some(
            algebra.sum(
                self.charts
                    .iter()
                    .enumerate()
                    .map(over)
                    .collect::<Option<Vec<_>>>()?,
            ),
        )
    }
}
