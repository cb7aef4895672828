//! The range of each atom.
//!
//! To know less is always safe here, so a function that is not named gets no bounds.

use std::cmp::Ordering::{self, Greater, Less};

use crate::algebra::atom::{Atom, Bounds};
use crate::algebra::exact::{Algebra, Exact};
use crate::algebra::poly::AtomId;
use crate::expr::{Func, rational};
use crate::real::{Ball, Field, Rational, Real};

/// The bounds of an irrational constant are multiples of one over this. Short numbers keep the proofs quick.
const ENCLOSURE_DIVISOR: i32 = 1024;
/// A bound that may be reached is moved outwards by one over this.
const MARGIN_DIVISOR: u64 = 1 << 20;

/// Short rationals on either side of a number.
pub(super) fn enclosure(value: Ball) -> Bounds {
    let bound = |side: f64| {
        let end = value.mid() + side * value.radius();
        let steps = (end * f64::from(ENCLOSURE_DIVISOR)).round() + side;
        Some(Rational::try_from(steps).ok()? / Rational::from(ENCLOSURE_DIVISOR))
    };
    Bounds {
        low: bound(-1.0),
        high: bound(1.0),
    }
}

/// All numbers of this sign.
fn of_sign(sign: Option<Ordering>) -> Bounds {
    match sign {
        Some(Greater) => Bounds::above(0),
        Some(Less) => Bounds::below(0),
        _ => Bounds::default(),
    }
}

/// The numbers of this sign between −1 and 1, or all of that interval if the sign is unknown.
fn of_sign_within_one(sign: Option<Ordering>) -> Bounds {
    let mut bounds = Bounds::between(-1, 1);
    bounds.narrow(of_sign(sign));
    bounds
}

/// The positive numbers whose logarithm has this sign.
fn of_logarithm_sign(sign: Option<Ordering>) -> Bounds {
    match sign {
        Some(Greater) => Bounds::above(1),
        Some(Less) => Bounds::between(0, 1),
        _ => Bounds::above(0),
    }
}

impl Algebra {
    /// What is known of a new atom's range.
    pub(in crate::algebra) fn bounds<'a>(&'a self, atom: &Atom<Exact<'a>>) -> Bounds {
        match atom {
            Atom::Symbol(_) => Bounds::default(),
            Atom::Constant(constant) => enclosure(constant.value()),
            Atom::Exp(x) => of_logarithm_sign(x.sign()),
            Atom::Base(x) => of_logarithm_sign(x.sign_of_logarithm()),
            Atom::Log(x) => of_sign(x.sign_of_logarithm()),
            Atom::Binder(tree, _) => of_sign(self.sign_of_binder(tree)),
            Atom::Call(function, arguments) => bounds_of_call(*function, arguments),
        }
    }

    /// An atom's bounds, which it may touch on a set of measure zero, as cos x touches 1.
    pub(super) fn atom_bounds(&self, atom: AtomId) -> Bounds {
        self.tables.borrow().info(atom).bounds.clone()
    }

    /// Bounds that it never touches. Each one that it is not proved to avoid is moved outwards a little.
    pub(super) fn strict_atom_bounds(&self, atom: AtomId) -> Bounds {
        let moved = |bound: Rational, outwards: i64| {
            if self.avoids(atom, &bound) {
                bound
            } else {
                bound + rational(outwards, MARGIN_DIVISOR)
            }
        };

        let Bounds { low, high } = self.atom_bounds(atom);
        Bounds {
            low: low.map(|low| moved(low, -1)),
            high: high.map(|high| moved(high, 1)),
        }
    }

    pub(super) fn atom_sign(&self, atom: AtomId) -> Option<Ordering> {
        self.tables.borrow().info(atom).bounds.sign()
    }

    /// Whether an atom never takes the value of one of its bounds.
    fn avoids(&self, atom: AtomId, bound: &Rational) -> bool {
        if bound.is_zero() {
            return self.atom_is_nowhere_zero(atom);
        }
        // Functions bring no bounds but 0 and ±1. Any other comes from an assumption, which is strict.
        if !(bound * bound).is_one() {
            return true;
        }

        // These are all the atoms that `bounds` gives a bound of ±1 that they can reach.
        match self.atom(atom) {
            Atom::Exp(x) => x.is_nowhere_zero(),
            Atom::Base(x) => (x.powi(2) - 1).is_nowhere_zero(),
            Atom::Call(Func::Cosh, x) => x[0].is_nowhere_zero(),
            Atom::Call(Func::Cos, x) => x[0].avoids_multiples_of_pi(),
            Atom::Call(Func::Sin, x) => (x[0] + self.pi() / 2).avoids_multiples_of_pi(),
            Atom::Call(Func::GammaQ, x) => x[1].is_nowhere_zero(),
            Atom::Call(Func::BetaInc, x) => (x[2] - 1).is_nowhere_zero(),
            _ => true,
        }
    }
}

/// The range of a call. If a function can reach a bound other than 0, [`Algebra::avoids`] must know of it too.
fn bounds_of_call<'a>(function: Func, arguments: &[Exact<'a>]) -> Bounds {
    let order = arguments[0];
    let x = arguments[arguments.len() - 1];
    let positive_between = |low, high| x.is_between_quarter_turns(low, high).then_some(Greater);

    match function {
        Func::Sin => of_sign_within_one(positive_between(0, 2)),
        Func::Cos => of_sign_within_one(positive_between(-1, 1)),
        Func::Erf => of_sign_within_one(x.sign()),
        Func::Erfc => Bounds::between(0, 2),
        Func::Sinh | Func::Asin | Func::Atan | Func::Asinh | Func::Atanh => of_sign(x.sign()),
        Func::Cosh => Bounds::above(1),
        Func::Acos | Func::Acosh | Func::BesselK => Bounds::above(0),
        Func::GammaP | Func::GammaQ | Func::BetaInc => Bounds::between(0, 1),
        Func::Expint => Bounds::above(0),
        Func::LambertW => of_sign(x.sign()),
        Func::HurwitzZeta if (order - 1).is_positive() => Bounds::above(0),
        Func::Polylog if x.is_positive() || order.sign().is_some_and(Ordering::is_ge) => {
            of_sign(x.sign())
        }
        Func::Hyp1f1 | Func::Hyp2f1 if is_hypergeometric_positive(arguments) => Bounds::above(0),
        Func::Gamma if x.is_positive() => Bounds::above(0),
        Func::Zeta if (x - 1).is_positive() => Bounds::above(1),
        Func::BesselI if order.is_zero() || (x.is_positive() && (order + 1).is_positive()) => {
            Bounds::above(0)
        }
        Func::Polygamma if x.is_positive() && !order.is_zero() => {
            let sign_of_order = |order| if order % 2 == 1 { Greater } else { Less };
            of_sign(order.as_integer().map(sign_of_order))
        }
        _ => Bounds::default(),
    }
}

/// Whether ₁F₁ or ₂F₁ is positive: because all its terms are, or because it is an average of positive values under a
/// beta distribution, by Euler's integral.
pub(super) fn is_hypergeometric_positive<'a>(arguments: &[Exact<'a>]) -> bool {
    let [uppers @ .., lower, x] = arguments else {
        return false;
    };
    let has_positive_terms = || arguments.iter().all(|own| own.is_positive());
    let is_shape = |upper: &Exact<'a>| upper.is_positive() && (*lower - *upper).is_positive();
    // Past 1, only a polynomial ₂F₁ has values, and the integral does not give them.
    let has_integral = || {
        uppers.len() == 1 || uppers.iter().all(|own| own.is_positive()) || (-*x + 1).is_positive()
    };
    has_positive_terms() || (uppers.iter().any(is_shape) && has_integral())
}

impl Exact<'_> {
    /// The sign of log |x|, if x has a sign of its own.
    fn sign_of_logarithm(self) -> Option<Ordering> {
        self.sign()?;
        (self.abs() - 1).sign()
    }

    /// Whether it is proved that `low`·π/2 < x < `high`·π/2, almost everywhere.
    fn is_between_quarter_turns(self, low: i32, high: i32) -> bool {
        let algebra = self.algebra;
        (self * 2 - algebra.pi() * low).is_positive()
            && (algebra.pi() * high - self * 2).is_positive()
    }
}
