//! The conditions under which integrals converge.

use std::cell::RefCell;

use crate::algebra::Exact;

/// Values that must be positive for some results to hold. None is known to imply another.
#[derive(Clone, Default)]
pub(crate) struct Conditions<'a>(RefCell<Vec<Exact<'a>>>);

impl<'a> Conditions<'a> {
    /// Adds the condition `value` > 0, unless it is known to hold. `None` if it is known to fail.
    pub(crate) fn require(&self, value: Exact<'a>) -> Option<()> {
        if let Some(sign) = value.known()?.sign() {
            return sign.is_gt().then_some(());
        }

        let algebra = value.algebra;
        let condition = deciding_factors(value)?;
        let mut all = self.0.borrow_mut();
        if !all.iter().any(|other| algebra.implies(*other, condition)) {
            all.retain(|other| !algebra.implies(condition, *other));
            all.push(condition);
        }
        Some(())
    }

    pub(crate) fn all(&self) -> Vec<Exact<'a>> {
        self.0.borrow().clone()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.borrow().is_empty()
    }

    /// The result of `method`, whose conditions are added to these only if it finds one.
    pub(super) fn if_found<T>(&self, method: impl FnOnce(&Self) -> Option<T>) -> Option<T> {
        let needed = Self::default();
        let found = method(&needed)?;
        self.absorb(&needed)?;
        Some(found)
    }

    /// Requires each of `other`'s conditions too.
    pub(super) fn absorb(&self, other: &Self) -> Option<()> {
        other
            .all()
            .into_iter()
            .try_for_each(|value| self.require(value))
    }
}

/// A simpler value of the same sign: `value` without its squares and its factors of known sign.
/// So 3 σ² (ν − 2)/ν, for a positive ν, becomes ν − 2.
fn deciding_factors(value: Exact<'_>) -> Option<Exact<'_>> {
    let algebra = value.algebra;
    let (number, primes) = value.primes()?;

    let mut product = algebra.number(1);
    for (prime, power) in primes {
        let is_odd = power.is_int() && power.numerator() % 2i8 != 0;
        if !is_odd || prime.is_positive() {
            continue;
        }
        product = match prime.sign() {
            Some(_) => product * prime.signum(),
            None => product * prime,
        };
    }
    Some(product * algebra.number(number).signum())
}
