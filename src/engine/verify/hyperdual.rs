//! The check of the graph differentiator, by hyper-dual numbers on the typed tree.
//!
//! The formulas and the numeric route both take g, Γ, Γ̃ and T from that differentiator, so comparing them cannot
//! show a fault in it. Hyper-dual numbers share none of its code. One run of them for each entry would be slow, so the
//! arrays are contracted with two random vectors a and b, as in Freivalds' test of a matrix product (1977). One run
//! gives g(a, b), Γ(a, b, a) and Γ̃(a, b, a), and an error in any entry changes those for almost every a and b.
//!
//! Curvature needs no such check. Its formulas come from Γ̃ by the algebra's own derivatives, which the numeric route
//! does not use.

use std::cell::{Cell, RefCell};
use std::cmp::Ordering;

use super::agreement::ALLOWED;
use super::branches::Signs;
use super::finite::{Event, TwoOutcomes, evaluate};
use super::trial::Trial;
use crate::definition::{Definition, Functional, Source, primed};
use crate::error::{Error, ErrorKind, Result};
use crate::expr::printer::decimal;
use crate::expr::{Expr, Name};
use crate::geometry::numeric::NumericRoute;
use crate::geometry::{Part, Tensor};
use crate::numeric::Random;
use crate::real::{Ball, Real};
use crate::tape::dual::{HyperJet, Jet, Steps, seeded};
use crate::tape::{Ladder, Task, escalate, inaccurate};

/// The precisions that are tried where double precision leaves the check open.
const LADDER: Ladder = Ladder(&[128, 320]);
/// The share of the usual limit on work that those may take, since another point may do as well.
const SHARE_OF_WORK: f64 = 0.1;
/// After this many points at which the check was left open, it is given up.
const MAX_OPEN: u64 = 4;
/// Each |a_i| and |b_i| is between this and 1, in units of 1/√g_ii. None is then small enough to hide an error.
const LEAST_ENTRY: f64 = 0.5;
/// Where a divergence's pieces are singular on the diagonal, its second point is set at θ + s a, for each of these s.
const SEPARATIONS: [f64; 2] = [1e-12, 1e-14];
/// The extra bits that such pieces are evaluated in, since they cancel so near the diagonal.
const SEPARATION_GUARD_BITS: usize = 256;
/// The value at the smaller separation is taken to be off the limit by at most 2⁸ times its change from the larger.
const LOG2_SLOW_APPROACH: f64 = 8.0;

/// Checks one point of each branch. Within a branch both sides are analytic, so one seeded point speaks for all.
#[derive(Default)]
pub(super) struct HyperDualCheck {
    /// The branches in which the check has passed.
    passed: RefCell<Vec<Signs>>,
    /// How many points gave no verdict. It also seeds the next point's directions.
    left_open: Cell<u64>,
}

impl HyperDualCheck {
    /// Refuses `route` if its derivatives are shown to be wrong. Both sides have error bounds, so rounding never is.
    pub(super) fn run(&self, route: &NumericRoute, trial: &Trial<'_>) -> Result<()> {
        let has_parameters = route.definition.domain.dimension > 0;
        let is_done = self.passed.borrow().contains(&trial.signs);
        if !has_parameters || is_done || self.left_open.get() >= MAX_OPEN {
            return Ok(());
        }

        let comparison = Comparison {
            route,
            trial,
            seed: self.left_open.get(),
        };
        match trial.as_overhead(|| escalate(&comparison, LADDER)) {
            Ok(()) => self.passed.borrow_mut().push(trial.signs.clone()),
            Err(error) if error.kind() == ErrorKind::Disagreement => return Err(error),
            Err(_) => self.left_open.set(self.left_open.get() + 1),
        }
        Ok(())
    }
}

/// The check at one point, in any precision.
struct Comparison<'a> {
    route: &'a NumericRoute,
    trial: &'a Trial<'a>,
    seed: u64,
}

impl Task for Comparison<'_> {
    type Output = ();

    fn size(&self) -> f64 {
        SHARE_OF_WORK
    }

    fn run<R: Real>(&self, _: bool) -> Result<()> {
        let definition = &*self.route.definition;
        let values = self.trial.model_values();
        let inputs: Vec<R> = values.iter().copied().map(R::exact).collect();
        let mut random = Random::new(self.seed);

        let two_outcomes = TwoOutcomes::new(definition, values, &mut random);
        let entries = match &two_outcomes {
            Some(two_outcomes) => two_outcomes.entries(self.route, &inputs)?,
            None => self.route.eval(&inputs)?,
        };
        let tensors = self.tensors(entries);

        let model = TypedModel {
            definition,
            inputs: &inputs,
            two_outcomes,
            directions: Directions::new(&tensors[0], &mut random),
        };
        let contractions = model.contractions().ok_or_else(left_open)?;
        for (part, tensor) in self.route.parts.iter().zip(&tensors) {
            if let Some(expected) = contractions.of(*part) {
                self.require_equal(*part, model.directions.contract(tensor), expected)?;
            }
        }
        Ok(())
    }
}

impl Comparison<'_> {
    /// The route's first arrays, up to those that are not checked, from its distinct entries. The metric is first.
    fn tensors<R: Real>(&self, entries: Vec<R>) -> Vec<Tensor<R>> {
        let n = self.route.definition.domain.dimension;
        let zero = R::exact(0.0);
        let mut entries = entries.into_iter();
        let mut next = |_: &[usize]| entries.next().unwrap_or_else(R::invalid);

        let parts = self
            .route
            .parts
            .iter()
            .take_while(|part| **part <= Part::CUBIC);
        parts
            .map(|part| part.shape().fill_field(n, &zero, &mut next))
            .collect()
    }

    /// The directions have about unit length, so 1 is the natural size of a contraction.
    fn require_equal<R: Real>(&self, part: Part, found: R, expected: R) -> Result<()> {
        let slack = ALLOWED * expected.mid().abs().max(1.0);
        match ((found.clone() - &expected).abs() - slack).sign() {
            Some(Ordering::Less | Ordering::Equal) => Ok(()),
            None => Err(left_open()),
            Some(Ordering::Greater) => {
                let message = format!(
                    "the derivatives of the model failed verification: at {}, a combination of the entries of `{}` \
                     is {}, but hyper-dual numbers give {}",
                    self.trial.place(),
                    part.quantity(),
                    decimal(found.mid()),
                    decimal(expected.mid())
                );
                Err(Error::new(ErrorKind::Disagreement, message))
            }
        }
    }
}

fn left_open() -> Error {
    inaccurate("a derivative of the model")
}

/// The two random vectors.
struct Directions {
    a: Vec<f64>,
    b: Vec<f64>,
}

impl Directions {
    /// Each entry is ±u/√g_ii, with a random sign and a random u near 1. Unless g_ii is surely positive, it is ±u.
    fn new<R: Real>(metric: &Tensor<R>, random: &mut Random) -> Self {
        let mut entry = |i: usize| {
            let own = &metric[[i, i]];
            let unit = match own.sign() {
                Some(Ordering::Greater) => (-own.log2_size() / 2.0).exp2(),
                _ => 1.0,
            };
            unit * random.between(LEAST_ENTRY, 1.0) * random.between(-1.0, 1.0).signum()
        };

        let n = metric.dimension();
        Self {
            a: (0..n).map(&mut entry).collect(),
            b: (0..n).map(&mut entry).collect(),
        }
    }

    /// A_ij aⁱbʲ or A_ijk aⁱbʲaᵏ, for the `tensor` A.
    fn contract<R: Real>(&self, tensor: &Tensor<R>) -> R {
        let vectors = [&self.a, &self.b, &self.a];
        let mut entries = tensor.entries().to_vec();
        for vector in vectors[..tensor.order()].iter().rev() {
            entries = contract_last_index(&entries, vector);
        }
        entries.swap_remove(0)
    }
}

/// Σ_k A_…k vᵏ, for the `entries` of an array A whose last index runs fastest.
fn contract_last_index<R: Real>(entries: &[R], vector: &[f64]) -> Vec<R> {
    let dot = |row: &[R]| {
        let terms = row.iter().zip(vector);
        terms.fold(R::exact(0.0), |sum, (entry, weight)| {
            entry.clone() * *weight + sum
        })
    };
    entries.chunks(vector.len()).map(dot).collect()
}

/// g(a, b), Γ(a, b, a) and Γ̃(a, b, a).
struct Contractions<R> {
    metric: R,
    gamma: R,
    gamma_dual: R,
}

impl<R: Real> Contractions<R> {
    /// From D(θ + a ε₁ + b ε₂ ‖ θ + a ε₃ + b ε₄), where each εᵢ² = 0. They are minus its coefficients of ε₁ε₄, of
    /// ε₁ε₃ε₄ and of ε₁ε₂ε₃.
    fn of_divergence(divergence: &HyperJet<R>) -> Self {
        Self {
            metric: -divergence.part(&[1, 4]),
            gamma: -divergence.part(&[1, 3, 4]),
            gamma_dual: -divergence.part(&[1, 2, 3]),
        }
    }

    fn of(&self, part: Part) -> Option<R> {
        match part {
            Part::METRIC => Some(self.metric.clone()),
            Part::GAMMA => Some(self.gamma.clone()),
            Part::GAMMA_DUAL => Some(self.gamma_dual.clone()),
            Part::CUBIC => Some(self.gamma_dual.clone() - &self.gamma),
            _ => None,
        }
    }

    fn is_valid(&self) -> bool {
        self.metric.is_valid() && self.gamma.is_valid() && self.gamma_dual.is_valid()
    }

    /// With error bounds that allow for the rest of the way to a limit, given values from `further` off.
    fn as_limit(&self, further: &Self) -> Self {
        let widened = |near: &R, far: &R| {
            let log2_change = (near.clone() - far).log2_bound();
            near.clone().widened(log2_change + LOG2_SLOW_APPROACH)
        };
        Self {
            metric: widened(&self.metric, &further.metric),
            gamma: widened(&self.gamma, &further.gamma),
            gamma_dual: widened(&self.gamma_dual, &further.gamma_dual),
        }
    }
}

/// A model as it was typed, at one point, to be evaluated on hyper-dual numbers.
struct TypedModel<'a, R> {
    definition: &'a Definition,
    /// The values of the domain's names.
    inputs: &'a [R],
    /// What stands for the distribution, if that has a density.
    two_outcomes: Option<TwoOutcomes<'a>>,
    directions: Directions,
}

impl<R: Real> TypedModel<'_, R> {
    /// `None` where the tree has no derivatives.
    fn contractions(&self) -> Option<Contractions<R>> {
        match &self.definition.source {
            Source::Divergence(divergence) => self.of_divergence(divergence),
            Source::Potential(potential) => self.of_potential(potential),
            Source::Metric(rows) => self.of_metric(rows),
            Source::Distribution(distribution, functional) => {
                let point = self.point(|a, b| [a, b, 0.0, 0.0]);
                let outcomes = match &self.two_outcomes {
                    Some(two_outcomes) => two_outcomes.outcomes(&point)?,
                    None => Event::listed(self.definition, distribution, &point)?,
                };
                let names = [self.definition.domain.names(), distribution.names()].concat();
                self.of_outcomes(&outcomes, functional, &names)
            }
        }
    }

    /// The inputs, where `seeds` gives a parameter's four ε parts from its entries in a and b.
    fn point(&self, seeds: impl Fn(f64, f64) -> [f64; 4]) -> Vec<HyperJet<R>> {
        let Directions { a, b } = &self.directions;
        let jet = |(index, value): (usize, &R)| {
            if index < a.len() {
                HyperJet::Varying(seeded(value.clone(), seeds(a[index], b[index])))
            } else {
                HyperJet::Constant(value.clone())
            }
        };
        self.inputs.iter().enumerate().map(jet).collect()
    }

    /// The names and the values of the domain's inputs and then of the second point, which is `separation` × a away.
    fn both_points(&self, separation: f64) -> (Vec<Name>, Vec<HyperJet<R>>) {
        let mut names = self.definition.domain.names();
        let mut values = self.point(|a, b| [a, b, 0.0, 0.0]);

        for (index, a) in self.directions.a.iter().enumerate() {
            let shift = HyperJet::Constant(R::exact(separation * a));
            names.push(primed(&names[index]));
            values.push(values[index].mirrored().plus(&shift));
        }
        (names, values)
    }

    /// On the diagonal. If the tree has no derivatives there, then in raised precision as a limit from beside it.
    fn of_divergence(&self, divergence: &Expr) -> Option<Contractions<R>> {
        let at_separation = |separation: f64| {
            let (names, values) = self.both_points(separation);
            let jet = evaluate(std::slice::from_ref(divergence), &names, &values)?.pop()?;
            Some(Contractions::of_divergence(&jet)).filter(Contractions::is_valid)
        };

        let on_diagonal = at_separation(0.0);
        if on_diagonal.is_some() || R::bits() <= Ball::bits() {
            return on_diagonal;
        }
        R::with_guard_bits(SEPARATION_GUARD_BITS, || {
            let [further, nearer] = SEPARATIONS.map(at_separation);
            Some(nearer?.as_limit(&further?))
        })
    }

    /// g = ∂²ψ, Γ = 0 and Γ̃ = ∂³ψ.
    fn of_potential(&self, potential: &Expr) -> Option<Contractions<R>> {
        let names = self.definition.domain.names();
        let point = self.point(|a, b| [a, b, a, 0.0]);
        let jet = evaluate(std::slice::from_ref(potential), &names, &point)?.pop()?;

        Some(Contractions {
            metric: jet.part(&[1, 2]),
            gamma: R::exact(0.0),
            gamma_dual: jet.part(&[1, 2, 3]),
        })
    }

    /// Both connections are Levi-Civita's, in which two of the three terms cancel: Γ(a, b, a) = ∂_b g(a, a)/2.
    fn of_metric(&self, rows: &[Vec<Expr>]) -> Option<Contractions<R>> {
        let names = self.definition.domain.names();
        let jets = evaluate(
            &rows.concat(),
            &names,
            &self.point(|_, b| [b, 0.0, 0.0, 0.0]),
        )?;

        let Directions { a, b } = &self.directions;
        let contracted = |epsilons: &[u8], last: &[f64]| {
            let entries: Vec<R> = jets.iter().map(|jet| jet.part(epsilons)).collect();
            contract_last_index(&contract_last_index(&entries, last), a).swap_remove(0)
        };
        let connection = contracted(&[1], a) * 0.5;
        Some(Contractions {
            metric: contracted(&[], b),
            gamma: connection.clone(),
            gamma_dual: connection,
        })
    }

    /// The `functional` between a distribution on finitely many `outcomes` and itself at the second point. `names` are
    /// those of the domain and of the variables.
    fn of_outcomes(
        &self,
        outcomes: &[Event<R>],
        functional: &Functional,
        names: &[Name],
    ) -> Option<Contractions<R>> {
        let names = [names, &[Functional::P, Functional::Q].map(Name::from)].concat();
        let integrands = Steps::new(&functional.integrands, &names).ok()?;

        let mut sums = vec![HyperJet::Constant(R::exact(0.0)); functional.integrands.len()];
        for outcome in outcomes {
            // An integrand has the parameters only in P and Q.
            let mut values: Vec<_> = self
                .inputs
                .iter()
                .cloned()
                .map(HyperJet::Constant)
                .collect();
            values.extend(outcome.constants());
            values.extend([outcome.probability.clone(), outcome.probability.mirrored()]);

            for (sum, term) in sums.iter_mut().zip(integrands.eval(&values).ok()?) {
                *sum = sum.plus(&term);
            }
        }

        let (mut names, mut values) = self.both_points(0.0);
        names.extend(functional.integral_names());
        values.extend(sums);
        let jet = evaluate(std::slice::from_ref(&functional.outer), &names, &values)?.pop()?;
        Some(Contractions::of_divergence(&jet))
    }
}
