//! A caller's budget: effort, a cap, cancellation and progress, on each kind of long work.

mod common;

use std::sync::{Arc, Mutex};

use common::{assert_close, refusal, run, stdout};
use divgeo::{Budget, Data, ErrorKind, Format, Method, Model, Progress, Quantity, Result, Stage};

type Work = fn(&Model) -> Result<String>;

fn model(name: &str) -> Model {
    Model::from_catalogue(name).unwrap()
}

fn many_points(model: &Model) -> Result<String> {
    let points: Vec<f64> = (0..200_000)
        .map(|index| 1.0 + f64::from(index % 97))
        .collect();
    let mut out = vec![0.0; 3 * points.len() / 2];
    model
        .kernel(&[Quantity::Metric])?
        .eval_parallel(&points, &mut out)?;
    Ok(out.iter().sum::<f64>().to_string())
}

fn fit(model: &Model) -> Result<String> {
    let data = Data::new([("x", (1..=50).map(|index| f64::from(index).sqrt()).collect())])?;
    model.fit(&data).run()?.render(Format::Json)
}

/// Each kind of long work, on a model that suits it, with a stage that it must report.
const KINDS: [(&str, Stage, Work); 9] = [
    ("weibull", Stage::Deriving, |model| {
        Ok(model.formulas().default_table()?.render(Format::Json))
    }),
    ("gumbel", Stage::Verifying, |model| {
        model.formulas().default_derivation()?.render(Format::Json)
    }),
    ("gamma", Stage::Deriving, |model| {
        model.structure()?.render(Format::Json)
    }),
    ("categorical(3)", Stage::Deriving, |model| {
        model.jeffreys()?.render(Format::Json)
    }),
    ("cauchy", Stage::Verifying, |model| {
        model.formulas().check(&[])?.render(Format::Json)
    }),
    ("skew_normal", Stage::Integrating, |model| {
        let at = model.at(&[0.0, 1.0, 3.0])?.method(Method::Numeric);
        Ok(at
            .evaluate(&[Quantity::ScalarCurvature])?
            .render(Format::Json))
    }),
    ("beta", Stage::Evaluating, many_points),
    ("gamma", Stage::Searching, |model| {
        model
            .at(&[1.0, 1.0])?
            .geodesic(&model.at(&[9.0, 0.2])?)?
            .distance()
            .render(Format::Json)
    }),
    ("weibull", Stage::Searching, fit),
];

#[test]
fn long_work_reports_its_progress() {
    for (name, stage, work) in KINDS {
        let reports: Arc<Mutex<Vec<Progress>>> = Arc::default();
        let heard = reports.clone();
        let budget =
            Budget::new().on_progress(move |progress| heard.lock().unwrap().push(progress));

        assert_eq!(budget.run(|| work(&model(name))), work(&model(name)));
        let reports = reports.lock().unwrap();
        assert!(reports.iter().all(|report| report.done <= report.total));
        assert!(
            reports.iter().any(|report| report.stage == stage),
            "{name} never reports {stage}"
        );
    }
}

#[test]
fn work_that_is_stopped_at_any_step_leaves_no_trace() {
    for (name, _, work) in KINDS {
        let expected = work(&model(name)).unwrap();

        let mut refusals = 0;
        for steps in (0..).map(|power| 4u64.pow(power)) {
            let model = model(name);
            let capped = Budget::new().steps(steps).run(|| work(&model));
            assert_eq!(
                work(&model).as_ref(),
                Ok(&expected),
                "{name} after {steps} steps"
            );

            match capped {
                Ok(result) => {
                    assert_eq!(result, expected);
                    break;
                }
                Err(error) => assert_eq!(error.kind(), ErrorKind::Limit),
            }
            refusals += 1;
        }
        assert!(refusals > 4, "{name} is hardly counted");
    }
}

#[test]
fn another_thread_can_cancel_work_under_way() {
    for (name, stage, work) in KINDS {
        let budget = Budget::new();
        let canceller = budget.canceller();
        let budget = budget.on_progress(move |progress| {
            if progress.stage == stage {
                std::thread::scope(|scope| drop(scope.spawn(|| canceller.cancel())));
            }
        });
        let outcome = budget.run(|| work(&model(name)));
        assert_eq!(
            outcome.map_err(|error| error.kind()),
            Err(ErrorKind::Cancelled),
            "{name}"
        );
    }
}

#[test]
fn a_refusal_at_low_effort_does_not_stand_at_the_usual_one() {
    let model = model("weibull");
    let curvature = || model.formulas().get(Quantity::ScalarCurvature);

    assert!(Budget::new().effort(0.001).run(curvature).is_err());
    assert_close(
        curvature().unwrap()[[]].eval(&[]).unwrap(),
        -12.0 / std::f64::consts::PI.powi(2),
        1e-12,
    );
    for effort in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        assert_eq!(
            Budget::new()
                .effort(effort)
                .run(curvature)
                .unwrap_err()
                .kind(),
            ErrorKind::Input
        );
    }
}

#[test]
fn the_command_line_takes_an_effort() {
    assert_eq!(stdout("table gamma --effort 10"), stdout("table gamma"));
    assert!(
        refusal("distance gamma --from a=1,b=1 --to a=400,b=2 --effort 0.001").contains("limit")
    );
    assert_eq!(run("table gamma --effort 0").status.code(), Some(2));
}

#[test]
fn handles_outlive_their_model_and_cross_threads() {
    let data = Data::new([("k", vec![1.0, 3.0])]).unwrap();
    let poisson = model("poisson");
    let formulas = poisson.formulas();
    let at = poisson.at(&[1.0]).unwrap();
    let geodesic = at.geodesic(&poisson.at(&[4.0]).unwrap()).unwrap();
    let plot = poisson.plot();
    let fitter = poisson.fit(&data);
    let optimiser = poisson.optimiser().data(&data);
    drop((poisson, data));

    let elsewhere = std::thread::spawn(move || -> Result<()> {
        assert_eq!(formulas.metric()?[[0, 0]].to_string(), "1/lambda");
        assert_eq!(at.metric()?[(0, 0)], 1.0);
        assert_close(geodesic.length(), 2.0, 1e-9);
        assert!(plot.jeffreys()?.contains("</svg>"));
        assert_close(fitter.run()?.estimate[0], 2.0, 1e-9);
        assert_close(optimiser.minimise_log_loss(&[1.0])?.point()[0], 2.0, 1e-7);
        Ok(())
    });
    elsewhere.join().unwrap().unwrap();
}
