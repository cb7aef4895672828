//! A model with covariates as a function of a smaller one, and the chain rule between them.
//!
//! The smaller model's parameters η_a are functions of the whole one's θ_i, and each θ_i acts through only one of them,
//! its *owner*. So each index of an array stands for one index of the smaller array, and brings one factor ∂η/∂θ_i.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::conditions::off;
use super::slope::with_exact_zeros;
use crate::definition::Domain;
use crate::engine::Engine;
use crate::error::{Cause, Error, ErrorKind, Result};
use crate::expr::{Condition, Expr, Name};

/// The algebra's work on the sign of one exponent or condition.
const SIGN_WORK: i64 = 20_000;

/// The engine of a model in its predictors, and what its parameters stand for.
struct Smaller {
    engine: Engine,
    coordinates: Vec<Expr>,
}

/// A model, and the one that its formulas are derived from.
pub(super) struct Pullback<'a> {
    pub whole: &'a Domain,
    pub smaller: &'a Engine,
    /// The value of each parameter of the smaller model.
    coordinates: FxHashMap<Name, Expr>,
    /// For each parameter of the whole model.
    owners: Vec<usize>,
    /// ∂η/∂θ_i, of the owner of each.
    pub slopes: Vec<Expr>,
}

impl Pullback<'_> {
    /// Runs `work` on the model of `engine` in its predictors. If there are none, or the smaller model fails where no
    /// covariates may lead it, the model stands for itself.
    pub(super) fn with<T>(engine: &Engine, work: impl Fn(&Pullback<'_>) -> Result<T>) -> Result<T> {
        let whole = &engine.definition.domain;

        // A predictor with no derivative leaves the log density, which needs none, to the model as typed.
        let smaller = smaller(engine)?;
        let reduced = Option::as_ref(&smaller)
            .and_then(|own| Pullback::new(whole, &own.engine, &own.coordinates).ok());
        let Some(reduced) = reduced else {
            return work(&Pullback::itself(engine)?);
        };

        match work(&reduced) {
            Err(first) if is_of_the_model(&first) => {
                // To find no point says only that a condition has a covariate in it.
                let more_telling = |second: Error| {
                    if second.kind() == ErrorKind::Input {
                        first
                    } else {
                        second
                    }
                };
                work(&Pullback::itself(engine)?).map_err(more_telling)
            }
            result => result,
        }
    }
}

impl<'a> Pullback<'a> {
    /// The model of `engine`, as a function of itself.
    pub(super) fn itself(engine: &'a Engine) -> Result<Self> {
        let whole = &engine.definition.domain;
        let parameters = whole.parameters();
        let coordinates: Vec<Expr> = parameters.iter().map(|name| Expr::symbol(name)).collect();
        Self::new(whole, engine, &coordinates)
    }

    fn new(whole: &'a Domain, smaller: &'a Engine, coordinates: &[Expr]) -> Result<Self> {
        let algebra = whole.algebra_of_point(SIGN_WORK);
        let mut owners = Vec::new();
        let mut slopes = Vec::new();

        for name in whole.parameters() {
            let owner = coordinates
                .iter()
                .position(|own| own.mentions(&name))
                .expect("each parameter is a coordinate or is in one");
            let coordinate = with_exact_zeros(&algebra, &coordinates[owner], &whole.covariates);
            owners.push(owner);
            slopes.push(coordinate.derivative(&name)?);
        }

        let names = smaller.definition.domain.parameters();
        Ok(Self {
            whole,
            smaller,
            coordinates: names.into_iter().zip(coordinates.to_vec()).collect(),
            owners,
            slopes,
        })
    }

    /// The number of parameters of the smaller model, which bounds the rank of one row's metric.
    pub(super) fn rank(&self) -> usize {
        self.smaller.definition.domain.dimension
    }

    /// The indices of the smaller model that `at` stand for.
    pub(super) fn owners(&self, at: &[usize]) -> Vec<usize> {
        at.iter().map(|index| self.owners[*index]).collect()
    }

    /// ∂²η/∂θ_i∂θ_j, of the owner of both. It is zero if they have different owners.
    pub(super) fn curvature(&self, i: usize, j: usize) -> Result<Expr> {
        self.slopes[i.min(j)].derivative(&self.whole.symbols[i.max(j)].name)
    }

    /// A formula of the smaller model, in the names of the whole one.
    pub(super) fn lifted(&self, formula: &Expr) -> Expr {
        formula.substitute(|name| self.coordinates.get(name).cloned())
    }

    /// What a row must meet, if the smaller model's formulas have these `conditions`: those, and its own inequalities.
    /// What the whole model's inequalities prove is left out.
    pub(super) fn conditions(&self, conditions: &[Condition]) -> Vec<Condition> {
        let domain = &self.smaller.definition.domain;
        let algebra = self.whole.algebra_of_point(SIGN_WORK);
        let is_proved = |condition: &Condition| {
            let excess = condition.excess();
            self.whole.inequalities.contains(condition)
                || algebra.afresh(SIGN_WORK, || algebra.import(&excess).is_positive())
        };

        let all = domain.inequalities.iter().chain(conditions);
        let mut lifted: Vec<Condition> = all.map(|own| own.map(|side| self.lifted(side))).collect();
        lifted.retain(|condition| !is_proved(condition));
        lifted
    }

    /// The covariates that must be whole numbers.
    pub(super) fn counts(&self) -> Vec<Name> {
        let symbols = self.smaller.definition.domain.symbols.iter();
        let whole = symbols.filter(|symbol| symbol.is_integer);
        let names = whole.map(|symbol| symbol.name.clone());
        names
            .filter(|name| self.whole.covariates.contains(name))
            .collect()
    }

    /// That no predictor is at a kink which moves with the parameters, where it has no slope.
    pub(super) fn off_kinks(&self) -> Vec<Condition> {
        let parameters = self.whole.parameters();
        let names = self.smaller.definition.domain.parameters();
        names
            .iter()
            .flat_map(|name| self.coordinates[name].switches())
            .filter(|switch| switch.mentions_any(&parameters))
            .map(|switch| off(&switch))
            .collect()
    }
}

/// The model in its predictors, which is kept with the engine so that several functions share its formulas.
fn smaller(engine: &Engine) -> Result<Arc<Option<Smaller>>> {
    engine.cached(|| {
        Ok(engine.definition.in_predictors()?.map(|reduced| Smaller {
            engine: Engine::new(reduced.definition),
            coordinates: reduced.coordinates,
        }))
    })
}

/// Whether `refusal` says that a model fails at some point, which may be one that no row has.
fn is_of_the_model(refusal: &Error) -> bool {
    use ErrorKind::{Disagreement, DoesNotExist, Input, Outside};
    matches!(
        refusal.kind(),
        DoesNotExist | Input | Outside | Disagreement
    ) && refusal.cause() != Some(Cause::Singular)
}
