//! Numbers, polynomials and series as expressions.

use super::Goal;
use super::atoms::{Atoms, EXPONENTIAL_UNIT, Kind, VARIABLE};
use super::bounds::Sized;
use super::laurent::Series;
use super::polynomial::{Fraction, Monomial, Polynomial, Power, Term};
use crate::expr::{Condition, Expr, Func, Node};
use crate::real::{Big, Real};

/// A fraction with a longer denominator is written as a decimal.
const MAX_DENOMINATOR: i64 = 100_000;
/// The algebra's work on a shorter form of one coefficient.
const SHORTENING_WORK: i64 = 30_000;
/// No shorter form is sought of a coefficient with more terms.
const MAX_SHORTENED_TERMS: usize = 60;

fn number(value: &Big, goal: Goal) -> Expr {
    match Fraction::of(value) {
        Some(fraction) if fraction.denominator <= MAX_DENOMINATOR => exactly(fraction),
        _ if goal == Goal::Series => value.mid().into(),
        _ => {
            let mut rest = value.centre();
            let next_double = |_| {
                let leading = rest.mid();
                rest = (rest.clone() - leading).centre();
                Expr::of_double(leading)
            };
            let doubles = goal.bits().div_ceil(f64::MANTISSA_DIGITS as usize);
            Expr::sum((0..doubles).map(next_double))
        }
    }
}

fn exactly(fraction: Fraction) -> Expr {
    Expr::fraction(fraction.numerator, fraction.denominator)
}

/// 2^`log2` to two digits, where `round` is `f64::ceil` or `f64::floor`.
pub(super) fn two_digits(log2: f64, round: fn(f64) -> f64) -> Expr {
    /// Keeps a number such as ½ from being rounded past itself.
    const DUST: f64 = 1e-9;

    let log10 = log2 * std::f64::consts::LOG10_2;
    let exponent = (log10 + DUST).floor() - 1.0;
    let digits = 10_f64.powf(log10 - exponent);
    let digits = if (digits - digits.round()).abs() < DUST {
        digits.round()
    } else {
        round(digits)
    };
    Expr::from(digits) * Expr::from(10).pow(exponent)
}

/// log `magnitude`, which for 1/x or exp(x) does not go through their values.
pub(super) fn logarithm(magnitude: &Expr) -> Expr {
    match magnitude.node() {
        Node::Power([base, exponent]) if exponent.as_integer() == Some(-1) => -logarithm(base),
        Node::Call(Func::Exp, exponent) => exponent[0].clone(),
        _ => magnitude.log(),
    }
}

/// The powers that all `monomials` share: of each atom, the one nearest to zero.
fn common_factor<'m>(monomials: impl Iterator<Item = &'m Monomial>) -> Monomial {
    let nearest = |own: i64, theirs: i64| own.clamp(theirs.min(0), theirs.max(0));
    let common = monomials
        .cloned()
        .reduce(|common, next| common.merge(&next, nearest));
    common.unwrap_or_default()
}

impl Atoms<'_> {
    /// The factors of `monomial`, with its exponentials joined so that none overflows alone.
    fn factors(&self, monomial: &Monomial) -> Vec<Expr> {
        let mut factors = Vec::new();
        let mut exponents = Vec::new();

        for power in monomial.powers() {
            let atom = self.get(power.atom);
            let share = || Expr::fraction(power.exponent, EXPONENTIAL_UNIT) * &atom.expr;
            match &atom.kind {
                Kind::Exponential { base: None, .. } => exponents.push(share()),
                Kind::Exponential {
                    base: Some(base), ..
                } => factors.push(base.pow(share())),
                _ if power.atom == VARIABLE => {
                    // A product such as 1/ν is computed once, and not spread over each term that it multiplies.
                    let is_spread = matches!(atom.expr.node(), Node::Product(_) | Node::Power(_));
                    let base = if is_spread && power.exponent > 0 {
                        atom.expr.apply(Func::Grouped)
                    } else {
                        atom.expr.clone()
                    };
                    factors.push(base.pow(Expr::fraction(power.exponent, self.root)));
                }
                _ => factors.push(atom.expr.pow(power.exponent)),
            }
        }
        factors.push(Expr::sum(exponents).exp());
        factors
    }

    fn monomial(&self, monomial: &Monomial) -> Expr {
        Expr::product(self.factors(monomial))
    }

    /// As a sum of its terms.
    pub(super) fn write(&self, polynomial: &Polynomial) -> Expr {
        let terms = polynomial.terms().iter();
        Expr::sum(terms.map(|term| number(&term.number, self.goal) * self.monomial(&term.monomial)))
    }

    /// As [`Atoms::write`], or by the normal form if that is shorter.
    pub(super) fn shortest(&self, polynomial: &Polynomial) -> Expr {
        if !(2..=MAX_SHORTENED_TERMS).contains(&polynomial.terms().len()) {
            return self.write(polynomial);
        }

        let parts = commensurable_parts(polynomial).into_iter();
        Expr::sum(parts.map(|part| {
            let plain = self.write(&part.rational.scaled(&part.factor));
            let has_terms = part.rational.terms().len() > 1;
            let reduced = has_terms
                .then(|| self.reduced(&part.rational))
                .flatten()
                .map(|reduced| number(&part.factor, self.goal) * reduced);
            reduced
                .filter(|reduced| reduced.length() < plain.length())
                .unwrap_or(plain)
        }))
    }

    /// `polynomial` with its divisions carried out, as in (h₁² − h₂²)/(h₁ − h₂), which has no value at a crossing.
    pub(super) fn divided_out(&mut self, polynomial: &Polynomial) -> Polynomial {
        let mut total = Polynomial::default();
        for part in commensurable_parts(polynomial) {
            let mut powers = part
                .rational
                .terms()
                .iter()
                .flat_map(|term| term.monomial.powers());
            let divides = powers.any(|power| power.exponent < 0);
            let quotient = match divides.then(|| self.reduced(&part.rational)).flatten() {
                Some(quotient) if quotient.is_zero() => Polynomial::default(),
                Some(quotient) => self.opaque(&quotient),
                None => part.rational,
            };
            total.add(&quotient.scaled(&part.factor));
        }
        total
    }

    /// The normal form of a polynomial whose numbers are fractions.
    fn reduced(&self, polynomial: &Polynomial) -> Option<Expr> {
        let term = |term: &Term| {
            Some(exactly(Fraction::of(&term.number)?) * self.monomial(&term.monomial))
        };
        let sum = Expr::sum(
            polynomial
                .terms()
                .iter()
                .map(term)
                .collect::<Option<Vec<_>>>()?,
        );

        // The normal form would take functions apart, and holds only almost everywhere, so it sees them as symbols.
        let mut hidden: Vec<Expr> = Vec::new();
        let rational = hide_functions(&sum, &mut hidden);
        let algebra = self.algebra;
        let reduced = algebra
            .afresh(SHORTENING_WORK, || algebra.import(&rational))
            .to_expr()?;
        Some(reduced.substitute(|name| {
            hidden
                .get(name.strip_prefix(HIDDEN)?.parse::<usize>().ok()?)
                .cloned()
        }))
    }

    /// `series` in Horner's form, with the factors that all its terms share outside.
    pub(super) fn horner(&self, series: &Series) -> Expr {
        let terms = series.terms.iter().flat_map(Polynomial::terms);
        let common = common_factor(terms.map(|term| &term.monomial));
        let divisor = Polynomial::from(common.pow(-1));
        let power = |order: i64| self.monomial(&Monomial::of(VARIABLE, order));

        let mut orders: Vec<(i64, &Polynomial)> = series.orders().collect();
        let mut above = orders.last().map_or(0, |(order, _)| *order);
        let mut sum = Expr::from(0);
        while let Some((order, coefficient)) = orders.pop() {
            sum = self.shortest(&coefficient.times(&divisor)) + power(above - order) * sum;
            above = order;
        }
        self.monomial(&common) * power(above) * sum
    }

    /// |`monomial`|, with no `abs` around what is not negative.
    fn size(&self, monomial: &Monomial) -> Expr {
        let factors = self.factors(monomial).into_iter();
        let (positive, others): (Vec<Expr>, Vec<Expr>) =
            factors.partition(|factor| self.sign(factor).is_some_and(|sign| sign.is_gt()));
        let others = Expr::product(others);
        let others = if others.is_one() {
            others
        } else {
            others.apply(Func::Abs)
        };
        Expr::product(positive) * others
    }

    /// The sum of the magnitudes of `terms`, rounded up.
    pub(super) fn majorant(&self, terms: &[Sized]) -> Expr {
        let common = common_factor(terms.iter().map(|term| &term.monomial));
        let term = |term: &Sized| {
            two_digits(term.log2, f64::ceil) * self.size(&term.monomial.over(&common))
        };
        self.size(&common) * Expr::sum(terms.iter().map(term))
    }

    /// The condition that `bound` states. It has no division, so it holds where both sides are zero.
    pub(super) fn condition(&self, bound: &Sized) -> Condition {
        let is_divisor = |power: &Power| {
            power.exponent < 0 && !matches!(self.get(power.atom).kind, Kind::Exponential { .. })
        };
        let below = bound.monomial.filter(is_divisor).pow(-1);
        let above = bound.monomial.times(&below);
        let limit = two_digits(bound.log2, f64::floor) * self.size(&below);

        // Where both sides vanish, a single locus meets another, and the limit may depend on the way there.
        if self.samples.site.is_crossing() {
            self.size(&above).at_most(limit)
        } else {
            self.size(&above).less_than(limit)
        }
    }
}

/// What the names of the symbols that stand for functions start with.
const HIDDEN: &str = "#f";

/// `expr` with a symbol for each outermost part that is not rational or a norm. It is numbered as in `hidden`.
fn hide_functions(expr: &Expr, hidden: &mut Vec<Expr>) -> Expr {
    expr.rebuild(&mut Default::default(), &mut |original, rebuilt| {
        let is_rational = match original.node() {
            Node::Call(..) => false,
            Node::Power([base, exponent]) => {
                exponent.as_integer().is_some()
                    || (exponent.as_number().is_some() && is_sum_of_squares(base))
            }
            _ => true,
        };
        if is_rational {
            return rebuilt;
        }
        hidden.push(original.clone());
        Expr::symbol(&format!("{HIDDEN}{}", hidden.len() - 1))
    })
}

/// Whether it is as x² + y², whose root the normal form keeps whole.
fn is_sum_of_squares(expr: &Expr) -> bool {
    let is_even_power = |factor: &Expr| match factor.node() {
        Node::Power([_, exponent]) => exponent.as_integer().is_some_and(|whole| whole % 2 == 0),
        _ => factor.as_number().is_some() && !factor.looks_negative(),
    };
    expr.terms().len() > 1
        && expr
            .terms()
            .iter()
            .flat_map(Expr::factors)
            .all(is_even_power)
}

/// `factor` times a polynomial whose numbers are fractions.
struct Part {
    factor: Big,
    rational: Polynomial,
}

/// The terms of `polynomial`, grouped by whether their numbers have a rational ratio.
fn commensurable_parts(polynomial: &Polynomial) -> Vec<Part> {
    let mut parts = vec![Part {
        factor: Big::exact(1.0),
        rational: Polynomial::default(),
    }];

    for term in polynomial.terms() {
        let ratio = |part: &Part| term.number.clone() / &part.factor;
        let place = parts
            .iter()
            .position(|part| Fraction::of(&ratio(part)).is_some());
        let place = place.unwrap_or_else(|| {
            parts.push(Part {
                factor: term.number.clone(),
                rational: Polynomial::default(),
            });
            parts.len() - 1
        });

        let number = term.number.clone() / &parts[place].factor;
        let monomial = term.monomial.clone();
        parts[place].rational.add_term(Term { number, monomial });
    }
    parts
}
