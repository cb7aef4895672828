//! The symbolic route: the simplified model, differentiated with exact coefficients.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::connection::{Geometry, levi_civita};
use super::quantity::{Part, Quantity};
use super::recipe::{Check, Recipe};
use super::tensor::Tensor;
use crate::algebra::{Algebra, Exact};
use crate::definition::{
    Definition, Distribution, Domain, Inequality, Source, on_diagonal, primed,
};
use crate::engine::Obstacle;
use crate::engine::verify::{Verification, cubature};
use crate::error::{Cause, Error, Result};
use crate::expr::{Expr, Func, Name, Node};
use crate::integrate::exact::{Conditions, Family, Measure};
use crate::real::Field;

/// The work allowed for each array of a model with `n` parameters.
pub(crate) fn budget(n: usize) -> i64 {
    1_500_000 + 15_000 * (n as i64).min(16).pow(3)
}

/// Whether `part` is more than the metric and its derivatives give.
pub(crate) fn needs_cubic(part: Part, alpha: &Expr) -> bool {
    let is_levi_civita =
        alpha.is_zero() && part != Part::Curl && part.quantity().depends_on_alpha();
    let is_beyond_metric = |own: &Part| !matches!(*own, Part::METRIC | Part::ENTROPY);
    !is_levi_civita && Part::primitives(&[part]).iter().any(is_beyond_metric)
}

/// Formulas, not yet verified. An entry with no closed form is `None`.
#[derive(Clone, Debug)]
pub(crate) struct Derived {
    /// The metric, and then the others. The entropy, if asked for alone, comes without it.
    pub parts: Vec<(Part, Tensor<Option<Expr>>)>,
    /// Those whose missing entries are missing because the limit on work was reached.
    limited: Vec<Part>,
    /// What the formulas need, beyond the model's own inequalities.
    pub conditions: Vec<Inequality>,
    /// How many of those the integrals need. The rest, which verification adds, exclude where the model fails.
    pub integral_conditions: usize,
    /// Whether what makes the model a model, such as its normalisation, was proved.
    pub is_proved: bool,
    /// Whether no kink or end of the support moves with the parameters.
    pub is_regular: bool,
    /// See [`Symbolic::excess_of_total`].
    pub excess_of_total: Option<Expr>,
    pub simplified: Source,
    /// The first derivatives of the log density, if some entry is left as an expectation of them.
    pub scores: Vec<Expr>,
    pub verification: Verification,
}

impl Derived {
    pub(crate) fn part(&self, part: Part) -> Option<&Tensor<Option<Expr>>> {
        self.parts
            .iter()
            .find(|pair| pair.0 == part)
            .map(|pair| &pair.1)
    }

    /// Why the algebra left entries of `part` without a formula.
    pub(crate) fn obstacle(&self, part: Part) -> Obstacle {
        if self.limited.contains(&part) {
            Obstacle::Limit
        } else {
            Obstacle::NotFound
        }
    }

    /// The distinct entries of `parts`, if all have formulas.
    pub(crate) fn entries(&self, parts: &[Part]) -> Option<Vec<Expr>> {
        let tensors = parts
            .iter()
            .map(|part| Some((*part, self.part(*part)?)))
            .collect::<Option<Vec<_>>>()?;
        tensors
            .into_iter()
            .flat_map(|(part, tensor)| {
                part.shape()
                    .distinct(tensor.dimension())
                    .map(|at| tensor.get(&at).clone())
            })
            .collect()
    }
}

pub(crate) struct Symbolic<'a> {
    pub algebra: &'a Algebra,
    pub domain: &'a Domain,
    pub simplified: Source,
    pub family: Option<Family<'a>>,
    /// The divergence's series in a root that vanishes on the diagonal, if that was needed.
    pub series: RefCell<Option<Source>>,
    pub is_proved: Cell<bool>,
    /// Whether the connections were found from g and T.
    pub used_duality: Cell<bool>,
    primitives: RefCell<FxHashMap<Part, Rc<Tensor<Exact<'a>>>>>,
    /// Whether the limit on work was reached in reading the model, which every array then suffers from.
    is_cut_short: bool,
    /// The primitive arrays in which it was reached.
    exhausted: RefCell<FxHashSet<Part>>,
    failure: RefCell<Option<Error>>,
}

/// Runs `work` on a fresh derivation. If it `is_paired`, the second point of a divergence obeys the ranges too.
pub(crate) fn with_symbolic<T>(
    definition: &Definition,
    is_paired: bool,
    work: impl FnOnce(&Symbolic<'_>) -> Result<T>,
) -> Result<T> {
    let (domain, source) = (&definition.domain, &definition.source);
    let algebra = domain.algebra(
        budget(domain.dimension),
        is_paired || matches!(source, Source::Divergence(_)),
    );
    let inside = |test: fn(Func) -> bool| {
        let calls = source
            .expressions()
            .into_iter()
            .flat_map(Expr::subexpressions)
            .filter(|expr| matches!(expr.node(), Node::Call(function, _) if test(*function)));
        calls
            .flat_map(|call| on_diagonal(call).symbols())
            .collect::<Vec<Name>>()
    };
    // exp(x) and cosh(x) must be written in one atom, or their relation would be lost.
    let exponential = inside(|function| matches!(function, Func::Exp | Func::Expm1));
    for name in inside(|function| matches!(function, Func::Sinh | Func::Cosh | Func::Tanh))
        .iter()
        .filter(|name| exponential.contains(name))
    {
        [name.clone(), primed(name)]
            .iter()
            .for_each(|name| algebra.use_exponentials_in(algebra.symbol(name)));
    }
    definition
        .distribution()
        .iter()
        .for_each(|distribution| distribution.assume(&algebra));
    let simplified = source.map(|expr| algebra.simplify(expr));
    let family = match &simplified {
        Source::Distribution(distribution, _) if distribution.probabilities.is_none() => {
            Some(Family::new(&algebra, domain, distribution.clone()))
        }
        _ => None,
    };
    let is_proved = Cell::new(family.as_ref().is_none_or(|family| family.is_proved));
    let symbolic = Symbolic {
        algebra: &algebra,
        domain,
        simplified,
        family,
        series: RefCell::default(),
        is_proved,
        used_duality: Cell::default(),
        primitives: RefCell::default(),
        is_cut_short: algebra.has_reached_limit(),
        exhausted: RefCell::default(),
        failure: RefCell::default(),
    };
    let result = work(&symbolic);
    symbolic.failure.take().map_or(result, Err)
}

impl<'a> Symbolic<'a> {
    pub(crate) fn parameter(&self, index: usize) -> Exact<'a> {
        self.algebra.symbol(&self.domain.symbols[index].name)
    }

    /// The distinct entries of `part`, unless a piece of the model is singular on the diagonal.
    fn run(&self, source: &Source, part: Part) -> Option<Vec<Exact<'a>>> {
        let (algebra, names) = (self.algebra, self.domain.names());
        let recipe = Recipe::new(self.domain, source, &[part], false)
            .map_err(|error| self.failure.replace(Some(error)))
            .ok()?;
        let mut input = |index: usize| match (index.checked_sub(names.len()), &self.family) {
            (Some(index), Some(family)) => family.moment(
                &recipe.moments[index].weight,
                &recipe.moments[index].scores,
                self.domain,
            ),
            _ => algebra.symbol(&names[index]),
        };
        let tape = if part == Part::METRIC {
            recipe.tape.clone()
        } else {
            recipe.tape.first_outputs(recipe.entries)
        };
        let mut entries = algebra.run(&tape, &mut input);
        let tested = entries.split_off(recipe.entries);
        // Unless they are to be normalised, the model's inequalities keep its probabilities positive.
        let are_bounded = !matches!(
            source,
            Source::Distribution(
                Distribution {
                    normalize: true,
                    ..
                },
                _
            )
        );
        let holds = |(check, value): (&Check, &Exact<'a>)| {
            value.is_zero()
                || (matches!(check, Check::Probability(_)) && (are_bounded || value.is_positive()))
        };
        let is_smooth = tested
            .iter()
            .skip(recipe.checks.len())
            .all(|slope| slope.is_known());
        if is_smooth && !recipe.checks.iter().zip(&tested).all(holds) {
            self.is_proved.set(false);
        }
        is_smooth.then_some(entries)
    }

    /// A squared distance is even in the root inside it, whose square is of second order in θ − θ′.
    /// So to third order it equals the first two even terms of its series in that root.
    fn series_in_root(&self) -> Option<Source> {
        let (Source::Divergence(divergence), algebra) = (&self.simplified, self.algebra) else {
            return None;
        };
        let at_diagonal = |value: &Expr| algebra.import(&on_diagonal(value));
        let (root, mut radicand) = (Expr::symbol("#root"), None::<Expr>);
        let mut in_root = |square: &Expr| {
            let ratio = algebra.import(square)
                / algebra.import(radicand.get_or_insert_with(|| square.clone()));
            ratio
                .to_plain_expr()
                .map_or(square.sqrt(), |ratio| &root * ratio.sqrt())
        };
        let rewritten = divergence.rewrite(&mut |expr| match expr.node() {
            Node::Call(Func::Acosh, x) if at_diagonal(&x[0]).is_one() => {
                in_root(&((&x[0] - 1) / 2)).apply(Func::Asinh) * 2
            }
            Node::Call(Func::Acos, x) if at_diagonal(&x[0]).is_one() => {
                in_root(&((-&x[0] + 1) / 2)).apply(Func::Asin) * 2
            }
            Node::Call(Func::Abs, x) if at_diagonal(&x[0]).is_zero() => in_root(&x[0].pow(2)),
            Node::Power([base, exponent])
                if exponent.as_integer().is_none()
                    && (exponent * 2).as_integer().is_some()
                    && at_diagonal(base).is_zero() =>
            {
                in_root(base).pow(exponent * 2)
            }
            _ => expr,
        });
        let at_zero = |expr: &Expr| expr.replace("#root", &0.into());
        (rewritten.size() < 2000).then_some(())?;
        // Whether the odd terms vanish is left to the numeric route.
        self.is_proved.set(false);
        Some(Source::Divergence(
            at_zero(&rewritten)
                + at_zero(&rewritten.derivative("#root").derivative("#root")) * radicand? / 2,
        ))
    }

    fn direct(&self, part: Part) -> Tensor<Exact<'a>> {
        let is_defined = part == Part::METRIC
            || self.family.is_some()
            || self
                .primitive(Part::METRIC)
                .entries()
                .iter()
                .any(|entry| entry.is_known());
        let source = self
            .series
            .borrow()
            .clone()
            .unwrap_or_else(|| self.simplified.clone());
        let by_series = || {
            let series = self.series_in_root()?;
            self.series.replace(Some(series.clone()));
            self.run(&series, part)
        };
        let mut entries = is_defined
            .then(|| self.run(&source, part).or_else(by_series))
            .flatten()
            .unwrap_or_default()
            .into_iter();
        self.fill(part, |_| entries.next().unwrap_or(self.algebra.unknown()))
    }

    fn fill(&self, part: Part, entry: impl FnMut(&[usize]) -> Exact<'a>) -> Tensor<Exact<'a>> {
        part.shape()
            .fill_field(self.domain.dimension, &self.algebra.number(0), entry)
    }

    /// A density's connections follow from g and T, which need only first derivatives and so allow kinks.
    fn connection(&self, family: &Family<'a>, part: Part) -> Tensor<Exact<'a>> {
        let direct = std::cell::LazyCell::new(|| self.direct(part));
        let by_duality = |at: &[usize]| {
            let (metric, cubic) = (self.primitive(Part::METRIC), self.primitive(Part::CUBIC));
            let symmetric = levi_civita(at[0], at[1], at[2], |a, b, c| {
                metric[[b, c]].derivative(self.parameter(a))
            });
            (symmetric + *cubic.get(at) / if part == Part::GAMMA { -2 } else { 2 })
                .known()
                .inspect(|_| self.used_duality.set(true))
        };
        let by_expectation =
            |at: &[usize]| family.is_regular.then(|| direct.get(at).known()).flatten();
        let entry = |at: &[usize]| {
            if family.exponential.is_some() {
                by_expectation(at).or_else(|| by_duality(at))
            } else {
                by_duality(at).or_else(|| by_expectation(at))
            }
        };
        self.fill(part, |at| entry(at).unwrap_or(self.algebra.unknown()))
    }

    pub(crate) fn primitive(&self, part: Part) -> Rc<Tensor<Exact<'a>>> {
        if let Some(known) = self.primitives.borrow().get(&part) {
            return known.clone();
        }

        let tensor = self.algebra.afresh(budget(self.domain.dimension), || {
            let abandoned = self.algebra.abandoned();
            let tensor = self.compute_primitive(part);
            if !self.algebra.spend(0) || self.algebra.abandoned() > abandoned {
                self.exhausted.borrow_mut().insert(part);
            }
            tensor
        });
        self.primitives
            .borrow_mut()
            .entry(part)
            .or_insert(Rc::new(tensor))
            .clone()
    }

    fn compute_primitive(&self, part: Part) -> Tensor<Exact<'a>> {
        match (part, &self.family) {
            (Part::Curl, _)
                if matches!(self.simplified, Source::Potential(_))
                    || self.is_flat_by_structure() =>
            {
                self.fill(part, |_| self.algebra.number(0))
            }
            (Part::Curl, _) => self.curl(&self.primitive(Part::GAMMA_DUAL)),
            (Part::GAMMA | Part::GAMMA_DUAL, Some(family)) => self.connection(family, part),
            _ => self.direct(part),
        }
    }

    fn curl(&self, connection: &Tensor<Exact<'a>>) -> Tensor<Exact<'a>> {
        let slope = |i: usize, j: usize, at: &[usize]| {
            connection[[j, at[2], at[3]]].derivative(self.parameter(i))
        };
        self.fill(Part::Curl, |at| {
            slope(at[0], at[1], at) - slope(at[1], at[0], at)
        })
    }

    /// Whether `part` is taken from the metric alone, so that it neither needs T nor inherits its conditions.
    /// An exponential family's T always exists, and is the shorter way.
    fn is_riemannian(&self, part: Part, alpha: &Expr) -> bool {
        let needs_integrals = self
            .family
            .as_ref()
            .is_some_and(|family| family.exponential.is_none() || !family.is_regular);
        needs_integrals && part.quantity().depends_on_alpha() && !needs_cubic(part, alpha)
    }

    /// Γ⁽⁰⁾, from the metric or, for an entry whose g has no closed form, as the mean of Γ and Γ̃.
    fn levi_civita(&self) -> Tensor<Exact<'a>> {
        let metric = self.primitive(Part::METRIC);
        let mean = |at: &[usize]| {
            (*self.primitive(Part::GAMMA).get(at) + *self.primitive(Part::GAMMA_DUAL).get(at)) / 2
        };
        self.fill(Part::GAMMA, |at| {
            let entry = levi_civita(at[0], at[1], at[2], |a, b, c| {
                metric[[b, c]].derivative(self.parameter(a))
            });
            entry.known().unwrap_or_else(|| mean(at))
        })
    }

    /// Whether the missing entries of `part` are missing for want of work alone.
    fn is_limited(&self, part: Part, alpha: &Expr) -> bool {
        let is_connection = matches!(part, Part::GAMMA | Part::GAMMA_DUAL | Part::Curl);
        let sources = match Part::primitives(&[part]) {
            _ if self.is_riemannian(part, alpha) => vec![Part::METRIC],
            _ if is_connection && self.family.is_some() => vec![Part::METRIC, Part::CUBIC],
            _ if part == Part::Curl => vec![Part::GAMMA_DUAL],
            own if own.contains(&part) => Vec::new(),
            own => own,
        };

        let is_partial = |source: &Part| {
            self.primitives
                .borrow()
                .get(source)
                .is_some_and(|tensor| tensor.entries().iter().any(|entry| !entry.is_known()))
        };
        // Arithmetic on known formulas fails only at the limit.
        let is_inherited = !sources.is_empty()
            && sources
                .into_iter()
                .filter(is_partial)
                .all(|source| self.is_limited(source, alpha));
        // With no density, nothing else is tried once the metric is lost.
        let is_exhausted = |part: Part| self.exhausted.borrow().contains(&part);
        self.is_cut_short
            || is_exhausted(part)
            || (self.family.is_none() && is_exhausted(Part::METRIC))
            || is_inherited
    }

    /// Γ = 0 makes Γ̃ the derivative of g, whose curl vanishes.
    fn is_flat_by_structure(&self) -> bool {
        self.primitive(Part::GAMMA)
            .entries()
            .iter()
            .all(Field::is_zero)
    }

    /// The exact arrays, or an error if one needs the inverse of a metric that is singular everywhere.
    pub(crate) fn tensors(&self, parts: &[Part], alpha: &Expr) -> Result<Vec<Tensor<Exact<'a>>>> {
        let primitive = |part: Part| self.primitive(part);
        let geometry = Geometry::new(
            self.domain.dimension,
            self.algebra.import(alpha),
            &primitive,
        );

        let connection = std::cell::LazyCell::new(|| Rc::new(self.levi_civita()));
        let curl = std::cell::LazyCell::new(|| Rc::new(self.curl(&connection)));
        let self_dual = |part: Part| match part {
            Part::GAMMA | Part::GAMMA_DUAL => Rc::clone(&connection),
            Part::Curl => Rc::clone(&curl),
            _ => self.primitive(part),
        };
        let riemannian = Geometry::new(self.domain.dimension, self.algebra.number(0), &self_dual);

        let tensor = |part: &Part| {
            let geometry = if self.is_riemannian(*part, alpha) {
                &riemannian
            } else {
                &geometry
            };
            let tensor = self
                .algebra
                .afresh(budget(self.domain.dimension), || geometry.part(*part));
            // An entry that is not known is never taken for zero, so this is a proof.
            let tensor = tensor.ok_or_else(|| {
                let quantity = part.quantity();
                Error::nonexistent(format!(
                    "`{quantity}` does not exist, because the metric is singular at every point"
                ))
                .caused_by(Cause::Singular)
            })?;
            let root = |determinant: &Exact<'a>| {
                self.algebra.assume(*determinant);
                determinant.sqrt()
            };
            Ok(if part.quantity() == Quantity::Volume {
                self.algebra.afresh(budget(0), || tensor.map(root))
            } else {
                tensor
            })
        };
        parts.iter().map(tensor).collect()
    }

    pub(crate) fn write(&self, value: Exact<'a>) -> Option<Expr> {
        let (names, conditions) = (
            self.domain.names(),
            self.family.as_ref().map(|family| family.conditions.all()),
        );
        // The conditions settle signs, and so the arguments of Γ, that were open while the integrals were taken.
        let settled = conditions.filter(|all| !all.is_empty()).and_then(|all| {
            self.algebra.afresh(budget(0), || {
                all.into_iter()
                    .for_each(|excess| self.algebra.assume(excess));
                self.algebra.import(&value.to_plain_expr()?).known()
            })
        });
        settled
            .unwrap_or(value)
            .to_formula()
            .map(|expr| expr.avoiding(&names))
    }

    /// What the integrals need, unless it holds throughout the ranges.
    pub(crate) fn conditions(&self) -> Vec<Inequality> {
        let all = self
            .family
            .iter()
            .flat_map(|family| family.conditions.all());
        let excesses = all.map(|excess| excess.to_plain_expr().unwrap_or_else(|| 0.into()));
        excesses
            .filter(|excess| {
                !self
                    .domain
                    .sign_over_ranges(excess)
                    .is_some_and(|sign| sign.is_gt())
            })
            .map(|excess| Inequality::positive(&excess.avoiding(&self.domain.names())))
            .collect()
    }

    /// What is positive where the density's total is clearly not 1, if that total is known but not proved to be 1.
    pub(crate) fn excess_of_total(&self) -> Option<Expr> {
        let Source::Distribution(distribution, _) = &self.simplified else {
            return None;
        };
        if distribution.normalize || self.family.as_ref().is_some_and(|family| family.is_proved) {
            return None;
        }

        let total = self
            .algebra
            .afresh(budget(0), || match &distribution.probabilities {
                Some(list) => self
                    .algebra
                    .sum(list.iter().map(|p| self.algebra.import(p))),
                None => Measure::new(self.algebra, &distribution.density, &distribution.variables)
                    .integral(&[], &Conditions::default()),
            });
        let gap = Some(total - 1)
            .filter(|gap| !gap.is_zero())?
            .to_plain_expr()?;
        Some(gap.pow(2) - Expr::fraction(1, 10i64.pow(16)))
    }

    /// `parts`, with what their verification needs.
    fn with_supports(&self, parts: &[Part], alpha: &Expr) -> Vec<Part> {
        if parts == [Part::ENTROPY] {
            return parts.to_vec();
        }

        // Past a moving kink, and in many variables, quadrature gives only g and T. The rest is checked through those.
        let is_indirect = !self.is_regular()
            || matches!(&self.simplified, Source::Distribution(distribution, _) if cubature::suits(distribution));
        let cubic = (is_indirect && parts.iter().any(|part| needs_cubic(*part, alpha)))
            .then_some(Part::CUBIC);
        let all: indexmap::IndexSet<Part> = [Part::METRIC]
            .into_iter()
            .chain(parts.iter().copied())
            .chain(cubic)
            .collect();
        all.into_iter().collect()
    }

    fn is_regular(&self) -> bool {
        self.family.as_ref().is_none_or(|family| family.is_regular)
    }

    pub(crate) fn derive(&self, parts: &[Part], alpha: &Expr) -> Result<Derived> {
        let all = self.with_supports(parts, alpha);
        let mut written: FxHashMap<Exact<'a>, Option<Expr>> = FxHashMap::default();
        let mut write = |tensor: &Tensor<Exact<'a>>| {
            tensor.map(|entry| {
                written
                    .entry(*entry)
                    .or_insert_with(|| self.write(*entry))
                    .clone()
            })
        };
        let exact = self.tensors(&all, alpha)?;
        let abandoned = self.algebra.abandoned();
        let parts: Vec<(Part, Tensor<Option<Expr>>)> = all
            .iter()
            .copied()
            .zip(exact.iter().map(&mut write))
            .collect();

        // An entry may also be known, in a function that the language does not have.
        let is_unknown =
            |tensor: &Tensor<Exact<'a>>| tensor.entries().iter().any(|entry| !entry.is_known());
        let is_too_long = self.algebra.abandoned() > abandoned;
        let limited = all.iter().zip(&exact).filter(|(part, tensor)| {
            if is_unknown(tensor) {
                self.is_limited(**part, alpha)
            } else {
                is_too_long
            }
        });

        let is_partial = parts
            .iter()
            .any(|(_, tensor)| tensor.entries().contains(&None));
        let scores = self
            .family
            .as_ref()
            .filter(|_| is_partial)
            .and_then(|family| {
                (0..self.domain.dimension)
                    .map(|i| self.write(family.score(&[i])))
                    .collect()
            });

        let conditions = self.conditions();
        let has_formula = parts
            .iter()
            .any(|(_, tensor)| tensor.entries().iter().any(Option::is_some));
        Ok(Derived {
            limited: limited.map(|(part, _)| *part).collect(),
            parts,
            integral_conditions: conditions.len(),
            conditions,
            is_proved: self.is_proved.get(),
            is_regular: self.is_regular(),
            excess_of_total: (has_formula && !self.is_proved.get())
                .then(|| self.excess_of_total())
                .flatten(),
            simplified: self.simplified.clone(),
            scores: scores.unwrap_or_default(),
            verification: Verification::default(),
        })
    }
}
