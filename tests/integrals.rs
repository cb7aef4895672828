//! Integrals and sums whose mass is hard to find, or whose integrands cancel.
//!
//! Values with no closed form are from fine grids in NumPy, or from mpmath in 30 digits or more.

mod common;

use common::{assert_all_close, assert_close};
use divgeo::{ErrorKind, Method, Model, ModelBuilder, Quantity, Result};

const LINE: &str = "x in (-inf, inf)";
const PLANE: &str = "x in (-inf, inf);y in (-inf, inf)";

fn density(parameters: &str, support: &str, density: &str) -> ModelBuilder {
    support.split(';').fold(
        Model::from_density(density).parameters(parameters.split(',')),
        ModelBuilder::support,
    )
}

fn metric(model: ModelBuilder, point: &[f64]) -> Result<Vec<f64>> {
    Ok(model
        .build()?
        .at(point)?
        .method(Method::Numeric)
        .metric()?
        .as_slice()
        .to_vec())
}

/// The variance of `statistic`, as the metric of the family that it tilts.
fn variance(support: &str, statistic: &str, log_density: &str) -> Result<f64> {
    Ok(metric(
        density("t", support, &format!("exp(t*{statistic} + {log_density})")).normalize(),
        &[0.0],
    )?[0])
}

#[test]
fn modes_are_found_however_far_and_narrow() {
    // Two normal peaks of variance 1/(2 gap²), to within 1/gap⁴.
    for gap in [1e3, 3e4] {
        let found = variance(LINE, "x", &format!("-(x^2 - {gap}*x)^2")).unwrap();
        assert_close(found, gap * gap / 4.0, 1e-9);
    }
    let found = variance("k in 0..inf", "k", "-(k^2 - 900000*k + 8e10)^2").unwrap();
    assert_close(found, 350_000f64.powi(2), 1e-9);
}

#[test]
fn modes_are_found_in_two_variables() {
    let cases = [
        ("x", "-x^2*(x - 10)^2 - (y - x)^2", 24.989_987_961_408_655),
        (
            "y",
            "-(x + y)^2*(x + y - 10)^2 - (y - x)^2",
            6.372_496_990_352_163,
        ),
        (
            "y",
            "-(x^2 + y^2)*(x^2 + y^2 - 14*x - 26*y + 218)/10",
            42.201_702_975_006_47,
        ),
        (
            "y",
            "-x^4/4 - y^4/4 + log(1 + 50*exp(-300*(x^2 + y^2 - 2*x + 3*y + 3.25)))",
            0.702_185_050_683_504,
        ),
    ];
    for (statistic, log_density, expected) in cases {
        assert_close(
            variance(PLANE, statistic, log_density).unwrap(),
            expected,
            1e-9,
        );
    }
}

#[test]
fn a_faint_part_with_large_scores_is_found() {
    let text =
        "(1 - w)*2*normal_pdf(x, 0, 1)*normal_cdf(3*x) + w*exp(-50*(x^2 - 60*x + 900))*sqrt(50/pi)";
    assert_close(
        metric(density("0 < w < 1", LINE, text), &[1e-60]).unwrap()[0],
        1e60,
        1e-9,
    );
}

#[test]
fn a_mode_beyond_reach_is_refused() {
    let counts = Model::from_catalogue("conway_maxwell_poisson").unwrap();
    assert_eq!(
        counts
            .at(&[140_806.7, 0.0428])
            .unwrap()
            .metric()
            .unwrap_err()
            .kind(),
        ErrorKind::NotComputed
    );
}

#[test]
fn a_switch_need_not_be_solved_for() {
    let kinked = density("a", LINE, "exp(-abs(x^3 + x - a))").normalize();
    assert_close(
        metric(kinked, &[0.8]).unwrap()[0],
        0.880_090_063_877_254,
        1e-9,
    );

    let jumping = density("a", LINE, "exp(-x^2)*if(x^3 + x > a, 2, 1)").normalize();
    assert!(
        metric(jumping, &[0.8])
            .unwrap_err()
            .message()
            .contains("jumps")
    );

    let patch = variance(PLANE, "x", "-x^2 - y^2 + if(sin(x)*sin(y) > 0.9999, 9, 0)");
    assert_eq!(patch.unwrap_err().kind(), ErrorKind::Limit);
}

#[test]
fn densities_that_cancel_are_integrated() {
    let text = "d/sqrt(2*pi*(1 + x^2))*exp(-(g + d*log(x + sqrt(x^2 + 1)))^2/2)";
    let johnson = metric(density("g,d > 0", LINE, text), &[0.5, 1.3]).unwrap();
    assert_all_close(&johnson, &[1.0, -0.5 / 1.3, -0.5 / 1.3, 2.25 / 1.69], 1e-9);

    let pareto = density("a > 0", "k in 1..inf", "k^(-a) - (k + 1)^(-a)");
    assert_close(
        metric(pareto, &[1.7]).unwrap()[0],
        0.317_449_804_652_119,
        1e-9,
    );

    let near_exponential = density(
        "s > 0,xi > 0",
        "x in (0, inf)",
        "(1 + xi*x/s)^(-1/xi - 1)/s",
    );
    assert_all_close(
        &metric(near_exponential, &[1.0, 1e-30]).unwrap(),
        &[1.0, 1.0, 1.0, 2.0],
        1e-9,
    );
}

#[test]
fn regressions_and_copulas_are_integrated() {
    let text = "normal_pdf(x, 0, 1)*normal_pdf(y, 0, 1)*normal_pdf(z, tanh(a*x + b*y), 1)";
    let unit = metric(
        density("a,b", &format!("{PLANE};z in (-inf, inf)"), text),
        &[1.3, 0.4],
    )
    .unwrap();
    assert_all_close(
        &unit[1..],
        &[
            -0.087_029_138_293_8,
            -0.087_029_138_293_8,
            0.334_662_173_928_8,
        ],
        1e-9,
    );

    let text = "normal_pdf(x, 0, 1)*poisson_pdf(k, exp(a + b*x))";
    let counts = metric(
        density("a,b", &format!("{LINE};k in 0..inf"), text),
        &[0.3, 0.4],
    )
    .unwrap();
    assert_all_close(
        &counts,
        &[1.0, 0.4, 0.4, 1.16].map(|moment| moment * 0.38f64.exp()),
        1e-9,
    );

    let text = "(1 + t)*(x*y)^(-1 - t)*(x^(-t) + y^(-t) - 1)^(-2 - 1/t)";
    let clayton = metric(density("t > 0", "x in (0, 1);y in (0, 1)", text), &[1.6]).unwrap();
    assert_close(clayton[0], 0.168_197_069_958, 1e-9);
}

#[test]
fn an_integral_is_called_infinite_only_on_proof() {
    let cubic = |shape: f64| {
        let shifted = density(
            "c",
            "x in (c, inf)",
            &format!("gamma_pdf(x - c, {shape}, 1)"),
        )
        .build()
        .unwrap();
        shifted
            .at(&[0.0])
            .unwrap()
            .method(Method::Numeric)
            .get(Quantity::Cubic)
            .map(|cubic| cubic[[0, 0, 0]])
    };
    assert_eq!(cubic(3.0).unwrap_err().kind(), ErrorKind::DoesNotExist);
    // E[(1 − (a − 1)/x)³] is −4/((a − 2)(a − 3)).
    assert_close(cubic(3.001).unwrap(), -4.0 / (1.001 * 0.001), 1e-9);
}

/// Between Gumbel laws of one scale that are d scales apart, χ² + 1 is exp(−d)/(2 − exp(d)).
#[test]
fn tails_of_one_shape_cancel_exactly() {
    let gumbel = Model::from_catalogue("gumbel")
        .unwrap()
        .to_builder()
        .divergence("chi2")
        .build()
        .unwrap();
    let between = |shift: f64| {
        gumbel
            .at(&[0.0, 1.3])
            .unwrap()
            .divergence(&gumbel.at(&[shift, 1.3]).unwrap())
            .unwrap()
    };
    assert_close(
        between(0.13),
        (-0.1f64).exp() / (2.0 - 0.1f64.exp()) - 1.0,
        1e-9,
    );
    assert_eq!(between(1.3), f64::INFINITY);
}

#[test]
fn scores_that_outgrow_a_vanishing_density_are_not_left_out() {
    let at_edge = |deviation: &str| {
        let text = format!("(1 - w)*normal_pdf(x, 0, 1) + w*normal_pdf(x, 0, {deviation})");
        metric(density("0 <= w <= 1", LINE, &text), &[0.0])
    };
    assert_close(
        at_edge("1.2").unwrap()[0],
        1.0 / (1.2 * 0.56f64.sqrt()) - 1.0,
        1e-9,
    );
    for deviation in ["sqrt(2)", "2"] {
        assert!(
            at_edge(deviation)
                .unwrap_err()
                .message()
                .contains("converge"),
            "{deviation}"
        );
    }
}

#[test]
fn a_support_may_be_a_disc_inside_a_square() {
    let disc = density(
        "t",
        "x in (-1, 1);y in (-1, 1)",
        "if(x^2 + y^2 < 1, exp(t*x), 0)",
    )
    .normalize();
    assert_close(metric(disc, &[0.0]).unwrap()[0], 0.25, 1e-9);
}

#[test]
fn a_gamma_function_of_a_loose_range_ends() {
    let counts = Model::from_catalogue("negative_binomial")
        .unwrap()
        .to_builder()
        .fix("p=0.5")
        .build()
        .unwrap();
    assert_ne!(counts.jeffreys().unwrap().proper, Some(true));
}
