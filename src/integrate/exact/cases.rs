//! A support that lies on either side of its end, as that of `if(1 + xi*x > 0, …, 0)` does with the sign of xi.
//!
//! Each sign is integrated as a case of its own, with the end declared. A result stands where the two agree.

use std::cmp::Ordering;

use super::measure::{Conditions, Measure};
use crate::algebra::{Algebra, Exact};
use crate::definition::Variable;
use crate::expr::{Comparison, Expr, Func, Name, Node};
use crate::real::Field;

/// A density that is `body` where `excess` is positive, and zero elsewhere.
struct Truncated {
    body: Expr,
    excess: Expr,
}

impl Truncated {
    fn of(algebra: &Algebra, density: &Expr, variable: &str) -> Option<Self> {
        let truncated = |(place, factor): (usize, &Expr)| {
            let (choice, power) = match factor.node() {
                Node::Power([base, power]) if algebra.import(power).is_positive() => {
                    (base, power.clone())
                }
                _ => (factor, 1.into()),
            };
            let Node::Call(Func::If(comparison), parts) = choice.node() else {
                return None;
            };
            let [left, right, yes, no] = parts.as_slice() else {
                return None;
            };
            let (body, holds) = if no.is_zero() {
                (yes, true)
            } else {
                yes.is_zero().then_some((no, false))?
            };
            let excess = if comparison.holds(Ordering::Greater) == holds {
                left - right
            } else {
                right - left
            };

            let mut factors = density.factors().to_vec();
            factors[place] = body.pow(power);
            let is_end = *comparison != Comparison::Equal
                && excess.mentions(variable)
                && excess.is_linear_in(variable);
            is_end.then(|| Self {
                body: Expr::product(factors),
                excess,
            })
        };
        density.factors().iter().enumerate().find_map(truncated)
    }
}

/// The values of `symbol` that have one sign.
struct Case<'a> {
    symbol: Exact<'a>,
    /// A positive symbol, which stands for its absolute value.
    size: Exact<'a>,
    sign: i32,
    measure: Measure<'a>,
    is_non_negative: bool,
}

impl<'a> Case<'a> {
    fn new(
        algebra: &'a Algebra,
        density: &Truncated,
        variable: &Variable,
        symbol: &Name,
        sign: i32,
    ) -> Option<Self> {
        let size = Expr::symbol(&format!("#{symbol}{sign:+}"));
        algebra.assume(algebra.import(&size));
        let own = |expr: &Expr| expr.replace(symbol, &(&size * sign));

        let excess = own(&density.excess);
        let side = usize::from(
            algebra
                .import(&excess.derivative(&variable.name))
                .sign()?
                .is_lt(),
        );
        let inwards = 1 - 2 * side as i32;
        let end = excess.solve(&variable.name, 0.into())?.pop()?;

        let mut variable = Variable {
            bounds: variable
                .bounds
                .each_ref()
                .map(|bound| bound.as_ref().map(own)),
            ..variable.clone()
        };
        let lies_inwards_of = |bound: &Option<Expr>| {
            bound.as_ref().map(|bound| {
                algebra
                    .import(&((&end - bound) * inwards))
                    .sign()
                    .map(Ordering::is_gt)
            })
        };
        if lies_inwards_of(&variable.bounds[1 - side]).unwrap_or(Some(false))? {
            return None;
        }
        if lies_inwards_of(&variable.bounds[side]).unwrap_or(Some(true))? {
            variable.bounds[side] = Some(end);
        }

        algebra.assume(algebra.import(&excess));
        let body = own(&density.body);
        Some(Self {
            symbol: algebra.symbol(symbol),
            size: algebra.import(&size),
            sign,
            measure: Measure::new(algebra, &body, &[variable]),
            is_non_negative: algebra.is_non_negative(&body),
        })
    }

    fn enter(&self, value: &Exact<'a>) -> Exact<'a> {
        value.at(self.symbol, self.size * self.sign)
    }

    fn leave(&self, value: Exact<'a>) -> Exact<'a> {
        value.at(self.size, self.symbol * self.sign)
    }

    fn integral(&self, factors: &[Exact<'a>], conditions: &Conditions<'a>) -> Option<Exact<'a>> {
        let needed = Conditions::default();
        let factors: Vec<Exact<'a>> = factors.iter().map(|factor| self.enter(factor)).collect();
        let value = self.measure.integral(&factors, &needed).known()?;
        needed
            .all()
            .into_iter()
            .try_for_each(|condition| conditions.require(self.leave(condition)))?;
        self.leave(value).known()
    }
}

pub(super) struct Cases<'a>(Box<[Case<'a>; 2]>);

impl<'a> Cases<'a> {
    /// `None` unless the side on which the support lies turns on the sign of one symbol.
    pub(super) fn find(
        algebra: &'a Algebra,
        density: &Expr,
        variables: &[Variable],
        probes: &[Exact<'a>],
    ) -> Option<Self> {
        let [
            variable @ Variable {
                is_discrete: false, ..
            },
        ] = variables
        else {
            return None;
        };
        let density = Truncated::of(algebra, density, &variable.name)?;
        let slope = density.excess.derivative(&variable.name);
        let open: Vec<Name> = slope
            .symbols()
            .into_iter()
            .filter(|name| algebra.symbol(name).sign().is_none())
            .collect();
        let [symbol] = open.as_slice() else {
            return None;
        };

        let case = |sign: i32| {
            let mut case = Case::new(algebra, &density, variable, symbol, sign)?;
            case.measure.probes = probes.iter().map(|probe| case.enter(probe)).collect();
            Some(case)
        };
        Some(Self(Box::new([case(-1)?, case(1)?])))
    }

    pub(super) fn are_non_negative(&self) -> bool {
        self.0.iter().all(|case| case.is_non_negative)
    }

    pub(super) fn integral(
        &self,
        factors: &[Exact<'a>],
        conditions: &Conditions<'a>,
    ) -> Option<Exact<'a>> {
        let [negative, positive] = &*self.0;
        let needed = Conditions::default();
        let value = negative.integral(factors, &needed)?;
        let do_agree = (value - positive.integral(factors, &needed)?).is_zero();
        do_agree
            .then(|| conditions.absorb(&needed))
            .flatten()
            .map(|()| value)
    }
}
