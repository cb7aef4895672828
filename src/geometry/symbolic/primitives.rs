//! The state of one derivation, and the primitive arrays as exact values.

use std::cell::{Cell, LazyCell, OnceCell, RefCell};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::length_limit::LengthLimit;
use super::parametric;
use super::root_series::InRoot;
use crate::algebra::{Algebra, Exact};
use crate::definition::{Definition, Domain, Source, on_diagonal, primed};
use crate::error::{Error, Result};
use crate::expr::{Expr, Func, Name, Node};
use crate::geometry::connection::levi_civita;
use crate::geometry::quantity::Part;
use crate::geometry::recipe::{Check, Moment, Recipe};
use crate::geometry::tensor::Tensor;
use crate::integrate::exact::Family;
use crate::integrate::named::{NamedIntegrals, Reduction};
use crate::real::Field;

/// The algebra's work, in counted operations, on one formula or on one array of a small model.
pub(super) const BASE_WORK: i64 = 1_500_000;
/// This much more is allowed for each of the n³ entries of an array with three indices.
const WORK_PER_ENTRY: i64 = 15_000;
/// Beyond this dimension the allowance stops growing, so that a refusal still comes in seconds.
const MAX_ALLOWED_DIMENSION: usize = 16;

/// The algebra's work on each array of a model with `n` parameters. The algebra scales it by the caller's effort.
pub(crate) fn work_limit(n: usize) -> i64 {
    BASE_WORK + WORK_PER_ENTRY * (n.min(MAX_ALLOWED_DIMENSION) as i64).pow(3)
}

/// What becomes of an expectation that has no closed form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Completion {
    /// The entries that need it stay open.
    ClosedForms,
    /// It is written in named integrals or sums.
    Integrals,
    /// The same, with one for each product of scores. There are more of them, and they cancel less.
    Products,
}

/// One derivation under way.
///
/// It cannot be kept between requests. Its algebra gathers assumptions as it goes, such as the conditions under which
/// integrals exist, and the formulas for one request would then depend on those that came before.
pub(crate) struct Symbolic<'a> {
    pub algebra: &'a Algebra,
    pub domain: &'a Domain,
    /// The model's source after simplification, which is what is differentiated.
    pub simplified: Source,
    /// Gives expectations in closed form, if the model is a density.
    pub family: Option<Family<'a>>,
    /// The divergence's series in a root that vanishes on the diagonal, if that was needed.
    pub series: RefCell<Option<Source>>,
    /// Whether the model is proved sound so far: normalised, and with every check of its recipe passed.
    pub is_proved: Cell<bool>,
    /// Whether the connections were found from g and T.
    pub used_duality: Cell<bool>,
    pub completion: Completion,
    /// The model as it was typed, whose functions and names the integrands keep.
    typed: &'a Definition,
    /// Made when the first expectation without a closed form is met.
    named: OnceCell<Option<NamedIntegrals<'a>>>,
    pub(super) lengths: LengthLimit,
    primitives: RefCell<FxHashMap<Part, Rc<Tensor<Exact<'a>>>>>,
    /// Whether the limit on work was reached in reading the model, which every array then suffers from.
    is_cut_short: bool,
    /// The primitive arrays in which it was reached.
    exhausted: RefCell<FxHashSet<Part>>,
    /// Why the model cannot be differentiated at all. It overrides any result.
    failure: RefCell<Option<Error>>,
}

impl Symbolic<'_> {
    /// Runs `work` on a fresh derivation, in closed forms alone.
    pub(crate) fn with<T>(
        definition: &Definition,
        work: impl FnOnce(&Symbolic<'_>) -> Result<T>,
    ) -> Result<T> {
        Self::completing(definition, Completion::ClosedForms, work)
    }

    /// Runs `work` on a fresh derivation.
    pub(crate) fn completing<T>(
        definition: &Definition,
        completion: Completion,
        work: impl FnOnce(&Symbolic<'_>) -> Result<T>,
    ) -> Result<T> {
        let domain = &definition.domain;
        let limit = work_limit(domain.dimension);
        let algebra = match definition.source {
            Source::Divergence(_) => domain.algebra_of_pair(limit),
            _ => domain.algebra_of_point(limit),
        };
        run_in(&algebra, definition, completion, work)
    }

    /// As [`Symbolic::with`], where a second point, with primed parameters, obeys the ranges too.
    pub(crate) fn with_two_points<T>(
        definition: &Definition,
        work: impl FnOnce(&Symbolic<'_>) -> Result<T>,
    ) -> Result<T> {
        let domain = &definition.domain;
        run_in(
            &domain.algebra_of_pair(work_limit(domain.dimension)),
            definition,
            Completion::ClosedForms,
            work,
        )
    }
}

fn run_in<T>(
    algebra: &Algebra,
    definition: &Definition,
    completion: Completion,
    work: impl FnOnce(&Symbolic<'_>) -> Result<T>,
) -> Result<T> {
    let symbolic = Symbolic::new(algebra, definition, completion);
    let result = work(&symbolic);
    match symbolic.failure.take() {
        Some(error) => Err(error),
        None => result,
    }
}

/// The symbols, with no primes, that `source` has inside any of `functions`.
fn symbols_inside(source: &Source, functions: &[Func]) -> Vec<Name> {
    source
        .expressions()
        .into_iter()
        .flat_map(Expr::subexpressions)
        .filter(
            |expr| matches!(expr.node(), Node::Call(function, _) if functions.contains(function)),
        )
        .flat_map(|call| on_diagonal(call).symbols())
        .collect()
}

/// Where a model has both exp(x) and cosh(x), the algebra is told to write the second by the first. As two unrelated
/// unknowns, their relation would be lost.
fn unify_exponentials(algebra: &Algebra, source: &Source) {
    let in_exponentials = symbols_inside(source, &[Func::Exp, Func::Expm1]);
    for name in symbols_inside(source, &[Func::Sinh, Func::Cosh, Func::Tanh]) {
        if in_exponentials.contains(&name) {
            algebra.use_exponentials_in(algebra.symbol(&name));
            algebra.use_exponentials_in(algebra.symbol(&primed(&name)));
        }
    }
}

/// Whether the algebra shows that `value` passes `check`, for a model with this `source`.
fn is_passed(check: Check, value: Exact<'_>, source: &Source) -> bool {
    // Unless they are to be normalised, the model's inequalities keep its probabilities positive.
    let is_normalised =
        matches!(source, Source::Distribution(distribution, _) if distribution.normalize);
    value.is_zero()
        || (matches!(check, Check::Probability(_)) && (!is_normalised || value.is_positive()))
}

impl<'a> Symbolic<'a> {
    fn new(algebra: &'a Algebra, definition: &'a Definition, completion: Completion) -> Self {
        let Definition { domain, source, .. } = definition;
        unify_exponentials(algebra, source);
        if let Some(distribution) = definition.distribution() {
            distribution.assume(algebra);
        }

        let simplified = source.map(|expr| algebra.simplify(expr));
        let family = match &simplified {
            Source::Distribution(distribution, _) if distribution.probabilities.is_none() => {
                Some(Family::new(algebra, domain, distribution.clone()))
            }
            _ => None,
        };

        Self {
            algebra,
            domain,
            simplified,
            is_proved: Cell::new(family.as_ref().is_none_or(|family| family.is_proved)),
            family,
            series: RefCell::default(),
            used_duality: Cell::default(),
            completion,
            typed: definition,
            named: OnceCell::new(),
            lengths: LengthLimit::default(),
            primitives: RefCell::default(),
            is_cut_short: algebra.has_reached_limit(),
            exhausted: RefCell::default(),
            failure: RefCell::default(),
        }
    }

    pub(crate) fn parameter(&self, index: usize) -> Exact<'a> {
        self.algebra.symbol(&self.domain.symbols[index].name)
    }

    /// The integrals that have been named so far, if any expectation has needed one.
    pub(crate) fn named_integrals(&self) -> Option<&NamedIntegrals<'a>> {
        self.named.get()?.as_ref()
    }

    /// See [`Derived::divergent`](super::derived::Derived::divergent).
    pub(super) fn divergent_moments(&self) -> Vec<Vec<usize>> {
        let Some(named) = self.named_integrals() else {
            return Vec::new();
        };

        let n = self.domain.dimension;
        let all = [Part::METRIC, Part::CUBIC]
            .into_iter()
            .flat_map(|part| part.shape().distinct(n));
        all.map(|indices| indices.to_vec())
            .filter(|indices| named.diverges(indices))
            .collect()
    }

    /// `formula` with the integral for each symbol that names one.
    pub(super) fn with_integrals(&self, formula: &Expr) -> Option<Expr> {
        match self.named_integrals() {
            Some(named) => named.written_out(formula),
            None => Some(formula.clone()),
        }
    }

    /// Whether `value` holds a symbol that names an integral.
    pub(super) fn has_integrals(&self, value: Exact<'a>) -> bool {
        self.named_integrals()
            .is_some_and(|named| named.occur_in(value))
    }

    /// The derivative of `value` in the parameter at `index`, under any named integrals too.
    pub(super) fn derivative(&self, value: Exact<'a>, index: usize) -> Exact<'a> {
        match self.named_integrals() {
            Some(named) => named.derivative(value, self.parameter(index)),
            None => value.derivative(self.parameter(index)),
        }
    }

    /// `moment` in closed form, or else in named integrals if those are wanted.
    fn moment(&self, family: &Family<'a>, moment: &Moment) -> Exact<'a> {
        let closed = family.moment(&moment.weight, &moment.scores, self.domain);
        // An exponential family's moments are derivatives of one normaliser, which named parts write shortly.
        let is_cumulant = family.exponential.is_some() && closed.is_known();
        if self.completion == Completion::ClosedForms || is_cumulant || self.lengths.admits(closed)
        {
            return closed;
        }
        if self.lengths.calls_for_restart() {
            return self.algebra.unknown();
        }

        // The search for a closed form may have used up the work of this array.
        self.algebra.afresh(BASE_WORK, || {
            if let Source::Distribution(typed, _) = &self.typed.source
                && let Some(found) = parametric::moment(self.algebra, self.domain, typed, moment)
            {
                return found;
            }

            let reduction = match self.completion {
                Completion::Products => Reduction::None,
                _ => Reduction::Full,
            };
            let name = || match &self.typed.source {
                Source::Distribution(typed, _) => {
                    NamedIntegrals::new(self.typed, typed, family, reduction)
                }
                _ => None,
            };
            let named = self.named.get_or_init(name).as_ref();
            let found = named
                .and_then(|own| own.moment(&moment.weight, &moment.scores, &family.conditions));
            found.unwrap_or(closed)
        })
    }

    /// The first of two ways to an entry that gives a closed form, or else the first that gives any.
    pub(super) fn preferring_closed(
        &self,
        first: Option<Exact<'a>>,
        second: impl FnOnce() -> Option<Exact<'a>>,
    ) -> Exact<'a> {
        let is_closed = |entry: &Exact<'a>| !self.has_integrals(*entry);
        let found = first.filter(is_closed).or_else(|| {
            let second = second();
            second.filter(is_closed).or(first).or(second)
        });
        found.unwrap_or(self.algebra.unknown())
    }

    /// The array of a [primitive](Part::is_primitive) part. Each is worked out once, with a limit on work of its own.
    pub(crate) fn primitive(&self, part: Part) -> Rc<Tensor<Exact<'a>>> {
        if let Some(known) = self.primitives.borrow().get(&part) {
            return known.clone();
        }

        let tensor = self.algebra.afresh(work_limit(self.domain.dimension), || {
            let abandoned = self.algebra.abandoned();
            let tensor = self.compute_primitive(part);
            let tensor = tensor.map(|entry| entry.reduced_over_roots());
            if !self.algebra.spend(0) || self.algebra.abandoned() > abandoned {
                self.exhausted.borrow_mut().insert(part);
            }
            Rc::new(tensor)
        });
        self.primitives.borrow_mut().insert(part, tensor.clone());
        tensor
    }

    /// Whether the limit on work was reached in `part` itself, or in something without which it is not tried.
    pub(super) fn has_run_out_in(&self, part: Part) -> bool {
        let exhausted = self.exhausted.borrow();
        // With no density, nothing else is tried once the metric is lost.
        let has_lost_metric = self.family.is_none() && exhausted.contains(&Part::METRIC);
        self.is_cut_short || exhausted.contains(&part) || has_lost_metric
    }

    /// Whether the primitive `part` has been worked out, and has unknown entries.
    pub(super) fn is_partial(&self, part: Part) -> bool {
        let primitives = self.primitives.borrow();
        primitives
            .get(&part)
            .is_some_and(|tensor| has_unknown(tensor))
    }

    fn compute_primitive(&self, part: Part) -> Tensor<Exact<'a>> {
        match (part, &self.family) {
            (Part::Curl, _) if self.is_affine() => self.fill(part, |_| self.algebra.number(0)),
            (Part::Curl, _) => self.curl(&self.primitive(Part::GAMMA_DUAL)),
            (Part::GAMMA | Part::GAMMA_DUAL, Some(family)) => self.connection(family, part),
            _ => self.by_recipe(part),
        }
    }

    /// Whether Γ = 0. Then Γ̃ is the derivative of g, whose curl vanishes.
    fn is_affine(&self) -> bool {
        matches!(self.simplified, Source::Potential(_))
            || self
                .primitive(Part::GAMMA)
                .entries()
                .iter()
                .all(Field::is_zero)
    }

    pub(super) fn fill(
        &self,
        part: Part,
        entry: impl FnMut(&[usize]) -> Exact<'a>,
    ) -> Tensor<Exact<'a>> {
        part.shape()
            .fill_field(self.domain.dimension, &self.algebra.number(0), entry)
    }

    /// ∂_i C_jkl − ∂_j C_ikl, for the connection C.
    pub(super) fn curl(&self, connection: &Tensor<Exact<'a>>) -> Tensor<Exact<'a>> {
        self.fill(Part::Curl, |at| {
            let slope = |i: usize, j: usize| self.derivative(connection[[j, at[2], at[3]]], i);
            slope(at[0], at[1]) - slope(at[1], at[0])
        })
    }

    /// An entry of Levi-Civita's connection for `metric`.
    pub(super) fn levi_civita_entry(&self, metric: &Tensor<Exact<'a>>, at: &[usize]) -> Exact<'a> {
        levi_civita(at[0], at[1], at[2], |a, b, c| {
            self.derivative(metric[[b, c]], a)
        })
    }

    /// Γ or Γ̃ of a density. Each entry comes from its own expectation or by duality, whichever gives a closed form.
    fn connection(&self, family: &Family<'a>, part: Part) -> Tensor<Exact<'a>> {
        let expectations = LazyCell::new(|| self.by_recipe(part));
        // Those have second derivatives of the log density, which a moving kink or end does not allow.
        let by_expectation = |at: &[usize]| {
            if family.is_regular {
                expectations.get(at).known()
            } else {
                None
            }
        };

        self.fill(part, |at| {
            if family.exponential.is_some() {
                self.preferring_closed(by_expectation(at), || self.by_duality(part, at))
            } else {
                self.preferring_closed(self.by_duality(part, at), || by_expectation(at))
            }
        })
    }

    /// An entry of Γ = Γ⁽⁰⁾ − T/2, or of Γ̃ = Γ⁽⁰⁾ + T/2.
    fn by_duality(&self, part: Part, at: &[usize]) -> Option<Exact<'a>> {
        let metric = self.primitive(Part::METRIC);
        let cubic = self.primitive(Part::CUBIC);
        let divisor = if part == Part::GAMMA { -2 } else { 2 };

        let entry = (self.levi_civita_entry(&metric, at) + *cubic.get(at) / divisor).known()?;
        self.used_duality.set(true);
        Some(entry)
    }

    /// `part` by differentiating the model. If that fails, every entry is unknown.
    fn by_recipe(&self, part: Part) -> Tensor<Exact<'a>> {
        let mut entries = self.differentiate(part).unwrap_or_default().into_iter();
        self.fill(part, |_| entries.next().unwrap_or(self.algebra.unknown()))
    }

    /// The distinct entries of `part`, from the model or else from its series in a root.
    fn differentiate(&self, part: Part) -> Option<Vec<Exact<'a>>> {
        // Higher derivatives are not tried where the second have failed. A density's are separate integrals.
        if part != Part::METRIC && self.family.is_none() {
            let metric = self.primitive(Part::METRIC);
            if !metric.entries().iter().any(|entry| entry.is_known()) {
                return None;
            }
        }

        let series = self.series.borrow().clone();
        let source = series.as_ref().unwrap_or(&self.simplified);
        if let Some(entries) = self.run_recipe(source, part) {
            return Some(entries);
        }

        let series = self.series_in_root()?;
        self.series.replace(Some(series.clone()));
        self.run_recipe(&series, part)
    }

    /// The divergence's even series in a square root that vanishes on the diagonal, if it has such a root.
    fn series_in_root(&self) -> Option<Source> {
        let Source::Divergence(divergence) = &self.simplified else {
            return None;
        };
        let in_root = InRoot::new(self.algebra, divergence)?;

        // Whether the odd terms vanish is left to the numeric route.
        self.is_proved.set(false);
        in_root.even_series().map(Source::Divergence)
    }

    /// The distinct entries of `part`, unless a piece of `source` is singular on the diagonal.
    fn run_recipe(&self, source: &Source, part: Part) -> Option<Vec<Exact<'a>>> {
        let recipe = match Recipe::new(self.domain, source, &[part]) {
            Ok(recipe) => recipe,
            Err(error) => {
                self.failure.replace(Some(error));
                return None;
            }
        };

        let names = self.domain.names();
        let mut input = |index: usize| match (index.checked_sub(names.len()), &self.family) {
            (Some(place), Some(family)) => self.moment(family, &recipe.moments[place]),
            _ => self.algebra.symbol(&names[index]),
        };

        // The checks and slopes are looked at once, with the metric.
        if part != Part::METRIC {
            return Some(
                self.algebra
                    .run(&recipe.tape.first_outputs(recipe.entries), &mut input),
            );
        }

        let mut outputs = self.algebra.run(&recipe.tape, &mut input);
        if !recipe.slopes(&outputs).iter().all(|slope| slope.is_known()) {
            return None;
        }
        if !recipe
            .checked(&outputs)
            .all(|(check, value)| is_passed(check, *value, source))
        {
            self.is_proved.set(false);
        }

        outputs.truncate(recipe.entries);
        Some(outputs)
    }
}

pub(super) fn has_unknown(tensor: &Tensor<Exact<'_>>) -> bool {
    tensor.entries().iter().any(|entry| !entry.is_known())
}
