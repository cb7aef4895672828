//! Seeded random models: the identities hold where there is a geometry, and nothing panics where there is none.

mod common;

use std::cell::Cell;

use common::expressions::{expression, seeded};
use common::holds;
use divgeo::{ErrorKind, Method, Model, ModelBuilder, Quantity, Verdict};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::TestRunner;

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

/// Where random models are evaluated.
const POINT: [f64; 2] = [0.7, 0.4];

/// What became of a random model.
#[derive(Clone, Copy, PartialEq, Debug)]
enum Fate {
    Refused,
    /// It has numbers at the point, and no formulas that hold there.
    Evaluated,
    /// Its formulas and its numbers were found equal there.
    Compared,
}

/// Fails if the model's formulas, evaluated by themselves, differ from its numbers. A refusal must not be a disagreement.
fn fate(model: divgeo::Result<Model>) -> Result<Fate, TestCaseError> {
    let Ok(model) = model else {
        return Ok(Fate::Refused);
    };
    let table = model.formulas().table(&Quantity::DEFAULT);
    let kind = table.as_ref().err().map(divgeo::Error::kind);
    prop_assert_ne!(kind, Some(ErrorKind::Disagreement), "{:?}", table);

    let numbers = model
        .at(&POINT)
        .and_then(|at| at.method(Method::Numeric).evaluate(&Quantity::DEFAULT));
    let Ok(numbers) = numbers else {
        return Ok(Fate::Refused);
    };
    let metric = &numbers.quantities[&Quantity::Metric];
    prop_assert!(metric[[0, 0]] >= 0.0 && metric[[1, 1]] >= 0.0);

    let values = [("a", POINT[0]), ("b", POINT[1])];
    let table = table.ok().filter(|table| {
        table
            .conditions()
            .iter()
            .all(|condition| holds(condition, &values))
    });
    let Some(table) = table else {
        return Ok(Fate::Evaluated);
    };

    let mut fate = Fate::Evaluated;
    for (quantity, formulas) in &table.quantities {
        let unit = metric[[0, 0]]
            .max(metric[[1, 1]])
            .powf(formulas.order() as f64 / 2.0);
        for (formula, number) in formulas
            .entries()
            .iter()
            .zip(numbers.quantities[quantity].entries())
        {
            let Some(formula) = formula else { continue };
            let value = formula.eval(&values)?;
            prop_assert!(
                (value - number).abs() <= 2e-9 * number.abs().max(unit),
                "{formula} is {value}, not {number}"
            );
            fate = Fate::Compared;
        }
    }
    Ok(fate)
}

/// Tests each of the seeded cases, and returns how many had their formulas compared.
fn compared<S: Strategy>(
    cases: u32,
    strategy: S,
    build: impl Fn(S::Value) -> ModelBuilder,
) -> usize {
    let count = Cell::new(0);
    let outcome = TestRunner::new(seeded(cases)).run(&strategy, |case| {
        let fate = fate(build(case).parameters(["a > 0", "b"]).build())?;
        count.set(count.get() + usize::from(fate == Fate::Compared));
        Ok(())
    });
    outcome.map_err(|failure| failure.to_string()).unwrap();
    count.get()
}

#[test]
fn random_potentials_are_right_or_refused() {
    let count = compared(120, expression(&["a", "b"], 3), |text| {
        Model::from_potential(format!("{text} + 9*(a^2 + b^2)"))
    });
    assert!(count >= 100, "only {count} were compared");
}

#[test]
fn random_divergences_are_right_or_refused() {
    let count = compared(120, expression(&["a", "b"], 3), |text| {
        Model::from_divergence("(u - u')^2").define("u", text)
    });
    assert!(count >= 100, "only {count} were compared");
}

#[test]
fn random_densities_are_right_or_refused() {
    let supports = select(&["x in (0, inf)", "x in (0, 1)", "x in 0..inf"][..]);
    let count = compared(
        24,
        (expression(&["a", "b", "x"], 2), supports),
        |(text, support)| {
            Model::from_density(format!("exp(-a*x)*({text})"))
                .support(support)
                .normalize()
        },
    );
    assert!(count >= 10, "only {count} were compared");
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
    fn a_damaged_model_file_is_read_whole_or_refused_as_input(name in select(Model::catalogue()), cut in 0.0..1.0, patch in "[ -~\n]{0,3}") {
        let mut text: Vec<char> = Model::catalogue_file(name).unwrap().chars().collect();
        let place = (cut * text.len() as f64) as usize;
        text.splice(place..=place, patch.chars());
        let text: String = text.into_iter().collect();

        match Model::from_toml(&text) {
            Ok(model) => {
                // No key is dropped or altered, by the account of a plain TOML reader.
                let typed: toml::Table = text.parse()?;
                let kept: toml::Table = model.file().to_toml().parse()?;
                for (key, value) in typed {
                    let listed = toml::Value::Array(vec![value.clone()]);
                    prop_assert!([Some(&value), Some(&listed)].contains(&kept.get(&key)), "{key} = {value} was lost");
                }
            }
            Err(error) => {
                prop_assert!(matches!(error.kind(), ErrorKind::Input | ErrorKind::Limit), "{error:?}");
                if let Some(location) = error.location() {
                    prop_assert!(location.text.get(location.span.clone()).is_some(), "{error:?}");
                }
            }
        }
    }
}
