//! What can be checked without running the code. `tests/export.rs` runs it.

use super::expression::Writer;
use super::helpers::HELPERS;
use super::identifiers::identifiers;
use super::language::Language::{self, C, Jax, Python, R, Rust, Stan};
use crate::expr::functions::Code;
use crate::expr::{Expr, Func, Name};

const LANGUAGES: [Language; 6] = [Python, Jax, R, C, Rust, Stan];

#[test]
fn every_record_with_code_is_written_in_every_language() {
    let has_code = |function: &Func| !matches!(function.record().code, Code::Unavailable);
    for function in Func::all().into_iter().filter(has_code) {
        for (language, order) in LANGUAGES
            .into_iter()
            .flat_map(|own| [(own, 0), (own, 1), (own, 7)])
        {
            let mut arguments = vec![Expr::from(order); function.arity() - 1];
            arguments.push(Expr::symbol("argument"));

            let code = Writer::new(language).expr(&Expr::call(function, arguments));
            let is_unfilled = (0..3).any(|index| code.contains(&format!("{{{index}}}")));
            assert!(
                code.contains("argument") && !is_unfilled,
                "{language:?}: {code}"
            );
        }
    }
}

#[test]
fn a_helper_calls_only_those_before_it() {
    for language in LANGUAGES {
        for (place, helper) in HELPERS.iter().enumerate() {
            let writer = Writer::new(language);
            writer.helper_definition(helper);
            for later in &HELPERS[place..] {
                assert!(
                    !writer.has_called(later),
                    "{} calls {}",
                    helper.name,
                    later.name
                );
            }
        }
    }
}

#[test]
fn names_become_distinct_identifiers_that_are_not_reserved() {
    let names = ["σ", "sigma", "_sigma", "lambda", "divgeo_erf", "_1", "é"].map(Name::from);
    assert_eq!(
        identifiers(&names),
        [
            "sigma",
            "sigma_",
            "sigma_2",
            "lambda_",
            "vdivgeo_erf",
            "v1",
            "u00e9"
        ]
    );
}

#[test]
fn integers_are_not_divided_as_integers() {
    let formula: Expr = "x^2/3 - 1/2".parse().unwrap();
    let code = |language: Language| Writer::new(language).expr(&formula);
    assert_eq!(code(Python), "x**2 / 3 - 1 / 2");
    assert_eq!(code(C), "pow(x, 2) / 3.0 - 1.0 / 2.0");
}
