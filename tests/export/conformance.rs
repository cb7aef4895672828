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

use crate::case::Case;
use crate::draw::Draw;
use crate::files::outcomes;
use crate::subjects::{FUNCTIONS, Subject, antiderivative, subjects};
use crate::tally::{Outcome, Tally};
use crate::targets::Target;

/// The share of points in the twelve decades that may get NaN.
const MOST_NAN: f64 = 0.01;
/// The share of all points that may lack a true value, so that a broken reference cannot pass for success.
const MOST_UNJUDGED: f64 = 0.03;

/// The models that come first in every share, for their removable points and series.
const ALWAYS: [&str; 2] = ["generalised_pareto", "kumaraswamy.unconstrained"];
/// In a share, a model has one function with its gradient, and this many others.
const OTHER_FUNCTIONS: usize = 2;
const POINTS: usize = 24;
/// The models that go into one program.
const BATCH: usize = 16;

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
            subjects.sort_by_key(|subject| ALWAYS.map(|name| name != subject.name));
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
        Case::sampled(
            subject.clone(),
            &functions,
            number("POINTS", POINTS),
            self.seed,
        )
    }
}

/// Tests the subjects from the place `first`, as many as go into one program.
fn test_batch(selection: &Selection, first: usize) -> Vec<Outcome> {
    let case = |(place, subject): (usize, &Subject)| {
        let mut targets = selection.targets.clone();
        targets.retain(|target| !selection.is_share || place < target.share);
        (selection.case(subject), targets)
    };
    let subjects = selection.subjects.par_iter().enumerate();
    let cases: Vec<_> = subjects.skip(first).take(BATCH).map(case).collect();

    let temporary = tempfile::tempdir().unwrap();
    let folder = setting("KEEP").map_or(temporary.path().into(), PathBuf::from);
    outcomes(&cases, &folder.join(first.to_string()))
}

#[test]
fn exported_code_is_right_or_nan() {
    let selection = Selection::from_environment();
    let count = selection.subjects.len();

    let mut tally = Tally::default();
    for first in (0..count).step_by(BATCH) {
        let batch = Tally {
            outcomes: test_batch(&selection, first),
        };
        print!("{}", batch.faults(number("FAULTS", 2)));
        tally.outcomes.extend(batch.outcomes);
        println!("{} of {count} models", count.min(first + BATCH));
    }

    println!("\n{}", tally.table("Function", |own| &own.function));
    println!("{}", tally.table("Called from", |own| &own.caller));
    println!("{}", tally.worst());

    let total = tally.total();
    assert!(tally.faults(1).is_empty(), "the faults are listed above");
    assert!(total.promised > 0, "nothing was run");
    assert!(total.share_of_nan() <= MOST_NAN, "too many NaN");
    assert!(
        total.share_unjudged() <= MOST_UNJUDGED,
        "too few true values"
    );
}
