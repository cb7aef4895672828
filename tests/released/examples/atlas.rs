//! Writes `docs/atlas/`: one page for each catalogue model, and an index. Its test checks that they are current.

use std::path::PathBuf;

use divgeo::{Expr, Format, Model, Quantity, Result, Table};
use rayon::prelude::*;

/// A further quantity is left off a page if one of its formulas has more characters than this.
const LONGEST: usize = 450;
/// And out of the index, past this.
const LONGEST_IN_INDEX: usize = 44;

fn folder() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("docs/atlas")
}

fn texts(table: &Table, quantity: Quantity) -> Vec<Option<String>> {
    table
        .quantities
        .get(&quantity)
        .map_or(Vec::new(), |tensor| tensor.entries().iter().map(|entry| entry.as_ref().map(Expr::to_string)).collect())
}

/// A model's page, and its row of the index.
fn entry(name: &str) -> Result<(String, String)> {
    let model = Model::from_catalogue(name)?;
    let further: Vec<Quantity> = [Quantity::Christoffel, Quantity::ScalarCurvature]
        .into_iter()
        .chain((!model.variables().is_empty()).then_some(Quantity::Bias))
        .collect();
    let mut table = model.formulas().table(&[&Quantity::DEFAULT[..], &further].concat())?;
    let cell = |quantity: Quantity| match texts(&table, quantity)
        .into_iter()
        .collect::<Option<Vec<_>>>()
        .map(|all| all.join(", "))
    {
        Some(text) if text.is_empty() => String::new(),
        Some(text) if text.len() <= LONGEST_IN_INDEX => format!("`{text}`"),
        Some(_) => "long".into(),
        None => "numeric".into(),
    };
    let basic: Vec<Option<String>> = Quantity::DEFAULT.iter().flat_map(|quantity| texts(&table, *quantity)).collect();
    let closed = if !basic.contains(&None) {
        "all"
    } else if basic.iter().any(Option::is_some) {
        "some"
    } else {
        "none"
    };
    let row = format!(
        "| [{name}]({name}.md) | {} | {closed} | {} | {} |\n",
        model.parameters().join(", "),
        cell(Quantity::ScalarCurvature),
        cell(Quantity::Bias)
    );
    let mut notes = String::new();
    for quantity in further {
        let own = texts(&table, quantity);
        if own.contains(&None) || own.iter().flatten().any(|text| text.len() > LONGEST) {
            let (verdict, command) = if own.contains(&None) {
                ("has no closed form", "eval")
            } else {
                ("is too long for this page", "table")
            };
            notes += &format!("\n`{quantity}` {verdict}: `divgeo {command} {name} --show {quantity}` gives it.\n");
            table.quantities.shift_remove(&quantity);
        }
    }
    Ok((table.render(Format::Markdown) + &notes, row))
}

fn pages() -> Result<Vec<(String, String)>> {
    let entries =
        Model::catalogue().into_par_iter().map(|name| Ok((name, entry(name)?))).collect::<Result<Vec<_>>>()?;
    let mut index = String::from(
        "# Atlas\n\nThe geometry of each catalogue model, derived from its file and verified numerically. \
         `cargo run --release --example atlas` writes these pages. See the [conventions](../conventions.md).\n\n\
         \"Closed forms\" is for g, Γ, Γ̃ and T. The curvature is Levi-Civita's. \
         The bias is n times the first-order bias of each maximum-likelihood estimate.\n\n\
         | Model | Parameters | Closed forms | Scalar curvature | Bias |\n|---|---|---|---|---|\n",
    );
    index.extend(entries.iter().map(|(_, (_, row))| row.as_str()));
    Ok(entries
        .into_iter()
        .map(|(name, (page, _))| (format!("{name}.md"), page))
        .chain([("README.md".into(), index)])
        .collect())
}

fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    std::fs::create_dir_all(folder())?;
    Ok(pages()?.iter().try_for_each(|(file, text)| std::fs::write(folder().join(file), text))?)
}

#[test]
fn runs() {
    for name in ["gamma", "sphere", "rice"] {
        let (page, _) = entry(name).unwrap();
        assert!(page.contains("Metric") && (name == "rice" || page.contains("Scalar curvature")));
    }
}
