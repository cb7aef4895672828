//! From the normal form to the shortest tree found among its factored, collected and partial-fraction forms.

use std::cell::{Cell, RefCell};
use std::cmp::Ordering;

use dashu_base::Abs;
use rustc_hash::FxHashMap;

use super::atom::Atom;
use super::elementary::exponent_value;
use super::form::{Algebra, Exact, Form, Id};
use super::poly::{AtomId, Monomial, Poly, UNIT};
use crate::expr::{Expr, Func, Node, rational};
use crate::real::{Field, Rational};

/// How many terms the search may look at for one formula.
const EFFORT: i64 = 600;
/// And for all the formulas of one algebra. After that they are only factored, if they are small.
const TOTAL_EFFORT: i64 = 6000;
const BUDGET: i64 = 400_000;
const PLAIN_BUDGET: i64 = 4_000_000;
/// The most nodes of one formula. Nested functions can double it at each level, as tanh = sinh/cosh does.
const MAX_SIZE: usize = 100_000;
/// Longer sums are written out as they are.
const MAX_SEARCHED_TERMS: usize = 160;

impl Exact<'_> {
    /// `None` if it is unknown, or needs a function that the language does not have.
    pub(crate) fn to_expr(self) -> Option<Expr> {
        let searched = self
            .algebra
            .afresh(BUDGET, || Writer::new(self.algebra, EFFORT).value(self));
        searched.or_else(|| self.to_plain_expr())
    }

    pub(crate) fn to_plain_expr(self) -> Option<Expr> {
        let algebra = self.known()?.algebra;
        algebra.afresh(PLAIN_BUDGET, || {
            algebra.attempt(PLAIN_BUDGET, || Writer::new(algebra, 0).value(self))
        })
    }
}

/// One factor of a product that is being written.
#[derive(Clone, Copy)]
struct Power<'a> {
    base: Exact<'a>,
    exponent: Exact<'a>,
    /// Whether it is the magnitude of the base that is raised.
    of_magnitude: bool,
}

struct Writer<'a> {
    algebra: &'a Algebra,
    effort: Cell<i64>,
    searches: bool,
    /// What was written with no search, and so is not kept in the algebra.
    plain: RefCell<FxHashMap<Id, Expr>>,
}

fn shortest(first: Expr, others: impl IntoIterator<Item = Option<Expr>>) -> Expr {
    others.into_iter().flatten().fold(first, |best, other| {
        if other.length() < best.length() {
            other
        } else {
            best
        }
    })
}

fn is_reciprocal(factor: &Expr) -> bool {
    matches!(factor.node(), Node::Power([_, exponent]) if exponent.looks_negative())
}

/// A sum that starts with a positive term, if it has one.
fn tidy_sum(terms: Vec<Expr>) -> Expr {
    let mut terms = Expr::sum(terms).terms().to_vec();
    if let Some(first) = terms.iter().position(|term| !term.looks_negative()) {
        terms[..=first].rotate_right(1);
    }
    Expr::sum(terms)
}

impl<'a> Writer<'a> {
    fn new(algebra: &'a Algebra, effort: i64) -> Self {
        Self {
            algebra,
            effort: Cell::new(effort),
            searches: effort > 0,
            plain: RefCell::default(),
        }
    }

    /// What `write` gives, once for each key, unless that is too large.
    fn remembered(&self, key: Id, write: impl FnOnce() -> Option<Expr>) -> Option<Expr> {
        let known = self.algebra.tables.borrow().shown.get(&key).cloned();
        if let Some(known) = known.or_else(|| self.plain.borrow().get(&key).cloned()) {
            return Some(known);
        }

        let written = write()?;
        if written.size() > MAX_SIZE {
            self.algebra.give_up();
            return None;
        }
        if self.searches {
            self.algebra
                .tables
                .borrow_mut()
                .shown
                .insert(key, written.clone());
        } else {
            self.plain.borrow_mut().insert(key, written.clone());
        }
        Some(written)
    }

    fn may_search(&self, terms: usize) -> bool {
        let may_search = self.searches
            && terms <= MAX_SEARCHED_TERMS
            && self.has_effort()
            && self.effort.replace(self.effort.get() - terms as i64) > 0;
        self.algebra.tables.borrow_mut().searched += if may_search { terms as i64 } else { 0 };
        may_search
    }

    fn has_effort(&self) -> bool {
        self.algebra.tables.borrow().searched < TOTAL_EFFORT
    }

    fn value(&self, value: Exact<'a>) -> Option<Expr> {
        if let Some(number) = value.known()?.as_number() {
            return Some(Expr::number(number));
        }
        self.remembered(value.id, || self.shortest_form(value))
    }

    fn shortest_form(&self, value: Exact<'a>) -> Option<Expr> {
        let form = value.form();
        let has_denominator = form.factors.has_negative() || form.monomial.has_negative();
        let mut best = shortest(
            self.product(value)?,
            [self.searches.then(|| self.absorbed(value)).flatten()],
        );
        if has_denominator
            && form.poly.len() + form.factors.0.iter().filter(|power| power.1 > 0).count() > 1
            && best.length() > 7
        {
            let splits = if self.may_search(value.weight()) {
                self.splits(value)
            } else {
                Vec::new()
            };
            best = shortest(best, splits.iter().map(|parts| self.sum(parts)));
        }
        Some(best)
    }

    /// With its exponential factor taken into a short sum of exponentials, as in 1 + exp(−(x − 5)²).
    fn absorbed(&self, value: Exact<'a>) -> Option<Expr> {
        let has_exponential = |own: Exact<'a>| {
            own.atom_ids()
                .iter()
                .any(|atom| matches!(self.algebra.atom(*atom), Atom::Exp(_)))
        };
        let (_, powers, exponential) = has_exponential(value).then(|| self.powers(value))??;
        let is_short_sum = |power: &&Power<'a>| {
            !power.of_magnitude
                && (2..=3).contains(&power.base.weight())
                && has_exponential(power.base)
        };
        let power = powers
            .iter()
            .find(is_short_sum)
            .filter(|_| exponential.weight() > 1)?;
        let (exponent, share) = (
            power.exponent.as_number()?,
            (exponential / power.exponent).exp(),
        );
        let terms: Vec<Exact<'a>> = power
            .base
            .terms()?
            .into_iter()
            .map(|term| term * share)
            .collect();
        let rest = (value / power.base.pow(power.exponent) / exponential.exp()).known()?;
        Some(self.product(rest)? * self.sum(&terms)?.pow(Expr::number(exponent)))
    }

    fn sum(&self, parts: &[Exact<'a>]) -> Option<Expr> {
        parts
            .iter()
            .map(|part| self.value(*part))
            .collect::<Option<_>>()
            .map(tidy_sum)
    }

    /// Ways to write a fraction as a sum of simpler ones.
    fn splits(&self, value: Exact<'a>) -> Vec<Vec<Exact<'a>>> {
        let algebra = self.algebra;
        let Some(form) = algebra
            .within(2000, || value.canonical().known())
            .map(Exact::form)
        else {
            return Vec::new();
        };
        let below = algebra
            .intern(Form {
                factors: form.factors.clone(),
                ..algebra.plain(Rational::ONE)
            })
            .atom_ids();
        let is_function =
            |atom: AtomId| !below.contains(&atom) && !matches!(algebra.atom(atom), Atom::Symbol(_));
        let groups = form.poly.collect(is_function).into_iter().rev();
        let parts: Vec<Exact<'a>> = groups
            .map(|(monomial, rest)| {
                algebra.assemble((*form).clone(), rest) * algebra.monomial(monomial)
            })
            .collect();
        match parts.as_slice() {
            [] | [_] => {
                let constant = form
                    .factors
                    .is_one()
                    .then(|| algebra.number(value.constant_term()))
                    .filter(|own| !own.is_zero());
                let apart = self
                    .leading_pole(value)
                    .map(|pole| vec![pole, value - pole]);
                apart
                    .into_iter()
                    .chain(constant.map(|constant| vec![value - constant, constant]))
                    .collect()
            }
            _ if form.factors.is_one()
                && parts.iter().all(|part| part.form().monomial.has_negative()) =>
            {
                Vec::new()
            }
            [_, _] => vec![parts],
            [.., last] => vec![vec![value - *last, *last], parts],
        }
    }

    /// The most singular term at a simple factor of the denominator, if taking it away simplifies.
    fn leading_pole(&self, value: Exact<'a>) -> Option<Exact<'a>> {
        let (algebra, form) = (self.algebra, value.form());
        let atoms = form
            .monomial
            .0
            .iter()
            .filter(|power| power.1 < 0 && power.1 % UNIT == 0);
        let atoms = atoms
            .map(|(atom, exponent)| (algebra.monomial(Monomial::of(*atom, UNIT)), exponent / UNIT));
        let factors = form
            .factors
            .0
            .iter()
            .filter(|power| power.1 < 0)
            .map(|(index, power)| {
                (
                    algebra.polynomial((*algebra.factor(*index)).clone()),
                    *power,
                )
            });
        let symbols = value
            .atom_ids()
            .into_iter()
            .map(|atom| algebra.monomial(Monomial::of(atom, UNIT)));
        let (symbols, functions): (Vec<_>, Vec<_>) =
            symbols.partition(|atom| matches!(atom.as_atom(), Some(Atom::Symbol(_))));
        atoms.chain(factors).take(3).find_map(|(prime, power)| {
            let free = symbols.iter().filter(|symbol| {
                prime.depends_on(&[**symbol])
                    && !functions.iter().any(|atom| atom.depends_on(&[**symbol]))
            });
            let (symbol, line) = free
                .filter_map(|symbol| Some((*symbol, prime.coefficients(*symbol)?)))
                .find(|(_, line)| line.len() == 2)?;
            let residue = algebra
                .within(5000, || {
                    (value * prime.powi(-power)).at(symbol, -line[0] / line[1])
                })
                .known()?;
            let is_simple = residue.weight() <= 3
                && !residue.is_zero()
                && !residue.form().factors.has_negative();
            // The two parts must not share a pole that the whole lacks.
            let is_harmless = |(atom, exponent): &(AtomId, i32)| {
                *exponent > 0
                    || form.monomial.exponent(*atom) < 0
                    || algebra.atom_is_nowhere_zero(*atom)
            };
            (is_simple && residue.form().monomial.0.iter().all(is_harmless))
                .then(|| residue * prime.powi(power))
        })
    }

    /// An atom or a polynomial.
    fn prime(&self, prime: Exact<'a>) -> Option<Expr> {
        let call = |function: Func, arguments: &[Exact<'a>]| {
            let arguments = arguments
                .iter()
                .map(|argument| self.value(*argument))
                .collect::<Option<Vec<_>>>()?;
            (!function.is_internal()).then(|| Expr::call(function, arguments))
        };
        match prime.as_atom() {
            Some(Atom::Symbol(name)) => Some(Expr::symbol(&name)),
            Some(Atom::Constant(constant)) => Some(Expr::constant(constant)),
            Some(Atom::Call(function, arguments)) => call(function, &arguments),
            Some(Atom::Log(inner)) => match (inner.as_atom(), inner.sign()) {
                (Some(Atom::Call(Func::Gamma, arguments)), _) => call(Func::Lgamma, &arguments),
                (_, Some(_)) => call(Func::Log, &[inner.abs()]),
                _ => Some(self.value(inner)?.apply(Func::Abs).log()),
            },
            _ if let Some(number) = prime.as_number() => Some(Expr::number(number)),
            _ => {
                let expanded = prime.canonical().known()?;
                let form = expanded.form();
                self.remembered(!expanded.id, || {
                    self.polynomial(&Poly(
                        form.poly
                            .scaled(&form.monomial, form.number.numerator())
                            .collect(),
                    ))
                })
            }
        }
    }

    fn polynomial(&self, poly: &Poly) -> Option<Expr> {
        let algebra = self.algebra;
        let mut terms: Vec<_> = poly.0.iter().collect();
        let degree = |monomial: &Monomial| {
            monomial
                .0
                .iter()
                .map(|power| i64::from(power.1))
                .sum::<i64>()
        };
        terms.sort_by_key(|term| -degree(&term.0));
        let written = terms.into_iter().map(|(monomial, number)| {
            self.monomial(monomial)
                .map(|expr| expr * Expr::number(number.clone().into()))
        });
        let expanded = tidy_sum(written.collect::<Option<_>>()?);
        if poly.len() < 3 || !self.may_search(poly.len()) {
            return Some(shortest(
                expanded,
                [self.searches.then(|| self.with_sines(poly)).flatten()],
            ));
        }
        let count = |atom: AtomId| {
            poly.0
                .iter()
                .filter(|term| term.0.exponent(atom) != 0)
                .count()
        };
        let mut atoms: Vec<AtomId> = poly.degrees().0.iter().map(|power| power.0).collect();
        // Functions go outside, as in a textbook, and then the commonest atoms.
        atoms.sort_by_key(|atom| {
            (
                matches!(algebra.atom(*atom), Atom::Symbol(_)),
                std::cmp::Reverse(count(*atom)),
            )
        });
        let collected = atoms.into_iter().filter_map(|atom| {
            let groups = poly.collect(|other| other == atom);
            let parts = groups.iter().rev().map(|(power, rest)| {
                algebra.polynomial(rest.clone()) * algebra.monomial(power.clone())
            });
            (groups.len() > 1 && groups.len() < poly.len())
                .then(|| self.sum(&parts.collect::<Vec<_>>()))
        });
        let tries = if poly.len() <= 6 { 3 } else { 1 };
        Some(shortest(
            expanded,
            collected.take(tries).chain([self.with_sines(poly)]),
        ))
    }

    fn monomial(&self, monomial: &Monomial) -> Option<Expr> {
        let simple = monomial
            .0
            .iter()
            .map(|(atom, exponent)| match self.algebra.atom(*atom) {
                Atom::Symbol(name) => {
                    Some(Expr::symbol(&name).pow(Expr::number(exponent_value(*exponent))))
                }
                _ => None,
            });
        let bare = || {
            self.algebra.intern(Form {
                monomial: monomial.clone(),
                ..self.algebra.plain(Rational::ONE)
            })
        };
        simple
            .collect::<Option<Vec<_>>>()
            .map(Expr::product)
            .or_else(|| self.product(bare()))
    }

    /// The polynomial with 1 − sin² for cos², and 1 + sinh² for cosh², where that has fewer terms.
    fn with_sines(&self, poly: &Poly) -> Option<Expr> {
        let mut best = poly.clone();
        for (atom, degree) in poly.degrees().0 {
            if let (Atom::Call(cosine @ (Func::Cos | Func::Cosh), angle), true) =
                (self.algebra.atom(atom), degree >= 2 * UNIT)
            {
                let (sine, sign) = if cosine == Func::Cos {
                    (Func::Sin, -1)
                } else {
                    (Func::Sinh, 1)
                };
                let square = Poly::binomial(
                    1,
                    sign,
                    Monomial::of(self.algebra.atom_id(Atom::Call(sine, angle))?, 2 * UNIT),
                );
                best = Some(best.compose(atom, 2 * UNIT, &square, &Poly::one()))
                    .filter(|other| other.len() < best.len())
                    .unwrap_or(best);
            }
        }
        let term = |(monomial, number): &(Monomial, dashu_int::IBig)| {
            Some(self.monomial(monomial)? * Expr::number(number.clone().into()))
        };
        (best.len() < poly.len())
            .then(|| best.0.iter().map(term).collect::<Option<_>>().map(tidy_sum))
            .flatten()
    }

    /// The number, the powers and the argument of the exponential that `value` is a product of.
    fn powers(&self, value: Exact<'a>) -> Option<(Rational, Vec<Power<'a>>, Exact<'a>)> {
        let (algebra, form) = (self.algebra, value.form());
        let is_factored = self.searches
            && form.poly.len()
                <= if self.has_effort() {
                    MAX_SEARCHED_TERMS
                } else {
                    8
                };
        let rest = if is_factored {
            value
        } else {
            algebra.intern(Form {
                poly: algebra.unit.clone(),
                ..(*form).clone()
            })
        };
        let (mut number, mut primes) = rest.primes()?;
        if !is_factored && !form.poly.is_one() {
            primes.push((
                algebra.intern(Form {
                    poly: form.poly.clone(),
                    ..algebra.plain(Rational::ONE)
                }),
                Rational::ONE,
            ));
        }
        let (mut powers, mut exponential): (Vec<Power<'a>>, _) = (Vec::new(), algebra.number(0));
        for (prime, power) in primes {
            let mut next = Power {
                base: prime,
                exponent: algebra.number(power.clone()),
                of_magnitude: !power.is_int(),
            };
            if let Some(Atom::Exp(term)) = prime.as_atom() {
                let logs = term
                    .form()
                    .monomial
                    .0
                    .iter()
                    .filter_map(|power| match algebra.atom(power.0) {
                        Atom::Log(base) => Some((base, power.1)),
                        _ => None,
                    })
                    .collect::<Vec<_>>();
                let [(base, UNIT)] = logs.as_slice() else {
                    exponential = exponential + term.scaled(&power);
                    continue;
                };
                next = Power {
                    base: *base,
                    exponent: term.scaled(&power) / base.log(),
                    of_magnitude: true,
                };
            }
            let sign = if self.searches || next.of_magnitude {
                next.base.sign()
            } else {
                None
            };
            let is_odd = next
                .exponent
                .as_integer()
                .is_some_and(|whole| whole % 2 != 0);
            if sign == Some(Ordering::Less) && next.base.as_atom().is_none_or(|_| next.of_magnitude)
            {
                next.base = -next.base;
                number = if is_odd && !next.of_magnitude {
                    -number
                } else {
                    number
                };
            }
            next.base = next.base.canonical();
            next.of_magnitude &= sign.is_none();
            match powers
                .iter_mut()
                .find(|other| other.base == next.base && other.of_magnitude == next.of_magnitude)
            {
                Some(other) => other.exponent = other.exponent + next.exponent,
                None => powers.push(next),
            }
        }
        Some((number, powers, exponential))
    }

    /// Joins (a − b)(a + b) into a² − b², and that into a sine where it is one.
    fn join_conjugates(&self, powers: &mut Vec<Power<'a>>) {
        let pairs = (0..powers.len()).flat_map(|i| (0..i).map(move |j| (i, j)));
        let joined = pairs.into_iter().find_map(|(i, j)| {
            let (a, b) = (powers[i], powers[j]);
            let are_alike = a.exponent == b.exponent
                && a.of_magnitude == b.of_magnitude
                && a.base.weight() == 2
                && b.base.weight() == 2;
            let product = are_alike
                .then(|| (a.base * b.base).canonical())
                .filter(|product| product.weight() == 2)?;
            Some((i, j, product))
        });
        let Some((i, j, product)) = joined else {
            return;
        };
        let mut power = Power {
            base: product,
            ..powers.remove(i)
        };
        powers.remove(j);
        if let [atom] = product.atom_ids().as_slice()
            && let Atom::Call(cosine @ (Func::Cos | Func::Cosh), angle) = self.algebra.atom(*atom)
            && let sine = self.algebra.call_atom(
                if cosine == Func::Cos {
                    Func::Sin
                } else {
                    Func::Sinh
                },
                &angle,
            )
            && product.equals(sine.powi(2))
        {
            let exponent = power.exponent * 2;
            let is_even = exponent.as_integer().is_some_and(|whole| whole % 2 == 0);
            power = Power {
                base: sine,
                exponent,
                of_magnitude: !is_even && !sine.is_positive(),
            };
        }
        match powers
            .iter_mut()
            .find(|other| other.base == power.base && other.of_magnitude == power.of_magnitude)
        {
            Some(other) => other.exponent = other.exponent + power.exponent,
            None => powers.insert(j, power),
        }
        self.join_conjugates(powers);
    }

    fn product(&self, value: Exact<'a>) -> Option<Expr> {
        let (mut number, mut powers, exponential) = self.powers(value)?;
        if self.searches {
            self.join_conjugates(&mut powers);
        }
        let can_flip = |power: &&mut Power<'a>| {
            let form = power.base.form();
            let is_mixed = form.poly.0.iter().any(Poly::is_negative_term);
            is_mixed
                && !power.of_magnitude
                && power
                    .exponent
                    .as_integer()
                    .is_some_and(|whole| whole % 2 == 1)
                && power.base.sign().is_none()
        };
        if number < Rational::ZERO
            && self.searches
            && let Some(power) = powers.iter_mut().find(can_flip)
        {
            (power.base, number) = (-power.base, -number);
        }
        powers.sort_by_key(|power| match power.base.as_atom() {
            _ if power.base.as_number().is_some() => 0,
            Some(Atom::Constant(_)) => 1,
            Some(Atom::Symbol(_)) => 2,
            None => 3,
            Some(_) => 4,
        });
        // Bases that share a root or a symbolic exponent go under it together.
        let mut groups: Vec<(Exact<'a>, Vec<Expr>)> = Vec::new();
        for mut power in powers {
            if let (Some(prime), Some(exponent)) =
                (power.base.as_number(), power.exponent.as_number())
                && (number.denominator() % dashu_base::UnsignedAbs::unsigned_abs(prime.numerator()))
                    .is_zero()
            {
                (number, power.exponent) = (
                    number * prime,
                    self.algebra.number(exponent - Rational::ONE),
                );
            }
            let base = self.prime(power.base)?;
            let base = if power.of_magnitude {
                base.apply(Func::Abs)
            } else {
                base
            };
            let is_shared = power
                .exponent
                .as_number()
                .is_none_or(|exponent| exponent.abs() == rational(1, 2));
            let is_opposite =
                |other: Exact<'a>| other == -power.exponent && other.as_number().is_none();
            match groups
                .iter_mut()
                .find(|group| is_shared && (group.0 == power.exponent || is_opposite(group.0)))
            {
                Some(group) => group.1.push(if group.0 == power.exponent {
                    base
                } else {
                    base.pow(-1)
                }),
                None => groups.push((power.exponent, vec![base])),
            }
        }
        let written = groups.into_iter().map(|(exponent, bases)| {
            let (is_ratio, exponent) = (bases.len() > 1, self.value(exponent)?);
            let base = Expr::product(bases);
            let is_upside_down =
                is_ratio && exponent.looks_negative() && base.factors().iter().any(is_reciprocal);
            Some(if is_upside_down {
                base.pow(-1).pow(-exponent)
            } else {
                base.pow(exponent)
            })
        });
        let factors: Vec<Expr> = written.collect::<Option<_>>()?;
        let product = Expr::product([
            Expr::number(number),
            Expr::product(factors),
            self.value(exponential)?.exp(),
        ]);
        Some(match product.factors() {
            [sign, sum]
                if sign.as_integer() == Some(-1)
                    && sum.terms().iter().any(Expr::looks_negative) =>
            {
                tidy_sum(sum.terms().iter().map(|term| -term).collect())
            }
            _ => product,
        })
    }
}
