//! Stray quotes. One that opens a cell swallows the separators and line ends up to the next quote, or to the end of the
//! file. That is valid CSV, so it is told from a long note by what it swallowed.

use std::borrow::Cow;

use csv::ByteRecord;

use super::cell::{is_number, is_value};
use super::layout::Layout;
use crate::error::{Error, Result};

/// The error for a quote on `line`, which says what it has `swallowed`.
pub(super) fn stray_quote(line: u64, swallowed: &str) -> Error {
    Error::input(format!(
        "line {line} has a stray quote, which runs on over {swallowed}"
    ))
    .with_hint("remove it, or double it inside a quoted cell")
}

/// The cells of each line that a record covers, had no quote run past the end of a line.
fn lines<'a>(cells: &'a [Cow<'a, str>], separator: char) -> Vec<Vec<&'a str>> {
    let mut lines = Vec::new();
    let mut current = Vec::new();

    for cell in cells {
        if !cell.contains('\n') {
            current.push(&**cell);
            continue;
        }
        for (index, piece) in cell.split('\n').enumerate() {
            if index > 0 {
                lines.push(std::mem::take(&mut current));
            }
            current.extend(piece.split(separator));
        }
    }

    lines.push(current);
    lines
}

/// Whether each needed column has a number, or the mark of a missing one.
fn is_row(cells: &[&str], layout: &Layout) -> bool {
    let has_value = |column: &usize| {
        let cell = cells.get(*column);
        cell.is_some_and(|cell| is_value(cell.trim().trim_matches('"')))
    };
    let is_blank = cells.iter().all(|cell| cell.trim().is_empty());

    !is_blank && layout.columns.iter().all(has_value)
}

/// Refuses a record in which a quote has swallowed rows. The record ends on `last_line`.
pub(super) fn check_line_ends(record: &ByteRecord, last_line: u64, layout: &Layout) -> Result<()> {
    if !record.as_slice().contains(&b'\n') {
        return Ok(());
    }

    let cells: Vec<Cow<'_, str>> = record.iter().map(String::from_utf8_lossy).collect();
    let lines = lines(&cells, layout.separator.into());
    let rows = lines.iter().filter(|line| is_row(line, layout)).count();

    // A quote that is never closed takes the file's last line end with it.
    let is_open = cells.last().is_some_and(|cell| cell.ends_with('\n'));
    let covered = lines.len() - usize::from(is_open);
    let first_line = (last_line + 1).saturating_sub(covered as u64).max(1);

    // A heading may span lines, unless one reads as a row. So may a note, unless two do.
    let is_stray = if first_line <= layout.header_line {
        lines[1..].iter().any(|line| is_row(line, layout))
    } else {
        rows > 1 || record.len() != layout.width
    };
    if is_stray {
        Err(stray_quote(first_line, "the rows after it"))
    } else {
        Ok(())
    }
}

/// Refuses a short row in which a quote has swallowed separators, and so moved the needed cells.
pub(super) fn check_separators(record: &ByteRecord, line: u64, layout: &Layout) -> Result<()> {
    if record.len() >= layout.width {
        return Ok(());
    }

    let needed = layout.columns.iter().max().map_or(0, |last| last + 1);
    let is_merged = |cell: &[u8]| {
        cell.contains(&layout.separator) && !is_number(&String::from_utf8_lossy(cell))
    };
    if record.iter().take(needed).any(is_merged) {
        Err(stray_quote(line, "the cells after it"))
    } else {
        Ok(())
    }
}

/// The first line that opens a quoted cell and does not close it.
pub(super) fn first_unbalanced(text: &[u8], separators: &[u8]) -> Option<u64> {
    let is_unbalanced = |line: &[u8]| {
        let opens = line
            .split(|byte| separators.contains(byte))
            .any(|cell| cell.starts_with(b"\""));
        opens && line.iter().filter(|byte| **byte == b'"').count() % 2 == 1
    };
    text.split(|byte| *byte == b'\n')
        .position(is_unbalanced)
        .map(|index| index as u64 + 1)
}
