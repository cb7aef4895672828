//! Progress and cancellation of searches and plots.

use std::sync::{Arc, Mutex};

use crate::common::assert_close;
use crate::model;
use divgeo::{Budget, ErrorKind, Method, Progress, Stage};

/// A budget that keeps its reports, and cancels itself at the first that shows any progress.
fn impatient_budget() -> (Budget, Arc<Mutex<Vec<Progress>>>) {
    let reports = Arc::new(Mutex::new(Vec::new()));
    let kept = reports.clone();
    let budget = Budget::new();
    let canceller = budget.canceller();
    let budget = budget.on_progress(move |progress| {
        if matches!(progress.stage, Stage::Searching | Stage::Evaluating) && progress.done > 0 {
            kept.lock().unwrap().push(progress);
            canceller.cancel();
        }
    });
    (budget, reports)
}

#[test]
fn a_search_reports_progress_and_stops_when_cancelled() {
    let gamma = model("gamma");
    let from = gamma.at(&[2.0, 1.0]).unwrap();
    let to = gamma.at(&[3.0, 0.9]).unwrap();
    let numeric = from.clone().method(Method::Numeric);

    let (budget, reports) = impatient_budget();
    let refusal = budget.run(|| numeric.distance(&to)).unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::Cancelled);
    let stages: Vec<Stage> = reports
        .lock()
        .unwrap()
        .iter()
        .map(|report| report.stage)
        .collect();
    assert_eq!(stages, [Stage::Searching]);

    let refusal = Budget::new()
        .effort(1e-3)
        .run(|| numeric.distance(&to))
        .unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::NotComputed);

    // Neither has left anything behind.
    assert_close(
        numeric.distance(&to).unwrap(),
        from.distance(&to).unwrap(),
        1e-8,
    );
}

#[test]
fn a_plot_reports_progress_and_stops_when_cancelled() {
    let (budget, reports) = impatient_budget();
    let refusal = budget
        .run(|| model("normal").plot().curvature())
        .unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::Cancelled);

    let reports = reports.lock().unwrap();
    assert_eq!(reports.len(), 1);
    assert!(reports[0].stage == Stage::Evaluating && reports[0].total > 1000);
}
