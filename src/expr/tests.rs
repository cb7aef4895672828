use proptest::prelude::*;

use super::bindings::Bindings;
use super::input::{Input, ToInput};
use super::scope::Unscoped;
use super::tree::Expr;
use crate::real::{Ball, Real};
use crate::tape::Tape;
use crate::testing::expressions::{expression, seeded};

/// False if their values at one point differ by more than their error bounds.
fn have_same_value(first: Expr, second: Expr) -> bool {
    let tape = Tape::compile(&[first, second], &["a".into(), "b".into()]);
    let values = tape.eval(&[0.7, 1.9].map(Ball::exact));
    (values[0] - values[1])
        .sign()
        .is_none_or(|sign| sign.is_eq())
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn printing_and_parsing_give_the_same_text_and_value(text in expression(&["a", "b"], 5)) {
        if let Ok(expr) = text.parse::<Expr>() {
            let back: Expr = expr.to_string().parse().unwrap();
            prop_assert_eq!(back.to_string().parse::<Expr>().unwrap(), back.clone());
            prop_assert!(have_same_value(expr, back));
        }
    }

    #[test]
    fn naming_the_shared_parts_keeps_the_value(text in expression(&["a", "b"], 4)) {
        if let Ok(part) = text.parse::<Expr>() {
            let expr = part.sin() - &part / part.cos();
            if let Ok(back) = Bindings::of(&expr).to_string().parse::<Expr>() {
                prop_assert!(have_same_value(expr, back));
            } else {
                prop_assert!(expr.to_string().parse::<Expr>().is_err());
            }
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
fn a_tree_is_read_without_being_printed_and_parsed() {
    // Its text is `a/b`, which has the factors in the other order.
    let tree = Expr::symbol("b").pow(-1) * Expr::symbol("a");
    let read = |input: Input| input.read("the test", &Unscoped).unwrap();

    assert_eq!(read(tree.to_input()), tree);
    assert_ne!(read(tree.to_string().to_input()), tree);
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
