//! The m-projection: the member of a model that is nearest to a distribution P, in KL(P‖·) (Amari and Nagaoka, 2000).
//!
//! It is a fit to infinitely many observations from P, so it uses the search and the test of a fit, with an integral in
//! place of the mean over rows. Here P is the *source*, and the model is the *target*.

use std::cmp::Ordering;

use nalgebra::DVector;
use serde::{Deserialize, Serialize};

use super::likelihood::LogNormaliser;
use super::maximum::{
    Candidate, Maximum, Moments, Objective, OrthonormalFrame, Scan, SecondOrderTest, multistart,
};
use super::point::rough_metric;
use super::precision::{balls, raised_at};
use super::soundness::{refuse_if_unsound, require_sound};
use super::tilt::Tilt;
use super::work::SearchLimit;
use crate::data::{Design, ValueAndGradient};
use crate::definition::stored::Version;
use crate::definition::{Distribution, Domain, Point, Variable};
use crate::engine::{Engine, Engines};
use crate::error::{Cause, Error, Result};
use crate::expr::{Expr, Func, Name};
use crate::integrate::numeric::{Frame, Integrator, Problem};
use crate::numeric::Random;
use crate::real::{Ball, Real};
use crate::simplify::logspace::Scaled;
use crate::tape::{Differentiator, TOLERANCE, Tape, Wire};

/// A divergence below this is what is left by rounding the estimate to doubles, and is given as zero.
const NEGLIGIBLE: f64 = 1e-24;
/// The places, in deviations from the source's mean, at which other maxima are looked for.
const LOCATIONS: [f64; 9] = [-2.0, -1.5, -1.0, -0.5, 0.0, 0.5, 1.0, 1.5, 2.0];
/// What the search goes by if the source has no mean or variance.
const UNKNOWN_MOMENTS: Moments = Moments {
    mean: 1.0,
    deviation: 1.0,
};

/// The member of a model that is nearest to a given distribution P, in KL(P‖·).
/// It comes from [`At::project_onto`](crate::At::project_onto).
///
/// ```
/// use divgeo::Model;
///
/// // The nearest normal distribution has the same mean and variance.
/// let beta = Model::from_catalogue("beta")?.at(&[2.0, 3.0])?;
/// let nearest = beta.project_onto(&Model::from_catalogue("normal")?)?;
/// assert_eq!(nearest.parameters, ["mu", "sigma"]);
/// assert!((nearest.estimate[0] - 0.4).abs() < 1e-8 && (nearest.estimate[1] - 0.2).abs() < 1e-8);
/// assert!((nearest.divergence - 0.0444072706).abs() < 1e-9);
/// # Ok::<(), divgeo::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Nearest {
    format: Version,
    /// The names of its parameters.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parameters: Vec<String>,
    /// Their values.
    pub estimate: Vec<f64>,
    /// KL from P to it.
    pub divergence: f64,
}

/// The distributions of a model, with their engine under KL.
#[derive(Clone, Copy)]
struct Family<'a> {
    engine: &'a Engine,
    domain: &'a Domain,
    distribution: &'a Distribution,
}

impl<'a> Family<'a> {
    fn of(engines: &'a Engines) -> Result<Self> {
        let (engine, distribution) = engines.distribution("a projection")?;
        Ok(Self {
            engine,
            domain: &engine.definition.domain,
            distribution,
        })
    }
}

/// What is projected onto what.
struct Pair<'a> {
    source: Family<'a>,
    /// The member of that family which is P.
    point: &'a Point,
    target: Family<'a>,
}

/// The name of a target's parameter beside the source's, which may have the same names.
fn renamed(name: &str) -> Name {
    format!("#onto_{name}").into()
}

impl Pair<'_> {
    /// An expression of the target's, in the source's variables and its own renamed parameters.
    fn in_source_variables(&self, expr: &Expr) -> Expr {
        let sources = &self.source.distribution.variables;
        let targets = &self.target.distribution.variables;

        expr.substitute(|name| {
            let mut pairs = targets.iter().zip(sources);
            let name = match pairs.find(|(target, _)| &*target.name == name) {
                Some((_, source)) => source.name.clone(),
                None => renamed(name),
            };
            Some(Expr::symbol(&name))
        })
    }

    /// Refuses a pair with a symbol that has no value, with supports that do not suit, or with an unsound density.
    fn check(&self) -> Result<()> {
        let Self { source, target, .. } = self;
        let target_names = target.domain.names();
        let unvalued = target_names.get(target.domain.dimension);
        if let Some(name) = unvalued.or(source.domain.covariates.first()) {
            return Err(Error::input(format!("`{name}` has no value"))
                .with_hint("give it one with `fix` in the model file"));
        }

        let sources = &source.distribution.variables;
        let targets = &target.distribution.variables;
        let is_covered = |(own, other)| self.is_covered(own, other);
        if sources.len() != targets.len() || !sources.iter().zip(targets).all(is_covered) {
            return Err(Error::limit(
                "a projection needs a model whose support is fixed, and contains the distribution's",
            ));
        }

        require_sound(source.engine, self.point)?;
        let typical = target.domain.sample(&mut Random::new(1), 1.0)?;
        refuse_if_unsound(target.engine, &typical, None)
    }

    /// Whether the `target` variable is of the same kind as the `source`, and its range holds the source's.
    fn is_covered(&self, source: &Variable, target: &Variable) -> bool {
        let [low, high] = &source.bounds;
        let [target_low, target_high] = &target.bounds;

        source.is_discrete == target.is_discrete
            && self.is_within(low, target_low, Ordering::Less)
            && self.is_within(high, target_high, Ordering::Greater)
    }

    /// Whether the source's `end` is not on the side `outwards` of the target's. An end that is `None` is infinite.
    fn is_within(&self, end: &Option<Expr>, target_end: &Option<Expr>, outwards: Ordering) -> bool {
        let (Some(end), Some(target_end)) = (end, target_end) else {
            return target_end.is_none();
        };
        let target_end = self.in_source_variables(target_end);
        if *end == target_end {
            return true;
        }

        // An end that moves with the target's parameters has no value here.
        let tape = Tape::compile(&[end - target_end], &self.source.domain.names());
        let gap = tape.eval::<Ball>(&self.point.get())[0];
        gap.is_valid() && gap.sign() != Some(outwards)
    }

    /// The mean and standard deviation of the source's first variable, or stand-ins if they cannot be computed.
    fn source_moments(&self) -> Result<Moments> {
        let distribution = self.source.distribution;
        let variable = Expr::symbol(&distribution.variables[0].name);
        let tilt = Tilt::new(
            distribution,
            &[variable.equal_to(0)],
            &self.source.domain.names(),
        )?;

        let Ok(cumulants) = tilt.untilted_cumulants(self.point) else {
            return Ok(UNKNOWN_MOMENTS);
        };
        Ok(Moments {
            mean: cumulants.mean[0],
            deviation: cumulants.covariance[(0, 0)].sqrt(),
        })
    }

    /// Whether the divergence has a kink. An integral over a continuous variable smooths one away.
    fn has_kink(&self) -> bool {
        let distribution = self.target.distribution;
        let parameters = self.target.domain.parameters();
        let switches = distribution.density.switches();

        distribution.variables.iter().any(|own| own.is_discrete)
            && switches.iter().any(|own| own.mentions_any(&parameters))
    }
}

/// The integrands p, p·log(q/p) and p·∇log q, for the source's density p and the target's q.
///
/// The frame's inputs are the source's symbols, the target's parameters and the variables. `first` and `n` are the
/// index and the number of those parameters.
fn integrands(frame: &Frame<'_>, first: usize, n: usize) -> Result<Vec<Wire>> {
    // Derivatives are in the first inputs, so the target's parameters are moved to the front.
    let mut names = frame.names.to_vec();
    let mut wires = frame.wires.to_vec();
    names[..first + n].rotate_right(n);
    wires[..first + n].rotate_right(n);

    const LOG_Q: usize = 0;
    const LOG_P: usize = 1;
    let logs = [Scaled::of(&frame.extras[0]).log(), frame.logs[0].clone()];
    let mut differentiator = Differentiator::new(frame.graph, &logs, &names, &wires, n)?;

    let log_p = differentiator.derivative(LOG_P, &[]);
    let p = (log_p.clone() + &frame.log_jacobian).apply(Func::Exp);
    let log_ratio = differentiator.derivative(LOG_Q, &[]) - log_p;

    let mut integrands = vec![p.clone(), log_ratio * &p];
    integrands.extend((0..n).map(|i| differentiator.derivative(LOG_Q, &[i]) * &p));
    Ok(integrands)
}

/// −KL(P‖Q), as a function of the parameters of Q. It is Q's expected log-likelihood, less that of P.
struct NegativeDivergence<'a> {
    source_point: &'a Point,
    integrator: Integrator,
    is_source_normalised: bool,
    target_normaliser: LogNormaliser,
}

impl<'a> NegativeDivergence<'a> {
    fn new(pair: &Pair<'a>) -> Result<Self> {
        let Pair { source, target, .. } = pair;
        let first = source.domain.names().len();
        let n = target.domain.dimension;
        let components = Box::new(move |frame: &Frame<'_>| integrands(frame, first, n));

        let target_density = target.distribution.with_exact_zeros(target.domain);
        let parameters = target.domain.parameters();
        let mut problem = Problem {
            extras: vec![pair.in_source_variables(&target_density)],
            is_polynomial: false,
            parameters: parameters.iter().map(|name| renamed(name)).collect(),
            ..Problem::of(source.domain, source.distribution, components)
        };
        problem.names.extend(problem.parameters.clone());

        Ok(Self {
            source_point: pair.point,
            integrator: Integrator::new(problem)?,
            is_source_normalised: !source.distribution.normalize,
            target_normaliser: LogNormaliser::new(target.domain, target.distribution)?,
        })
    }

    /// The means under P of log(q/p) and then of its gradient ∇log q, with their errors, for normalised p and q.
    fn terms<R: Real>(&self, point: &[R]) -> Result<Vec<R>> {
        let inputs = [&self.source_point.get()[..], point].concat();
        let integrals = self
            .integrator
            .scaled_integrals(&inputs)
            .map_err(|failure| failure.explain::<R>("the integral for the divergence"))?;

        let mass = &integrals.values[0];
        let weighted = integrals.values[1..].iter();
        let mut terms: Vec<R> = weighted.map(|own| own.clone() / mass).collect();
        if !self.is_source_normalised {
            terms[0] = terms[0].clone() + mass.ln() + integrals.log_scale;
        }

        let no_covariates = Design::one_row(Vec::new());
        self.target_normaliser
            .subtract_from(&mut terms, point, &no_covariates)?;
        Ok(terms)
    }

    fn eval<R: Real>(&self, point: &[R]) -> Result<ValueAndGradient> {
        Ok(ValueAndGradient::midpoints(&self.terms(point)?))
    }

    /// The length of the error that double precision makes in the gradient.
    fn gradient_error(&self, point: &[f64], frame: &OrthonormalFrame) -> f64 {
        let Ok(terms) = self.terms(&balls(point)) else {
            return f64::INFINITY;
        };
        let radii = DVector::from_fn(terms.len() - 1, |axis, _| terms[1 + axis].radius());
        frame.greatest_length(&radii)
    }

    /// The divergence at a `maximum` of this. With a `frame`, it allows for what is left of the gradient there.
    fn least_divergence(&self, maximum: &Maximum, frame: Option<OrthonormalFrame>) -> Result<f64> {
        // What one more step of Fisher scoring would gain.
        let gain = |found: &ValueAndGradient| match &frame {
            Some(frame) => frame.length(&found.gradient).powi(2) / 2.0,
            None => 0.0,
        };
        let in_doubles = || {
            let terms = self.terms(&balls(&maximum.point)).ok()?;
            let found = ValueAndGradient::midpoints(&terms);
            let is_accurate = terms[0].radius() + gain(&found) <= TOLERANCE * found.value.abs();
            is_accurate.then_some(found)
        };

        let found = match in_doubles() {
            Some(found) => found,
            None => raised_at(&maximum.point, &maximum.residue, |point| self.eval(point))?,
        };
        let least = -found.value - gain(&found);
        let is_zero = least < NEGLIGIBLE.max(gain(&found));
        Ok(if is_zero { 0.0 } else { least })
    }

    /// `candidate` as a maximum, if it is the source itself. Nothing is nearer than that, even where the target's metric
    /// is singular and the second-order test must fail.
    fn exact_match(&self, candidate: &Candidate) -> Option<Maximum> {
        let maximum = Maximum {
            point: candidate.point.clone(),
            value: candidate.value,
            residue: Vec::new(),
        };
        let is_exact =
            candidate.has_converged() && self.least_divergence(&maximum, None) == Ok(0.0);
        is_exact.then_some(maximum)
    }
}

/// The refusal of a search that could not start, for the reason `error`.
fn could_not_start(error: Error) -> Error {
    if error.cause() == Some(Cause::Diverges) {
        Error::not_computed(
            "no nearest member was found: the integral for the divergence diverges where the search starts",
        )
    } else {
        error.in_context("no nearest member was found")
    }
}

/// The best candidate from starts and locations that the source's `moments` suggest.
fn search(objective: &Objective<'_>, moments: Moments) -> Result<Candidate> {
    let Moments { mean, deviation } = moments;
    let guesses = moments.guesses(&[mean - deviation, mean + deviation]);
    let ascents = multistart(objective, &guesses).map_err(could_not_start)?;

    let scan = Scan {
        objective,
        frequencies: &[],
        locations: &LOCATIONS.map(|deviations| mean + deviations * deviation),
    };
    scan.improve(ascents)
}

/// The member of `target` that is nearest to the member of `source` at `point`. Variables are matched by position.
pub(crate) fn nearest(source: &Engines, point: &Point, target: &Engines) -> Result<Nearest> {
    let pair = Pair {
        source: Family::of(source)?,
        point,
        target: Family::of(target)?,
    };
    pair.check()?;

    let Family { engine, domain, .. } = pair.target;
    let function = NegativeDivergence::new(&pair)?;
    let objective = Objective {
        domain,
        function: &|point| function.eval(&balls(point)),
        metric: &|point| rough_metric(engine, point, None),
        limit: &SearchLimit::begin(domain.dimension),
    };
    let candidate = search(&objective, pair.source_moments()?)?;

    let test = SecondOrderTest {
        objective: &objective,
        precise: &|point| function.eval(point),
        gradient_error: &|point, frame| function.gradient_error(point, frame),
        has_kink: pair.has_kink(),
        may_ascend_precisely: true,
    };
    let maximum = test.confirm(candidate).or_else(|candidate| {
        let refusal = || candidate.refusal(domain, "the expected log-likelihood");
        function.exact_match(&candidate).ok_or_else(refusal)
    })?;
    refuse_if_unsound(engine, &Point::new(&maximum.point[..]), None)?;

    // At a kink the gradient does not vanish, and promises no gain.
    let frame = if test.has_kink {
        None
    } else {
        test.frame(&maximum.point)
    };
    Ok(Nearest {
        format: Version,
        parameters: domain.parameter_strings(),
        divergence: function.least_divergence(&maximum, frame)?,
        estimate: maximum.point,
    })
}
