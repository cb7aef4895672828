//! What can be checked without running the code. `tests/export/` runs it.

use std::collections::BTreeSet;

use super::identifiers::Identifiers;
use super::language::Language::{self, C, Jax, Julia, Python, R, Rust, Stan, Torch};
use super::languages::dialect_of;
use super::lines::WIDTH;
use super::source::{private_names, source, source_with, support};
use super::subset::Library;
use crate::export::routine::{Arithmetic, Form, Routine, Rows, Test};
use crate::expr::functions::Code;
use crate::expr::{Expr, Func, Name};
use crate::geometry::Tensor;

const LANGUAGES: [Language; 8] = [Python, Jax, Torch, R, C, Rust, Stan, Julia];

fn parsed(text: &str) -> Expr {
    text.parse().unwrap()
}

fn vector(entries: Vec<Expr>) -> Tensor<Expr> {
    Tensor {
        dimension: entries.len(),
        order: 1,
        entries,
    }
}

/// A routine `f` of x and y, with one form.
fn routine(entries: Vec<Expr>, checks: &[&str]) -> Routine {
    let checks = checks.iter().map(|text| text.parse().unwrap()).collect();
    Routine {
        name: "f".into(),
        summary: "A function.".into(),
        arguments: vec!["x".into(), "y".into()],
        rows: None,
        conditions: Vec::new(),
        support: Vec::new(),
        forms: vec![Form {
            quadratures: Vec::new(),
            label: "direct",
            purpose: "A form.".into(),
            entries: vector(entries),
            arithmetic: Arithmetic::Double { checks },
        }],
    }
}

/// The statements of the first form in C.
fn statements(routine: Routine) -> Vec<String> {
    let code = source(C, &[], &[routine]);
    let lines = code
        .lines()
        .skip_while(|line| *line != "// A form.")
        .skip(2);
    lines
        .take_while(|line| *line != "}")
        .map(|line| line.trim().into())
        .collect()
}

fn in_c(formula: &str) -> String {
    let statements = statements(routine(vec![parsed(formula)], &[]));
    statements[..statements.len() - 1]
        .join(" ")
        .replace("const double ", "")
}

#[test]
fn numbers_read_as_they_were_meant() {
    assert_eq!(in_c("2e5*x + 1e-30"), "out[0] = 2e5 * x + 1e-30;");
    assert_eq!(in_c("2*x/3 - y/4"), "out[0] = 2.0 * x / 3.0 - 0.25 * y;");
    assert_eq!(
        in_c("x*123456789/987654321"),
        "out[0] = 0.1249999988609375 * x;"
    );
    assert_eq!(in_c("x + zeta(2)"), "out[0] = x + 1.6449340668482264;");

    let undefined = statements(routine(vec![Expr::undefined()], &[]));
    assert_eq!(undefined[0], "out[0] = NAN;");
}

#[test]
fn small_powers_are_products() {
    assert_eq!(in_c("x^4/y^2"), "t1 = x * x; out[0] = t1 * t1 / (y * y);");
    assert_eq!(in_c("x^(-3/2)"), "out[0] = 1.0 / (x * sqrt(x));");
    assert_eq!(in_c("x^y"), "out[0] = pow(x, y);");
}

#[test]
fn a_group_keeps_its_parentheses() {
    let grouped = parsed("y - 1").apply(Func::Grouped);
    let code = statements(routine(vec![parsed("x + 1") + grouped], &[]));
    assert_eq!(code[0], "out[0] = x + 1.0 + (y - 1.0);");
}

#[test]
fn jax_is_kept_from_adding_two_numbers_first() {
    let entry = parsed("x - 1").apply(Func::Grouped) + parsed("1e-20");
    let code = source(Jax, &[], &[routine(vec![entry], &[])]);
    assert!(code.contains("[jax.lax.optimization_barrier(x - 1.0) + 1e-20]"));
}

#[test]
fn a_check_comes_as_soon_as_it_can_and_shares_with_the_entries() {
    let code = statements(routine(
        vec![parsed("log(exp(x) - y)")],
        &["exp(x) - y > 1", "x < 700"],
    ));
    let expected = [
        "if (!(x < 700.0)) {",
        "return 0;",
        "}",
        "const double t1 = exp(x) - y;",
        "if (!(t1 > 1.0)) {",
        "return 0;",
        "}",
        "out[0] = log(t1);",
        "return 1;",
    ];
    assert_eq!(code, expected);
}

#[test]
fn the_first_form_makes_the_tests_that_its_checks_do_not_imply() {
    let mut own = routine(vec![parsed("x*y")], &["x >= 1e-9", "y >= 0"]);
    own.conditions = ["x > 0", "y > 0", "x < 1"]
        .map(|text| Test::Holds(text.parse().unwrap()))
        .into();
    assert_eq!(
        statements(own)[0],
        "if (!(y > 0.0 && x < 1.0 && x >= 1e-9 && y >= 0.0)) {"
    );
}

#[test]
fn what_only_one_arm_needs_is_computed_only_there() {
    assert_eq!(
        in_c("if(x > 0, log(x) + sin(log(x)), y)"),
        "const int t1 = x > 0.0; t2 = t1 ? log(x) : 0.0; out[0] = t1 ? t2 + sin(t2) : y;"
    );
    assert_eq!(
        in_c("if(x > 0, exp(y), 1) + exp(y)"),
        "t1 = exp(y); out[0] = (x > 0.0 ? t1 : 1.0) + t1;"
    );
}

#[test]
fn one_loop_finds_all_sums_and_holds_only_what_changes() {
    let sum = |term: &str| parsed(term).apply(Func::Integral);
    let mut own = routine(vec![sum("exp(x)*w"), sum("w*w") / sum("1")], &[]);
    own.rows = Some(Rows::Arguments(vec!["w".into()]));

    let code = statements(own);
    let place_of = |text: &str| code.iter().position(|line| line.contains(text)).unwrap();
    assert_eq!(
        code.iter().filter(|line| line.starts_with("for ")).count(),
        1
    );
    assert!(place_of("exp(x)") < place_of("for ("));
    assert!(place_of("for (") < place_of("t1 * w[row]"));
}

#[test]
fn a_shared_or_deep_tree_gives_short_lines_and_linear_text() {
    let tower = |levels: usize| {
        let step = |inner: Expr, _| {
            inner
                .greater_than(0)
                .if_else(inner.log() * &inner, inner.exp())
        };
        (0..levels).fold(parsed("x + y"), step)
    };
    let horner = (1..3000).fold(parsed("x"), |inner, k| inner * parsed("x") + k);

    for language in LANGUAGES {
        let written = |entry: Expr| source(language, &[], &[routine(vec![entry], &[])]);
        let [short, long] = [100, 200].map(|levels| written(tower(levels)).len());
        assert!(long < short * 5 / 2, "{language:?}");
        assert!(
            written(horner.clone())
                .lines()
                .all(|line| line.len() <= WIDTH),
            "{language:?}"
        );
    }
}

/// A routine that calls every function for which there is code, in doubles and in wide numbers.
fn every_function() -> Routine {
    let has_code = |function: &Func| !matches!(function.record().code, Code::Unavailable);
    let mut entries = Vec::new();
    for function in Func::all().into_iter().filter(has_code) {
        let is_by_order = matches!(function.record().code, Code::ByOrder { .. });
        for order in [0, 1, 7]
            .into_iter()
            .filter(|order| is_by_order || *order == 7)
        {
            let mut arguments = vec![Expr::from(order); function.arity() - 1];
            arguments.push(Expr::symbol("x"));
            entries.push(Expr::call(function, arguments));
        }
    }

    let mut routine = routine(entries.clone(), &[]);
    routine.forms.push(Form {
        quadratures: Vec::new(),
        label: "extended",
        purpose: String::new(),
        entries: vector(entries.clone()),
        arithmetic: Arithmetic::Extended {
            scales: vector(entries),
        },
    });
    routine
}

#[test]
fn every_function_is_written_with_all_that_it_calls() {
    // These are local variables.
    let is_local = |name: &str| {
        ["entries", "turn", "done"]
            .iter()
            .any(|own| name.ends_with(own))
    };

    for language in LANGUAGES {
        let code = source(language, &[], &[every_function()]);
        let dialect = &*dialect_of(language);
        assert!(code.lines().all(|line| line.len() <= WIDTH), "{language:?}");
        assert!(
            !code.contains("{0}") && !code.contains("{1}"),
            "{language:?}"
        );

        let margin = " ".repeat(4 * dialect.margins()[0] + 1);
        let heads: Vec<&str> = code
            .lines()
            .filter(|line| !line.starts_with(&margin))
            .collect();
        let heads = heads.join("\n");
        let defined: BTreeSet<&str> = private_names(dialect, &heads).collect();
        for name in private_names(dialect, &code) {
            let is_made_up = name.contains("_given_") || name.ends_with("_place") || name == "_";
            assert!(
                defined.contains(name) || is_local(name) || is_made_up,
                "{language:?} lacks {name}"
            );
        }
    }
}

#[test]
fn the_support_and_the_library_share_no_name() {
    for language in LANGUAGES {
        let dialect = &*dialect_of(language);
        let functions = Library::standard().functions().iter();
        let taken: BTreeSet<String> = functions
            .map(|own| dialect.private_name(&own.name))
            .collect();
        for text in support(dialect) {
            let name = private_names(dialect, &text).next().unwrap_or_default();
            assert!(!taken.contains(name), "{language:?}: {name}");
        }
    }
}

#[test]
fn the_subset_keeps_its_order_of_operations_and_its_scopes() {
    const TEXT: &str = r#"
SCALE = 2.0

def sign(x: float) -> float:
    """A comment."""
    if not 0.0 < x <= SCALE:
        double = -x**2.0
    else:
        double = x - (x - 1.0) * (x / (x * x))
    for k in steps(1.0, 3.0):
        double /= k
    return double
"#;
    const EXPECTED: &str = "// A comment.
static double divgeo_sign(double x) {
    const double SCALE_ = 2.0;
    double double_;
    if (!(0.0 < x && x <= SCALE_)) {
        double_ = -pow(x, 2.0);
    } else {
        double_ = x - (x - 1.0) * (x / (x * x));
    }
    for (double k = 1.0; k <= 3.0; k++) {
        double_ = double_ / k;
    }
    return double_;
}
";
    let library = Library::read(&[], &[TEXT]).unwrap();
    let code = source_with(&library, C, &[], &[routine(vec![parsed("sign(x)")], &[])]);
    assert!(code.ends_with(EXPECTED), "{code}");
}

#[test]
fn what_would_not_translate_is_not_in_the_subset() {
    let refusal = |body: &str| {
        let text = format!("def f(x: float) -> float:\n    {body}\n    return x\n");
        Library::read(&[&text], &[]).err().expect(body)
    };
    assert!(refusal("x = f(x)").contains("`f` is not defined above"));
    assert!(refusal("x = x % 2.0").contains("`%` is not expected"));
    assert!(refusal("x = x > 0.0").contains("changes its type"));
    assert!(refusal("x = max(x)").contains("takes other arguments"));
    assert!(refusal("if x > 0.0:\n        return x").contains("cannot run on arrays"));
    assert!(
        refusal("for k in steps(1.0, x):\n        x = k")
            .contains("changes its counter or its bound")
    );
    assert!(
        refusal("for k in steps(1.0, x):\n        y = k\n    x = y").contains("`y` is not defined")
    );
}

#[test]
fn names_become_distinct_identifiers_that_the_language_allows() {
    let claimed = |language: Language, names: &str| {
        let dialect = dialect_of(language);
        let mut identifiers = Identifiers::new(&*dialect);
        names
            .split(' ')
            .map(|name| identifiers.claim(name))
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(
        claimed(Python, "σ sigma _sigma lambda divgeo_erf _1 é linux math"),
        "sigma sigma_ sigma_2 lambda_ vdivgeo_erf v1 u00e9 linux math"
    );
    assert_eq!(
        claimed(C, "lambda linux I HUGE_VAL M_PI y0 asm"),
        "lambda linux_ I_ HUGE_VAL_ vM_PI y0_ asm_"
    );
    assert_eq!(
        claimed(Stan, "x_lp a__ target metric beta"),
        "x_lp_ a target_ metric_ beta"
    );
    assert_eq!(claimed(Julia, "end begin gamma"), "end_ begin_ gamma");
}

#[test]
fn temporaries_avoid_the_arguments() {
    let mut own = routine(vec![parsed("sin(t1) + cos(sin(t1))")], &[]);
    own.arguments = vec![Name::from("t1")];
    assert_eq!(statements(own)[0], "const double t2 = sin(t1);");
}

#[test]
fn the_users_text_stays_in_comments() {
    let text = format!(
        "a\nMARK \\\r MARK ??/ \"\"\" MARK $(x) coding: rot13 {}",
        "MARK".repeat(60)
    );
    for language in LANGUAGES {
        let mut own = routine(vec![parsed("x")], &[]);
        own.summary.clone_from(&text);
        let code = source(language, std::slice::from_ref(&text), &[own]);

        let outside_strings: String = code.split("\"\"\"").step_by(2).collect();
        for line in outside_strings.lines().filter(|line| line.contains("MARK")) {
            assert!(
                line.trim_start()
                    .starts_with(dialect_of(language).words().comment),
                "{line}"
            );
            assert!(
                line.len() <= WIDTH && !line.contains(['\\', '?']) && !line.contains("coding:")
            );
        }
    }
}

#[test]
fn r_does_not_mask_the_gamma_function() {
    let mut own = routine(vec![parsed("x")], &[]);
    own.name = "gamma".into();
    let code = source(R, &[], &[own]);
    let assigned: Vec<&str> = code
        .lines()
        .filter(|line| !line.starts_with(' ') && line.contains("<-"))
        .collect();
    assert_eq!(
        assigned,
        [
            "connection_gamma <- function(x, y) {",
            "environment(connection_gamma) <-"
        ]
    );
}
