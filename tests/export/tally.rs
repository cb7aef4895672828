//! What a run found, and the tables that it prints.

use std::collections::BTreeMap;
use std::fmt::Write;

use crate::points::Region;
use crate::verdict::Verdict;

/// So many of the functions that are most often NaN are listed.
const WORST: usize = 25;

#[derive(Clone, Copy, Default)]
pub struct Counts {
    /// Points of the twelve decades at which the truth is a set of doubles, and those of them that got NaN.
    pub promised: usize,
    pub refused: usize,
    /// Other points that got the right values, and that got NaN.
    pub others_right: usize,
    pub others_nan: usize,
    pub unjudged: usize,
    pub wrong: usize,
}

impl Counts {
    pub fn share_of_nan(&self) -> f64 {
        self.refused as f64 / self.promised.max(1) as f64
    }

    pub fn share_unjudged(&self) -> f64 {
        let judged = self.promised + self.others_right + self.others_nan + self.wrong;
        self.unjudged as f64 / (judged + self.unjudged).max(1) as f64
    }

    fn add(&mut self, other: &Self) {
        self.promised += other.promised;
        self.refused += other.refused;
        self.others_right += other.others_right;
        self.others_nan += other.others_nan;
        self.unjudged += other.unjudged;
        self.wrong += other.wrong;
    }
}

/// The results of one function of one model, called in one way.
#[derive(Default)]
pub struct Outcome {
    pub model: String,
    pub function: String,
    /// The language, and the way of calling.
    pub caller: String,
    /// The command that writes its code.
    pub command: String,
    pub counts: Counts,
    /// What fails the test.
    pub faults: Vec<String>,
    /// The points that got NaN, which is allowed if they are few.
    pub refusals: Vec<String>,
}

impl Outcome {
    pub fn record(&mut self, verdict: Verdict, region: Region, point: impl Fn() -> String) {
        let counts = &mut self.counts;
        match verdict {
            Verdict::Right if region == Region::Far => counts.others_right += 1,
            Verdict::Right => counts.promised += 1,
            Verdict::Excused | Verdict::Undefined => counts.others_nan += 1,
            Verdict::Unjudged => counts.unjudged += 1,
            Verdict::Refused => {
                counts.promised += 1;
                counts.refused += 1;
                if region == Region::Wide {
                    self.refusals.push(point());
                } else {
                    self.faults.push(format!("NaN at {} ({region:?})", point()));
                }
            }
            Verdict::Wrong(how) => {
                counts.wrong += 1;
                let fault = format!("WRONG at {} ({region:?}): {how}", point());
                self.faults.insert(0, fault);
            }
        }
    }
}

#[derive(Default)]
pub struct Tally {
    pub outcomes: Vec<Outcome>,
}

impl Tally {
    pub fn total(&self) -> Counts {
        let mut total = Counts::default();
        for outcome in &self.outcomes {
            total.add(&outcome.counts);
        }
        total
    }

    /// Markdown, with a row for each value of `key`.
    pub fn table(&self, title: &str, key: fn(&Outcome) -> &str) -> String {
        let mut rows: BTreeMap<&str, Counts> = BTreeMap::new();
        for outcome in &self.outcomes {
            rows.entry(key(outcome)).or_default().add(&outcome.counts);
        }

        let mut text = format!(
            "| {title} | Points in range | NaN | Share | Others right | Others NaN | Unjudged | Wrong |\n{}|\n",
            "|---".repeat(8)
        );
        for (name, counts) in rows.into_iter().chain([("All", self.total())]) {
            let Counts {
                promised,
                refused,
                others_right,
                others_nan,
                unjudged,
                wrong,
            } = counts;
            let share = 100.0 * counts.share_of_nan();
            writeln!(
                text,
                "| {name} | {promised} | {refused} | {share:.2}% | {others_right} | {others_nan} | {unjudged} | {wrong} |"
            )
            .unwrap();
        }
        text
    }

    /// The functions that most often gave NaN in the twelve decades, each with some of the points.
    pub fn worst(&self) -> String {
        let mut refusing: Vec<&Outcome> = self.outcomes.iter().collect();
        refusing.retain(|own| !own.refusals.is_empty());
        refusing.sort_by_key(|own| {
            (
                std::cmp::Reverse(own.refusals.len()),
                &own.model,
                &own.function,
            )
        });
        refusing.dedup_by_key(|own| (&own.model, &own.function));

        let line = |own: &&Outcome| {
            let examples = own.refusals[..own.refusals.len().min(2)].join(" and ");
            format!(
                "{} {} ({}): NaN at {} of {}, as at {examples}\n",
                own.model, own.function, own.caller, own.counts.refused, own.counts.promised
            )
        };
        refusing.iter().take(WORST).map(line).collect()
    }

    /// The first `most` faults of each function, under the command that writes it.
    pub fn faults(&self, most: usize) -> String {
        let mut text = String::new();
        for outcome in self.outcomes.iter().filter(|own| !own.faults.is_empty()) {
            let Outcome {
                command,
                caller,
                faults,
                ..
            } = outcome;
            writeln!(text, "{command}  # {caller}: {}", faults.len()).unwrap();
            for fault in faults.iter().take(most) {
                writeln!(text, "    {fault}").unwrap();
            }
        }
        text
    }
}
