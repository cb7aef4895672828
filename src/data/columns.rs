//! Named columns of numbers.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::error::{Error, Result, unknown};

/// Named columns of finite numbers, all of one length. Cloning is cheap, since clones share the numbers.
///
/// ```
/// use divgeo::Data;
///
/// let data = Data::new([("dose", vec![0.5, 1.0, 2.0]), ("deaths", vec![1.0, 4.0, 9.0])])?;
/// assert_eq!(data.rows(), 3);
/// assert_eq!(data.column("deaths")?, [1.0, 4.0, 9.0]);
/// assert_eq!(data.origin(2), "row 3");
/// assert_eq!(data.column("dosr").unwrap_err().hint(), Some("did you mean `dose`?"));
/// # Ok::<(), divgeo::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Data {
    contents: Arc<Contents>,
}

/// What the clones of one [`Data`] share.
#[derive(Debug, Default)]
pub(super) struct Contents {
    pub names: Vec<String>,
    pub columns: Vec<Vec<f64>>,
    /// The line in the file of each row that does not directly follow the one before. It is empty if there was no file.
    pub lines: BTreeMap<usize, u64>,
}

impl Contents {
    pub(super) fn into_data(self) -> Data {
        Data {
            contents: Arc::new(self),
        }
    }
}

impl Data {
    /// Takes each column with its name.
    ///
    /// # Errors
    ///
    /// [`Input`](crate::ErrorKind::Input) if the columns differ in length, or a value is not finite. The error then
    /// has that value's [index](Error::index).
    pub fn new<S: Into<String>>(columns: impl IntoIterator<Item = (S, Vec<f64>)>) -> Result<Self> {
        let mut contents = Contents::default();

        for (name, column) in columns {
            let name = name.into();
            if let Some(first) = contents.columns.first()
                && first.len() != column.len()
            {
                return Err(Error::input(format!(
                    "the column `{name}` has {} rows, and `{}` has {}",
                    column.len(),
                    contents.names[0],
                    first.len()
                )));
            }
            if let Some(row) = column.iter().position(|value| !value.is_finite()) {
                let message =
                    format!("the column `{name}` has a value that is not a finite number");
                return Err(Error::input(message).at_index(row));
            }

            contents.names.push(name);
            contents.columns.push(column);
        }
        Ok(contents.into_data())
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.contents.columns.first().map_or(0, Vec::len)
    }

    /// The column with this name.
    ///
    /// # Errors
    ///
    /// [`Input`](crate::ErrorKind::Input) if there is none.
    pub fn column(&self, name: &str) -> Result<&[f64]> {
        let names: Vec<&str> = self.contents.names.iter().map(String::as_str).collect();
        match names.iter().position(|other| *other == name) {
            Some(index) => Ok(&self.contents.columns[index]),
            None => Err(unknown("column", name, &names)),
        }
    }

    /// Where the row with this index came from, as "line 7" of a file or else as "row 5". Both count from 1.
    pub fn origin(&self, row: usize) -> String {
        match self.contents.lines.range(..=row).next_back() {
            Some((first, line)) => format!("line {}", line.saturating_add((row - first) as u64)),
            None => format!("row {}", row.saturating_add(1)),
        }
    }

    /// Whether the numbers were read from text, so that each stands for a decimal.
    pub(super) fn is_typed(&self) -> bool {
        !self.contents.lines.is_empty()
    }
}
