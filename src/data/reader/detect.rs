//! Working out a file's layout from its first rows. What could be read in two ways is refused.

use std::cmp::Reverse;

use super::cell::{Comma, is_number, is_value};
use super::layout::{Layout, NO_SEPARATOR, SEPARATORS, suits_decimal_commas};
use super::preview::{Preview, Row};
use super::quotes;
use crate::error::{Error, Result};

/// R's row names are recognised only if all of the first rows, up to this many, seem to have one.
const ROW_NAME_ROWS: usize = 100;
/// A message about a missing header shows the widest of this many rows, and this much of it.
const SHOWN_ROWS: usize = 5;
const SHOWN_CHARACTERS: usize = 200;

/// What the start of a file shows about the rest.
pub(super) struct Detected {
    pub layout: Layout,
    pub comma: Comma,
}

/// How to read the columns `names` from a file that begins with `start`.
pub(super) fn detect(start: &[u8], names: &[&str]) -> Result<Detected> {
    let previews: Vec<Preview> = [NO_SEPARATOR]
        .into_iter()
        .chain(SEPARATORS)
        .map(|separator| Preview::new(separator, start))
        .collect();

    let layout = if let Some(header) = find_header(&previews, names) {
        let layout = header.layout(names)?;
        with_row_names(&layout, &previews).unwrap_or(layout)
    } else if names.len() == 1
        && let Some(layout) = previews.iter().find_map(lone_column)
    {
        layout
    } else {
        return Err(no_header(start, &previews, names));
    };

    let body: Vec<&Row> = previews
        .iter()
        .filter(|preview| preview.separator == layout.separator)
        .flat_map(|preview| preview.rows_below(layout.header_line))
        .collect();
    for column in &layout.columns {
        check_points(&body, *column)?;
        check_leading_zero(&body, *column, &layout)?;
    }

    let comma = meaning_of_comma(&body, &layout);
    Ok(Detected { layout, comma })
}

/// A row that has every needed name.
struct Header<'a> {
    separator: u8,
    row: &'a Row,
    /// For each name, the cells that match it.
    matches: Vec<Vec<usize>>,
}

impl<'a> Header<'a> {
    fn new(separator: u8, row: &'a Row, names: &[&str]) -> Option<Self> {
        let matches = names.iter().map(|name| cells_named(name, row, names));
        Some(Self {
            separator,
            row,
            matches: matches.collect::<Option<_>>()?,
        })
    }

    /// Refuses a name that matches two cells, and two names that match one.
    fn layout(&self, names: &[&str]) -> Result<Layout> {
        for (index, cells) in self.matches.iter().enumerate() {
            if cells.len() > 1 || self.matches[..index].contains(cells) {
                return Err(Error::input(format!(
                    "the header is ambiguous: more than one column could be `{}`",
                    names[index]
                )));
            }
        }

        Ok(Layout {
            separator: self.separator,
            header_line: self.row.line,
            width: self.row.cells.len(),
            columns: self.matches.concat(),
        })
    }
}

/// The cells that are exactly `name`. Failing that, those that differ from it in case and are none of the `needed`.
fn cells_named(name: &str, row: &Row, needed: &[&str]) -> Option<Vec<usize>> {
    let indices = 0..row.cells.len();
    let is_exact = |index: &usize| row.cells[*index] == name;
    let differs_in_case = |index: &usize| {
        let cell = row.cells[*index].as_str();
        cell.to_lowercase() == name.to_lowercase() && !needed.contains(&cell)
    };

    let mut found: Vec<usize> = indices.clone().filter(is_exact).collect();
    if found.is_empty() {
        found = indices.filter(differs_in_case).collect();
    }
    (!found.is_empty()).then_some(found)
}

/// The earliest row that has all the `names`, under the separator that splits it into the most cells.
fn find_header<'a>(previews: &'a [Preview], names: &[&str]) -> Option<Header<'a>> {
    let first_in = |preview: &'a Preview| {
        let mut rows = preview.rows.iter();
        rows.find_map(|row| Header::new(preview.separator, row, names))
    };
    let headers = previews.iter().filter_map(first_in);
    headers.min_by_key(|header| (header.row.line, Reverse(header.row.cells.len())))
}

/// The layout with one more column, if this is R's `write.table`. That starts each row with a name, and gives that
/// column no heading.
fn with_row_names(layout: &Layout, previews: &[Preview]) -> Option<Layout> {
    // A header of one cell does not show the separator.
    let may_split = |preview: &&Preview| {
        suits_decimal_commas(preview.separator)
            && (layout.width == 1 || layout.separator == preview.separator)
    };
    let preview = previews
        .iter()
        .filter(may_split)
        .find(|preview| has_row_names(preview, layout))?;

    Some(Layout {
        separator: preview.separator,
        header_line: layout.header_line,
        width: layout.width + 1,
        columns: layout.columns.iter().map(|column| column + 1).collect(),
    })
}

/// Whether each row is one cell longer than the header, and starts with its own number or with a word.
fn has_row_names(preview: &Preview, layout: &Layout) -> bool {
    let is_named = |(row, number): (&Row, u32)| {
        let is_one_longer =
            row.cells.len() == layout.width + 1 && !row.cells[layout.width].is_empty();
        is_one_longer && (row.cells[0].parse() == Ok(number) || !is_number(&row.cells[0]))
    };

    let body = preview.rows_below(layout.header_line).take(ROW_NAME_ROWS);
    let mut body = body.peekable();
    body.peek().is_some() && body.zip(1..).all(is_named)
}

/// Whether `cell` looks like a number with one slip in it. As a first value it must be refused, and not pass for a
/// heading.
fn is_mistyped_number(cell: &str) -> bool {
    let unsigned = cell.trim_start_matches(['-', '+', '.']);
    let letters = cell.chars().filter(|c| c.is_alphabetic()).count();
    unsigned.starts_with(|c: char| c.is_ascii_digit()) && letters < 2
}

/// Whether `row` is `,0`, which pandas writes above its index and a column with no name.
fn is_pandas_header(row: &Row, preview: &Preview) -> bool {
    let has_index = || preview.rows.iter().any(|other| other.cells[0] == "0");
    row.cells == ["", "0"] && has_index()
}

/// The layout of a file with one column of numbers, whatever its name. Row numbers with no heading do not count.
fn lone_column(preview: &Preview) -> Option<Layout> {
    let holds_values = |row: &Row| {
        let is_meant_as_value = |cell: &String| is_value(cell) || is_mistyped_number(cell);
        row.cells.iter().all(is_meant_as_value) && !is_pandas_header(row, preview)
    };
    let index = preview.rows.iter().position(holds_values)?;
    let first = &preview.rows[index];
    let above = preview.rows[..index].last();

    let header = above.filter(|above| above.cells.len() == first.cells.len());
    let column = match (&first.filled()[..], header.map(Row::filled).as_deref()) {
        ([column], None | Some([_])) => *column,
        // Row numbers, and then the values.
        ([0, 1], Some([1])) => 1,
        _ => return None,
    };

    let suits_separator = if preview.separator == NO_SEPARATOR {
        !may_be_split_by_commas(preview, first, above)
    } else {
        first.cells.len() > 1
    };
    suits_separator.then(|| Layout {
        separator: preview.separator,
        header_line: first.line.saturating_sub(1),
        width: first.cells.len(),
        columns: vec![column],
    })
}

/// Whether a comma in the `first` value may be a separator: the line `above` has one too, or every line does.
fn may_be_split_by_commas(preview: &Preview, first: &Row, above: Option<&Row>) -> bool {
    let has_comma = |row: &Row| row.cells[0].contains(',');
    match above {
        Some(above) => has_comma(first) && has_comma(above),
        None => preview.rows.iter().all(has_comma),
    }
}

/// Why no layout was found.
fn no_header(start: &[u8], previews: &[Preview], names: &[&str]) -> Error {
    if let Some(line) = quotes::first_unbalanced(start, &SEPARATORS) {
        let swallowed = "the lines after it, and no row names the needed columns";
        return quotes::stray_quote(line, swallowed);
    }

    // Of equally wide rows `max_by_key` takes the last, so they are reversed to show the first.
    let widest = previews
        .iter()
        .flat_map(|preview| preview.rows.iter().take(SHOWN_ROWS).rev())
        .max_by_key(|row| row.cells.len());
    let Some(widest) = widest else {
        return Error::input("the data file is empty");
    };

    let joined = widest.cells.join("`, `");
    let printable = joined.chars().filter(|c| !c.is_control());
    let shown: String = printable.take(SHOWN_CHARACTERS).collect();
    let mut hint = format!("the file starts with `{shown}`");
    if names.len() == 1 {
        hint += "; if these are numbers with a decimal comma, add a header";
    }

    let message = format!("no row names the needed columns ({})", names.join(", "));
    Error::input(message).with_hint(hint)
}

/// The cells of one column, in those rows that reach it.
fn cells_in<'a>(body: &'a [&Row], column: usize) -> impl Iterator<Item = &'a String> {
    body.iter().filter_map(move |row| row.cells.get(column))
}

/// Whether a mark between these digits could separate thousands, as in 1,234 but not 0,234, 1,23 or 1234,567.
fn could_mark_thousands((before, after): (&str, &str)) -> bool {
    let digits = before.trim_start().trim_start_matches(['-', '+', '−']);
    digits.len() <= 3 && digits != "0" && after.trim_end().len() == 3
}

/// Refuses `1.234` in a column that has decimal commas.
fn check_points(body: &[&Row], column: usize) -> Result<()> {
    if !cells_in(body, column).any(|cell| cell.contains(',')) {
        return Ok(());
    }

    for Row { line, cells } in body {
        let Some(cell) = cells.get(column) else {
            continue;
        };
        let parts = cell.split_once('.');
        if parts.is_some_and(could_mark_thousands) {
            return Err(Error::input(format!(
                "on line {line}, the point in `{cell}` could mark decimals or thousands, since other values have a decimal comma"
            )));
        }
    }
    Ok(())
}

/// Refuses a lone column that has `0` on its first line, and decimals on all the others.
fn check_leading_zero(body: &[&Row], column: usize, layout: &Layout) -> Result<()> {
    let [first, others @ ..] = body else {
        return Ok(());
    };

    let is_bare = layout.header_line == 0 && layout.width == 1;
    let starts_with_zero = is_bare && first.line == 1 && first.cells[column] == "0";
    let are_decimals = || others.len() > 1 && cells_in(others, column).all(|own| own.contains('.'));
    if starts_with_zero && are_decimals() {
        return Err(Error::input(
            "the `0` on line 1 could be a value, or the header that pandas gives a column with no name",
        )
        .with_hint("give the column a name"));
    }
    Ok(())
}

/// Between semicolons or tabs a comma is decimal. Elsewhere 1,234 may be a thousand, unless another value rules it out.
fn meaning_of_comma(body: &[&Row], layout: &Layout) -> Comma {
    let has_plain_decimal = || {
        let cells = layout.columns.iter().flat_map(|own| cells_in(body, *own));
        let mut splits = cells.filter_map(|cell| cell.rsplit_once(','));
        splits.any(|parts| !could_mark_thousands(parts))
    };

    if (suits_decimal_commas(layout.separator) && layout.width > 1) || has_plain_decimal() {
        Comma::Decimal
    } else {
        Comma::Ambiguous
    }
}
