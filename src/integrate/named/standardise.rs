//! The change of variable that takes location and scale, and any power, out of a density.
//!
//! The density's own subexpressions suggest them, and the one that leaves the fewest parameters is taken.

use indexmap::IndexSet;

use super::chart::{Chart, Density};
use super::echelon::{Column, Echelon, Poles, Row};
use super::pieces::{Piece, Range, Ranges};
use super::terms::{Splitter, poles};
use crate::algebra::Exact;
use crate::expr::Expr;
use crate::real::Field;

/// Only this many subexpressions are looked at, from the innermost.
const MAX_PARTS: usize = 48;
/// The most changes that are tried in one round.
const MAX_CANDIDATES: usize = 24;
/// The algebra's work on trying one, so that a large density is left as it is rather than given up.
const CANDIDATE_WORK: i64 = 60_000;
/// The rank of a slope with more terms than this is not worth its cost.
const MAX_RANKED_WEIGHT: usize = 24;

/// How far a chart is from standard. The fields are compared in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Cost {
    parameters: usize,
    /// How many combinations of them the standard density depends on, as Rice's does on ν/σ alone.
    rank: usize,
    /// The parameters in the change of variable.
    in_change: usize,
    length: usize,
}

/// c z^k, where c and k are free of z.
#[derive(Clone, Copy)]
struct Monomial<'a> {
    coefficient: Exact<'a>,
    exponent: Exact<'a>,
}

/// The best chart that is found for one smooth `piece` of the support.
pub(super) fn standard_chart<'a>(
    density: &Density<'a>,
    ranges: &Ranges<'a>,
    piece: Piece<'a>,
) -> Option<Chart<'a>> {
    let search = Search { density, ranges };
    let (range, x) = piece.linear_chart(ranges);
    let linear = density.chart(range, x)?;

    let ends = piece.ends;
    let is_moving = ends.finite().any(|end| end.depends_on(&density.parameters));
    match ends.finite().count() {
        _ if range.is_discrete => (!is_moving).then_some(linear),
        0 => Some(search.on_line(linear)),
        1 => Some(search.on_half_line(linear)),
        _ if is_moving => Some(search.on_unit_interval(linear)),
        _ => {
            let declared = ranges.between(ends.lower, ends.upper);
            let unchanged = search.on_circle(density.chart(declared, declared.z)?);
            Some(search.cheaper(unchanged, search.on_unit_interval(linear)))
        }
    }
}

struct Search<'s, 'a> {
    density: &'s Density<'a>,
    ranges: &'s Ranges<'a>,
}

impl<'a> Search<'_, 'a> {
    /// It is judged by the slope of the log density, which a normaliser does not enter.
    fn cost(&self, chart: &Chart<'a>) -> Option<Cost> {
        let slope = chart.log_standard.derivative(chart.range.z);
        let parameters_of = |value: Exact<'a>| {
            let parameters = self.density.parameters.iter().copied();
            parameters.filter(move |own| value.depends_on(&[*own]))
        };

        let held: Vec<Exact<'a>> = parameters_of(slope).collect();
        Some(Cost {
            length: slope.to_plain_expr()?.length(),
            parameters: held.len(),
            in_change: parameters_of(chart.x).count(),
            rank: rank(slope, &held, chart.range.z).unwrap_or(held.len()),
        })
    }

    /// `first`, unless `second` has fewer parameters.
    fn cheaper(&self, first: Chart<'a>, second: Chart<'a>) -> Chart<'a> {
        match (self.cost(&first), self.cost(&second)) {
            (Some(old), Some(new)) if new.parameters < old.parameters => second,
            _ => first,
        }
    }

    /// The best of `start`, and the charts on `range` in which its z is one of `changes`.
    fn best(&self, start: Chart<'a>, range: Range<'a>, changes: IndexSet<Exact<'a>>) -> Chart<'a> {
        let algebra = self.density.algebra;
        let Some(mut least) = algebra.afresh(CANDIDATE_WORK, || self.cost(&start)) else {
            return start;
        };

        let mut best = start;
        for change in changes.into_iter().take(MAX_CANDIDATES) {
            let costed = algebra.afresh(CANDIDATE_WORK, || {
                let chart = self
                    .density
                    .chart(range, start.x.at(start.range.z, change))?;
                Some((self.cost(&chart)?, chart))
            });
            if let Some((cost, chart)) = costed
                && cost < least
            {
                least = cost;
                best = chart;
            }
        }
        best
    }

    /// The density's subexpressions that hold its variable, as functions of the z of `chart`.
    fn parts(&self, chart: &Chart<'a>) -> IndexSet<Exact<'a>> {
        let density = self.density;
        let is_varying = |part: &&Expr| part.mentions(&density.variable);
        let parts = density
            .formula
            .subexpressions()
            .into_iter()
            .filter(is_varying);
        let import = |part: &Expr| {
            let value = density
                .algebra
                .afresh(CANDIDATE_WORK, || density.at(part, chart.x));
            value.known()
        };
        parts.take(MAX_PARTS).filter_map(import).collect()
    }

    /// The roots of the parts that are linear in z, and the vertices of those that are quadratic.
    fn centres(&self, chart: &Chart<'a>) -> IndexSet<Exact<'a>> {
        let centre = |part: Exact<'a>| match part.coefficients(chart.range.z)?[..] {
            [constant, slope] => Some(-constant / slope),
            [_, slope, square] => Some(-slope / square / 2),
            _ => None,
        };
        let centres = self.parts(chart).into_iter().filter_map(centre);
        centres.filter(|own| self.is_smooth(*own)).collect()
    }

    /// Whether `value` depends on the parameters, and has no pole within their ranges.
    fn is_smooth(&self, value: Exact<'a>) -> bool {
        value.depends_on(&self.density.parameters) && poles(value).is_some_and(|all| all.is_empty())
    }

    /// The parts that are multiples of a power of z.
    fn monomials(&self, chart: &Chart<'a>) -> Vec<Monomial<'a>> {
        let z = chart.range.z;
        let as_monomial = |part: Exact<'a>| {
            let exponent = (z * part.derivative(z) / part).known()?;
            if exponent.depends_on(&[z]) || exponent.is_zero() {
                return None;
            }
            Some(Monomial {
                coefficient: part.at(z, z.ratio(1, 1)).known()?,
                exponent,
            })
        };

        // A product of powers has few terms, and the test is costly on anything else.
        let simple = self
            .parts(chart)
            .into_iter()
            .filter(|part| part.weight() <= 2);
        simple.filter_map(as_monomial).collect()
    }

    /// Scales that would make some part free of the parameters, and then the parameters themselves.
    fn scales(&self, chart: &Chart<'a>) -> IndexSet<Exact<'a>> {
        let mut scales = IndexSet::new();
        for monomial in self.monomials(chart) {
            scales.insert(monomial.scale());
        }
        for parameter in &self.density.parameters {
            if parameter.is_positive() {
                scales.extend([*parameter, parameter.powi(-1), parameter.sqrt()]);
            }
        }

        scales.retain(|scale| self.is_smooth(*scale));
        scales
    }

    /// First a location, and then a scale.
    fn on_line(&self, start: Chart<'a>) -> Chart<'a> {
        let z = start.range.z;
        let shifts = self.centres(&start).into_iter().map(|centre| centre + z);
        let centred = self.best(start, start.range, shifts.collect());

        let stretches = self.scales(&centred).into_iter().map(|scale| scale * z);
        self.best(centred, start.range, stretches.collect())
    }

    /// A location, if the range is one period of the density.
    fn on_circle(&self, start: Chart<'a>) -> Chart<'a> {
        let Range { z, ends, .. } = start.range;
        let (Some(lower), Some(upper)) = (ends.lower, ends.upper) else {
            return start;
        };
        let period = upper - lower;
        if !start
            .log_density
            .at(z, z + period)
            .equals(start.log_density)
        {
            return start;
        }

        let range = self.ranges.between(Some(-period / 2), Some(period / 2));
        let shifts = self
            .centres(&start)
            .into_iter()
            .map(|centre| centre + range.z);
        self.best(start, range, shifts.collect())
    }

    /// A scale and a power, or a location and scale in the logarithm if the density has that and they do as well.
    fn on_half_line(&self, start: Chart<'a>) -> Chart<'a> {
        let range = start.range;
        let z = range.z;

        let stretches = self.scales(&start).into_iter().map(|scale| scale * z);
        let scaled = self.best(start, range, stretches.collect());
        let powers = self.monomials(&scaled).into_iter().filter_map(|monomial| {
            let root = self.root_for(monomial, z)?;
            Some(monomial.scale() * root)
        });
        let best = self.best(scaled, range, powers.collect());

        let line = self.ranges.line();
        let has_logarithm =
            self.parts(&start).contains(&z.log()) || self.parts(&scaled).contains(&z.log());
        match self.density.chart(line, start.x.at(z, line.z.exp())) {
            Some(logarithmic) if has_logarithm => {
                let on_line = self.on_line(logarithmic);
                let is_no_worse = |new: Cost| {
                    self.cost(&best)
                        .is_none_or(|old| new.parameters <= old.parameters && new.rank <= old.rank)
                };
                if self.cost(&on_line).is_some_and(is_no_worse) {
                    on_line
                } else {
                    best
                }
            }
            _ => best,
        }
    }

    /// A power of the distance from either end.
    fn on_unit_interval(&self, start: Chart<'a>) -> Chart<'a> {
        let range = start.range;
        let with_power = |chart: Chart<'a>| {
            let monomials = self.monomials(&chart).into_iter();
            let monomials = monomials.filter(|own| own.exponent.strict_sign().is_some());
            let roots = monomials.filter_map(|monomial| self.root_for(monomial, range.z));
            self.cheaper(chart, self.best(chart, range, roots.collect()))
        };

        let from_lower = with_power(start);
        match self.density.chart(range, start.x.at(range.z, -range.z + 1)) {
            Some(reversed) => self.cheaper(from_lower, with_power(reversed)),
            None => from_lower,
        }
    }

    /// The root of `z` that undoes the exponent of `monomial`, if that depends on the parameters.
    fn root_for(&self, monomial: Monomial<'a>, z: Exact<'a>) -> Option<Exact<'a>> {
        let exponent = monomial.exponent;
        if !exponent.depends_on(&self.density.parameters) {
            return None;
        }

        // A negative power turns a half-line round, which does no harm.
        let magnitude = match exponent.sign() {
            Some(_) => exponent.abs(),
            None => exponent,
        };
        z.pow(magnitude.powi(-1)).known()
    }
}

impl<'a> Monomial<'a> {
    /// The z at which it is 1, were its coefficient without its constants and its factors that may vanish.
    fn scale(self) -> Exact<'a> {
        let algebra = self.coefficient.algebra;
        let primes = self
            .coefficient
            .primes()
            .into_iter()
            .flat_map(|(_, primes)| primes);
        let kept = primes
            .filter(|(prime, _)| !prime.is_constant() && prime.strict_sign().is_some())
            .map(|(prime, power)| prime.abs().pow(algebra.number(power)));
        algebra.product(kept).pow(-self.exponent.powi(-1))
    }
}

/// The number of independent derivatives that `function` of `z` has in `parameters`, as far as its terms show.
fn rank<'a>(function: Exact<'a>, parameters: &[Exact<'a>], z: Exact<'a>) -> Option<usize> {
    if parameters.len() < 2 || function.weight() > MAX_RANKED_WEIGHT {
        return None;
    }

    let splitter = Splitter::default();
    let mut echelon = Echelon::default();
    for parameter in parameters {
        let terms = splitter
            .terms(function.derivative(*parameter), z)?
            .into_iter();
        let row = echelon.reduce(
            Row {
                known: z.ratio(0, 1),
                open: terms
                    .map(|(term, own)| (Column { sheet: 0, term }, own))
                    .collect(),
            },
            Poles::Allowed,
        )?;
        echelon.insert(row, |_| 0.0);
    }
    Some(echelon.rank())
}
