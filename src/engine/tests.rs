//! An engine under a caller's budget: effort, progress and cancellation.

use std::fmt::Debug;
use std::sync::{Arc, Mutex};

use super::Engine;
use crate::budget::{Budget, Progress, Stage};
use crate::error::ErrorKind;
use crate::geometry::{Obstacle, Part, Quantity};
use crate::tape::LANES;
use crate::{Kernel, Method, Model};

/// Enough points for several blocks, and for several threads' shares.
const POINTS: usize = 10 * LANES + 1;

/// The reports of `stage` that `work` gives.
fn reports(stage: Stage, work: impl FnOnce() -> crate::Result<()>) -> Vec<Progress> {
    let reports = Arc::new(Mutex::new(Vec::new()));
    let heard = reports.clone();
    let budget = Budget::new().on_progress(move |progress| heard.lock().unwrap().push(progress));
    budget.run(work).unwrap();

    let reports = reports.lock().unwrap();
    reports
        .iter()
        .copied()
        .filter(|report| report.stage == stage)
        .collect()
}

/// A budget that is cancelled as soon as some of `stage` is done.
fn cancelled_in(stage: Stage) -> Budget {
    let budget = Budget::new();
    let canceller = budget.canceller();
    budget.on_progress(move |progress| {
        if progress.stage == stage && progress.done > 0 {
            canceller.cancel();
        }
    })
}

fn poisson_kernel(method: Method) -> Kernel {
    let model = Model::from_catalogue("poisson").unwrap();
    model
        .formulas()
        .kernel(&[Quantity::Metric], method)
        .unwrap()
}

fn derive_cubic(engine: &Engine) -> crate::Result<Arc<super::Derived>> {
    engine.derive(
        &[Part::CUBIC],
        &0.into(),
        crate::geometry::symbolic::Completion::ClosedForms,
    )
}

#[test]
fn a_derivation_reports_to_its_end_and_is_done_once() {
    let model = Model::from_catalogue("gamma").unwrap();
    let derive = || derive_cubic(model.engine()).map(drop);

    let first = reports(Stage::Deriving, derive);
    assert!(first.len() > 2 && first.is_sorted_by_key(|report| report.done));
    assert_eq!(first.last().unwrap().done, first[0].total);
    assert_eq!(reports(Stage::Deriving, derive), []);
}

#[test]
fn a_cancelled_derivation_leaves_nothing_behind() {
    let model = Model::from_catalogue("gamma").unwrap();
    let refusal = cancelled_in(Stage::Deriving).run(|| model.formulas().get(Quantity::Cubic));
    assert_eq!(refusal.unwrap_err().kind(), ErrorKind::Cancelled);

    let fresh = Model::from_catalogue("gamma").unwrap();
    assert_eq!(
        model.formulas().get(Quantity::Cubic).unwrap(),
        fresh.formulas().get(Quantity::Cubic).unwrap()
    );
}

#[test]
fn formulas_lost_to_a_low_effort_are_found_at_the_usual_one() {
    let model = Model::from_catalogue("weibull").unwrap();
    let hasty = Budget::new()
        .effort(1e-3)
        .run(|| derive_cubic(model.engine()))
        .unwrap();
    assert_eq!(hasty.entries(&[Part::CUBIC]), None);
    assert_eq!(hasty.obstacle(Part::CUBIC), Obstacle::Limit);

    let usual = derive_cubic(model.engine()).unwrap();
    assert!(usual.entries(&[Part::CUBIC]).is_some());
}

#[test]
fn a_kernel_reports_every_point_once() {
    for (method, count) in [(Method::Auto, POINTS), (Method::Numeric, 9)] {
        let kernel = poisson_kernel(method);
        let rates = vec![4.0; count];
        let mut out = vec![0.0; count];

        for eval in [Kernel::eval, Kernel::eval_parallel] {
            let heard = reports(Stage::Evaluating, || eval(&kernel, &rates, &mut out));
            let mut done: Vec<u64> = heard.iter().map(|report| report.done).collect();
            done.sort_unstable();

            assert!(done.len() > 2 && done.windows(2).all(|pair| pair[0] < pair[1]));
            assert_eq!(done.last(), Some(&(count as u64)));
        }
    }
}

#[test]
fn a_cancelled_kernel_stops_between_blocks() {
    let kernel = poisson_kernel(Method::Auto);
    let rates = vec![4.0; POINTS];
    let mut out = vec![0.0; POINTS];

    let refusal = cancelled_in(Stage::Evaluating).run(|| kernel.eval(&rates, &mut out));
    assert_eq!(refusal.unwrap_err().kind(), ErrorKind::Cancelled);
    assert_eq!(out[0], 0.25);
    assert!(out[LANES..].iter().all(|value| *value == 0.0));
}

#[test]
fn a_kernel_accepts_no_points() {
    let kernel = poisson_kernel(Method::Auto);
    assert_eq!(kernel.eval(&[], &mut []), Ok(()));
    assert_eq!(kernel.eval_parallel(&[], &mut []), Ok(()));
}

/// Asks one model under ever larger caps on its steps, until it answers. The answer must be that of a fresh model.
fn assert_survives_every_cap<T: PartialEq + Debug>(
    name: &str,
    ask: impl Fn(&Model) -> crate::Result<T>,
) {
    let expected = ask(&Model::from_catalogue(name).unwrap()).unwrap();
    let model = Model::from_catalogue(name).unwrap();

    let mut steps = 2;
    let found = loop {
        match Budget::new().steps(steps).run(|| ask(&model)) {
            Ok(found) => break found,
            Err(refusal) => assert_eq!(refusal.kind(), ErrorKind::Limit, "{name}: {refusal}"),
        }
        steps += steps / 2;
    };
    assert!(steps > 2, "{name} was never stopped");
    assert_eq!(found, expected, "{name}");
}

#[test]
fn work_may_be_stopped_anywhere_and_asked_for_again() {
    assert_survives_every_cap("weibull", |model| {
        model.formulas().get(Quantity::ScalarCurvature)
    });
    assert_survives_every_cap("gamma", |model| model.formulas().divergence_formula());
    assert_survives_every_cap("gamma", |model| model.divergence(&[2.0, 3.0], &[1.5, 1.0]));

    for (name, method) in [("gamma", Method::Auto), ("laplace", Method::Numeric)] {
        assert_survives_every_cap(name, |model| {
            model
                .at(&[2.0, 3.0])?
                .method(method)
                .get(Quantity::Christoffel)
        });
    }
}
