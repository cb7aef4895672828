use proptest::prelude::*;

use super::functions::Func;
use super::tree::Expr;
use crate::expressions::{expression, seeded};
use crate::real::{Big, Real};
use crate::tape::Tape;

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn printing_and_parsing_give_the_same_text_and_value(text in expression(&["a", "b"], 5)) {
        if let Ok(expr) = text.parse::<Expr>() {
            let back: Expr = expr.to_string().parse().unwrap();
            prop_assert_eq!(back.to_string().parse::<Expr>().unwrap(), back.clone());
            let values = Tape::compile(&[expr, back], &["a".into(), "b".into()]).eval(&[0.7, 1.9].map(crate::real::Ball::exact));
            prop_assert!((values[0] - values[1]).sign().is_none_or(|sign| sign.is_eq()), "{values:?}");
        }
    }

    #[test]
    fn any_text_is_parsed_or_refused_with_a_place(text in "[-+*/^()a1.e,!' \\[\\]²−∞<=]{0,24}") {
        if let Err(error) = text.parse::<Expr>() {
            prop_assert!(error.location().is_some_and(|place| text.get(place.span.clone()).is_some()), "{error}");
        }
    }
}

#[test]
fn operators_bind_as_documented() {
    for (text, value) in [
        ("-2^2", -4.0),
        ("2^3^2", 512.0),
        ("2**-2", 0.25),
        ("3!^2", 36.0),
        ("8/2/2", 2.0),
        (".5 + 1e-1*5", 1.0),
        ("2·3² − 1", 17.0),
    ] {
        assert_eq!(text.parse::<Expr>().unwrap().eval(&[]), Ok(value), "{text}");
    }
}

#[test]
fn every_derivative_matches_a_difference_quotient() {
    let calls =
        Func::names().filter(|name| !["if", "sum", "prod", "integral", "sign"].contains(name));
    let typed = calls.map(|name| {
        Expr::function(
            name,
            &[2.into(), 3.into(), Expr::symbol("x")][3 - Func::arity_of(name).unwrap()..],
        )
        .unwrap()
    });
    let internal = [Func::LogBesselI, Func::LogBesselK]
        .map(|function| Expr::call(function, [1.into(), Expr::symbol("x")]));
    for expr in typed
        .chain(internal)
        .chain([Expr::symbol("x").apply(Func::LogErfc)])
    {
        let tape = Tape::compile(&[expr.clone(), expr.derivative("x")], &["x".into()]);
        let x = if tape.eval(&[Big::exact(0.625)])[0].is_valid() {
            0.625
        } else {
            1.625
        };
        Big::with_bits(256, || {
            let [above, below, here] =
                [1e-20, -1e-20, 0.0].map(|step| tape.eval(&[Big::exact(x) + step]));
            let gap = (above[0].clone() - &below[0]) / 2e-20 - &here[1];
            assert!(
                gap.is_valid() && gap.log2_bound() < -110.0,
                "{expr}: {gap:?}"
            );
        });
    }
}
