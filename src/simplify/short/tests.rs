use super::layout::MAX_WIDTH;
use super::*;

fn parse(text: &str) -> Expr {
    text.parse().unwrap()
}

/// The definitions and then the formulas, as text. Every symbol is positive and below 1/2.
fn lines(texts: &[&str], declared: &[(&str, &str)]) -> Vec<String> {
    let whole: Vec<Expr> = texts.iter().map(|text| parse(text)).collect();
    let inputs = Expr::sum(whole.clone()).symbols();
    let mut taken: Vec<&str> = inputs.iter().map(|name| &**name).collect();
    taken.extend(declared.iter().map(|(name, _)| *name));

    let formula = |whole: &Expr| Formula {
        whole: whole.clone(),
        in_parts: None,
        typed: None,
        is_expanded: true,
    };
    let part = |(name, text): &(&str, &str)| NamedPart {
        name: name.to_string(),
        value: parse(text),
    };
    let draft = Draft {
        formulas: whole.iter().map(formula).collect(),
        parts: Vec::new(),
        declared: declared.iter().map(part).collect(),
        typed: Vec::new(),
        taken: &taken,
        points: vec![
            (0..inputs.len())
                .map(|place| 0.41 / (1.0 + place as f64))
                .collect(),
        ],
        inputs: inputs.clone(),
    };

    let algebra = Algebra::new(1_000_000);
    for name in &inputs {
        algebra.assume(algebra.symbol(name));
    }
    let Abbreviated { parts, formulas } = draft.shortened(&algebra);
    let definitions = parts
        .iter()
        .map(|part| format!("{} = {}", part.name, part.value));
    definitions
        .chain(formulas.iter().map(Expr::to_string))
        .collect()
}

#[test]
fn functions_that_occur_together_get_one_name() {
    let formulas = [
        "euler_gamma^2 + 2*euler_gamma*digamma(k) + digamma(k)^2 + k",
        "(k*euler_gamma + k*digamma(k) + 1)/c",
        "c*euler_gamma + c*digamma(k)",
    ];
    assert_eq!(
        lines(&formulas, &[]),
        [
            "A = digamma(k) + euler_gamma",
            "A^2 + k",
            "(k*A + 1)/c",
            "c*A"
        ]
    );
}

#[test]
fn a_ratio_of_bessel_functions_gets_one_name() {
    let formulas = [
        "k*besseli(1, k)/besseli(0, k)",
        "(besseli(0, k)^2 - besseli(1, k)^2)/besseli(0, k)^2",
    ];
    assert_eq!(
        lines(&formulas, &[]),
        ["A = besseli(1, k)/besseli(0, k)", "k*A", "1 - A^2"]
    );
}

#[test]
fn a_root_is_a_variable_with_its_relation() {
    let formulas = [
        "x/(x^2 + y^2)^(3/2)",
        "(x^4 + 2*x^2*y^2 + y^4 + 1)/sqrt(x^2 + y^2)",
    ];
    assert_eq!(
        lines(&formulas, &[]),
        ["r = sqrt(x^2 + y^2)", "x/r^3", "(r^4 + 1)/r"]
    );
}

#[test]
fn the_users_names_are_kept_and_never_reused() {
    let formulas = [
        "y*(x^2 + y^2 + 1)",
        "y*exp(x)*sin(x*y)",
        "integral(z in (0, 1), z^x)",
    ];
    assert_eq!(
        lines(
            &formulas,
            &[("A", "y^2 + x^2"), ("u", "y*exp(x)"), ("B", "cos(x)")]
        ),
        [
            "A = y^2 + x^2",
            "u = y*exp(x)",
            "C = integral(z in (0, 1), z^x)",
            "y*(A + 1)",
            "u*sin(x*y)",
            "C"
        ]
    );
}

#[test]
fn a_sum_and_its_negative_have_one_name() {
    let sum = "a*b - c*d + f*g - h";
    let opposite = "h - f*g + c*d - a*b";
    let formulas = [
        format!("sin({sum})"),
        format!("cos({sum})"),
        format!("x/({opposite})^2"),
        format!("atan({opposite})"),
    ];
    let found = lines(&formulas.each_ref().map(String::as_str), &[]);
    assert_eq!(found[1..], ["sin(A)", "cos(A)", "x/A^2", "atan(-A)"]);
}

#[test]
fn nothing_trivial_is_named() {
    let formulas = ["a/(a + 1)", "b/(a + 1)^2", "log(a)*(a + 1)", "b*log(a)"];
    assert_eq!(lines(&formulas, &[]), formulas);
}

#[test]
fn an_integral_inside_another_is_lifted_out_and_no_tail_is_a_difference() {
    let formula = "integral(z in (0, 1), (1 + erf(a*z/sqrt(2)))/integral(t in (0, 1), t^a))";
    assert_eq!(
        lines(&[formula], &[]),
        [
            "A = integral(t in (0, 1), t^a)",
            "B = integral(z in (0, 1), 2*normal_cdf(a*z)/A)",
            "B"
        ]
    );
}

#[test]
fn a_wide_sum_is_cut_into_named_pieces() {
    let terms: Vec<String> = (1..60).map(|k| format!("atan(x + {k})")).collect();
    let found = lines(&[&terms.join(" + ")], &[]);
    assert!(
        found
            .iter()
            .all(|line| line.len() <= MAX_WIDTH + "A = ".len())
    );
    assert_eq!(found.concat().matches("atan").count(), terms.len());
}

#[test]
fn the_check_refuses_a_wrong_formula_or_integrand() {
    let agrees = |short: &str, whole: &str| {
        let short = Abbreviated {
            parts: Vec::new(),
            formulas: vec![parse(short)],
        };
        check::agrees(&short, &[parse(whole)], &["x".into()], &[vec![0.3]])
    };
    assert!(agrees("(x + 1)^2", "x^2 + 2*x + 1"));
    assert!(!agrees("(x + 1)^2 + 1/10^9", "x^2 + 2*x + 1"));
    assert!(!agrees("log(-x)", "log(x)"));
    assert!(!agrees(
        "integral(z in (0, 1), x*z)",
        "integral(z in (0, 1), x*z^2)"
    ));
}
