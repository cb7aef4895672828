//! `cargo test --release --lib special -- --nocapture` prints the table in docs/accuracy.md.

use super::{branchless, gamma, incomplete};
use crate::budget::{self, Budget};
use crate::error::Error;
use crate::expr::Expr;
use crate::numeric::Random;
use crate::real::{Ball, Big, Real};
use crate::tape::Tape;

/// From mpmath, at 45 digits.
const KNOWN: &[(&str, &str)] = &[
    (
        "besselk[1](7/10, 8/5)",
        "0.07344808862592329552072127561809905241048",
    ),
    (
        "besselk[1,1](0, 1/1000)",
        "126.2500968835803903199879387094448731493",
    ),
    (
        "besselk[1](1e-9, 2)",
        "0.0000000000472216007387151819062593894382022610518",
    ),
    (
        "besselk[1,1,1](-4/3, 1e-20)",
        "-52968681621793005490625558687141.86038993",
    ),
    (
        "besselk[1,1,1,1](150, 7)",
        "8.581864231236519259964064531321477227262e+180",
    ),
    (
        "besselk[1,1](1/2, 500)",
        "7.982649629733441522505109934596781262621e-222",
    ),
    (
        "besseli[1](13/20, 3)",
        "-1.211960100908850649612390986902910200932",
    ),
    (
        "besseli[1,1](-3, 1/2)",
        "-576.85625712126658769082414817627258336",
    ),
    (
        "besseli[1,1,1](5/2, 300)",
        "3.681724775122803537038423011035572811454e+124",
    ),
    (
        "besseli[1,1](80, 400)",
        "1.318950112603617839071050530375976224501e+167",
    ),
    (
        "gamma_p[1](17/10, 12/5)",
        "-0.2401725362732897679790259278648801771996",
    ),
    (
        "gamma_p[1,1,1](3, 200)",
        "-2.20920588049647440882260784460553172454e-81",
    ),
    (
        "gamma_p[1,1](1/1000, 1e-8)",
        "311.2023492820535680900629786689250925978",
    ),
    (
        "beta_inc[1,2,2](17/10, 12/5, 3/5)",
        "0.003311103876996011540739599719849918642552",
    ),
    (
        "beta_inc[2](1/2, 500, 1/10)",
        "1.111673808553985190313279847601225819645e-25",
    ),
    (
        "beta_inc[1,1](2, 3, 1/100)",
        "0.009484953606916997630994135367366111589746",
    ),
    ("exp(-37/8)", "0.009803655035821828314879244321390670640101"),
    (
        "log(1001/1000)",
        "0.0009995003330835331668093989205350114607551",
    ),
    ("sin(100)", "-0.506365641109758793656557610459785432065"),
    ("cos(3/2)", "0.07073720166770291008818985143426870908509"),
    ("atan(7)", "1.428899272190732696418470074537198359091"),
    ("acosh(3)", "1.762747174039086050465218649959584618056"),
    ("gamma(-5/2)", "-0.9453087204829418812256893244486107641587"),
    ("lgamma(1000)", "5905.220423209181211826076912361440789849"),
    (
        "digamma(1/1000)",
        "-1000.5755719318103004714726144696492285",
    ),
    (
        "polygamma(3, 7/2)",
        "0.0703058488172520512551475035199260645424",
    ),
    ("zeta(9/5)", "1.882229618102822046665946247964789018488"),
    ("erf(1/3)", "0.3626481117660629334081786401478658796921"),
    ("erfc(20)", "5.395865611607900928934999167905345604088e-176"),
    ("besseli(1, 5)", "24.33564214245052719914305045176000846056"),
    (
        "besseli(5/2, 300)",
        "4.429389037864769990979827791850439740225e+128",
    ),
    (
        "besselk(1/3, 2)",
        "0.1165449612961652487589426289146328967532",
    ),
    (
        "gamma_p(5/2, 4)",
        "0.8437643724222776725435636867856261063025",
    ),
    (
        "beta_inc(3/2, 4, 7/10)",
        "0.9826310555384425412394887264088969191828",
    ),
];

#[test]
fn raised_precision_matches_independent_values() {
    for (text, expected) in KNOWN {
        let gap = Tape::compile(
            &[format!("({text})/({expected}) - 1").parse().unwrap()],
            &[],
        );
        for bits in [160, 1024] {
            let gap = Big::with_bits(bits, || gap.eval::<Big>(&[]).swap_remove(0));
            assert!(
                gap.is_valid() && gap.log2_bound() < -120.0,
                "{text} at {bits} bits: {gap:?}"
            );
        }
    }
}

#[test]
fn gamma_has_the_right_sign_nearer_to_a_pole_than_doubles_can_tell() {
    // The residue at −n is (−1)ⁿ/n!.
    for (pole, residue) in [
        (0.0, 1.0),
        (-1.0, -1.0),
        (-5.0, -1.0 / 120.0),
        (-6.0, 1.0 / 720.0),
    ] {
        for offset in [-1e-20, 1e-20] {
            let value = gamma::gamma(&(Big::exact(pole) + offset));
            assert!(
                (value.mid() * offset / residue - 1.0).abs() < 1e-12,
                "{pole} + {offset}"
            );
        }
    }
}

#[test]
fn a_long_series_notices_that_the_budget_is_used_up() {
    let slow = || incomplete::gamma_p(&Big::exact(1e6), &Big::exact(1e6));
    let (value, all_steps) = budget::counted(slow);
    assert!(value.is_valid());

    let budget = Budget::new().steps(all_steps / 100);
    let (result, steps) = budget::counted(|| budget.run(|| Ok::<_, Error>(slow())));
    assert!(result.is_err() && steps < all_steps / 10);
}

/// Arguments spread evenly in the logarithm.
fn arguments(low: f64, high: f64) -> impl Iterator<Item = f64> {
    let mut random = Random::new(1);
    (0..200).map(move |_| random.between(low.ln(), high.ln()).exp())
}

#[test]
fn double_precision_stays_within_its_own_error_bound() {
    let wide = [1e-6, 1e-2, 1e2, 1e6];
    let narrow = [1e-6, 1e-2, 2.0, 25.0];
    let functions = [
        ("lgamma(x)", wide),
        ("digamma(x)", wide),
        ("trigamma(x)", wide),
        ("polygamma(2, x)", wide),
        ("polygamma(5, x)", wide),
        ("gamma(x)", [1e-6, 1e-2, 10.0, 170.0]),
        ("erf(x)", narrow),
        ("erfc(x)", narrow),
        ("zeta(1 + x)", [1e-2, 1.0, 10.0, 100.0]),
        ("besseli(0, x)", [1e-6, 1.0, 30.0, 600.0]),
        ("besseli(5/2, x)", [1e-6, 1.0, 30.0, 600.0]),
        ("besselk(1, x)", [1e-6, 1.0, 30.0, 600.0]),
        ("gamma_p(5/2, x)", [1e-6, 1e-2, 3.0, 100.0]),
        ("beta_inc(3/2, 4, x)", [1e-6, 1e-2, 0.5, 0.999]),
        ("tanh(x)", narrow),
        ("asinh(x)", wide),
    ];
    for (text, ends) in functions {
        let tape = Tape::compile(&[text.parse::<Expr>().unwrap()], &["x".into()]);
        let error = |x: f64| {
            let ball = tape.eval(&[Ball::exact(x)])[0];
            let big = Big::with_bits(160, || tape.eval(&[Big::exact(x)]).swap_remove(0));
            let error = (big.clone() - ball.mid()).mid().abs();
            assert!(
                error <= ball.radius(),
                "{text} at {x}: {ball:?} misses by {error:e}"
            );
            error / big.mid().abs()
        };
        let cells: Vec<String> = ends
            .windows(2)
            .map(|ends| {
                format!(
                    "{:.0e} on ({:?}, {:?})",
                    arguments(ends[0], ends[1]).map(error).fold(0.0, f64::max),
                    ends[0],
                    ends[1]
                )
            })
            .collect();
        println!("| `{text}` | {} |", cells.join(" | "));
    }
}

#[test]
fn the_vectorised_functions_keep_their_stated_error() {
    let is_close = |found: f64, right: Big| {
        (right.clone() - found).mid().abs()
            <= branchless::ROUNDINGS * f64::EPSILON / 2.0 * right.mid().abs()
    };
    for x in arguments(1e-8, 700.0).flat_map(|x| [x, -x]) {
        assert!(
            is_close(branchless::exp(x), Big::exact(x).exp()),
            "exp({x})"
        );
    }
    for x in arguments(1e-300, 1e300)
        .chain(arguments(0.5, 2.0))
        .chain(arguments(0.999_999, 1.000_001))
    {
        assert!(is_close(branchless::ln(x), Big::exact(x).ln()), "log({x})");
    }
}
