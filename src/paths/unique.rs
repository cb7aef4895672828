//! The proof that every geodesic of a surface is the shortest path between its ends.
//!
//! That holds on a simply connected surface whose metric is smooth and definite throughout, and whose curvature is
//! nowhere positive, by the Cartan–Hadamard theorem. One kink, pole or zero can hold curvature that no formula shows,
//! as the tip of a cone does.

use std::cmp::Ordering::{self, Greater, Less};

use crate::analysis::has_non_positive_curvature;
use crate::definition::{Domain, Point, Source};
use crate::engine::{Engine, guards};
use crate::expr::{Expr, Func, Name, Node};
use crate::geometry::{Part, Quantity};
use crate::real::{Ball, Interval};
use crate::tape::Tape;
use crate::tape::enclosure::{SignOver, sign_over};

/// The most boxes that are spent on the sign of one sum.
const MAX_BOXES: usize = 300;

/// A sign that holds at every point, and not only at almost all.
#[derive(Clone, Copy)]
struct Sign {
    side: Ordering,
    may_vanish: bool,
}

impl Sign {
    const POSITIVE: Self = Self {
        side: Greater,
        may_vanish: false,
    };

    fn strictly(side: Ordering) -> Self {
        Self {
            side,
            may_vanish: false,
        }
    }

    /// That of a sum, if the terms agree.
    fn plus(self, other: Self) -> Option<Self> {
        (self.side == other.side).then_some(Self {
            side: self.side,
            may_vanish: self.may_vanish && other.may_vanish,
        })
    }

    fn times(self, other: Self) -> Self {
        Self {
            side: if self.side == other.side {
                Greater
            } else {
                Less
            },
            may_vanish: self.may_vanish || other.may_vanish,
        }
    }
}

/// A box of parameters, with the constants held at their values.
struct Ranges<'a> {
    domain: &'a Domain,
    names: Vec<Name>,
    /// The closure of each range, then each constant.
    sides: Vec<Interval>,
}

impl Ranges<'_> {
    /// Whether `expr` changes with the parameters.
    fn is_moving(&self, expr: &Expr) -> bool {
        expr.mentions_any(&self.names[..self.domain.dimension])
    }

    fn is_positive(&self, expr: &Expr) -> bool {
        self.sign(expr)
            .is_some_and(|sign| sign.side == Greater && !sign.may_vanish)
    }

    fn is_never_zero(&self, expr: &Expr) -> bool {
        self.sign(expr).is_some_and(|sign| !sign.may_vanish)
    }

    fn sign(&self, expr: &Expr) -> Option<Sign> {
        self.declared_sign(expr)
            .or_else(|| self.sign_by_form(expr))
            .or_else(|| self.sign_by_bisection(expr))
    }

    /// The sign of the distance from an open end of a range, which intervals cannot tell from zero.
    fn declared_sign(&self, expr: &Expr) -> Option<Sign> {
        for condition in self
            .domain
            .inequalities
            .iter()
            .filter(|condition| condition.is_strict())
        {
            if condition.excess() == *expr {
                return Some(Sign::strictly(Greater));
            }
            if -condition.excess() == *expr {
                return Some(Sign::strictly(Less));
            }
        }
        None
    }

    /// The sign that follows from those of its arguments.
    fn sign_by_form(&self, expr: &Expr) -> Option<Sign> {
        let of_magnitude = |inner: &Expr| Sign {
            side: Greater,
            may_vanish: !self.is_never_zero(inner),
        };
        match expr.node() {
            Node::Sum(terms) => {
                let first = self.sign(&terms[0])?;
                terms[1..]
                    .iter()
                    .try_fold(first, |sum, term| sum.plus(self.sign(term)?))
            }
            Node::Product(factors) => factors.iter().try_fold(Sign::POSITIVE, |product, factor| {
                Some(product.times(self.sign(factor)?))
            }),
            Node::Power([base, exponent]) => match exponent.as_integer() {
                Some(power) if power % 2 == 0 => Some(of_magnitude(base)),
                Some(_) => self.sign(base),
                None => self.is_positive(base).then_some(Sign::POSITIVE),
            },
            Node::Call(Func::Exp | Func::Cosh, _) => Some(Sign::POSITIVE),
            Node::Call(Func::Abs, arguments) => Some(of_magnitude(&arguments[0])),
            Node::Call(
                Func::Sinh | Func::Tanh | Func::Atan | Func::Asinh | Func::Erf,
                arguments,
            ) => self.sign(&arguments[0]),
            Node::Call(Func::Gamma, arguments) => {
                self.is_positive(&arguments[0]).then_some(Sign::POSITIVE)
            }
            _ => None,
        }
    }

    /// The sign that interval arithmetic proves on ever smaller boxes.
    fn sign_by_bisection(&self, expr: &Expr) -> Option<Sign> {
        let tape = Tape::compile(std::slice::from_ref(expr), &self.names);
        let is_proved = |side: &Ordering| {
            sign_over(&tape, 0, *side, &self.sides, MAX_BOXES) == SignOver::Proved
        };
        [Greater, Less]
            .into_iter()
            .find(is_proved)
            .map(Sign::strictly)
    }

    /// Whether the domain is the whole box, and so is simply connected.
    fn is_whole_domain(&self) -> bool {
        let parameters = &self.domain.symbols[..self.domain.dimension];
        let mut ends = parameters
            .iter()
            .flat_map(|symbol| symbol.bounds.iter().flatten());
        let constraints = &self.domain.inequalities[self.domain.range_count..];

        parameters.iter().all(|symbol| !symbol.is_periodic)
            && ends.all(|(end, _)| !self.is_moving(end))
            && constraints
                .iter()
                .all(|constraint| self.is_positive(&constraint.excess()))
    }

    /// Whether `expr` is analytic wherever its arguments are.
    fn keeps_smooth(&self, expr: &Expr) -> bool {
        use Func::{Asinh, Atan, Cos, Cosh, Erf, Erfc, Exp, Expm1, NormalCdf, Sin, Sinh, Tanh};
        use Func::{BesselI, BesselK, Beta, Gamma, Lbeta, Lgamma, Log, Polygamma};

        match expr.node() {
            _ if !self.is_moving(expr) => true,
            Node::Power([base, exponent]) => match exponent.as_integer() {
                Some(power) => power >= 0 || self.is_never_zero(base),
                None => self.is_positive(base),
            },
            Node::Call(
                Exp | Expm1 | Sin | Cos | Sinh | Cosh | Tanh | Atan | Asinh | Erf | Erfc
                | NormalCdf,
                _,
            ) => true,
            Node::Call(Log | Gamma | Lgamma | Beta | Lbeta, arguments) => {
                arguments.iter().all(|argument| self.is_positive(argument))
            }
            Node::Call(Polygamma | BesselI | BesselK, arguments) => self.is_positive(&arguments[1]),
            Node::Call(Func::Abs | Func::Sign, arguments) => self.is_never_zero(&arguments[0]),
            Node::Call(..) => false,
            _ => true,
        }
    }
}

/// Whether each geodesic is proved the shortest path between its ends, with the constants of `point`.
pub(super) fn has_unique_geodesics(engine: &Engine, point: &Point) -> bool {
    let domain = &engine.definition.domain;
    let parameters = &domain.symbols[..domain.dimension];
    let constants = point.get::<Ball>().split_off(domain.dimension);
    let sides = parameters.iter().map(|symbol| {
        let [low, high] = symbol.interval();
        Interval::new(low.next_down(), high.next_up())
    });
    let ranges = Ranges {
        domain,
        names: domain.names(),
        sides: sides.chain(constants.iter().map(Interval::of)).collect(),
    };

    ranges.is_whole_domain()
        && domain.covariates.is_empty()
        && has_non_positive_curvature(engine)
        && is_regular_on(engine, &ranges)
}

/// Whether the metric is smooth and definite at every point of the box.
fn is_regular_on(engine: &Engine, ranges: &Ranges<'_>) -> bool {
    let volume = Part::Quantity(Quantity::Volume);
    let Ok(derived) = engine.formulas(&[volume], &0.into()) else {
        return false;
    };

    // Simplification holds only almost everywhere, so a typed metric is taken as it was typed.
    let entries = match &engine.definition.source {
        Source::Metric(rows) => Some(vec![
            rows[0][0].clone(),
            rows[0][1].clone(),
            rows[1][1].clone(),
        ]),
        _ => derived.entries(&[Part::METRIC]),
    };
    let Some(entries @ [first, mixed, second]) = entries.as_deref() else {
        return false;
    };

    let is_definite = || {
        (mixed.is_zero() && ranges.is_positive(first) && ranges.is_positive(second))
            || derived
                .entries(&[volume])
                .is_some_and(|volume| ranges.is_never_zero(&volume[0]))
    };
    guards(&engine.definition, &derived)
        .iter()
        .all(|guard| ranges.is_positive(&guard.excess()))
        && entries
            .iter()
            .flat_map(Expr::subexpressions)
            .all(|part| ranges.keeps_smooth(part))
        && is_definite()
}
