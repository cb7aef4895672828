use crate::budget::counted;
use crate::numeric::Random;
use crate::{Method, Model, Quantity};

const POINTS: usize = 12;

#[test]
fn extreme_points_are_settled_by_stable_forms() {
    let cases: [(&str, Quantity, &[[f64; 2]]); 6] = [
        ("zero_truncated_poisson", Quantity::Cubic, &[[1e3, 1e6]]),
        ("truncated_exponential", Quantity::Metric, &[[1e3, 1e6]]),
        (
            "zero_inflated_poisson",
            Quantity::Metric,
            &[[0.1, 0.9], [1e3, 1e6]],
        ),
        (
            "softmax",
            Quantity::Metric,
            &[[300.0, 600.0], [300.0, 600.0]],
        ),
        (
            "gamma",
            Quantity::ScalarCurvature,
            &[[1e7, 1e9], [1.0, 2.0]],
        ),
        ("beta", Quantity::ScalarCurvature, &[[1e7, 1e8], [1e7, 1e8]]),
    ];

    let mut random = Random::new(1);
    for (name, quantity, ranges) in cases {
        let kernel = Model::from_catalogue(name)
            .unwrap()
            .kernel(&[quantity])
            .unwrap();
        let columns = ranges.iter().flat_map(|range| [range; POINTS]);
        let points: Vec<f64> = columns
            .map(|[low, high]| random.between(*low, *high))
            .collect();

        let mut out = vec![0.0; POINTS * kernel.outputs()];
        assert_eq!(
            kernel.eval_compiled(&points, &mut out),
            Ok(Vec::new()),
            "{name}"
        );

        for row in 0..POINTS {
            let point = points.chunks(POINTS).map(|column| column[row]).collect();
            for (column, alone) in out.chunks(POINTS).zip(kernel.eval_point(point).unwrap()) {
                assert!(
                    (column[row] - alone).abs() <= 1e-9 * alone.abs(),
                    "{name}: {} for {alone}",
                    column[row]
                );
            }
        }
    }
}

#[test]
fn stable_forms_settle_no_point_outside_the_ranges() {
    let model = Model::from_catalogue("zero_truncated_poisson").unwrap();
    let kernel = model.kernel(&[Quantity::Metric]).unwrap();
    let rates = [1e4, -1e4, 0.0, f64::NAN, f64::INFINITY];
    assert_eq!(
        kernel.eval_compiled(&rates, &mut [0.0; 5]),
        Ok(vec![1, 2, 3, 4])
    );
}

#[test]
fn a_point_that_overflows_every_precision_gets_other_forms() {
    // The information of a Poisson rate is 1/λ, and truncation changes it by e^(−λ).
    let model = Model::from_catalogue("zero_truncated_poisson").unwrap();
    let kernel = model.kernel(&[Quantity::Metric]).unwrap();
    assert!((kernel.eval_point(vec![1e40]).unwrap()[0] * 1e40 - 1.0).abs() < 1e-9);
}

/// The columns of `count` points, each of whose coordinates is given by its row.
fn columns(count: usize, coordinates: &[&dyn Fn(usize) -> f64]) -> Vec<f64> {
    coordinates
        .iter()
        .flat_map(|own| (0..count).map(own))
        .collect()
}

#[test]
fn formulas_in_integrals_agree_with_the_numeric_route() {
    const COUNT: usize = 70;
    let shape = |row: usize| [-40.0, 0.0, 0.3, 2.0][row % 4];
    let skew = columns(COUNT, &[&|row| row as f64, &|row| 0.5 + row as f64, &shape]);
    let size = |row: usize| [0.01, 2.5, 100.0][row / 24];
    let counts = columns(COUNT, &[&size, &|row| [0.01, 0.5][row % 2]]);

    for (name, points) in [("skew_normal", skew), ("negative_binomial", counts)] {
        let model = Model::from_catalogue(name).unwrap();
        let kernel = model.kernel(&[Quantity::Metric]).unwrap();
        let mut out = vec![0.0; COUNT * kernel.outputs()];
        let symbolic = model
            .formulas()
            .kernel(&[Quantity::Metric], Method::Symbolic)
            .unwrap();
        let suited = symbolic.suited_to(COUNT).unwrap();
        assert_eq!(suited.eval_compiled(&points, &mut out), Ok(Vec::new()));

        for row in (0..COUNT).step_by(9) {
            let point = points.chunks(COUNT).map(|column| column[row]).collect();
            let alone = kernel.eval_point(point).unwrap();
            let largest = alone.iter().fold(0.0, |most, own| own.abs().max(most));
            for (column, alone) in out.chunks(COUNT).zip(alone) {
                let allowed = 1e-9 * alone.abs().max(1e-6 * largest);
                assert!((column[row] - alone).abs() <= allowed, "{name} at {row}");
            }
        }
    }
}

#[test]
fn integrals_are_found_once_for_a_shape_and_only_for_many_points() {
    let model = Model::from_catalogue("skew_normal").unwrap();
    let kernel = model.kernel(&[Quantity::Metric]).unwrap();
    assert!(!kernel.suited_to(3).unwrap().has_formulas());

    let steps = |count: usize, shape: f64| {
        let points = columns(
            count,
            &[&|row| row as f64, &|row| 1.0 + row as f64, &|_| shape],
        );
        let mut out = vec![0.0; count * kernel.outputs()];
        counted(|| kernel.eval(&points, &mut out).unwrap()).1
    };
    steps(64, 1.0);
    assert!(steps(6400, 2.0) < 2 * steps(64, 2.5));
}

#[test]
fn a_point_outside_the_ranges_is_refused_among_integrals() {
    let model = Model::from_catalogue("skew_normal").unwrap();
    let kernel = model.kernel(&[Quantity::Metric]).unwrap();
    let scale = |row: usize| if row == 40 { -1.0 } else { 1.0 };
    let points = columns(64, &[&|_| 0.0, &scale, &|_| 2.0]);

    let refusal = kernel.eval_parallel(&points, &mut [0.0; 6 * 64]);
    assert_eq!(refusal.unwrap_err().index(), Some(40));
}
