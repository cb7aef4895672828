//! A table as the rows of a CSV file.

use rustc_hash::FxHashSet;

use super::{Abbreviation, Table};
use crate::expr::{Expr, Name};

/// A header, and a row for each distinct component. That has its closed form, or else its formula in named parts, and
/// rows of `where` then define the names.
pub(super) fn records(table: &Table) -> Vec<Vec<String>> {
    let mut records = vec![
        ["quantity", "indices", "formula"]
            .map(String::from)
            .to_vec(),
    ];
    // A spreadsheet would try to compute a cell that starts with a minus sign.
    let cell = |formula: &Expr| match formula.to_string() {
        text if text.starts_with('-') => format!("({text})"),
        text => text,
    };

    let mut used = Vec::new();
    for (quantity, tensor) in &table.quantities {
        for at in quantity.shape().distinct(table.parameters.len()) {
            let compact = || table.compact.quantities.get(quantity)?.get(&at).as_ref();
            let formula = tensor.get(&at).as_ref().or_else(compact);
            used.extend(formula.cloned());

            let indices: Vec<&str> = at.iter().map(|index| &*table.parameters[*index]).collect();
            records.push(vec![
                quantity.to_string(),
                indices.join(","),
                formula.map(cell).unwrap_or_default(),
            ]);
        }
    }

    let mut needed: FxHashSet<Name> = used.iter().flat_map(Expr::symbols).collect();
    let first_definition = records.len();
    for Abbreviation { name, value } in table.compact.definitions.iter().rev() {
        if needed.contains(name.as_str()) {
            needed.extend(value.symbols());
            records.push(vec!["where".into(), name.clone(), cell(value)]);
        }
    }
    records[first_definition..].reverse();
    records
}
