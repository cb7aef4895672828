//! Searches under a caller's budget.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use divgeo::{Budget, ErrorKind, Result, Stage};

use crate::{at, column, model, sample};

/// One search of each kind.
const SEARCHES: [fn() -> Result<()>; 5] = [
    || model("weibull").fit(&lifetimes(50)).run().map(drop),
    || {
        model("weibull")
            .fit(&lifetimes(50))
            .start(&[1.0, 1.0])
            .firth()
            .run()
            .map(drop)
    },
    || {
        model("normal")
            .optimiser()
            .minimise("(mu - 3)^4 + log(sigma)^2", &[0.0, 2.0])
            .map(drop)
    },
    || at("poisson", &[3.0]).project(&["k >= 5"]).map(drop),
    || {
        at("beta", &[2.0, 3.0])
            .project_onto(&model("normal"))
            .map(drop)
    },
];

fn lifetimes(count: usize) -> divgeo::Data {
    column("x", sample(count, |share| 3.0 * (-share.ln()).sqrt()))
}

/// How many more reports of progress `search` makes, if it is cancelled at its third.
fn reports_after_cancelling(search: impl FnOnce() -> Result<()>) -> usize {
    const CANCELLED_AT: usize = 3;
    let reports = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&reports);

    let budget = Budget::new();
    let canceller = budget.canceller();
    let budget = budget.on_progress(move |progress| {
        let is_searching = progress.stage == Stage::Searching;
        if is_searching && counter.fetch_add(1, Ordering::Relaxed) + 1 == CANCELLED_AT {
            canceller.cancel();
        }
    });

    assert_eq!(budget.run(search).unwrap_err().kind(), ErrorKind::Cancelled);
    reports.load(Ordering::Relaxed) - CANCELLED_AT
}

#[test]
fn every_search_reports_progress_that_only_grows() {
    for search in SEARCHES {
        let reports = Arc::new(Mutex::new(Vec::new()));
        let log = Arc::clone(&reports);
        let budget = Budget::new().on_progress(move |progress| {
            if progress.stage == Stage::Searching {
                log.lock().unwrap().push(progress.done);
            }
        });
        budget.run(search).unwrap();

        let reports = reports.lock().unwrap();
        assert!(reports.is_sorted() && reports.last() > reports.first());
    }
}

#[test]
fn every_search_stops_within_an_evaluation_of_being_cancelled() {
    for search in SEARCHES {
        assert!(reports_after_cancelling(search) <= 2);
    }
}

#[test]
fn a_stopped_fit_on_many_rows_leaves_the_model_as_it_was() {
    let weibull = model("weibull");
    let fitter = weibull.fit(&lifetimes(20_000));
    assert!(reports_after_cancelling(|| fitter.run().map(drop)) <= 2);

    let refusal = Budget::new()
        .steps(100_000)
        .run(|| fitter.run())
        .unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::Limit);
    assert_eq!(fitter.run(), model("weibull").fit(&lifetimes(20_000)).run());
}
