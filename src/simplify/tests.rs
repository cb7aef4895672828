use std::cell::Cell;
use std::cmp::Ordering;

use proptest::test_runner::TestRunner;

use super::Simplifier;
use super::built_in::FOR_USERS;
use super::check::check;
use super::check::value::{Evaluation, Failure};
use super::proof::{Hidden, Prove, Prover, domain};
use crate::algebra::Algebra;
use crate::expr::{Condition, Expr, Name, Requirement, rational};
use crate::real::{Big, Real};
use crate::testing::expressions::{expression, seeded};

#[test]
fn every_built_in_rule_passes_the_check() {
    for rule in FOR_USERS.iter() {
        assert_eq!(check(rule), Ok(()), "{}", rule.name);
    }
}

fn proves(facts: &[&str], goal: &str) -> bool {
    let read = |text: &str| domain::of_condition(&text.parse::<Condition>().unwrap());
    let facts: Vec<Requirement> = facts.iter().flat_map(|text| read(text)).collect();
    let prover = Prover::new(&facts.iter().collect::<Vec<_>>(), Hidden::Jumps);
    read(goal).iter().all(|goal| prover.proves(goal))
}

#[test]
fn true_conditions_are_proved() {
    assert!(proves(&[], "x^2 >= 0"));
    assert!(proves(&[], "exp(x) + y^2 > 0"));
    assert!(proves(&["x >= 0"], "x + exp(y) > 0"));
    assert!(proves(&["x >= y", "y > 0"], "x > 0"));
    assert!(proves(&["x*y > 0", "y > 0"], "x > 0"));
    assert!(proves(&["p > 0", "p < 1"], "p*(1 - p) > 0"));
    assert!(proves(&["n == 2"], "2*n == 4"));
}

#[test]
fn a_condition_that_fails_at_one_point_is_not_proved() {
    assert!(!proves(&[], "x^2 > 0"));
    assert!(!proves(&[], "1 - cos(x) > 0"));
    assert!(!proves(&[], "sign(x^2) >= 1"));
    assert!(!proves(&[], "x^y >= 0"));
    assert!(!proves(&["x >= 0"], "x > 0"));
    assert!(!proves(&["x >= 0", "y >= 0"], "x + y > 0"));
    assert!(!proves(&["x^2*y >= 0"], "y >= 0"));
    assert!(!proves(&["x >= 0", "x*y >= 0"], "y >= 0"));
}

/// Whether the two were compared at a point, given in tenths. It panics if `after` differs, or is undefined there.
fn compare(before: &Expr, after: &Expr, tenths: [i64; 3]) -> bool {
    let names = ["a", "b", "p"].map(Name::from);
    let point = tenths.map(|tenths| rational(tenths, 10));

    Big::with_bits(128, || {
        let mut evaluation = Evaluation::at(&names, &point);
        let Ok(expected) = evaluation.value(before) else {
            return false;
        };
        let found = match evaluation.value(after) {
            Ok(found) => found,
            Err(Failure::Unresolved) => return false,
            Err(Failure::Undefined) => panic!("{before} became {after}, undefined at {point:?}"),
        };

        let gap = expected.ball - found.ball;
        let differs = gap.sign().is_some_and(Ordering::is_ne);
        assert!(!differs, "{before} became {after}, wrong at {point:?}");
        gap.log2_radius() < -40.0
    })
}

/// Simplifies random trees, and gives how many were changed and then compared at one of `points` at least.
fn count_faithful(cases: u32, points: &[[i64; 3]], simplify: impl Fn(&Expr) -> Expr) -> u32 {
    let compared = Cell::new(0);
    let test = |text: String| {
        if let Ok(before) = text.parse::<Expr>() {
            let after = simplify(&before);
            assert!(
                after.length() <= before.length(),
                "{before} grew to {after}"
            );

            if after != before {
                let is_compared = |point: &&[i64; 3]| compare(&before, &after, **point);
                let count = points.iter().filter(is_compared).count();
                compared.set(compared.get() + u32::from(count > 0));
            }
        }
        Ok(())
    };

    let trees = expression(&["a", "b", "p"], 4);
    TestRunner::new(seeded(cases)).run(&trees, test).unwrap();
    compared.get()
}

#[test]
fn a_derivation_keeps_values_at_ordinary_points() {
    let simplify = |tree: &Expr| {
        let algebra = Algebra::new(200_000);
        for fact in ["a", "p", "1 - p"] {
            algebra.assume(algebra.import(&fact.parse().unwrap()));
        }
        algebra.simplify(tree)
    };

    let compared = count_faithful(1500, &[[7, -13, 3], [24, 6, 8]], simplify);
    assert!(compared >= 40, "only {compared} were compared");
}

#[test]
fn a_derivation_does_not_use_in_one_branch_what_holds_in_the_other() {
    let before: Expr = "if(b > 0, exp(log(b)), log(b^2)/2)".parse().unwrap();
    let after = Algebra::new(200_000).simplify(&before);
    assert_eq!(after.to_string(), "if(b > 0, b, log(b^2)/2)");
}

#[test]
fn a_simplifier_keeps_values_at_zeros_and_poles_too() {
    let simplifier = Simplifier::new().assume("a >= 0").unwrap();
    let simplifier = simplifier.assume("p > 0").unwrap();
    let points = [
        [7, -13, 3],
        [24, 6, 18],
        [0, 0, 10],
        [0, -10, 5],
        [10, 10, 10],
        [10, 0, 20],
        [20, -20, 20],
        [30, -10, 30],
    ];

    let compared = count_faithful(1500, &points, |tree| simplifier.simplify(tree));
    assert!(compared >= 200, "only {compared} were compared");
}
