//! The metric and the Christoffel symbols at the many points of a path.

use super::chart::{Chart, Value};
use super::space::{Connection, Quality};
use super::work::Work;
use crate::budget::counted;
use crate::definition::{Point, Source};
use crate::engine::{Engine, Kernel, Method, Request};
use crate::error::{Cause, Error, ErrorKind, Result};
use crate::expr::Expr;
use crate::expr::printer::rounded;
use crate::geometry::{Indices, Part, Quantity, Query};
use crate::parallel;
use crate::tape::TOLERANCE;

const QUANTITIES: [Quantity; 2] = [Quantity::Metric, Quantity::Christoffel];
const PARTS: [Part; 2] = [Part::METRIC, Part::Is(Quantity::Christoffel)];
/// The bound on the errors of a connection that only guides a search. The errors themselves are far smaller.
const ROUGH_TOLERANCE: f64 = 1e-5;
/// Where a point's own rounding matters, an error bound is nearly attained. So formulas are then held to this.
const FINE_TOLERANCE: f64 = 1e-13;
/// Points that are worked out one by one are shared among the cores in groups, so the count does not depend on timing.
const GROUP: usize = 8;
/// The least steps of work at such a point.
const POINT_STEPS: u64 = 250;
/// And those for each coordinate that is written out exactly.
const EXACT_STEPS: u64 = 500;
/// A point is moved by this many roundings to see whether one matters. It does if it changes the metric by this share.
const ROUNDINGS: f64 = 1000.0;
const NOTICEABLE: f64 = 1e-11;

/// How the places of a chart become points of the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Digits {
    /// As doubles, which a compiled kernel takes.
    Rounded,
    /// As exact sums of a typed value and an offset.
    Exact,
}

pub(crate) struct Sampler<'a> {
    at: &'a Request,
    kernel: Kernel,
    constants: Vec<Value>,
    pub digits: Digits,
    /// Whether a search can do without quadrature in raised precision.
    is_double_enough: bool,
    pub work: Work,
}

/// What is asked at one point.
#[derive(Clone, Copy)]
struct Accuracy {
    tolerance: f64,
    is_rough: bool,
}

impl Accuracy {
    const FULL: Self = Self {
        tolerance: TOLERANCE,
        is_rough: false,
    };
    const FINE: Self = Self {
        tolerance: FINE_TOLERANCE,
        is_rough: false,
    };
    const ROUGH: Self = Self {
        tolerance: ROUGH_TOLERANCE,
        is_rough: true,
    };
}

/// The work at one point that does not count itself: gathering the tensors, and raising an index.
fn tensor_steps(n: usize) -> u64 {
    POINT_STEPS + (n as u64).pow(3) * (8 + n as u64 / 2)
}

impl Request {
    /// The distinct entries of the metric and then of the Christoffel symbols at another point, and the work they took.
    fn connection_at(&self, point: &Point, accuracy: Accuracy) -> (Result<Vec<f64>>, u64) {
        let n = self.engines.domain().dimension;
        let query = Query {
            alpha: &self.alpha,
            design: self.design.as_ref(),
            tolerance: accuracy.tolerance,
            is_rough: accuracy.is_rough,
            ..Query::new(&PARTS, point)
        };
        let (values, steps) = counted(|| self.engines.engine().values(&query, self.method));

        let values = values.map_err(|error| match error.cause() {
            Some(Cause::Rounding) if accuracy.is_rough => Error::not_computed(
                "rounding hides the connection, as it does near a singular metric",
            ),
            _ => error,
        });
        let distinct = values.map(|values| {
            let tensors = PARTS.iter().zip(&values.tensors);
            tensors
                .flat_map(|(part, tensor)| part.shape().distinct(n).map(|at| *tensor.get(&at)))
                .collect()
        });
        (distinct, steps + tensor_steps(n))
    }

    /// `error`, with the point that it is about, unless it names it already.
    fn located(&self, error: Error, values: &[f64]) -> Error {
        if error.kind() == ErrorKind::Outside {
            return error;
        }
        let short: Vec<f64> = values.iter().map(|value| rounded(*value, 10)).collect();
        error.in_context(format_args!(
            "at {}",
            self.engines.domain().describe(&short)
        ))
    }

    /// The entries of the tensors that make the chosen connection, if they are known in closed form.
    pub(crate) fn closed_forms(&self) -> Option<Vec<(Indices, Expr)>> {
        let engine: &Engine = self.engines.engine();
        let n = self.engines.domain().dimension;
        if let Source::Metric(rows) = &engine.definition.source {
            return Some(
                Part::METRIC
                    .shape()
                    .distinct(n)
                    .map(|at| (at.clone(), rows[at[0]][at[1]].clone()))
                    .collect(),
            );
        }
        if self.method == Method::Numeric || !self.engines.domain().covariates.is_empty() {
            return None;
        }

        // The kernel has derived the first of these already.
        let mut entries = Vec::new();
        for (part, asked) in [(Part::METRIC, &PARTS[..]), (Part::CUBIC, &[Part::CUBIC])] {
            if part == Part::METRIC || !self.alpha.is_zero() {
                let alpha = if part == Part::METRIC {
                    self.alpha.clone()
                } else {
                    0.into()
                };
                let formulas = engine.formulas(asked, &alpha).ok()?.entries(&[part])?;
                entries.extend(part.shape().distinct(n).zip(formulas));
            }
        }
        Some(entries)
    }
}

impl<'a> Sampler<'a> {
    /// Refuses at once a path whose `ends` have no connection.
    pub(crate) fn new(at: &'a Request, ends: &[&Point]) -> Result<Self> {
        let n = at.engines.domain().dimension;
        let mut sampler = Self {
            at,
            kernel: Kernel::new(&at.engines, &QUANTITIES, at.alpha.clone(), at.method)?,
            constants: Value::all_of(&at.point).split_off(n),
            digits: Digits::Rounded,
            is_double_enough: true,
            work: Work::new(n, 0),
        };

        if sampler.is_costly() {
            Work::check_size(n, tensor_steps(n))?;
        }

        let mut point_cost = 0;
        for end in ends {
            let (entries, steps) = counted(|| sampler.at_doubles(&end.values));
            let nudged = entries
                .as_ref()
                .ok()
                .and_then(|_| sampler.at_doubles(&sampler.nudged(&end.values)).ok());
            if !entries
                .ok()
                .zip(nudged)
                .is_some_and(|(entries, nudged)| is_same_metric(n, &entries, &nudged))
            {
                at.connection_at(end, Accuracy::FULL)
                    .0
                    .map_err(|error| at.located(error, &end.values))?;
                sampler.digits = Digits::Exact;
            }

            if sampler.is_costly() {
                let (rough, rough_steps) = at.connection_at(end, Accuracy::ROUGH);
                sampler.is_double_enough &= rough.is_ok();
                point_cost = point_cost.max(if rough.is_ok() { rough_steps } else { steps });
            }
        }
        Ok(Self {
            work: Work::new(n, point_cost),
            ..sampler
        })
    }

    fn at_doubles(&self, values: &[f64]) -> Result<Vec<f64>> {
        if self.is_costly() {
            return self.at.connection_at(&Point::new(values), Accuracy::FULL).0;
        }
        let mut entries = vec![0.0; self.kernel.outputs()];
        self.kernel.eval(values, &mut entries).map(|()| entries)
    }

    /// A point moved by many roundings, unequally so that no difference of two values stays the same.
    fn nudged(&self, values: &[f64]) -> Vec<f64> {
        let symbols = values
            .iter()
            .zip(&self.at.engines.domain().symbols)
            .zip(2..);
        let moved = symbols.map(|((value, symbol), k)| {
            let share = ROUNDINGS * f64::EPSILON * (0.5 + f64::from(k).sqrt().fract());
            if symbol.is_integer {
                *value
            } else {
                value * (1.0 - share)
            }
        });
        moved.collect()
    }

    fn needs_digits(&self, chart: &Chart, stretched: &[f64]) -> bool {
        self.digits == Digits::Exact || chart.is_at_brink(stretched)
    }

    fn point(&self, chart: &Chart, stretched: &[f64]) -> Result<Point> {
        let places = chart.axes.iter().zip(stretched);
        if !self.needs_digits(chart, stretched) || stretched.iter().any(|u| !u.is_finite()) {
            let values = self
                .at
                .engines
                .domain()
                .wrapped(places.map(|(axis, u)| axis.value(*u)).collect());
            return Ok(Point::new(
                [
                    values,
                    self.constants
                        .iter()
                        .map(|constant| constant.rounded)
                        .collect(),
                ]
                .concat(),
            ));
        }
        self.work.charge(EXACT_STEPS * stretched.len() as u64)?;
        let values = places
            .map(|(axis, u)| axis.exact_value(*u))
            .collect::<Result<Vec<_>>>()?;
        Ok(Value::point(
            values.into_iter().chain(self.constants.iter().cloned()),
        ))
    }

    /// Fills the columns from compiled formulas, and returns the rows that those could not settle.
    fn by_kernel(
        &self,
        chart: &Chart,
        stretched: &[f64],
        columns: &mut [f64],
    ) -> Result<Vec<usize>> {
        let n = chart.dimension();
        let count = stretched.len() / n;
        let mut points = Vec::with_capacity(count * (n + self.constants.len()));
        for (k, axis) in chart.axes.iter().enumerate() {
            let wrap = self.at.engines.domain().wrapping(k);
            points.extend(
                stretched[k..]
                    .iter()
                    .step_by(n)
                    .map(|u| wrap(axis.value(*u))),
            );
        }
        points.extend(
            self.constants
                .iter()
                .flat_map(|constant| std::iter::repeat_n(constant.rounded, count)),
        );

        let (doubtful, steps) = counted(|| self.kernel.eval_compiled(&points, columns));
        self.work.charge(steps).and(doubtful)
    }

    /// Fills these `rows` of the columns.
    fn one_by_one(
        &self,
        chart: &Chart,
        accuracy: Accuracy,
        stretched: &[f64],
        rows: &[usize],
        columns: &mut [f64],
    ) -> Result<()> {
        let n = chart.dimension();
        let count = stretched.len() / n;
        let at = self.at;

        for rows in rows.chunks(GROUP) {
            let points = rows
                .iter()
                .map(|row| self.point(chart, &stretched[row * n..][..n]))
                .collect::<Result<Vec<_>>>()?;
            let evaluate = |point: &Point| at.connection_at(point, accuracy);
            let results: Vec<_> = if self.is_costly() {
                parallel::map(&points, evaluate)
            } else {
                points.iter().map(evaluate).collect()
            };
            let charged = self
                .work
                .charge(results.iter().map(|result| result.1).sum());

            for ((row, point), (entries, _)) in rows.iter().zip(&points).zip(results) {
                let entries = entries.map_err(|error| at.located(error, &point.values))?;
                columns[*row..]
                    .iter_mut()
                    .step_by(count)
                    .zip(entries)
                    .for_each(|(slot, entry)| *slot = entry);
            }
            charged?;
        }
        Ok(())
    }
}

/// Whether two metrics, which begin these lists of distinct entries, differ by less than rounding may be allowed to.
fn is_same_metric(n: usize, first: &[f64], second: &[f64]) -> bool {
    let pairs: Vec<Indices> = Part::METRIC.shape().distinct(n).collect();
    let units: Vec<f64> = pairs
        .iter()
        .zip(first)
        .filter(|(at, _)| at[0] == at[1])
        .map(|(_, entry)| entry.sqrt())
        .collect();
    let allowed = |at: &Indices| ROUNDINGS * NOTICEABLE * units[at[0]] * units[at[1]];
    pairs
        .iter()
        .zip(first.iter().zip(second))
        .all(|(at, (a, b))| (a - b).abs() <= allowed(at))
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
        let [usual, exact] = match quality {
            Quality::Rough => {
                [Accuracy {
                    is_rough: self.is_double_enough,
                    ..Accuracy::ROUGH
                }; 2]
            }
            Quality::Full if self.is_costly() => [Accuracy::FULL; 2],
            Quality::Full => [Accuracy::FULL, Accuracy::FINE],
        };

        let needs_digits = |row: &usize| self.needs_digits(chart, &stretched[row * n..][..n]);
        let (unrounded, mut others): (Vec<usize>, Vec<usize>) =
            (0..stretched.len() / n).partition(needs_digits);
        if !self.is_costly() && !others.is_empty() {
            others = self.by_kernel(chart, stretched, columns)?;
            others.retain(|row| !needs_digits(row));
        }
        self.one_by_one(chart, usual, stretched, &others, columns)?;
        self.one_by_one(chart, exact, stretched, &unrounded, columns)
    }

    fn is_costly(&self) -> bool {
        !self.kernel.is_compiled()
    }

    fn rounds(&self) -> bool {
        self.digits == Digits::Rounded
    }
}
