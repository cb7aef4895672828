//! Densities beyond the reference cases: other spellings, and points that once lost mass.

mod common;

use common::{assert_all_close, assert_close};
use divgeo::{Data, ErrorKind, Method, Model, ModelBuilder, Quantity};

const LINE: &str = "x in (-inf, inf)";

fn density(parameters: &str, support: &str, density: &str) -> ModelBuilder {
    support.split(';').fold(
        Model::from_density(density).parameters(parameters.split(',')),
        ModelBuilder::support,
    )
}

#[test]
fn closed_forms_come_from_structure() {
    let cases = [
        (
            "m,s > 0",
            LINE,
            "(1 - tanh((x - m)/s)^2)/(2*s)",
            "4/(3*s^2)",
        ),
        ("m,s > 0", LINE, "exp(-sqrt((x - m)^2)/s)/(2*s)", "1/s^2"),
        (
            "m,s",
            LINE,
            "2*s^3/(pi*(x^2 - 2*m*x + m^2 + s^2)^2)",
            "2/s^2",
        ),
        (
            "m,a > 0,b > 0",
            LINE,
            "sqrt(2/pi)/(a + b)*exp(-(x - m)^2/(2*if(x < m, a, b)^2))",
            "1/(a*b)",
        ),
        (
            "m,s > 0",
            "x in (0, inf)",
            "exp(-abs(log(x) - m)/s)/(2*s*x)",
            "1/s^2",
        ),
        (
            "g,d > 0",
            LINE,
            "d/sqrt(2*pi*(1 + x^2))*exp(-(g + d*asinh(x))^2/2)",
            "1",
        ),
        (
            "s > 0,xi < 0",
            "x in (0, -s/xi)",
            "(1 + xi*x/s)^(-1/xi - 1)/s",
            "1/(s^2*(2*xi + 1))",
        ),
        (
            "0 < c < 1",
            "x in (0, 1)",
            "if(x < c, 2*x/c, 2*(1 - x)/(1 - c))",
            "1/(c*(1 - c))",
        ),
        (
            "-1 < a < 1",
            "x in (-1, 1)",
            "(1 + a*x)/2",
            "(log((a + 1)/(1 - a)) - 2*a)/(2*a^3)",
        ),
        (
            "0 < m < 1",
            "k in 1..inf",
            "exp(-m*k)*(m*k)^(k - 1)/k!",
            "1/(m*(1 - m))",
        ),
        (
            "s > 0",
            "x in (-inf, inf);y in (-inf, inf)",
            "s/(2*pi*(s^2 + x^2 + y^2)^(3/2))",
            "4/(5*s^2)",
        ),
        (
            "s > 0",
            "x in (0, inf)",
            "2*exp(-x/s)/(s*(1 + exp(-x/s))^2)",
            "(pi^2 + 3)/(9*s^2)",
        ),
        (
            "0 < r < 1",
            "x in (-pi, pi)",
            "(1 - r^2)/(2*pi*(1 + r^2 - 2*r*cos(x)))",
            "2/(1 - r^2)^2",
        ),
        (
            "a > 0",
            "x in (0, inf)",
            "a/(2*x)*min(x^a, x^(-a))",
            "1/a^2",
        ),
        (
            "a > 0,t > 0",
            "x in (0, inf);k in 0..inf",
            "a*exp(-a*x)*poisson_pdf(k, t*x)",
            "1/a^2",
        ),
    ];
    for (parameters, support, text, expected) in cases {
        let table = density(parameters, support, text)
            .build()
            .unwrap()
            .formulas()
            .table(&Quantity::DEFAULT)
            .unwrap();
        assert_eq!(
            table.quantities[0][[0, 0]]
                .as_ref()
                .map(ToString::to_string)
                .as_deref(),
            Some(expected),
            "{text}"
        );
    }
}

#[test]
fn a_hurdle_binomial_is_summed_for_any_number_of_trials() {
    let text = "if(k == 0, w, (1 - w)*binomial(n, k)*p^k*(1 - p)^(n - k)/(1 - (1 - p)^n))";
    let hurdle = density("0 < w < 1,0 < p < 1", "k in 0..n", text)
        .constants(["n >= 2"])
        .build()
        .unwrap();
    let table = hurdle.formulas().table(&Quantity::DEFAULT).unwrap();
    assert!(
        table
            .quantities
            .values()
            .all(|tensor| !tensor.entries().contains(&None))
    );
    assert_eq!(
        hurdle.formulas().metric().unwrap()[[0, 0]].to_string(),
        "1/(w*(1 - w))"
    );
}

#[test]
fn a_formula_carries_the_conditions_of_its_integral() {
    let shifted = density("a > 0,c", "x in (c, inf)", "gamma_pdf(x - c, a, 1)")
        .build()
        .unwrap();
    assert_eq!(
        shifted
            .formulas()
            .table(&[Quantity::Metric])
            .unwrap()
            .conditions(),
        ["a > 0", "a > 2"]
    );
    assert_close(
        shifted.at(&[2.5, 0.0]).unwrap().metric().unwrap()[(1, 1)],
        2.0,
        1e-9,
    );
    for (shape, quantity) in [
        (2.5, Quantity::Cubic),
        (1.5, Quantity::Metric),
        (1.0, Quantity::Metric),
    ] {
        assert_eq!(
            shifted
                .at(&[shape, 0.0])
                .unwrap()
                .get(quantity)
                .unwrap_err()
                .kind(),
            ErrorKind::DoesNotExist,
            "{shape}"
        );
    }
}

/// The values are direct sums of ∂p ∂p/p, in 40 digits.
#[test]
fn a_power_may_have_a_base_of_zero_at_an_end_of_a_sum() {
    let cases = [
        (
            "k in 0..inf",
            "a^(k^b) - a^((k + 1)^b)",
            [0.7, 0.8],
            [15.945780012658, -7.4053643132407, 5.3502307877314],
        ),
        (
            "k in 0..9",
            "(1 - (k/10)^a)^b - (1 - ((k + 1)/10)^a)^b",
            [2.0, 1.5],
            [0.34588663134561, -0.27536226422732, 0.4007051883446],
        ),
        (
            "k in 0..inf",
            "(1 - exp(-b*(k + 1)))^a - (1 - exp(-b*k))^a",
            [2.0, 0.5],
            [0.20602053665414, -0.95462547136124, 7.1019235321149],
        ),
    ];
    for (support, text, point, expected) in cases {
        let metric = density("a > 0,b > 0", support, text)
            .build()
            .unwrap()
            .at(&point)
            .unwrap()
            .metric()
            .unwrap();
        assert_all_close(
            &[metric[(0, 0)], metric[(0, 1)], metric[(1, 1)]],
            &expected,
            1e-9,
        );
    }
    let undefined = density("a", "k in 0..9", "((k + 1)/10)^a - (k/10)^a")
        .build()
        .unwrap();
    assert!(undefined.at(&[-1.0]).and_then(|at| at.metric()).is_err());
}

#[test]
fn a_power_of_a_covariate_is_zero_only_where_it_is_defined() {
    let information = |mean: &str, [x, g]: [f64; 2], h: f64| {
        let model = density(
            "h",
            "y in (-inf, inf)",
            &format!("normal_pdf(y, {mean}, 1)"),
        )
        .covariates(["x", "g"]);
        let (model, data) = (
            model.build()?,
            Data::new([("x", vec![x, 2.0]), ("g", vec![g, 3.0])])?,
        );
        model
            .at(&[h])?
            .data(&data)?
            .method(Method::Numeric)
            .metric()
            .map(|metric| metric[(0, 0)])
    };
    let log_squared = 2f64.ln().powi(2);
    assert_close(
        information("x^h", [1.0, 1.0], 0.0).unwrap(),
        log_squared / 2.0,
        1e-9,
    );
    assert_close(
        information("x^h", [0.0, 1.0], 2.0).unwrap(),
        8.0 * log_squared,
        1e-9,
    );
    for (mean, row, h) in [
        ("x^h", [0.0, 1.0], 0.0),
        ("x^h", [0.0, 1.0], -1.0),
        ("(x/(h*x + g))^h", [0.0, 0.0], 2.0),
    ] {
        assert!(information(mean, row, h).is_err(), "{mean} at {h}");
    }
}

#[test]
fn a_sum_of_squares_is_known_to_be_positive() {
    let (formula, _) = Model::from_catalogue("cauchy")
        .unwrap()
        .formulas()
        .divergence()
        .unwrap();
    assert!(!formula.to_string().contains("abs"), "{formula}");
}

#[test]
fn no_mass_is_lost_between_peaks() {
    for gap in [40.0, 2857.0, 6e5] {
        let mixture = Model::from_catalogue("normal_mixture")
            .unwrap()
            .to_builder()
            .normalize()
            .build()
            .unwrap();
        let metric = mixture.at(&[0.2, -gap, 3.8]).unwrap().metric().unwrap();
        assert_all_close(metric.diagonal().as_slice(), &[6.25, 0.2, 0.8], 1e-9);
    }
    let von_mises = Model::from_catalogue("von_mises").unwrap();
    for point in [[2.207, 115.5], [3.0, 26081.0]] {
        let [numeric, exact] = [Method::Numeric, Method::Symbolic].map(|method| {
            von_mises
                .at(&point)
                .unwrap()
                .method(method)
                .get(Quantity::ScalarCurvature)
                .unwrap()[[]]
        });
        assert_close(numeric, exact, 1e-9);
    }
    let narrow = density(
        "a > 0",
        "x in (0, inf)",
        "(gamma_pdf(x, a, 1) + gamma_pdf(x, 3*a, 1))/2",
    )
    .build()
    .unwrap();
    assert_close(
        narrow.at(&[1e4]).unwrap().metric().unwrap()[(0, 0)],
        (1.000_050_001_666_667e-4 + 9.0 * 3.333_388_889_506_173e-5) / 2.0,
        1e-9,
    );
}

#[test]
fn a_tail_that_cancels_to_rounding_is_still_integrated() {
    let typed = density(
        "m",
        LINE,
        "2*normal_pdf(x, m, 1)*(1/2 + erf(3*(x - m)/sqrt(2))/2)",
    )
    .build()
    .unwrap();
    let expected = Model::from_catalogue("skew_normal")
        .unwrap()
        .at(&[0.0, 1.0, 3.0])
        .unwrap()
        .metric()
        .unwrap()[(0, 0)];
    assert_close(
        typed.at(&[0.4]).unwrap().metric().unwrap()[(0, 0)],
        expected,
        1e-9,
    );
    let squared = density("m", LINE, "F*(1 - F)")
        .define("F", "1/(1 + exp(m - x))")
        .build()
        .unwrap();
    assert_close(
        squared
            .at(&[0.4])
            .unwrap()
            .method(Method::Numeric)
            .metric()
            .unwrap()[(0, 0)],
        1.0 / 3.0,
        1e-9,
    );
}

#[test]
fn a_sum_is_found_when_all_its_mass_is_in_the_first_terms() {
    let counts = Model::from_catalogue("conway_maxwell_poisson").unwrap();
    let steep = counts.to_builder().fix("nu=4e4").build().unwrap();
    assert_close(
        steep.at(&[0.5]).unwrap().metric().unwrap()[(0, 0)],
        1.0 / (0.5 * 1.5 * 1.5),
        1e-9,
    );
    let third_term = 0.25 / 1.5 * 0.5f64.powi(300);
    assert_close(
        counts.at(&[0.5, 300.0]).unwrap().metric().unwrap()[(1, 1)],
        third_term * 2f64.ln().powi(2),
        1e-9,
    );
    assert_eq!(
        counts
            .at(&[0.5, 900.0])
            .unwrap()
            .metric()
            .unwrap_err()
            .kind(),
        ErrorKind::NotComputed
    );
}

#[test]
fn divergences_with_symbolic_parameters_and_zeros() {
    let normal = Model::from_catalogue("normal").unwrap();
    assert_eq!(
        normal
            .to_builder()
            .divergence("renyi(r)")
            .build()
            .unwrap()
            .formulas()
            .metric()
            .unwrap()[[0, 0]]
        .to_string(),
        "r/sigma^2"
    );
    let coin = |divergence: &str, from: f64, to: f64| {
        let model = Model::from_probabilities(["1 - p", "p"])
            .parameters(["0 <= p <= 1"])
            .divergence(divergence)
            .build()
            .unwrap();
        model
            .at(&[from])
            .unwrap()
            .divergence(&model.at(&[to]).unwrap())
            .unwrap()
    };
    assert_all_close(
        &[
            coin("kl", 0.0, 0.5),
            coin("kl", 0.5, 0.0),
            coin("hellinger", 0.0, 1.0),
            coin("kl", 0.3, 0.3),
        ],
        &[2f64.ln(), f64::INFINITY, 1.0, 0.0],
        1e-9,
    );
    assert_close(
        normal
            .at(&[0.0, 1.0])
            .unwrap()
            .divergence(&normal.at(&[1e-9, 1.0]).unwrap())
            .unwrap(),
        5e-19,
        1e-9,
    );
}

#[test]
fn a_wide_peak_keeps_its_mass_beside_a_narrow_one() {
    let mixture = Model::from_catalogue("normal_mixture").unwrap();
    for gap in [24.240_481, 26.299_42, 108.0, 131.27, 146.009] {
        assert_all_close(
            mixture
                .at(&[0.3, gap, 0.0])
                .unwrap()
                .metric()
                .unwrap()
                .diagonal()
                .as_slice(),
            &[1.0 / 0.21, 0.3, 0.7],
            1e-9,
        );
    }
    let counts = density(
        "a > 0,b > 0",
        "k in 0..inf",
        "(poisson_pdf(k, a) + poisson_pdf(k, b))/2",
    )
    .build()
    .unwrap();
    let metric = counts.at(&[2.2, 18_530.0]).unwrap().metric().unwrap();
    assert_all_close(
        metric.diagonal().as_slice(),
        &[0.5 / 2.2, 0.5 / 18_530.0],
        1e-9,
    );
}

#[test]
fn a_tail_that_dies_away_and_rises_again_diverges() {
    for (name, from, to) in [
        ("weibull", [2.0, 1.0], [2.5, 2.0]),
        ("weibull", [2.0, 1.0], [2.001, 20.0]),
        ("gumbel", [5.0, 1.01], [0.0, 1.0]),
        ("conway_maxwell_poisson", [1.0, 1.0], [3.0, 2.05]),
    ] {
        let model = Model::from_catalogue(name)
            .unwrap()
            .to_builder()
            .divergence("chi2")
            .build()
            .unwrap();
        assert_eq!(
            model
                .at(&from)
                .unwrap()
                .divergence(&model.at(&to).unwrap())
                .unwrap(),
            f64::INFINITY,
            "{name}"
        );
    }
    for (support, text) in [
        (LINE, "exp(-x^2/2 + a*x^3)"),
        ("k in 0..inf", "exp(a*k^2)/k!"),
    ] {
        let model = density("a", support, text).normalize().build().unwrap();
        assert_eq!(
            model.at(&[1e-3]).unwrap().metric().unwrap_err().kind(),
            ErrorKind::DoesNotExist,
            "{text}"
        );
    }
}

#[test]
fn a_divergence_runs_over_the_union_of_two_supports() {
    let between = |divergence: &str, from: [f64; 2], to: [f64; 2]| {
        let uniform = density("a,w > 0", "x in (a, a + w)", "1/w")
            .divergence(divergence)
            .build()
            .unwrap();
        uniform
            .at(&from)
            .unwrap()
            .divergence(&uniform.at(&to).unwrap())
            .unwrap()
    };
    let (unit, shifted, wide, apart) = ([0.0, 1.0], [0.25, 1.0], [-1.0, 4.0], [3.0, 2.0]);
    for (divergence, from, to, expected) in [
        ("hellinger", unit, shifted, 0.25),
        ("hellinger", wide, unit, 0.5),
        ("hellinger", unit, apart, 1.0),
        ("jensen_shannon", unit, shifted, 2f64.ln() / 4.0),
        ("chi2", unit, wide, 3.0),
        ("chi2", wide, unit, f64::INFINITY),
        ("reverse_kl", wide, unit, 4f64.ln()),
        ("reverse_kl", unit, wide, f64::INFINITY),
        ("renyi(1/2)", apart, unit, f64::INFINITY),
        ("f((t - 1)^2 in t)", unit, wide, 3.0),
        ("integral((P - Q)^2)", unit, apart, 1.5),
    ] {
        assert_close(between(divergence, from, to), expected, 1e-9);
    }
}

#[test]
fn huber_density_has_its_entropy() {
    let huber = density(
        "m",
        LINE,
        "exp(-if(abs(x - m) < 1, (x - m)^2/2, abs(x - m) - 1/2))",
    )
    .normalize()
    .build()
    .unwrap();
    // With the core's mass c = √(2π) erf(1/√2) and each tail's t = exp(-1/2).
    let (c, t) = (1.711_248_783_784_297_6_f64, (-0.5_f64).exp());
    let expected = (c + 2.0 * t).ln() + (c / 2.0 + 2.0 * t) / (c + 2.0 * t);
    assert_close(
        huber.at(&[0.3]).unwrap().get(Quantity::Entropy).unwrap()[[]],
        expected,
        1e-9,
    );
}

#[test]
fn what_is_out_of_reach_is_not_said_not_to_exist() {
    for (name, point) in [
        ("conway_maxwell_poisson", &[577.0, 8.7e-6][..]),
        ("conway_maxwell_poisson", &[0.7, 4e4]),
        ("skew_normal", &[0.0, 1.0, 1e-40]),
    ] {
        let model = Model::from_catalogue(name).unwrap();
        assert_eq!(
            model
                .at(point)
                .unwrap()
                .get(Quantity::Volume)
                .unwrap_err()
                .kind(),
            ErrorKind::NotComputed,
            "{point:?}"
        );
    }
    let skew = Model::from_catalogue("skew_normal").unwrap();
    let rank = |shape: f64| {
        skew.at(&[0.0, 1.0, shape])
            .unwrap()
            .evaluate(&[Quantity::Metric])
            .unwrap()
            .rank
    };
    assert_eq!([rank(0.0), rank(1e-15)], [2, 3]);
}
