//! Circular and hyperbolic sines and cosines, split by the addition formulas.

use dashu_base::Abs;

use crate::algebra::atom::Atom;
use crate::algebra::exact::{Algebra, Exact};
use crate::expr::Func;
use crate::real::Rational;

/// A larger multiple of an angle is an angle of its own.
const MAX_MULTIPLE: i32 = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::algebra) enum Trigonometry {
    Circular,
    Hyperbolic,
}

impl Trigonometry {
    /// The one whose cosine is `function`.
    pub(in crate::algebra) fn of_cosine(function: Func) -> Option<Self> {
        let mut both = [Self::Circular, Self::Hyperbolic].into_iter();
        both.find(|own| own.cosine() == function)
    }

    pub(in crate::algebra) fn sine(self) -> Func {
        match self {
            Self::Circular => Func::Sin,
            Self::Hyperbolic => Func::Sinh,
        }
    }

    fn cosine(self) -> Func {
        match self {
            Self::Circular => Func::Cos,
            Self::Hyperbolic => Func::Cosh,
        }
    }

    /// The sine and cosine of the sum of two angles.
    fn add<'a>(self, a: Angle<'a>, b: Angle<'a>) -> Angle<'a> {
        let sine = a.sine * b.cosine + a.cosine * b.sine;
        let cosine = match self {
            Self::Circular => a.cosine * b.cosine - a.sine * b.sine,
            Self::Hyperbolic => a.cosine * b.cosine + a.sine * b.sine,
        };
        Angle { sine, cosine }
    }

    /// The sine and cosine of `count` times an angle, by repeated addition.
    fn multiply(self, angle: Angle<'_>, count: i32) -> Angle<'_> {
        let zero = Angle::zero(angle.sine.algebra);
        (0..count).fold(zero, |sum, _| self.add(sum, angle))
    }
}

/// An angle, by its sine and cosine.
#[derive(Clone, Copy)]
pub(super) struct Angle<'a> {
    pub sine: Exact<'a>,
    pub cosine: Exact<'a>,
}

impl<'a> Angle<'a> {
    fn zero(algebra: &'a Algebra) -> Self {
        Self {
            sine: algebra.number(0),
            cosine: algebra.number(1),
        }
    }

    fn quarter_turn(algebra: &'a Algebra) -> Self {
        Self {
            sine: algebra.number(1),
            cosine: algebra.number(0),
        }
    }

    pub(super) fn tangent(self) -> Exact<'a> {
        self.sine / self.cosine
    }
}

impl Algebra {
    /// From now on, hyperbolic functions of `symbol` are written with exponentials.
    pub(crate) fn use_exponentials_in(&self, symbol: Exact<'_>) {
        let atom = symbol.as_atom_id();
        self.tables.borrow_mut().exponential_symbols.extend(atom);
    }
}

impl<'a> Exact<'a> {
    pub(super) fn prefers_exponentials(self) -> bool {
        self.depends_on_ids(&self.algebra.tables.borrow().exponential_symbols)
    }

    /// Its sine and cosine, built from those of its terms by the addition formulas.
    pub(super) fn sine_and_cosine(self, kind: Trigonometry) -> Angle<'a> {
        // The exponential of a logarithm needs no new atom.
        let is_log = |atom| matches!(atom, Atom::Log(_));
        if kind == Trigonometry::Hyperbolic
            && (self.has_atom(is_log) || self.prefers_exponentials())
        {
            let growth = self.exp();
            let decay = (-self).exp();
            return Angle {
                sine: (growth - decay) / 2,
                cosine: (growth + decay) / 2,
            };
        }

        let Some(terms) = self.terms() else {
            return Angle {
                sine: self.failure(),
                cosine: self.failure(),
            };
        };
        let angles = terms.into_iter().map(|term| term.angle_of_term(kind));
        angles.fold(Angle::zero(self.algebra), |sum, angle| kind.add(sum, angle))
    }

    /// One term, as a whole multiple of a simpler angle where it is one.
    fn angle_of_term(self, kind: Trigonometry) -> Angle<'a> {
        let algebra = self.algebra;
        let (number, unit) = self.split_number();
        let size = number.clone().abs();
        let quarter_turns = (self * 2 / algebra.pi()).as_integer();
        let multiple = algebra.number(size.clone()).as_integer();

        let mut angle = match (quarter_turns, multiple) {
            (Some(turns), _) if kind == Trigonometry::Circular => {
                kind.multiply(Angle::quarter_turn(algebra), turns.abs() % 4)
            }
            (_, Some(count)) if count <= MAX_MULTIPLE && !unit.is_one() => {
                kind.multiply(unit.simple_angle(kind), count)
            }
            _ => kind.multiply(unit.scaled(&size).simple_angle(kind), 1),
        };
        if number < Rational::ZERO {
            angle.sine = -angle.sine;
        }
        angle
    }

    /// An angle that is not split further. Its sine and cosine are atoms, unless it is an inverse function's value.
    fn simple_angle(self, kind: Trigonometry) -> Angle<'a> {
        let algebra = self.algebra;
        match (kind, self.as_atom()) {
            (Trigonometry::Circular, Some(Atom::Call(Func::Atan, arguments))) => {
                let x = arguments[0];
                let hypotenuse = || (x.powi(2) + 1).sqrt();
                Angle {
                    sine: x / hypotenuse(),
                    cosine: hypotenuse().powi(-1),
                }
            }
            (Trigonometry::Circular, Some(Atom::Call(Func::Asin, arguments))) => Angle {
                sine: arguments[0],
                cosine: (-arguments[0].powi(2) + 1).sqrt(),
            },
            _ => Angle {
                sine: algebra.call_atom(kind.sine(), &[self]),
                cosine: algebra.call_atom(kind.cosine(), &[self]),
            },
        }
    }
}
