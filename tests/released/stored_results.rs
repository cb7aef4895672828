//! Results in format 1 open whole: all that they hold is written back as it was.

use divgeo::{
    Checks, Derivation, Descent, Evaluation, Exponents, Finding, Fit, Format, Jeffreys, Model,
    Nearest, Projection, Structure, Table,
};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::common::root;

#[track_caller]
fn opened<T: Serialize + DeserializeOwned>(name: &str) -> T {
    let text =
        std::fs::read_to_string(root().join(format!("tests/released/stored/{name}.json"))).unwrap();
    let stored: Value = serde_json::from_str(&text).unwrap();

    let result: T = serde_json::from_str(&text).unwrap();
    assert_eq!(serde_json::to_value(&result).unwrap(), stored, "{name}");
    result
}

#[test]
fn a_stored_model_is_the_same_model() {
    let model: Model = opened("model");
    assert_eq!(model.parameters(), ["a1", "a2", "a3"]);
    assert_eq!(
        model.formulas().metric().unwrap()[[0, 1]].to_string(),
        "-trigamma(a1 + a2 + a3)"
    );
}

#[test]
fn stored_results_open_whole_and_are_written_out() {
    for format in [Format::Text, Format::Markdown, Format::Latex, Format::Json] {
        let shows =
            |text: String, part: &str| assert!(text.contains(part), "{part} is not in\n{text}");

        shows(
            opened::<Table>("table").render(format),
            "Gamma distribution",
        );
        shows(
            opened::<Table>("partial_table").render(format),
            "Negative binomial",
        );
        shows(opened::<Evaluation>("evaluation").render(format), "rank");
        shows(
            opened::<Derivation>("derivation").render(format).unwrap(),
            "Simplified",
        );
        shows(
            Checks::from(opened::<Vec<Finding>>("findings"))
                .render(format)
                .unwrap(),
            "proved",
        );
        shows(
            opened::<Structure>("structure").render(format).unwrap(),
            "it has affine coordinates",
        );
        shows(
            opened::<Jeffreys>("jeffreys").render(format).unwrap(),
            "3.14159265",
        );
        shows(opened::<Fit>("fit").render(format).unwrap(), "2.05133774");
        shows(
            opened::<Descent>("descent").render(format).unwrap(),
            "onverged",
        );
        shows(
            opened::<Projection>("projection").render(format).unwrap(),
            "0.5",
        );
        shows(
            opened::<Nearest>("nearest").render(format).unwrap(),
            "0.47140452",
        );
        shows(
            opened::<Exponents>("exponents").render(format).unwrap(),
            "0.44314718",
        );
    }
}
