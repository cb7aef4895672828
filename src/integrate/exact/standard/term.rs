//! One term of a standard integrand, and how it is read from a product.

use super::range::Range;
use crate::algebra::{Atom, Exact};
use crate::real::{Field, Rational};

/// The highest power of a logarithm. The integral of a higher one has too many polygamma terms to be of use.
const MAX_LOG_POWER: i32 = 8;
/// The highest power of u that is integrated by parts, for the same reason.
const MAX_DEGREE: usize = 39;

/// A point at which a term may be singular.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum End {
    Zero,
    One,
}

impl End {
    /// Those at which a term over `range` may have a power or a logarithm.
    fn all_of(range: Range) -> &'static [Self] {
        match range {
            Range::Line | Range::HalfLine => &[Self::Zero],
            Range::Unit => &[Self::Zero, Self::One],
        }
    }

    /// The end at which `prime` is the linear factor that vanishes.
    fn of_factor<'a>(prime: Exact<'a>, u: Exact<'a>, range: Range) -> Option<Self> {
        let mut ends = Self::all_of(range).iter().copied();
        ends.find(|end| end.factor(u).equals(prime))
    }

    /// The linear factor that vanishes here, with the sign that the normal form gives it.
    fn factor(self, u: Exact<'_>) -> Exact<'_> {
        match self {
            Self::Zero => u,
            Self::One => u - 1,
        }
    }

    pub(super) fn opposite(self) -> Self {
        match self {
            Self::Zero => Self::One,
            Self::One => Self::Zero,
        }
    }
}

/// t^(`shape` − 1) log(t)^`logs`, where t is the distance from an [`End`].
#[derive(Clone, Copy)]
pub(super) struct Singularity<'a> {
    pub shape: Exact<'a>,
    pub logs: i32,
}

impl Singularity<'_> {
    fn is_absent(self) -> bool {
        self.logs == 0 && self.shape.is_one()
    }
}

/// exp(−`reciprocal`/u − `linear` u − `square` u²).
#[derive(Clone, Copy)]
pub(super) struct Decay<'a> {
    pub reciprocal: Exact<'a>,
    pub linear: Exact<'a>,
    pub square: Exact<'a>,
}

/// The product of a coefficient that is free of u, a singularity at each end, and an exponential.
#[derive(Clone, Copy)]
pub(super) struct Term<'a> {
    pub coefficient: Exact<'a>,
    pub at_zero: Singularity<'a>,
    pub at_one: Singularity<'a>,
    pub decay: Decay<'a>,
}

impl<'a> Term<'a> {
    fn constant(coefficient: Exact<'a>) -> Self {
        let zero = coefficient.ratio(0, 1);
        let absent = Singularity {
            shape: coefficient.ratio(1, 1),
            logs: 0,
        };
        Self {
            coefficient,
            at_zero: absent,
            at_one: absent,
            decay: Decay {
                reciprocal: zero,
                linear: zero,
                square: zero,
            },
        }
    }

    /// `coefficient` times `part`, if that is a term whose integral over `range` is in the table.
    pub(super) fn read(
        part: Exact<'a>,
        coefficient: Exact<'a>,
        u: Exact<'a>,
        range: Range,
    ) -> Option<Self> {
        let (number, primes) = part.primes()?;
        let mut term = Self::constant(coefficient.scaled(&number));
        for (prime, power) in primes {
            term.multiply(prime, power, u, range)?;
        }
        term.is_in_table(range).then_some(term)
    }

    /// Multiplies it by `prime`^`power`, where a *prime* is an atom or an irreducible polynomial of the normal form.
    /// `None` if the product is no longer a term.
    fn multiply(
        &mut self,
        prime: Exact<'a>,
        power: Rational,
        u: Exact<'a>,
        range: Range,
    ) -> Option<()> {
        let is_whole = power.is_int();
        let exponent = u.algebra.number(power);
        if !prime.depends_on(&[u]) {
            // In the normal form, a fractional power is one of the magnitude.
            let base = if is_whole { prime } else { prime.abs() };
            self.coefficient = self.coefficient * base.pow(exponent);
            return Some(());
        }

        match prime.as_atom() {
            Some(Atom::Exp(argument)) => self.multiply_by_exp(argument * exponent, u, range)?,
            Some(Atom::Log(argument)) => {
                let logs = exponent.as_integer()?;
                if !(1..=MAX_LOG_POWER).contains(&logs) {
                    return None;
                }
                self.at_mut(End::of_factor(argument, u, range)?).logs = logs;
            }
            _ => {
                let end = End::of_factor(prime, u, range)?;
                self.raise_shape(end, exponent);

                // The prime is u − 1, and the term has 1 − u.
                let is_odd = exponent.as_integer().is_some_and(|whole| whole % 2 != 0);
                if end == End::One && is_odd {
                    self.coefficient = -self.coefficient;
                }
            }
        }
        Some(())
    }

    /// Multiplies it by exp(`argument`). That is how the normal form writes a symbolic power, too.
    fn multiply_by_exp(&mut self, argument: Exact<'a>, u: Exact<'a>, range: Range) -> Option<()> {
        let multiple_of = |base: Exact<'a>| {
            let ratio = argument / base;
            (!ratio.depends_on(&[u])).then_some(ratio)
        };

        let decay = &mut self.decay;
        if let Some(multiple) = multiple_of(u.powi(-1)) {
            decay.reciprocal = decay.reciprocal - multiple;
        } else if let Some(multiple) = multiple_of(u) {
            decay.linear = decay.linear - multiple;
        } else if let Some(multiple) = multiple_of(u.powi(2)) {
            decay.square = decay.square - multiple;
        } else {
            let (end, power) = End::all_of(range)
                .iter()
                .find_map(|end| Some((*end, multiple_of(end.factor(u).log())?)))?;
            self.raise_shape(end, power);
        }
        Some(())
    }

    pub(super) fn with_coefficient(&self, coefficient: Exact<'a>) -> Self {
        Self {
            coefficient,
            ..*self
        }
    }

    /// Whether the two have the same logarithms.
    pub(super) fn is_same_kind(&self, other: &Self) -> bool {
        self.at_zero.logs == other.at_zero.logs && self.at_one.logs == other.at_one.logs
    }

    /// The product that it stands for.
    pub(super) fn as_function_of(&self, u: Exact<'a>) -> Exact<'a> {
        let singular = |factor: Singularity<'a>, distance: Exact<'a>| {
            distance.pow(factor.shape - 1) * distance.log().powi(factor.logs)
        };
        let decay = self.decay;
        let exponent = decay.reciprocal / u + (decay.linear + decay.square * u) * u;
        self.coefficient
            * singular(self.at_zero, u)
            * singular(self.at_one, -u + 1)
            * (-exponent).exp()
    }

    fn raise_shape(&mut self, end: End, power: Exact<'a>) {
        let singularity = self.at_mut(end);
        singularity.shape = singularity.shape + power;
    }

    pub(super) fn at(&self, end: End) -> Singularity<'a> {
        match end {
            End::Zero => self.at_zero,
            End::One => self.at_one,
        }
    }

    fn at_mut(&mut self, end: End) -> &mut Singularity<'a> {
        match end {
            End::Zero => &mut self.at_zero,
            End::One => &mut self.at_one,
        }
    }

    /// Whether it has a factor exp(−s/u), which outweighs any power of u at zero.
    pub(super) fn is_flat_at_zero(&self) -> bool {
        !self.decay.reciprocal.is_zero()
    }

    /// m, if it is a multiple of uᵐ exp(−r u − q u²) for a whole m ≥ 0.
    pub(super) fn degree(&self) -> Option<usize> {
        let degree = usize::try_from(self.at_zero.shape.as_integer()? - 1).ok()?;
        let is_smooth =
            self.at_zero.logs == 0 && self.at_one.is_absent() && !self.is_flat_at_zero();
        (is_smooth && degree <= MAX_DEGREE).then_some(degree)
    }

    /// Whether it matches a row for `range` in the table of this folder's `mod.rs`.
    fn is_in_table(&self, range: Range) -> bool {
        if !self.decay.square.is_zero() {
            return self.degree().is_some();
        }

        let has_rate = !self.decay.linear.is_zero();
        let has_logs_at_zero = self.at_zero.logs != 0;
        match range {
            Range::Line => false,
            Range::HalfLine => has_rate && !(self.is_flat_at_zero() && has_logs_at_zero),
            Range::Unit if self.is_flat_at_zero() => false,
            Range::Unit if has_rate => !has_logs_at_zero && self.at_one.is_absent(),
            Range::Unit => true,
        }
    }
}
