//! Where exported formulas are accurate, as measured at seeded points, and what the header says of it.
//!
//! The code runs in plain double precision, which is what the midpoint of a [`Ball`] is. That is compared with the
//! same formulas in raised precision, on larger and larger boxes of the parameters, until one point fails.

use indexmap::IndexSet;

use super::functions::Function;
use crate::budget::{self, Stage, Task};
use crate::definition::{Domain, Point};
use crate::engine::{Engine, Method};
use crate::error::Result;
use crate::expr::printer::{decimal, rounded};
use crate::expr::{Expr, Node};
use crate::geometry::{Indices, Part, Query, Tensor};
use crate::numeric::Random;
use crate::real::{Ball, Real};
use crate::tape::Tape;

/// Boxes of these half-widths, in powers of ten, are tried in turn.
const DECADES: [f64; 8] = [0.3, 0.6, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0];
/// The points that are tried in each box.
const POINTS: usize = 100;
/// The most that are drawn for it, since some break the model's conditions.
const DRAWS: usize = 4 * POINTS;
/// Any seeds would do. They are fixed so that a model's header is always the same.
const COVARIATE_SEED: u64 = 12;
const POINT_SEED: u64 = 13;

/// The largest error that may be seen. It is far below the promise of 1e-9, since each language's functions differ.
const BOUND: f64 = 2e-11;
/// The metric only sets the scale of errors, and so needs few digits.
const METRIC_TOLERANCE: f64 = 1e-3;

/// A box stays this far inside a period, whose ends are the same point.
const SHARE_OF_PERIOD: f64 = 0.999;
/// The ends of a box are printed, and so are rounded to these digits: within a period, and within any other range.
const PERIOD_DIGITS: usize = 4;
const RANGE_DIGITS: usize = 9;

/// The algebra's work on the signs of all the divisors.
const SIGN_WORK: i64 = 200_000;
/// A divisor of this many nodes or more is too long for the header.
const LONG_DIVISOR: usize = 12;

/// One distinct entry of an exported function.
struct Entry {
    function: Function,
    indices: Indices,
}

/// The formulas of a function of the parameters alone, at one α.
pub(super) struct Measured {
    pub function: Function,
    pub entries: Tensor<Expr>,
}

/// The lines of the header that say where `functions` are accurate, inside `domain`.
pub(super) fn notes(
    engine: &Engine,
    domain: &Domain,
    functions: &[Measured],
) -> Result<Vec<String>> {
    if functions.is_empty() {
        return Ok(Vec::new());
    }
    let divisors = doubtful_divisors(domain, functions);

    let mut notes = match largest_accurate_box(engine, domain, functions)? {
        Some(Accurate { region, points }) => {
            let mut notes = vec![
                "Rounding errors were measured below 1e-9, relative to each value or its size in an".into(),
                format!("orthonormal frame, at {points} points that meet the conditions, with"),
            ];
            notes.extend(region.lines());
            notes
        }
        None => vec![
            "No range of the parameters was found over which rounding errors stay below 1e-9."
                .into(),
        ],
    };
    if !divisors.is_empty() {
        let list = divisors.join(", ");
        notes.push(format!(
            "It divides by, and so loses accuracy near a zero of: {list}."
        ));
    }
    Ok(notes)
}

/// The short algebraic divisors in `functions` whose sign is not known.
fn doubtful_divisors(domain: &Domain, functions: &[Measured]) -> Vec<String> {
    let algebra = domain.algebra_of_point(SIGN_WORK);
    let formulas = functions.iter().flat_map(|own| own.entries.entries());

    let mut divisors = IndexSet::new();
    for part in formulas.flat_map(Expr::subexpressions) {
        if let Node::Power([base, exponent]) = part.node()
            && exponent.looks_negative()
            && base.size() < LONG_DIVISOR
            && !base.calls(|_| true)
            && algebra.import(base).sign().is_none()
        {
            divisors.insert(base.to_string());
        }
    }
    divisors.into_iter().collect()
}

/// A box of the parameters and constants, which reaches so many powers of ten each way from the middle of each range.
#[derive(Clone, Copy)]
struct Region<'a> {
    domain: &'a Domain,
    decades: f64,
}

impl Region<'_> {
    /// The least and the greatest value of a symbol.
    fn ends(self, axis: usize) -> [f64; 2] {
        let symbol = &self.domain.symbols[axis];
        if symbol.is_periodic {
            let inside = |end: f64| rounded(end * SHARE_OF_PERIOD, PERIOD_DIGITS);
            return symbol.interval().map(inside);
        }

        let reach = rounded(10f64.powf(self.decades), 1);
        let stretch = self.domain.stretches()[axis];
        if stretch.is_none() {
            [-reach, reach]
        } else {
            [-reach.ln(), reach.ln()].map(|end| rounded(stretch.value(end), RANGE_DIGITS))
        }
    }

    /// One inequality for each symbol.
    fn lines(self) -> impl Iterator<Item = String> {
        let symbols = self.domain.symbols.iter().enumerate();
        symbols.map(move |(axis, symbol)| {
            let [low, high] = self.ends(axis).map(decimal);
            format!("    {low} <= {} <= {high}", symbol.name)
        })
    }

    /// A value of a symbol, spread evenly over the orders of magnitude.
    fn draw_inside(self, axis: usize, random: &mut Random) -> f64 {
        let [low, high] = self.ends(axis);
        let stretch = self.domain.stretches()[axis];
        if stretch.is_none() {
            let magnitude = high * 10f64.powf(random.between(-2.0 * self.decades, 0.0));
            magnitude * random.between(-1.0, 1.0).signum()
        } else {
            stretch.value(random.between(stretch.inverse(low), stretch.inverse(high)))
        }
    }

    /// Up to [`POINTS`] points that meet the conditions. Every other draw is a corner, where errors are often worst.
    fn sample(self, random: &mut Random) -> Vec<Point> {
        let mut points = Vec::new();
        for draw in 0..DRAWS {
            let mut values = Vec::new();
            for (axis, symbol) in self.domain.symbols.iter().enumerate() {
                let value = if draw % 2 == 0 {
                    self.ends(axis)[random.index(2)]
                } else {
                    self.draw_inside(axis, random)
                };
                values.push(if symbol.is_integer {
                    value.ceil()
                } else {
                    value
                });
            }

            let point = Point::new(values);
            if self.domain.is_interior(&point) {
                points.push(point);
            }
            if points.len() == POINTS {
                break;
            }
        }
        points
    }
}

/// A box in which no point failed.
struct Accurate<'a> {
    region: Region<'a>,
    /// How many were tried, in it and in the smaller boxes.
    points: usize,
}

fn largest_accurate_box<'a>(
    engine: &Engine,
    domain: &'a Domain,
    functions: &[Measured],
) -> Result<Option<Accurate<'a>>> {
    let mut gauge = Gauge::new(engine, domain, functions);
    let mut random = Random::new(POINT_SEED);
    let task = Task::begin(Stage::Verifying, (DECADES.len() * POINTS) as u64);

    let mut largest = None;
    let mut points = 0;
    for decades in DECADES {
        let region = Region { domain, decades };
        for point in region.sample(&mut random) {
            budget::check()?;
            if !gauge.is_accurate_at(&point) {
                return Ok(largest);
            }
            points += 1;
            task.advance(1);
        }
        if points > 0 {
            largest = Some(Accurate { region, points });
        }
    }
    Ok(largest)
}

/// Measures the rounding errors of all the entries at one point.
struct Gauge<'a> {
    engine: &'a Engine,
    domain: &'a Domain,
    /// What each output of the tape is.
    entries: Vec<Entry>,
    tape: Tape,
    covariates: Random,
}

impl<'a> Gauge<'a> {
    fn new(engine: &'a Engine, domain: &'a Domain, functions: &[Measured]) -> Self {
        let mut entries = Vec::new();
        let mut formulas = Vec::new();
        for measured in functions {
            let function = measured.function;
            for indices in function.shape().distinct(domain.dimension) {
                formulas.push(measured.entries.get(&indices).clone());
                entries.push(Entry { function, indices });
            }
        }

        Self {
            engine,
            domain,
            entries,
            tape: Tape::compile(&formulas, &domain.names()),
            covariates: Random::new(COVARIATE_SEED),
        }
    }

    /// Whether each entry is within [`BOUND`] of itself, or of its size in an orthonormal frame.
    fn is_accurate_at(&mut self, point: &Point) -> bool {
        let design = self
            .domain
            .sample_design(&mut Random::new(self.covariates.bits()));
        let inputs = [&point.values[..], &design.rows[0].covariates].concat();

        // Without a metric there is no frame, and each entry is judged by its own size.
        let query = Query {
            design: Some(&design),
            is_rough: true,
            tolerance: METRIC_TOLERANCE,
            ..Query::new(&[Part::METRIC], point)
        };
        let units = match self.engine.values(&query, Method::Auto) {
            Ok(values) => values.units,
            Err(_) => vec![f64::NEG_INFINITY; self.domain.dimension],
        };
        let log2_scale = |output: usize| {
            let Entry { function, indices } = &self.entries[output];
            function.natural_size(indices, &units)
        };

        let balls: Vec<Ball> = inputs.iter().copied().map(Ball::exact).collect();
        let plain = self.tape.eval(&balls);
        let Ok(right) = self
            .tape
            .accurately_within(BOUND / 2.0, &inputs, &log2_scale)
        else {
            return false;
        };
        (0..right.len()).all(|output| {
            let scale = right[output].abs().max(log2_scale(output).exp2());
            (plain[output].mid() - right[output]).abs() <= BOUND * scale
        })
    }
}
