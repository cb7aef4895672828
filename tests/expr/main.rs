//! Trees and conditions as a user of the library builds them, and the models made of them.

mod models;

use std::borrow::Cow;
use std::collections::HashSet;

use divgeo::{
    Comparison, Condition, Constant, Error, ErrorKind, Expr, Func, Model, ModelBuilder, Node,
};

fn symbol(name: &str) -> Expr {
    Expr::symbol(name)
}

fn parsed(text: &str) -> Expr {
    text.parse().unwrap()
}

/// `start`, with `step` applied `count` times.
fn iterated(start: Expr, count: usize, step: impl Fn(&Expr) -> Expr) -> Expr {
    (0..count).fold(start, |expr, _| step(&expr))
}

/// x ↦ x² + x, sixty times. Written out, it has 3⁶⁰ leaves.
fn shared(start: Expr) -> Expr {
    iterated(start, 60, |x| x * x + x)
}

/// The value of [`shared`] and its derivative.
fn shared_in_doubles(start: f64) -> (f64, f64) {
    (0..60).fold((start, 1.0), |(x, slope), _| {
        (x * x + x, slope * (2.0 * x + 1.0))
    })
}

fn deep() -> Expr {
    iterated(symbol("x"), 100_000, Expr::sin)
}

fn metric(model: &Model, point: &[f64]) -> f64 {
    model.at(point).unwrap().metric().unwrap()[(0, 0)]
}

fn assert_close(found: f64, expected: f64) {
    assert!(
        (found / expected - 1.0).abs() < 1e-9,
        "{found} ≠ {expected}"
    );
}

fn refusal(builder: ModelBuilder) -> Error {
    builder.build().unwrap_err()
}

/// The model as it is after being saved as TOML, and as JSON.
fn reloaded(model: &Model) -> [Model; 2] {
    let json = serde_json::to_string(model).unwrap();
    [
        Model::from_toml(&model.file().to_toml()).unwrap(),
        serde_json::from_str(&json).unwrap(),
    ]
}

#[test]
fn numbers_stand_on_either_side_of_an_operator() {
    let x = symbol("x");
    let mut running = x.clone();
    running += 1;
    running *= 0.5;

    for (tree, text) in [
        (1 - &x, "1 - x"),
        ((1 - x.clone()).log(), "log(1 - x)"),
        (&x * 0.5, "x/2"),
        (2.0 * &x, "2*x"),
        (&x / 2, "x/2"),
        (0.25 / &x, "1/(4*x)"),
        (x.pow(0.5), "sqrt(x)"),
        (-&x, "-x"),
        (&x + 3usize, "x + 3"),
        (running, "(x + 1)/2"),
        ((1..=2).map(|k| x.pow(k)).sum(), "x + x^2"),
        ([x.clone(), x.exp()].iter().product(), "x*exp(x)"),
    ] {
        assert_eq!(tree, parsed(text));
    }
}

#[test]
fn a_double_means_its_shortest_decimal() {
    assert_eq!(Expr::from(0.1), Expr::fraction(1, 10));
    assert_eq!(Expr::from(0.1) + 0.2, Expr::from(0.3));
    assert_eq!(Expr::from(-1.5e-7), parsed("-0.00000015"));
    assert!(Expr::from(-0.0).is_zero());

    for value in [f64::MAX, f64::MIN_POSITIVE, 5e-324, -1.0 / 3.0] {
        let expr = Expr::from(value);
        assert!(matches!(expr.node(), Node::Number(number) if number.to_f64() == value));
    }
}

#[test]
fn doubles_that_are_not_finite_are_refused_where_they_are_used() {
    assert_eq!(Expr::from(f64::INFINITY), Constant::Infinity.into());
    assert_eq!(Expr::from(f64::NEG_INFINITY).to_string(), "-inf");

    for value in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        let tree = symbol("a").pow(2) * value;
        assert!(tree.eval(&[("a", 1.0)]).is_err(), "{tree}");

        let error = refusal(Model::from_potential(tree).parameters(["a"]));
        assert_eq!(error.kind(), ErrorKind::Input, "{error}");
    }
}

/// What a user might write: an evaluator of their own.
fn interpret(expr: &Expr, x: f64) -> f64 {
    expr.fold(|part, operands: Vec<f64>| match part.node() {
        Node::Number(number) => number.to_f64(),
        Node::Symbol(_) => x,
        Node::Constant(Constant::Pi) => std::f64::consts::PI,
        Node::Sum(_) => operands.iter().sum(),
        Node::Product(_) => operands.iter().product(),
        Node::Power(_) => operands[0].powf(operands[1]),
        Node::Call(Func::Log, _) => operands[0].ln(),
        Node::Call(Func::If(Comparison::Less), _) if operands[0] < operands[1] => operands[2],
        Node::Call(Func::If(Comparison::Less), _) => operands[3],
        other => panic!("not expected: {other:?}"),
    })
}

#[test]
fn a_user_can_interpret_a_tree() {
    let tree = parsed("if(x < 1, pi/x, log(x)^2 - 3/4)");
    for x in [0.5, 3.0] {
        assert_close(interpret(&tree, x), tree.eval(&[("x", x)]).unwrap());
    }

    let (expected, _) = shared_in_doubles(-0.25);
    assert_close(interpret(&shared(symbol("x")), -0.25), expected);
}

#[test]
fn substitution_is_simultaneous() {
    let swapped = parsed("x^2 + y").replace_all([("x", parsed("y + 1")), ("y", symbol("x"))]);
    assert_eq!(swapped, parsed("(y + 1)^2 + x"));

    // The sum folds into its first term, which must not then be replaced again.
    let folded = parsed("x + y").replace_all([("x", symbol("y")), ("y", 0.into())]);
    assert_eq!(folded, symbol("y"));
}

#[test]
fn any_function_can_be_called_by_name() {
    let x = symbol("x");
    for (name, arguments, text) in [
        ("digamma", vec![x.clone()], "digamma(x)"),
        ("ln", vec![x.clone()], "log(x)"),
        ("max", vec![x.clone(), 1.into()], "max(x, 1)"),
        (
            "beta_inc",
            vec![2.into(), 0.5.into(), x.clone()],
            "beta_inc(2, 1/2, x)",
        ),
    ] {
        assert_eq!(Expr::function(name, arguments).unwrap(), parsed(text));
    }

    for (name, arguments, message) in [
        ("lgama", vec![x.clone()], "unknown function `lgama`"),
        ("log", vec![], "`log` takes 1 argument, not 0"),
        (
            "polygamma",
            vec![x.clone(), x.clone()],
            "the order of `polygamma`",
        ),
    ] {
        let error = Expr::function(name, arguments).unwrap_err();
        assert!(error.message().contains(message), "{error}");
    }
}

#[test]
fn a_shared_tree_is_handled_part_by_part() {
    let tree = shared(symbol("x"));
    let copy = shared(symbol("x"));

    assert_eq!(tree, copy);
    assert_ne!(tree, shared(symbol("y")));
    assert_eq!(HashSet::from([tree.clone(), copy]).len(), 1);
    assert!(tree.mentions("x") && !tree.mentions("y"));
    assert_eq!(tree.length(), u32::MAX as usize);
    assert_eq!(tree.replace_all([("x", symbol("y"))]), shared(symbol("y")));

    let json = serde_json::to_string(&tree).unwrap();
    assert!(json.starts_with("\"let(") && json.len() < 50_000);
    assert_eq!(serde_json::from_str::<Expr>(&json).unwrap(), tree);

    // Exactly, this number would have 2⁶⁰ digits.
    let (expected, _) = shared_in_doubles(-0.5);
    assert_close(tree.eval(&[("x", -0.5)]).unwrap(), expected);
    assert_close(tree.replace_all([("x", -0.5)]).eval(&[]).unwrap(), expected);
}

#[test]
fn doubling_a_sum_or_squaring_a_product_does_not_fill_the_memory() {
    let doubled = iterated(symbol("x"), 60, |x| x + x);
    assert_eq!(doubled.eval(&[("x", 1.0)]), Ok(2f64.powi(60)));

    let squared = iterated(symbol("x"), 60, |x| x * x);
    assert_eq!((1 / &squared).eval(&[("x", -1.0)]), Ok(1.0));
    assert_eq!(-(-&squared), squared);
    assert_eq!(parsed(&squared.to_string()).eval(&[("x", -1.0)]), Ok(1.0));
}

#[test]
fn a_long_sum_can_be_built_term_by_term() {
    let x = symbol("x");
    let mut total = Expr::from(0);
    for k in 1..=3000 {
        total -= k * &x;
    }

    assert_eq!(total.eval(&[("x", 2.0)]), Ok(-3000.0 * 3001.0));
    assert_eq!(
        parsed(&total.to_string()).eval(&[("x", 2.0)]),
        Ok(-3000.0 * 3001.0)
    );
}

#[test]
fn a_deep_tree_is_handled_or_refused() {
    let tree = deep();

    assert!(tree == deep());
    assert!(tree != tree.replace_all([("x", symbol("y"))]));
    assert_eq!(tree.symbols().len(), 1);
    assert_eq!(tree.length(), 100_001);
    assert!(!tree.mentions("y"));

    let refusals = [
        tree.to_string().parse::<Expr>().unwrap_err(),
        tree.greater_than(0).holds(&[("x", 1.0)]).unwrap_err(),
        refusal(Model::from_potential(&tree).parameters(["x"])),
        refusal(
            Model::from_potential("x^2")
                .parameters(["x"])
                .constraints([tree.at_most(1)]),
        ),
    ];
    for error in refusals {
        assert_eq!(error.kind(), ErrorKind::Limit);
        assert!(
            error.message().contains("500 levels"),
            "{}",
            error.message()
        );
    }
}

#[test]
fn a_tree_of_any_depth_within_the_limit_prints_and_parses_back() {
    let steps: [fn(&Expr) -> Expr; 3] = [
        Expr::sin,
        |inner| symbol("t1").pow(inner),
        |inner| symbol("y").pow(-inner - 1),
    ];
    for step in steps {
        for count in [30, 98, 99, 100, 160] {
            let tree = iterated(symbol("x"), count, step);
            assert_eq!(parsed(&tree.to_string()), tree);
        }
    }
}

#[test]
fn let_names_a_part_for_the_rest_of_its_brackets() {
    for (text, meaning) in [
        ("let(u = x + 1, v = u^2, u*v)", "(x + 1)*(x + 1)^2"),
        ("let(x = x + 1, x^2) + x", "(x + 1)^2 + x"),
        ("sum(i in 1..2, let(i = i*y, i^2))", "y^2 + (2*y)^2"),
        ("let(i = 5, sum(i in 1..2, i*y) + i)", "y + 2*y + 5"),
        ("let + 1", "let + 1"),
    ] {
        assert_eq!(parsed(text), parsed(meaning), "{text}");
    }

    for text in ["let(u = 1)", "let(u = x, u')", "let(u = x, u", "let()"] {
        let error = text.parse::<Expr>().unwrap_err();
        assert!(error.location().is_some(), "{text}");
    }
}

#[test]
fn text_that_copies_a_long_sum_many_times_meets_a_limit() {
    for text in [
        "let(u = sum(k in 1..1000, x^k), sum(i in 1..9999, sum(j in 1..1000, u)))",
        "let(u = prod(k in 1..9999, x + k), sum(i in 1..9999, sum(j in 2..9999, j*u)))",
    ] {
        assert_eq!(text.parse::<Expr>().unwrap_err().kind(), ErrorKind::Limit);
    }
}

#[test]
fn a_condition_is_decided_exactly_or_refused() {
    let holds = |text: &str, x: f64| text.parse::<Condition>().unwrap().holds(&[("x", x)]);

    assert_eq!(holds("x >= 0.1", 0.1), Ok(true));
    assert_eq!(holds("x > 0.1", 0.1), Ok(false));
    assert_eq!(holds("sqrt(x)^2 = x", 2.0), Ok(true));
    assert_eq!(holds("1 + exp(-x) > 1", 300.0), Ok(true));

    assert_eq!(
        holds("log(x) < 0", -1.0).unwrap_err().kind(),
        ErrorKind::NotComputed
    );
    assert_eq!(
        holds("x*log(x) <= 0", 0.0).unwrap_err().kind(),
        ErrorKind::NotComputed
    );
    assert_eq!(holds("x < y", 1.0).unwrap_err().kind(), ErrorKind::Input);
    assert_eq!(
        holds("x < 1", f64::NAN).unwrap_err().kind(),
        ErrorKind::Input
    );
}

#[test]
fn a_condition_is_saved_as_its_text() {
    let condition = symbol("e").at_most(symbol("p'") / 2);
    let json = serde_json::to_string(&condition).unwrap();

    assert_eq!(json, "\"e <= p'/2\"");
    assert_eq!(serde_json::from_str::<Condition>(&json).unwrap(), condition);
}

#[test]
fn a_shared_tree_is_differentiated_simplified_and_typeset() {
    let (value, slope) = shared_in_doubles(-0.25);
    let tree = shared(symbol("x"));
    let at = [("x", -0.25)];

    assert_close(tree.derivative("x").unwrap().eval(&at).unwrap(), slope);
    assert_close(tree.simplify().eval(&at).unwrap(), value);
    assert!(tree.to_latex().len() < 200_000);
}

#[test]
fn an_index_means_the_same_in_a_name_as_in_text() {
    let tree: Expr = "a[2]*a2*b[1]'".parse().unwrap();
    assert_eq!(
        Expr::symbol("a[2]") * Expr::symbol("a2") * Expr::symbol("b[1]'"),
        tree
    );
    assert!(tree.mentions("a[2]") && !tree.mentions("a[1]"));

    let slope = tree.derivative("a[2]").unwrap().replace_all([("b[1]'", 5)]);
    assert_eq!(slope.eval(&[("a[2]", 3.0)]), Ok(30.0));
}

#[test]
fn not_equal_is_never_read_as_a_factorial() {
    for text in ["x != 1", "x!=1"] {
        assert!(
            text.parse::<Condition>()
                .unwrap_err()
                .message()
                .contains("!=")
        );
    }
    for text in ["x! = 6", "x!==6"] {
        assert_eq!(
            text.parse::<Condition>().unwrap().holds(&[("x", 3.0)]),
            Ok(true)
        );
    }
}

#[test]
fn a_value_filled_in_at_one_point_has_its_neighbours_slope() {
    let slope = |text: &str, x: f64| {
        let derivative = text.parse::<Expr>().unwrap().derivative("x").unwrap();
        derivative.eval(&[("x", x), ("k", 0.0)]).unwrap()
    };
    assert_close(slope("if(x == 0, 1, (exp(x) - 1)/x)", 0.0), 0.5);
    assert_close(slope("if(k == 0, 3*x, x)", 1.0), 3.0);
    assert_close(slope("if(max(x, 0) == 0, 3*x, x)", -1.0), 3.0);
}

#[test]
fn a_symbol_that_would_be_misread_is_not_stored() {
    for name in ["x+y", "2", ""] {
        assert!(
            serde_json::to_string(&(3 * Expr::symbol(name).pow(2))).is_err(),
            "{name}"
        );
    }
    assert_eq!(
        serde_json::to_string(&Expr::symbol("σ'")).unwrap(),
        "\"σ'\""
    );
}
