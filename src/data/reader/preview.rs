//! The start of a file, as it reads under one separator.

use csv::ByteRecord;

use super::text::{last_line, parser};

/// The header must be among this many rows that are not blank.
const MAX_ROWS: usize = 1000;

/// A row that is not blank.
pub(super) struct Row {
    /// The line that it ends on.
    pub line: u64,
    /// Its cells, without surrounding spaces or quotes. There is at least one.
    pub cells: Vec<String>,
}

impl Row {
    /// The indices of the cells that are not empty.
    pub(super) fn filled(&self) -> Vec<usize> {
        (0..self.cells.len())
            .filter(|index| !self.cells[*index].is_empty())
            .collect()
    }
}

/// The first rows of a file, if its separator is this one.
pub(super) struct Preview {
    pub separator: u8,
    pub rows: Vec<Row>,
}

impl Preview {
    pub(super) fn new(separator: u8, start: &[u8]) -> Self {
        let mut parser = parser(separator, start);
        let mut record = ByteRecord::new();
        let mut rows = Vec::new();

        while rows.len() < MAX_ROWS && parser.read_byte_record(&mut record).unwrap_or(false) {
            let cells: Vec<String> = record.iter().map(trimmed).collect();
            if cells.iter().any(|cell| !cell.is_empty()) {
                let line = last_line(&parser);
                rows.push(Row { line, cells });
            }
        }
        Self { separator, rows }
    }

    pub(super) fn rows_below(&self, line: u64) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(move |row| row.line > line)
    }
}

/// The parser leaves the quotes on a cell that has a space before them.
fn trimmed(cell: &[u8]) -> String {
    let text = String::from_utf8_lossy(cell);
    text.trim().trim_matches('"').trim().into()
}
