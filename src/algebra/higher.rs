//! Calls of the language's functions. Γ, the polygammas and Bessel functions are reduced by their recurrences.

use super::atom::Atom;
use super::form::{Algebra, Exact};
use crate::expr::{Comparison, Constant, Expr, Func, rational};
use crate::real::{Field, Rational};
use crate::special::gamma::even_bernoulli;

/// Arguments are moved by at most this many steps of a recurrence.
const MAX_SHIFT: i32 = 200;
/// How far above an argument a positive one is looked for.
const EXTRA_LIFTS: i32 = 4;

impl Algebra {
    pub(crate) fn call<'a>(&'a self, function: Func, arguments: &[Exact<'a>]) -> Exact<'a> {
        let (first, x) = (arguments[0], arguments[arguments.len() - 1]);
        let order = first.as_integer().filter(|order| (0..=20).contains(order));
        match function {
            Func::If(comparison) => self.select(comparison, first - arguments[1], arguments[2], x),
            _ if arguments.iter().any(|argument| !argument.is_known()) => self.unknown(),
            Func::Log if x.sign().is_some_and(|sign| sign.is_lt()) => self.unknown(),
            Func::Log | Func::LogAbs => x.log(),
            Func::Log1p => self.call(Func::Log, &[x + 1]),
            Func::Exp => x.exp(),
            Func::Expm1 => x.exp() - 1,
            Func::Sqrt => x.sqrt(),
            Func::Power => x.pow(first),
            Func::Abs => x.abs(),
            Func::Sign if x.is_discrete() => {
                let at_most_zero =
                    self.select(Comparison::Less, x, self.number(-1), self.number(0));
                self.select(Comparison::Greater, x, self.number(1), at_most_zero)
            }
            Func::Sign => x.signum(),
            Func::Sin | Func::Sinh => x.sine_and_cosine(function == Func::Sin)[0],
            Func::Cos | Func::Cosh => x.sine_and_cosine(function == Func::Cos)[1],
            Func::Tanh => x
                .sine_and_cosine(false)
                .into_iter()
                .reduce(|sine, cosine| sine / cosine)
                .unwrap_or(x),
            Func::Asinh if x.prefers_exponentials() && x.needs_logs() => {
                (x + (x.powi(2) + 1).sqrt()).log()
            }
            Func::Atanh if x.prefers_exponentials() => ((x + 1) / (-x + 1)).log() / 2,
            Func::Atan if x.abs().is_one() => x * self.pi() / 4,
            Func::Asin if x.abs().is_one() => x * self.pi() / 2,
            Func::Acos if x.is_zero() || x.abs().is_one() => (-x + 1) * self.pi() / 2,
            Func::Acosh if x.is_one() => self.number(0),
            Func::Asin | Func::Atan | Func::Asinh | Func::Atanh | Func::Erf => x.odd(function),
            Func::Erfc => -x.odd(Func::Erf) + 1,
            Func::Gamma => x.gamma(),
            Func::Lgamma => x.gamma().log(),
            Func::Polygamma => order.map_or(self.unknown(), |order| x.polygamma(order)),
            Func::ZetaDerivative if first.is_zero() => x.zeta(),
            Func::BesselI | Func::BesselK => x.bessel(function, first),
            Func::GammaP if x.is_zero() => x,
            Func::GammaP => x.gamma_p(first),
            Func::Frozen | Func::Estimate => x,
            Func::Vanishing => self.number(0),
            _ => {
                let (names, placeholders) = Self::placeholders(arguments.len());
                match function.definition(&placeholders) {
                    Some(definition) => self.import_with(&definition, &names, arguments),
                    None => self.call_atom(function, arguments),
                }
            }
        }
    }

    pub(super) fn placeholders(count: usize) -> (Vec<crate::expr::Name>, Vec<Expr>) {
        (0..count)
            .map(|index| format!("#{index}"))
            .map(|name| (name.as_str().into(), Expr::symbol(&name)))
            .unzip()
    }

    pub(super) fn select<'a>(
        &'a self,
        comparison: Comparison,
        test: Exact<'a>,
        yes: Exact<'a>,
        no: Exact<'a>,
    ) -> Exact<'a> {
        let (number, unit) = test.split_number();
        let test = match unit.as_atom() {
            Some(Atom::Call(Func::Sign, inner)) => inner[0].scaled(&number),
            _ => test,
        };
        match test.deciding_sign() {
            Some(sign) if comparison.holds(sign) => yes,
            Some(_) => no,
            None if test.is_known() && yes.equals(no) => yes,
            None => self.call_atom(Func::If(comparison), &[test, self.number(0), yes, no]),
        }
    }
}

impl Exact<'_> {
    /// Whether it has exponentials, so that an inverse hyperbolic function of it may undo them.
    fn needs_logs(self) -> bool {
        self.weight() > 1
            && (self.powi(2) + 1)
                .sqrt()
                .atom_ids()
                .iter()
                .all(|atom| !matches!(self.algebra.atom(*atom), Atom::Base(_)))
    }

    /// The argument that stands for all that differ from this by a whole number, and how far this is above it.
    ///
    /// A recurrence that steps down brings a pole with each step. So the representative is the least argument that
    /// is surely positive. Where none is, it is the first that was met, whose poles the model has already.
    fn representative(self) -> (Self, i32) {
        let whole = i32::try_from(self.constant_term().floor())
            .ok()
            .filter(|whole| whole.abs() <= MAX_SHIFT);
        let Some(whole) = whole else { return (self, 0) };
        let class = (self - whole).canonical();
        let least = (0..=whole.max(0) + EXTRA_LIFTS).find(|lift| (class + *lift).is_positive());

        // Nor does it step down onto a closed end of a range, or to a fraction, which would swell the denominators.
        let is_poor =
            |lift: i32| class.form().factors.has_negative() || (class + lift).vanishes_on_edge();
        let chosen = self.algebra.tables.borrow().lifts.get(&class.id).copied();
        let lift = match least {
            Some(least) if is_poor(least) => chosen.unwrap_or(whole).max(least),
            Some(least) => least,
            None => chosen.unwrap_or(whole.max(1)),
        };
        self.algebra
            .tables
            .borrow_mut()
            .lifts
            .insert(class.id, lift);
        (class + lift, whole - lift)
    }

    /// The numbers x, x + 1, … passed on the way from x = this to this + `steps`, each with the direction.
    fn passed(self, steps: i32) -> impl Iterator<Item = (Self, i32)> {
        (steps.min(0)..steps.max(0)).map(move |k| (self + k, steps.signum()))
    }

    /// Legendre's formula ties Γ(z), Γ(z + ½) and Γ(2z), so only two may be atoms. If this argument would make the
    /// third, gives z and whether it is Γ(2z).
    fn third_of_duplication(self) -> Option<(Self, bool)> {
        let is_atom = |argument: Self| {
            !argument.is_constant()
                && self
                    .algebra
                    .has_atom(Atom::Call(Func::Gamma, vec![argument.representative().0]))
        };
        let half = self.ratio(1, 2);
        let may_be_third = self.algebra.count_calls(Func::Gamma) >= 2 && !is_atom(self);
        let cases = may_be_third.then(|| {
            [
                (self, false, [self + half, self * 2]),
                (self / 2, true, [self / 2, self / 2 + half]),
            ]
        })?;
        cases
            .into_iter()
            .find(|case| case.2.into_iter().all(is_atom))
            .map(|case| (case.0, case.1))
    }

    pub(crate) fn gamma(self) -> Self {
        let (algebra, (base, steps)) = (self.algebra, self.representative());
        let at_base = match base.as_number() {
            Some(number) if number.is_one() => base,
            Some(number) if number == rational(1, 2) => algebra.pi().sqrt(),
            _ if let Some((z, is_double)) = base.third_of_duplication() => {
                let rest = (z + z.ratio(1, 2)).gamma() * algebra.number(2).pow(z * 2 - 1)
                    / algebra.pi().sqrt();
                if !is_double {
                    (z * 2).gamma() / rest
                } else {
                    z.gamma() * rest
                }
            }
            _ => algebra.call_atom(Func::Gamma, &[base]),
        };
        at_base
            * algebra.product(
                base.passed(steps)
                    .map(|(x, direction)| x.factored().powi(direction)),
            )
    }

    pub(crate) fn polygamma(self, order: i32) -> Self {
        let (algebra, (base, steps)) = (self.algebra, self.representative());
        let signed_factorial = algebra.product((1..=order).map(|k| algebra.number(-k)));
        let at_one = || {
            if order == 0 {
                -algebra.constant(Constant::EulerGamma)
            } else {
                -signed_factorial * algebra.number(order + 1).zeta()
            }
        };
        let at_base = match base.as_number() {
            Some(number) if number.is_one() => at_one(),
            Some(number) if number == rational(1, 2) && order == 0 => {
                at_one() - algebra.number(4).log()
            }
            Some(number) if number == rational(1, 2) => at_one() * ((2 << order) - 1),
            _ if let Some((z, is_double)) = base.third_of_duplication() => {
                let offset = algebra.number(4).log() * i32::from(order == 0);
                let (rest, scale) = ((z + z.ratio(1, 2)).polygamma(order) + offset, 2 << order);
                if !is_double {
                    (z * 2).polygamma(order) * scale - rest
                } else {
                    (z.polygamma(order) + rest) / scale
                }
            }
            _ => algebra.call_atom(Func::Polygamma, &[algebra.number(order), base]),
        };
        at_base
            + signed_factorial
                * algebra.sum(
                    base.passed(steps)
                        .map(|(x, direction)| x.powi(-order - 1) * direction),
                )
    }

    fn zeta(self) -> Self {
        let algebra = self.algebra;
        match self.as_integer() {
            Some(1) => algebra.unknown(),
            Some(even @ 2..=20) if even % 2 == 0 => {
                let bernoulli: Rational =
                    even_bernoulli(even as usize / 2).swap_remove(even as usize / 2 - 1);
                algebra.number(bernoulli).abs() * (algebra.pi() * 2).powi(even)
                    / algebra.number(even + 1).gamma()
                    / 2
            }
            _ => algebra.call_atom(Func::Zeta, &[self]),
        }
    }

    /// In terms of the two orders ν and ν + 1 whose number part lies in [0, 1).
    fn bessel(self, function: Func, order: Self) -> Self {
        let algebra = self.algebra;
        let is_even = function == Func::BesselK || order.as_integer().is_some();
        let order = if is_even && order.split_number().0 < Rational::ZERO {
            -order
        } else {
            order
        };
        let whole = i32::try_from(order.constant_term().floor())
            .ok()
            .filter(|whole| whole.abs() <= 20)
            .unwrap_or(0);
        let base = order - whole;
        if self.is_zero() {
            return if function == Func::BesselI {
                self.pow(order)
            } else {
                algebra.unknown()
            };
        }
        let mut pair = [base, base + 1].map(|order| algebra.call_atom(function, &[order, self]));
        if function == Func::BesselK && base.as_number() == Some(rational(1, 2)) {
            let half = (algebra.pi() / (self * 2)).sqrt() * (-self).exp();
            pair = [half, half * (self + 1) / self];
        }
        // The order above is the order below plus this times the one between.
        let step = |order: Self| order / self * if function == Func::BesselI { -2 } else { 2 };
        for k in 0..whole {
            pair = [pair[1], pair[0] + step(base + (k + 1)) * pair[1]];
        }
        for k in 0..-whole {
            pair = [pair[1] - step(base - k) * pair[0], pair[0]];
        }
        pair[0]
    }

    fn gamma_p(self, shape: Self) -> Self {
        let (algebra, (base, steps)) = (self.algebra, shape.representative());
        let at_base = if base.is_one() {
            -(-self).exp() + 1
        } else {
            algebra.call_atom(Func::GammaP, &[base, self])
        };
        at_base
            - algebra.sum(
                base.passed(steps).map(|(a, direction)| {
                    self.pow(a) * (-self).exp() / (a + 1).gamma() * direction
                }),
            )
    }
}
