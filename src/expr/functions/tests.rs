//! Every record's claims, checked against its values.
//!
//! Both routes of differentiation read the same records, so the differences here are their one independent check.

use std::cmp::Ordering;

use super::*;
use crate::expr::{Name, rational};
use crate::real::{Big, Field};
use crate::tape::Tape;

const BITS: usize = 160;
/// The step of a central difference. Its truncation error is about its square, 2⁻⁹⁶, and its rounding error less.
const STEP: f64 = 1.0 / (1u64 << 48) as f64;
/// log₂ of the relative error allowed to a central difference.
const LOG2_TOLERANCE: f64 = -75.0;

/// Last arguments in eighths, rising. They fall on both sides of 0 and ±1, and in the asymptotic range, but on no
/// pole or kink.
const PLACES: [i64; 11] = [-163, -19, -5, -1, 1, 3, 5, 13, 19, 59, 1603];
/// Orders and shapes in thirds. The first two are whole.
const SHAPES: [i64; 4] = [3, 6, 1, 8];

/// Their derivatives differ from those of their values, by definition.
const MARKERS: [Func; 3] = [Func::Frozen, Func::Estimate, Func::Vanishing];

fn functions() -> impl Iterator<Item = Func> {
    let choices = [Comparison::Less, Comparison::AtLeast].map(Func::If);
    Func::all().into_iter().chain(choices)
}

/// Lists of arguments, in runs whose last argument rises while the others stay the same.
fn runs(function: Func) -> Vec<Vec<Vec<Expr>>> {
    let arguments = |first: usize, place: i64| {
        let shapes = SHAPES.iter().cycle().skip(first).take(function.arity() - 1);
        shapes
            .map(|thirds| rational(*thirds, 3))
            .chain([rational(place, 8)])
            .map(Expr::number)
            .collect()
    };
    let count = if function.arity() == 1 {
        1
    } else {
        SHAPES.len()
    };
    (0..count)
        .map(|first| PLACES.map(|place| arguments(first, place)).into())
        .collect()
}

fn evaluate(expr: &Expr, names: &[Name], inputs: &[Big]) -> Big {
    Tape::compile(std::slice::from_ref(expr), names)
        .eval(inputs)
        .swap_remove(0)
}

fn constant(expr: &Expr) -> Big {
    evaluate(expr, &[], &[])
}

fn value(function: Func, arguments: &[Expr]) -> Big {
    constant(&Expr::call(function, arguments))
}

/// Runs `check` on each function's calls that have a value, and returns how many there were.
fn for_each_value(function: Func, mut check: impl FnMut(&[Expr], Big)) -> usize {
    Big::with_bits(BITS, || {
        let mut count = 0;
        for arguments in runs(function).concat() {
            let found = value(function, &arguments);
            if found.is_valid() {
                check(&arguments, found);
                count += 1;
            }
        }
        count
    })
}

#[track_caller]
fn assert_close(found: &Big, expected: &Big, call: &Expr) {
    let gap = found.clone() - expected;
    let allowed = expected.log2_size().max(0.0) + LOG2_TOLERANCE;
    assert!(
        gap.is_valid() && gap.log2_bound() < allowed,
        "{call}: {} against {}",
        found.mid(),
        expected.mid()
    );
}

/// At a negative x, a power and I have no value beside a whole exponent or order. And log I is differentiated through
/// the logarithm of the next order.
fn needs_positive_argument(function: Func, position: usize) -> bool {
    match function {
        Func::Power | Func::LogBesselI => true,
        Func::BesselI | Func::ScaledBesselI => position == 0,
        _ => false,
    }
}

#[test]
fn every_derivative_matches_central_differences() {
    let mut unavailable = Vec::new();
    for function in functions().filter(|function| !MARKERS.contains(function)) {
        let names: Vec<Name> = (0..function.arity())
            .map(|index| format!("a{index}").into())
            .collect();
        let symbols: Vec<Expr> = names.iter().map(|name| Expr::symbol(name)).collect();
        let call = Expr::call(function, symbols);

        for (index, name) in names.iter().enumerate() {
            let Ok(derivative) = call.derivative(name) else {
                unavailable.push(format!("{}/{index}", function.name()));
                continue;
            };
            let compared = for_each_value(function, |arguments, _| {
                let centre: Vec<Big> = arguments.iter().map(constant).collect();
                if needs_positive_argument(function, index) && centre[centre.len() - 1].mid() < 0.0
                {
                    return;
                }

                let at = |step: f64| {
                    let mut inputs = centre.clone();
                    inputs[index] = inputs[index].clone() + step;
                    evaluate(&call, &names, &inputs)
                };
                let difference = (at(STEP) - at(-STEP)) / (2.0 * STEP);

                let found = evaluate(&derivative, &names, &centre);
                assert_close(&found, &difference, &Expr::call(function, arguments));
            });
            assert!(compared >= 3, "{function:?} had too few values");
        }
    }

    assert_eq!(
        unavailable.join(" "),
        "polygamma/0 integral/0 zeta_derivative/0 polygamma_rest/0"
    );
}

#[test]
fn markers_have_the_derivatives_that_define_them() {
    let slopes = MARKERS.map(|marker| marker.derivative(&[Expr::symbol("x")]));
    assert_eq!(slopes, [0, 0, 1].map(Expr::from));
}

fn is_met(Requirement { need, value }: &Requirement) -> bool {
    let value = constant(value);
    match need {
        Need::NonZero => value.sign().is_some_and(Ordering::is_ne),
        Need::Positive => value.sign().is_some_and(Ordering::is_gt),
        Need::NonNegative => value.sign().is_some_and(Ordering::is_ge),
        Need::OffPoles => value.integer().is_none_or(|whole| whole > 0),
    }
}

#[test]
fn a_function_has_values_exactly_on_its_domain() {
    // An order of differentiation is whole, and ζ is not evaluated far to the left.
    let is_served = |function: Func, arguments: &[Expr]| match function {
        Func::Integral => false,
        Func::Polygamma | Func::PolygammaRest => arguments[0].as_integer().is_some(),
        Func::Zeta | Func::ZetaDerivative => {
            let is_whole = arguments.len() == 1 || arguments[0].as_integer().is_some();
            is_whole && constant(&arguments[arguments.len() - 1]).mid() > -20.0
        }
        _ => true,
    };
    for function in functions() {
        for arguments in runs(function).concat() {
            if is_served(function, &arguments) {
                assert_eq!(
                    value(function, &arguments).is_valid(),
                    function.domain(&arguments).iter().all(is_met),
                    "{function:?} of {arguments:?}"
                );
            }
        }
    }
}

#[test]
fn values_keep_to_the_range_and_the_parity() {
    for function in functions() {
        let behaviour = &function.record().behaviour;
        for_each_value(function, |arguments, found| {
            let call = Expr::call(function, arguments);
            assert!(behaviour.range.contains(&found.mid()), "{call}");
            assert!(
                behaviour.zeros == Zeros::Unknown || found.sign().is_some_and(Ordering::is_ne),
                "{call}"
            );

            let mirrored = || value(function, &[-&arguments[0]]);
            match behaviour.parity {
                Parity::Even => assert_close(&mirrored(), &found, &call),
                Parity::Odd => assert_close(&-mirrored(), &found, &call),
                Parity::Unknown => {}
            }
        });
    }
}

#[test]
fn the_value_at_zero_is_as_claimed() {
    for function in functions() {
        let mut arguments = vec![Expr::from(2); function.arity() - 1];
        arguments.push(0.into());
        let at_zero = value(function, &arguments);

        match function.record().behaviour.zeros {
            Zeros::OnlyAtZero => assert!(at_zero.is_zero(), "{function:?}"),
            Zeros::Nowhere => assert!(!at_zero.is_zero(), "{function:?}"),
            Zeros::Unknown => {}
        }
    }
}

#[test]
fn a_monotone_function_never_turns_back() {
    for function in functions() {
        let backwards = match function.record().behaviour.trend {
            Trend::Increasing => Ordering::Less,
            Trend::Decreasing => Ordering::Greater,
            Trend::Unknown => continue,
        };
        for run in runs(function) {
            let values = run.iter().map(|arguments| value(function, arguments));
            let values: Vec<Big> = values.filter(Big::is_valid).collect();
            for pair in values.windows(2) {
                let rise = pair[1].clone() - &pair[0];
                assert_ne!(rise.sign(), Some(backwards), "{function:?}");
            }
        }
    }
}

#[test]
fn an_inverse_undoes_its_function() {
    for function in functions() {
        let Some(inverse) = function.record().behaviour.inverse else {
            continue;
        };
        assert_eq!(inverse.record().behaviour.inverse, Some(function));

        let x = Expr::fraction(5, 8);
        let there_and_back = x.apply(function).apply(inverse);
        assert_close(&constant(&there_and_back), &constant(&x), &there_and_back);
    }
}

#[test]
fn a_logarithm_gives_back_the_value() {
    for function in functions() {
        for_each_value(function, |arguments, found| {
            let x = &arguments[0];
            let again = match function.record().logarithm {
                Logarithm::OfValue => return,
                // The logarithm is of use only where the function is positive.
                Logarithm::Function(_) if found.mid_sign().is_lt() => return,
                Logarithm::Function(logarithm) => Expr::call(logarithm, arguments).exp(),
                Logarithm::Argument => x.exp(),
                Logarithm::Signed { magnitude, sign } => sign(x) * x.apply(magnitude).exp(),
                Logarithm::OfDefinition => function.definition(arguments).unwrap(),
                Logarithm::OfExponentials(formula) => formula(x),
                Logarithm::Split(split) => match split(arguments) {
                    Some(parts) => parts.factor * parts.log_scale.exp(),
                    None => return,
                },
            };
            assert_close(&constant(&again), &found, &again);
        });
    }
}

#[test]
fn what_code_is_rewritten_to_has_the_same_value() {
    for function in functions() {
        for_each_value(function, |arguments, found| {
            let again = match function.record().code {
                Code::Rewritten(formula) => formula(arguments),
                Code::Definition => function.definition(arguments).unwrap(),
                _ => return,
            };
            assert_close(&constant(&again), &found, &again);
        });
    }
}

#[test]
fn every_function_that_can_be_typed_has_its_name_its_latex_and_its_code() {
    let mut settings = Vec::new();
    for function in Func::all().into_iter().filter(|own| own.is_typed()) {
        let arguments = [5.into(), 2.into(), 3.into(), Expr::symbol("x")];
        let arguments = &arguments[arguments.len() - function.arity()..];
        let call = Expr::call(function, arguments);
        assert_eq!(Expr::function(function.name(), arguments), Ok(call.clone()));

        let latex = call.to_latex();
        assert!(latex.contains('x') && !settings.contains(&latex), "{latex}");
        assert_eq!(latex.matches('{').count(), latex.matches('}').count());
        settings.push(latex);

        let has_code = !matches!(function.record().code, Code::Unavailable);
        assert_eq!(has_code, function != Func::Integral, "{function:?}");
    }
}
