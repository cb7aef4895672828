//! Integrals whose values are known, and densities whose peaks are.

use std::sync::{Arc, Mutex};

use super::breakpoints::Offset;
use super::evaluator::Evaluator;
use super::failure::Failure;
use super::integrand::{MAX_TAPES, Purpose};
use super::partition::Partition;
use super::peaks::{self, Peak, Thoroughness};
use super::section::Inner;
use super::{Frame, Integrator, Problem};
use crate::budget::{Budget, Stage};
use crate::definition::Variable;
use crate::error::{Error, ErrorKind};
use crate::expr::{Expr, Func};
use crate::real::{Ball, Big, Real};
use crate::tape::Tape;

/// With so many bits, rounding is far below the error of the rules, so a radius is that error's bound.
const BITS: usize = 128;

fn parse(text: &str) -> Expr {
    text.parse().unwrap()
}

/// An end that is empty is infinite.
fn continuous(name: &str, low: &str, high: &str) -> Variable {
    Variable {
        name: name.into(),
        bounds: [low, high].map(|end| (!end.is_empty()).then(|| parse(end))),
        is_discrete: false,
    }
}

fn x_between(low: &str, high: &str) -> Vec<Variable> {
    vec![continuous("x", low, high)]
}

fn k_between(low: &str, high: &str) -> Vec<Variable> {
    vec![Variable {
        is_discrete: true,
        ..continuous("k", low, high)
    }]
}

fn plane() -> Vec<Variable> {
    vec![continuous("x", "", ""), continuous("y", "", "")]
}

/// The integral of `statistic` times `density`, with no shortcut for a normal density.
fn problem(variables: Vec<Variable>, density: &str, statistic: &str) -> Problem {
    let component = |frame: &Frame<'_>| {
        let exprs = [frame.logs[0].clone(), frame.extras[0].clone()];
        let wires = frame.graph.compile(&exprs, frame.names, frame.wires);
        let density = (wires[0].clone() + &frame.log_jacobian).apply(Func::Exp);
        Ok(vec![density * &wires[1]])
    };
    Problem {
        variables,
        names: Vec::new(),
        parameters: Vec::new(),
        densities: vec![parse(density)],
        guides: Vec::new(),
        extras: vec![parse(statistic)],
        is_polynomial: false,
        components: Box::new(component),
        natural_scales: Vec::new(),
    }
}

fn integrator(variables: Vec<Variable>, density: &str, statistic: &str) -> Integrator {
    Integrator::new(problem(variables, density, statistic)).unwrap()
}

/// Asserts that the integral's ball holds `exact`, and has a radius below 2^`log2_accuracy` of it.
#[track_caller]
fn assert_encloses<R: Real>(integrator: &Integrator, exact: &str, log2_accuracy: f64) {
    let found = integrator.integrals::<R>(&[]).unwrap().swap_remove(0);
    let expected = Tape::compile(&[parse(exact)], &[])
        .eval::<R>(&[])
        .swap_remove(0);

    let difference = found.clone() - &expected;
    assert!(difference.is_valid());
    assert!(
        difference.log2_size() <= difference.log2_radius(),
        "{exact}: the error 2^{} is above its bound 2^{}",
        difference.log2_size(),
        difference.log2_radius()
    );
    let log2_relative = found.log2_radius() - expected.log2_size();
    assert!(
        log2_relative < log2_accuracy,
        "{exact}: the bound is 2^{log2_relative}"
    );
}

/// In double precision, and in a raised one.
#[track_caller]
fn assert_integral(variables: Vec<Variable>, density: &str, statistic: &str, exact: &str) {
    let integrator = integrator(variables, density, statistic);
    assert_encloses::<Ball>(&integrator, exact, -34.0);
    Big::with_bits(BITS, || assert_encloses::<Big>(&integrator, exact, -66.0));
}

fn failure(variables: Vec<Variable>, density: &str, statistic: &str) -> Option<Failure> {
    integrator(variables, density, statistic)
        .integrals::<Ball>(&[])
        .err()
}

#[test]
fn smooth_integrals_lie_within_their_bounds() {
    assert_integral(x_between("0", "pi"), "sin(x)", "1", "2");
    assert_integral(x_between("0", ""), "exp(-x)", "x^5", "120");
    assert_integral(
        x_between("", ""),
        "exp(-x^2)",
        "cos(x)",
        "sqrt(pi)*exp(-1/4)",
    );
    assert_integral(x_between("", ""), "exp(-abs(x - 3))", "x", "6");
}

#[test]
fn singularities_at_the_ends_are_integrated() {
    assert_integral(x_between("0", "1"), "1/sqrt(x*(1 - x))", "1", "pi");
    assert_integral(x_between("0", "1"), "x^(-99/100)", "1", "100");
    assert_integral(x_between("0", "1"), "x^(-1/2)", "log(x)^2", "16");
    // The distance from this end is far below the rounding of x itself.
    assert_integral(x_between("1", "2"), "(x^2 - 1)^(-9/10)", "x", "5*3^(1/10)");
}

#[test]
fn heavy_tails_are_followed_to_infinity() {
    assert_integral(x_between("", ""), "1/(1 + x^2)", "1", "pi");
    assert_integral(x_between("1", ""), "x^(-101/100)", "1", "100");
    assert_integral(x_between("1", ""), "x^(-2)", "log(x)^3", "6");
}

#[test]
fn sums_are_short_long_or_endless() {
    assert_integral(k_between("1", "100"), "k", "k", "338350");
    assert_integral(
        k_between("1", "10^6"),
        "1/(k*(k + 1))",
        "1",
        "10^6/(10^6 + 1)",
    );
    assert_integral(k_between("0", ""), "3^k/gamma(k + 1)", "k", "3*exp(3)");
    assert_integral(k_between("1", ""), "1/k^2", "1", "pi^2/6");
    assert_integral(k_between("", ""), "2^(-abs(k))", "1", "3");
}

/// It has a width of 10⁻³ at x = 30. Its centre is the root of a quadratic, and so is no breakpoint.
const BUMP: &str = "2*x*exp(-(16*(x^2 - 900))^2)";

#[test]
fn a_narrow_bump_far_from_the_rest_is_not_missed() {
    let density = format!("exp(-x) + {BUMP}");
    let integrator = integrator(x_between("0", ""), &density, "1");
    assert_encloses::<Ball>(&integrator, "1 + sqrt(pi)/16", -28.0);
}

#[test]
fn nested_integrals_follow_a_dependent_range() {
    let triangle = vec![continuous("x", "0", ""), continuous("y", "0", "x")];
    assert_encloses::<Ball>(&integrator(triangle, "exp(-x)", "y"), "1", -30.0);
}

#[test]
fn a_divergence_is_proved_and_a_negative_density_is_found() {
    let diverges = Some(Failure::Diverges);
    assert_eq!(failure(x_between("0", "1"), "1/x", "1"), diverges);
    assert_eq!(failure(x_between("", ""), "1/(1 + x^2)", "x^2"), diverges);
    assert_eq!(failure(k_between("1", ""), "1/k", "1"), diverges);
    assert_eq!(
        failure(x_between("0", "3"), "1 - x", "1"),
        Some(Failure::Negative)
    );
}

#[test]
fn a_mass_beyond_a_double_is_given_with_its_scale() {
    let integrator = integrator(x_between("0", ""), "x^500*exp(-x)", "1");
    let integrals = integrator.scaled_integrals::<Ball>(&[]).unwrap();

    let log_factorial: f64 = (1..=500).map(|k| f64::from(k).ln()).sum();
    let found = integrals.values[0].mid().ln() + integrals.log_scale;
    assert!((found - log_factorial).abs() < 1e-9, "{found}");
}

#[test]
fn normal_variables_take_the_exact_rules() {
    let polynomial = |density: &str, statistic: &str| {
        let mut problem = problem(plane(), density, statistic);
        problem.is_polynomial = true;
        Integrator::new(problem).unwrap()
    };

    let jointly = polynomial("exp(-(x - 1)^2 - (y - 2*x)^2)", "x*y");
    assert!(jointly.is_gaussian());
    assert_encloses::<Ball>(&jointly, "3*pi", -36.0);

    let conditionally = polynomial("exp(-abs(x) - (y - x)^2)", "y^2");
    assert!(conditionally.integrand.last_precision.is_some());
    assert_encloses::<Ball>(&conditionally, "5*sqrt(pi)", -30.0);
}

/// The value of the variable at this `level`, whose breakpoints must be constants.
fn value_of(integrator: &Integrator, level: usize, inner: &Inner) -> f64 {
    let Some(offset) = inner.offset else {
        return inner.input;
    };
    let breakpoint = &integrator.integrand.layout.breakpoints[level][offset.breakpoint];
    let place = Tape::compile(std::slice::from_ref(&breakpoint.place), &[]).eval::<Ball>(&[]);
    place[0].mid() + f64::from(offset.direction) * inner.input.exp()
}

fn peaks_of(integrator: &Integrator) -> Vec<Peak> {
    let mut evaluator = Evaluator::<Ball>::new(&integrator.integrand, &[]);
    peaks::find(&mut evaluator, 1, Thoroughness::PROFILE).unwrap()
}

#[test]
fn the_search_resolves_a_narrow_bump_in_few_cells() {
    const MOST_CELLS: usize = 150;

    let integrator = integrator(x_between("0", ""), BUMP, "1");
    let mut evaluator = Evaluator::<Ball>::new(&integrator.integrand, &[]);
    let no_size = vec![f64::NEG_INFINITY];
    let mut partition =
        Partition::new(&mut evaluator, Ball::exact(0.0), no_size, 1, MOST_CELLS).unwrap();
    let spans = partition.segments[0].spans().into_iter();
    let mut cells: Vec<_> = spans
        .map(|span| partition.first_cell(0, span).unwrap())
        .collect();
    partition.locate_mass(&mut cells, 0, 0.0).unwrap();

    // The cells still tile the whole range.
    cells.sort_by(|a, b| a.span.low.total_cmp(&b.span.low));
    assert!(
        cells
            .windows(2)
            .all(|pair| pair[0].span.high == pair[1].span.low)
    );
    assert!(cells[0].span.is_ray() && cells[cells.len() - 1].span.is_ray());

    // The size is near the mass, √π/16, and all cells that may hold as much are beside the bump.
    let log2_mass = (std::f64::consts::PI.sqrt() / 16.0).log2();
    assert!(
        (partition.sizes[0] - log2_mass).abs() < 4.0,
        "{}",
        partition.sizes[0]
    );
    for cell in cells
        .iter()
        .filter(|cell| cell.masses.bounds[0] > partition.sizes[0])
    {
        assert!(
            (cell.span.middle().exp() - 30.0).abs() < 0.02,
            "{:?}",
            cell.span
        );
    }
}

#[test]
fn each_mode_is_a_peak_and_the_heaviest_comes_first() {
    // The modes are at x = 2 and x = 7, and the second is e² times as high.
    let integrator = integrator(x_between("0", ""), "exp(2*x/5 - 9*(x^2 - 9*x + 14)^2)", "1");
    let peaks = peaks_of(&integrator);

    let places: Vec<f64> = peaks
        .iter()
        .map(|peak| value_of(&integrator, 0, &peak.section.inner[0]))
        .collect();
    assert_eq!(places.len(), 2, "{places:?}");
    assert!(
        (places[0] - 7.0).abs() < 0.1 && (places[1] - 2.0).abs() < 0.1,
        "{places:?}"
    );
}

#[test]
fn a_section_passes_through_the_peak_in_every_variable() {
    let quadrant = vec![continuous("x", "0", ""), continuous("y", "0", "")];
    let integrator = integrator(quadrant, "exp(-(x^2 - 25)^2 - (y^3 - 8)^2)", "1");
    let peaks = peaks_of(&integrator);

    let inner = &peaks[0].section.inner;
    assert!((value_of(&integrator, 0, &inner[0]) - 5.0).abs() < 0.2);
    assert!((value_of(&integrator, 1, &inner[1]) - 2.0).abs() < 0.2);
}

#[test]
fn each_heavy_term_of_a_short_sum_is_a_peak_even_on_a_slope() {
    // The search ends at a sixteenth of the highest, which takes in one more term.
    let integrator = integrator(k_between("0", "3"), "10^k", "1");
    let peaks = peaks_of(&integrator);
    let terms: Vec<f64> = peaks
        .iter()
        .map(|peak| peak.section.inner[0].input)
        .collect();
    assert_eq!(terms, [3.0, 2.0]);
}

/// An integral that takes some millions of steps.
fn long_integral() -> Integrator {
    integrator(
        plane(),
        "1/(1 + x^2 + y^2 + x*y)^3",
        "cos(x/(1 + y^2 + x^2))",
    )
}

#[test]
fn a_long_integral_reports_progress_and_stops_when_cancelled() {
    let integrator = long_integral();
    let budget = Budget::new();
    let canceller = budget.canceller();
    let reports = Arc::new(Mutex::new(Vec::new()));
    let heard = reports.clone();
    let budget = budget.on_progress(move |progress| {
        heard.lock().unwrap().push(progress);
        canceller.cancel();
    });

    let mut outcome = None;
    let result = budget.run(|| {
        outcome = Big::with_bits(BITS, || integrator.integrals::<Big>(&[]).err());
        Ok::<(), Error>(())
    });

    assert_eq!(result.unwrap_err().kind(), ErrorKind::Cancelled);
    assert_eq!(outcome, Some(Failure::Exhausted));
    let reports = reports.lock().unwrap();
    assert_eq!(reports.len(), 2);
    assert!(reports[1].stage == Stage::Integrating && reports[1].done > 0);
}

#[test]
fn less_effort_gives_up_sooner() {
    let integrator = long_integral();
    let run = || Ok::<_, Error>(integrator.integrals::<Ball>(&[]).err());
    assert_eq!(
        Budget::new().effort(1e-3).run(run),
        Ok(Some(Failure::Exhausted))
    );
    assert_eq!(run(), Ok(None));
}

#[test]
fn a_tape_that_was_built_after_a_stop_is_not_kept() {
    let integrand = integrator(x_between("0", ""), "exp(-x)", "1").integrand;
    let budget = Budget::new();
    let kept = integrand.kept_tapes();

    let result = budget.run(|| {
        budget.canceller().cancel();
        assert!(integrand.tape(Purpose::Weights, &[None]).is_err());
        Ok::<(), Error>(())
    });
    assert!(result.is_err());
    assert_eq!(integrand.kept_tapes(), kept);
}

#[test]
fn the_kept_tapes_are_bounded() {
    let terms = |name: &str| {
        (1..=12)
            .map(|k| format!("({name} - {k})^2"))
            .collect::<Vec<_>>()
            .join(" + ")
    };
    let density = format!("exp(-({} + {}))", terms("x"), terms("y"));
    let integrand = integrator(plane(), &density, "1").integrand;

    let sides = |breakpoint: usize| {
        [-1, 1].map(|direction| {
            Some(Offset {
                breakpoint,
                direction,
            })
        })
    };
    let offsets: Vec<Option<Offset>> = (0..12).flat_map(sides).collect();
    assert!(offsets.len().pow(2) > MAX_TAPES);
    for x in &offsets {
        for y in &offsets {
            integrand.tape(Purpose::Deviation, &[*x, *y]).unwrap();
            assert!(integrand.kept_tapes() <= MAX_TAPES);
        }
    }
}
