//! Derivatives of the exponential integral in its order. They have no code, and are exported by their quadrature.

use super::Formulas;
use crate::expr::{Constant, Expr, Func, Node};

/// The bound name, which no model can have.
const VARIABLE: &str = "#t";

/// `formulas`, with each such derivative written as an integral.
pub(super) fn with_integrals(mut formulas: Formulas) -> Formulas {
    let rewritten = |formula: &Expr| formula.transform(as_integral);
    formulas.entries = formulas.entries.map(rewritten);
    formulas.scales = formulas.scales.map(rewritten);
    formulas
}

/// With y = log(1 + t/x), the k-th derivative of Eₙ(x) in n is exp(−x)/x ∫₀^∞ (−y)ᵏ exp(−n y − t) dt, by DLMF 8.19.3.
fn as_integral(call: &Expr) -> Option<Expr> {
    let Node::Call(Func::Derivative(derivative), arguments) = call.node() else {
        return None;
    };
    let (Func::Expint, [order, x]) = (derivative.function(), &arguments[..]) else {
        return None;
    };
    let count = i32::from(derivative.counts()[0]);

    let t = Expr::symbol(VARIABLE);
    let y = (&t / x).apply(Func::Log1p);
    let body = y.pow(count) * (-(order * &y) - t).exp();
    let integral = Expr::integral(VARIABLE, 0.into(), Constant::Infinity.into(), body);
    Some(Expr::from(-1).pow(count) * (-x).exp() / x * integral)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_integral_has_the_value_of_the_derivative() {
        for text in ["expint[1](n, x)", "expint[1,1](n, x)"] {
            let call: Expr = text.parse().unwrap();
            let point = [("n", -0.6), ("x", 1.7)];
            let integral = as_integral(&call).unwrap().eval(&point).unwrap();
            assert!((integral / call.eval(&point).unwrap() - 1.0).abs() < 1e-10);
        }
    }
}
