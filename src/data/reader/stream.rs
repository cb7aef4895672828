//! Reading the rows of a file, once its layout is known.

use std::collections::BTreeMap;
use std::io::{Cursor, Read};

use csv::{ByteRecord, Reader};

use super::cell::{self, Comma};
use super::detect::{Detected, detect};
use super::layout::Layout;
use super::totals::{self, Totals};
use super::{quotes, text};
use crate::budget;
use crate::data::columns::{Contents, Data};
use crate::error::{Error, Result};

/// The header must lie within this many bytes of the start.
const PREVIEW_BYTES: u64 = 1 << 18;
/// The reader asks this often whether it was cancelled.
const RECORDS_BETWEEN_CHECKS: u64 = 1024;

/// Reads the named columns of a CSV file, a block of rows at a time. It needs the feature `csv`.
///
/// ```
/// use divgeo::DataReader;
///
/// let file = "site;x\nnorth;1,5\nsouth;2\neast;4\n";
/// let mut reader = DataReader::new(file.as_bytes(), &["x"])?;
/// assert_eq!(reader.read(2)?.column("x")?, [1.5, 2.0]);
///
/// let rest = reader.read(2)?;
/// assert_eq!(rest.rows(), 1);
/// assert_eq!(rest.origin(0), "line 4");
/// # Ok::<(), divgeo::Error>(())
/// ```
pub struct DataReader<'a> {
    parser: Reader<Box<dyn Read + Send + 'a>>,
    layout: Layout,
    comma: Comma,
    names: Vec<String>,
    totals: Totals,
}

fn unreadable(error: impl std::fmt::Display) -> Error {
    Error::input(format!("the data could not be read: {error}"))
}

/// Whether a record has nothing in it. pandas writes a missing value in a lone column as `""`, which is something.
fn is_blank(record: &ByteRecord) -> bool {
    let is_quoted_gap = record.len() == 1 && record[0].is_empty();
    record.as_slice().trim_ascii().is_empty() && !is_quoted_gap
}

impl<'a> DataReader<'a> {
    /// Finds the header that names these columns. `docs/data.md` has the rules.
    ///
    /// # Errors
    ///
    /// [`Input`](crate::ErrorKind::Input) if the input cannot be read or is not text, if no row names the columns, or
    /// if its first rows could be read in two ways.
    pub fn new(input: impl Read + Send + 'a, names: &[&str]) -> Result<Self> {
        let mut rest = text::decoded(input);
        let mut start = Vec::new();
        rest.by_ref()
            .take(PREVIEW_BYTES)
            .read_to_end(&mut start)
            .map_err(unreadable)?;
        if start.contains(&0) {
            return Err(Error::input("the data file is not text").with_hint("save it as CSV"));
        }

        let Detected { layout, comma } = detect(&start, names)?;
        let whole: Box<dyn Read + Send + 'a> = Box::new(Cursor::new(start).chain(rest));
        Ok(Self {
            parser: text::parser(layout.separator, whole),
            layout,
            comma,
            names: names.iter().map(ToString::to_string).collect(),
            totals: Totals::default(),
        })
    }

    /// The next `most` rows, or as many as are left.
    ///
    /// # Errors
    ///
    /// [`Input`](crate::ErrorKind::Input), with the line, for a value that is missing or unreadable, a stray quote, or
    /// a row with too many cells. A row that is a total of others is reported when the end of the file is reached.
    pub fn read(&mut self, most: usize) -> Result<Data> {
        let mut contents = Contents {
            names: self.names.clone(),
            columns: vec![Vec::new(); self.names.len()],
            lines: BTreeMap::new(),
        };
        let mut record = ByteRecord::new();
        let mut values = Vec::new();
        let mut previous_line = None;

        for row in 0..most {
            let Some(line) = self.next_record(&mut record)? else {
                std::mem::take(&mut self.totals).finish()?;
                break;
            };
            self.read_values(&record, line, &mut values)?;

            for (column, value) in contents.columns.iter_mut().zip(&values) {
                column.push(*value);
            }
            if previous_line != Some(line - 1) {
                contents.lines.insert(row, line);
            }
            previous_line = Some(line);
        }
        Ok(contents.into_data())
    }

    /// Fills `record` with the next row below the header that is not blank, and gives the line that it ends on.
    fn next_record(&mut self, record: &mut ByteRecord) -> Result<Option<u64>> {
        loop {
            let position = self.parser.position();
            let first_line = position.line();
            if position.record().is_multiple_of(RECORDS_BETWEEN_CHECKS) {
                budget::check()?;
            }
            if !self.parser.read_byte_record(record).map_err(unreadable)? {
                return Ok(None);
            }

            let line = text::last_line(&self.parser);
            if line > first_line || record.as_slice().ends_with(b"\n") {
                quotes::check_line_ends(record, line, &self.layout)?;
            }
            if line > self.layout.header_line && !is_blank(record) {
                return Ok(Some(line));
            }
        }
    }

    /// Fills `values` with the numbers in the needed cells of `record`, and notes any label of a total.
    fn read_values(&mut self, record: &ByteRecord, line: u64, values: &mut Vec<f64>) -> Result<()> {
        quotes::check_separators(record, line, &self.layout)?;
        if let Err(error) = self.parse(record, line, values) {
            totals::check_unreadable(record, line)?;
            return Err(error);
        }

        let has_other_cells = self.layout.width > values.len();
        if has_other_cells {
            self.totals.note(record, line, &self.layout.columns, values);
        }
        Ok(())
    }

    fn parse(&self, record: &ByteRecord, line: u64, values: &mut Vec<f64>) -> Result<()> {
        let mut surplus = record.iter().skip(self.layout.width);
        if surplus.any(|cell| !cell.trim_ascii().is_empty()) {
            return Err(too_many_cells(record, line));
        }

        values.clear();
        for (name, column) in self.names.iter().zip(&self.layout.columns) {
            let bytes = record.get(*column).unwrap_or_default();
            match cell::parse(bytes, self.comma) {
                Some(value) => values.push(value),
                None => return Err(cell::refusal(bytes, line, name)),
            }
        }
        Ok(())
    }
}

fn too_many_cells(record: &ByteRecord, line: u64) -> Error {
    let hint = if record.as_slice().contains(&b'"') {
        "it may have a stray quote"
    } else {
        "a decimal comma needs semicolons or tabs between the columns"
    };
    Error::input(format!("line {line} has more cells than the header")).with_hint(hint)
}

impl Data {
    /// The named columns of a whole CSV file. It needs the feature `csv`.
    ///
    /// ```
    /// use divgeo::Data;
    ///
    /// let data = Data::read("t,x\n0,1.5\n1,2.5\n".as_bytes(), &["x"])?;
    /// assert_eq!(data.column("x")?, [1.5, 2.5]);
    ///
    /// let refusal = Data::read("t,x\n0,1.5\n1,\n".as_bytes(), &["x"]).unwrap_err();
    /// assert_eq!(refusal.message(), "line 3 has no value for `x`");
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Those of [`DataReader::new`] and [`DataReader::read`].
    pub fn read(input: impl Read + Send, names: &[&str]) -> Result<Self> {
        DataReader::new(input, names)?.read(usize::MAX)
    }
}
