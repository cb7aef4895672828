//! Writes the atlas: the geometry of each catalogue model, with an index.
//!
//! With no argument it writes the [`pages`] of `docs/atlas/`, and its test checks that they are current. With `--pdf` it
//! sets the same tables as one [`book`] in `target/atlas/`, which needs pdflatex. A further argument is another folder.

mod book;
mod pages;

use std::path::{Path, PathBuf};

use divgeo::{Catalogue, Model, Quantity, Result, Table};
use rayon::prelude::*;

const PAGES_FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/atlas");
const BOOK_FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/target/atlas");

/// What the atlas has on one model.
struct Entry {
    name: &'static str,
    /// The calls that give it in SciPy.
    in_scipy: Vec<String>,
    table: Table,
}

impl Entry {
    fn derive(name: &'static str, catalogue: &Catalogue) -> Result<Self> {
        let model = Model::from_catalogue(name)?;
        let mut quantities = Quantity::DEFAULT.to_vec();
        quantities.extend([Quantity::Christoffel, Quantity::ScalarCurvature]);
        if !model.variables().is_empty() {
            quantities.push(Quantity::Bias);
        }

        let table = model.formulas().table(&quantities);
        Ok(Self {
            name,
            in_scipy: catalogue.in_scipy(name),
            table: table.map_err(|error| error.in_context(name))?,
        })
    }
}

/// The entries of `names`. One that is refused is reported and left out, so that the others can still be written.
fn entries(names: &[&'static str], catalogue: &Catalogue) -> Vec<Entry> {
    let derived = names.par_iter().map(|name| Entry::derive(name, catalogue));
    derived
        .filter_map(|entry| entry.inspect_err(|error| eprintln!("{error}")).ok())
        .collect()
}

fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1).peekable();
    let is_book = arguments.next_if_eq("--pdf").is_some();
    let usual = Path::new(if is_book { BOOK_FOLDER } else { PAGES_FOLDER });
    let folder = arguments.next().map_or(usual.into(), PathBuf::from);

    let catalogue = Catalogue::read()?;
    let names = Model::catalogue();
    let entries = entries(&names, &catalogue);

    std::fs::create_dir_all(&folder)?;
    if is_book {
        book::write(&entries, &catalogue, &folder)?;
    } else {
        pages::write(&entries, &catalogue, &folder)?;
    }

    if entries.len() < names.len() {
        return Err("some models were refused, and are not in the atlas".into());
    }
    Ok(())
}

/// To derive every page takes too long for a test, so this one takes a share of them.
#[test]
fn the_atlas_is_current() {
    const SHARE: usize = 4;
    const ADVICE: &str = "is out of date: run `cargo run --release --example atlas`";
    let stored = |name: &str| std::fs::read_to_string(format!("{PAGES_FOLDER}/{name}.md")).unwrap();

    let catalogue = Catalogue::read().unwrap();
    let names = Model::catalogue();
    let index = stored("README");
    let files = std::fs::read_dir(PAGES_FOLDER).unwrap();
    assert_eq!(files.count(), names.len() + 1, "the atlas {ADVICE}");
    assert!(
        index.ends_with(&pages::census(&catalogue)),
        "the index {ADVICE}"
    );

    let share: Vec<&str> = names.into_iter().step_by(SHARE).collect();
    let entries = entries(&share, &catalogue);
    assert_eq!(entries.len(), share.len());
    for entry in &entries {
        assert!(
            stored(entry.name) == pages::page(entry),
            "{} {ADVICE}",
            entry.name
        );
        assert!(
            index.contains(&pages::index_row(entry)),
            "the index {ADVICE}"
        );
    }
}
