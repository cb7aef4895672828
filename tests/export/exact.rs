//! Values of formulas in raised precision, whatever their size.

use divgeo::{Budget, Comparison, Condition, ErrorKind, Expr, Func, Node};

/// The share of the usual work that is allowed. Some special functions take minutes in the highest precision.
const EFFORT: f64 = 0.02;
/// Stands for a value that is not zero, and too small for a double.
const TINY: f64 = 5e-324;

/// Names with their values, which are exactly these doubles.
pub type Values<'a> = [(&'a str, f64)];

pub fn named<'a>(names: &'a [String], values: &[f64]) -> Vec<(&'a str, f64)> {
    let names = names.iter().map(String::as_str);
    names.zip(values.iter().copied()).collect()
}

/// The nearest double, which is infinite after overflow. `None` if there is no value, or it was not found.
pub fn value(formula: &Expr, at: &Values) -> Option<f64> {
    let budget = Budget::new().effort(EFFORT);
    let eval = |formula: &Expr| budget.run(|| formula.eval(at));

    match eval(formula) {
        Ok(value) => Some(value),
        Err(error) if error.kind() == ErrorKind::Limit => {
            let size = eval(&formula.abs().log()).ok()?.exp();
            let sign = Expr::function("sign", [formula.clone()]).unwrap();
            Some(eval(&sign).ok()? * size.max(TINY))
        }
        Err(_) => None,
    }
}

/// Unlike `Condition::holds`, this does not read a double as its shortest decimal.
pub fn holds(condition: &Condition, at: &Values) -> Option<bool> {
    let gap = value(&(&condition.left - &condition.right), at)?;
    match condition.comparison {
        Comparison::Less => Some(gap < 0.0),
        Comparison::AtMost => Some(gap <= 0.0),
        Comparison::Greater => Some(gap > 0.0),
        Comparison::AtLeast => Some(gap >= 0.0),
        Comparison::Equal => Some(gap == 0.0),
        other => panic!("{other:?} is not known"),
    }
}

/// `formula` with each `if` replaced by the branch that it takes, where that can be found.
pub fn branch(formula: &Expr, at: &Values) -> Expr {
    formula.transform(|part| {
        let Node::Call(Func::If(comparison), arguments) = part.node() else {
            return None;
        };
        let test = Condition::new(arguments[0].clone(), *comparison, arguments[1].clone());
        Some(arguments[if holds(&test, at)? { 2 } else { 3 }].clone())
    })
}

/// log |`formula`|, taken factor by factor, so that it has a value where the formula's exponent overflows.
pub fn log_size(formula: &Expr) -> Expr {
    match formula.node() {
        Node::Product(factors) => Expr::sum(factors.iter().map(log_size)),
        Node::Power([base, exponent]) => exponent * log_size(base),
        Node::Call(Func::Exp, arguments) => arguments[0].clone(),
        Node::Call(Func::Gamma, arguments) => arguments[0].lgamma(),
        Node::Call(Func::Factorial, arguments) => (&arguments[0] + 1).lgamma(),
        Node::Call(Func::Beta, arguments) => Expr::function("lbeta", arguments.clone()).unwrap(),
        _ => formula.abs().log(),
    }
}

/// The sum of those terms of `formula` that pass `test`, and the sum of the others.
pub fn split(formula: &Expr, test: impl Fn(&Expr) -> bool) -> [Expr; 2] {
    let terms = match formula.node() {
        Node::Sum(terms) => terms.clone(),
        _ => vec![formula.clone()],
    };
    let (passing, others): (Vec<Expr>, Vec<Expr>) = terms.into_iter().partition(test);
    [passing, others].map(Expr::sum)
}
