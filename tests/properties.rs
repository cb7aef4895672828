//! Seeded random models: the identities hold where there is a geometry, and nothing panics where there is none.

mod common;

use common::expressions::{expression, seeded};
use divgeo::{ErrorKind, Method, Model, Quantity, Verdict};
use proptest::prelude::*;
use proptest::sample::select;

/// A smooth function of a > 0 and b.
fn smooth() -> impl Strategy<Value = String> {
    let piece = select(
        &[
            "a*b",
            "log(a)",
            "exp(b/2)",
            "sin(b)",
            "sqrt(a)",
            "1/(1 + b^2)",
            "a^2",
            "lgamma(a)",
            "b/a",
            "atan(b)",
        ][..],
    );
    (piece.clone(), select(&["+", "*", "-"][..]), piece)
        .prop_map(|(x, operator, y)| format!("({x} {operator} {y})/4"))
}

/// Whatever is answered is finite, and the two routes never disagree.
fn answers_or_refuses(model: divgeo::Result<Model>) -> Result<(), TestCaseError> {
    let Ok(model) = model else { return Ok(()) };
    let table = model.formulas().table(&Quantity::DEFAULT);
    prop_assert!(
        table
            .as_ref()
            .err()
            .is_none_or(|error| error.kind() != ErrorKind::Disagreement),
        "{table:?}"
    );
    if let Ok(evaluation) = model
        .at(&[0.7, 0.4])
        .and_then(|at| at.method(Method::Numeric).evaluate(&Quantity::DEFAULT))
    {
        prop_assert!(
            evaluation
                .quantities
                .values()
                .flat_map(|tensor| tensor.entries())
                .all(|entry| entry.is_finite())
        );
    }
    Ok(())
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn the_identities_hold_for_random_divergences(u in smooth(), v in smooth()) {
        let model = Model::from_divergence("exp(u') - exp(u)*(1 + u' - u) + (v - v')^2*(1 + a') + (a - a')^2 + (b - b')^2").define("u", u).define("v", v);
        let findings = model.parameters(["a > 0", "b"]).build().unwrap().formulas().identities().unwrap();
        prop_assert!(findings.iter().all(|finding| matches!(finding.verdict, Verdict::Proved | Verdict::Tested)), "{findings:?}");
    }

    #[test]
    fn tensors_transform_with_the_coordinates(m in smooth(), s in smooth(), family in select(&["normal", "logistic", "cauchy", "gumbel"][..])) {
        let (location, scale) = (format!("b + {m}"), format!("a*exp({s})"));
        let moved = Model::from_density(format!("{family}_pdf(x, {location}, {scale})")).parameters(["a > 0", "b"]).support("x in (-inf, inf)").build().unwrap();
        let map = |point: [f64; 2]| [&location, &scale].map(|text| text.parse::<divgeo::Expr>().unwrap().eval(&[("a", point[0]), ("b", point[1])]).unwrap());
        let slope = |row: usize, axis: usize| {
            let at = |step: f64| map(if axis == 0 { [1.3 + step, 0.4] } else { [1.3, 0.4 + step] })[row];
            (at(1e-5) - at(-1e-5)) / 2e-5
        };
        let (jacobian, plain) = (divgeo::nalgebra::DMatrix::from_fn(2, 2, slope), Model::from_catalogue(family).unwrap());
        let (there, here) = (plain.at(&map([1.3, 0.4])).unwrap(), moved.at(&[1.3, 0.4]).unwrap().method(Method::Numeric));
        prop_assert!((jacobian.transpose() * there.metric().unwrap() * &jacobian - here.metric().unwrap()).amax() < 1e-7);
        let [own, expected] = [here, there].map(|at| at.alpha(0.5).unwrap().get(Quantity::ScalarCurvature).unwrap()[[]]);
        prop_assert!((own - expected).abs() < 1e-8, "{own} {expected}");
    }
}

proptest! {
    #![proptest_config(seeded(120))]

    #[test]
    fn random_potentials_and_divergences_are_answered_or_refused(text in expression(&["a", "b"], 3)) {
        answers_or_refuses(Model::from_potential(&text).parameters(["a > 0", "b"]).build())?;
        answers_or_refuses(Model::from_divergence("(u - u')^2").define("u", &text).parameters(["a > 0", "b"]).build())?;
    }

    #[test]
    fn a_damaged_model_file_is_read_or_refused(name in select(Model::catalogue()), cut in 0.0..1.0, patch in "[ -~\n]{0,3}") {
        let mut text: Vec<char> = Model::catalogue_file(name).unwrap().chars().collect();
        let place = (cut * text.len() as f64) as usize;
        text.splice(place..=place, patch.chars());
        let read = Model::from_toml(&text.iter().collect::<String>());
        prop_assert!(read.map_or_else(|error| !error.to_string().is_empty(), |model| !model.parameters().is_empty()));
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn random_densities_are_answered_or_refused(text in expression(&["a", "b", "x"], 2), support in select(&["x in (0, inf)", "x in (0, 1)", "x in 0..inf"][..])) {
        answers_or_refuses(Model::from_density(format!("exp(-a*x)*({text})")).parameters(["a > 0", "b"]).support(support).normalize().build())?;
    }
}
