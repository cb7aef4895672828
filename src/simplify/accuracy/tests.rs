use std::slice;

use proptest::prelude::*;

use super::offers::rules::RULES;
use super::offers::{Context, RESPELLINGS};
use super::*;
use crate::numeric::Random;
use crate::real::{Ball, Big, Real};
use crate::simplify::check::check;
use crate::tape::Tape;
use crate::testing::expressions::{expression, seeded};

#[test]
fn every_rule_passes_the_check() {
    for rule in RULES.iter() {
        assert_eq!(check(rule), Ok(()), "{}", rule.name);
    }
}

/// A value over twelve decades, or an ordinary one. A name's first letter gives its range: `k` and `n` are counts, `p`
/// and `w` are between 0 and 1, `r` is between −1 and 1, `m`, `t` and `z` are real, `u` is a logarithm, and the rest
/// are positive.
fn draw(name: &str, random: &mut Random) -> f64 {
    let reach = if random.index(3) == 0 { 1.0 } else { 13.8 };
    let log = random.between(-reach, reach);
    match &name[..1] {
        "k" | "n" => log.exp().floor(),
        "p" | "w" => 1.0 / (1.0 + log.exp()),
        "r" => log.tanh(),
        "m" | "t" | "z" => log.sinh(),
        "u" => log,
        _ => log.exp(),
    }
}

fn points(names: &[Name], count: usize, seed: u64) -> Vec<Vec<f64>> {
    let mut random = Random::new(seed);
    let point = |_| names.iter().map(|name| draw(name, &mut random)).collect();
    (0..count).map(point).collect()
}

fn algebra_for(names: &[Name]) -> Algebra {
    let algebra = Algebra::new(1_000_000);
    for name in names {
        let x = algebra.symbol(name);
        let positive = match &name[..1] {
            "k" | "n" => {
                algebra.admit_edge(x);
                vec![x]
            }
            "p" | "w" => vec![x, -x + 1],
            "r" => vec![x + 1, -x + 1],
            "m" | "t" | "z" | "u" => vec![],
            _ => vec![x],
        };
        positive.into_iter().for_each(|value| algebra.assume(value));
    }
    algebra
}

fn forms_of(formula: &Expr) -> Vec<Expr> {
    let names = formula.symbols();
    let algebra = algebra_for(&names);
    Stabiliser::new(&algebra, &names, &points(&names, 64, 1)).forms(formula)
}

fn value<R: Real>(tape: &Tape, point: &[f64]) -> Vec<R> {
    let inputs: Vec<R> = point.iter().map(|value| R::exact(*value)).collect();
    tape.eval(&inputs)
}

/// The share of fresh points at which no form is accurate.
fn share_unserved(forms: &[Expr], names: &[Name]) -> f64 {
    const COUNT: usize = 200;

    let tape = Tape::compile(forms, names);
    let is_accurate =
        |own: &Ball| own.is_valid() && own.radius() <= (5e-10 * own.mid().abs()).max(1e-250);
    let fresh = points(names, COUNT, 2);
    let unserved = fresh
        .iter()
        .filter(|point| !value::<Ball>(&tape, point).iter().any(is_accurate));
    unserved.count() as f64 / COUNT as f64
}

fn parsed(text: &str) -> Expr {
    text.parse().unwrap()
}

/// Formulas that fail at many points, and that some form serves nearly everywhere.
const MENDABLE: [&str; 26] = [
    "log(1 + x^2)",
    "log(1 + exp(t))",
    "log(cosh(t))",
    "log(1 - exp(t)/(1 + exp(t)))",
    "exp(t)/(1 + exp(t))^2",
    "(exp(t2) + 1)*exp(t1)/(exp(t1) + exp(t2) + 1)^2",
    "(exp(l) - l - 1)*exp(l)/(l*(exp(l) - 1)^2)",
    "(1 - w)*(w*(exp(l) - l - 1) + 1)/(l*(w*exp(l) - w + 1))",
    "log(w*exp(-(z - m1)^2/2) + (1 - w)*exp(-(z - m2)^2/2))",
    "w*exp(-(z - m1)^2/2)/(w*exp(-(z - m1)^2/2) + (1 - w)*exp(-(z - m2)^2/2))",
    "log(1 - normal_cdf(t))",
    "exp(-t^2/2)/normal_cdf(t)",
    "exp(-t^2)/(normal_cdf(t)*(1 - normal_cdf(t)))",
    "besseli(25, c)/besseli(24, c)",
    "besselk(1, c)/besselk(0, c)",
    "log(x/s^2) + log(besseli(0, x*v/s^2)) - (x^2 + v^2)/(2*s^2)",
    "gamma(a + 1/2)/gamma(a)",
    "log(gamma(k + a)/(gamma(a)*factorial(k))*p^a*(1 - p)^k)",
    "(trigamma(a) + a*polygamma(2, a))/(a*trigamma(a) - 1)^2",
    "log(c) + (c - 1)*log(x) - (a + 1)*log(1 + x^c)",
    "(if(k == 0, 1, 0) - l^k*exp(-l)/gamma(k + 1))/(if(k == 0, w, 0) + (1 - w)*l^k*exp(-l)/gamma(k + 1))",
    "if(t > 0, log(1 + exp(t)), 1 - cos(1/(1 - t)))",
    "1/(1 - r^2)",
    "(1 - cos(1/x))*x",
    "sqrt(t^2 + 1) + t",
    "k*log(k) - k",
];

#[test]
fn forms_serve_points_that_did_not_choose_them() {
    for text in MENDABLE {
        let formula = parsed(text);
        let names = formula.symbols();
        assert!(
            share_unserved(slice::from_ref(&formula), &names) > 0.05,
            "{text} is accurate"
        );
        assert!(
            share_unserved(&forms_of(&formula), &names) <= 0.01,
            "{text}"
        );
    }
}

/// Whether `form` has the value of `formula` wherever that has one, at some fresh points and in raised precision.
fn is_equal(form: &Expr, formula: &Expr) -> bool {
    let names = formula.symbols();
    let tape = Tape::compile(&[formula.clone(), form.clone()], &names);
    points(&names, 6, 3).iter().all(|point| {
        let values = Big::with_bits(128, || value::<Big>(&tape, point));
        let difference = values[0].clone() - &values[1];
        let is_known = values[0].sign().is_some();
        !is_known || (difference.is_valid() && difference.sign().is_none_or(|sign| sign.is_eq()))
    })
}

#[test]
fn every_respelling_offers_equal_forms() {
    let others = [
        "lgamma(a + b) - lgamma(a) - b*log(a)",
        "digamma(a) + 1/a",
        "lgamma(k + a) - lgamma(a) - lgamma(k + 1) + a*log(p) + k*log(1 - p)",
        "a*log(c) - (a + 1)*log(x)",
        "log(a + 1) - log(a)",
        "abs(t)^c/(1 + abs(t)^c)",
        "sinh(t)/cosh(t + 1)",
    ];
    let mut counts = [0; RESPELLINGS.len()];

    for formula in MENDABLE.into_iter().chain(others).map(parsed) {
        let names = formula.symbols();
        let algebra = algebra_for(&names);
        let search = Stabiliser::new(&algebra, &names, &points(&names, 24, 1)).search;
        let context = Context::new(&search, &Focus::whole(&search.gauge, &0.into()), &formula);

        for ((respelling, _), count) in RESPELLINGS.iter().zip(&mut counts) {
            for offer in respelling(&context, &formula) {
                assert!(is_equal(&offer, &formula), "{formula} is not {offer}");
                *count += 1;
            }
        }
    }
    assert!(counts.iter().all(|count| *count > 0), "{counts:?}");
}

#[test]
fn a_log_density_keeps_its_digits_at_the_mode_of_large_counts() {
    type Mode = fn(f64, f64) -> Vec<f64>;
    let cases: [(&str, Mode); 4] = [
        ("k*log(l) - l - lgamma(k + 1)", |size, _| {
            vec![size, size + 0.3]
        }),
        ("k*u - exp(u) - lgamma(k + 1)", |size, _| {
            vec![size, size.ln()]
        }),
        (
            "a*log(b) + (a - 1)*log(x) - b*x - lgamma(a)",
            |size, share| vec![size, share, size / share],
        ),
        (
            "(a - 1)*log(p) + (b - 1)*log(1 - p) - lbeta(a, b)",
            |size, share| vec![size * share, share, size * (1.0 - share)],
        ),
    ];

    for (text, mode) in cases {
        let formula = parsed(text);
        let names = formula.symbols();
        let modes: Vec<Vec<f64>> = [1e6, 3e7, 1e9].map(|size| mode(size, 0.37)).into();
        let algebra = algebra_for(&names);
        let stabiliser = Stabiliser::new(
            &algebra,
            &names,
            &[points(&names, 16, 1), modes.clone()].concat(),
        );
        let forms = stabiliser.forms_within(&formula, &1.into());

        let tape = Tape::compile(&[slice::from_ref(&formula), &forms].concat(), &names);
        let point = &modes[2];
        let truth = Big::with_bits(192, || value::<Big>(&tape, point)[0].mid());
        let errors: Vec<f64> = value::<Ball>(&tape, point)
            .iter()
            .map(|own| (own.mid() - truth).abs())
            .collect();
        assert!(
            errors[0] > 1e-8 && errors.iter().any(|error| *error < 1e-12),
            "{text}: {errors:?} in {forms:?}"
        );
    }
}

#[test]
fn what_is_accurate_stays_as_it_is() {
    for formula in ["1/s^2 + a", "log(2 + x)", "exp(-x)*trigamma(a)"].map(parsed) {
        assert_eq!(forms_of(&formula), [formula]);
    }
}

#[test]
fn the_first_form_costs_little_more_than_the_formula() {
    let price = |tree: &Expr| price::price_of_all(&[tree]) as f64;
    for formula in MENDABLE.map(parsed) {
        assert!(
            price(&forms_of(&formula)[0]) <= 1.2 * price(&formula) + 2.0,
            "{formula}"
        );
    }
    assert_eq!(forms_of(&parsed("log(1 + x^2)")), [parsed("log1p(x^2)")]);
}

#[test]
fn formulas_that_are_computed_together_keep_their_shared_parts() {
    let total = "(w*exp(-(z - m1)^2) + (1 - w)*exp(-(z - m2)^2))";
    let shares = [
        "exp(-(z - m1)^2)",
        "exp(-(z - m2)^2)",
        "(exp(-(z - m1)^2) - exp(-(z - m2)^2))",
    ];
    let goals = shares.map(|share| Goal {
        formula: parsed(&format!("{share}/{total}")),
        scale: 0.into(),
    });

    let names = goals[0].formula.symbols();
    let algebra = algebra_for(&names);
    let forms = Stabiliser::new(&algebra, &names, &points(&names, 64, 1)).forms_of_all(&goals);

    let given = price::price_of_all(&goals.each_ref().map(|goal| &goal.formula));
    let firsts: Vec<&Expr> = forms.iter().map(|own| &own[0]).collect();
    assert!(5 * price::price_of_all(&firsts) <= 6 * given + 10);
    assert!(forms.iter().all(|own| share_unserved(own, &names) <= 0.02));
}

#[test]
fn an_error_that_is_small_beside_the_scale_does_not_count() {
    let formula = parsed("log(1 + x^2)");
    let names = formula.symbols();
    let algebra = algebra_for(&names);
    let stabiliser = Stabiliser::new(&algebra, &names, &points(&names, 64, 1));
    assert_eq!(stabiliser.forms_within(&formula, &1.into()), [formula]);
}

#[test]
fn the_work_on_a_tower_of_shared_parts_is_limited() {
    let steps: [fn(Expr) -> Expr; 3] = [
        |inner| (inner.exp() + (-inner).exp()).log(),
        |inner| (&inner + 1) * 3 - (&inner - Expr::symbol("t").exp()) * 2,
        |inner| &inner * (&inner + 1) / (&inner + 2),
    ];
    for step in steps {
        for levels in [4, 12, 18, 200] {
            let tower = (0..levels).fold(parsed("exp(t)"), |inner, _| step(inner));
            let (forms, work) = budget::counted(|| forms_of(&tower));
            assert!(
                !forms.is_empty() && work < 10_000_000,
                "{levels} levels took {work} steps"
            );
        }
    }
}

#[test]
fn a_logarithm_is_taken_apart_as_far_as_signs_allow() {
    let log = |text: &str| {
        let positive = parsed(text);
        expanded_log(&algebra_for(&positive.symbols()), &positive).to_string()
    };
    assert_eq!(log("x^a*exp(-x)/gamma(a)"), "a*log(x) - x - lgamma(a)");
    assert_eq!(log("gamma(t)*z"), "lgamma(t) + log(abs(z))");
    assert_eq!(log("s*t*z"), "log(s) + log(t*z)");
    assert_eq!(log("if(t > 0, exp(-t), 0)"), "if(t > 0, -t, -inf)");
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn all_forms_of_a_random_formula_equal_it(text in expression(&["t", "x", "p"], 4)) {
        let Ok(formula) = text.parse::<Expr>() else { return Ok(()) };
        let names = formula.symbols();
        let algebra = algebra_for(&names);
        let stabiliser = Stabiliser::new(&algebra, &names, &points(&names, 32, 1));
        let focus = Focus::whole(&stabiliser.search.gauge, &0.into());

        if let Some(found) = stabiliser.improve(&formula, &focus) {
            let fresh = Gauge::new(&names, &points(&names, 60, 2), Meter::new(u64::MAX));
            for form in found.others.iter().chain([&found.quick]) {
                prop_assert!(fresh.agree(form, &formula), "{} is not {}", formula, form);
            }
            prop_assert!(is_equal(&found.safe, &formula), "{} is not {}", formula, found.safe);
        }
    }
}
