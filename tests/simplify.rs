//! Simplification as a user of the library meets it.

use divgeo::{Budget, Error, ErrorKind, Expr, Rule, Simplifier};

fn tree(text: &str) -> Expr {
    text.parse().unwrap()
}

fn assuming(conditions: &[&str]) -> divgeo::Result<Simplifier> {
    conditions
        .iter()
        .try_fold(Simplifier::new(), Simplifier::assume)
}

/// Reads `left -> right`, or `left -> right when condition; condition`.
fn rule(name: &str, text: &str) -> divgeo::Result<Rule> {
    let (left, rest) = text.split_once(" -> ").unwrap();
    let (right, conditions) = rest.split_once(" when ").unwrap_or((rest, ""));
    Rule::with_conditions(name, left, right, conditions.split_terminator(';'))
}

/// A simplifier whose rules are named by their text.
fn with_rules(texts: &[&str]) -> Simplifier {
    let rules = texts.iter().map(|text| rule(text, text).unwrap());
    rules.fold(Simplifier::new(), Simplifier::rule)
}

/// Each case is `input => expected`. All that fail are listed.
#[track_caller]
fn assert_simplifies(simplifier: &Simplifier, cases: &[&str]) {
    let mut failures = Vec::new();
    for case in cases {
        let (input, expected) = case.split_once(" => ").unwrap();
        let found = simplifier.simplify(&tree(input)).to_string();
        if found != expected {
            failures.push(format!("{case}, but got {found}"));
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

#[track_caller]
fn assert_keeps(simplifier: &Simplifier, inputs: &[&str]) {
    for input in inputs {
        assert_eq!(simplifier.simplify(&tree(input)), tree(input));
    }
}

#[test]
fn it_cancels() {
    assert_simplifies(
        &Simplifier::new(),
        &[
            "(x^2 - 1)/(x - 1) => x + 1",
            "sin(x)^2 + cos(x)^2 => 1",
            "exp(log(x)) => x",
            "gamma(x + 1)/gamma(x) => x",
            "gamma(x + 2)/gamma(x) => x*(x + 1)",
            "digamma(x + 1) - digamma(x) => 1/x",
            "x + y - x => y",
            "2*x + 3*x => 5*x",
            "x*y/x => y",
            "x^a*x^b => x^(a + b)",
            "(x + 1)^2 - x^2 - 2*x => 1",
            "x^2 + 2*x*y + y^2 => (x + y)^2",
            "sqrt(x)*sqrt(x) => x",
            "log(x^2) - log(x) => log(x)",
            "tan(x)*cos(x) => sin(x)",
            "exp(x - y) + exp(y - x) => 2*cosh(x - y)",
            "tanh(x)*(y^2 - 1)/(y - 1) => (y + 1)*tanh(x)",
            "abs(x)*(y^2 - 1)/(y + 1) => abs(x)*(y - 1)",
            "if(x > 0, exp(log(x)), y - y) => if(x > 0, x, 0)",
        ],
    );
}

#[test]
fn signs_come_only_from_the_assumptions() {
    assert_simplifies(
        &Simplifier::new(),
        &["sqrt(x^2) => abs(x)", "abs(x^2) => x^2"],
    );
    assert_simplifies(
        &assuming(&["x > 0", "y < 0", "p > 0", "p < 1"]).unwrap(),
        &[
            "sqrt(x^2) => x",
            "sqrt(y^2) => -y",
            "sign(x - y) => 1",
            "abs(1 - p) => 1 - p",
            "max(x, y) + min(p, 1) => x + p",
            "if(x > y, log(z), 0) => log(z)",
            "if(x == 0, 1, z) => z",
            "(x^a)^(1/a) => x",
        ],
    );
}

#[test]
fn single_points_count() {
    let simplifier = assuming(&["s >= 0"]).unwrap();
    assert_simplifies(&simplifier, &["abs(s) => s"]);
    assert_keeps(
        &simplifier,
        &[
            "sign(s)",
            "sign(x)^2",
            "sign(x^2)",
            "if(s > 0, 1, 2)",
            "if(x^2 > 0, 1, 2)",
            "(x^2)^(y/2)",
        ],
    );
}

#[test]
fn no_pole_is_brought_in() {
    // x*gamma(x) is shorter, and has no value at 0.
    let simplified = tree("gamma(x + 1) + gamma(x + 1)*y").simplify();
    assert_eq!(simplified.eval(&[("x", 0.0), ("y", 1.0)]), Ok(2.0));
    assert!(
        simplified.to_string().contains("gamma(x + 1)"),
        "{simplified}"
    );
}

#[test]
fn what_holds_in_one_branch_is_not_used_in_the_other() {
    let simplified = tree("if(x > 0, exp(log(x)), log(x^2)/2)").simplify();
    let value = simplified.eval(&[("x", -2.0)]).unwrap();
    assert!((value - 2_f64.ln()).abs() < 1e-12, "{simplified}");
}

#[test]
fn contradictory_assumptions_are_refused() {
    let contradictions: [&[&str]; 10] = [
        &["x > 0", "x < 0"],
        &["x > 0", "x <= 0"],
        &["x == 1", "x == 2"],
        &["1 > 2"],
        &["x^2 < 0"],
        &["sin(x) > 2"],
        &["x^2 < 1", "x > 2"],
        &["x*y > 0", "x > 0", "y < 0"],
        &["x < 0", "log(x) < 1"],
        &["a < b", "b < c", "c < d", "d < f", "f < g", "g <= a"],
    ];
    for conditions in contradictions {
        let kind = assuming(conditions).err().map(|error| error.kind());
        assert_eq!(kind, Some(ErrorKind::Input), "{conditions:?}");
    }

    let narrow: [&[&str]; 5] = [
        &["x >= 0", "x <= 0"],
        &["x^2 <= 0"],
        &["x == y", "y == 2", "x > 1"],
        &["cos(x) >= 1"],
        &["x^2*y >= 0", "y < 0"],
    ];
    for conditions in narrow {
        assert!(assuming(conditions).is_ok(), "{conditions:?}");
    }
    assert_eq!(assuming(&["x"]).unwrap_err().kind(), ErrorKind::Input);
}

#[test]
fn true_rules_are_accepted() {
    for text in [
        "sqrt(a^2) -> a when a >= 0",
        "log(a*b) -> log(a) + log(b) when a > 0",
        "log(1 + exp(a)) - a -> log(1 + exp(-a))",
        "1/(1 + exp(-a)) -> (1 + tanh(a/2))/2",
        "sqrt(1 - cos(a)^2) -> abs(sin(a))",
        "abs(sin(a)) -> sqrt(1 - cos(a)^2)",
        "gamma(a)*gamma(1 - a) -> pi/sin(pi*a)",
        "besseli(0, a) - besseli(2, a) -> 2*besseli(1, a)/a when a > 0",
        "erf(a/sqrt(2)) -> 2*normal_cdf(a) - 1",
        "if(a > b, a, b) -> max(a, b)",
        "if(a > 0, a, 7) -> a when a > 1",
        "a^b*a^c -> a^(b + c)",
        "a*b -> a^2 when a == b",
        "min(a, b) -> a when a > 1000; a < 1000.001; b > 2000; b < 2000.001",
        "atan(1) -> pi/4",
    ] {
        assert_eq!(rule("mine", text).err(), None, "{text}");
    }
}

#[test]
fn wrong_rules_are_refused_with_a_counterexample() {
    for text in [
        "sqrt(a^2) -> a",
        "log(a*b) -> log(a) + log(b)",
        "a -> exp(log(a))",
        "(a^b)^c -> a^(b*c)",
        "asin(sin(a)) -> a",
        // Only a little wrong.
        "sin(a) -> a when abs(a) < 1e-9",
        "sin(a) -> a when a > 0; a < 1e-60",
        "exp(a) -> exp(a)*(1 + 1e-100)",
        "erf(a) -> 1 when a > 20",
        // Only far away.
        "min(a, 1000) -> a",
        "a -> max(a, -1e200)",
        // Only at one point.
        "sign(a)^2 -> 1",
        "a + 1 -> (a^2 - 1)/(a - 1)",
        "gamma(a + 1) -> a*gamma(a)",
        "1 + cos(a) -> sin(a)^2/(1 - cos(a))",
        "tan(a) -> 1/tan(pi/2 - a)",
        "a + 0.3 -> (a^2 - 0.09)/(a - 0.3)",
        "if(a == 0.1, 0, a) -> a",
        // Only in a narrow branch.
        "if(abs(a - 1234.5) < 1e-9, 0, a) -> a",
        "if(a^2 - 14.2*a + 50.41 < 1e-20, 0, a) -> a",
        "if(sin(a) > 0.999999999, 0, a) -> a",
        "if(abs(a - 5.1) < 1e-9, if(abs(b - 7.7) < 1e-9, 0, a), a) -> a",
        "max(a, b) -> a when a > 1000; a < 1000.001; b > 999; b < 1000.0005",
    ] {
        let refusal = rule("mine", text).expect_err(text);
        let message = refusal.message();
        assert_eq!(refusal.kind(), ErrorKind::Input, "{text}: {message}");
        assert!(
            message.starts_with("the rule `mine`: it is wrong at a = "),
            "{message}"
        );
    }

    assert_eq!(
        rule("root", "sqrt(x^2) -> x").unwrap_err().message(),
        "the rule `root`: it is wrong at x = -1: the left side is 1 and the right is -1, which differ by 2"
    );
}

#[test]
fn rules_that_cannot_be_tested_are_refused() {
    for text in [
        "log(-1 - a^2) -> a",
        "a -> 0 when a^2 + 1 < 2*sin(a)",
        "if(a^2 == 2, 0, a) -> a",
    ] {
        let refusal = rule("mine", text).expect_err(text);
        assert_eq!(refusal.kind(), ErrorKind::NotComputed, "{text}: {refusal}");
    }
}

#[test]
fn ill_formed_rules_are_refused() {
    for (text, cause) in [
        ("sin(a) -> sin(a) + b - b", "`b` is not on the left"),
        ("abs(a) -> a when b > 0", "`b` is not on the left"),
        ("abs(a) -> a when a > 0; a < 0", "contradicts"),
        ("sin(a -> a", "the rule `mine`"),
    ] {
        let refusal = rule("mine", text).expect_err(text);
        assert!(refusal.message().contains(cause), "{refusal}");
    }
    assert!(rule(" ", "a -> a").is_err());

    let huge = (0..60).fold(Expr::symbol("a"), |a, _| &a * &a + a);
    let refusal = Rule::new("huge", &huge, &huge).unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::Limit);
}

#[test]
fn a_condition_must_be_proved() {
    let simplifier = with_rules(&["atan(a) + atan(1/a) -> pi/2 when a > 0"]);
    assert_keeps(&simplifier, &["atan(x) + atan(1/x)"]);
    assert_simplifies(&simplifier, &["atan(1/(1 + x^2)) + atan(1 + x^2) => pi/2"]);

    let positive = simplifier
        .assume(Expr::symbol("x").greater_than(1))
        .unwrap();
    assert_simplifies(&positive, &["atan(x) + atan(1/x) => pi/2"]);
}

#[test]
fn a_variable_of_a_branch_must_be_defined_outside_it() {
    let simplifier = with_rules(&[
        "if(a > 0, b + b + b, 0) -> b*if(a > 0, 3, 0)",
        "if(a > 0, b, -b)^2 -> b^2",
    ]);
    assert_simplifies(&simplifier, &["if(x > 0, y, -y)^2 => y^2"]);

    let simplified = simplifier.simplify(&tree("if(x > 0, log(x) + log(x) + log(x), 0)"));
    assert!(simplified.to_string().starts_with("if("), "{simplified}");
}

#[test]
fn rules_match_in_any_order_and_with_coefficients() {
    assert_simplifies(
        &with_rules(&[
            "2*sin(a)*cos(a) -> sin(2*a)",
            "log(1 + exp(a)) - a -> log(1 + exp(-a))",
            "asin(a) + acos(a) -> pi/2",
            "lgamma(a) + lgamma(b) - lgamma(a + b) -> lbeta(a, b)",
        ]),
        &[
            "cos(x)*2*sin(x) => sin(2*x)",
            "y*cos(x)*z*6*sin(x) => 3*sin(2*x)*y*z",
            "sin(x + y)*cos(y + x) => sin(2*(x + y))/2",
            "u + acos(x) + v + asin(x) => u + pi/2 + v",
            "4*acos(x*y) + 4*asin(y*x) => 2*pi",
            "2*k*acos(x) + u + asin(x)*2*k => k*pi + u",
            "-acos(x) - asin(x) + pi => pi/2",
            "3*acos(x) + 2*asin(x) => pi + acos(x)",
            "log(exp(x*y*z) + 1) - z*y*x => log(1 + exp(-z*y*x))",
            "lgamma(y + 1) - lgamma(y + x + 1) + lgamma(x) => lbeta(y + 1, x)",
            "exp(1/(acos(x) + asin(x))) => exp(2/pi)",
        ],
    );
}

#[test]
fn a_rule_may_lengthen_on_the_way() {
    let input = tree("atanh(x) + log(1 - x)/2");
    assert_eq!(input.simplify(), input);

    let expand = "atanh(a) -> (log(1 + a) - log(1 - a))/2";
    let simplified = with_rules(&[expand]).explain(&input);
    assert_eq!(simplified.expr.to_string(), "log(1 + x)/2");
    assert_eq!(simplified.rules[0], expand);
}

#[test]
fn only_the_rules_that_led_to_the_result_are_named() {
    let detour = "tanh(a) -> (exp(2*a) - 1)/(exp(2*a) + 1)";
    let inner = "asin(a) + acos(a) -> pi/2";
    let outer = "atan(a) + atan(-a) -> 0";
    let simplifier = with_rules(&[detour, inner, outer]);

    let simplified = simplifier.explain(&tree("tanh(y)*(asin(x) + acos(x))"));
    assert_eq!(simplified.expr.to_string(), "tanh(y)*pi/2");
    assert_eq!(simplified.rules, [inner]);

    // The outer rule matches only because of the inner, which leaves no trace in the result.
    let simplified = simplifier.explain(&tree("atan(asin(x) + acos(x)) + atan(-pi/2) + tanh(y)"));
    assert_eq!(simplified.expr.to_string(), "tanh(y)");
    assert_eq!(simplified.rules, [inner, outer]);

    assert!(simplifier.explain(&tree("tanh(y)")).rules.is_empty());
    assert_eq!(
        simplifier.explain(&tree("(x^2 - 1)/(x + 1)")).rules,
        ["normal form"]
    );
}

#[test]
fn a_rule_of_ones_own_is_named_before_a_built_in_one() {
    let own = "cos(t)^2 + sin(t)^2 -> 1";
    let simplified = with_rules(&[own]).explain(&tree("y*(sin(x)^2 + cos(x)^2)"));
    assert_eq!(simplified.rules, [own]);
}

#[test]
fn looping_and_exploding_rules_are_harmless() {
    let useful = "asin(a) + acos(a) -> pi/2";
    let simplifier = with_rules(&[
        "a + b -> b + a",
        "a -> log(exp(a))",
        "a -> 2*a - a",
        "a*(b + c) -> a*b + a*c",
        "sin(a) -> 2*sin(a/2)*cos(a/2)",
        "a*b -> ((a + b)^2 - (a - b)^2)/4",
        useful,
    ]);

    let simplified = simplifier.explain(&tree("sin(y*z) + acos(x) + w*(u + v) + asin(x)"));
    assert_eq!(simplified.expr.to_string(), "sin(y*z) + pi/2 + w*(u + v)");
    assert_eq!(simplified.rules, [useful]);
}

#[test]
fn matches_are_found_in_a_long_sum() {
    let x = Expr::symbol("x");
    let wave = |name: &str, k: i32| tree(&format!("{name}({k}*x)^2"));
    let sines = (1..=400).map(|k| wave("sin", k));
    let others = (1..=400).map(|k| Expr::symbol(&format!("y{k}")) * &x);
    let cosines = (1..=400).rev().map(|k| wave("cos", k));

    let simplified = Expr::sum(sines.chain(others).chain(cosines)).simplify();
    assert!(!simplified.to_string().contains("sin"));
    assert!(simplified.to_string().contains("400 "));
}

#[test]
fn a_shared_tree_costs_its_distinct_nodes() {
    let grow = |seed: Expr| (0..80).fold(seed, |x, _| (&x * &x + 1).log() * x.exp());
    let simplifier = with_rules(&["asin(a) + acos(a) -> pi/2"]);

    let simplified = simplifier.simplify(&grow(tree("y/(asin(x) + acos(x))")));
    assert!(!simplified.mentions("x"));

    let large = grow(tree("x")).log().exp().sqrt();
    let ratio = (large.exp().pow(2) - 1) / (large.exp() - 1) - large.exp();
    assert_eq!(ratio.simplify().to_string(), "1");
}

#[test]
fn a_deep_tree_needs_no_deep_stack() {
    let grow = |seed: Expr| (0..20_000).fold(seed, |x, _| (x + 1).sqrt());
    assert!(grow(tree("exp(log(y))")).simplify() == grow(tree("y")));
}

#[test]
fn a_budget_stops_simplifying_and_checking() {
    let small = Budget::new().steps(1000);

    let input = tree("((x + y)^9 - (x - y)^9)/y");
    let simplified = small.run(|| Ok::<Expr, Error>(input.simplify()));
    assert_eq!(simplified.unwrap_err().kind(), ErrorKind::Limit);

    let checked = small.run(|| rule("mine", "tan(a) -> sin(a)/cos(a)"));
    assert_eq!(checked.unwrap_err().kind(), ErrorKind::Limit);
}

#[test]
fn a_rule_that_fails_only_at_the_origin_is_refused() {
    for left in [
        "sign(a^2 + b^2 + c^2)",
        "sign(abs(a) + abs(b) + abs(c) + abs(d) + abs(f))",
    ] {
        let refusal = Rule::new("never zero", left, "1").unwrap_err();
        assert!(refusal.message().contains("it is wrong at"), "{refusal}");
    }
}
