//! From cases to outcomes: each is exported, the files of a language are run together, and every result is judged.

use std::path::Path;

use divgeo::Function;
use rayon::prelude::*;

use crate::case::{Case, Trial};
use crate::points::Region;
use crate::programs::{Batch, Call, Job, Reply};
use crate::subjects::{ALPHA, antiderivative};
use crate::tally::Outcome;
use crate::targets::Target;
use crate::verdict::{OF_GRADIENT, PROMISE, judge};

/// A function of a case, as one language calls it in one way.
struct Task<'a> {
    trial: &'a Trial,
    call: Call,
    /// The places of its points among the trial's.
    indices: Vec<usize>,
}

/// One exported file, and what is asked of it.
struct File<'a> {
    case: &'a Case,
    target: &'a Target,
    source: Result<String, divgeo::Error>,
    tasks: Vec<Task<'a>>,
}

impl<'a> File<'a> {
    fn export(case: &'a Case, target: &'a Target) -> Self {
        let functions: Vec<Function> = case.trials.iter().map(|own| own.function).collect();
        let formulas = case.subject.model.formulas().alpha(ALPHA);
        let source = match &case.subject.design {
            Some(design) => {
                formulas.export_with_data(&design.data(), target.language(), &functions)
            }
            None => formulas.export(target.language(), &functions),
        };

        let mut tasks = Vec::new();
        for trial in &case.trials {
            let is_gradient =
                antiderivative(trial.function).is_some_and(|own| functions.contains(&own));
            for &call in target.calls {
                let is_wanted = |index: &usize| match call {
                    Call::Gradient => is_gradient && is_smooth_at(case, trial, *index),
                    _ => true,
                };
                let indices: Vec<usize> = (0..trial.points.len()).filter(is_wanted).collect();
                if !indices.is_empty() {
                    tasks.push(Task {
                        trial,
                        call,
                        indices,
                    });
                }
            }
        }

        Self {
            case,
            target,
            source,
            tasks,
        }
    }

    fn job(&self, file: usize, task: &Task) -> Job {
        let function = task.trial.function;
        let called = match task.call {
            Call::Gradient => antiderivative(function).unwrap(),
            _ => function,
        };
        let point = |index: &usize| task.trial.points[*index].values.clone();
        let points: Vec<Vec<f64>> = task.indices.iter().map(point).collect();
        let first_parameter = points[0].len() - self.case.parameters(&points[0]).len();

        Job {
            file,
            function: called,
            call: task.call,
            entries: self.case.entries(function),
            parameters: first_parameter..first_parameter + self.case.dimension(),
            points,
        }
    }

    fn outcome(&self, task: &Task, reply: &Reply) -> Outcome {
        let Self { case, target, .. } = self;
        let function = task.trial.function;
        let mut outcome = Outcome {
            model: case.subject.name.clone(),
            function: function.to_string(),
            caller: format!("{}, {}", target.name, task.call.name()),
            command: format!(
                "divgeo export {} --alpha {ALPHA} --to {} --show {function}",
                case.subject.arguments, target.name
            ),
            ..Outcome::default()
        };

        let tolerance = match task.call {
            Call::Gradient => OF_GRADIENT,
            _ => PROMISE,
        };
        let rows = reply.values.chunks(case.entries(function));
        for (&index, found) in task.indices.iter().zip(rows) {
            let point = &task.trial.points[index];
            let verdict = judge(case, task.trial, index, found, tolerance);
            outcome.record(verdict, point.region, || {
                let named = case.named(&point.values).into_iter();
                let pairs = named.map(|(name, value)| format!("{name}={value:?}"));
                pairs.collect::<Vec<_>>().join(",")
            });
        }
        outcome.faults.splice(..0, reply.complaint.clone());
        outcome
    }
}

/// Whether automatic differentiation must work at this point: it is no extreme one, and the gradient is finite.
///
/// The promise is of values. Right beside a removable point, log1p(ξx)/ξ keeps its digits and its derivative does not.
fn is_smooth_at(case: &Case, trial: &Trial, index: usize) -> bool {
    const BESIDE: f64 = 1e-8;

    let point = &trial.points[index];
    let is_beside_zero = point
        .values
        .iter()
        .any(|value| *value != 0.0 && value.abs() < BESIDE);
    point.region <= Region::Removable && !is_beside_zero && case.is_interior(trial, index)
}

/// Runs the `files` of one language as one program, and gives the replies to each file's tasks.
fn run(files: &[&File], folder: &Path) -> Vec<Vec<Reply>> {
    let mut batch = Batch::default();
    for file in files {
        if let Ok(source) = &file.source {
            let jobs = file
                .tasks
                .iter()
                .map(|own| file.job(batch.sources.len(), own));
            batch.jobs.extend(jobs.collect::<Vec<_>>());
            batch.sources.push(source.clone());
        }
    }

    let mut replies = batch
        .run(files[0].target, &folder.join(files[0].target.name))
        .into_iter();

    let replies_to = |file: &&File| match &file.source {
        Ok(_) => replies.by_ref().take(file.tasks.len()).collect(),
        Err(error) => vec![Reply::failure(format!("the file is refused: {error}"))],
    };
    files.iter().map(replies_to).collect()
}

/// Tests each case in the languages beside it. The programs are written under `folder`.
pub fn outcomes(cases: &[(Case, Vec<Target>)], folder: &Path) -> Vec<Outcome> {
    let exportable = cases.par_iter().filter(|(case, _)| !case.trials.is_empty());
    let files: Vec<File> = exportable
        .flat_map_iter(|(case, targets)| targets.iter().map(move |own| File::export(case, own)))
        .collect();

    let run_target = |target: Target| {
        let mut own: Vec<&File> = files.iter().collect();
        own.retain(|file| file.target.name == target.name);
        if own.is_empty() {
            return Vec::new();
        }
        let replies = run(&own, folder);
        own.into_iter().zip(replies).collect()
    };
    let targets = Target::all().into_par_iter().with_max_len(1);
    let answered: Vec<(&File, Vec<Reply>)> = targets.flat_map_iter(run_target).collect();

    // A case is judged on one thread, since its true values are found on the way.
    let judge_case = |(case, _): &(Case, _)| {
        let mut outcomes = Vec::new();
        for (file, replies) in &answered {
            if std::ptr::eq(file.case, case) {
                let pairs = file.tasks.iter().zip(replies);
                outcomes.extend(pairs.map(|(task, reply)| file.outcome(task, reply)));
            }
        }
        outcomes
    };
    cases.par_iter().flat_map_iter(judge_case).collect()
}
