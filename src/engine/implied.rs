//! Leaving out the conditions that the others imply.

use std::cmp::{Ordering, Reverse};

use crate::algebra::Algebra;
use crate::definition::Domain;
use crate::expr::{Condition, Expr, Func, Name, Node};

/// The algebra's work on one condition.
const WORK: i64 = 60_000;
/// Of a longer list, only this many of the longest are examined.
const MAX_EXAMINED: usize = 24;
/// A larger condition is kept.
const MAX_SIZE: usize = 600;

/// `conditions`, without those that are proved from `domain` and the ones that remain.
pub(crate) fn without_implied(domain: &Domain, conditions: &[Condition]) -> Vec<Condition> {
    // Of two that are equivalent, the shorter stays.
    let mut longest_first: Vec<&Condition> = conditions.iter().rev().collect();
    longest_first.sort_by_cached_key(|condition| Reverse(condition.excess().length()));

    let mut kept = conditions.to_vec();
    for condition in longest_first.into_iter().take(MAX_EXAMINED) {
        let excess = condition.excess();
        // A sign is proved almost everywhere, and a branch may be taken on less.
        if excess.size() > MAX_SIZE
            || excess.calls(|function| matches!(function, Func::If(_) | Func::Sign))
        {
            continue;
        }

        let mut others = kept.clone();
        if let Some(place) = others.iter().position(|other| other == condition) {
            others.remove(place);
        }
        let no_longer = others
            .iter()
            .filter(|other| other.excess().length() <= 2 * excess.length());
        if Premises::new(domain.narrowed(no_longer.cloned())).imply(condition) {
            kept = others;
        }
    }
    kept
}

struct Premises {
    domain: Domain,
    algebra: Algebra,
}

impl Premises {
    fn new(domain: Domain) -> Self {
        Self {
            algebra: domain.algebra_of_point(WORK),
            domain,
        }
    }

    fn imply(&self, condition: &Condition) -> bool {
        let excess = condition.excess();
        self.algebra.weak_sign(&excess) == Some(Ordering::Greater)
            && (!condition.is_strict() || self.is_nowhere_zero(&excess))
    }

    fn is_nowhere_zero(&self, value: &Expr) -> bool {
        self.zeros(value).is_empty()
    }

    /// Factors of which one vanishes wherever `value` does.
    fn zeros(&self, value: &Expr) -> Vec<Expr> {
        if self.algebra.is_nowhere_zero_up_to_edges(value) {
            return Vec::new();
        }

        match value.node() {
            Node::Product(factors) => factors.iter().flat_map(|own| self.zeros(own)).collect(),
            Node::Power([_, exponent])
                if exponent.as_number().is_some() && exponent.looks_negative() =>
            {
                Vec::new()
            }
            Node::Power([base, _]) => self.zeros(base),
            Node::Call(
                Func::Abs
                | Func::Atanh
                | Func::Asinh
                | Func::Atan
                | Func::Asin
                | Func::Sinh
                | Func::Tanh,
                arguments,
            ) => self.zeros(&arguments[0]),
            _ if let Some(difference) = self.as_logarithm(value) => self.zeros(&difference),
            Node::Sum(_) if self.breaks_a_premise_at_zero(value) => Vec::new(),
            _ => vec![value.clone()],
        }
    }

    /// a − b, if `value` is log(a) − log(b), or log(a) with b = 1.
    fn as_logarithm(&self, value: &Expr) -> Option<Expr> {
        let argument = |term: &Expr| match term.node() {
            Node::Call(Func::Log, arguments) => Some(arguments[0].clone()),
            _ => None,
        };
        let difference = match value.terms() {
            [only] => argument(only)? - 1,
            [first, second] => argument(first)? - argument(&-second)?,
            _ => return None,
        };

        // It must lose a logarithm, or this would never end.
        let difference = self.algebra.import(&difference).to_expr()?;
        (!difference.calls(|function| function == Func::Log)).then_some(difference)
    }

    fn breaks_a_premise_at_zero(&self, sum: &Expr) -> bool {
        let names = self.names_that_vanish_with(sum);
        let is_broken = |premise: &Condition| {
            let at_zero = premise
                .excess()
                .replace_all(names.iter().map(|name| (&**name, 0)));
            let is_zero = at_zero.is_zero() && premise.is_strict();
            is_zero || (at_zero.as_number().is_some() && at_zero.looks_negative())
        };
        !names.is_empty() && self.domain.inequalities.iter().any(is_broken)
    }

    /// Names that are all zero wherever `value` is. A sum of terms of one sign vanishes only where each does.
    fn names_that_vanish_with(&self, value: &Expr) -> Vec<Name> {
        if let Some(name) = value.as_symbol() {
            return vec![name.clone()];
        }
        let Node::Sum(terms) = value.node() else {
            return Vec::new();
        };
        let sign = self.algebra.weak_sign(&terms[0]);
        if sign.is_none()
            || terms
                .iter()
                .any(|term| self.algebra.weak_sign(term) != sign)
        {
            return Vec::new();
        }

        let mut names = Vec::new();
        for term in terms {
            if let [only] = &self.zeros(term)[..] {
                names.extend(self.names_that_vanish_with(only));
            }
        }
        names
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Model;

    fn kept(parameters: &[&str], conditions: &[&str]) -> Vec<String> {
        let model = Model::from_potential("x^2 + y^2")
            .parameters(parameters)
            .build()
            .unwrap();
        let conditions: Vec<Condition> = conditions
            .iter()
            .map(|text| text.parse().unwrap())
            .collect();
        let kept = without_implied(&model.engine().definition.domain, &conditions);
        kept.iter().map(ToString::to_string).collect()
    }

    #[test]
    fn the_strongest_bound_stays() {
        assert_eq!(
            kept(
                &["x > 0", "y"],
                &["x > 2", "x > 4", "abs(x - 3) > 0", "x > 4"]
            ),
            ["x > 4"]
        );
    }

    #[test]
    fn a_point_that_is_excluded_stays_excluded() {
        let conditions = ["abs(x - 1) > 0", "x^2 + y^2 > 0"];
        assert_eq!(kept(&["x", "y"], &conditions), conditions);
        assert_eq!(kept(&["x >= 0", "y"], &["x > 0"]), ["x > 0"]);
    }

    #[test]
    fn terms_of_one_sign_vanish_only_together() {
        let conditions = [
            "x^2 + y^2 > 0",
            "x^2*exp(y) + y^4*cosh(x) > 0",
            "log(1 + x^2 + y^2) > 0",
        ];
        assert_eq!(kept(&["x", "y"], &conditions), ["x^2 + y^2 > 0"]);
        assert_eq!(
            kept(&["x", "y"], &["x^2 + y^2 > 0", "x^2*exp(y) + x^2*y^2 > 0"])
                .last()
                .unwrap(),
            "x^2*exp(y) + x^2*y^2 > 0"
        );
    }
}
