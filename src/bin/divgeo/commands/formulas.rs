//! The commands that derive formulas.

use divgeo::{Checks, Format, Function, Obstacle, Table};

use super::written;
use crate::arguments::{Check, Export, Tensors};
use crate::output::{Output, Stop};

fn is_for_programs(format: Format) -> bool {
    matches!(format, Format::Json | Format::Csv)
}

pub fn table(
    Tensors { selection, model }: &Tensors,
    format: Format,
    out: &Output<'_>,
) -> Result<String, Stop> {
    let formulas = selection.alpha.formulas(&model.load()?);
    let table = if selection.show.is_empty() && !is_for_programs(format) {
        formulas.default_table()?
    } else {
        formulas.table(&selection.quantities(&formulas))?
    };

    if is_for_programs(format) {
        note_missing_entries(&table, out);
    }
    Ok(table.render(format))
}

/// An empty cell or a `null` is easily overlooked.
fn note_missing_entries(table: &Table, out: &Output<'_>) {
    for reason in [Obstacle::NotFound, Obstacle::Limit, Obstacle::Diverges] {
        if table.missing.iter().any(|entry| entry.reason == reason) {
            let mend = if reason == Obstacle::Diverges {
                ""
            } else {
                "; `divgeo eval` gives their values"
            };
            out.note(format_args!(
                "some entries have no formula ({}){mend}",
                reason.text()
            ));
        }
    }
}

pub fn derive(Tensors { selection, model }: &Tensors, format: Format) -> Result<String, Stop> {
    let formulas = selection.alpha.formulas(&model.load()?);
    let derivation = if selection.show.is_empty() && !is_for_programs(format) {
        formulas.default_derivation()?
    } else {
        formulas.derivation(&selection.quantities(&formulas))?
    };
    written(derivation.render(format))
}

pub fn check(
    Check {
        claim,
        alpha,
        model,
    }: &Check,
) -> Result<Checks, Stop> {
    let claims: Vec<&str> = claim.iter().map(String::as_str).collect();
    Ok(alpha.formulas(&model.load()?).check(&claims)?)
}

pub fn export(
    Export {
        to,
        show,
        alpha,
        design,
        model,
    }: &Export,
) -> Result<String, Stop> {
    let model = model.load()?;
    let data = design.read(&model)?;
    let formulas = alpha.formulas(&model);
    let functions = if show.is_empty() {
        formulas
            .default_quantities()
            .into_iter()
            .map(Function::from)
            .collect()
    } else {
        show.clone()
    };
    Ok(match &data {
        Some(data) => formulas.export_with_data(data, *to, &functions)?,
        None => formulas.export(*to, &functions)?,
    })
}
