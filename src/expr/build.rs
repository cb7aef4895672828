//! The constructors of trees, which fold numbers and flatten sums and products.

use dashu_base::{BitTest, UnsignedAbs};

use super::functions::{Comparison, Func};
use super::name::written_out;
use super::number::{Number, bit_length};
use super::tree::{Constant, Expr, Node};
use crate::real::Rational;

/// A power of numbers is folded if the result has up to this many bits, or about 5,000 digits.
const MAX_POWER_BITS: u64 = 1 << 14;
/// Two long numbers are multiplied out if they have up to this many bits together. Without a limit, squaring in a
/// loop would fill the memory.
const MAX_PRODUCT_BITS: usize = 1 << 16;
/// A sum or product with more operands stays whole inside another. To copy them all would make `x = x + x` in a loop
/// take exponential time, and `total = total + term` quadratic time.
pub(super) const MAX_FLATTENED: usize = 1024;

/// `base^exponent`, if the exponent is whole and the power is defined and short enough to hold.
fn exact_power(base: &Rational, exponent: i64) -> Option<Rational> {
    if exponent < 0 && base.is_zero() {
        return None;
    }

    let magnitude = exponent.unsigned_abs();
    let numerator_bits = base.numerator().unsigned_abs().bit_len();
    let log2_base = numerator_bits.max(base.denominator().bit_len()) as u64 - 1;
    if log2_base.saturating_mul(magnitude) > MAX_POWER_BITS {
        return None;
    }

    // Only 0 and ±1 come here with a long exponent, and only its parity matters to them.
    let count = if magnitude > MAX_POWER_BITS {
        2 + magnitude % 2
    } else {
        magnitude
    } as usize;
    let power = Rational::from_parts(base.numerator().pow(count), base.denominator().pow(count));
    Some(if exponent < 0 {
        Rational::ONE / power
    } else {
        power
    })
}

/// What `operand`, which has these `parts`, adds to a flattened sum or product.
fn flattened<'e>(operand: &'e Expr, parts: &'e [Expr]) -> &'e [Expr] {
    if parts.len() > MAX_FLATTENED {
        std::slice::from_ref(operand)
    } else {
        parts
    }
}

/// The only operand, or else the node that joins them.
fn joined(mut operands: Vec<Expr>, node: fn(Vec<Expr>) -> Node) -> Expr {
    if operands.len() == 1 {
        operands.swap_remove(0)
    } else {
        Expr::new(node(operands))
    }
}

/// A product as its factors are gathered.
struct Factors {
    coefficient: Rational,
    others: Vec<Expr>,
}

impl Factors {
    fn push(&mut self, factor: &Expr) {
        let Some(number) = factor.as_number() else {
            self.others.push(factor.clone());
            return;
        };

        let bits = [bit_length(&self.coefficient), bit_length(number)];
        let is_short = |bits: &usize| *bits <= u64::BITS as usize;
        if bits.iter().any(is_short) || bits.iter().sum::<usize>() <= MAX_PRODUCT_BITS {
            self.coefficient *= number;
        } else {
            // As a first power it is no longer a number, so nothing tries to fold it again.
            let unfolded = Node::Power([factor.clone(), 1.into()]);
            self.others.push(Expr::new(unfolded));
        }
    }

    fn into_product(mut self) -> Expr {
        // A long product that is only being scaled is opened after all, so that -(-x) is always x.
        if let [only] = self.others.as_slice()
            && matches!(only.node(), Node::Product(_))
        {
            for factor in self.others.swap_remove(0).factors() {
                self.push(factor);
            }
        }

        if self.coefficient.is_zero() {
            // 0/0 must stay visible, to be refused.
            self.others
                .retain(|factor| matches!(factor.node(), Node::Power([base, _]) if base.is_zero()));
        }
        if !self.coefficient.is_one() || self.others.is_empty() {
            self.others.insert(0, Expr::number(self.coefficient));
        }
        joined(self.others, Node::Product)
    }
}

/// Leaves, sums, products and powers.
///
/// ```
/// use divgeo::Expr;
///
/// let x = Expr::symbol("x");
/// let series = Expr::sum((0..3).map(|k| x.pow(k)));
/// let area = Expr::product([Expr::fraction(1, 2), Expr::pi(), x.pow(2)]);
///
/// assert_eq!(series.to_string(), "1 + x + x^2");
/// assert_eq!(area.to_string(), "pi*x^2/2");
/// assert_eq!(x.pow(0.5), x.sqrt());
/// ```
impl Expr {
    /// A name. Write the second point of a divergence with a prime, as `"mu'"`. An index is written out, as it is in
    /// text, so `"a[2]"` is `a2`.
    pub fn symbol(name: &str) -> Self {
        Self::new(Node::Symbol(written_out(name).into()))
    }

    /// The exact fraction `numerator/denominator`. With a denominator of 0 it has no value, and is refused where it
    /// is used.
    pub fn fraction(numerator: i64, denominator: i64) -> Self {
        Self::from(numerator) / Self::from(denominator)
    }

    /// The constant π.
    pub fn pi() -> Self {
        Self::constant(Constant::Pi)
    }

    pub(crate) fn number(value: Rational) -> Self {
        Self::new(Node::Number(Number::new(value)))
    }

    pub(crate) fn constant(constant: Constant) -> Self {
        Self::new(Node::Constant(constant))
    }

    /// 1/0, which stands for what has no value.
    pub(crate) fn undefined() -> Self {
        Self::from(0).pow(-1)
    }

    /// The exact binary value of a double, where `Expr::from` gives its shortest decimal.
    pub(crate) fn of_double(value: f64) -> Self {
        Rational::try_from(value).map_or_else(|_| Self::undefined(), Self::number)
    }

    /// The sum of any number of terms.
    pub fn sum(terms: impl IntoIterator<Item = Self>) -> Self {
        let mut others = Vec::new();
        let mut constant = Rational::ZERO;
        // The numbers' total stands where the first of them stood.
        let mut constant_place = None;

        for term in terms {
            for part in flattened(&term, term.terms()) {
                match part.as_number() {
                    Some(value) if value.is_zero() => {}
                    Some(value) => {
                        constant += value;
                        constant_place.get_or_insert(others.len());
                    }
                    None => others.push(part.clone()),
                }
            }
        }

        if !constant.is_zero() || others.is_empty() {
            others.insert(constant_place.unwrap_or(0), Self::number(constant));
        }
        joined(others, Node::Sum)
    }

    /// The product of any number of factors.
    pub fn product(factors: impl IntoIterator<Item = Self>) -> Self {
        let mut gathered = Factors {
            coefficient: Rational::ONE,
            others: Vec::new(),
        };
        for factor in factors {
            for part in flattened(&factor, factor.factors()) {
                gathered.push(part);
            }
        }
        gathered.into_product()
    }

    /// This raised to `exponent`.
    pub fn pow(&self, exponent: impl Into<Self>) -> Self {
        let exponent = exponent.into();
        self.folded_power(&exponent)
            .unwrap_or_else(|| Self::new(Node::Power([self.clone(), exponent])))
    }

    /// A simpler form of the power, where there is one that holds for all real values.
    fn folded_power(&self, exponent: &Self) -> Option<Self> {
        if exponent.is_zero() || self.is_one() {
            return Some(1.into());
        }
        if exponent.is_one() {
            return Some(self.clone());
        }

        let is_whole = exponent.as_number().is_some_and(Rational::is_int);
        let is_reciprocal = exponent.as_integer() == Some(-1);
        match self.node() {
            Node::Number(base) => {
                exact_power(base.rational(), exponent.as_integer()?).map(Self::number)
            }
            // A division by zero must stay visible.
            Node::Power([base, _]) if base.is_zero() => None,
            Node::Power([base, inner]) if is_whole && inner.as_integer().is_some() => {
                Some(base.pow(inner * exponent))
            }
            Node::Power([base, inner]) if is_reciprocal => Some(base.pow(-inner)),
            Node::Product(factors) if is_reciprocal && factors.len() <= MAX_FLATTENED => {
                Some(Self::product(factors.iter().map(|factor| factor.pow(-1))))
            }
            Node::Call(Func::Exp, inner) if inner[0].is_one() => Some(exponent.apply(Func::Exp)),
            _ => None,
        }
    }

    /// The square root.
    pub fn sqrt(&self) -> Self {
        self.pow(Self::fraction(1, 2))
    }

    /// A call with as many arguments as `function` takes. Only the plainest values are folded, such as `log(1)`.
    pub(crate) fn call(function: Func, arguments: impl Into<Vec<Self>>) -> Self {
        let arguments: Vec<Self> = arguments.into();
        match (function, arguments.as_slice()) {
            (Func::Exp, [x]) if x.is_zero() => 1.into(),
            (Func::Log, [x]) if x.is_one() => 0.into(),
            (Func::Log1p | Func::Expm1 | Func::Sin | Func::Asin | Func::Asinh, [x])
                if x.is_zero() =>
            {
                0.into()
            }
            (Func::Grouped | Func::Estimate, [x]) if x.as_number().is_some() => x.clone(),
            (Func::If(_), [_, _, yes, no]) if yes == no => yes.clone(),
            (Func::If(comparison), [left, right, yes, no])
                if let Some(left) = left.as_number()
                    && let Some(right) = right.as_number() =>
            {
                let holds = comparison.holds(left.cmp(right));
                if holds { yes.clone() } else { no.clone() }
            }
            _ => Self::new(Node::Call(function, arguments)),
        }
    }

    /// The call of a function of one argument.
    pub(crate) fn apply(&self, function: Func) -> Self {
        Self::call(function, [self.clone()])
    }

    /// `if(left comparison right, yes, no)`.
    pub(crate) fn branch(
        left: &Self,
        comparison: Comparison,
        right: &Self,
        yes: Self,
        no: Self,
    ) -> Self {
        Self::call(Func::If(comparison), [left.clone(), right.clone(), yes, no])
    }

    /// The entry of `list` that this whole number picks, by binary search. The first entry is number `first`.
    pub(crate) fn select_from(&self, first: usize, list: &[Self]) -> Self {
        let (low, high) = list.split_at(list.len() / 2);
        if low.is_empty() {
            return high[0].clone();
        }

        let middle = first + low.len();
        Self::branch(
            self,
            Comparison::Less,
            &middle.into(),
            self.select_from(first, low),
            self.select_from(middle, high),
        )
    }

    /// The same operation on other operands, of which there must be as many.
    pub(crate) fn with_children(&self, children: Vec<Self>) -> Self {
        if children == self.children() {
            return self.clone();
        }

        match self.node() {
            Node::Sum(_) => Self::sum(children),
            Node::Product(_) => Self::product(children),
            Node::Power(_) => children[0].pow(&children[1]),
            Node::Call(function, _) => Self::call(*function, children),
            Node::Binder(closure, _) => closure.applied(children),
            Node::Number(_) | Node::Symbol(_) | Node::Constant(_) => self.clone(),
        }
    }
}
