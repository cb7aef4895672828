//! Signs under the assumptions. An answer is a proof that holds almost everywhere; `None` means "unknown".
//!
//! [`zeros`](super::zeros) goes on to rule out the single points at which a value may still vanish.

use std::cmp::Ordering::{self, Greater, Less};
use std::rc::Rc;

use dashu_int::IBig;

use self::Extent::{AlmostEverywhere, Everywhere};
use super::atom::Atom;
use super::form::{Algebra, Exact, Form};
use super::poly::{AtomId, Monomial, Poly, UNIT};
use crate::expr::Func;
use crate::real::{Ball, Field, Rational, Real};
use crate::tape::Tape;

pub(super) type Bounds = [Option<Rational>; 2];

/// Where a sign is claimed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    /// The value may touch zero, as a² and 1 − cos a do.
    AlmostEverywhere,
    Everywhere,
}

/// Polynomials are not rewritten beyond this many terms in search of a sign.
const MAX_TERMS: usize = 400;
const MAX_QUADRATIC_TERMS: usize = 12;
/// A linear form is tried as a sum of this many facts, out of this many that relate several atoms.
const MAX_CHAIN: usize = 3;
const MAX_LINKS: usize = 6;

fn is_linear(poly: &Poly) -> bool {
    poly.0
        .iter()
        .all(|term| matches!(term.0.0.as_slice(), [] | [(_, UNIT)]))
}

fn times(a: Ordering, b: Ordering) -> Ordering {
    (a as i8 * b as i8).cmp(&0)
}

fn sign_within([low, high]: &Bounds) -> Option<Ordering> {
    let is = |bound: &Option<Rational>, sign: Ordering| {
        bound
            .as_ref()
            .is_some_and(|bound| bound.cmp(&Rational::ZERO) != sign.reverse())
    };
    is(low, Greater)
        .then_some(Greater)
        .or(is(high, Less).then_some(Less))
}

impl Algebra {
    /// What is known of a new atom's range.
    pub(super) fn bounds<'a>(&'a self, atom: &Atom<Exact<'a>>) -> Bounds {
        let between =
            |low: Option<i8>, high: Option<i8>| [low.map(Rational::from), high.map(Rational::from)];
        let with_sign = |sign: Option<Ordering>, size: Option<i8>| match sign {
            Some(Greater) => between(Some(0), size),
            Some(Less) => between(size.map(|size| -size), Some(0)),
            _ => between(size.map(|size| -size), size),
        };
        let about_one = |sign: Option<Ordering>| {
            between(
                Some((sign == Some(Greater)).into()),
                (sign == Some(Less)).then_some(1),
            )
        };
        let is_between = |x: Exact<'a>, low: i32, high: i32| {
            (x * 2 - self.pi() * low).is_positive() && (self.pi() * high - x * 2).is_positive()
        };
        let x = atom.arguments().last().copied().unwrap_or(self.unknown());
        match atom {
            Atom::Symbol(_) => [None, None],
            Atom::Constant(constant) => enclosure(constant.value()),
            Atom::Exp(_) => about_one(x.sign()),
            Atom::Base(_) => about_one(x.sign().and_then(|_| (x.abs() - 1).sign())),
            Atom::Log(_) => with_sign(x.sign().and_then(|_| (x.abs() - 1).sign()), None),
            Atom::Call(function, arguments) => match function {
                Func::Sin => with_sign(is_between(x, 0, 2).then_some(Greater), Some(1)),
                Func::Cos => with_sign(is_between(x, -1, 1).then_some(Greater), Some(1)),
                Func::Cosh => between(Some(1), None),
                Func::Erf => with_sign(x.sign(), Some(1)),
                Func::Sinh | Func::Asin | Func::Atan | Func::Asinh | Func::Atanh => {
                    with_sign(x.sign(), None)
                }
                Func::Acos | Func::Acosh | Func::BesselK => between(Some(0), None),
                Func::GammaP | Func::BetaInc => between(Some(0), Some(1)),
                Func::Gamma if x.is_positive() => between(Some(0), None),
                Func::Zeta if (x - 1).is_positive() => between(Some(1), None),
                Func::BesselI
                    if arguments[0].is_zero()
                        || (x.is_positive() && (arguments[0] + 1).is_positive()) =>
                {
                    between(Some(0), None)
                }
                Func::Polygamma if x.is_positive() && !arguments[0].is_zero() => with_sign(
                    arguments[0]
                        .as_integer()
                        .map(|order| if order % 2 == 1 { Greater } else { Less }),
                    None,
                ),
                _ => [None, None],
            },
        }
    }

    /// Assumes that `value` is not zero.
    pub(crate) fn assume_non_zero(&self, value: Exact<'_>) {
        let primes = value.primes().into_iter().flat_map(|(_, primes)| primes);
        let ids = primes.map(|(prime, _)| prime.id);
        self.tables.borrow_mut().non_zero.extend(ids);
    }

    /// Assumes that `value` is positive. A bound on one atom narrows its range.
    pub(crate) fn assume(&self, value: Exact<'_>) {
        let Some((number, primes)) = value.primes() else {
            return;
        };
        self.tables
            .borrow_mut()
            .non_zero
            .extend(primes.iter().map(|(prime, _)| prime.id));
        if value.sign().is_some() {
            return;
        }

        let odd = primes
            .into_iter()
            .filter(|(_, power)| power.is_int() && power.numerator() % 2i8 != 0)
            .map(|(prime, _)| prime);
        let (signed, open): (Vec<_>, Vec<_>) = odd.partition(|prime| prime.sign().is_some());
        let sign = signed
            .iter()
            .filter_map(|prime| prime.sign())
            .fold(number.cmp(&Rational::ZERO), times);
        let [prime] = open.as_slice() else { return };
        let form = prime.canonical().form();
        let fact = Poly(
            form.poly
                .scaled(&form.monomial, &(sign as i8).into())
                .collect(),
        );
        let enclosed = self.linear_bound(&fact).or_else(|| self.sign_bound(&fact));
        let mut tables = self.tables.borrow_mut();
        if let Some((atom, side, bound)) = enclosed {
            let slot = &mut tables.info[atom as usize].bounds[side];
            if slot
                .as_ref()
                .is_none_or(|old| (bound > *old) == (side == 0))
            {
                *slot = Some(bound);
            }
        }
        tables.facts.push(fact);
        tables.signs.retain(|_, sign| sign.is_some());
    }

    /// The atom, the side and the bound, if `fact` is a multiple of one atom plus a constant.
    fn linear_bound(&self, fact: &Poly) -> Option<(AtomId, usize, Rational)> {
        let is_constant = |monomial: &Monomial| self.monomial(monomial.clone()).is_constant();
        let (constant, varying): (Vec<_>, Vec<_>) = fact
            .0
            .iter()
            .cloned()
            .partition(|term| is_constant(&term.0));
        let [(monomial, slope)] = varying.as_slice() else {
            return None;
        };
        let [(atom, UNIT)] = monomial.0.as_slice() else {
            return None;
        };
        let (side, bound) = (
            usize::from(*slope < IBig::ZERO),
            -self.polynomial(Poly(constant)) / self.number(slope.clone()),
        );
        Some((
            *atom,
            side,
            bound
                .as_number()
                .or_else(|| enclosure(bound.ball()?)[side].clone())?,
        ))
    }

    /// A bound of zero, if `fact` is a multiple of one atom of unknown sign less something positive.
    fn sign_bound(&self, fact: &Poly) -> Option<(AtomId, usize, Rational)> {
        fact.0.iter().take(8).find_map(|term| {
            let [(atom, UNIT)] = term.0.0.as_slice() else {
                return None;
            };
            let rest = Poly(
                fact.0
                    .iter()
                    .filter(|other| *other != term)
                    .cloned()
                    .collect(),
            );
            let is_bounded = self.atom_sign(*atom).is_none()
                && self.sign_by_ranges(&rest, AlmostEverywhere) == Some(Less);
            is_bounded.then(|| {
                (
                    *atom,
                    usize::from(Poly::is_negative_term(term)),
                    Rational::ZERO,
                )
            })
        })
    }

    fn atom_bounds(&self, atom: AtomId, extent: Extent) -> Bounds {
        let bounds = self.tables.borrow().info[atom as usize].bounds.clone();
        if extent == Everywhere {
            self.unreached(atom, bounds)
        } else {
            bounds
        }
    }

    fn monomial_sign(
        &self,
        monomial: &Monomial,
        sign_of: impl Fn(AtomId) -> Option<Ordering>,
    ) -> Option<Ordering> {
        let mut odd = monomial
            .0
            .iter()
            .filter(|power| power.1 % UNIT == 0 && power.1 % (2 * UNIT) != 0);
        odd.try_fold(Greater, |sign, power| Some(times(sign, sign_of(power.0)?)))
    }

    fn atom_sign(&self, atom: AtomId) -> Option<Ordering> {
        sign_within(&self.tables.borrow().info[atom as usize].bounds)
    }

    /// The sign that all terms share.
    fn common_sign(
        &self,
        poly: &Poly,
        extent: Extent,
        sign_of: impl Fn(AtomId) -> Option<Ordering>,
    ) -> Option<Ordering> {
        let never_vanishes =
            |monomial: &Monomial| monomial.0.iter().all(|power| sign_of(power.0).is_some());
        if extent == Everywhere && !poly.0.iter().any(|term| never_vanishes(&term.0)) {
            return None;
        }

        let mut signs = poly.0.iter().map(|term| {
            Some(times(
                term.1.cmp(&IBig::ZERO),
                self.monomial_sign(&term.0, &sign_of)?,
            ))
        });
        let first = signs.next().unwrap_or(Some(Ordering::Equal))?;
        signs.all(|sign| sign == Some(first)).then_some(first)
    }

    /// Maps each bounded atom's range onto (0, ∞), where terms of one sign are a proof.
    fn sign_by_ranges(&self, poly: &Poly, extent: Extent) -> Option<Ordering> {
        let atom_sign = |atom: AtomId| match extent {
            AlmostEverywhere => self.atom_sign(atom),
            Everywhere => sign_within(&self.atom_bounds(atom, extent)),
        };
        if let Some(sign) = self.common_sign(poly, extent, atom_sign) {
            return Some(sign);
        }
        let (mut mapped, mut positive) = (poly.clone(), Vec::new());
        for (atom, degree) in poly.degrees().0 {
            let bounds = self.atom_bounds(atom, extent);
            let step = poly.step(atom);
            let is_unmoved_by_roots = bounds
                .iter()
                .flatten()
                .all(|bound| bound.is_zero() || bound.is_one());
            if (step != UNIT && !is_unmoved_by_roots)
                || degree / step > 24
                || mapped.len() > MAX_TERMS
                || !self.spend(mapped.len())
            {
                continue;
            }
            let line = |constant: IBig, slope: IBig| {
                Poly::binomial(constant, slope, Monomial::of(atom, step))
            };
            let (top, bottom) = match bounds.map(|bound| {
                bound.map(|bound| {
                    (
                        bound.numerator().clone(),
                        IBig::from(bound.denominator().clone()),
                    )
                })
            }) {
                [Some((low, _)), None] if low.is_zero() => continue,
                [Some((low, scale)), None] => (line(low, IBig::ONE), line(scale, IBig::ZERO)),
                [None, Some((high, scale))] => (line(high, IBig::NEG_ONE), line(scale, IBig::ZERO)),
                [Some((low, a)), Some((high, b))] => (line(low, high), line(a, b)),
                [None, None] => continue,
            };
            mapped = mapped.compose(atom, step, &top, &bottom);
            positive.push(atom);
        }
        self.common_sign(&mapped, extent, |atom| {
            if positive.contains(&atom) {
                Some(Greater)
            } else {
                atom_sign(atom)
            }
        })
    }

    /// Tries `poly` as a multiple of `fact` plus a part of the same sign, which `sign_of` finds.
    fn sign_by_fact(
        &self,
        poly: &Poly,
        fact: &Poly,
        sign_of: &dyn Fn(&Poly) -> Option<Ordering>,
    ) -> Option<Ordering> {
        let shared = fact
            .0
            .iter()
            .filter_map(|term| Some((term, poly.0.iter().find(|own| own.0 == term.0)?)));
        shared.take(3).find_map(|(term, own)| {
            let sign = times(term.1.cmp(&IBig::ZERO), own.1.cmp(&IBig::ZERO));
            let size = dashu_base::Abs::abs(term.1.clone());
            let rest = Poly::default()
                .plus(size, poly)
                .plus(-&own.1 * term.1.signum(), fact);
            sign_of(&rest)
                .filter(|rest| *rest != sign.reverse())
                .map(|_| sign)
        })
    }

    /// Tries `poly` as a sum of multiples of `facts`, at most `length` of them, as c − a is of b − a and c − b.
    fn sign_by_chain(&self, poly: &Poly, facts: &[&Poly], length: usize) -> Option<Ordering> {
        let shorter = length.checked_sub(1)?;
        facts.iter().enumerate().find_map(|(place, fact)| {
            let sign_of = |rest: &Poly| {
                self.sign_by_ranges(rest, AlmostEverywhere)
                    .or_else(|| self.sign_by_chain(rest, &facts[place + 1..], shorter))
            };
            self.sign_by_fact(poly, fact, &sign_of)
        })
    }

    /// The facts are strict, so this sign holds everywhere.
    fn sign_by_facts(&self, poly: &Poly) -> Option<Ordering> {
        let facts = self.tables.borrow().facts.clone();
        let sums: Vec<&Poly> = facts.iter().filter(|fact| fact.len() > 1).collect();
        let by_one = self.sign_by_chain(poly, &sums, 1);
        if by_one.is_some() || !is_linear(poly) {
            return by_one;
        }

        let relates_atoms = |fact: &&Poly| is_linear(fact) && fact.degrees().0.len() > 1;
        let links: Vec<&Poly> = sums
            .into_iter()
            .filter(relates_atoms)
            .take(MAX_LINKS)
            .collect();
        if links.len() > 1 {
            self.sign_by_chain(poly, &links, MAX_CHAIN)
        } else {
            None
        }
    }

    /// A quadratic in an atom keeps its sign if it has no real root, as (x − m)² + s² does once multiplied out.
    fn sign_by_discriminant(&self, poly: &Poly, extent: Extent) -> Option<Ordering> {
        if !(3..=MAX_QUADRATIC_TERMS).contains(&poly.len()) {
            return None;
        }
        let is_quadratic = |(atom, degree): &(AtomId, i32)| {
            *degree == 2 * UNIT && poly.step(*atom) == UNIT && self.atom_sign(*atom).is_none()
        };
        let (atom, _) = poly.degrees().0.into_iter().find(is_quadratic)?;
        let [(lowest, constant), (_, linear), (_, square)] =
            <[_; 3]>::try_from(poly.collect(|own| own == atom)).ok()?;
        let sign = self
            .sign_by_ranges(&square, extent)
            .filter(|_| lowest.is_one())?;
        let discriminant = linear.times(&linear).plus(-4, &square.times(&constant));
        (self.spend(discriminant.len()) && self.sign_by_ranges(&discriminant, extent) == Some(Less))
            .then_some(sign)
    }

    /// Whether `weak` is surely positive wherever `strong` is.
    pub(crate) fn implies(&self, strong: Exact<'_>, weak: Exact<'_>) -> bool {
        let [strong, weak] = [strong.canonical().form(), weak.canonical().form()];
        let terms = |form: &Form| {
            Poly(
                form.poly
                    .scaled(&form.monomial, form.number.numerator())
                    .collect(),
            )
        };
        strong.factors.is_one()
            && weak.factors.is_one()
            && self.sign_by_chain(&terms(&weak), &[&terms(&strong)], 1) == Some(Greater)
    }

    pub(super) fn prove_sign(&self, poly: &Poly, extent: Extent) -> Option<Ordering> {
        let is_constant = poly.degrees().0.iter().all(|power| {
            self.tables.borrow().info[power.0 as usize]
                .symbols
                .is_empty()
        });
        self.sign_by_ranges(poly, extent)
            .or_else(|| match is_constant {
                true => self.polynomial(poly.clone()).ball()?.sign(),
                false => self
                    .sign_by_facts(poly)
                    .or_else(|| self.sign_by_discriminant(poly, extent)),
            })
    }

    pub(super) fn poly_sign(&self, poly: &Rc<Poly>) -> Option<Ordering> {
        if let Some(known) = self.tables.borrow().signs.get(poly) {
            return *known;
        }
        let sign = self.prove_sign(poly, AlmostEverywhere);
        if !self.work.was_stopped() {
            self.tables.borrow_mut().signs.insert(poly.clone(), sign);
        }
        sign
    }
}

/// Short rationals on either side of a number.
fn enclosure(value: Ball) -> Bounds {
    [-1.0, 1.0].map(|side| {
        Rational::try_from(((value.mid() + side * value.radius()) * 1024.0).round() + side)
            .ok()
            .map(|bound| bound / Rational::from(1024))
    })
}

impl Exact<'_> {
    /// The value of a constant.
    fn ball(self) -> Option<Ball> {
        Some(Tape::compile(&[self.to_plain_expr()?], &[]).eval::<Ball>(&[])[0])
            .filter(Ball::is_valid)
    }

    pub(crate) fn sign(self) -> Option<Ordering> {
        let (algebra, form) = (self.algebra, self.known()?.form());
        if self.is_zero() {
            return Some(Ordering::Equal);
        }
        let own = if form.poly.is_one() {
            Some(Greater)
        } else {
            algebra.poly_sign(&form.poly)
        };
        let Some(own) = own else {
            return (form.poly.len() <= 40)
                .then(|| self.factored().known()?.sign())
                .flatten();
        };
        let atoms = algebra.monomial_sign(&form.monomial, |atom| {
            let is_constant = algebra.tables.borrow().info[atom as usize]
                .symbols
                .is_empty();
            algebra.atom_sign(atom).or_else(|| {
                is_constant
                    .then(|| algebra.monomial(Monomial::of(atom, UNIT)).ball()?.sign())
                    .flatten()
            })
        });
        let mut odd = form.factors.0.iter().filter(|power| power.1 % 2 != 0);
        let start = times(times(own, atoms?), form.number.cmp(&Rational::ZERO));
        odd.try_fold(start, |sign, power| {
            Some(times(sign, algebra.poly_sign(&algebra.factor(power.0))?))
        })
    }

    pub(crate) fn is_positive(self) -> bool {
        self.sign() == Some(Greater)
    }
}
