//! What each operation requires of its operands, if it is to have a value.

use super::functions::Func;
use super::tree::{Expr, Node};

/// What an operand must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Need {
    NonZero,
    Positive,
    NonNegative,
    /// None of 0, −1, −2, …, where Γ has its poles.
    OffPoles,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Requirement {
    pub need: Need,
    pub value: Expr,
}

impl Need {
    fn of(self, value: Expr) -> Requirement {
        Requirement { need: self, value }
    }
}

impl Expr {
    /// What its outermost operation requires.
    pub(crate) fn requirements(&self) -> Vec<Requirement> {
        match self.node() {
            Node::Power([base, exponent]) => {
                let need = match (exponent.as_number(), exponent.looks_negative()) {
                    (Some(power), true) if power.is_int() => Need::NonZero,
                    (Some(power), false) if power.is_int() => return Vec::new(),
                    (Some(_), false) => Need::NonNegative,
                    _ => Need::Positive,
                };
                vec![need.of(base.clone())]
            }
            Node::Call(function, arguments) => of_call(*function, arguments),
            _ => Vec::new(),
        }
    }

    /// The parts of which one must vanish for it to.
    pub(crate) fn vanishing_factors(&self) -> Vec<Self> {
        match self.node() {
            Node::Product(factors) => factors.iter().flat_map(Self::vanishing_factors).collect(),
            Node::Power([_, exponent])
                if exponent.as_number().is_some() && exponent.looks_negative() =>
            {
                Vec::new()
            }
            Node::Power([inner, _]) => inner.vanishing_factors(),
            Node::Call(Func::Abs | Func::Sign, inner) => inner[0].vanishing_factors(),
            Node::Call(Func::Exp | Func::Gamma | Func::Cosh, _) => Vec::new(),
            _ => vec![self.clone()],
        }
    }
}

fn of_call(function: Func, arguments: &[Expr]) -> Vec<Requirement> {
    use Need::{NonNegative, NonZero, OffPoles, Positive};

    let first = arguments[0].clone();
    let x = arguments[arguments.len() - 1].clone();
    let below_one = |value: &Expr| Expr::from(1) - value;
    match function {
        Func::Log | Func::BesselK => vec![Positive.of(x)],
        Func::Log1p => vec![Positive.of(x + 1)],
        // In a derivative it stands for the slope of an absolute value, which has none at zero.
        Func::Sign => vec![NonZero.of(x)],
        Func::Tan => vec![NonZero.of(x.apply(Func::Cos))],
        Func::Asin | Func::Acos => vec![NonNegative.of(below_one(&x.pow(2)))],
        Func::Acosh => vec![NonNegative.of(x - 1)],
        Func::Atanh => vec![Positive.of(below_one(&x.pow(2)))],
        Func::Gamma | Func::Lgamma | Func::Polygamma => vec![OffPoles.of(x)],
        Func::Factorial => vec![OffPoles.of(x + 1)],
        Func::Beta | Func::Lbeta => {
            vec![OffPoles.of(&first + &x), OffPoles.of(first), OffPoles.of(x)]
        }
        Func::Binomial => vec![
            OffPoles.of(&first - &x + 1),
            OffPoles.of(first + 1),
            OffPoles.of(x + 1),
        ],
        Func::Zeta => vec![NonZero.of(x - 1)],
        Func::BesselI if first.as_integer().is_none() => vec![Positive.of(x)],
        Func::GammaP => vec![Positive.of(first), NonNegative.of(x)],
        Func::BetaInc => {
            vec![
                Positive.of(first),
                Positive.of(arguments[1].clone()),
                NonNegative.of(&x * below_one(&x)),
            ]
        }
        _ => Vec::new(),
    }
}
