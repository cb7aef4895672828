//! One term of a standard integrand, and how it is read from a product.

use std::cmp::Ordering;

use super::outer::Outer;
use super::range::Range;
use super::row::{Row, Table};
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
    pub(super) fn is_absent(self) -> bool {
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

/// The product of a coefficient that is free of u, a singularity at each end, an exponential and outer factors.
#[derive(Clone)]
pub(super) struct Term<'a> {
    pub coefficient: Exact<'a>,
    pub at_zero: Singularity<'a>,
    pub at_one: Singularity<'a>,
    pub decay: Decay<'a>,
    /// Each with another base.
    pub outer: Vec<Outer<'a>>,
}

/// The variable of the terms that are being read, and the rows that they may be of.
#[derive(Clone, Copy)]
pub(super) struct Setting<'a> {
    pub u: Exact<'a>,
    pub range: Range,
    pub table: Table,
}

impl<'a> Term<'a> {
    pub(super) fn constant(coefficient: Exact<'a>) -> Self {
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
            outer: Vec::new(),
        }
    }

    /// `coefficient` times `part`, if that is a term whose integral is in the table.
    pub(super) fn read(
        part: Exact<'a>,
        coefficient: Exact<'a>,
        setting: Setting<'a>,
    ) -> Option<Self> {
        let (number, primes) = part.primes()?;
        let mut term = Self::constant(coefficient.scaled(&number));
        for (prime, power) in primes {
            term.multiply(prime, power, setting)?;
        }
        term.outer.retain(|outer| !outer.is_absent());

        let row = Row::of(&term, setting.range)?;
        (row.table(&term) <= setting.table).then_some(term)
    }

    /// Multiplies it by `prime`^`power`, where a *prime* is an atom or an irreducible polynomial of the normal form.
    /// `None` if the product is no longer a term.
    fn multiply(&mut self, prime: Exact<'a>, power: Rational, setting: Setting<'a>) -> Option<()> {
        let Setting { u, range, .. } = setting;
        let is_whole = power.is_int();
        let exponent = u.algebra.number(power);
        if !prime.depends_on(&[u]) {
            // In the normal form, a fractional power is one of the magnitude.
            let base = if is_whole { prime } else { prime.abs() };
            self.coefficient = self.coefficient * base.pow(exponent);
            return Some(());
        }

        match prime.as_atom() {
            Some(Atom::Exp(argument)) => self.multiply_by_exp(argument * exponent, setting)?,
            Some(Atom::Log(argument)) => {
                let logs = exponent.as_integer()?;
                if !(1..=MAX_LOG_POWER).contains(&logs) {
                    return None;
                }
                match End::of_factor(argument, u, range) {
                    Some(end) => self.at_mut(end).logs = logs,
                    None => self.outer_mut(argument, setting)?.logs = logs,
                }
            }
            _ => {
                // The term has the prime's magnitude, as 1 − u for u − 1.
                let is_negative = self
                    .multiply_by_magnitude(prime, exponent, setting)?
                    .is_lt();
                let is_odd = exponent.as_integer().is_some_and(|whole| whole % 2 != 0);
                if is_negative && is_odd {
                    self.coefficient = -self.coefficient;
                }
            }
        }
        Some(())
    }

    /// Multiplies it by |`prime`|^`power`, for a linear prime, and gives that prime's sign.
    fn multiply_by_magnitude(
        &mut self,
        prime: Exact<'a>,
        power: Exact<'a>,
        setting: Setting<'a>,
    ) -> Option<Ordering> {
        if let Some(end) = End::of_factor(prime, setting.u, setting.range) {
            self.raise_shape(end, power);
            return Some(match end {
                End::Zero => Ordering::Greater,
                End::One => Ordering::Less,
            });
        }

        let outer = self.outer_mut(prime, setting)?;
        outer.power = outer.power + power;
        (prime / outer.base(setting.u)).sign()
    }

    /// Multiplies it by exp(`argument`). That is how the normal form writes a symbolic power, too.
    fn multiply_by_exp(&mut self, argument: Exact<'a>, setting: Setting<'a>) -> Option<()> {
        let u = setting.u;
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
            let [(logarithm, power)] = argument.separate(&[u])?[..] else {
                return None;
            };
            let Atom::Log(prime) = logarithm.as_atom()? else {
                return None;
            };
            self.multiply_by_magnitude(prime, power, setting)?;
        }
        Some(())
    }

    /// Its outer factor with the base |`prime`|, which is added if it is new.
    fn outer_mut(&mut self, prime: Exact<'a>, setting: Setting<'a>) -> Option<&mut Outer<'a>> {
        if setting.table == Table::Basic {
            return None;
        }

        let new = Outer::of(prime, setting.u, setting.range)?;
        if !self.outer.iter().any(|own| own.has_same_base(new)) {
            self.outer.push(new);
        }
        self.outer.iter_mut().find(|own| own.has_same_base(new))
    }

    /// Its multiple by something that is free of u.
    pub(super) fn times(&self, multiple: Exact<'a>) -> Self {
        self.with_coefficient(self.coefficient * multiple)
    }

    /// Its product with a whole power of the distance from `end`.
    pub(super) fn times_distance(&self, end: End, power: i32) -> Self {
        let mut product = self.clone();
        product.raise_shape(end, self.coefficient.algebra.number(power));
        product
    }

    /// Its product with the base of the outer factor at `place`.
    pub(super) fn times_outer(&self, place: usize) -> Self {
        let mut product = self.clone();
        product.outer[place].power = self.outer[place].power + 1;
        product.outer.retain(|outer| !outer.is_absent());
        product
    }

    pub(super) fn with_coefficient(&self, coefficient: Exact<'a>) -> Self {
        Self {
            coefficient,
            ..self.clone()
        }
    }

    /// Whether the two have the same logarithms, and as many outer factors.
    pub(super) fn is_same_kind(&self, other: &Self) -> bool {
        let outer_logs = |term: &Self| term.outer.iter().map(|own| own.logs).collect::<Vec<_>>();
        self.at_zero.logs == other.at_zero.logs
            && self.at_one.logs == other.at_one.logs
            && outer_logs(self) == outer_logs(other)
    }

    /// Whether the two have the same exponential and the same outer factors.
    pub(super) fn has_same_regular_part(&self, other: &Self) -> bool {
        let mut pairs = self.outer.iter().zip(&other.outer);
        self.outer.len() == other.outer.len()
            && pairs.all(|(own, others)| own.equals(*others))
            && self.decay.linear.equals(other.decay.linear)
            && self.decay.square.equals(other.decay.square)
            && self.decay.reciprocal.equals(other.decay.reciprocal)
    }

    /// Whether the two differ only in their coefficients.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        self.is_same_kind(other)
            && self.at_zero.shape.equals(other.at_zero.shape)
            && self.at_one.shape.equals(other.at_one.shape)
            && self.has_same_regular_part(other)
    }

    /// Whether it has a logarithm at either end.
    pub(super) fn has_logs(&self) -> bool {
        self.at_zero.logs != 0 || self.at_one.logs != 0
    }

    /// The product that it stands for.
    pub(super) fn as_function_of(&self, u: Exact<'a>) -> Exact<'a> {
        let power = |base: Exact<'a>, exponent: Exact<'a>, logs: i32| {
            base.pow(exponent) * base.log().powi(logs)
        };
        let outer = self
            .outer
            .iter()
            .map(|own| power(own.base(u), own.power, own.logs));
        let decay = self.decay;
        let exponent = decay.reciprocal / u + (decay.linear + decay.square * u) * u;

        self.coefficient
            * power(u, self.at_zero.shape - 1, self.at_zero.logs)
            * power(-u + 1, self.at_one.shape - 1, self.at_one.logs)
            * u.algebra.product(outer)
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

    pub(super) fn at_mut(&mut self, end: End) -> &mut Singularity<'a> {
        match end {
            End::Zero => &mut self.at_zero,
            End::One => &mut self.at_one,
        }
    }

    /// Whether it has a factor exp(−s/u), which outweighs any power of u at zero.
    pub(super) fn is_flat_at_zero(&self) -> bool {
        !self.decay.reciprocal.is_zero()
    }

    /// m, if apart from its outer factors it is a multiple of uᵐ exp(−r u − q u²), for a whole m ≥ 0.
    pub(super) fn degree(&self) -> Option<usize> {
        let degree = usize::try_from(self.at_zero.shape.as_integer()? - 1).ok()?;
        let is_smooth =
            self.at_zero.logs == 0 && self.at_one.is_absent() && !self.is_flat_at_zero();
        (is_smooth && degree <= MAX_DEGREE).then_some(degree)
    }
}
