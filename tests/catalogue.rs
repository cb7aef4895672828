//! The catalogue, its census of SciPy, and the extreme-value families at shapes of either sign.
//!
//! `catalogue/scipy/check.py` compares the densities with SciPy's own.

use divgeo::{Catalogue, Data, Model};

const EXTREME_VALUE: &str = "generalised_extreme_value";
const PARETO: &str = "generalised_pareto";

fn model(name: &str) -> Model {
    Model::from_catalogue(name).unwrap_or_else(|error| panic!("{name}: {error}"))
}

fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found - expected).abs() <= tolerance,
        "{found} is not {expected}"
    );
}

#[test]
fn every_file_is_a_model_of_the_catalogue() {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/catalogue")).unwrap();
    let files = folder.map(|entry| entry.unwrap().file_name().into_string().unwrap());

    for file in files {
        if let Some(name) = file.strip_suffix(".toml") {
            assert!(Model::catalogue().contains(&name), "{name} is not listed");
            assert!(model(name).file().description.is_some());
        }
    }
}

#[test]
fn each_of_scipys_names_finds_its_model_or_the_reason_that_there_is_none() {
    let catalogue = Catalogue::read().unwrap();
    assert_eq!(catalogue.scipy().len() + catalogue.left_out().count(), 131);

    for (name, counterpart) in catalogue.scipy() {
        let case = model(&format!("scipy.{name}"));
        let whole = model(&counterpart.model);
        assert_eq!(case.file().density, whole.file().density);
        assert_eq!(
            case.parameters().len() + counterpart.fix.len(),
            whole.parameters().len()
        );
    }
    for (name, reason) in catalogue.left_out() {
        let error = Model::from_catalogue(&format!("scipy.stats.{name}")).unwrap_err();
        assert!(error.message().ends_with(reason));
    }
}

#[test]
fn a_name_that_both_have_is_the_catalogues_unless_scipy_is_named() {
    assert_eq!(model("burr").parameters(), ["c", "k"]);
    assert_eq!(
        model("scipy.burr").parameters(),
        model("dagum").parameters()
    );
    assert_eq!(model("invgauss").parameters(), ["mu", "lambda"]);

    let error = Model::from_catalogue("scipy.invgaus").unwrap_err();
    assert_eq!(error.hint(), Some("did you mean `invgauss`?"));
}

#[test]
fn the_generalised_pareto_metric_holds_for_either_sign_of_the_shape() {
    let pareto = model(PARETO);
    let formula = &pareto.formulas().metric().unwrap()[[1, 1]];

    for xi in [-0.4, -0.1, 0.0, 0.3] {
        let expected = 2.0 / ((1.0 + xi) * (1.0 + 2.0 * xi));
        let metric = pareto.at(&[1.5, xi]).unwrap().metric().unwrap();
        assert_near(metric[(1, 1)], expected, 1e-9);
        assert_near(
            formula.eval(&[("s", 1.5), ("xi", xi)]).unwrap(),
            expected,
            1e-12,
        );
    }
    assert!(pareto.at(&[1.5, -0.6]).unwrap().metric().is_err());
}

/// The true values are mpmath's quadratures.
#[test]
fn the_extreme_value_metric_and_divergences_hold_for_either_sign_of_the_shape() {
    let extreme = model(EXTREME_VALUE);
    for (xi, expected) in [(-0.3, 7.423_236_461_035), (0.0, 2.423_606_055_177_029)] {
        let metric = extreme.at(&[0.0, 1.0, xi]).unwrap().metric().unwrap();
        assert_near(metric[(2, 2)], expected, 1e-9);
    }

    let narrow = [0.0, 1.0, -0.3];
    let wide = [0.1, 1.2, -0.1];
    assert_near(
        extreme.divergence(&narrow, &wide).unwrap(),
        0.097_782_409_912,
        1e-10,
    );
    assert_eq!(extreme.divergence(&wide, &narrow).unwrap(), f64::INFINITY);

    let across_zero = model(PARETO).divergence(&[1.0, -0.2], &[1.2, 0.2]);
    assert_near(across_zero.unwrap(), 0.132_773_974_336, 1e-10);
}

#[test]
fn a_distance_across_a_shape_of_zero_is_the_same_both_ways() {
    for (name, from, to) in [
        (EXTREME_VALUE, &[0.0, 1.0, -0.2][..], &[0.1, 1.2, 0.2][..]),
        (PARETO, &[1.0, -0.2], &[1.2, 0.2]),
    ] {
        let model = model(name);
        let from = model.at(from).unwrap();
        let to = model.at(to).unwrap();

        let distance = from.distance(&to).unwrap();
        assert!(distance > 0.5);
        assert_near(to.distance(&from).unwrap(), distance, 1e-8);
    }
}

/// The data are evenly spaced quantiles, and the true estimates are mpmath's roots of the score.
#[test]
fn data_with_an_upper_end_give_a_negative_shape() {
    const ROWS: u32 = 50;
    const SHAPE: f64 = -0.25;

    let shares = (0..ROWS).map(|row| (f64::from(row) + 0.5) / f64::from(ROWS));
    let excess = |tail: f64| 4.0 * (tail.powf(-SHAPE) - 1.0) / SHAPE;
    let maxima: Vec<f64> = shares.clone().map(|u| 30.0 + excess(-u.ln())).collect();
    let excesses: Vec<f64> = shares.map(excess).collect();

    for (name, values, expected) in [
        (EXTREME_VALUE, maxima, -0.263_815_560_581),
        (PARETO, excesses, -0.291_859_167_305),
    ] {
        let data = Data::new([("x", values)]).unwrap();
        let fit = model(name).fit(&data).run().unwrap();
        assert_near(*fit.estimate.last().unwrap(), expected, 1e-7);
    }
}

#[test]
fn a_fit_that_ends_at_a_shape_below_minus_a_half_says_that_the_information_is_infinite() {
    let tails = (0..50).map(|row| (f64::from(row) + 0.5) / 50.0);
    let excesses: Vec<f64> = tails.map(|tail| 1.0 - tail.powf(0.6)).collect();

    let data = Data::new([("x", excesses)]).unwrap();
    let error = model(PARETO).fit(&data).run().unwrap_err();
    assert!(
        error
            .message()
            .contains("the Fisher information is infinite"),
        "{error}"
    );
}
