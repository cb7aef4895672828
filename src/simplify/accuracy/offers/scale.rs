//! Log space with its scales cancelled: a tree as a mantissa times one exponential.
//!
//! Huge and tiny factors add their logarithms, and a sum is divided through by its dominant term. Unlike the form that
//! quadrature uses, this one may be right to its last digits in one region only, since the sample points say which
//! terms dominate. In return the scales cancel as formulas: eᵃ/(eᵃ + eᵇ) has no error from the size of a.

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::sums::Linear;
use super::{Context, Trouble};
use crate::expr::functions::Logarithm;
use crate::expr::{Comparison, Expr, Func, Node};
use crate::real::{Ball, Field, Real};
use crate::simplify::accuracy::conditioning::without_cancellation;
use crate::simplify::accuracy::gauge::FAILURE;
use crate::simplify::logspace::Scaled;
use crate::simplify::shape::Shape;

/// A part that is within this factor of 1 at every point to be mended stays in the mantissa.
const MODERATE: f64 = 1e40;
/// The most points whose dominant terms are tried for one tree.
const MAX_GUIDES: usize = 4;

/// Which term of each sum sets its scale.
#[derive(Clone, Copy)]
enum Lead {
    /// That which is largest at this point.
    LargestAt(usize),
    /// That whose scale is largest, as the code finds with `max`. It serves everywhere, but cancels only in numbers.
    /// The form is right whatever stands for that maximum, and so are its derivatives at a tie.
    Largest,
}

/// The forms of `tree` on a common scale that mend some of its failures.
pub(super) fn on_common_scales(context: &Context<'_>, tree: &Expr) -> Vec<Expr> {
    let losses = &context.gauge.read(tree).losses;
    let mut unmended = context.points().clone();
    unmended.retain(|point| losses[*point] >= FAILURE);
    if unmended.is_empty() || context.rescaled.borrow().contains(tree) {
        return Vec::new();
    }

    let mut offers = Vec::new();
    let mut offer = |lead: Lead, unmended: &mut Vec<usize>| {
        let form = Rescaler::new(context, lead).value(tree);
        let own = &context.gauge.read(&form).losses;
        let gains = |point: &usize| own[*point] < losses[*point];
        if context.points().iter().any(gains) && !offers.contains(&form) {
            offers.push(form.clone());
        }
        unmended.retain(|point| !gains(point));
        form != *tree
    };

    if offer(Lead::Largest, &mut unmended.clone()) {
        for _ in 0..MAX_GUIDES {
            let Some(point) = unmended.pop() else { break };
            offer(Lead::LargestAt(point), &mut unmended);
        }
    }

    // To rescale the new parts again would only pile scales on scales.
    let old: FxHashSet<&Expr> = tree.subexpressions().into_iter().collect();
    let parts = offers.iter().flat_map(Expr::subexpressions);
    context
        .rescaled
        .borrow_mut()
        .extend(parts.filter(|part| !old.contains(part)).cloned());
    offers
}

struct Rescaler<'r> {
    context: &'r Context<'r>,
    lead: Lead,
    known: FxHashMap<Expr, Scaled>,
}

impl<'r> Rescaler<'r> {
    fn new(context: &'r Context<'r>, lead: Lead) -> Self {
        Self {
            context,
            lead,
            known: FxHashMap::default(),
        }
    }

    fn value(&mut self, tree: &Expr) -> Expr {
        let scaled = self.scaled(tree);
        scaled.mantissa * self.collected(&scaled.log_scale).exp()
    }

    /// The logarithm of a positive tree.
    fn log(&mut self, tree: &Expr) -> Expr {
        let scaled = self.scaled(tree);
        let is_sign = |factor: &&Expr| match factor.node() {
            Node::Power([base, _]) => matches!(base.node(), Node::Call(Func::Sign, _)),
            node => matches!(node, Node::Call(Func::Sign, _)),
        };

        // The mantissa is positive, so the signs of gamma functions in it need not be computed.
        let factors = scaled.mantissa.factors().iter();
        let mut magnitude = Expr::product(factors.filter(|own| !is_sign(own)).cloned());
        if magnitude != scaled.mantissa && !self.context.is_positive(&magnitude) {
            magnitude = magnitude.apply(Func::Abs);
        }
        self.collected(&(scaled.log_scale + magnitude.log()))
    }

    fn collected(&self, sum: &Expr) -> Expr {
        Linear::of(sum, self.context.shapes).to_expr()
    }

    fn at(&self, tree: &Expr, point: usize) -> Ball {
        self.context.gauge.read(tree).values[point]
    }

    fn is_moderate(&self, tree: &Expr) -> bool {
        let values = &self.context.gauge.read(tree).values;
        let is_moderate = |value: Ball| {
            let size = value.mid().abs();
            let has_underflowed = size + value.radius() < MODERATE.recip() && !value.is_zero();
            value.is_valid() && size < MODERATE && !has_underflowed
        };
        self.context
            .points()
            .iter()
            .all(|point| is_moderate(values[*point]))
    }

    fn scaled(&mut self, tree: &Expr) -> Scaled {
        if let Some(known) = self.known.get(tree) {
            return known.clone();
        }
        self.context.gauge.work.charge(1);

        let scaled = match tree.node() {
            Node::Product(factors) => {
                let factors: Vec<Scaled> = factors.iter().map(|own| self.scaled(own)).collect();
                Scaled::product(&factors)
            }
            Node::Sum(_) if let Some(shorter) = self.cancelled(tree) => self.scaled(&shorter),
            Node::Sum(terms) => self.sum(terms),
            Node::Power([base, exponent]) if exponent.as_number().is_some() => {
                let base = self.scaled(base);
                Scaled {
                    mantissa: base.mantissa.pow(exponent),
                    log_scale: base.log_scale * exponent,
                }
            }
            Node::Call(Func::Log, x) => Scaled::unscaled(self.log(&x[0])),
            Node::Call(Func::Log1p, x) if !self.is_moderate(&(&x[0] + 1)) => {
                Scaled::unscaled(self.log(&(&x[0] + 1)))
            }
            _ if self.is_moderate(tree) => Scaled::unscaled(tree.clone()),
            Node::Power([base, exponent]) => self.real_power(base, exponent),
            Node::Call(function, arguments) => self
                .call(*function, arguments)
                .unwrap_or_else(|| Scaled::unscaled(tree.clone())),
            _ => Scaled::unscaled(tree.clone()),
        };
        self.known.insert(tree.clone(), scaled.clone());
        scaled
    }

    /// `sum` as a complement or a cheaper product, if its terms cancel, as they do in 1 − eᵃ/(1 + eᵃ).
    fn cancelled(&self, sum: &Expr) -> Option<Expr> {
        let Context {
            gauge,
            cancellation,
            ..
        } = self.context;
        if !self.context.has(sum, Trouble::Cancellation) {
            return None;
        }

        let complement = without_cancellation(sum.terms());
        if let Some(complement) = complement.filter(|own| !own.calls(Func::is_internal)) {
            return Some(complement);
        }

        let product = cancellation.factored(sum, &gauge.work)?;
        let is_cheaper = gauge.read(&product).price < gauge.read(sum).price;
        (is_cheaper && product.terms().len() == 1).then_some(product)
    }

    /// bᵖ is exp(p log b). A base that may not be positive keeps its power there.
    fn real_power(&mut self, base: &Expr, exponent: &Expr) -> Scaled {
        let if_positive = |yes, no| Expr::branch(base, Comparison::Greater, &0.into(), yes, no);
        let (mantissa, log) = if self.context.is_positive(base) {
            (1.into(), self.log(base))
        } else {
            let elsewhere = base.pow(exponent);
            (
                if_positive(1.into(), elsewhere),
                if_positive(base.log(), 0.into()),
            )
        };

        // Term by term, so that the scales of bᵖ and bᵖ⁻¹ cancel.
        Scaled {
            mantissa,
            log_scale: Expr::sum(exponent.terms().iter().map(|term| term * &log)),
        }
    }

    fn call(&mut self, function: Func, arguments: &[Expr]) -> Option<Scaled> {
        let x = arguments.last()?;
        if let Some(scaled) = self.by_scaled_function(function, arguments) {
            return Some(scaled);
        }

        let in_exponentials = match function {
            Func::Expm1 => x.exp() - 1,
            Func::Sinh => (x.exp() - (-x).exp()) / 2,
            _ => match function.record().logarithm {
                Logarithm::OfValue | Logarithm::Split(_) => return None,
                Logarithm::Argument => return Some(Scaled::exponential(x.clone())),
                Logarithm::Function(_)
                    if function == Func::BesselI && !self.is_besseli_positive(arguments) =>
                {
                    return None;
                }
                Logarithm::Function(log) => {
                    return Some(Scaled::exponential(Expr::call(log, arguments)));
                }
                Logarithm::Signed { magnitude, sign } => {
                    let is_positive = self.context.is_positive(x);
                    return Some(Scaled {
                        mantissa: if is_positive { 1.into() } else { sign(x) },
                        log_scale: x.apply(magnitude),
                    });
                }
                Logarithm::OfDefinition => function.definition(arguments)?,
                Logarithm::OfExponentials(formula) => formula(x),
            },
        };
        Some(self.scaled(&in_exponentials))
    }

    /// I_ν(x) is positive where x is, if ν is whole or above −1.
    fn is_besseli_positive(&self, arguments: &[Expr]) -> bool {
        let order = &arguments[0];
        let suits = order.as_integer().is_some() || self.context.is_positive(&(order + 1));
        suits && self.context.is_positive(&arguments[1])
    }

    /// A function as its exponential growth or decay, and the scaled function, unless that is out of range itself.
    fn by_scaled_function(&self, function: Func, arguments: &[Expr]) -> Option<Scaled> {
        let x = arguments.last()?;
        let (function, index) = function.split();
        let (scaled_function, log_scale) = match function {
            Func::BesselI if self.context.is_positive(x) => (Func::ScaledBesselI, x.clone()),
            Func::BesselI => (Func::ScaledBesselI, x.apply(Func::Abs)),
            Func::BesselK => (Func::ScaledBesselK, -x),
            Func::Expint => (Func::ScaledExpint, -x),
            Func::Erfc => (Func::ScaledErfc, -x.pow(2)),
            _ => return None,
        };

        let mantissa = Expr::call(scaled_function.with_index(index), arguments);
        let serves = match self.lead {
            Lead::LargestAt(point) => self.at(&mantissa, point).sign().is_some(),
            Lead::Largest => function != Func::Erfc,
        };
        serves.then_some(Scaled {
            mantissa,
            log_scale,
        })
    }

    fn sum(&mut self, terms: &[Expr]) -> Scaled {
        let mut by_scale: IndexMap<Shape, Scaled> = IndexMap::new();
        for term in terms {
            let term = self.scaled(term);
            let log_scale = self.collected(&term.log_scale);
            let shape = self.context.shapes.of(&log_scale);
            let none = Scaled {
                mantissa: 0.into(),
                log_scale,
            };
            let group = by_scale.entry(shape).or_insert(none);
            group.mantissa = &group.mantissa + term.mantissa;
        }

        let groups: Vec<Scaled> = by_scale.into_values().collect();
        let log_scale = self.leading_scale(&groups);
        let relative = |group: &Scaled| {
            &group.mantissa * self.collected(&(&group.log_scale - &log_scale)).exp()
        };
        Scaled {
            mantissa: Expr::sum(groups.iter().map(relative)),
            log_scale,
        }
    }

    fn leading_scale(&self, groups: &[Scaled]) -> Expr {
        let scales = groups.iter().map(|group| group.log_scale.clone());
        let leading = match self.lead {
            Lead::Largest => scales.reduce(|a, b| Expr::call(Func::Max, [a, b])),
            Lead::LargestAt(point) => scales.max_by(|a, b| {
                let size = |scale: &Expr| self.at(scale, point).mid();
                size(a).total_cmp(&size(b))
            }),
        };
        leading.unwrap_or_else(|| 0.into())
    }
}
