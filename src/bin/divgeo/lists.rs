//! Lists and numbers, as they are typed after a flag.

use divgeo::{Error, Expr};

use crate::output::Stop;

/// The entries of a list, which may be in brackets and quotes as in a file. Commas inside brackets do not count.
pub fn entries(list: &str) -> Vec<String> {
    let unbracketed = list
        .trim()
        .strip_prefix('[')
        .and_then(|rest| rest.strip_suffix(']'));

    let mut depth = 0;
    let is_separator = |c: char| {
        match c {
            '(' | '[' => depth += 1,
            ')' | ']' => depth -= 1,
            _ => {}
        }
        c == ',' && depth == 0
    };

    let pieces = unbracketed.unwrap_or(list).split(is_separator);
    pieces
        .map(unquoted)
        .filter(|entry| !entry.is_empty())
        .collect()
}

fn unquoted(text: &str) -> String {
    text.trim().trim_matches('"').into()
}

/// The entries of a flag that may be given several times.
pub fn all_entries(lists: &[String]) -> Vec<String> {
    lists.iter().flat_map(|list| entries(list)).collect()
}

pub struct Assignment {
    pub name: String,
    pub value: String,
}

pub fn assignments(flag: &str, lists: &[String]) -> Result<Vec<Assignment>, Stop> {
    let mut assignments = Vec::new();
    for entry in all_entries(lists) {
        let Some((name, value)) = entry.split_once('=') else {
            return Err(Stop::Usage(format!("--{flag} takes NAME=VALUE")));
        };
        assignments.push(Assignment {
            name: name.trim().into(),
            value: unquoted(value),
        });
    }
    Ok(assignments)
}

/// The value of a constant expression. A plain decimal is read as the double nearest to it.
pub fn constant(text: &str) -> Result<f64, Error> {
    let expr: Expr = text.parse()?;
    match text.trim().parse::<f64>() {
        Ok(value) if value.is_finite() => Ok(value),
        _ => expr.eval(&[]),
    }
}

pub fn constants(list: &str) -> Result<Vec<f64>, Error> {
    entries(list).iter().map(|entry| constant(entry)).collect()
}
