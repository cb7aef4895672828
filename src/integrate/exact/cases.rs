//! A support that lies on either side of its end, as that of `if(1 + xi*x > 0, …, 0)` does with the sign of xi.
//!
//! Each sign is a case of its own, in which the end can be declared. A result stands where the two cases agree.

use std::cmp::Ordering;

use super::conditions::Conditions;
use crate::algebra::{Algebra, Exact};
use crate::definition::Variable;
use crate::expr::{Comparison, Expr, Func, Name, Node};

/// A function that is `body` where `excess` is positive, and zero elsewhere.
struct Truncated {
    body: Expr,
    excess: Expr,
}

impl Truncated {
    /// `density` in that form, if one of its factors cuts it off by an inequality that is linear in `variable`.
    fn of_density(algebra: &Algebra, density: &Expr, variable: &str) -> Option<Self> {
        for (place, factor) in density.factors().iter().enumerate() {
            let (base, power) = match factor.node() {
                Node::Power([base, power]) if algebra.import(power).is_positive() => {
                    (base, power.clone())
                }
                _ => (factor, 1.into()),
            };
            let Some(Self { body, excess }) = Self::of_branch(base) else {
                continue;
            };

            if excess.mentions(variable) && excess.is_linear_in(variable) {
                let mut factors = density.factors().to_vec();
                factors[place] = body.pow(power);
                return Some(Self {
                    body: Expr::product(factors),
                    excess,
                });
            }
        }
        None
    }

    /// `expr` in that form, if it is an `if` on an inequality, with zero in one branch.
    fn of_branch(expr: &Expr) -> Option<Self> {
        let Node::Call(Func::If(comparison), parts) = expr.node() else {
            return None;
        };
        let [left, right, yes, no] = &parts[..] else {
            return None;
        };
        if *comparison == Comparison::Equal || !(yes.is_zero() || no.is_zero()) {
            return None;
        }

        let is_body_where_it_holds = no.is_zero();
        let body = if is_body_where_it_holds { yes } else { no };
        let excess = if comparison.holds(Ordering::Greater) == is_body_where_it_holds {
            left - right
        } else {
            right - left
        };
        Some(Self {
            body: body.clone(),
            excess,
        })
    }
}

/// `variable`, narrowed to where `excess`, which is linear in it, is positive.
/// `None` if nothing is left, or if it is not decided which end is the tighter.
fn narrowed(algebra: &Algebra, mut variable: Variable, excess: &Expr) -> Option<Variable> {
    let slope = algebra.import(&excess.derivative_or_undefined(&variable.name));
    let is_upper_end = slope.sign()?.is_lt();
    let end = excess.solve(&variable.name, 0.into())?.pop()?;

    // The declared end that the new one may replace, the one opposite, and the direction from the first to the second.
    let [lower, upper] = &mut variable.bounds;
    let (near, far, inwards) = if is_upper_end {
        (upper, lower, -1)
    } else {
        (lower, upper, 1)
    };
    let lies_past = |bound: &Expr| {
        let distance = algebra.import(&((&end - bound) * inwards));
        distance.sign().map(Ordering::is_gt)
    };

    if let Some(far) = far
        && lies_past(far)?
    {
        return None;
    }
    if near.as_ref().map_or(Some(true), lies_past)? {
        *near = Some(end);
    }
    Some(variable)
}

/// `symbol` = `sign` × `magnitude`, where the magnitude is a new symbol that is assumed positive.
#[derive(Clone, Copy)]
struct Restriction<'a> {
    symbol: Exact<'a>,
    magnitude: Exact<'a>,
    sign: i32,
}

impl<'a> Restriction<'a> {
    /// `value` in terms of the magnitude.
    fn apply(self, value: Exact<'a>) -> Exact<'a> {
        value.at(self.symbol, self.magnitude * self.sign)
    }

    /// `value` in terms of the symbol again.
    fn undo(self, value: Exact<'a>) -> Exact<'a> {
        value.at(self.magnitude, self.symbol * self.sign)
    }
}

/// What integrates within one case. That is a [`Measure`](super::Measure), which may have cases of its own.
pub(super) trait CaseMeasure<'a> {
    fn of_case(algebra: &'a Algebra, density: &Expr, variable: Variable) -> Self;

    fn set_expected_factors(&mut self, expected_factors: Vec<Exact<'a>>);

    fn integrate(&self, factors: &[Exact<'a>], conditions: &Conditions<'a>) -> Exact<'a>;
}

/// The density where the symbol has one sign.
struct Case<'a, M> {
    restriction: Restriction<'a>,
    measure: M,
    is_non_negative: bool,
}

impl<'a, M: CaseMeasure<'a>> Case<'a, M> {
    /// The case in which `symbol` has this `sign`, ±1, with the cut-off as an end of the variable's range.
    fn new(
        algebra: &'a Algebra,
        density: &Truncated,
        variable: &Variable,
        symbol: &Name,
        sign: i32,
    ) -> Option<Self> {
        let magnitude = Expr::symbol(&format!("#{symbol}{sign:+}"));
        algebra.assume(algebra.import(&magnitude));
        let restricted = |expr: &Expr| expr.replace(symbol, &(&magnitude * sign));

        let mut variable = variable.clone();
        for bound in variable.bounds.iter_mut().flatten() {
            *bound = restricted(bound);
        }
        let excess = restricted(&density.excess);
        let variable = narrowed(algebra, variable, &excess)?;
        algebra.assume(algebra.import(&excess));

        let body = restricted(&density.body);
        Some(Self {
            restriction: Restriction {
                symbol: algebra.symbol(symbol),
                magnitude: algebra.import(&magnitude),
                sign,
            },
            measure: M::of_case(algebra, &body, variable),
            is_non_negative: algebra.is_non_negative(&body),
        })
    }

    fn restrict_all(&self, values: &[Exact<'a>]) -> Vec<Exact<'a>> {
        values
            .iter()
            .map(|value| self.restriction.apply(*value))
            .collect()
    }

    /// The integral and its conditions, in terms of the original symbol.
    fn integral(&self, factors: &[Exact<'a>], conditions: &Conditions<'a>) -> Option<Exact<'a>> {
        let needed = Conditions::default();
        let factors = self.restrict_all(factors);
        let value = self.measure.integrate(&factors, &needed).known()?;

        for condition in needed.all() {
            conditions.require(self.restriction.undo(condition))?;
        }
        self.restriction.undo(value).known()
    }
}

/// A density in one continuous variable, for each sign of the symbol that decides where its support lies.
pub(super) struct Cases<'a, M> {
    negative: Case<'a, M>,
    positive: Case<'a, M>,
}

impl<'a, M: CaseMeasure<'a>> Cases<'a, M> {
    /// `None` unless the side on which the support lies turns on the sign of one symbol.
    pub(super) fn find(
        algebra: &'a Algebra,
        density: &Expr,
        variables: &[Variable],
        expected_factors: &[Exact<'a>],
    ) -> Option<Self> {
        let [variable] = variables else {
            return None;
        };
        if variable.is_discrete {
            return None;
        }

        let density = Truncated::of_density(algebra, density, &variable.name)?;
        let slope = density.excess.derivative_or_undefined(&variable.name);
        let unsigned: Vec<Name> = slope
            .symbols()
            .into_iter()
            .filter(|name| algebra.symbol(name).sign().is_none())
            .collect();
        let [symbol] = &unsigned[..] else {
            return None;
        };

        let case = |sign: i32| {
            let mut case = Case::<M>::new(algebra, &density, variable, symbol, sign)?;
            case.measure
                .set_expected_factors(case.restrict_all(expected_factors));
            Some(case)
        };
        Some(Self {
            negative: case(-1)?,
            positive: case(1)?,
        })
    }

    /// Whether the density is proved not to be negative in either case.
    pub(super) fn are_non_negative(&self) -> bool {
        self.negative.is_non_negative && self.positive.is_non_negative
    }

    /// The integral of the density times `factors`, if both cases give the same formula.
    pub(super) fn integral(
        &self,
        factors: &[Exact<'a>],
        conditions: &Conditions<'a>,
    ) -> Option<Exact<'a>> {
        conditions.if_found(|needed| {
            let value = self.negative.integral(factors, needed)?;
            value
                .equals(self.positive.integral(factors, needed)?)
                .then_some(value)
        })
    }
}
