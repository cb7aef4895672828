//! The one reader for data files: CSV as spreadsheets, R and pandas save it.
//!
//! The start of the file is searched for a header with each separator in turn. The rest is then streamed.

mod design;
mod quotes;
pub(crate) mod rows;
pub(crate) mod summary;
mod totals;

pub(crate) use design::Design;

use std::io::{self, Cursor, Read};

use csv::{ByteRecord, Reader, ReaderBuilder};

use crate::error::{Error, Result};
use totals::Totals;

/// The header must lie within this many bytes of the start.
const PREFIX: u64 = 1 << 18;
const SEPARATORS: [u8; 3] = [b';', b'\t', b','];
/// Stands in where a file has one column, so that a decimal comma does not split it.
const NO_SEPARATOR: u8 = 0x1f;

/// Ends every line with `\n`, the last one too, so that the parser's line count is the editor's.
struct Lines<R> {
    inner: R,
    last: u8,
}

impl<R: Read> Read for Lines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.inner.read(buffer)?;
        let Some(last) = length.checked_sub(1).map(|end| buffer[end]) else {
            let is_open = !buffer.is_empty()
                && !matches!(std::mem::replace(&mut self.last, b'\n'), b'\n' | b'\r');
            return (&b"\n"[..usize::from(is_open)]).read(buffer);
        };
        let mut previous = std::mem::replace(&mut self.last, last);
        if previous != b'\r' && !buffer[..length].contains(&b'\r') {
            return Ok(length);
        }
        let mut kept = 0;
        for index in 0..length {
            let byte = buffer[index];
            buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
            kept += usize::from((std::mem::replace(&mut previous, byte), byte) != (b'\r', b'\n'));
        }
        if kept == 0 {
            self.read(buffer)
        } else {
            Ok(kept)
        }
    }
}

fn reader<R: Read>(separator: u8, input: R) -> Reader<R> {
    ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(separator)
        .buffer_capacity(1 << 16)
        .from_reader(input)
}

fn unreadable(error: impl std::fmt::Display) -> Error {
    Error::input(format!("the data could not be read: {error}"))
}

fn number(text: &str, has_decimal_comma: bool) -> Option<f64> {
    let spelt = || match text.trim().to_lowercase().as_str() {
        "true" => Some(1.0),
        "false" => Some(0.0),
        text => text
            .replace('−', "-")
            .replace(',', if has_decimal_comma { "." } else { "," })
            .parse()
            .ok(),
    };
    text.parse()
        .ok()
        .or_else(spelt)
        .filter(|value: &f64| value.is_finite())
}

fn is_missing(text: &str) -> bool {
    [
        "", "na", "n/a", "#n/a", "nan", "null", "none", "inf", "-inf", ".", "-", "?",
    ]
    .contains(&text.to_lowercase().as_str())
}

/// A row near the start: the line that it ends on, and its cells without surrounding spaces.
type Row = (u64, Vec<String>);

fn first_rows(separator: u8, prefix: &[u8]) -> Vec<Row> {
    let (mut reader, mut record, mut rows) =
        (reader(separator, prefix), ByteRecord::new(), Vec::new());
    while rows.len() < 1000 && reader.read_byte_record(&mut record).unwrap_or(false) {
        let cells: Vec<String> = record
            .iter()
            .map(|cell| {
                String::from_utf8_lossy(cell)
                    .trim()
                    .trim_matches('"')
                    .trim()
                    .into()
            })
            .collect();
        rows.extend(
            cells
                .iter()
                .any(|cell| !cell.is_empty())
                .then(|| (reader.position().line() - 1, cells)),
        );
    }
    rows
}

struct Layout {
    separator: u8,
    /// The line of the header, or the one before the first value.
    header: u64,
    width: usize,
    columns: Vec<usize>,
}

/// The place of each name in `cells`, if all are there.
fn named(cells: &[String], names: &[&str]) -> Option<Result<Vec<usize>>> {
    let places = |name: &&str| {
        let matching = |is_match: &dyn Fn(&String) -> bool| {
            (0..cells.len())
                .filter(|place| is_match(&cells[*place]))
                .collect::<Vec<_>>()
        };
        let exact = matching(&|cell| cell == name);
        let loose = || {
            matching(&|cell| {
                cell.to_lowercase() == name.to_lowercase() && !names.contains(&cell.as_str())
            })
        };
        Some(if exact.is_empty() { loose() } else { exact }).filter(|places| !places.is_empty())
    };
    let all: Vec<Vec<usize>> = names.iter().map(places).collect::<Option<_>>()?;
    let is_ambiguous =
        |index: &usize| all[*index].len() > 1 || all[..*index].contains(&all[*index]);
    Some(match (0..names.len()).find(is_ambiguous) {
        Some(index) => Err(Error::input(format!(
            "the header is ambiguous: more than one column could be `{}`",
            names[index]
        ))),
        None => Ok(all.concat()),
    })
}

/// A file with one column of numbers, whatever its name. A column of row numbers with no name does not count.
fn lone_column(separator: u8, rows: &[Row]) -> Option<Layout> {
    // A mistyped first value must be refused, and not pass for a header.
    let is_mistyped = |cell: &str| {
        cell.trim_start_matches(['-', '+', '.'])
            .starts_with(|c: char| c.is_ascii_digit())
            && cell.chars().filter(|c| c.is_alphabetic()).count() < 2
    };
    let is_value =
        |cell: &String| is_missing(cell) || number(cell, true).is_some() || is_mistyped(cell);
    let filled = |cells: &[String]| {
        (0..cells.len())
            .filter(|place| !cells[*place].is_empty())
            .collect::<Vec<_>>()
    };
    let is_pandas_header = |cells: &[String]| {
        matches!(cells, [index, name] if index.is_empty() && name == "0")
            && rows.iter().any(|row| row.1[0] == "0")
    };
    let first = rows
        .iter()
        .position(|row| row.1.iter().all(is_value) && !is_pandas_header(&row.1))?;
    let (line, cells) = &rows[first];
    let header = first
        .checked_sub(1)
        .map(|above| &rows[above].1)
        .filter(|header| header.len() == cells.len());
    let column = match (
        filled(cells).as_slice(),
        header.map(|header| filled(header)).as_deref(),
    ) {
        ([column], None | Some([_])) | ([0, 1], Some([column @ 1])) => *column,
        _ => return None,
    };
    let is_two_columns = separator == NO_SEPARATOR
        && first == 0
        && cells[0].contains(',')
        && rows.iter().all(|row| row.1[0].contains(','));
    let header_is_one_cell = separator != NO_SEPARATOR
        || first == 0
        || !rows[first - 1].1[0].contains(',')
        || !cells[0].contains(',');
    (!is_two_columns && header_is_one_cell && (separator == NO_SEPARATOR || cells.len() > 1))
        .then_some(Layout {
            separator,
            header: line - 1,
            width: cells.len(),
            columns: vec![column],
        })
}

/// R's `write.table` starts each row with a name, and gives that column no header.
fn with_row_names(layout: &Layout, readings: &[(u8, Vec<Row>)]) -> Option<Layout> {
    let may_split = |separator: &u8| {
        SEPARATORS[..2].contains(separator) && (layout.width == 1 || layout.separator == *separator)
    };
    readings
        .iter()
        .filter(|reading| may_split(&reading.0))
        .find_map(|(separator, rows)| {
            let below: Vec<&Row> = rows
                .iter()
                .filter(|row| row.0 > layout.header)
                .take(100)
                .collect();
            let is_one_longer =
                |row: &&Row| row.1.len() == layout.width + 1 && !row.1[layout.width].is_empty();
            let is_counted = below.iter().zip(1u32..).all(|(row, count)| {
                row.1[0].parse() == Ok(count) || number(&row.1[0], true).is_none()
            });
            let columns = layout.columns.iter().map(|column| column + 1).collect();
            (!below.is_empty() && is_counted && below.iter().all(is_one_longer)).then_some(Layout {
                separator: *separator,
                header: layout.header,
                width: layout.width + 1,
                columns,
            })
        })
}

/// Refuses a column that could be read in two ways.
fn check_unambiguous(layout: &Layout, rows: &[&Row]) -> Result<()> {
    for column in &layout.columns {
        let cells = || {
            rows.iter()
                .filter_map(|row| Some((row.0, row.1.get(*column)?.as_str())))
        };
        let is_grouped = |cell: &str| {
            cell.trim_start_matches('-')
                .split_once('.')
                .is_some_and(|(whole, part)| whole.len() <= 3 && whole != "0" && part.len() == 3)
        };
        if let Some((line, cell)) = cells()
            .find(|own| is_grouped(own.1))
            .filter(|_| cells().any(|own| own.1.contains(',')))
        {
            return Err(Error::input(format!(
                "on line {line}, the point in `{cell}` could mark decimals or thousands, since other values have a decimal comma"
            )));
        }
        let starts_with_zero =
            layout.header == 0 && layout.width == 1 && cells().next() == Some((1, "0"));
        if starts_with_zero && rows.len() > 2 && cells().skip(1).all(|own| own.1.contains('.')) {
            return Err(Error::input(
                "the `0` on line 1 could be a value, or the header that pandas gives a column with no name",
            )
            .with_hint("give the column a name"));
        }
    }
    Ok(())
}

fn layout(prefix: &[u8], names: &[&str]) -> Result<(Layout, bool)> {
    let readings: Vec<(u8, Vec<Row>)> = [NO_SEPARATOR]
        .into_iter()
        .chain(SEPARATORS)
        .map(|separator| (separator, first_rows(separator, prefix)))
        .collect();
    let headers = readings.iter().filter_map(|(separator, rows)| {
        rows.iter().find_map(|(line, cells)| {
            Some((
                *line,
                std::cmp::Reverse(cells.len()),
                *separator,
                named(cells, names)?,
            ))
        })
    });
    let header = headers.min_by_key(|header| (header.0, header.1));
    let is_named = header.is_some();
    let layout = match header {
        Some((header, width, separator, columns)) => Layout {
            separator,
            header,
            width: width.0,
            columns: columns?,
        },
        None => readings
            .iter()
            .filter(|_| names.len() == 1)
            .find_map(|(separator, rows)| lone_column(*separator, rows))
            .ok_or_else(|| {
                if let Some(line) = quotes::first_unbalanced(prefix, &SEPARATORS) {
                    return quotes::stray_quote(
                        line,
                        "the lines after it, and no row names the needed columns",
                    );
                }
                let widest = readings
                    .iter()
                    .flat_map(|reading| reading.1.iter().take(5).rev())
                    .max_by_key(|row| row.1.len());
                let Some((_, cells)) = widest else {
                    return Error::input("the data file is empty");
                };
                let found: String = cells
                    .join("`, `")
                    .chars()
                    .filter(|c| !c.is_control())
                    .take(200)
                    .collect();
                let hint = if names.len() == 1 {
                    "; if these are numbers with a decimal comma, add a header"
                } else {
                    ""
                };
                Error::input(format!(
                    "no row names the needed columns ({})",
                    names.join(", ")
                ))
                .with_hint(format!("the file starts with `{found}`{hint}"))
            })?,
    };
    let layout = with_row_names(&layout, &readings)
        .filter(|_| is_named)
        .unwrap_or(layout);
    // Outside semicolon and tab files, 1,234 may be a thousand, unless another value shows the comma to be decimal.
    let rows: Vec<&Row> = readings
        .iter()
        .filter(|reading| reading.0 == layout.separator)
        .flat_map(|reading| &reading.1)
        .filter(|row| row.0 > layout.header)
        .collect();
    check_unambiguous(&layout, &rows)?;
    let mut cells = rows.iter().flat_map(|row| {
        layout
            .columns
            .iter()
            .filter_map(|column| row.1.get(*column)?.rsplit_once(','))
    });
    let has_decimal_comma = (SEPARATORS[..2].contains(&layout.separator) && layout.width > 1)
        || cells.any(|(whole, part)| part.len() != 3 || whole.len() > 3 || whole == "0");
    Ok((layout, has_decimal_comma))
}

/// Reads the named columns of a data file, a block of rows at a time.
pub struct DataReader<'a> {
    reader: Reader<Box<dyn Read + Send + 'a>>,
    layout: Layout,
    has_decimal_comma: bool,
    names: Vec<String>,
    totals: Totals,
}

/// Columns of numbers.
#[derive(Clone, Debug, Default)]
pub struct Data {
    names: Vec<String>,
    columns: Vec<Vec<f64>>,
    /// Each row that does not follow the one before in the file, with its line.
    lines: Vec<(usize, u64)>,
}

impl<'a> DataReader<'a> {
    /// Finds the header that names these columns. `docs/data.md` has the rules.
    pub fn new(input: impl Read + Send + 'a, names: &[&str]) -> Result<Self> {
        let decoded = encoding_rs_io::DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build(input);
        let (mut input, mut prefix) = (
            Lines {
                inner: decoded,
                last: b'\n',
            },
            Vec::new(),
        );
        input
            .by_ref()
            .take(PREFIX)
            .read_to_end(&mut prefix)
            .map_err(unreadable)?;
        if prefix.contains(&0) {
            return Err(Error::input("the data file is not text").with_hint("save it as CSV"));
        }
        let (layout, has_decimal_comma) = layout(&prefix, names)?;
        let reader = reader(
            layout.separator,
            Box::new(Cursor::new(prefix).chain(input)) as Box<dyn Read + Send + 'a>,
        );
        let names = names.iter().map(ToString::to_string).collect();
        Ok(Self {
            reader,
            layout,
            has_decimal_comma,
            names,
            totals: Totals::default(),
        })
    }

    /// The next `most` rows, or as many as are left.
    pub fn read(&mut self, most: usize) -> Result<Data> {
        let mut data = Data {
            names: self.names.clone(),
            columns: vec![Vec::new(); self.names.len()],
            lines: Vec::new(),
        };
        let mut record = ByteRecord::new();
        let mut values = Vec::new();
        let mut rows = 0;
        let mut previous = None;

        while rows < most {
            let lines_before = self.reader.position().line();
            if !self
                .reader
                .read_byte_record(&mut record)
                .map_err(unreadable)?
            {
                std::mem::take(&mut self.totals).finish()?;
                break;
            }

            let line = self.reader.position().line() - 1;
            if line > lines_before || record.as_slice().ends_with(b"\n") {
                quotes::check_line_ends(&record, line, &self.layout)?;
            }
            // pandas writes a missing value in a lone column as "", which is not an empty row.
            let is_quoted_gap = record.len() == 1 && record[0].is_empty();
            if line <= self.layout.header
                || (record.as_slice().trim_ascii().is_empty() && !is_quoted_gap)
            {
                continue;
            }

            quotes::check_separators(&record, line, &self.layout)?;
            if let Err(error) = self.parse(&record, line, &mut values) {
                totals::check_unreadable(&record, line)?;
                return Err(error);
            }
            if self.layout.width > values.len() {
                self.totals
                    .record(&record, line, &self.layout.columns, &values);
            }

            for (column, value) in data.columns.iter_mut().zip(&values) {
                column.push(*value);
            }
            if previous != Some(line - 1) {
                data.lines.push((rows, line));
            }
            previous = Some(line);
            rows += 1;
        }
        Ok(data)
    }

    /// Fills `values` with the numbers in the needed columns of one row.
    fn parse(&self, record: &ByteRecord, line: u64, values: &mut Vec<f64>) -> Result<()> {
        if record
            .iter()
            .skip(self.layout.width)
            .any(|cell| !cell.trim_ascii().is_empty())
        {
            let has_quote = record.as_slice().contains(&b'"');
            let hint = if has_quote {
                "it may have a stray quote"
            } else {
                "a decimal comma needs semicolons or tabs between the columns"
            };
            return Err(
                Error::input(format!("line {line} has more cells than the header")).with_hint(hint),
            );
        }

        values.clear();
        for (name, column) in self.names.iter().zip(&self.layout.columns) {
            let cell = record.get(*column).unwrap_or_default();
            let plain = fast_float2::parse(cell)
                .ok()
                .filter(|value: &f64| value.is_finite());
            let spelt = || number(std::str::from_utf8(cell).ok()?, self.has_decimal_comma);
            match plain.or_else(spelt) {
                Some(value) => values.push(value),
                None => return Err(bad_cell(line, name, String::from_utf8_lossy(cell).trim())),
            }
        }
        Ok(())
    }
}

fn bad_cell(line: u64, name: &str, cell: &str) -> Error {
    let shown: String = cell.chars().take(40).collect();
    match cell {
        _ if cell.is_empty() => Error::input(format!("line {line} has no value for `{name}`")),
        _ if cell.contains('"') => Error::input(format!(
            "line {line} has a stray quote in `{shown}`, for `{name}`"
        )),
        _ if number(cell, true).is_some() => Error::input(format!(
            "on line {line}, the comma in `{shown}` could mark decimals or thousands"
        ))
        .with_hint("write it with a point, or without the comma"),
        _ => Error::input(format!(
            "line {line} has `{shown}` for `{name}`, which is not a finite number"
        )),
    }
}

impl Data {
    /// Named columns of one length.
    pub fn new<S: Into<String>>(columns: impl IntoIterator<Item = (S, Vec<f64>)>) -> Result<Self> {
        let (names, columns): (Vec<String>, Vec<Vec<f64>>) = columns
            .into_iter()
            .map(|(name, column)| (name.into(), column))
            .unzip();
        for (name, column) in names.iter().zip(&columns) {
            if column.len() != columns[0].len() {
                return Err(Error::input(format!(
                    "the column `{name}` has {} rows, and `{}` has {}",
                    column.len(),
                    names[0],
                    columns[0].len()
                )));
            }
            if let Some(row) = column.iter().position(|value| !value.is_finite()) {
                return Err(Error::input(format!(
                    "the column `{name}` has a value that is not a finite number"
                ))
                .at_index(row));
            }
        }
        Ok(Self {
            names,
            columns,
            lines: Vec::new(),
        })
    }

    /// The named columns of a whole file.
    pub fn read(input: impl Read + Send, names: &[&str]) -> Result<Self> {
        DataReader::new(input, names)?.read(usize::MAX)
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, Vec::len)
    }

    /// The column with this name.
    pub fn column(&self, name: &str) -> Result<&[f64]> {
        let names: Vec<&str> = self.names.iter().map(String::as_str).collect();
        names
            .iter()
            .position(|other| *other == name)
            .map(|index| &self.columns[index][..])
            .ok_or_else(|| crate::error::unknown("column", name, &names))
    }

    /// Whether the numbers were read from text, so that each stands for a decimal.
    pub(crate) fn is_typed(&self) -> bool {
        !self.lines.is_empty()
    }

    /// Where a row came from, as "line 7" or else as "row 5", counting from 1.
    pub fn origin(&self, row: usize) -> String {
        match self.lines.iter().rev().find(|start| start.0 <= row) {
            Some((first, line)) => format!("line {}", line + (row - first) as u64),
            None => format!("row {}", row + 1),
        }
    }

    /// The distinct rows of the columns `names`, each with its count.
    pub(crate) fn design(&self, names: &[crate::expr::Name]) -> Result<Design> {
        Ok(rows::Rows::new(self, names)?.design(names.len()))
    }
}
