use crate::numeric::Random;
use crate::{Model, Quantity};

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
