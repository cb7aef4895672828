//! What each function becomes in the normal form.

use std::cmp::Ordering;

use super::trigonometric::Trigonometry::{Circular, Hyperbolic};
use crate::algebra::atom::{Atom, Relation};
use crate::algebra::exact::{Algebra, Exact};
use crate::algebra::poly::UNIT;
use crate::expr::Func;
use crate::real::Field;

/// The highest order of polygamma. Its formulas hold 2^(order + 1) in 32 bits.
const MAX_POLYGAMMA_ORDER: i32 = 20;

impl Algebra {
    /// `function` at `arguments`, reduced to other atoms where a rule applies. Orders and shapes come first.
    pub(crate) fn call<'a>(&'a self, function: Func, arguments: &[Exact<'a>]) -> Exact<'a> {
        let first = arguments[0];
        let x = arguments[arguments.len() - 1];
        let as_atom = || self.call_atom(function, arguments);

        match function {
            Func::If(comparison) => self.select(comparison, first - arguments[1], arguments[2], x),
            _ if let Some(unknown) = arguments.iter().find(|own| !own.is_known()) => *unknown,

            Func::Log if x.sign() == Some(Ordering::Less) => self.undefined(),
            Func::Log | Func::LogAbs => x.log(),
            Func::Log1p => self.call(Func::Log, &[x + 1]),
            Func::Exp => x.exp(),
            Func::Expm1 => x.exp() - 1,
            Func::Sqrt => x.sqrt(),
            Func::Power => x.pow(first),

            Func::Abs => x.abs(),
            Func::Sign if x.is_discrete() => x.signum_by_branches(),
            Func::Sign => x.signum(),

            Func::Erfc | Func::Gamma | Func::Polygamma if x.keeps_calls_whole() => as_atom(),
            Func::BesselI | Func::BesselK
                if !first.is_constant() && arguments.iter().any(|own| own.keeps_calls_whole()) =>
            {
                as_atom()
            }
            Func::Lgamma if x.keeps_calls_whole() => self.call(Func::Gamma, arguments).log(),
            Func::Sinh if x.keeps_calls_whole() => x.odd(function),
            Func::Cosh if x.keeps_calls_whole() => x.even(function),
            Func::Tanh if x.keeps_calls_whole() => x.odd(Func::Sinh) / x.even(Func::Cosh),

            Func::Sin => x.sine_and_cosine(Circular).sine,
            Func::Cos => x.sine_and_cosine(Circular).cosine,
            Func::Sinh => x.sine_and_cosine(Hyperbolic).sine,
            Func::Cosh => x.sine_and_cosine(Hyperbolic).cosine,
            Func::Tanh => x.sine_and_cosine(Hyperbolic).tangent(),

            Func::Asinh if x.prefers_exponentials() && x.is_sinh_in_exponentials() => {
                (x + (x.powi(2) + 1).sqrt()).log()
            }
            Func::Atanh if x.prefers_exponentials() => ((x + 1) / (-x + 1)).log() / 2,
            Func::Atan if x.abs().is_one() => x * self.pi() / 4,
            Func::Asin if x.abs().is_one() => x * self.pi() / 2,
            Func::Acos if x.is_zero() || x.abs().is_one() => (-x + 1) * self.pi() / 2,
            Func::Acosh if x.is_one() => self.number(0),
            Func::Acos | Func::Acosh => as_atom(),
            Func::Asin | Func::Atan | Func::Asinh | Func::Atanh | Func::Erf => x.odd(function),
            Func::Erfc => -x.odd(Func::Erf) + 1,

            Func::Gamma => x.gamma(),
            Func::Lgamma => x.gamma().log(),
            Func::Polygamma => match first.as_integer() {
                Some(order @ 0..=MAX_POLYGAMMA_ORDER) => x.polygamma(order),
                _ => self.unknown(),
            },
            Func::ZetaDerivative if first.is_zero() => x.zeta(),
            Func::GammaP if x.is_zero() => x,
            Func::GammaP => x.gamma_p(first),
            Func::BesselI | Func::BesselK => x.bessel(function, first),
            Func::Derivative(_) => self.derivative_call(function, arguments),

            Func::GammaQ => x.gamma_q(function, first),
            Func::Expint => x.expint(function, first),
            Func::ScaledExpint => x.exp() * x.expint(Func::Expint, first),
            Func::HurwitzZeta => self.hurwitz_zeta(function, first, x),
            Func::Polylog => self.polylog(first, x),
            Func::Hyp1f1 | Func::Hyp2f1 => self.hypergeometric(function, arguments),
            Func::LambertW if x.is_zero() => x,
            Func::LambertW => as_atom(),

            Func::Frozen | Func::Estimate => x,
            Func::Vanishing => self.number(0),

            Func::Tan
            | Func::Cot
            | Func::Sec
            | Func::Csc
            | Func::Coth
            | Func::Sech
            | Func::Csch
            | Func::Beta
            | Func::Lbeta
            | Func::Factorial
            | Func::Binomial
            | Func::NormalCdf
            | Func::Zeta
            | Func::Min
            | Func::Max
            | Func::Grouped
            | Func::BetaInc
            | Func::Integral
            | Func::LogErfc
            | Func::LogBesselI
            | Func::LogBesselK
            | Func::LogReducedBesselK
            | Func::ScaledBesselI
            | Func::ScaledBesselK
            | Func::ScaledErfc
            | Func::LgammaRest
            | Func::ZetaDerivative
            | Func::PolygammaRest
            | Func::LogRising => self
                .import_formula(arguments, |own| function.definition(own))
                .unwrap_or_else(as_atom),
        }
    }

    /// From now on, erfc, Γ, ψ and the hyperbolic functions of `symbol`, and Bessel functions of a free order,
    /// are atoms as they stand. That hides their identities, but keeps an integrand readable, and its tails free of cancellation.
    pub(crate) fn keep_calls_whole_in(&self, symbol: Exact<'_>) {
        let atom = symbol.as_atom_id();
        self.tables.borrow_mut().whole_call_symbols.extend(atom);
    }

    /// The power of a new atom that is to be replaced, if it is algebraic over the others.
    pub(in crate::algebra) fn relation<'a>(&'a self, atom: &Atom<Exact<'a>>) -> Option<Relation> {
        let square_of = |function: Func| self.call_atom(function, atom.arguments()).powi(2);
        let (degree, value) = match atom {
            Atom::Base(prime) => (1, prime.abs()),
            Atom::Call(Func::Sign, _) => (2, self.number(1)),
            Atom::Call(Func::Sin, _) => (2, -square_of(Func::Cos) + 1),
            Atom::Call(Func::Sinh, _) => (2, square_of(Func::Cosh) - 1),
            _ => return None,
        };
        Some(Relation {
            exponent: degree * UNIT,
            value: value.id,
        })
    }
}

impl Exact<'_> {
    /// An odd function, with the sign taken out of its argument.
    fn odd(self, function: Func) -> Self {
        match self.form().number.cmp(&0.into()) {
            Ordering::Equal => self,
            Ordering::Less => -self.algebra.call_atom(function, &[-self]),
            Ordering::Greater => self.algebra.call_atom(function, &[self]),
        }
    }

    /// An even function, with the sign dropped from its argument.
    fn even(self, function: Func) -> Self {
        let is_negative = self.form().number < 0.into();
        let argument = if is_negative { -self } else { self };
        self.algebra.call_atom(function, &[argument])
    }

    pub(in crate::algebra) fn keeps_calls_whole(self) -> bool {
        self.depends_on_ids(&self.algebra.tables.borrow().whole_call_symbols)
    }

    /// Whether √(x² + 1) needs no root, as for x = (eᵗ − e⁻ᵗ)/2. Then the logarithm in asinh undoes the exponentials.
    fn is_sinh_in_exponentials(self) -> bool {
        let is_root = |atom| matches!(atom, Atom::Base(_));
        self.weight() > 1 && !(self.powi(2) + 1).sqrt().has_atom(is_root)
    }
}
