//! The terms whose integrals have a short closed form, throughout the ranges.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::chart::Chart;
use super::pieces::Range;
use super::terms::poles;
use crate::algebra::{Atom, Exact};
use crate::expr::Func;
use crate::integrate::exact::{Conditions, Measure};
use crate::real::Rational;

/// The algebra's work on one term, and on all the terms of a table. Most have no closed form, and must fail quickly.
const TERM_WORK: i64 = 20_000;
const TOTAL_WORK: u64 = 300_000;
/// A longer closed form makes every entry that holds it harder to read than one more integral would.
const MAX_LENGTH: usize = 40;
/// A beta integrand has two polynomial factors, z and 1 − z, of which z is an atom.
const MAX_POLYNOMIALS: usize = 1;

#[derive(Default)]
pub(super) struct ClosedTerms<'a> {
    /// By the standard density's logarithm and the term.
    values: RefCell<FxHashMap<[Exact<'a>; 2], Option<Exact<'a>>>>,
    /// By their densities. Terms that differ in powers of z or in logarithms share one, and so its substitution.
    measures: RefCell<FxHashMap<Exact<'a>, Rc<Measure<'a>>>>,
    spent: Cell<u64>,
}

impl<'a> ClosedTerms<'a> {
    /// The integral of `term` against the standard density of `sheet`.
    pub(super) fn integral(&self, sheet: &Chart<'a>, term: Exact<'a>) -> Option<Exact<'a>> {
        if sheet.range.ends.is_one_value() {
            return (sheet.log_standard.exp() * term).known();
        }

        let key = [sheet.log_standard, term];
        if let Some(known) = self.values.borrow().get(&key) {
            return *known;
        }
        if self.spent.get() > TOTAL_WORK {
            return None;
        }

        let algebra = term.algebra;
        let before = algebra.work_done();
        let value = algebra.afresh(TERM_WORK, || self.find(sheet, term));
        self.spent
            .set(self.spent.get() + algebra.work_done() - before);

        self.values.borrow_mut().insert(key, value);
        value
    }

    fn find(&self, sheet: &Chart<'a>, term: Exact<'a>) -> Option<Exact<'a>> {
        let range = sheet.range;
        let in_z = sheet.log_standard.exp() * term;
        let integrand = in_z.at(range.z, range.twin).known()?;
        if !is_promising(integrand, range) {
            return None;
        }

        let factor = powers_and_logarithms(integrand, range.twin)?;

        // A measure takes its density to be positive, and a term need not be.
        let weight = integrand / factor;
        let sign = weight.sign()? as i32;
        let conditions = Conditions::default();
        let measure = self.measure(weight * sign, range)?;
        let value = measure.integral(&[factor], &conditions) * sign;

        let is_usable = conditions.is_empty()
            && poles(value)?.is_empty()
            && value.to_plain_expr()?.length() <= MAX_LENGTH;
        is_usable.then_some(value)
    }

    fn measure(&self, density: Exact<'a>, range: Range<'a>) -> Option<Rc<Measure<'a>>> {
        if let Some(known) = self.measures.borrow().get(&density) {
            return Some(known.clone());
        }

        let formula = density.to_plain_expr()?;
        let measure = Rc::new(Measure::new(
            density.algebra,
            &formula,
            &[range.variable()?],
        ));
        self.measures.borrow_mut().insert(density, measure.clone());
        Some(measure)
    }
}

/// Whether `integrand` is simple enough to be a standard one: elementary or, in a sum, a ratio of gamma functions.
fn is_promising<'a>(integrand: Exact<'a>, range: Range<'a>) -> bool {
    let mut polynomials = 0;
    for part in integrand.parts_in(range.twin) {
        match part.as_atom() {
            Some(Atom::Call(Func::Gamma, _)) if range.is_discrete => {}
            Some(Atom::Call(..)) => return false,
            Some(_) => {}
            None => polynomials += 1,
        }
    }
    range.is_discrete || polynomials <= MAX_POLYNOMIALS
}

/// The factors of `integrand` that are whole positive powers of `z` or of logarithms.
fn powers_and_logarithms<'a>(integrand: Exact<'a>, z: Exact<'a>) -> Option<Exact<'a>> {
    let algebra = z.algebra;
    let (_, primes) = integrand.primes()?;

    let mut factors = Vec::new();
    for (prime, power) in primes {
        let is_logarithm = matches!(prime.as_atom(), Some(Atom::Log(_)));
        if (prime == z || is_logarithm) && power.is_int() && power > Rational::ZERO {
            factors.push(prime.pow(algebra.number(power)));
        }
    }
    algebra.product(factors).known()
}
