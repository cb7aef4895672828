//! Rows that sum up other rows, as spreadsheets add them, and that must not pass for observations.
//!
//! A label alone is not enough, since "total" can be a category or a name. It must close the file, or else the
//! row's numbers must bear it out.

use csv::ByteRecord;
use indexmap::IndexMap;

use crate::error::{Error, Result};

/// What spreadsheets and people call a total, in lower case.
#[rustfmt::skip]
const TOTALS: &[&str] = &[
    "total", "totals", "subtotal", "grandtotal", "tot", "sum", "sums", "summe", "summen", "gesamt", "gesamtsumme",
    "gesamtergebnis", "insgesamt", "zwischensumme", "totale", "totali", "totales", "totaux", "somme", "somma", "suma",
    "soma", "summa", "totaal", "eindtotaal", "totalt", "yhteensä", "razem", "celkem", "összesen", "toplam", "итого",
    "всего", "сумма", "σύνολο", "σ", "∑", "合計", "合计", "总计", "總計", "総計", "합계",
];
/// Words that may stand beside one of those in a plain label, such as "Grand total".
const QUALIFIERS: &[&str] = &[
    "grand",
    "sub",
    "sous",
    "overall",
    "general",
    "général",
    "generale",
    "geral",
    "all",
    "of",
    "column",
    "n",
];
/// Words that mark a summary only where the numbers agree.
const SUMMARIES: &[&str] = &[
    "all",
    "overall",
    "ergebnis",
    "mean",
    "average",
    "avg",
    "mittelwert",
    "moyenne",
];

/// A cell of more bytes than this is a note, and not a label.
const MAX_LABEL: usize = 48;
/// How far a total may be from the sum, relative to it, since both may have been rounded for display.
const DISPLAY_ROUNDING: f64 = 2e-3;
/// A total must sum at least this many rows, since any row may happen to equal one other.
const MIN_SUMMED_ROWS: usize = 2;
/// The most labelled rows that are remembered. A label that comes so often is a category.
const MAX_LABELLED: usize = 10_000;

/// How plainly a label names a total. The plainer is the greater.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Wording {
    /// "Total sales" or "Mean", but also "total loss".
    Suggestive,
    /// "Total:" or "Grand total".
    Plain,
}

/// A cell that may name a total.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Label<'a> {
    wording: Wording,
    text: &'a [u8],
}

fn is_among(word: &str, list: &[&str]) -> bool {
    if word.is_ascii() {
        list.iter().any(|known| known.eq_ignore_ascii_case(word))
    } else {
        list.contains(&word.to_lowercase().as_str())
    }
}

/// How plainly `cell` names a total, if it does at all.
fn wording(cell: &[u8]) -> Option<Wording> {
    let may_be_letter = |byte: &u8| !byte.is_ascii() || byte.is_ascii_alphabetic();
    if cell.len() > MAX_LABEL || !cell.iter().any(may_be_letter) {
        return None;
    }

    let text = String::from_utf8_lossy(cell);
    let words = || {
        text.split(|c: char| !c.is_alphabetic() && c != '∑')
            .filter(|word| !word.is_empty())
    };
    if !words().any(|word| is_among(word, TOTALS)) {
        return words()
            .any(|word| is_among(word, SUMMARIES))
            .then_some(Wording::Suggestive);
    }

    let is_plain = words().all(|word| is_among(word, TOTALS) || is_among(word, QUALIFIERS));
    Some(if is_plain {
        Wording::Plain
    } else {
        Wording::Suggestive
    })
}

fn refusal(line: u64, label: &[u8]) -> Error {
    let label = String::from_utf8_lossy(label);
    Error::input(format!(
        "line {line} is labelled `{}`, so it looks like a total and not an observation",
        label.trim()
    ))
    .with_hint("remove the row, or change its label")
}

/// Refuses a row that could not be read, if it is labelled as a total.
pub(super) fn check_unreadable(record: &ByteRecord, line: u64) -> Result<()> {
    let is_plain = |cell: &&[u8]| wording(cell) == Some(Wording::Plain);
    match record.iter().find(is_plain) {
        Some(label) => Err(refusal(line, label)),
        None => Ok(()),
    }
}

/// The sum of each needed column over some rows.
#[derive(Clone, Default)]
struct Sums {
    columns: Vec<f64>,
    rows: usize,
}

impl Sums {
    fn add(&mut self, values: &[f64]) {
        self.columns.resize(values.len(), 0.0);
        for (sum, value) in self.columns.iter_mut().zip(values) {
            *sum += value;
        }
        self.rows += 1;
    }

    /// Whether one of `values` is its column's sum or mean.
    fn are_summed_up_by(&self, values: &[f64]) -> bool {
        let agrees = |(sum, value): (&f64, &f64)| {
            let is_near = |summary: f64| (summary - value).abs() < DISPLAY_ROUNDING * summary.abs();
            is_near(*sum) || is_near(sum / self.rows as f64)
        };
        self.rows >= MIN_SUMMED_ROWS && self.columns.iter().zip(values).any(agrees)
    }
}

/// A row whose label may mean a total.
struct Labelled {
    line: u64,
    label: Vec<u8>,
    wording: Wording,
    values: Vec<f64>,
    /// Whether it sums up all the unlabelled rows above it, or those since the last label.
    adds_up: bool,
}

/// Watches the rows of one file.
#[derive(Default)]
pub(super) struct Totals {
    unlabelled: Sums,
    /// The unlabelled rows below the latest labelled one, which a subtotal would sum.
    since_label: Sums,
    labelled: Vec<Labelled>,
    /// How many of `labelled` have an unlabelled row after them.
    followed: usize,
}

/// The cell, outside the `needed` ones, that most plainly names a total.
fn strongest_label<'a>(record: &'a ByteRecord, needed: &[usize]) -> Option<Label<'a>> {
    let mut strongest = None;
    for (column, text) in record.iter().enumerate() {
        if !needed.contains(&column)
            && let Some(wording) = wording(text)
        {
            strongest = strongest.max(Some(Label { wording, text }));
        }
    }
    strongest
}

impl Totals {
    /// Takes note of one row. `values` are its numbers in the `needed` columns.
    pub(super) fn note(
        &mut self,
        record: &ByteRecord,
        line: u64,
        needed: &[usize],
        values: &[f64],
    ) {
        let Some(label) = strongest_label(record, needed) else {
            self.unlabelled.add(values);
            self.since_label.add(values);
            self.followed = self.labelled.len();
            return;
        };

        let section = std::mem::take(&mut self.since_label);
        let adds_up = section.are_summed_up_by(values) || self.unlabelled.are_summed_up_by(values);

        // The latest row always has a place, since it may be the last.
        self.labelled.truncate(MAX_LABELLED);
        self.followed = self.followed.min(MAX_LABELLED);
        self.labelled.push(Labelled {
            line,
            label: label.text.into(),
            wording: label.wording,
            values: values.into(),
            adds_up,
        });
    }

    /// Refuses the file, at its end, if it had a total.
    pub(super) fn finish(self) -> Result<()> {
        let mut by_label = IndexMap::<Vec<u8>, Vec<usize>>::new();
        for (index, row) in self.labelled.iter().enumerate() {
            let label = row.label.trim_ascii().to_ascii_lowercase();
            by_label.entry(label).or_default().push(index);
        }

        for indices in by_label.values() {
            if self.closes_file(indices) || self.mostly_add_up(indices) {
                let first = &self.labelled[indices[0]];
                return Err(refusal(first.line, &first.label));
            }
        }
        Ok(())
    }

    /// Whether the labelled rows with these indices are a single plain total, with no observation below it.
    fn closes_file(&self, indices: &[usize]) -> bool {
        let [only] = *indices else { return false };
        only >= self.followed && self.labelled[only].wording == Wording::Plain
    }

    /// Whether more than half of the labelled rows with these indices sum up others.
    fn mostly_add_up(&self, indices: &[usize]) -> bool {
        // A total may also stand above the rows that it sums.
        let adds_up =
            |row: &&Labelled| row.adds_up || self.unlabelled.are_summed_up_by(&row.values);
        let rows = indices.iter().map(|index| &self.labelled[*index]);
        2 * rows.filter(adds_up).count() > indices.len()
    }
}
