//! Seeded models whose answers are known by construction: with several modes, transformed, and renamed.
//!
//! A refusal is counted. A wrong answer or a panic fails the test. For a long run:
//! `DIVGEO_MODELS=10000 cargo test --release --test constructed -- --nocapture`. `DIVGEO_FIRST_MODEL` gives the first
//! seed, so that with `DIVGEO_MODELS=1` it repeats one model.

mod cases;
mod draw;
mod mixture;

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use cases::{Case, Expected, Question};
use divgeo::{ErrorKind, Method, Model, Quantity};
use rayon::prelude::*;

const DEFAULT_MODELS: u64 = 48;
const TOLERANCE: f64 = 1e-9;
/// Every model is valid, so refusing most of them is a failure too.
const MAX_REFUSED_SHARE: f64 = 0.25;

enum Outcome {
    Right,
    Refused(divgeo::Error),
    Failed(String),
}

struct Trial {
    seed: u64,
    label: String,
    outcome: Outcome,
    time: Duration,
}

fn answer(case: &Case, method: Method) -> divgeo::Result<Vec<f64>> {
    let model = Model::from_toml(&case.file)?;
    let at = model.at(&case.point)?.method(method);
    let entries = |quantities: &[Quantity]| {
        let evaluation = at.evaluate(quantities)?;
        Ok(evaluation
            .quantities
            .values()
            .flat_map(|tensor| tensor.entries().to_vec())
            .collect())
    };

    match &case.question {
        Question::Metric => entries(&[Quantity::Metric]),
        Question::Tensors => entries(&[Quantity::Metric, Quantity::Gamma, Quantity::Cubic]),
        Question::Divergence { to } => Ok(vec![at.divergence(&model.at(&[*to])?)?]),
        Question::Projection { mean } => Ok(vec![at.project(&[mean])?.divergence]),
    }
}

fn judge(case: &Case, method: Method) -> Outcome {
    let is_close = |(found, expected): (&f64, &Expected)| {
        (found - expected.value).abs() <= TOLERANCE * expected.value.abs().max(expected.unit)
    };
    // The models are valid and their geometry exists, so any other kind of refusal is a false verdict.
    let is_modest = |kind: ErrorKind| matches!(kind, ErrorKind::NotComputed | ErrorKind::Limit);

    match std::panic::catch_unwind(|| answer(case, method)) {
        Ok(Ok(found))
            if found.len() == case.expected.len()
                && found.iter().zip(&case.expected).all(is_close) =>
        {
            Outcome::Right
        }
        Ok(Ok(found)) => Outcome::Failed(format!("wrong answer {found:?}")),
        Ok(Err(error)) if is_modest(error.kind()) || error.kind() == ErrorKind::Disagreement => {
            Outcome::Refused(error)
        }
        Ok(Err(error)) => Outcome::Failed(format!("false verdict: {error}")),
        Err(_) => Outcome::Failed("panic".into()),
    }
}

fn trials(seed: u64) -> Vec<Trial> {
    let case = Case::new(seed);
    let methods: &[Method] = match case.question {
        Question::Metric | Question::Tensors => &[Method::Numeric, Method::Auto],
        Question::Divergence { .. } | Question::Projection { .. } => &[Method::Auto],
    };

    let trial = |method: &Method| {
        let start = Instant::now();
        let outcome = judge(&case, *method);
        if let Outcome::Failed(fault) = &outcome {
            println!("seed {seed}, {method:?}: {fault}\n{case}\n");
        }
        Trial {
            seed,
            label: format!("{}, {method:?}", case.label()),
            outcome,
            time: start.elapsed(),
        }
    };
    methods.iter().map(trial).collect()
}

/// The kind and the words of a refusal, without its names and numbers.
fn cause(error: &divgeo::Error) -> String {
    let is_plain = |word: &&str| {
        word.chars()
            .all(|letter| letter.is_ascii_alphabetic() || ",:".contains(letter))
    };
    let words: Vec<&str> = error
        .message()
        .split_whitespace()
        .filter(is_plain)
        .collect();
    format!("{:?}: {}", error.kind(), words.join(" "))
}

fn report(trials: &[Trial]) {
    let mut by_label: BTreeMap<&str, Vec<&Trial>> = BTreeMap::new();
    let mut by_cause: BTreeMap<String, Vec<u64>> = BTreeMap::new();
    for trial in trials {
        by_label.entry(&trial.label).or_default().push(trial);
        if let Outcome::Refused(error) = &trial.outcome {
            by_cause.entry(cause(error)).or_default().push(trial.seed);
        }
    }

    for (label, own) in by_label {
        let refused = own
            .iter()
            .filter(|trial| matches!(trial.outcome, Outcome::Refused(_)))
            .count();
        let mean = own.iter().map(|trial| trial.time).sum::<Duration>() / own.len() as u32;
        println!(
            "{label}: {} asked, {refused} refused, {mean:.1?} each",
            own.len()
        );
    }
    for (cause, seeds) in by_cause {
        println!(
            "{} refused, first at seeds {:?}: {cause}",
            seeds.len(),
            &seeds[..seeds.len().min(5)]
        );
    }
    if let Some(slowest) = trials.iter().max_by_key(|trial| trial.time) {
        println!(
            "slowest: seed {}, {}, {:.1?}\n{}",
            slowest.seed,
            slowest.label,
            slowest.time,
            Case::new(slowest.seed)
        );
    }
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

#[test]
fn constructed_models_are_answered_rightly_or_refused() {
    let first = setting("DIVGEO_FIRST_MODEL", 0);
    let count = setting("DIVGEO_MODELS", DEFAULT_MODELS);
    let trials: Vec<Trial> = (first..first + count)
        .into_par_iter()
        .flat_map_iter(trials)
        .collect();
    report(&trials);

    let refused = trials
        .iter()
        .filter(|trial| matches!(trial.outcome, Outcome::Refused(_)))
        .count();
    let share = refused as f64 / trials.len() as f64;
    let failed: Vec<u64> = trials
        .iter()
        .filter(|trial| matches!(trial.outcome, Outcome::Failed(_)))
        .map(|trial| trial.seed)
        .collect();
    println!(
        "{count} models, {} questions: {} failed, {refused} refused ({:.2}%)",
        trials.len(),
        failed.len(),
        100.0 * share
    );

    assert!(failed.is_empty(), "failed at seeds {failed:?}");
    assert!(count < DEFAULT_MODELS || share <= MAX_REFUSED_SHARE);
}
