//! Wherever its checks hold, a formula in plain doubles must agree with raised precision.

use super::*;
use crate::export::routine::TOLERANCE;
use crate::expr::{Func, Node};
use crate::numeric::Random;
use crate::real::{Ball, Big, Real};
use crate::tape::Tape;

/// `a` is positive, `p` lies between 0 and 1, and `x` is a datum of either sign.
const NAMES: [&str; 3] = ["a", "p", "x"];

fn checked(formula: &Expr, scale: i32, bounds: Bounds) -> Option<Checked> {
    let algebra = Algebra::new(100_000);
    for positive in ["a", "p", "1 - p"] {
        algebra.assume(algebra.import(&positive.parse().unwrap()));
    }
    let argument = |name: &str, kind, interval| Argument {
        name: name.into(),
        kind,
        interval,
    };
    let each = [
        argument("a", ArgumentKind::Parameter, [0.0, f64::INFINITY]),
        argument("p", ArgumentKind::Parameter, [0.0, 1.0]),
        argument(
            "x",
            ArgumentKind::Variable,
            [f64::NEG_INFINITY, f64::INFINITY],
        ),
    ];

    let entry = Entry {
        recipe: formula.clone().into(),
        demand: Demand::Within(scale.into()),
    };
    let arguments = Arguments {
        algebra: &algebra,
        each: &each,
        least_scale: f64::NEG_INFINITY,
    };
    check(&[entry], bounds, &arguments, &Meter::new(100_000))
}

/// `expr` as exported code computes it.
fn in_doubles(expr: &Expr, point: [f64; 3]) -> f64 {
    expr.fold(|part, values: Vec<f64>| match part.node() {
        Node::Binder(..) => f64::NAN,
        Node::Number(number) => Ball::rational(number.rational()).mid(),
        Node::Constant(constant) => constant.value::<Ball>().mid(),
        Node::Symbol(name) => point[NAMES.iter().position(|own| *own == &**name).unwrap()],
        Node::Sum(_) => values.iter().sum(),
        Node::Product(_) => values.iter().product(),
        Node::Power(_) => values[0].powf(values[1]),
        Node::Call(Func::If(comparison), _) => {
            let order = values[0].partial_cmp(&values[1]);
            values[if order.is_some_and(|own| comparison.holds(own)) {
                2
            } else {
                3
            }]
        }
        Node::Call(Func::Max, _) => values[0].max(values[1]),
        Node::Call(Func::Min, _) => values[0].min(values[1]),
        Node::Call(function, _) => {
            let x = values[0];
            match function {
                Func::Grouped => x,
                Func::Abs => x.abs(),
                Func::Sign if x == 0.0 => 0.0,
                Func::Sign => x.signum(),
                Func::Exp => x.exp(),
                Func::Expm1 => x.exp_m1(),
                Func::Log => x.ln(),
                Func::Log1p => x.ln_1p(),
                Func::Sin => x.sin(),
                Func::Cos => x.cos(),
                Func::Sinh => x.sinh(),
                Func::Cosh => x.cosh(),
                Func::Tanh => x.tanh(),
                Func::Atan => x.atan(),
                Func::Asin => x.asin(),
                Func::Acos => x.acos(),
                other => panic!("{other:?} is not in these tests"),
            }
        }
    })
}

/// The value, if the checks hold.
fn run(form: &Checked, point: [f64; 3]) -> Option<f64> {
    let holds = |check: &Condition| {
        let order = in_doubles(&check.left, point).partial_cmp(&in_doubles(&check.right, point));
        order.is_some_and(|own| check.comparison.holds(own))
    };
    let is_accepted = form.checks.iter().all(holds);
    is_accepted.then(|| in_doubles(&form.values[0], point))
}

fn value_of(text: &str, point: [f64; 3]) -> Option<f64> {
    run(
        &checked(&text.parse().unwrap(), 0, Bounds::Tight).unwrap(),
        point,
    )
}

#[test]
fn what_cannot_cancel_is_checked_only_for_its_range() {
    let form = checked(
        &"(a + 1)/(a^2*p*(1 - p))".parse().unwrap(),
        0,
        Bounds::Tight,
    )
    .unwrap();
    let is_on_an_argument =
        |check: &Condition| check.left.as_symbol().is_some() && check.right.as_number().is_some();
    assert!(
        form.checks.iter().all(is_on_an_argument),
        "{:?}",
        form.checks
    );
}

#[test]
fn cancellation_is_refused_only_where_it_passes_the_promise() {
    let formula = "(exp(a) - 1 - a)/a^2";
    assert!(value_of(formula, [0.01, 0.5, 0.0]).is_some());
    assert_eq!(value_of(formula, [1e-4, 0.5, 0.0]), None);
}

#[test]
fn overflow_and_underflow_on_the_way_are_refused() {
    assert_eq!(value_of("x/a^2", [1e200, 0.5, 1e300]), None);
    assert_eq!(value_of("x/a^2", [1e-160, 0.5, 1e-20]), None);
    assert_eq!(value_of("exp(-a)*x^3", [740.0, 0.5, 1e20]), None);
}

#[test]
fn a_high_power_of_what_cancels_may_underflow() {
    let form = checked(&"(a - p/3)^14".parse().unwrap(), 0, Bounds::Tight).unwrap();
    assert_eq!(run(&form, [1.001e-20, 3e-20, 0.0]), None);
}

#[test]
fn a_negative_factor_does_not_reverse_a_check() {
    let value = value_of("sqrt((p - 1)*(a/3 - x))", [3.0, 0.75, 5.0]);
    assert_eq!(value, Some(1.0));
}

#[test]
fn an_underflow_beside_something_larger_is_harmless() {
    assert_eq!(value_of("1/(1 + a*exp(-a))", [1e6, 0.5, 0.0]), Some(1.0));
}

#[test]
fn an_exact_zero_is_no_underflow() {
    assert_eq!(value_of("(x - p)/a^2", [3.0, 0.5, 0.5]), Some(0.0));
}

#[test]
fn a_constant_that_rounds_to_a_short_number_is_not_exact() {
    assert_eq!(value_of("x - (1 + exp(-50))", [1.0, 0.5, 1.0]), None);
}

#[test]
fn a_branch_that_is_not_taken_needs_no_checks() {
    let formula = "if(x > 0, log(x)/x, a)";
    assert_eq!(value_of(formula, [3.0, 0.5, -1.0]), Some(3.0));
    assert_eq!(value_of(formula, [3.0, 0.5, 1e-300]), None);
}

fn random_formula(random: &mut Random, depth: usize) -> Expr {
    use Func::{Abs, Acos, Asin, Atan, Cos, Cosh, Exp, Expm1, Log, Log1p, Sign, Sin, Sinh, Tanh};
    const FUNCTIONS: [Func; 14] = [
        Abs, Acos, Asin, Atan, Cos, Cosh, Exp, Expm1, Log, Log1p, Sign, Sin, Sinh, Tanh,
    ];
    const LEAVES: [&str; 9] = ["a", "a", "p", "p", "x", "x", "1", "2", "1/3"];
    const EXPONENTS: [&str; 6] = ["2", "3", "-2", "1/2", "-3/2", "1/3"];

    if depth == 0 {
        return LEAVES[random.index(LEAVES.len())].parse().unwrap();
    }
    let mut operand = || {
        let below = depth - 1 - random.index(depth).min(random.index(2));
        random_formula(random, below)
    };
    let [left, right] = [operand(), operand()];

    match random.index(12) {
        0 | 1 => left + right,
        2 | 3 => left - right,
        4 => left * right,
        5 => left / right,
        6 => left.pow(
            EXPONENTS[random.index(EXPONENTS.len())]
                .parse::<Expr>()
                .unwrap(),
        ),
        7 => left.apply(Abs).pow(right),
        8 if random.index(2) == 0 => Expr::call(Func::Max, [left, right]),
        8 => left.less_than(1).if_else(&right, &left),
        _ => left.apply(FUNCTIONS[random.index(FUNCTIONS.len())]),
    }
}

fn random_point(random: &mut Random) -> [f64; 3] {
    let decades = [1.0, 8.0, 40.0, 320.0][random.index(4)];
    let mut size = || 10f64.powf(random.between(-decades, decades.min(308.0)));
    let [a, odds, x] = [size(), size(), size()];

    let p = (odds / (1.0 + odds)).min(1f64.next_down());
    let x = match random.index(4) {
        0 => -x,
        1 => a * (1.0 + x.min(1.0)),
        _ => x,
    };
    [a, p, x]
}

#[test]
fn whatever_is_accepted_is_right() {
    const FORMULAS: usize = 400;
    const POINTS: usize = 16;

    let mut random = Random::new(7);
    let mut compared = 0;
    for _ in 0..FORMULAS {
        let formula = random_formula(&mut random, 4);
        let scale = random.index(2) as i32;
        let bounds = [Bounds::Tight, Bounds::Coarse][random.index(2)];
        let Some(form) = checked(&formula, scale, bounds) else {
            continue;
        };
        let tape = Tape::compile(std::slice::from_ref(&formula), &NAMES.map(Name::from));

        for _ in 0..POINTS {
            let point = random_point(&mut random);
            let Some(value) = run(&form, point).filter(|own| !own.is_nan()) else {
                continue;
            };
            Big::with_bits(320, || {
                let truth = tape.eval(&point.map(Big::exact)).swap_remove(0);
                let log2_size = truth.log2_size().max(f64::from(scale).log2());
                if !truth.is_valid() || truth.log2_radius() > log2_size - 40.0 {
                    return;
                }

                let error = truth.clone() - Big::exact(value);
                let is_right =
                    error.is_valid() && error.log2_size() <= log2_size + TOLERANCE.log2();
                assert!(
                    is_right,
                    "{formula} at {point:?} is {:e}, not {value:e}",
                    truth.mid()
                );
                compared += 1;
            });
        }
    }
    assert!(
        compared > FORMULAS * POINTS / 4,
        "only {compared} were compared"
    );
}
