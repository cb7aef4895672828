//! Exponentials, logarithms, powers and trigonometric functions, reduced to independent atoms.

use std::cmp::Ordering;

use dashu_base::{Abs, UnsignedAbs};
use dashu_int::UBig;

use super::atom::Atom;
use super::form::{Algebra, Exact, Form, Operation};
use super::poly::{Monomial, Poly, UNIT};
use crate::expr::{Constant, Func};
use crate::real::{Field, Rational};

/// Angles and arguments are split into at most this many multiples.
const MAX_MULTIPLE: i32 = 8;
/// A longer division is given up. It may never end, since a relation such as √(1 + a²)² = 1 + a² can bring back
/// the term that the step before took away.
const MAX_QUOTIENT_TERMS: usize = 64;

pub(super) fn exponent_value(exponent: i32) -> Rational {
    Rational::from_parts(exponent.into(), (UNIT as u32).into())
}

fn stored_exponent(value: &Rational) -> Option<i32> {
    let scaled = value * Rational::from(UNIT);
    scaled
        .is_int()
        .then(|| i32::try_from(scaled.numerator()).ok())
        .flatten()
        .filter(|stored| stored.abs() <= 2000 * UNIT)
}

/// Small prime factors, and whatever is left as if it were one.
fn prime_factors(mut number: UBig) -> Vec<(UBig, i32)> {
    let mut factors = Vec::new();
    for prime in 2..200u8 {
        let mut count = 0;
        while !number.is_zero() && &number % prime == 0 {
            (number, count) = (number / prime, count + 1);
        }
        factors.extend((count > 0).then(|| (prime.into(), count)));
        if number.is_one() {
            return factors;
        }
    }
    factors.push((number, 1));
    factors
}

impl Algebra {
    pub(super) fn relation<'a>(&'a self, atom: &Atom<Exact<'a>>) -> Option<(i32, Exact<'a>)> {
        let square =
            |function: Func, arguments: &[Exact<'a>]| self.call_atom(function, arguments).powi(2);
        match atom {
            Atom::Base(prime) => Some((UNIT, prime.abs())),
            Atom::Call(Func::Sign, _) => Some((2 * UNIT, self.number(1))),
            Atom::Call(Func::Sin, arguments) => Some((2 * UNIT, -square(Func::Cos, arguments) + 1)),
            Atom::Call(Func::Sinh, arguments) => {
                Some((2 * UNIT, square(Func::Cosh, arguments) - 1))
            }
            _ => None,
        }
    }

    pub(super) fn call_atom<'a>(&'a self, function: Func, arguments: &[Exact<'a>]) -> Exact<'a> {
        self.atom_power(Atom::Call(function, arguments.to_vec()), UNIT)
    }

    /// From now on, hyperbolic functions of `symbol` are written with exponentials.
    pub(crate) fn use_exponentials_in(&self, symbol: Exact<'_>) {
        let atom = symbol.as_atom_id();
        self.tables.borrow_mut().exponential.extend(atom);
    }

    pub(crate) fn pi(&self) -> Exact<'_> {
        self.constant(Constant::Pi)
    }
}

impl<'a> Exact<'a> {
    /// Its number, and the atoms and irreducible polynomials that it is a product of, with their powers.
    pub(crate) fn primes(self) -> Option<(Rational, Vec<(Self, Rational)>)> {
        let (algebra, form) = (self.algebra, self.factored().known()?.form());
        let bare = |monomial: Monomial, factors: Monomial| {
            algebra.intern(Form {
                monomial,
                factors,
                ..algebra.plain(Rational::ONE)
            })
        };
        let atoms = form
            .monomial
            .0
            .iter()
            .map(|(atom, exponent)| match algebra.atom(*atom) {
                Atom::Base(prime) => (prime, exponent_value(*exponent)),
                _ => (
                    bare(Monomial::of(*atom, UNIT), Monomial::default()),
                    exponent_value(*exponent),
                ),
            });
        let factors = form.factors.0.iter().map(|(index, power)| {
            (
                bare(Monomial::default(), Monomial::of(*index, 1)),
                (*power).into(),
            )
        });
        Some((form.number.clone(), atoms.chain(factors).collect()))
    }

    /// Its terms, once the numerator is multiplied out and divided by the denominator as far as it goes.
    pub(crate) fn terms(self) -> Option<Vec<Self>> {
        let mut quotient = Vec::new();
        let mut remainder = self;
        while let Some(term) = remainder.leading_quotient() {
            if quotient.len() == MAX_QUOTIENT_TERMS {
                return self.undivided_terms();
            }
            quotient.push(term);
            remainder = remainder - term;
        }

        quotient.extend(remainder.undivided_terms()?);
        Some(quotient)
    }

    /// Each term of the numerator, over the whole denominator.
    fn undivided_terms(self) -> Option<Vec<Self>> {
        if self.is_zero() {
            return Some(Vec::new());
        }
        let form = self.canonical().known()?.form();
        Some(
            form.poly
                .0
                .iter()
                .map(|term| {
                    self.algebra
                        .assemble((*form).clone(), Poly(vec![term.clone()]))
                })
                .collect(),
        )
    }

    /// The first term that long division of the numerator by the denominator gives, if it gives any.
    fn leading_quotient(self) -> Option<Self> {
        let (algebra, form) = (self.algebra, self.canonical().known()?.form());
        if form.factors.is_one() {
            return None;
        }

        let divisor = algebra.expand(algebra.unit.clone(), &form.factors.pow(-1))?;
        let (lead, lead_number) = &divisor.0[0];
        let divides = |monomial: &Monomial| {
            lead.0
                .iter()
                .all(|(atom, exponent)| monomial.exponent(*atom) >= *exponent)
        };
        let (monomial, number) = form
            .poly
            .0
            .iter()
            .find(|term| divides(&term.0.times(&form.monomial)))?;
        Some(
            algebra
                .monomial(monomial.times(&form.monomial).over(lead))
                .scaled(&(&form.number * number / lead_number)),
        )
    }

    /// Its term that is a number.
    pub(crate) fn constant_term(self) -> Rational {
        self.terms()
            .unwrap_or_default()
            .iter()
            .find_map(|term| term.as_number())
            .unwrap_or(Rational::ZERO)
    }

    /// Its number, and what that multiplies.
    pub(crate) fn split_number(self) -> (Rational, Self) {
        let number = self.form().number.clone();
        if number.is_zero() {
            (number, self)
        } else {
            (number.clone(), self.scaled(&(Rational::ONE / number)))
        }
    }

    pub(crate) fn exp(self) -> Self {
        let algebra = self.algebra;
        algebra.remembered((Operation::Exp, self.id, 0), || {
            let of_term = |term: Self| {
                let (number, unit) = term.split_number();
                match (stored_exponent(&number), unit.as_atom()) {
                    (Some(exponent), Some(Atom::Log(prime))) => prime.magnitude_power(exponent),
                    (Some(exponent), _) => algebra.atom_power(Atom::Exp(unit), exponent),
                    (None, _) => algebra.atom_power(
                        Atom::Exp(unit.scaled(&number.clone().abs())),
                        UNIT * number.cmp(&Rational::ZERO) as i32,
                    ),
                }
            };
            self.terms().map_or(algebra.unknown(), |terms| {
                algebra.product(terms.into_iter().map(of_term))
            })
        })
    }

    /// A stored power of a prime's magnitude.
    fn magnitude_power(self, exponent: i32) -> Self {
        let algebra = self.algebra;
        let is_free = |atom: &u32| {
            algebra.tables.borrow().info[*atom as usize]
                .relation
                .is_none()
        };
        match self.as_atom_id().filter(is_free) {
            Some(atom) if self.is_positive() => algebra.monomial(Monomial::of(atom, exponent)),
            _ if exponent % UNIT == 0 => self.abs().powi(exponent / UNIT),
            _ => algebra.atom_power(Atom::Base(self), exponent),
        }
    }

    /// The logarithm of the magnitude.
    pub(crate) fn log(self) -> Self {
        let algebra = self.algebra;
        algebra.remembered((Operation::Log, self.id, 0), || {
            let Some((number, primes)) = self.primes().filter(|_| !self.is_zero()) else {
                return algebra.unknown();
            };
            let above = prime_factors(number.numerator().unsigned_abs()).into_iter();
            let below = prime_factors(number.denominator().clone())
                .into_iter()
                .map(|(prime, count)| (prime, -count));
            let numbers = above
                .chain(below)
                .map(|(prime, count)| (algebra.number(prime), count.into()));
            algebra.sum(
                numbers
                    .chain(primes)
                    .map(|(prime, power)| match prime.as_atom() {
                        Some(Atom::Exp(exponent)) => exponent.scaled(&power),
                        Some(Atom::Call(Func::Sign, _)) => algebra.number(0),
                        _ => algebra.atom_power(Atom::Log(prime), UNIT).scaled(&power),
                    }),
            )
        })
    }

    pub(crate) fn pow(self, exponent: Self) -> Self {
        match (exponent.as_integer(), self.sign()) {
            (Some(whole), _) => self.powi(whole),
            (_, Some(Ordering::Equal)) if exponent.is_positive() => self,
            // The sign of a negative base would be lost in its logarithm.
            (_, None | Some(Ordering::Less))
                if exponent.as_number().is_some_and(|power| power.is_int()) =>
            {
                self.algebra.give_up()
            }
            (_, Some(Ordering::Less)) => self.algebra.unknown(),
            _ => (exponent * self.log()).exp(),
        }
    }

    pub(crate) fn sqrt(self) -> Self {
        self.pow(self.ratio(1, 2))
    }

    pub(crate) fn signum(self) -> Self {
        let algebra = self.algebra;
        if let Some(sign) = self.sign() {
            return algebra.number(sign as i8);
        }
        let Some((number, primes)) = self.primes() else {
            return algebra.unknown();
        };
        let odd = primes
            .into_iter()
            .filter(|(_, power)| power.is_int() && power.numerator() % 2i8 != 0);
        let of_prime = |(prime, _): (Self, Rational)| match (prime.sign(), prime.as_atom()) {
            (Some(sign), _) => algebra.number(sign as i8),
            (_, Some(Atom::Call(Func::Sign, _))) => prime,
            _ => algebra.call_atom(Func::Sign, &[prime]),
        };
        algebra.product(odd.map(of_prime)) * (number.cmp(&Rational::ZERO) as i32)
    }

    pub(crate) fn abs(self) -> Self {
        self * self.signum()
    }

    /// An odd function, with the sign taken out of its argument.
    pub(super) fn odd(self, function: Func) -> Self {
        match self.form().number.cmp(&Rational::ZERO) {
            Ordering::Equal => self,
            Ordering::Less => -self.algebra.call_atom(function, &[-self]),
            Ordering::Greater => self.algebra.call_atom(function, &[self]),
        }
    }

    pub(super) fn prefers_exponentials(self) -> bool {
        let symbols = self.algebra.tables.borrow().exponential.clone();
        self.depends_on_ids(&symbols)
    }

    /// The sine and cosine, circular or hyperbolic, by the addition formulas.
    pub(super) fn sine_and_cosine(self, is_circular: bool) -> [Self; 2] {
        let algebra = self.algebra;
        let has_logs = self
            .atom_ids()
            .iter()
            .any(|atom| matches!(algebra.atom(*atom), Atom::Log(_)));
        if !is_circular && (has_logs || self.prefers_exponentials()) {
            let (growth, decay) = (self.exp(), (-self).exp());
            return [(growth - decay) / 2, (growth + decay) / 2];
        }
        let add = |[s, c]: [Self; 2], [t, d]: [Self; 2]| {
            [
                s * d + c * t,
                if is_circular {
                    c * d - s * t
                } else {
                    c * d + s * t
                },
            ]
        };
        let (zero, one) = (algebra.number(0), algebra.number(1));
        let of_term = |term: Self| {
            let (number, unit) = term.split_number();
            let quarter_turns = (term * 2 / algebra.pi())
                .as_integer()
                .filter(|_| is_circular);
            let (sine, cosine) = if is_circular {
                (Func::Sin, Func::Cos)
            } else {
                (Func::Sinh, Func::Cosh)
            };
            let multiple = algebra
                .number(number.clone().abs())
                .as_integer()
                .filter(|count| *count <= MAX_MULTIPLE && !unit.is_one());
            let angle = if multiple.is_some() {
                unit
            } else {
                unit.scaled(&number.clone().abs())
            };
            let (step, count) = match (quarter_turns, angle.as_atom()) {
                (Some(turns), _) => ([one, zero], turns.abs() % 4),
                (_, Some(Atom::Call(Func::Atan, x))) if is_circular => (
                    [x[0], one].map(|side| side / (x[0].powi(2) + 1).sqrt()),
                    multiple.unwrap_or(1),
                ),
                (_, Some(Atom::Call(Func::Asin, x))) if is_circular => {
                    ([x[0], (-x[0].powi(2) + 1).sqrt()], multiple.unwrap_or(1))
                }
                _ => (
                    [
                        algebra.call_atom(sine, &[angle]),
                        algebra.call_atom(cosine, &[angle]),
                    ],
                    multiple.unwrap_or(1),
                ),
            };
            let [s, c] = (0..count).fold([zero, one], |sum, _| add(sum, step));
            [if number < Rational::ZERO { -s } else { s }, c]
        };
        self.terms().map_or([algebra.unknown(); 2], |terms| {
            terms.into_iter().map(of_term).fold([zero, one], add)
        })
    }
}
