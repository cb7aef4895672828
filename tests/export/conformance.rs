//! The conformance test: exported code is run, and compared with `eval`.
//!
//! By default each installed language takes a seeded share of the models and functions. These variables choose others:
//!
//! | `DIVGEO_EXPORT_…` | Meaning |
//! |---|---|
//! | `MODELS`, `FUNCTIONS`, `LANGUAGES` | Regular expressions, separated by commas, of which one must match the whole name. `.*` is everything |
//! | `FOLDER` | A folder of model files, in place of the catalogue and the typed models |
//! | `POINTS` | The points that each function gets in the twelve decades. Others are added in proportion |
//! | `SEED` | Another share, and other points |
//! | `FAULTS` | How many faults of one function are printed |
//! | `KEEP` | A folder in which the programs are written, and stay |

use std::path::PathBuf;

use divgeo::Function;
use rayon::prelude::*;
use regex::Regex;

use crate::case::{Case, Trial};
use crate::draw::Draw;
use crate::points::Region;
use crate::programs::{Batch, Call, Job, Reply};
use crate::subjects::{ALPHA, FUNCTIONS, Subject, antiderivative, subjects};
use crate::tally::{Outcome, Tally};
use crate::targets::Target;
use crate::verdict::{OF_GRADIENT, PROMISE, judge};

/// The share of points in the twelve decades that may get NaN.
const MOST_NAN: f64 = 0.01;
/// The share of all points that may lack a true value, so that a broken reference cannot pass for success.
const MOST_UNJUDGED: f64 = 0.03;

/// The models that come first in every share, for their removable points and series.
const ALWAYS: [&str; 2] = ["kumaraswamy.unconstrained", "generalised_pareto"];
/// In a share, a model has one function with its gradient, and this many others.
const OTHER_FUNCTIONS: usize = 2;
const POINTS: usize = 24;
/// The models that go into one program.
const BATCH: usize = 24;

fn setting(name: &str) -> Option<String> {
    std::env::var(format!("DIVGEO_EXPORT_{name}")).ok()
}

fn number(name: &str, default: usize) -> usize {
    setting(name).map_or(default, |text| text.parse().unwrap())
}

fn pattern(name: &str) -> Option<Regex> {
    let choices = setting(name)?.replace(',', "|");
    Some(Regex::new(&format!("^({choices})$")).unwrap())
}

/// What is to be run.
struct Selection {
    targets: Vec<Target>,
    subjects: Vec<Subject>,
    /// Whether each language takes only its share of the subjects, from the first.
    is_share: bool,
    functions: Option<Regex>,
    seed: u64,
}

impl Selection {
    fn from_environment() -> Self {
        let seed = number("SEED", 0) as u64;
        let folder = setting("FOLDER").map(PathBuf::from);
        let models = pattern("MODELS");

        let mut targets = Target::all();
        if let Some(languages) = pattern("LANGUAGES") {
            targets.retain(|target| languages.is_match(target.name));
        }
        targets.retain(Target::is_installed);

        let mut subjects = subjects(folder.as_deref());
        if let Some(models) = &models {
            subjects.retain(|subject| models.is_match(&subject.name));
        } else {
            subjects = Draw::new(seed, "models").shuffled(subjects);
            subjects.sort_by_key(|subject| !ALWAYS.contains(&subject.name.as_str()));
            subjects.truncate(targets.iter().map(|own| own.share).max().unwrap_or(0));
        }

        Self {
            targets,
            subjects,
            is_share: models.is_none(),
            functions: pattern("FUNCTIONS"),
            seed,
        }
    }

    fn case(&self, subject: &Subject) -> Case {
        let mut functions = FUNCTIONS.to_vec();
        if let Some(pattern) = &self.functions {
            functions.retain(|function| pattern.is_match(&function.to_string()));
        } else if self.is_share {
            let mut shuffled = Draw::new(self.seed, &subject.name).shuffled(functions.clone());
            let pair = |own: &Function| Some([*own, antiderivative(*own)?]);
            let pair = shuffled.iter().find_map(pair).unwrap();
            shuffled.truncate(OTHER_FUNCTIONS);
            functions.retain(|function| pair.contains(function) || shuffled.contains(function));
        }
        Case::new(
            subject.clone(),
            &functions,
            number("POINTS", POINTS),
            self.seed,
        )
    }
}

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
            source: formulas.export(target.language(), &functions),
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
fn is_smooth_at(case: &Case, trial: &Trial, index: usize) -> bool {
    trial.points[index].region <= Region::Removable && case.is_interior(trial, index)
}

/// Runs the `files` of one language as one program, and gives the replies to each file's tasks.
fn run(files: &[&File], label: &str) -> Vec<Vec<Reply>> {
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

    let temporary = tempfile::tempdir().unwrap();
    let folder = setting("KEEP").map_or(temporary.path().into(), |own| {
        PathBuf::from(own).join(label)
    });
    let mut replies = batch.run(files[0].target, &folder).into_iter();

    let replies_to = |file: &&File| match &file.source {
        Ok(_) => replies.by_ref().take(file.tasks.len()).collect(),
        Err(error) => vec![Reply::failure(format!("the file is refused: {error}"))],
    };
    files.iter().map(replies_to).collect()
}

/// Tests the subjects from the place `first`, as many as go into one program.
fn test_batch(selection: &Selection, first: usize) -> Vec<Outcome> {
    let subjects = selection.subjects[first..].par_iter().take(BATCH);
    let cases: Vec<Case> = subjects.map(|subject| selection.case(subject)).collect();

    let files_of = |(place, case)| {
        let targets = selection.targets.iter();
        let takers =
            targets.filter(move |target| !selection.is_share || first + place < target.share);
        takers.map(move |target| File::export(case, target))
    };
    let cases_to_run = cases
        .par_iter()
        .enumerate()
        .filter(|(_, case)| !case.trials.is_empty());
    let files: Vec<File> = cases_to_run.flat_map_iter(files_of).collect();

    let run_target = |target: &Target| {
        let mut own: Vec<&File> = files.iter().collect();
        own.retain(|file| file.target.name == target.name);
        if own.is_empty() {
            return Vec::new();
        }
        let replies = run(&own, &format!("{}-{first}", target.name));
        own.into_iter().zip(replies).collect()
    };
    let answered: Vec<(&File, Vec<Reply>)> = selection
        .targets
        .par_iter()
        .flat_map_iter(run_target)
        .collect();

    // A case is judged on one thread, since its true values are found on the way.
    let judge_case = |case: &Case| {
        let mut outcomes = Vec::new();
        for (file, replies) in answered
            .iter()
            .filter(|(file, _)| std::ptr::eq(file.case, case))
        {
            let pairs = file.tasks.iter().zip(replies);
            outcomes.extend(pairs.map(|(task, reply)| file.outcome(task, reply)));
        }
        outcomes
    };
    cases.par_iter().flat_map_iter(judge_case).collect()
}

#[test]
fn exported_code_is_right_or_nan() {
    let selection = Selection::from_environment();
    let count = selection.subjects.len();

    let mut tally = Tally::default();
    for first in (0..count).step_by(BATCH) {
        tally.outcomes.extend(test_batch(&selection, first));
        println!("{} of {count} models", count.min(first + BATCH));
    }

    let faults = tally.faults(number("FAULTS", 2));
    println!("\n{}", tally.table("Function", |own| &own.function));
    println!("{}", tally.table("Called from", |own| &own.caller));
    println!("{}\n{faults}", tally.worst());

    let total = tally.total();
    assert!(faults.is_empty(), "the faults are listed above");
    assert!(total.promised > 0, "nothing was run");
    assert!(total.share_of_nan() <= MOST_NAN, "too many NaN");
    assert!(
        total.share_unjudged() <= MOST_UNJUDGED,
        "too few true values"
    );
}
