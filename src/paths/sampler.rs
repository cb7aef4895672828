//! The metric and the Christoffel symbols at the many points of a path: from a compiled kernel where there is one, and
//! otherwise from the engine, point by point.

use super::chart::Chart;
use super::space::{Connection, Quality};
use super::value::Value;
use super::work::Work;
use crate::budget::counted;
use crate::definition::{Domain, Point};
use crate::engine::{Kernel, Request};
use crate::error::{Cause, Error, ErrorKind, Result};
use crate::expr::printer::rounded;
use crate::geometry::{Indices, Part, Quantity, Query};
use crate::parallel;
use crate::tape::TOLERANCE;

const QUANTITIES: [Quantity; 2] = [Quantity::Metric, Quantity::Christoffel];
pub(super) const PARTS: [Part; 2] = [Part::METRIC, Part::Quantity(Quantity::Christoffel)];

/// Points that are worked out one by one are shared among the cores in groups, so the count does not depend on timing.
const GROUP: usize = 8;
/// The least steps of work at such a point.
const POINT_STEPS: u64 = 250;
/// And those for each coordinate that is written out exactly.
const EXACT_STEPS: u64 = 500;
/// To see whether rounding a point to doubles matters, each value is moved by about this many times ε of itself.
const ROUNDINGS: f64 = 1000.0;
/// It matters if one such ε changes an entry g_ij by more than this share of √(g_ii g_jj).
const NOTICEABLE: f64 = 1e-11;
/// The significant digits of a point in a message.
const DESCRIBED_DIGITS: usize = 10;

/// How the places of a chart become points of the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Digits {
    /// As doubles, which a compiled kernel takes.
    Rounded,
    /// As exact sums of a typed value and an offset.
    Exact,
}

/// What is asked of the engine at one point.
#[derive(Clone, Copy)]
struct Accuracy {
    tolerance: f64,
    /// Whether quadrature stays in double precision.
    is_rough: bool,
}

impl Accuracy {
    const FULL: Self = Self {
        tolerance: TOLERANCE,
        is_rough: false,
    };
    /// For formulas at a point whose own rounding matters, where an error bound is nearly attained.
    const FINE: Self = Self {
        tolerance: 1e-13,
        is_rough: false,
    };
    /// For a connection that only guides a search. The errors themselves are far below this bound.
    const ROUGH: Self = Self {
        tolerance: 1e-5,
        is_rough: true,
    };
}

/// The connection at one point, as the engine gave it.
struct Evaluated {
    /// The distinct entries of the metric and then of the Christoffel symbols.
    entries: Result<Vec<f64>>,
    steps: u64,
}

/// The work at one point that does not count itself: gathering the tensors, and raising an index.
fn tensor_steps(n: usize) -> u64 {
    let n = n as u64;
    POINT_STEPS + n.pow(3) * (8 + n / 2)
}

fn evaluate(request: &Request, point: &Point, accuracy: Accuracy) -> Evaluated {
    let n = request.engines.domain().dimension;
    let query = Query {
        alpha: &request.alpha,
        design: request.design.as_ref(),
        tolerance: accuracy.tolerance,
        is_rough: accuracy.is_rough,
        ..Query::new(&PARTS, point)
    };
    let (values, steps) = counted(|| request.engines.engine().values(&query, request.method));

    let entries = match values {
        Ok(values) => {
            let mut entries = Vec::new();
            for (part, tensor) in PARTS.iter().zip(&values.tensors) {
                entries.extend(part.shape().distinct(n).map(|at| *tensor.get(&at)));
            }
            Ok(entries)
        }
        Err(error) if accuracy.is_rough && error.cause() == Some(Cause::Rounding) => Err(
            Error::not_computed("rounding hides the connection, as it does near a singular metric"),
        ),
        Err(error) => Err(error),
    };
    Evaluated {
        entries,
        steps: steps + tensor_steps(n),
    }
}

/// `error`, with the point that it is about, unless it names it already.
fn with_point(error: Error, domain: &Domain, point: &Point) -> Error {
    if error.kind() == ErrorKind::Outside {
        return error;
    }
    let shorten = |value: &f64| rounded(*value, DESCRIBED_DIGITS);
    let values: Vec<f64> = point.values.iter().map(shorten).collect();
    error.in_context(format_args!("at {}", domain.describe(&values)))
}

/// The connection at a point given as doubles, by the route that a path will take there.
fn at_doubles(request: &Request, kernel: &Kernel, values: &[f64]) -> Result<Vec<f64>> {
    if !kernel.is_compiled() {
        return evaluate(request, &Point::new(values), Accuracy::FULL).entries;
    }
    let mut entries = vec![0.0; kernel.outputs()];
    kernel.eval(values, &mut entries)?;
    Ok(entries)
}

/// A point moved by many roundings, unequally so that no difference of two values stays the same.
fn perturbed(domain: &Domain, values: &[f64]) -> Vec<f64> {
    let mut moved = values.to_vec();
    for ((value, symbol), k) in moved.iter_mut().zip(&domain.symbols).zip(2..) {
        if !symbol.is_integer {
            *value *= 1.0 - ROUNDINGS * f64::EPSILON * (0.5 + f64::from(k).sqrt().fract());
        }
    }
    moved
}

/// Whether the metrics that begin two lists of entries, at a point and at its [`perturbed`] copy, are close enough for
/// the point's rounding not to matter.
fn is_same_metric(n: usize, first: &[f64], second: &[f64]) -> bool {
    let pairs: Vec<Indices> = Part::METRIC.shape().distinct(n).collect();
    let diagonal = pairs.iter().zip(first).filter(|(at, _)| at[0] == at[1]);
    let scale_factors: Vec<f64> = diagonal.map(|(_, entry)| entry.sqrt()).collect();

    pairs.iter().enumerate().all(|(index, at)| {
        let allowed = ROUNDINGS * NOTICEABLE * scale_factors[at[0]] * scale_factors[at[1]];
        (first[index] - second[index]).abs() <= allowed
    })
}

/// The [`Connection`] of a request's model, α and data.
pub(super) struct Sampler<'a> {
    request: &'a Request,
    kernel: Kernel,
    /// The values of the symbols that are not parameters, which stay fixed along a path.
    constants: Vec<Value>,
    /// It is `Exact` if the metric at either end of the path does not survive rounding that end to doubles.
    pub digits: Digits,
    /// Whether a search can do without quadrature in raised precision.
    is_double_enough: bool,
    pub work: Work,
}

impl<'a> Sampler<'a> {
    /// Learns from the ends of a path what precision and work it needs. It is refused at once if one has no connection.
    pub(super) fn new(request: &'a Request, end: Option<&Point>) -> Result<Self> {
        let domain = request.engines.domain();
        let n = domain.dimension;
        let alpha = request.alpha.clone();
        let kernel = Kernel::new(&request.engines, &QUANTITIES, alpha, request.method)?;
        if !kernel.is_compiled() {
            Work::check_size(n, tensor_steps(n))?;
        }

        let mut digits = Digits::Rounded;
        let mut is_double_enough = true;
        let mut point_cost = 0;
        for point in std::iter::once(&request.point).chain(end) {
            let (entries, full_steps) = counted(|| at_doubles(request, &kernel, &point.values));
            let survives_rounding = entries.is_ok_and(|entries| {
                at_doubles(request, &kernel, &perturbed(domain, &point.values))
                    .is_ok_and(|moved| is_same_metric(n, &entries, &moved))
            });
            if !survives_rounding {
                let exactly = evaluate(request, point, Accuracy::FULL).entries;
                exactly.map_err(|error| with_point(error, domain, point))?;
                digits = Digits::Exact;
            }

            if !kernel.is_compiled() {
                let rough = evaluate(request, point, Accuracy::ROUGH);
                is_double_enough &= rough.entries.is_ok();
                point_cost = point_cost.max(rough.entries.map_or(full_steps, |_| rough.steps));
            }
        }

        Ok(Self {
            request,
            kernel,
            constants: Value::all_of(&request.point).split_off(n),
            digits,
            is_double_enough,
            work: Work::new(n, point_cost),
        })
    }

    fn domain(&self) -> &Domain {
        self.request.engines.domain()
    }

    fn needs_exact_digits(&self, chart: &Chart, stretched: &[f64]) -> bool {
        self.digits == Digits::Exact || chart.is_near_end(stretched)
    }

    /// The point with these stretched coordinates.
    fn point(&self, chart: &Chart, stretched: &[f64]) -> Result<Point> {
        let coordinates = chart.axes.iter().zip(stretched);
        let is_finite = stretched.iter().all(|u| u.is_finite());
        if !is_finite || !self.needs_exact_digits(chart, stretched) {
            let parameters = coordinates.map(|(axis, u)| axis.value(*u)).collect();
            let mut values = self.domain().wrapped(parameters);
            values.extend(self.constants.iter().map(|constant| constant.rounded));
            return Ok(Point::new(values));
        }

        self.work.charge(EXACT_STEPS * stretched.len() as u64)?;
        let parameters = coordinates.map(|(axis, u)| axis.exact_value(*u));
        let mut values = parameters.collect::<Result<Vec<_>>>()?;
        values.extend_from_slice(&self.constants);
        Ok(Value::point(values))
    }

    /// Fills the columns from compiled formulas, and returns the rows that those could not settle.
    fn fill_by_kernel(
        &self,
        chart: &Chart,
        stretched: &[f64],
        columns: &mut [f64],
    ) -> Result<Vec<usize>> {
        let n = chart.dimension();
        let count = stretched.len() / n;

        let mut inputs = Vec::with_capacity(count * (n + self.constants.len()));
        for (k, axis) in chart.axes.iter().enumerate() {
            let wrap = self.domain().wrapping(k);
            let coordinates = stretched[k..].iter().step_by(n);
            inputs.extend(coordinates.map(|u| wrap(axis.value(*u))));
        }
        for constant in &self.constants {
            inputs.extend(std::iter::repeat_n(constant.rounded, count));
        }

        let (unsettled, steps) = counted(|| self.kernel.eval_compiled(&inputs, columns));
        self.work.charge(steps)?;
        unsettled
    }

    /// Fills these `rows` of the columns from the engine.
    fn fill_one_by_one(
        &self,
        chart: &Chart,
        accuracy: Accuracy,
        stretched: &[f64],
        rows: &[usize],
        columns: &mut [f64],
    ) -> Result<()> {
        let n = chart.dimension();
        let count = stretched.len() / n;
        let request = self.request;
        let at_point = |point: &Point| evaluate(request, point, accuracy);

        for group in rows.chunks(GROUP) {
            let points = group
                .iter()
                .map(|row| self.point(chart, &stretched[row * n..][..n]))
                .collect::<Result<Vec<_>>>()?;
            let results: Vec<Evaluated> = if self.is_costly() {
                parallel::map(&points, at_point)
            } else {
                points.iter().map(at_point).collect()
            };

            // A point's own refusal says more than the limit on work, so that is raised last.
            let steps = results.iter().map(|result| result.steps).sum();
            let charged = self.work.charge(steps);
            for ((row, point), result) in group.iter().zip(&points).zip(results) {
                let entries = result
                    .entries
                    .map_err(|error| with_point(error, self.domain(), point))?;
                for (slot, entry) in columns[*row..].iter_mut().step_by(count).zip(entries) {
                    *slot = entry;
                }
            }
            charged?;
        }
        Ok(())
    }

    fn accuracy(&self, quality: Quality, digits: Digits) -> Accuracy {
        match quality {
            Quality::Rough => Accuracy {
                is_rough: self.is_double_enough,
                ..Accuracy::ROUGH
            },
            Quality::Full if digits == Digits::Exact && !self.is_costly() => Accuracy::FINE,
            Quality::Full => Accuracy::FULL,
        }
    }
}

impl Connection for Sampler<'_> {
    fn fill(
        &self,
        chart: &Chart,
        quality: Quality,
        stretched: &[f64],
        columns: &mut [f64],
    ) -> Result<()> {
        let n = chart.dimension();
        let is_exact = |row: &usize| self.needs_exact_digits(chart, &stretched[row * n..][..n]);
        let (exact_rows, mut rounded_rows): (Vec<usize>, Vec<usize>) =
            (0..stretched.len() / n).partition(is_exact);

        if !self.is_costly() && !rounded_rows.is_empty() {
            rounded_rows = self.fill_by_kernel(chart, stretched, columns)?;
            rounded_rows.retain(|row| !is_exact(row));
        }

        let usual = self.accuracy(quality, Digits::Rounded);
        self.fill_one_by_one(chart, usual, stretched, &rounded_rows, columns)?;
        let exact = self.accuracy(quality, Digits::Exact);
        self.fill_one_by_one(chart, exact, stretched, &exact_rows, columns)
    }

    fn is_costly(&self) -> bool {
        !self.kernel.is_compiled()
    }

    fn rounds(&self) -> bool {
        self.digits == Digits::Rounded
    }
}
