//! The atlas in Markdown: a page for each model, and an index.

use std::path::Path;

use divgeo::{Catalogue, Expr, Format, Quantity, Table};

use crate::Entry;

/// Past this many characters, the index sends the reader to the page for a formula.
const LONGEST_IN_INDEX: usize = 44;

const INDEX_HEAD: &str = "\
# Atlas

The geometry of each catalogue model, derived from its file and verified numerically. See the [conventions](../conventions.md).

```sh
cargo run --release --example atlas            # writes these pages
cargo run --release --example atlas -- --pdf   # writes target/atlas/atlas.pdf, with pdflatex
```

\"Formulas\" is for g, Γ, Γ̃ and T: they are closed forms, or use named integrals or sums. The curvature is Levi-Civita's. The bias is
n times the first-order bias of each maximum-likelihood estimate. [SciPy's names](#scipys-families) are listed below.

| Model | Parameters | Formulas | Scalar curvature | Bias |
|---|---|---|---|---|
";

const CENSUS_HEAD: &str = "
## SciPy's families

The families of scipy.stats 1.17, with their arguments in each model's names. `divgeo table scipy.NAME` finds any of them.

| In SciPy | Model | Case |
|---|---|---|
";

const LEFT_OUT_HEAD: &str = "
These have no model.

| In SciPy | Reason |
|---|---|
";

pub fn write(entries: &[Entry], catalogue: &Catalogue, folder: &Path) -> std::io::Result<()> {
    for entry in entries {
        std::fs::write(folder.join(format!("{}.md", entry.name)), page(entry))?;
    }

    let rows: String = entries.iter().map(index_row).collect();
    let index = format!("{INDEX_HEAD}{rows}{}", census(catalogue));
    std::fs::write(folder.join("README.md"), index)
}

/// The model's table, with SciPy's calls under its title.
pub fn page(entry: &Entry) -> String {
    let table = entry.table.render(Format::Markdown);
    let (title, rest) = table.split_once('\n').unwrap_or((&table, ""));

    let calls = entry.in_scipy.iter();
    let calls: String = calls
        .map(|call| format!("\nIn SciPy: `{call}`\n"))
        .collect();
    format!("{title}\n{calls}{rest}")
}

pub fn index_row(entry: &Entry) -> String {
    let Entry { name, table, .. } = entry;
    let parameters = table.parameters.join(", ");
    let kind = kind_of_formulas(table, &Quantity::DEFAULT);
    let curvature = index_cell(table, Quantity::ScalarCurvature);
    let bias = index_cell(table, Quantity::Bias);
    format!("| [{name}]({name}.md) | {parameters} | {kind} | {curvature} | {bias} |\n")
}

fn kind_of_formulas(table: &Table, quantities: &[Quantity]) -> &'static str {
    let mut missing = table.missing.iter();
    let has_open_entry = |quantity: &Quantity| table.quantities[quantity].entries().contains(&None);

    if missing.any(|entry| quantities.contains(&entry.quantity)) {
        "incomplete"
    } else if quantities.iter().any(has_open_entry) {
        "integrals or sums"
    } else {
        "closed"
    }
}

fn index_cell(table: &Table, quantity: Quantity) -> String {
    let Some(tensor) = table.quantities.get(&quantity) else {
        return String::new();
    };
    if table.missing.iter().any(|entry| entry.quantity == quantity) {
        return "numeric".into();
    }

    let written_out = |entry: &Option<Expr>| entry.as_ref().map(Expr::to_string);
    let formulas: Option<Vec<String>> = tensor.entries().iter().map(written_out).collect();
    match formulas.map(|formulas| formulas.join(", ")) {
        Some(text) if text.len() <= LONGEST_IN_INDEX => format!("`{text}`"),
        _ => "on its page".into(),
    }
}

/// The end of the index, which goes by SciPy's names.
pub fn census(catalogue: &Catalogue) -> String {
    let mut text = String::from(CENSUS_HEAD);
    for (name, family) in catalogue.scipy() {
        let model = &family.model;
        let case = family.case();
        text += &format!(
            "| `{name}({})` | [{model}]({model}.md) | {case} |\n",
            family.arguments
        );
    }

    text += LEFT_OUT_HEAD;
    for (name, reason) in catalogue.left_out() {
        text += &format!("| `{name}` | {reason} |\n");
    }
    text
}
