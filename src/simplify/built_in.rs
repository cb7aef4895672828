//! The built-in rules, as data. A test puts each through the check that a user's rule must pass.

use std::sync::LazyLock;

use super::identity::Identity;
use crate::expr::{Condition, Expr};

/// Each line is `name: left -> right`, and then `if condition` where there is one. Derivations use these.
const COMMON: &str = "\
log of exp: log(exp(a)) -> a
exp of log: exp(log(a)) -> a
exp of a multiple of log: exp(b*log(a)) -> a^b
product of exps: exp(a)*exp(b) -> exp(a + b)
quotient of exps: exp(a)/exp(b) -> exp(a - b)
power of exp: exp(a)^b -> exp(a*b)
cosh from exps: exp(a) + exp(-a) -> 2*cosh(a)
sinh from exps: exp(a) - exp(-a) -> 2*sinh(a)
log of a power: log(a^b) -> b*log(a) if a > 0
sum of logs: log(a) + log(b) -> log(a*b)
difference of logs: log(a) - log(b) -> log(a/b)
sum of multiples of logs: c*log(a) + c*log(b) -> c*log(a*b)
log of a multiple of exp: log(a*exp(b)) -> log(a) + b
root of a square: sqrt(a^2) -> abs(a)
square of a root: sqrt(a)^2 -> a
product of roots: sqrt(a)*sqrt(b) -> sqrt(a*b)
power of a root: sqrt(a)^b -> a^(b/2) if a > 0
abs of a non-negative: abs(a) -> a if a >= 0
abs of a non-positive: abs(a) -> -a if a <= 0
square of abs: abs(a)^2 -> a^2
fourth power of abs: abs(a)^4 -> a^4
abs times itself: abs(a)*abs(a) -> a^2
abs from sign: a*sign(a) -> abs(a)
sign of a positive: sign(a) -> 1 if a > 0
sign of a negative: sign(a) -> -1 if a < 0
squares of sin and cos: sin(a)^2 + cos(a)^2 -> 1
one less the square of sin: 1 - sin(a)^2 -> cos(a)^2
one less the square of cos: 1 - cos(a)^2 -> sin(a)^2
tan from sin and cos: sin(a)/cos(a) -> tan(a)
cos of a difference: cos(a)*cos(b) + sin(a)*sin(b) -> cos(a - b)
multiple of a cos of a difference: c*cos(a)*cos(b) + c*sin(a)*sin(b) -> c*cos(a - b)
squares of cosh and sinh: cosh(a)^2 - sinh(a)^2 -> 1
tanh from sinh and cosh: sinh(a)/cosh(a) -> tanh(a)
log of gamma: log(gamma(a)) -> lgamma(a)
exp of lgamma: exp(lgamma(a)) -> gamma(a) if a > 0
recurrence of gamma: gamma(a + 1)/gamma(a) -> a
beta from gammas: gamma(a)*gamma(b)/gamma(a + b) -> beta(a, b)
erfc from erf: 1 - erf(a) -> erfc(a)";

/// Only a [`Simplifier`](super::Simplifier) uses these as well.
const FURTHER: &str = "\
abs of a negation: abs(-a) -> abs(a)
product of abs: abs(a)*abs(b) -> abs(a*b)
cos of acos: cos(acos(a)) -> a
sinh of asinh: sinh(asinh(a)) -> a
cosh of acosh: cosh(acosh(a)) -> a
tanh of atanh: tanh(atanh(a)) -> a
asinh of sinh: asinh(sinh(a)) -> a
atanh of tanh: atanh(tanh(a)) -> a";

/// The rules that every simplifier starts with.
pub(super) static FOR_USERS: LazyLock<Vec<Identity>> =
    LazyLock::new(|| identities(COMMON).chain(identities(FURTHER)).collect());

/// The rules in a table, ready for matching.
pub(super) fn identities(table: &'static str) -> impl Iterator<Item = Identity> {
    read_all(table)
        .map(|rule| Identity::new(rule.name.into(), rule.left, rule.right, rule.conditions))
}

/// One line, parsed.
pub(super) struct Statement {
    name: &'static str,
    pub left: Expr,
    pub right: Expr,
    pub conditions: Vec<Condition>,
}

pub(super) fn for_derivations() -> impl Iterator<Item = Statement> {
    read_all(COMMON)
}

fn read_all(table: &'static str) -> impl Iterator<Item = Statement> {
    table
        .lines()
        .map(|line| read(line).expect("the built-in rules are well formed"))
}

fn read(line: &'static str) -> Option<Statement> {
    let (name, statement) = line.split_once(": ")?;
    let (left, rest) = statement.split_once(" -> ")?;
    let (right, conditions) = match rest.split_once(" if ") {
        Some((right, condition)) => (right, vec![condition.parse().ok()?]),
        None => (rest, Vec::new()),
    };

    Some(Statement {
        name,
        left: Expr::parse_internal(left).ok()?,
        right: Expr::parse_internal(right).ok()?,
        conditions,
    })
}
