//! Partial derivatives that have no name of their own, as `besselk[1](p, x)`.
//!
//! Only differentiations for which a record has no formula are kept in this way. The others are carried out, so that
//! each derivative has one form: `besselk[1,2]` is a sum of `besselk[1]` at the neighbouring orders.

use smallvec::SmallVec;

use super::func::Func;
use super::record::{
    Behaviour, Code, FunctionName, Latex, Logarithm, Partial, Record, Requirement, Spellings,
};
use super::undefined;
use crate::expr::tree::{Expr, Name};
use crate::real::Real;
use crate::special::taylor::{MAX_DEGREE, MAX_VARIABLES, Taylor};

/// The most arguments of a function.
pub(crate) const MAX_ARITY: usize = MAX_VARIABLES;

/// Names for the arguments of a function, which no user can type.
const PLACEHOLDERS: [&str; MAX_ARITY] = ["#0", "#1", "#2", "#3"];

/// Names and symbols for the arguments of a function.
pub(crate) fn placeholders(arity: usize) -> (Vec<Name>, Vec<Expr>) {
    let names = &PLACEHOLDERS[..arity];
    let symbols = names.iter().map(|name| Expr::symbol(name)).collect();
    (names.iter().copied().map(Name::from).collect(), symbols)
}

/// `formula` with `arguments` for its placeholders.
fn filled_in(formula: &Expr, arguments: &[Expr]) -> Expr {
    formula.substitute(|name| {
        let position = PLACEHOLDERS.iter().position(|own| *own == name)?;
        Some(arguments[position].clone())
    })
}

/// How often a function is differentiated in each of its arguments.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct MultiIndex(pub [u8; MAX_ARITY]);

impl MultiIndex {
    /// With one more differentiation, in the argument at `position`.
    pub(crate) fn raised(mut self, position: usize) -> Self {
        self.0[position] = self.0[position].saturating_add(1);
        self
    }

    pub(crate) fn order(self) -> usize {
        self.0.into_iter().map(usize::from).sum()
    }

    /// The argument of each differentiation, rising from 0.
    pub(crate) fn positions(self) -> impl Iterator<Item = usize> {
        let counts = self.0.into_iter().enumerate();
        counts.flat_map(|(position, count)| std::iter::repeat_n(position, count.into()))
    }
}

/// A partial derivative that has no name of its own, such as that of K_ν(x) in ν.
///
/// ```
/// use divgeo::{Expr, Func, Node};
///
/// let formula: Expr = "beta_inc[1,2,2](a, b, x)".parse()?;
/// let Node::Call(Func::Derivative(derivative), _) = formula.node() else { unreachable!() };
/// assert_eq!(derivative.function(), Func::BetaInc);
/// assert_eq!(derivative.counts(), [1, 2, 0]);
/// # Ok::<(), divgeo::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Derivative {
    /// A place in [`Func::UNSORTED`], since a `Func` cannot hold another.
    function: u8,
    index: MultiIndex,
}

impl Derivative {
    pub(super) fn record(self) -> &'static Record {
        const fn with(code: Code) -> Record {
            Record {
                name: FunctionName::Internal("derivative"),
                behaviour: Behaviour::UNKNOWN,
                logarithm: Logarithm::OfValue,
                latex: Latex::Derivative,
                code,
            }
        }
        macro_rules! exported_as {
            ($helper:literal) => {
                &const { with(Code::Derivative(&const { Spellings::helper($helper) })) }
            };
        }

        match (self.function(), self.index.order()) {
            (Func::BesselI | Func::ScaledBesselI, ..=4) => exported_as!("scaled_besseli_in_order"),
            (Func::BesselK | Func::ScaledBesselK, ..=4) => exported_as!("scaled_besselk_in_order"),
            (Func::GammaP, ..=4) => exported_as!("gamma_p_in_shape"),
            (Func::GammaQ, ..=4) => exported_as!("gamma_q_in_shape"),
            (Func::BetaInc, ..=3) => exported_as!("beta_inc_in_shapes"),
            (Func::Expint | Func::ScaledExpint, ..=3) => exported_as!("scaled_expint_in_order"),
            (Func::HurwitzZeta, ..=3) => exported_as!("hurwitz_zeta_in_order"),
            (Func::Polylog, ..=3) => exported_as!("polylog_in_order"),
            (Func::Hyp1f1, ..=3) => exported_as!("hyp1f1_in_parameters"),
            (Func::Hyp2f1, ..=3) => exported_as!("hyp2f1_in_parameters"),
            _ => &const { with(Code::Unavailable) },
        }
    }

    /// The function that is differentiated.
    pub fn function(self) -> Func {
        Func::UNSORTED[usize::from(self.function)]
    }

    /// How often it is differentiated in each of its arguments.
    pub fn counts(&self) -> &[u8] {
        &self.index.0[..self.function().arity()]
    }

    /// That of the function, with nothing assumed of the orders: I₀(x) has no derivative in its order at a negative x.
    pub(super) fn domain(self, arguments: &[Expr]) -> Vec<Requirement> {
        let (_, symbols) = placeholders(arguments.len());
        let general = self.function().domain(&symbols).into_iter();
        general
            .map(|own| own.need.of(filled_in(&own.value, arguments)))
            .collect()
    }

    /// The next derivative, in the argument at `position`.
    pub(super) fn partial(self, arguments: &[Expr], position: usize) -> Partial {
        let function = self.function();
        let (_, symbols) = placeholders(arguments.len());
        match function.partial(&symbols, position) {
            Partial::Is(formula) => Partial::Is(differentiated(formula, self.index, arguments)),
            other => other,
        }
    }

    pub(super) fn value<R: Real>(self, arguments: &[&R]) -> R {
        let shape = JetShape::of(self.index);
        shape.derivative(&shape.expand(self.function(), arguments), self.index)
    }
}

impl std::fmt::Debug for Derivative {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:?}{:?}", self.function(), self.counts())
    }
}

/// The derivative `index` of a `formula` in placeholders, at `arguments`.
pub(crate) fn differentiated(formula: Expr, index: MultiIndex, arguments: &[Expr]) -> Expr {
    let step = |own: Expr, position: usize| own.derivative_or_undefined(PLACEHOLDERS[position]);
    filled_in(&index.positions().fold(formula, step), arguments)
}

impl Func {
    /// The derivative `index` of this function, which is itself if that is empty. The record must say
    /// [`Partial::Unnamed`] of every argument in it.
    pub(crate) fn with_index(self, index: MultiIndex) -> Self {
        let (function, _) = self.split();
        if index.order() == 0 {
            return function;
        }

        let place = Self::UNSORTED.iter().position(|own| *own == function);
        Self::Derivative(Derivative {
            function: place.expect("only `if` is not listed") as u8,
            index,
        })
    }

    /// The function under a derivative with its multi-index, or any other function with an empty one.
    pub(crate) fn split(self) -> (Self, MultiIndex) {
        match self {
            Self::Derivative(derivative) => (derivative.function(), derivative.index),
            _ => (self, MultiIndex::default()),
        }
    }

    /// The next derivative in the argument at `position`, of which the record says [`Partial::Unnamed`].
    pub(crate) fn raised(self, position: usize) -> Self {
        self.with_index(self.split().1.raised(position))
    }

    /// The derivative of a primitive function in one argument. Where there is none, it is undefined, never 0.
    pub(crate) fn derivative_in(self, arguments: &[Expr], position: usize) -> Expr {
        match self.partial(arguments, position) {
            Partial::Is(derivative) => derivative,
            Partial::Unnamed => Expr::call(self.raised(position), arguments),
            Partial::Unavailable(_) | Partial::OfDefinition => undefined(),
        }
    }

    /// The derivative of a primitive function in its last argument.
    pub(crate) fn derivative(self, arguments: &[Expr]) -> Expr {
        self.derivative_in(arguments, arguments.len() - 1)
    }
}

/// The derivative `index` of `call`, which makes a call from its arguments, at `arguments`.
pub(in crate::expr) fn of_call(
    call: impl FnOnce(Vec<Expr>) -> Expr,
    index: MultiIndex,
    arguments: &[Expr],
) -> Expr {
    // An argument that is a number and is not differentiated in stays one, as the order of `polygamma` must.
    let (_, mut general) = placeholders(arguments.len());
    for (position, argument) in arguments.iter().enumerate() {
        if index.0[position] == 0 && argument.as_number().is_some() {
            general[position] = argument.clone();
        }
    }
    differentiated(call(general), index, arguments)
}

/// Which derivatives a Taylor polynomial is to hold: all in some arguments, up to a total degree.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct JetShape {
    is_variable: [bool; MAX_ARITY],
    degree: usize,
}

impl JetShape {
    /// The least that holds the derivative `index`.
    pub(crate) fn of(index: MultiIndex) -> Self {
        Self::default().including(index)
    }

    pub(crate) fn including(mut self, index: MultiIndex) -> Self {
        for position in index.positions() {
            self.is_variable[position] = true;
        }
        self.degree = self.degree.max(index.order());
        self
    }

    fn variables(self) -> impl Iterator<Item = usize> {
        (0..MAX_ARITY).filter(move |position| self.is_variable[*position])
    }

    /// The Taylor polynomial of `function` about `arguments`.
    pub(crate) fn expand<R: Real>(self, function: Func, arguments: &[&R]) -> Taylor<R> {
        if self.degree > MAX_DEGREE || !arguments.iter().all(|own| own.is_valid()) {
            return Taylor::invalid();
        }

        let constants = arguments.iter().copied().cloned().map(Taylor::constant);
        let mut expanded: SmallVec<[Taylor<R>; MAX_ARITY]> = constants.collect();
        let count = self.variables().count();
        for (index, position) in self.variables().enumerate() {
            let value = arguments[position].clone();
            expanded[position] = Taylor::variable(value, index, count, self.degree);
        }
        function.expansion(&expanded)
    }

    /// The derivative `index`, from a polynomial of this shape.
    pub(crate) fn derivative<R: Real>(self, jet: &Taylor<R>, index: MultiIndex) -> R {
        let counts = self.variables().map(|position| index.0[position]);
        jet.derivative(&counts.collect::<SmallVec<[u8; MAX_ARITY]>>())
    }
}
