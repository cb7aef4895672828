//! Renaming the user's names never changes a result, whatever names the library uses itself.

mod common;

use common::expressions::seeded;
use divgeo::{ErrorKind, Method, Model, Quantity};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};

/// Names that the catalogue, the rewrite rules, the divergences and the library's temporaries also use.
const AWKWARD: &[&str] = &[
    "a", "b", "c", "x", "k", "n", "p", "s", "mu", "sigma", "nu", "lambda", "alpha", "beta",
    "gamma", "e", "i", "t", "u", "v", "P", "Q", "A", "t1", "p0", "I0", "kl", "line", "unit",
    "index", "step", "root", "epsilon", "θ",
];
const PLAIN: [&str; 4] = ["first", "second", "third", "fourth"];
const QUANTITIES: [Quantity; 3] = [Quantity::Metric, Quantity::Gamma, Quantity::Cubic];

/// Model files, in which `$0` and `$1` are the parameters, and `$2` and `$3` any other names.
const TEMPLATES: &[&str] = &[
    "support = '$2 in (0, inf)'; density = '$0*gamma_pdf($2, 1, $1) + (1 - $0)*gamma_pdf($2, 2, 1)'",
    "support = '$2 in (0, inf)'; density = 'gamma_pdf($2, $0, 1/$1)'",
    "support = '$2 in (0, inf)'; density = 'weibull_pdf($2, 1, $0)*exponential_pdf($2, $1)'; normalize = true",
    "support = '$2 in (-inf, inf)'; density = 'normal_pdf($0, $2, $1)'; divergence = 'hellinger'",
    "support = '$2 in (-inf, inf)'; density = 'logistic_pdf($2/$1 - $0, 0, 1)/$1'; divergence = 'alpha(1/3)'",
    "support = '$2 in (0, 1)'; density = 'beta_pdf($2, $0, $3)'; define.'$3' = '$1 + 1'; divergence = 'f(t*log(t))'",
    "support = '$2 in 0..inf'; density = 'poisson_pdf($2, $1)*$0 + (1 - $0)*poisson_pdf($2, 1)'",
    "support = '$2 in 0..3'; density = 'binomial_pdf($2, $0, 3)*$1^($2^2)'; normalize = true",
    "probabilities = ['$0*$3', '$0*(1 - $3)', '1 - $0']; define.'$3' = '2*normal_pdf($1, 0, 1)'",
    "potential = 'if($1 < 5, $1^2, exp($1/2)^2) + exp($0)*exp($1) + sqrt($0)^6'",
    "potential = 'sum($2 in 1..2, exp($2*$0 + $3)) + $1^4'; define.'$3' = 'sum($2 in 1..3, $1/$2)'",
    "potential = 'trigamma(trigamma($0 + $1)) - 9*log($0) - log($1)'; unconstrained = true",
    "divergence = \"($3 - $3')^2 + $1/$1' - log($1/$1') - 1\"; define.'$3' = 'cauchy_pdf($0, 0, 1)'",
    "metric = [['laplace_pdf($1, 0, 1)', '0'], ['0', 'exp(log($0))*abs($1)']]",
];

fn model(template: &str, names: &[&str]) -> divgeo::Result<Model> {
    let text = format!("parameters = ['0 < $0 < 1', '$1 > 0']; {template}").replace("; ", "\n");
    let named = names.iter().enumerate().fold(text, |text, (slot, name)| {
        text.replace(&format!("${slot}"), name)
    });
    Model::from_toml(&named)
}

/// The tensors by the numeric route, the formulas' values, the kernel's and a divergence, or why each is refused.
fn results(model: &Model) -> Vec<Result<Vec<f64>, ErrorKind>> {
    let point = [0.3, 1.7];
    let at = model.at(&point).unwrap();
    let names = model.parameters();
    let values = [(names[0].as_str(), point[0]), (names[1].as_str(), point[1])];

    let numeric = at
        .clone()
        .method(Method::Numeric)
        .evaluate(&QUANTITIES)
        .map(|evaluation| {
            evaluation
                .quantities
                .values()
                .flat_map(|tensor| tensor.entries().to_vec())
                .collect()
        });
    let formulas = model.formulas().table(&QUANTITIES).and_then(|table| {
        let entries = table
            .quantities
            .values()
            .flat_map(|tensor| tensor.entries())
            .flatten();
        entries.map(|formula| formula.eval(&values)).collect()
    });
    let kernel = model.kernel(&QUANTITIES).and_then(|kernel| {
        let mut out = vec![0.0; kernel.outputs()];
        kernel.eval(&point, &mut out).map(|()| out)
    });
    let divergence = at
        .divergence(&model.at(&[0.4, 1.1]).unwrap())
        .map(|value| vec![value]);

    [numeric, formulas, kernel, divergence]
        .map(|result| result.map_err(|error| error.kind()))
        .into()
}

fn assert_alike(template: &str, names: &[&str]) {
    let expected = results(&model(template, &PLAIN).unwrap());
    let found = results(&model(template, names).unwrap());
    assert!(expected[0].is_ok(), "{template}: {expected:?}");

    let is_close = |(a, b): (&f64, &f64)| (a - b).abs() <= 1e-8 * b.abs().max(1.0);
    for pair in found.iter().zip(&expected) {
        let are_alike = match pair {
            (Ok(found), Ok(expected)) => {
                found.len() == expected.len() && found.iter().zip(expected).all(is_close)
            }
            (found, expected) => found == expected,
        };
        assert!(are_alike, "{template} with {names:?}: {pair:?}");
    }
}

#[test]
fn the_names_of_families_and_rules_may_be_permuted() {
    for template in TEMPLATES {
        assert_alike(template, &["b", "a", "mu", "x"]);
        assert_alike(template, &["x", "mu", "a", "sigma"]);
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn awkward_names_change_nothing(
        template in select(TEMPLATES),
        names in subsequence(AWKWARD, PLAIN.len()).prop_shuffle(),
    ) {
        assert_alike(template, &names);
    }
}

#[test]
fn a_family_is_filled_in_once() {
    let model = Model::from_density("gamma_pdf(x, 1, a)")
        .parameters(["a > 0"])
        .support("x in (0, inf)")
        .build();
    assert_eq!(
        model.unwrap().formulas().metric().unwrap()[[0, 0]].to_string(),
        "1/a^2"
    );
}

#[test]
fn an_indexed_name_is_not_a_running_index() {
    let model = Model::from_potential("sum(a1 in 1..2, a1*a[1]^2)")
        .parameters(["a[1..1]"])
        .build();
    assert_eq!(
        model.unwrap().formulas().metric().unwrap()[[0, 0]].to_string(),
        "6"
    );
}

#[test]
fn a_constant_may_share_its_name_with_a_density() {
    let model = Model::from_toml(
        "parameters = ['a > 0']\nconstants = ['0 < Q < 1']\nsupport = 'x in (0, inf)'\ndensity = 'a*exp(-a*x)'\n\
         divergence = 'alpha(Q)'",
    );
    assert_eq!(
        model.unwrap().formulas().get(Quantity::Cubic).unwrap()[[0, 0, 0]].to_string(),
        "-2*Q/a^3"
    );
}

#[test]
fn a_normaliser_does_not_use_a_hidden_constant() {
    let model =
        Model::from_toml("parameters = ['0 < pi < 1']\nprobabilities = ['pi', '1 - pi']").unwrap();
    assert_eq!(
        model
            .jeffreys()
            .unwrap()
            .normalizer_formula
            .unwrap()
            .to_string(),
        "acos(-1)"
    );
}

#[test]
fn a_variable_may_be_named_like_a_multiplier() {
    let model = Model::from_density("l*exp(-l*t0)")
        .parameters(["l > 0"])
        .support("t0 in (0, inf)")
        .build()
        .unwrap();
    let divergence = model
        .at(&[1.0])
        .unwrap()
        .project(&["t0 = 2"])
        .unwrap()
        .divergence;
    assert!(
        (divergence - (1.0 - 2f64.ln())).abs() < 1e-9,
        "{divergence}"
    );
}
