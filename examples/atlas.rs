//! Writes `docs/atlas/`: one page for each catalogue model, and an index. Its test checks that they are current.

use std::path::PathBuf;

use divgeo::{Expr, Format, Model, Quantity, Result, Table};
use rayon::prelude::*;

/// A further quantity is left off a page if one of its formulas has more characters than this.
const LONGEST: usize = 450;
/// And out of the index, past this.
const LONGEST_IN_INDEX: usize = 44;

const INDEX_HEAD: &str = "# Atlas\n\nThe geometry of each catalogue model, derived from its file and verified numerically. \
    `cargo run --release --example atlas` writes these pages. See the [conventions](../conventions.md).\n\n\
    \"Closed forms\" is for g, Γ, Γ̃ and T. The curvature is Levi-Civita's. \
    The bias is n times the first-order bias of each maximum-likelihood estimate.\n\n\
    | Model | Parameters | Closed forms | Scalar curvature | Bias |\n|---|---|---|---|---|\n";

struct Page {
    file: String,
    text: String,
}

/// What the atlas has on one model.
struct Entry {
    page: Page,
    index_row: String,
}

fn folder() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("docs/atlas")
}

/// A quantity's entries as text, with `None` where there is no formula.
fn formulas(table: &Table, quantity: Quantity) -> Vec<Option<String>> {
    let entries = table
        .quantities
        .get(&quantity)
        .map_or(&[][..], |tensor| tensor.entries());
    entries
        .iter()
        .map(|entry| entry.as_ref().map(Expr::to_string))
        .collect()
}

fn index_cell(table: &Table, quantity: Quantity) -> String {
    let whole: Option<Vec<String>> = formulas(table, quantity).into_iter().collect();
    match whole.map(|formulas| formulas.join(", ")) {
        Some(text) if text.is_empty() => String::new(),
        Some(text) if text.len() <= LONGEST_IN_INDEX => format!("`{text}`"),
        Some(_) => "long".into(),
        None => "numeric".into(),
    }
}

fn index_row(name: &str, table: &Table) -> String {
    let basic: Vec<Option<String>> = Quantity::DEFAULT
        .iter()
        .flat_map(|quantity| formulas(table, *quantity))
        .collect();
    let closed = if !basic.contains(&None) {
        "all"
    } else if basic.iter().any(Option::is_some) {
        "some"
    } else {
        "none"
    };

    let parameters = table.parameters.join(", ");
    let curvature = index_cell(table, Quantity::ScalarCurvature);
    let bias = index_cell(table, Quantity::Bias);
    format!("| [{name}]({name}.md) | {parameters} | {closed} | {curvature} | {bias} |\n")
}

/// The note that takes a quantity's place on its page, if it cannot be shown there.
fn omission(name: &str, table: &Table, quantity: Quantity) -> Option<String> {
    let note = |reason: &str, command: &str| {
        format!("\n`{quantity}` {reason}: `divgeo {command} {name} --show {quantity}` gives it.\n")
    };

    let formulas = formulas(table, quantity);
    if formulas.contains(&None) {
        Some(note("lacks a formula", "eval"))
    } else if formulas.iter().flatten().any(|text| text.len() > LONGEST) {
        Some(note("is too long for this page", "table"))
    } else {
        None
    }
}

fn entry(name: &str) -> Result<Entry> {
    let model = Model::from_catalogue(name)?;
    let mut further = vec![Quantity::Christoffel, Quantity::ScalarCurvature];
    if !model.variables().is_empty() {
        further.push(Quantity::Bias);
    }

    let mut table = model
        .formulas()
        .table(&[&Quantity::DEFAULT[..], &further].concat())?;
    let index_row = index_row(name, &table);

    let mut notes = String::new();
    for quantity in further {
        if let Some(note) = omission(name, &table, quantity) {
            notes += &note;
            table.quantities.shift_remove(&quantity);
        }
    }

    let page = Page {
        file: format!("{name}.md"),
        text: table.render(Format::Markdown) + &notes,
    };
    Ok(Entry { page, index_row })
}

fn pages() -> Result<Vec<Page>> {
    let entries: Vec<Entry> = Model::catalogue()
        .into_par_iter()
        .map(entry)
        .collect::<Result<_>>()?;

    let mut index = Page {
        file: "README.md".into(),
        text: INDEX_HEAD.into(),
    };
    index
        .text
        .extend(entries.iter().map(|entry| entry.index_row.as_str()));
    Ok(entries
        .into_iter()
        .map(|entry| entry.page)
        .chain([index])
        .collect())
}

fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    std::fs::create_dir_all(folder())?;
    for page in pages()? {
        std::fs::write(folder().join(page.file), page.text)?;
    }
    Ok(())
}

#[test]
fn the_atlas_is_current() {
    let pages = pages().unwrap();
    assert_eq!(std::fs::read_dir(folder()).unwrap().count(), pages.len());

    for Page { file, text } in pages {
        let stored = std::fs::read_to_string(folder().join(&file)).unwrap();
        assert!(
            stored == text,
            "{file} is out of date: run `cargo run --release --example atlas`"
        );
    }
}
