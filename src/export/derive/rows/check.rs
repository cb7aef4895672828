//! The comparison of a design's formulas with the numeric route on the model as typed.

use rustc_hash::FxHashMap;

use super::primitives::Primitives;
use crate::budget::{self, Budget};
use crate::data::{Design, DesignRow};
use crate::definition::{Domain, Point};
use crate::engine::verify::{Target, disagreement};
use crate::engine::{Engine, Evidence};
use crate::error::{Cause, ErrorKind, Result};
use crate::export::derive::pullback::Pullback;
use crate::export::derive::targets::targets;
use crate::export::derive::{Formulas, unexportable};
use crate::export::functions::Function;
use crate::expr::printer::rounded;
use crate::expr::{Expr, Func, Name, Node};
use crate::geometry::Part;
use crate::numeric::Random;
use crate::real::{Ball, Real};
use crate::tape::{Graph, Ladder, Tape, Task, escalate, inaccurate};

/// The points and designs that are tried, until one gives a verdict.
const ATTEMPTS: u64 = 8;
/// The steps that the numeric route may take on all of them: about half a second.
const PATIENCE: u64 = 50_000_000;
/// A design for a test has this many rows more than its rank needs, so that it is not near to singular.
const SPARE_ROWS: usize = 3;
/// The rows that are drawn for each that is wanted, since some fail the conditions.
const DRAWS_PER_ROW: usize = 8;
/// Covariates are drawn from this range, where a logarithm or a power has a value.
const COVARIATES: [f64; 2] = [0.1, 2.0];
/// One that counts is drawn up to this.
const MAX_COUNT: usize = 5;
/// Formulas that cancel beyond this are left untested at that point.
const LADDER: Ladder = Ladder(&[128, 320]);

/// Compares `formulas` with the numeric route at one point, on a small design. They hold for any design, so it is a
/// seeded one, or else some rows of the `stored` one.
pub(super) fn compare_on_a_design(
    engine: &Engine,
    primitives: &Primitives<'_>,
    function: Function,
    alpha: &Expr,
    formulas: &Formulas,
    stored: Option<&Design>,
) -> Result<Evidence> {
    let domain = &engine.definition.domain;
    // At this α neither connection drops out.
    let value_of = |name: &str| alpha.mentions(name).then(|| Expr::fraction(1, 2));
    let mut done = FxHashMap::default();
    let mut at_one_alpha = |entry: &Expr| {
        entry.rebuild(&mut done, &mut |_, part| {
            part.as_symbol()
                .and_then(|name| value_of(name))
                .unwrap_or(part)
        })
    };
    let distinct = function.shape().distinct(domain.dimension);
    let entries: Vec<Expr> = distinct
        .map(|at| at_one_alpha(formulas.entries.get(&at)))
        .collect();

    let rows = match formulas.rows {
        None => 1,
        Some(_) if Part::Quantity(function.basis()).inverts_metric() => {
            domain.dimension + SPARE_ROWS
        }
        Some(_) => 2,
    };
    let test = Test {
        engine,
        function,
        alpha: at_one_alpha(alpha),
        tape: tape_on_rows(domain, &entries, rows, stored),
    };
    let sampler = Sampler::new(primitives, rows);
    let limited = Budget::new()
        .effort(budget::effort())
        .steps(budget::scaled(PATIENCE));

    let mut absence = None;
    let verdict = limited.run(|| {
        for seed in 1..=ATTEMPTS {
            let Some((point, design)) = sampler.draw(seed, stored.filter(|_| seed % 2 == 0)) else {
                continue;
            };
            match test.run(&point, &design) {
                Err(error) if error.kind() == ErrorKind::DoesNotExist => absence = Some(error),
                Err(error) if error.kind() != ErrorKind::Disagreement => {}
                verdict => return verdict.map(|()| true),
            }
        }
        Ok(false)
    });
    budget::check()?;

    match (verdict, absence) {
        (Ok(true), _) => Ok(Evidence::Compared),
        (Err(error), _) if error.cause() != Some(Cause::Exhausted) => Err(error),
        (Ok(false), Some(error)) => Err(unexportable(function, error)),
        _ => Ok(Evidence::Consistent),
    }
}

/// Draws a point, and rows that meet the conditions there.
struct Sampler<'a> {
    pullback: &'a Pullback<'a>,
    /// From the names of the model to the excess of each condition.
    excesses: Tape,
    rows: usize,
}

impl<'a> Sampler<'a> {
    fn new(primitives: &Primitives<'a>, rows: usize) -> Self {
        let pullback = primitives.pullback;
        let excesses: Vec<Expr> = primitives
            .conditions
            .iter()
            .map(|own| own.excess())
            .collect();
        Self {
            pullback,
            excesses: Tape::compile(&excesses, &pullback.whole.names()),
            rows,
        }
    }

    fn draw(&self, seed: u64, stored: Option<&Design>) -> Option<(Point, Design)> {
        let domain = self.pullback.whole;
        let mut random = Random::new(seed);
        // A sum of many coefficients must stay of moderate size.
        let spread = (domain.dimension as f64).sqrt().recip();
        let point = domain.sample(&mut random, spread).ok()?;

        let rows: Vec<DesignRow> = std::iter::repeat_with(|| self.row(stored, &mut random))
            .take(self.rows * DRAWS_PER_ROW)
            .filter(|row| self.admits(&point, &row.covariates))
            .take(self.rows)
            .collect();
        if rows.len() < self.rows {
            return None;
        }

        let is_typed = false;
        Some((point, Design { rows, is_typed }))
    }

    /// One of the `stored` rows, or else a new one.
    fn row(&self, stored: Option<&Design>, random: &mut Random) -> DesignRow {
        let covariates = match stored {
            Some(Design { rows, .. }) => rows[random.index(rows.len())].covariates.clone(),
            None => {
                let names = self.pullback.whole.covariates.iter();
                names.map(|name| self.covariate(name, random)).collect()
            }
        };
        DesignRow {
            covariates,
            weight: 1.0,
        }
    }

    fn covariate(&self, name: &Name, random: &mut Random) -> f64 {
        if self.pullback.counts().contains(name) {
            return (1 + random.index(MAX_COUNT)) as f64;
        }
        let [low, high] = COVARIATES;
        rounded(random.between(low, high), 3)
    }

    fn admits(&self, point: &Point, covariates: &[f64]) -> bool {
        let values = point.values.iter().chain(covariates);
        let inputs: Vec<Ball> = values.copied().map(Ball::exact).collect();
        let excesses = self.excesses.eval(&inputs);
        excesses
            .iter()
            .all(|excess| excess.is_valid() && excess.mid() >= 0.0)
    }
}

/// The comparison at one point.
struct Test<'a> {
    engine: &'a Engine,
    function: Function,
    alpha: Expr,
    /// From a point and then each row of a design to the distinct entries.
    tape: Tape,
}

impl Test<'_> {
    fn run(&self, point: &Point, design: &Design) -> Result<()> {
        let targets = targets(self.engine, self.function, &self.alpha, point, Some(design))?;
        let rows = design.rows.iter().flat_map(|row| &row.covariates);
        let comparison = Comparison {
            tape: &self.tape,
            inputs: point.values.iter().chain(rows).copied().collect(),
            targets,
        };

        match escalate(&comparison, LADDER)? {
            None => Ok(()),
            Some([found, expected]) => Err(disagreement(
                format_args!("the formula for `{}`", self.function),
                &self.engine.definition.domain.describe(&point.values),
                found,
                expected,
            )),
        }
    }
}

/// Finds the first output of a tape that misses its target, and gives both.
struct Comparison<'a> {
    tape: &'a Tape,
    inputs: Vec<f64>,
    targets: Vec<Target>,
}

impl Task for Comparison<'_> {
    type Output = Option<[f64; 2]>;

    fn run<R: Real>(&self, _: bool) -> Result<Self::Output> {
        let inputs: Vec<R> = self.inputs.iter().copied().map(R::exact).collect();

        for (found, target) in self.tape.eval(&inputs).iter().zip(&self.targets) {
            match ((found.clone() - target.value).abs() - target.slack).sign() {
                Some(sign) if sign.is_gt() => return Ok(Some([found.mid(), target.value])),
                Some(_) => {}
                None => return Err(inaccurate("a formula")),
            }
        }
        Ok(None)
    }
}

/// The tape of `entries` on a design of so many `rows`. Its inputs are the symbols of `domain`, and then the covariates
/// of each row. The rows share the total weight of the `stored` design equally.
fn tape_on_rows(domain: &Domain, entries: &[Expr], rows: usize, stored: Option<&Design>) -> Tape {
    let share = stored.map_or(1.into(), |design| Expr::from(design.total_weight()) / rows);
    let known = domain.names();

    let mut terms = Vec::new();
    let mut names = known.clone();
    let mut done = FxHashMap::default();
    let mut with_named_sums = |entry: &Expr| {
        entry.rebuild(&mut done, &mut |_, part| match part.node() {
            // The only other name is that of the column of weights.
            Node::Symbol(name) if !known.contains(name) => 1.into(),
            Node::Call(Func::Integral, term) => {
                let name = format!("#{}", terms.len());
                terms.push(&share * &term[0]);
                names.push(name.as_str().into());
                Expr::symbol(&name)
            }
            _ => part,
        })
    };
    let entries: Vec<Expr> = entries.iter().map(&mut with_named_sums).collect();

    let graph = Graph::new();
    let width = domain.covariates.len();
    let inputs = graph.inputs(domain.symbols.len() + rows * width);
    let (point, design) = inputs.split_at(domain.symbols.len());

    let mut sums = vec![graph.zero(); terms.len()];
    for row in design.chunks(width.max(1)) {
        let values = graph.compile(&terms, &known, &[point, row].concat());
        sums = sums
            .into_iter()
            .zip(values)
            .map(|(sum, term)| sum + term)
            .collect();
    }
    let wires = [point, &design[..width], &sums].concat();
    graph.tape(&graph.compile(&entries, &names, &wires))
}
