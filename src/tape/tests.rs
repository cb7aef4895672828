use std::cell::{Cell, RefCell};
use std::sync::Arc;

use super::dual::{HyperJet, Steps, seeded};
use super::*;
use crate::budget::{self, Budget};
use crate::error::{Error, ErrorKind, Result};
use crate::expr::{Expr, Name};
use crate::real::{Ball, Big, Field, Real};

thread_local! {
    static SPOILT_ORDER: Cell<Option<usize>> = const { Cell::new(None) };
}

/// Runs `work` with a differentiator whose derivatives of one order are all a thousandth too large.
pub(crate) fn with_spoilt_derivatives<T>(order: usize, work: impl FnOnce() -> T) -> T {
    SPOILT_ORDER.set(Some(order));
    let result = work();
    SPOILT_ORDER.set(None);
    result
}

/// What the differentiator gives for a derivative of this order.
pub(super) fn spoilt(derivative: Wire, order: usize) -> Wire {
    if SPOILT_ORDER.get() == Some(order) {
        derivative.ratio(1001, 1000) * derivative
    } else {
        derivative
    }
}

fn names() -> [Name; 2] {
    ["x", "y"].map(Name::from)
}

fn parse(text: &str) -> [Expr; 1] {
    [text.parse().unwrap()]
}

fn tape(text: &str) -> Tape {
    Tape::compile(&parse(text), &names())
}

/// The tape of one derivative of a formula in x and y.
fn derivative(text: &str, inputs: &[usize]) -> Result<Tape> {
    let graph = Graph::new();
    let mut differentiator =
        Differentiator::new(&graph, &parse(text), &names(), &graph.inputs(2), 2)?;
    Ok(graph.tape(&[differentiator.derivative(0, inputs)]))
}

fn value(tape: &Tape, x: f64, y: f64) -> Ball {
    tape.eval(&[x, y].map(Ball::exact))[0]
}

#[test]
fn equal_operations_are_one_node() {
    let graph = Graph::new();
    let x = graph.input(0);
    let y = graph.input(1);
    let same = |left: Wire, right: Wire| assert_eq!(left.id, right.id);

    same(x.clone() * &y, y.clone() * &x);
    same(x.clone() + -y.clone(), x.clone() - &y);
    same(-x.clone() * -y.clone(), x.clone() * &y);
    same(-x.clone() - &y, -(y.clone() + &x));
    same(x.clone() / &x, x.ratio(1, 1));
    same(x.ratio(1, 2) + x.ratio(1, 3), x.ratio(5, 6));
    assert_ne!((x.clone() - &y).id, (y - &x).id);
}

#[test]
fn a_tape_holds_only_what_its_outputs_need() {
    assert_eq!(tape("log(exp(x)) + y - y").ops().len(), 4);
    assert_eq!(tape("x^16").ops().len(), 5);
    assert_eq!(tape("if(exp(0*y) > 0, x, y)").ops().len(), 1);
}

#[test]
fn unknown_symbols_do_not_cancel() {
    assert!(!value(&tape("a - b"), 1.0, 1.0).is_valid());
}

#[test]
fn zero_over_zero_is_undefined() {
    assert!(Expr::fraction(0, 0).eval(&[]).is_err());
    assert!(Expr::fraction(0, 0).eval_dual::<f64>(&[]).is_err());
}

#[test]
fn a_choice_too_close_to_call_covers_both_branches() {
    let choice = tape("if(exp(x) > exp(y), 1, 3)");
    assert_eq!(value(&choice, 2.0, 1.0).mid(), 1.0);
    assert!(value(&choice, 1.0, 1.0).radius() >= 2.0);
}

#[test]
fn a_runner_redoes_only_what_varies() {
    let tape = Arc::new(tape("exp(x)*lgamma(x) + y"));
    let mut runner = Runner::new(tape.clone(), &[Ball::exact(2.5)]);
    assert_eq!(runner.varying_kinds().len(), 2);

    for y in [-1.0, 7.0] {
        runner.run(&[2.5, y].map(Ball::exact));
        assert_eq!(runner.output(0).mid(), value(&tape, 2.5, y).mid());
    }
}

#[test]
fn the_differentiator_agrees_with_hyper_dual_numbers() {
    let formulas = [
        "x^3*y^2/(1 + x*y)",
        "x^y*exp(x*sin(y))",
        "lgamma(x*y)*erf(x - y)",
        "sqrt(x + y^2)*atan(x/y)*tanh(x*y)",
        "if(x < y, besseli(1, x*y), 0)*abs(x - 2*y)",
    ];
    let point = [0.75, 1.25];

    for text in formulas {
        let steps = Steps::new(&parse(text), &names()).unwrap();
        for inputs in [[0, 0, 0, 0], [0, 1, 0, 1], [1, 1, 0, 1]] {
            let jets = [0, 1].map(|axis| {
                let seeds = inputs.map(|input| f64::from(input == axis));
                HyperJet::Varying(seeded(Ball::exact(point[axis]), seeds))
            });
            let jet = &steps.eval(&jets).unwrap()[0];

            for order in 0..=4 {
                let tape = derivative(text, &inputs[..order]).unwrap();
                let gap = value(&tape, point[0], point[1]) - jet.part(&[1, 2, 3, 4][..order]);
                let agrees = gap.mid().abs() <= gap.radius() && gap.radius() < 1e-8;
                assert!(agrees, "{text} in {:?}: {gap:?}", &inputs[..order]);
            }
        }
    }
}

#[test]
fn there_is_no_derivative_at_a_kink() {
    for kinked in ["abs(x - y)", "max(x, y)"] {
        let slope = derivative(kinked, &[0]).unwrap();
        assert_eq!(value(&slope, 2.0, 1.0).mid(), 1.0);
        assert!(!value(&slope, 1.0, 1.0).is_valid());
    }
}

/// A task that needs some precision, and notes each that it is run in.
struct Demanding {
    bits: usize,
    steps: usize,
    runs: RefCell<Vec<(usize, bool)>>,
}

impl Task for Demanding {
    type Output = ();

    fn run<R: Real>(&self, is_last: bool) -> Result<()> {
        budget::spend(self.steps);
        self.runs.borrow_mut().push((R::bits(), is_last));
        if R::bits() < self.bits {
            return Err(inaccurate("it"));
        }
        Ok(())
    }
}

/// The precisions that a task is run in, and whether each was announced as the last.
fn climb(bits: usize, steps: usize) -> Vec<(usize, bool)> {
    let runs = RefCell::default();
    let task = Demanding { bits, steps, runs };
    let succeeded = escalate(&task, Ladder(&[128, 320])).is_ok();

    let runs = task.runs.into_inner();
    assert_eq!(succeeded, runs.iter().any(|(own, _)| *own >= bits));
    runs
}

#[test]
fn precision_rises_until_it_is_enough_or_too_dear() {
    assert_eq!(climb(53, 1), [(53, false)]);
    assert_eq!(climb(100, 1), [(53, false), (128, false)]);
    assert_eq!(climb(999, 1), [(53, false), (128, false), (320, true)]);

    let costly = 100_000_000;
    assert_eq!(climb(100, costly), [(53, false)]);
    let with_effort = Budget::new()
        .effort(10.0)
        .run(|| Ok::<_, Error>(climb(100, costly)));
    assert_eq!(with_effort.unwrap().len(), 2);
}

#[test]
fn a_value_is_settled_only_if_accurate_and_in_range() {
    let no_scale = f64::NEG_INFINITY;
    let settled = |mid: f64, radius: f64, log2_scale: f64| {
        settle(&Ball::new(mid, radius), log2_scale, false, "it").map_err(|error| error.kind())
    };
    assert_eq!(settled(2.0, 1e-12, no_scale), Ok(2.0));
    assert_eq!(settled(2.0, 1e-6, no_scale), Err(ErrorKind::NotComputed));
    assert_eq!(settled(1e-17, 1e-16, 0.0), Ok(0.0));
    assert_eq!(settled(1e-17, 1e-16, no_scale), Err(ErrorKind::NotComputed));
    assert_eq!(settled(f64::NAN, 0.0, 0.0), Err(ErrorKind::NotComputed));

    let huge = parse("exp(1000)")[0].eval(&[]).unwrap_err();
    assert!(
        huge.message()
            .ends_with("overflows double precision: it is about 1e434")
    );
}

#[test]
fn a_limit_is_found_only_where_every_path_agrees() {
    let at_origin = |text: &str| {
        Big::with_bits(128, || {
            let limits = limit(&tape(text), &[0.0, 0.0].map(Big::exact), 2);
            limits.map(|values| values[0].mid())
        })
    };
    assert_eq!(at_origin("(1 - cos(x - y))/(x - y)^2"), Ok(0.5));
    assert_eq!(at_origin("x/abs(x)"), Err(NoLimit::Breaks));
    assert_eq!(at_origin("x*y/(x^2 + y^2)"), Err(NoLimit::Breaks));
    assert_eq!(at_origin("1/x^2"), Err(NoLimit::Breaks));
    assert_eq!(at_origin("log(-x^2)"), Err(NoLimit::Undefined));
}

#[test]
fn typed_data_stand_for_their_decimals() {
    Big::with_bits(128, || {
        let excess = |is_typed: bool| (datum::<Big>(0.1, is_typed) * 10.0 - 1.0).sign();
        assert_eq!(excess(false), Some(std::cmp::Ordering::Greater));
        assert!(excess(true).is_none_or(std::cmp::Ordering::is_eq));
    });
    assert_eq!(
        constant_value(&parse("sqrt(2)^2 + 1e20 - 1e20")[0]),
        Ok(2.0)
    );
}
