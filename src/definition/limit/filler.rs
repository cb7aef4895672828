//! Fills in the removable singularity of an expression on one locus.

use super::expansion::Locus;
use super::series::{MAX_WALKED_SIZE, Obstacle, Outcome};
use crate::budget;
use crate::definition::site::Site;
use crate::definition::symbol::primed;
use crate::expr::{Choice, Comparison, Condition, Expr, Func, Name, Node};

/// Replaces, by their Taylor polynomials, the smallest parts of an expression in which the poles on one locus cancel.
pub(super) struct Filler<'a> {
    pub site: &'a Site<'a>,
    pub locus: Locus,
    /// The order of the derivatives that must stay right, at each point of a divergence.
    pub order: i64,
}

impl Filler<'_> {
    /// `expr` with no pole on the locus.
    pub(super) fn fill(&self, expr: &Expr) -> Outcome<Expr> {
        if !self.varies(expr) {
            return Ok(expr.clone());
        }
        if expr.size() > MAX_WALKED_SIZE || budget::is_stopped() {
            return Err(Obstacle::Unknown);
        }
        if let Some(choice) = Choice::of(expr) {
            return self.choice(choice);
        }

        let children = expr.children().iter();
        let filled: Vec<Outcome<Expr>> = children.map(|child| self.fill(child)).collect();
        if let Ok(operands) = filled.iter().cloned().collect::<Outcome<Vec<Expr>>>()
            && !self.is_singular(expr, &operands)
        {
            return Ok(expr.with_children(operands));
        }

        match expr.node() {
            Node::Sum(terms) => self.sum(terms, filled),
            Node::Product(factors) => self.product(factors, filled),
            // A pole in the exponent may cancel against the logarithm, as in (1 + εx)^(1/ε).
            Node::Power([base, exponent]) if filled[1].is_err() => {
                Ok(self.fill(&(exponent * base.log()))?.exp())
            }
            _ => self.taylor(expr),
        }
    }

    fn varies(&self, expr: &Expr) -> bool {
        expr.mentions(&self.locus.symbol)
    }

    /// Whether an expression with no pole is zero all along the locus.
    fn vanishes(&self, regular: &Expr) -> bool {
        self.varies(regular) && self.site.vanishes_everywhere(&self.locus.restrict(regular))
    }

    /// Whether a part that is regular on this locus still divides by zero at the point. It must then go into the same
    /// Taylor polynomial as the singular parts, since poles on another locus cancel only between parts cut to one
    /// order.
    fn has_other_poles(&self, regular: &Expr) -> bool {
        self.site.divides_by_zero(regular)
    }

    /// Whether the outermost operation of `expr` has a pole, given its regular operands.
    fn is_singular(&self, expr: &Expr, operands: &[Expr]) -> bool {
        match expr.node() {
            Node::Power([_, exponent]) => exponent.looks_negative() && self.vanishes(&operands[0]),
            Node::Call(Func::Gamma, _) => self.vanishes(&operands[0]),
            Node::Call(Func::BesselI, _) => operands[0].is_zero() && self.vanishes(&operands[1]),
            _ => false,
        }
    }

    /// The poles of the terms that could not be `filled` alone cancel against each other.
    fn sum(&self, terms: &[Expr], filled: Vec<Outcome<Expr>>) -> Outcome<Expr> {
        let mut regular = Vec::new();
        let mut singular = Vec::new();
        for (term, filled) in terms.iter().zip(filled) {
            match filled {
                Ok(filled) if !self.has_other_poles(&filled) => regular.push(filled),
                _ => singular.push(term.clone()),
            }
        }
        Ok(Expr::sum(regular) + self.taylor(&Expr::sum(singular))?)
    }

    /// Poles cancel against zeros, or against each other in the exponents.
    fn product(&self, factors: &[Expr], filled: Vec<Outcome<Expr>>) -> Outcome<Expr> {
        let mut regular = Vec::new();
        let mut singular = Vec::new();
        let mut exponents = Vec::new();
        for (factor, filled) in factors.iter().zip(filled) {
            match filled {
                Ok(filled) if !self.vanishes(&filled) && !self.has_other_poles(&filled) => {
                    regular.push(filled);
                }
                Err(_) if let Some(logarithm) = self.logarithm(factor) => exponents.push(logarithm),
                _ => singular.push(factor.clone()),
            }
        }

        let cancelled = self.taylor(&Expr::product(singular))?;
        let exponential = self.fill(&Expr::sum(exponents))?.exp();
        Ok(Expr::product(regular) * cancelled * exponential)
    }

    /// The logarithm of a factor that is an exponential in the symbol.
    fn logarithm(&self, factor: &Expr) -> Option<Expr> {
        match factor.node() {
            Node::Call(Func::Exp, arguments) => Some(arguments[0].clone()),
            Node::Power([base, exponent]) if self.varies(exponent) => Some(exponent * base.log()),
            Node::Power([base, exponent]) => Some(exponent * self.logarithm(base)?),
            _ => None,
        }
    }

    fn choice(&self, choice: Choice<'_>) -> Outcome<Expr> {
        let left = self.fill(choice.left)?;
        let right = self.fill(choice.right)?;
        let gap = &left - &right;
        if choice.comparison == Comparison::Equal && self.vanishes(&gap) {
            return self.spelt_out_limit(choice);
        }

        let on_locus = self.locus.restrict(&gap);
        if self.site.settles(&on_locus)
            && let Some(sign) = self.site.strict_sign(&on_locus)
        {
            return self.fill(choice.taken(sign));
        }

        let test = Condition::new(left, choice.comparison, right);
        Ok(test.if_else(self.fill(choice.yes)?, self.fill(choice.no)?))
    }

    /// In `if(ε == 0, special, general)`, the special case must be the limit of the general one.
    fn spelt_out_limit(&self, choice: Choice<'_>) -> Outcome<Expr> {
        let general = self.fill(choice.no)?;
        let special = self.fill(choice.yes)?;

        let jump = self.locus.restrict(&(&general - special));
        if self.site.vanishes_everywhere(&jump) {
            Ok(general)
        } else {
            Err(Obstacle::Unknown)
        }
    }

    /// The Taylor polynomial of `expr` about the locus.
    fn taylor(&self, expr: &Expr) -> Outcome<Expr> {
        let offset = Expr::symbol(&self.locus.symbol) - &self.locus.place;
        let order = self.order_in(&offset);

        let series = self.locus.series(self.site, expr, order)?;
        if series.start < 0 {
            return Err(Obstacle::Pole);
        }
        let term = |power: i64| series.coefficient(power) * offset.pow(power);
        Ok(Expr::sum((0..=order).map(term)))
    }

    /// The degree that the Taylor polynomial needs: `order` for each of θ and θ′ that `offset` depends on.
    fn order_in(&self, offset: &Expr) -> i64 {
        let first = self.site.domain().parameters();
        let second: Vec<Name> = first.iter().map(|name| primed(name)).collect();
        let points =
            i64::from(offset.mentions_any(&first)) + i64::from(offset.mentions_any(&second));
        self.order * points
    }
}
