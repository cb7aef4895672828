use std::sync::{Arc, Mutex};

use super::*;
use crate::error::{ErrorKind, Result};

#[test]
fn a_meter_lends_a_share_and_takes_it_back() {
    let meter = Meter::new(100);
    meter.within(30, || {
        meter.measure(|| spend(40));
        assert!(meter.is_spent());
    });
    assert_eq!(meter.left(), 60);
}

#[test]
fn effort_scales_limits_only_inside_a_run() {
    let limit = Budget::new()
        .effort(2.5)
        .run(|| Result::Ok(Meter::new(100).limit()));
    assert_eq!(limit, Ok(250));
    assert_eq!(Meter::new(100).limit(), 100);
}

#[test]
fn steps_on_other_threads_count_towards_the_cap() {
    let refusal = Budget::new().steps(100).run(|| {
        let inherited = Inherited::from_this_thread();
        spend(60);
        assert!(!is_stopped());
        std::thread::scope(|scope| scope.spawn(|| inherited.run(|| spend(60))).join().unwrap());
        assert!(Meter::new(1000).is_spent());
        Result::Ok(())
    });
    assert_eq!(refusal.unwrap_err().kind(), ErrorKind::Limit);
    assert!(!is_stopped());
}

#[test]
fn cancelling_stops_an_inner_budget_too() {
    let outer = Budget::new();
    let refusal = outer.run(|| {
        outer.canceller().cancel();
        Budget::new().run(|| -> Result<()> { panic!("it must not start") })
    });
    assert_eq!(refusal.unwrap_err().kind(), ErrorKind::Cancelled);
}

#[test]
fn only_the_outermost_task_reports() {
    let reports = Arc::new(Mutex::new(Vec::new()));
    let heard = reports.clone();
    let budget = Budget::new()
        .on_progress(move |progress| heard.lock().unwrap().push((progress.stage, progress.done)));
    let finished = budget.run(|| {
        let search = Task::begin(Stage::Searching, 2);
        Task::begin(Stage::Integrating, 5).advance(1);
        search.advance(3);
        Result::Ok(())
    });
    assert_eq!(finished, Ok(()));
    assert_eq!(
        *reports.lock().unwrap(),
        [(Stage::Searching, 0), (Stage::Searching, 2)]
    );
}
