//! A value as a mantissa and a logarithmic scale, and the logarithm and the sign of one.

use rustc_hash::FxHashMap;

use crate::expr::{Comparison, Expr, Func, Name, Node};

/// `mantissa × exp(log_scale)`.
///
/// A factor `estimate(s)` of the mantissa is a bare sign s. It is ±1, or 0, or undefined where the value is.
#[derive(Clone)]
pub(crate) struct Scaled {
    pub mantissa: Expr,
    pub log_scale: Expr,
}

impl Scaled {
    pub(in crate::simplify) fn unscaled(mantissa: Expr) -> Self {
        Self {
            mantissa,
            log_scale: 0.into(),
        }
    }

    pub(in crate::simplify) fn exponential(log_scale: Expr) -> Self {
        Self {
            mantissa: 1.into(),
            log_scale,
        }
    }

    /// `sign × exp(log_scale)`.
    pub(super) fn signed(sign: Expr, log_scale: Expr) -> Self {
        Self {
            mantissa: sign.apply(Func::Estimate),
            log_scale,
        }
    }

    /// `yes` where `left` compares so with `right`, and `no` elsewhere.
    pub(super) fn branch(
        left: &Expr,
        comparison: Comparison,
        right: &Expr,
        yes: Self,
        no: Self,
    ) -> Self {
        Self {
            mantissa: Expr::branch(left, comparison, right, yes.mantissa, no.mantissa),
            log_scale: Expr::branch(left, comparison, right, yes.log_scale, no.log_scale),
        }
    }

    pub(in crate::simplify) fn product(factors: &[Self]) -> Self {
        Self {
            mantissa: Expr::product(factors.iter().map(|factor| factor.mantissa.clone())),
            log_scale: Expr::sum(factors.iter().map(|factor| factor.log_scale.clone())),
        }
    }

    /// The sum of one or more terms, by the log-sum-exp trick: pair by pair, each pair on the larger one's scale. The
    /// smaller one's factor is then plainly at most 1.
    pub(super) fn sum(terms: &[Self]) -> Self {
        let (left, right) = terms.split_at(terms.len() / 2);
        if left.is_empty() {
            return right[0].clone();
        }
        let first = Self::sum(left);
        let second = Self::sum(right);

        let lead = (&first.log_scale - &second.log_scale).apply(Func::Grouped);
        let test = lead.apply(Func::Estimate);
        let if_first_leads =
            |yes: Expr, no: Expr| Expr::branch(&test, Comparison::Greater, &0.into(), yes, no);

        let smaller_factor = if_first_leads(-&lead, lead.clone()).exp();
        let mantissa = if_first_leads(
            &first.mantissa + &second.mantissa * &smaller_factor,
            &first.mantissa * &smaller_factor + &second.mantissa,
        );
        Self {
            mantissa: mantissa.apply(Func::Grouped),
            log_scale: if_first_leads(first.log_scale, second.log_scale),
        }
    }

    /// The logarithm of the magnitude.
    pub(crate) fn log(&self) -> Expr {
        &self.log_scale + log_magnitude(&self.mantissa, &mut Known::default())
    }

    /// The sign. Where a factor vanishes it is 0 if that factor is free of `parameters`, and undefined otherwise.
    pub(crate) fn sign(&self, parameters: &[Name]) -> Expr {
        self.sign_with(&|factor| {
            if factor.mentions_any(parameters) {
                AtZero::Undefined
            } else {
                AtZero::Zero
            }
        })
    }

    /// The sign, where `at_zero` says what it is when a given factor of the mantissa vanishes.
    pub(super) fn sign_with(&self, at_zero: &dyn Fn(&Expr) -> AtZero) -> Expr {
        sign(&self.mantissa, at_zero, &mut Known::default())
    }
}

/// What a sign is where its argument vanishes.
#[derive(Clone, Copy)]
pub(super) enum AtZero {
    Zero,
    Undefined,
}

/// The results for the parts of a mantissa that have been seen, which may be shared.
type Known = FxHashMap<Expr, Expr>;

/// The known result for `part`, or else that of `work`.
fn remembered(part: &Expr, known: &mut Known, work: impl FnOnce(&mut Known) -> Expr) -> Expr {
    if let Some(result) = known.get(part) {
        return result.clone();
    }
    let result = work(known);
    known.insert(part.clone(), result.clone());
    result
}

/// `choice`, with `change` made to both its branches.
fn by_branch(choice: &Expr, mut change: impl FnMut(&Expr) -> Expr) -> Expr {
    let mut parts = choice.children().to_vec();
    for branch in &mut parts[2..] {
        *branch = change(branch);
    }
    choice.with_children(parts)
}

/// log |`mantissa`|, factor by factor.
fn log_magnitude(mantissa: &Expr, known: &mut Known) -> Expr {
    remembered(mantissa, known, |known| match mantissa.node() {
        // A sign has no size, and where the mantissa is zero its logarithm is not used.
        Node::Call(Func::Estimate, _) => 0.into(),
        _ if mantissa.is_zero() || mantissa.is_one() => 0.into(),
        Node::Product(factors) => Expr::sum(factors.iter().map(|own| log_magnitude(own, known))),
        Node::Power([base, exponent]) => exponent * log_magnitude(base, known),
        Node::Call(Func::If(_), _) => by_branch(mantissa, |branch| log_magnitude(branch, known)),
        _ => mantissa.apply(Func::LogAbs),
    })
}

/// The sign of `mantissa`, factor by factor.
fn sign(mantissa: &Expr, at_zero: &dyn Fn(&Expr) -> AtZero, known: &mut Known) -> Expr {
    remembered(mantissa, known, |known| match mantissa.node() {
        Node::Number(value) => Expr::from(value.rational().cmp(&0.into()) as i32),
        Node::Constant(_) => 1.into(),
        Node::Call(Func::Estimate, parts) => parts[0].clone(),
        Node::Product(factors) => {
            Expr::product(factors.iter().map(|own| sign(own, at_zero, known)))
        }
        Node::Power([base, exponent]) => sign(base, at_zero, known).pow(exponent),
        Node::Call(Func::If(_), _) => by_branch(mantissa, |branch| sign(branch, at_zero, known)),
        _ => match at_zero(mantissa) {
            AtZero::Zero => mantissa.apply(Func::Sign),
            // 1/sign(x) is sign(x), except that it has no value at 0.
            AtZero::Undefined => mantissa.apply(Func::Sign).pow(-1),
        },
    })
}
