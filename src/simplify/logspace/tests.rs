use super::{Scaled, with_safe_logs};
use crate::expr::Expr;
use crate::real::{Ball, Big, Real};
use crate::tape::Tape;

fn at<R: Real>(expr: &Expr, x: f64) -> R {
    let tape = Tape::compile(std::slice::from_ref(expr), &["x".into()]);
    tape.eval(&[R::exact(x)]).swap_remove(0)
}

#[test]
fn the_logarithm_and_the_sign_are_right_where_the_value_overflows() {
    for (text, x) in [
        ("exp(-x^2) + 3*exp(-(x - 1)^2)", 100.0),
        ("exp(x) - cosh(2*x)", 900.0),
        ("x^x/factorial(x)", 1000.5),
        ("gamma(x)^3", -100.5),
        ("besseli(1, x)*normal_cdf(-x)", 2000.0),
        ("max(exp(x), exp(2*x))", 800.0),
        ("if(x < 0, exp(x^2), 0) + exp(-x)", 800.0),
    ] {
        let expr: Expr = text.parse().unwrap();
        let right = at::<Big>(&expr, x);
        let right_log = right.abs().ln().mid();

        let scaled = Scaled::of(&expr);
        let log = at::<Ball>(&scaled.log(), x);
        assert!((log.mid() / right_log - 1.0).abs() < 1e-13, "{text}");
        assert_eq!(at::<Ball>(&scaled.sign(&[]), x).sign(), right.sign());
    }
}

#[test]
fn a_logarithm_that_is_taken_apart_keeps_its_domain() {
    let safe = with_safe_logs(&"log(x*exp(x^2))".parse().unwrap());
    assert!((at::<Ball>(&safe, 100.0).mid() - 1e4 - 100f64.ln()).abs() < 1e-10);
    assert!(!at::<Ball>(&safe, -100.0).is_valid());
}

#[test]
fn a_shared_part_is_rewritten_once() {
    const LEVELS: usize = 40;
    let step = |inner: Expr| (inner.exp() + (-inner).exp()).log();
    let tower = (0..LEVELS).fold(Expr::symbol("x"), |inner, _| step(inner));

    let safe = with_safe_logs(&tower);
    assert!(safe.subexpressions().len() < 50 * LEVELS);
    assert!((at::<Ball>(&safe, 1000.0).mid() - 1000.0).abs() < 1e-9);
}
