//! Γ, the polygamma functions, the incomplete gamma function and ζ.
//!
//! Arguments that differ by a whole number share one atom, from which a recurrence reaches the others.

use crate::algebra::atom::Atom;
use crate::algebra::exact::{Algebra, Exact};
use crate::expr::{Constant, Func, rational};
use crate::real::{Field, Rational};
use crate::special::gamma::even_bernoulli;

/// Arguments are moved by at most this many steps of a recurrence.
const MAX_STEPS: i32 = 200;
/// How far above an argument a positive one is looked for.
const STEPS_TO_POSITIVE: i32 = 4;
/// ζ is written with π at the even numbers up to this.
const MAX_EVEN_ZETA: i32 = 20;

/// An argument, as `base + steps`.
pub(super) struct Shifted<'a> {
    /// It stands for all the arguments that differ from it by a whole number.
    pub(super) base: Exact<'a>,
    pub(super) steps: i32,
}

impl<'a> Shifted<'a> {
    /// The lower end of each step between the base and the argument.
    pub(super) fn lower_ends(&self) -> impl Iterator<Item = Exact<'a>> {
        (self.steps.min(0)..self.steps.max(0)).map(|k| self.base + k)
    }

    /// 1 if the steps go up from the base, and −1 if they go down.
    pub(super) fn direction(&self) -> i32 {
        self.steps.signum()
    }
}

/// Legendre's duplication formula ties Γ(z), Γ(z + ½) and Γ(2z), so only two may be atoms. This says which of them a
/// third argument is, and holds z.
#[derive(Clone, Copy)]
enum Duplication<'a> {
    /// It is z, and z + ½ and 2z have atoms.
    Single(Exact<'a>),
    /// It is 2z, and z and z + ½ have atoms.
    Double(Exact<'a>),
}

impl<'a> Duplication<'a> {
    fn z(self) -> Exact<'a> {
        let (Self::Single(z) | Self::Double(z)) = self;
        z
    }

    /// Γ(2z) = Γ(z)·Γ(z + ½)·2^(2z − 1)/√π.
    fn gamma(self) -> Exact<'a> {
        let z = self.z();
        let algebra = z.algebra;
        let ratio =
            (z + z.ratio(1, 2)).gamma() * algebra.number(2).pow(z * 2 - 1) / algebra.pi().sqrt();

        match self {
            Self::Single(_) => (z * 2).gamma() / ratio,
            Self::Double(_) => z.gamma() * ratio,
        }
    }

    /// 2^(n + 1)·ψ⁽ⁿ⁾(2z) = ψ⁽ⁿ⁾(z) + ψ⁽ⁿ⁾(z + ½), with log 4 more for n = 0.
    fn polygamma(self, order: i32) -> Exact<'a> {
        let z = self.z();
        let offset = z.algebra.number(4).log() * i32::from(order == 0);
        let rest = (z + z.ratio(1, 2)).polygamma(order) + offset;
        let scale = 2 << order;

        match self {
            Self::Single(_) => (z * 2).polygamma(order) * scale - rest,
            Self::Double(_) => (z.polygamma(order) + rest) / scale,
        }
    }
}

impl Algebra {
    fn count_gamma_atoms(&self) -> usize {
        let tables = self.tables.borrow();
        let atoms = tables.atoms.iter();
        atoms
            .filter(|atom| matches!(atom, Atom::Call(Func::Gamma, _)))
            .count()
    }
}

impl<'a> Exact<'a> {
    /// The floor of its constant term, unless that is further than `limit` from zero.
    pub(super) fn whole_part(self, limit: i32) -> Option<i32> {
        let whole = i32::try_from(self.constant_term().floor()).ok()?;
        (-limit..=limit).contains(&whole).then_some(whole)
    }

    /// This argument as `base + steps`, where all arguments that differ by whole numbers share a base.
    ///
    /// Each step down divides, as in Γ(x − 1) = Γ(x)/(x − 1), and so brings a pole. So the base is the least argument
    /// that is surely positive. Where none is, it is the first that was met, whose poles the model has already.
    pub(super) fn shifted(self) -> Shifted<'a> {
        let Some(whole) = self.whole_part(MAX_STEPS) else {
            return Shifted {
                base: self,
                steps: 0,
            };
        };
        // The argument without its whole part, which is the key of all that share its base.
        let class = (self - whole).canonical();
        let mut offsets = 0..=whole.max(0) + STEPS_TO_POSITIVE;
        let least_positive = offsets.find(|offset| (class + *offset).is_positive());

        // Nor does it step down onto a closed end of a range, or to a fraction, which would swell the denominators.
        let is_poor = |offset: i32| {
            class.form().factors.has_negative() || (class + offset).vanishes_on_edge()
        };
        let tables = &self.algebra.tables;
        let earlier = tables
            .borrow()
            .representative_offsets
            .get(&class.id)
            .copied();
        let offset = match least_positive {
            Some(least) if is_poor(least) => earlier.unwrap_or(whole).max(least),
            Some(least) => least,
            None => earlier.unwrap_or(whole.max(1)),
        };

        tables
            .borrow_mut()
            .representative_offsets
            .insert(class.id, offset);
        Shifted {
            base: class + offset,
            steps: whole - offset,
        }
    }

    fn is_argument_of_gamma_atom(self) -> bool {
        let atom = || Atom::Call(Func::Gamma, vec![self.shifted().base]);
        !self.is_constant() && self.algebra.has_atom(atom())
    }

    /// How this argument follows from two that have atoms already, if it does.
    fn duplication(self) -> Option<Duplication<'a>> {
        if self.algebra.count_gamma_atoms() < 2 || self.is_argument_of_gamma_atom() {
            return None;
        }

        let half = self.ratio(1, 2);
        let have_atoms =
            |others: [Self; 2]| others.into_iter().all(Self::is_argument_of_gamma_atom);
        if have_atoms([self + half, self * 2]) {
            Some(Duplication::Single(self))
        } else if have_atoms([self / 2, self / 2 + half]) {
            Some(Duplication::Double(self / 2))
        } else {
            None
        }
    }

    /// By Γ(x + 1) = x·Γ(x).
    pub(crate) fn gamma(self) -> Self {
        let algebra = self.algebra;
        let shifted = self.shifted();
        let base = shifted.base;

        let at_base = match base.as_number() {
            Some(number) if number.is_one() => base,
            Some(number) if number == rational(1, 2) => algebra.pi().sqrt(),
            _ if let Some(duplication) = base.duplication() => duplication.gamma(),
            _ => algebra.call_atom(Func::Gamma, &[base]),
        };

        let factors = shifted
            .lower_ends()
            .map(|x| x.factored().powi(shifted.direction()));
        at_base * algebra.product(factors)
    }

    /// By ψ⁽ⁿ⁾(x + 1) = ψ⁽ⁿ⁾(x) + (−1)ⁿ·n!/xⁿ⁺¹.
    pub(crate) fn polygamma(self, order: i32) -> Self {
        let algebra = self.algebra;
        let shifted = self.shifted();
        let base = shifted.base;

        let signed_factorial = algebra.product((1..=order).map(|k| algebra.number(-k)));
        // ψ(1) = −γ, and ψ⁽ⁿ⁾(1) = (−1)ⁿ⁺¹·n!·ζ(n + 1).
        let at_one = || match order {
            0 => -algebra.constant(Constant::EulerGamma),
            _ => -signed_factorial * algebra.number(order + 1).zeta(),
        };
        // ψ(½) = ψ(1) − log 4, and ψ⁽ⁿ⁾(½) = (2ⁿ⁺¹ − 1)·ψ⁽ⁿ⁾(1).
        let at_half = || match order {
            0 => at_one() - algebra.number(4).log(),
            _ => at_one() * ((2 << order) - 1),
        };
        let at_base = match base.as_number() {
            Some(number) if number.is_one() => at_one(),
            Some(number) if number == rational(1, 2) => at_half(),
            _ if let Some(duplication) = base.duplication() => duplication.polygamma(order),
            _ => algebra.call_atom(Func::Polygamma, &[algebra.number(order), base]),
        };

        let terms = shifted
            .lower_ends()
            .map(|x| x.powi(-order - 1) * shifted.direction());
        at_base + signed_factorial * algebra.sum(terms)
    }

    /// By P(a + 1, x) = P(a, x) − xᵃ·e⁻ˣ/Γ(a + 1), where a is the shape.
    pub(super) fn gamma_p(self, shape: Self) -> Self {
        let algebra = self.algebra;
        let shifted = shape.shifted();

        let at_base = if shifted.base.is_one() {
            -(-self).exp() + 1
        } else {
            algebra.call_atom(Func::GammaP, &[shifted.base, self])
        };

        let step = |a: Self| self.pow(a) * (-self).exp() / (a + 1).gamma() * shifted.direction();
        at_base - algebra.sum(shifted.lower_ends().map(step))
    }

    /// At an even n, by Euler's formula |Bₙ|·(2π)ⁿ/(2·n!).
    pub(super) fn zeta(self) -> Self {
        let algebra = self.algebra;
        match self.as_integer() {
            Some(1) => algebra.undefined(),
            Some(n @ 2..=MAX_EVEN_ZETA) if n % 2 == 0 => {
                let count = n as usize / 2;
                let bernoulli: Rational = even_bernoulli(count).swap_remove(count - 1);
                let numerator = algebra.number(bernoulli).abs() * (algebra.pi() * 2).powi(n);
                numerator / algebra.number(n + 1).gamma() / 2
            }
            _ => algebra.call_atom(Func::Zeta, &[self]),
        }
    }
}
