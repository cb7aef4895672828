//! Formulas for what samplers and boosters need beside the tensors, and forms of any formula that keep their digits.

use std::fmt;
use std::str::FromStr;

use crate::algebra::{Algebra, Exact};
use crate::definition::{Distribution, Inequality};
use crate::engine::verify::{ALLOWED, Candidates, Effort, Space, Survey, Target, Trial, compare};
use crate::engine::{Engine, Evidence, Obstacle};
use crate::error::{Error, ErrorKind, Result};
use crate::expr::{Expr, Func, Node};
use crate::geometry::evaluate::natural_size;
use crate::geometry::quantity::Shape;
use crate::geometry::symbolic::{Symbolic, with_symbolic};
use crate::geometry::{Indices, Part, Quantity, Symmetry, Tensor};
use crate::integrate::numeric::normaliser::Normaliser;
use crate::real::Real;
use crate::simplify::logspace::Scaled;
use crate::tape::{Differentiator, Graph, Ladder, Tape, Task, escalate, inaccurate};

/// A function that can be exported as source code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Function {
    /// Any quantity.
    Quantity(Quantity),
    /// log p, of the variables and then the parameters.
    LogDensity,
    /// Its gradient in the parameters.
    Score,
    /// ∂_k g_ij, with k last.
    MetricDerivatives,
    /// log √det g, under KL if there is a distribution.
    LogJeffreys,
    /// Its gradient.
    LogJeffreysGradient,
}

const NAMED: [(Function, &str, Shape); 5] = [
    (
        Function::LogDensity,
        "log_density",
        Shape(&[], Symmetry::None),
    ),
    (Function::Score, "score", Shape(&[1], Symmetry::None)),
    (
        Function::MetricDerivatives,
        "metric_derivatives",
        Shape(&[1, 1, 1], Symmetry::FirstTwo),
    ),
    (
        Function::LogJeffreys,
        "log_jeffreys",
        Shape(&[], Symmetry::None),
    ),
    (
        Function::LogJeffreysGradient,
        "log_jeffreys_gradient",
        Shape(&[1], Symmetry::None),
    ),
];

impl Function {
    fn entry(self) -> (&'static str, Shape) {
        let own = |quantity: Quantity| (quantity.name(), quantity.shape());
        match self {
            Self::Quantity(quantity) => own(quantity),
            _ => NAMED
                .iter()
                .find(|entry| entry.0 == self)
                .map_or(own(Quantity::Metric), |entry| (entry.1, entry.2)),
        }
    }

    pub(crate) fn takes_variables(self) -> bool {
        matches!(self, Self::LogDensity | Self::Score)
    }

    /// log₂ of an entry's natural size.
    pub(crate) fn natural_size(self, indices: &[usize], units: &[f64]) -> f64 {
        if let Self::Quantity(quantity) = self {
            natural_size(Part::Is(quantity), indices, units)
        } else {
            indices.iter().map(|index| units[*index]).sum()
        }
    }

    pub(crate) fn shape(self) -> Shape {
        self.entry().1
    }
}

impl From<Quantity> for Function {
    fn from(quantity: Quantity) -> Self {
        Self::Quantity(quantity)
    }
}

impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.entry().0)
    }
}

impl FromStr for Function {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let others = NAMED.map(|entry| entry.1).join(", ");
        let quantity = || {
            name.parse().map(Self::Quantity).map_err(|error| {
                error.clone().with_hint(format!(
                    "{} Export also takes {others}",
                    error.hint().unwrap_or_default()
                ))
            })
        };
        NAMED
            .iter()
            .find(|entry| entry.1 == name.trim())
            .map_or_else(quantity, |entry| Ok(entry.0))
    }
}

/// The logarithm of a positive expression, taken apart as far as signs allow.
fn logarithm(algebra: &Algebra, expr: &Expr) -> Expr {
    let is_positive = |part: &Expr| {
        matches!(part.node(), Node::Call(Func::Exp, _))
            || algebra.afresh(20_000, || algebra.import(part).is_positive())
    };
    let splits = |factor: &Expr| {
        if let Node::Power([base, exponent]) = factor.node() {
            exponent.as_integer().is_none() || is_positive(base)
        } else {
            is_positive(factor)
        }
    };
    match expr.node() {
        Node::Product(factors) => {
            let (own, others): (Vec<Expr>, Vec<Expr>) = factors.iter().cloned().partition(splits);
            Expr::sum(own.iter().map(|factor| logarithm(algebra, factor)))
                + Expr::product(others).log()
        }
        Node::Power([base, exponent]) if splits(expr) => exponent * logarithm(algebra, base),
        Node::Call(Func::Exp, x) => x[0].clone(),
        Node::Call(Func::Gamma, x) => x[0].apply(Func::Lgamma),
        Node::Call(Func::If(comparison), parts) => Expr::branch(
            &parts[0],
            *comparison,
            &parts[1],
            logarithm(algebra, &parts[2]),
            logarithm(algebra, &parts[3]),
        ),
        Node::Call(function @ (Func::Beta | Func::Factorial | Func::Binomial), x)
            if let Some(definition) = function.definition(x) =>
        {
            logarithm(algebra, &definition)
        }
        _ => expr.log(),
    }
}

/// `expr` with `log1p`, `expm1`, and Bessel functions whose exponential growth is taken out to cancel.
pub(crate) fn stable(algebra: &Algebra, expr: &Expr) -> Expr {
    let expr = &expr.rewrite(&mut |part| match (
        part.node(),
        part.children().first().map(Expr::node),
    ) {
        (Node::Call(Func::Log, _), Some(Node::Call(Func::BesselI, x))) => {
            Expr::call(Func::ScaledBesselI, x.clone()).log() + x[1].apply(Func::Abs)
        }
        _ => part,
    });
    let mut scaled: Vec<Expr> = Vec::new();
    let marked = expr.rewrite(&mut |part| match part.node() {
        Node::Call(Func::BesselI, arguments) => {
            scaled.push(Expr::call(Func::ScaledBesselI, arguments.clone()));
            let mark = Expr::symbol(&format!("#{part}"));
            if algebra.import(&part).is_positive() {
                algebra.assume(algebra.import(&mark));
            }
            mark * arguments[1].apply(Func::Abs).exp()
        }
        _ => part,
    });
    let original = |name: &str| {
        scaled
            .iter()
            .find(|call| {
                name == format!("#{}", Expr::call(Func::BesselI, call.children().to_vec()))
            })
            .cloned()
    };
    let cancelled = (!scaled.is_empty())
        .then(|| {
            algebra
                .afresh(200_000, || algebra.import(&marked))
                .to_expr()
        })
        .flatten();
    cancelled
        .map_or(expr.clone(), |cancelled| cancelled.substitute(original))
        .rewrite(
            &mut |part| match (part.node(), part.children().first().map(Expr::terms)) {
                (Node::Call(Func::Log, x), Some(terms @ [_, _, ..]))
                    if terms.iter().any(Expr::is_one) =>
                {
                    (&x[0] - 1).apply(Func::Log1p)
                }
                (Node::Sum(terms), _) if let [a, b] = terms.as_slice() => {
                    let (number, other) = if a.as_number().is_some() {
                        (a, b)
                    } else {
                        (b, a)
                    };
                    match (number.as_integer(), (-number * other).node()) {
                        (Some(1 | -1), Node::Call(Func::Exp, x)) => {
                            -number * x[0].apply(Func::Expm1)
                        }
                        _ => part,
                    }
                }
                _ => part,
            },
        )
}

impl<'a> Symbolic<'a> {
    fn log_density(&self, distribution: &Distribution) -> Option<Expr> {
        let log_mass = match (&self.family, &distribution.probabilities) {
            _ if !distribution.normalize => 0.into(),
            (Some(family), _) => {
                self.write(self.algebra.import(&distribution.density.log()) - family.log_density)?
            }
            (_, list) => Expr::sum(list.clone()?).log(),
        };
        Some(logarithm(self.algebra, &distribution.density) - log_mass)
    }

    fn function(
        &self,
        function: Function,
        distribution: Option<&Distribution>,
    ) -> Option<Tensor<Expr>> {
        let slope =
            |value: Exact<'a>, index: usize| self.write(value.derivative(self.parameter(index)));
        let volume = std::cell::LazyCell::new(|| {
            Some(
                self.tensors(&[Part::Is(Quantity::Volume)], &0.into())
                    .ok()?[0][[]],
            )
        });
        let log_density = std::cell::LazyCell::new(|| self.log_density(distribution?));
        let entry = |at: &[usize]| match function {
            Function::LogDensity => log_density.clone(),
            Function::Score => {
                let plain = log_density
                    .as_ref()?
                    .derivative(&self.domain.symbols[at[0]].name);
                // The normal form takes (x/s)^k and exp(x - m) apart, into factors that overflow.
                let overflows = |expr: &Expr| {
                    expr.contains(&|part| {
                        matches!(part.node(), Node::Call(Func::Exp, _))
                            || matches!(part.node(), Node::Power([_, exponent]) if exponent.as_number().is_none())
                    })
                };
                let reduced = self
                    .write(self.algebra.import(&plain))
                    .filter(|reduced| reduced.length() <= plain.length() && !overflows(reduced));
                reduced.or(Some(plain).filter(|plain| !plain.calls(Func::is_internal)))
            }
            Function::MetricDerivatives => {
                slope(*self.primitive(Part::METRIC).get(&at[..2]), at[2])
            }
            Function::LogJeffreys => self.write((*volume)?.log()),
            _ => slope((*volume)?.log(), at[0]),
        };
        function
            .shape()
            .fill(self.domain.dimension, entry, |_| None)
            .try_map(|entry| entry.clone().ok_or(()))
            .ok()
    }
}

/// The formulas of a function, with what they require and what stands behind them.
pub(crate) struct Verified {
    pub entries: Tensor<Expr>,
    pub conditions: Vec<Inequality>,
    pub evidence: Evidence,
}

/// Hyper-dual derivatives of a function's sources, less those of the logarithm of any normaliser.
struct Derivatives<'a> {
    tape: &'a Tape,
    places: &'a [Indices],
    normaliser: Option<&'a Normaliser>,
    trial: &'a Trial<'a>,
}

impl Task for Derivatives<'_> {
    type Output = Vec<Target>;

    fn run<R: Real>(&self, _: bool) -> Result<Vec<Target>> {
        let inputs: Vec<R> = self.trial.inputs.iter().copied().map(R::exact).collect();
        let fixed = &inputs[..self.trial.model_inputs().len()];
        let logs = self
            .normaliser
            .map(|normaliser| normaliser.eval(fixed))
            .transpose()?;

        let target = |(mut value, at): (R, &Indices)| {
            if let Some(logs) = &logs {
                value = value - &logs[at.first().map_or(0, |index| 1 + index)];
            }
            // A derivative may vanish, so an error that is small against 1 is accepted too.
            let is_accurate =
                value.is_valid() && value.radius() <= ALLOWED * value.mid().abs().max(1.0);
            let slack = 2.0 * value.radius() + ALLOWED * value.mid().abs();
            is_accurate
                .then_some(Target {
                    value: value.mid(),
                    slack,
                })
                .ok_or_else(|| inaccurate("a derivative"))
        };
        self.tape
            .eval(&inputs)
            .into_iter()
            .zip(self.places)
            .map(target)
            .collect()
    }
}

/// Compares `found` with hyper-dual derivatives of `sources`, which are typed or already verified.
fn verify_function(
    engine: &Engine,
    function: Function,
    found: &Verified,
    sources: &[Expr],
) -> Result<Evidence> {
    let domain = &engine.definition.domain;
    let n = domain.dimension;
    let distribution = engine
        .definition
        .distribution()
        .filter(|_| function.takes_variables());
    let variables = distribution.map_or(&[][..], |distribution| &distribution.variables);
    let space = Space::new(
        &domain.narrowed(found.conditions.iter().cloned()),
        &0.into(),
        variables,
    );
    let names = space.names();

    let graph = Graph::new();
    let mut differentiator =
        Differentiator::new(&graph, sources, &names, &graph.inputs(names.len()), n)?;
    let places: Vec<Indices> = function.shape().distinct(n).collect();
    let derivative = |at: &Indices| match at[..] {
        [i, j, k] => differentiator.derivative(i * n + j, &[k]),
        _ => differentiator.derivative(0, at),
    };
    let tape = graph.tape(&places.iter().map(derivative).collect::<Vec<_>>());
    let normaliser = distribution
        .filter(|own| own.normalize)
        .map(|own| Normaliser::new(domain, own, 1))
        .transpose()?;

    let exprs: Vec<Expr> = places
        .iter()
        .map(|at| found.entries.get(at).clone())
        .collect();
    let typed = engine.definition.source.expressions().into_iter().cloned();
    let survey = Survey::new(
        &space,
        space.switches(&exprs.iter().cloned().chain(typed).collect::<Vec<_>>()),
    )?;
    let candidates = Candidates::new(exprs, names);
    let name = format!("the formula for `{function}`");

    let effort = if normaliser.is_some() {
        Effort::ROUTINE
    } else {
        Effort::WARY
    };
    let outcome = compare(&survey, effort, |trial| {
        let derivatives = Derivatives {
            tape: &tape,
            places: &places,
            normaliser: normaliser.as_ref(),
            trial,
        };
        let targets = escalate(&derivatives, trial.ladder().unwrap_or(Ladder::QUADRATURE))?;
        candidates.require(trial, &targets, |_| name.clone())
    });
    outcome.require_agreement(&name)?;
    match outcome
        .absences
        .iter()
        .find(|failure| failure.error.kind() == ErrorKind::Outside)
    {
        Some(undefined) => Err(Error::new(
            ErrorKind::Disagreement,
            undefined.located().message(),
        )),
        // The typed density has no logarithm in a branch where it vanishes, so some may go untested.
        None => Ok(if function.takes_variables() {
            Evidence::Compared
        } else {
            outcome.evidence()
        }),
    }
}

/// The formulas of a function, which must all have closed forms.
pub(crate) fn function(engine: &Engine, function: Function, alpha: &Expr) -> Result<Verified> {
    let part = Part::Is(match function {
        Function::Quantity(quantity) => quantity,
        Function::LogJeffreys | Function::LogJeffreysGradient => Quantity::Volume,
        _ => Quantity::Metric,
    });
    let derived = engine.shown_formulas(&[part], alpha)?;
    let unexportable =
        |error: Error| error.in_context(format_args!("`{function}` cannot be exported"));
    let whole = || {
        let entries = derived
            .part(part)
            .and_then(|tensor| tensor.try_map(|entry| entry.clone().ok_or(())).ok());
        entries.ok_or_else(|| unexportable(engine.refuse_missing(&derived, part, alpha)))
    };
    let mut conditions = derived.conditions.clone();
    if !function.takes_variables() {
        conditions.extend(engine.exclusions(&derived, &[part], &derived.conditions));
    }
    let of_source = derived
        .verification
        .evidence(part)
        .unwrap_or(Evidence::Consistent);

    let sources = match (function, engine.definition.distribution()) {
        (Function::Quantity(_), _) => {
            return Ok(Verified {
                entries: whole()?,
                conditions,
                evidence: of_source,
            });
        }
        (Function::LogDensity | Function::Score, Some(distribution)) => {
            vec![Scaled::of(&distribution.density).log()]
        }
        (Function::MetricDerivatives, _) => whole()?.entries().to_vec(),
        _ => vec![whole()?[[]].log()],
    };
    let entries = with_symbolic(&engine.definition, false, |symbolic| {
        let missing = || unexportable(Obstacle::NotFound.refusal(function));
        symbolic
            .function(function, engine.definition.distribution())
            .ok_or_else(missing)
    })?;

    let mut found = Verified {
        entries,
        conditions,
        evidence: of_source,
    };
    let own = verify_function(engine, function, &found, &sources)?;
    if function.takes_variables() {
        // The log density and the score need no expectation to converge.
        found.conditions.drain(..derived.integral_conditions);
        found.evidence = own;
    }
    Ok(Verified {
        evidence: found.evidence.min(own),
        ..found
    })
}
