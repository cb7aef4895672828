//! What the coefficients of a series are polynomials in, and how a coefficient is known to vanish.
//!
//! An *atom* is anything that the series holds fixed: another symbol, a function of such symbols, or a part that has no
//! series, such as log t or exp(−1/t). Each has values at a few seeded samples, in raised precision. Those show the
//! identities between atoms, such as Γ(a + 1) = a·Γ(a). An atom with a kink gets values unrelated to any other's, since
//! samples on one side of the kink say nothing of the other.

use std::array;
use std::cmp::Ordering;

use rustc_hash::FxHashMap;

use super::Goal;
use super::polynomial::{
    AtomId, Fraction, Monomial, Polynomial, Term, are_equal, has_cancelled, whole_power,
};
use super::samples::{SAMPLES, Samples};
use super::truncate::Search;
use super::write::logarithm;
use crate::algebra::Algebra;
use crate::budget::Meter;
use crate::expr::{Expr, Func, Name};
use crate::numeric::Random;
use crate::real::{Big, Real};

/// The variable t of the series, which is in no coefficient. Exponents and bounds have it.
pub(super) const VARIABLE: AtomId = 0;
/// log |t|.
pub(super) const LOG_VARIABLE: AtomId = 1;
/// The atom of an exponential is exp(u/this), so that its common roots are whole powers.
pub(super) const EXPONENTIAL_UNIT: i64 = 60;

/// The algebra's work on one question about a sign.
const SIGN_WORK: i64 = 20_000;
/// Two atoms whose ratios at two samples differ by more than this, as logarithms, are not proportional.
const RATIO_SLACK: f64 = 1e-6;
const SEED: u64 = 0x005e_71e5;

type Values = [Big; SAMPLES];

pub(super) struct Atom {
    pub kind: Kind,
    /// The atom itself. For an exponential it is the exponent, less any logarithm of the `base`.
    pub expr: Expr,
    values: Values,
}

pub(super) enum Kind {
    Plain,
    /// log |`argument`|, where `magnitude` is what it is the logarithm of.
    Logarithm {
        argument: Polynomial,
        magnitude: Expr,
    },
    /// exp(`logarithm`/[`EXPONENTIAL_UNIT`]), which may be a power of a `base`.
    Exponential {
        logarithm: Term,
        base: Option<Expr>,
    },
}

/// A call that has been evaluated.
struct Call {
    arguments: Vec<Polynomial>,
    value: Polynomial,
}

pub(super) struct Atoms<'a> {
    pub algebra: &'a Algebra,
    pub goal: Goal,
    /// The atom [`VARIABLE`] is t^`root`, and its exponents count powers of t.
    pub root: i64,
    pub samples: &'a Samples<'a>,
    list: Vec<Atom>,
    by_expr: FxHashMap<Expr, Polynomial>,
    calls: FxHashMap<Expr, Vec<Call>>,
    random: Random,
}

impl<'a> Atoms<'a> {
    /// For series in the `root` of `small`.
    pub(super) fn new(search: &Search<'a>, small: &Expr, root: i64) -> Self {
        let mut atoms = Self {
            algebra: search.algebra,
            goal: search.goal,
            root,
            samples: search.samples,
            list: Vec::new(),
            by_expr: FxHashMap::default(),
            calls: FxHashMap::default(),
            random: Random::new(SEED),
        };

        let values = atoms.unrelated_values();
        atoms.push(Kind::Plain, small.clone(), values);

        let magnitude = atoms.magnitude(small).pow(Expr::fraction(1, root));
        let expr = logarithm(&atoms.magnitude(small)) / root;
        let argument = Monomial::of(VARIABLE, 1).into();
        let values = atoms.unrelated_values();
        atoms.push(
            Kind::Logarithm {
                argument,
                magnitude,
            },
            expr,
            values,
        );
        atoms
    }

    pub(super) fn get(&self, atom: AtomId) -> &Atom {
        &self.list[atom]
    }

    /// Whether any atom other than t and its logarithm changes with t.
    pub(super) fn any_moves(&self) -> bool {
        let moves = |atom| {
            self.samples
                .site
                .moves(&self.write(&Monomial::of(atom, 1).into()))
        };
        (LOG_VARIABLE + 1..self.list.len()).any(moves)
    }

    /// From now on, log |t| is written as 0 at t = 0. That is right where a positive power of t multiplies it.
    pub(super) fn write_log_as_finite(&mut self) {
        let is_off_site = self.magnitude(&self.list[VARIABLE].expr).greater_than(0);
        let logarithm = &mut self.list[LOG_VARIABLE].expr;
        *logarithm = is_off_site.if_else(&*logarithm, 0);
    }

    pub(super) fn sign(&self, expr: &Expr) -> Option<Ordering> {
        let algebra = self.algebra;
        algebra.afresh(SIGN_WORK, || algebra.weak_sign(expr))
    }

    /// |`expr`|.
    pub(super) fn magnitude(&self, expr: &Expr) -> Expr {
        match self.sign(expr) {
            Some(Ordering::Less) => -expr,
            Some(_) => expr.clone(),
            None => expr.apply(Func::Abs),
        }
    }

    fn unrelated_values(&mut self) -> Values {
        array::from_fn(|_| Big::exact(self.random.between(0.5, 1.5)))
    }

    fn push(&mut self, kind: Kind, expr: Expr, mut values: Values) -> AtomId {
        // The other samples only confirm what the first one shows, and so may lack a value.
        if values[0].sign().is_none_or(Ordering::is_eq) {
            values = self.unrelated_values();
        }
        self.list.push(Atom { kind, expr, values });
        self.list.len() - 1
    }

    /// A multiple of an earlier atom, if the values are those of one, and otherwise a new atom.
    fn enter(&mut self, kind: Kind, expr: Expr, values: Values) -> Polynomial {
        let as_multiple = |(atom, earlier): (AtomId, &Atom)| {
            let is_same_kind =
                std::mem::discriminant(&earlier.kind) == std::mem::discriminant(&kind);
            let number = is_same_kind.then(|| ratio(&values, &earlier.values))??;
            let monomial = Monomial::of(atom, 1);
            Some(Term { number, monomial })
        };
        match self.list.iter().enumerate().find_map(as_multiple) {
            Some(multiple) => multiple.into(),
            None => Monomial::of(self.push(kind, expr, values), 1).into(),
        }
    }

    /// The atom for `expr`, which is made by `make` if it is new.
    fn remembered(
        &mut self,
        expr: &Expr,
        make: impl FnOnce(&mut Self) -> Polynomial,
    ) -> Polynomial {
        if let Some(known) = self.by_expr.get(expr) {
            return known.clone();
        }
        let atom = make(self);
        self.by_expr.insert(expr.clone(), atom.clone());
        atom
    }

    pub(super) fn symbol(&mut self, name: &Name) -> Polynomial {
        let expr = Expr::symbol(name);
        match self.samples.values(name) {
            Some(values) => self.remembered(&expr, |atoms| {
                atoms.enter(Kind::Plain, expr.clone(), values.map(Big::exact))
            }),
            None => self.opaque(&expr),
        }
    }

    /// An atom of which nothing is known but how to write it.
    pub(super) fn opaque(&mut self, expr: &Expr) -> Polynomial {
        self.remembered(expr, |atoms| {
            let values = atoms.unrelated_values();
            atoms.enter(Kind::Plain, expr.clone(), values)
        })
    }

    /// `polynomial` as an atom that is written as `spelling`, unless it is only a number.
    pub(super) fn spelt(&mut self, polynomial: &Polynomial, spelling: &Expr) -> Polynomial {
        if polynomial.as_number().is_some() {
            return polynomial.clone();
        }
        let values = self.values(polynomial);
        self.enter(Kind::Plain, spelling.clone(), values)
    }

    /// `polynomial` as one term, where a sum becomes an atom. `None` if it is zero.
    pub(super) fn as_term(&mut self, polynomial: &Polynomial) -> Option<Term> {
        if polynomial.terms().len() < 2 {
            return polynomial.terms().first().cloned();
        }
        let spelling = self.shortest(polynomial);
        self.spelt(polynomial, &spelling).terms().first().cloned()
    }

    /// A primitive `function` of constants.
    pub(super) fn call(
        &mut self,
        function: Func,
        arguments: &[Polynomial],
        work: &Meter,
    ) -> Polynomial {
        let written: Vec<Expr> = arguments.iter().map(|own| self.write(own)).collect();
        let expr = Expr::call(function, written);
        let is_same = |call: &&Call| {
            call.arguments
                .iter()
                .zip(arguments)
                .all(|(a, b)| a.equals(b))
        };
        if let Some(call) = self
            .calls
            .get(&expr)
            .and_then(|calls| calls.iter().find(is_same))
        {
            return call.value.clone();
        }

        let numbers: Option<Vec<Big>> = arguments.iter().map(Polynomial::as_number).collect();
        let value = match numbers
            .map(|numbers| self.samples.site.numbers.value(function, &numbers, work))
        {
            Some(number) if has_cancelled(&number, 0.0) => Polynomial::default(),
            Some(number) if number.is_valid() => number.into(),
            Some(_) => self.opaque(&expr),
            None => {
                let values = array::from_fn(|sample| {
                    let numbers: Vec<Big> = arguments
                        .iter()
                        .map(|own| self.value(own, sample))
                        .collect();
                    self.samples.site.numbers.value(function, &numbers, work)
                });
                self.enter(Kind::Plain, expr.clone(), values)
            }
        };

        self.calls.entry(expr).or_default().push(Call {
            arguments: arguments.to_vec(),
            value: value.clone(),
        });
        value
    }

    /// log |`argument`|, as an atom.
    pub(super) fn logarithm(&mut self, argument: Polynomial) -> Polynomial {
        let magnitude = self.magnitude(&self.write(&argument));
        let values = self.values(&argument).map(|value| value.abs().ln());
        let expr = logarithm(&magnitude);
        self.enter(
            Kind::Logarithm {
                argument,
                magnitude,
            },
            expr,
            values,
        )
    }

    /// |`base`|^`exponent`.
    pub(super) fn root(&mut self, base: &Polynomial, exponent: Fraction) -> Option<Term> {
        let written = self.write(base);
        let algebra = self.algebra;
        let is_smooth = algebra.afresh(SIGN_WORK, || algebra.is_nowhere_zero_up_to_edges(&written));
        let degree = exponent.denominator as f64;
        let mut values = self
            .values(base)
            .map(|value| (value.abs().ln() / degree).exp());
        if !is_smooth {
            // √(x²) has a kink. What holds for both signs of a root holds on both sides of it.
            values[1] = -values[1].clone();
        }

        let expr = self
            .magnitude(&written)
            .pow(Expr::fraction(1, exponent.denominator));
        let root = self.enter(Kind::Plain, expr, values);
        Some(power_of(root.terms().first()?, exponent.numerator))
    }

    /// The atom exp(`logarithm`/[`EXPONENTIAL_UNIT`]).
    pub(super) fn exponential(&mut self, logarithm: Term) -> AtomId {
        let is_same = |atom: &Atom| match &atom.kind {
            Kind::Exponential { logarithm: own, .. } => {
                own.monomial == logarithm.monomial && are_equal(&own.number, &logarithm.number)
            }
            _ => false,
        };
        if let Some(known) = self.list.iter().position(is_same) {
            return known;
        }

        let mut exponent = logarithm.clone();
        let base = logarithm.monomial.powers().iter().find_map(|power| {
            match &self.list[power.atom].kind {
                Kind::Logarithm { magnitude, .. } if power.exponent == 1 => {
                    exponent.monomial = logarithm.monomial.without(power.atom);
                    Some(magnitude.clone())
                }
                _ => None,
            }
        });

        let expr = self.write(&exponent.into());
        let values = self.values(&logarithm.clone().into());
        let values = values.map(|value| (value / EXPONENTIAL_UNIT as f64).exp());
        self.push(Kind::Exponential { logarithm, base }, expr, values)
    }

    fn term_value(&self, term: &Term, sample: usize) -> Big {
        let powers = term.monomial.powers().iter();
        powers.fold(term.number.clone(), |product, power| {
            product * whole_power(&self.list[power.atom].values[sample], power.exponent)
        })
    }

    fn value(&self, polynomial: &Polynomial, sample: usize) -> Big {
        let terms = polynomial.terms().iter();
        terms.fold(Big::exact(0.0), |sum, term| {
            sum + self.term_value(term, sample)
        })
    }

    fn values(&self, polynomial: &Polynomial) -> Values {
        array::from_fn(|sample| self.value(polynomial, sample))
    }

    fn log2_size(&self, term: &Term, sample: usize) -> f64 {
        let of_power = |atom: AtomId, exponent: i64| {
            self.list[atom].values[sample].log2_size() * exponent as f64
        };
        let powers = term.monomial.powers().iter();
        term.number.log2_size()
            + powers
                .map(|power| of_power(power.atom, power.exponent))
                .sum::<f64>()
    }

    /// log₂ of the size of the largest term, at the first sample.
    pub(super) fn log2_typical_size(&self, polynomial: &Polynomial) -> f64 {
        let sizes = polynomial
            .terms()
            .iter()
            .map(|term| self.log2_size(term, 0));
        sizes.fold(f64::NEG_INFINITY, f64::max)
    }

    /// Whether its terms cancel at the first sample, and no other sample denies it.
    pub(super) fn vanishes(&self, polynomial: &Polynomial) -> bool {
        if polynomial.terms().len() < 2 {
            return polynomial.is_zero();
        }

        let may_vanish = |sample| {
            self.value(polynomial, sample)
                .sign()
                .is_none_or(Ordering::is_eq)
        };
        has_cancelled(
            &self.value(polynomial, 0),
            self.log2_typical_size(polynomial),
        ) && (1..SAMPLES).all(may_vanish)
    }
}

/// A whole power of a term.
pub(super) fn power_of(term: &Term, exponent: i64) -> Term {
    Term {
        number: whole_power(&term.number, exponent),
        monomial: term.monomial.pow(exponent),
    }
}

/// The ratio of the values, if it is the same at all samples, and all have one.
fn ratio(own: &Values, other: &Values) -> Option<Big> {
    let log2_ratio = |sample: usize| own[sample].log2_size() - other[sample].log2_size();
    let may_be_constant = (log2_ratio(0) - log2_ratio(1)).abs() < RATIO_SLACK;
    if !may_be_constant {
        return None;
    }

    let ratio = own[0].clone() / &other[0];
    let agrees = |sample: usize| {
        let difference = ratio.clone() * &other[sample] - &own[sample];
        difference.sign().is_none_or(Ordering::is_eq)
    };
    let is_constant = are_equal(&(ratio.clone() * &other[1]), &own[1]) && (2..SAMPLES).all(agrees);
    is_constant.then_some(ratio)
}
