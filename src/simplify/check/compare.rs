//! The two sides of a rule at one point.

use std::cmp::Ordering;
use std::f64::consts::LOG10_2;

use super::points::Point;
use super::value::{Branch, Evaluation, Failure};
use crate::expr::{Expr, Name, Requirement};
use crate::real::{Big, Rational, Real};
use crate::simplify::identity::Identity;

/// The sides agree only if the error bound of their difference is at most 2⁻⁶⁴·max(|left|, 2⁻⁶⁴).
const AGREEMENT_BITS: f64 = 64.0;

pub(super) enum Verdict {
    /// A condition fails, or the left side is undefined, so the rule claims nothing here.
    Outside,
    /// The precision was too low to tell.
    Unresolved,
    Agrees,
    /// With how it fails, in words.
    Fails(String),
}

pub(super) struct Comparison {
    pub verdict: Verdict,
    /// How many of the conditions' requirements are met, and one more if the left side is defined too.
    pub progress: usize,
    /// The sides of `if`s that were taken.
    pub branches: Vec<Branch>,
}

/// A rule, ready to be evaluated.
pub(super) struct Claim<'c> {
    pub rule: &'c Identity,
    pub names: &'c [Name],
    pub conditions: &'c [Requirement],
}

impl Claim<'_> {
    pub(super) fn compare(&self, point: &Point, bits: usize) -> Comparison {
        Big::with_bits(bits, || {
            let mut evaluation = Evaluation::at(self.names, point);
            let is_met = |condition: &&Requirement| evaluation.meets(condition) == Some(true);
            let met = self.conditions.iter().filter(is_met).count();

            let verdict = if met == self.conditions.len() {
                self.verdict(&mut evaluation)
            } else {
                Verdict::Outside
            };
            Comparison {
                progress: met + usize::from(!matches!(verdict, Verdict::Outside)),
                verdict,
                branches: evaluation.branches,
            }
        })
    }

    fn verdict(&self, evaluation: &mut Evaluation) -> Verdict {
        let left = match evaluation.value(&self.rule.left) {
            Ok(left) => left,
            Err(Failure::Undefined) => return Verdict::Outside,
            Err(Failure::Unresolved) => return Verdict::Unresolved,
        };
        let right = match evaluation.value(&self.rule.right) {
            Ok(right) => right,
            Err(Failure::Unresolved) => return Verdict::Unresolved,
            Err(Failure::Undefined) => {
                let left = describe_ball(&left.ball);
                return Verdict::Fails(format!(
                    "the left side is {left}, and the right is undefined"
                ));
            }
        };

        let gap = match (&left.exact, &right.exact) {
            (Some(left), Some(right)) => Big::rational(&(left - right)),
            _ => left.ball.clone() - &right.ball,
        };
        if gap.sign().is_some_and(Ordering::is_ne) {
            return Verdict::Fails(format!(
                "the left side is {} and the right is {}, which differ by {}",
                describe_ball(&left.ball),
                describe_ball(&right.ball),
                describe_ball(&gap.abs()),
            ));
        }

        let log2_scale = left.ball.log2_size().max(-AGREEMENT_BITS);
        if gap.log2_radius() <= log2_scale - AGREEMENT_BITS {
            Verdict::Agrees
        } else {
            Verdict::Unresolved
        }
    }

    /// As in " at a = -1, b = 0.5", or nothing for a rule without variables.
    pub(super) fn describe_place(&self, point: &Point) -> String {
        let describe = |(name, value)| format!("{name} = {}", describe_number(value));
        let values: Vec<String> = self.names.iter().zip(point).map(describe).collect();
        if values.is_empty() {
            String::new()
        } else {
            format!(" at {}", values.join(", "))
        }
    }
}

fn describe_double(value: f64) -> String {
    /// Sizes that are written without an exponent.
    const PLAIN: std::ops::Range<f64> = 1e-5..1e16;

    if value == 0.0 || PLAIN.contains(&value.abs()) {
        value.to_string()
    } else {
        format!("{value:e}")
    }
}

fn describe_ball(value: &Big) -> String {
    match value.sign() {
        None | Some(Ordering::Equal) => "0".into(),
        Some(_) if value.mid().is_normal() => describe_double(value.mid()),
        Some(sign) => {
            let minus = if sign.is_lt() { "-" } else { "" };
            format!("about {minus}1e{:.0}", value.log2_size() * LOG10_2)
        }
    }
}

/// As a decimal if that is exact, and otherwise as a fraction.
fn describe_number(value: &Rational) -> String {
    let exact = Expr::number(value.clone());
    let decimal = describe_double(value.to_f64().value());
    if decimal.parse::<Expr>().is_ok_and(|read| read == exact) {
        decimal
    } else {
        exact.to_string()
    }
}
