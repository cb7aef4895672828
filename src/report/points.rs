//! A file of points, streamed through a kernel a block at a time.

use std::io::Read;
use std::ops::Range;

use super::write::{Format, csv};
use crate::data::{Data, DataReader};
use crate::engine::Kernel;
use crate::error::{Error, Result};
use crate::parallel;

/// About how many numbers are held at once.
const BLOCK_NUMBERS: usize = 1 << 19;
/// The most points in a block, where each is worked out by itself, so that the first rows appear soon.
const SLOW_BLOCK_POINTS: usize = 256;
/// A block is shared out in this many parts, so that no core waits long for another.
const PARTS: usize = 32;
/// About the longest that a number and its separator get.
const BYTES_A_NUMBER: usize = 22;

impl Kernel {
    /// Reads points from CSV, with a column for each parameter and constant, and passes the results to `write` in
    /// pieces: CSV with the point's columns and then the kernel's, or a JSON object on each line. It works on all
    /// cores, in memory that does not grow with the input.
    ///
    /// ```
    /// use divgeo::{Error, Format, Model, Quantity};
    ///
    /// let kernel = Model::from_catalogue("poisson")?.kernel(&[Quantity::Metric])?.decimal()?;
    /// let mut written: Vec<u8> = Vec::new();
    /// kernel.stream("lambda\n4\n".as_bytes(), Format::Json, |bytes| Ok::<_, Error>(written.extend(bytes)))?;
    /// assert_eq!(written, b"{\"lambda\":4.0,\"metric[lambda,lambda]\":0.25}\n");
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Input`](crate::ErrorKind::Input) for Markdown or LaTeX, or for a faulty file. The error of the first refused
    /// point, with its line, or that of `write`. Earlier blocks of points may have been written by then.
    pub fn stream<E: From<Error> + Send>(
        &self,
        points: impl Read + Send,
        format: Format,
        mut write: impl FnMut(&[u8]) -> std::result::Result<(), E> + Send,
    ) -> std::result::Result<(), E> {
        let inputs = self.inputs();
        let inputs: Vec<&str> = inputs.iter().map(String::as_str).collect();
        let layout = Layout::new(&[self.inputs(), self.columns().to_vec()].concat(), format)?;
        let mut rows = Rows {
            kernel: self,
            inputs: &inputs,
            layout: &layout,
        };

        let mut reader = DataReader::new(points, &inputs)?;
        let mut block = reader.read(rows.block_size())?;
        let suited = self.suited_to(block.rows())?;
        rows.kernel = &suited;

        let mut header = layout.header.as_bytes();
        let mut finished: Vec<Vec<u8>> = Vec::new();

        // One block is written and the next is read while the one between them is computed.
        loop {
            let transfer = || -> std::result::Result<Result<Data>, E> {
                finished.iter().try_for_each(|text| write(text))?;
                Ok(reader.read(rows.block_size()))
            };
            let (next, texts) = parallel::join(transfer, || rows.of_block(&block));
            let next = next?;
            finished = texts?;

            // The header waits for the first block, so that a refusal there leaves the output empty.
            write(std::mem::take(&mut header))?;
            if block.rows() == 0 {
                return Ok(());
            }
            block = next?;
        }
    }
}

/// The text around the numbers.
struct Layout {
    header: String,
    /// What goes before each number of a row.
    prefixes: Vec<String>,
    row_end: &'static str,
}

impl Layout {
    fn new(names: &[String], format: Format) -> Result<Self> {
        match format {
            Format::Text | Format::Csv => {
                let mut prefixes = vec![",".to_string(); names.len()];
                prefixes[0].clear();
                Ok(Self {
                    header: csv(&[names.to_vec()]),
                    prefixes,
                    row_end: "\n",
                })
            }
            Format::Json => {
                let mut prefixes: Vec<String> =
                    names.iter().map(|name| format!(",\"{name}\":")).collect();
                prefixes[0].replace_range(..1, "{");
                Ok(Self {
                    header: String::new(),
                    prefixes,
                    row_end: "}\n",
                })
            }
            Format::Markdown | Format::Latex | Format::LatexFragment => {
                Err(Error::input("many points are written as CSV or JSON"))
            }
        }
    }
}

/// Turns points into rows of output.
struct Rows<'a> {
    kernel: &'a Kernel,
    inputs: &'a [&'a str],
    layout: &'a Layout,
}

impl Rows<'_> {
    fn block_size(&self) -> usize {
        let points = (BLOCK_NUMBERS / self.layout.prefixes.len()).max(1);
        if self.kernel.has_formulas() {
            points
        } else {
            points.min(SLOW_BLOCK_POINTS)
        }
    }

    fn of_block(&self, block: &Data) -> Result<Vec<Vec<u8>>> {
        let count = block.rows();
        let share = count.div_ceil(PARTS).max(1);
        let parts: Vec<Range<usize>> = (0..count)
            .step_by(share)
            .map(|start| start..count.min(start + share))
            .collect();

        let texts = parallel::map(&parts, |rows| self.of_part(block, rows.clone()));
        texts.into_iter().collect()
    }

    fn of_part(&self, block: &Data, rows: Range<usize>) -> Result<Vec<u8>> {
        let count = rows.len();
        let total = count * self.layout.prefixes.len();

        let mut columns: Vec<f64> = Vec::with_capacity(total);
        for name in self.inputs {
            columns.extend(&block.column(name)?[rows.clone()]);
        }
        columns.resize(total, 0.0);

        let (points, values) = columns.split_at_mut(count * self.inputs.len());
        self.kernel.eval(points, values).map_err(|error| {
            let row = rows.start + error.index().unwrap_or(0);
            error.in_context(block.origin(row))
        })?;
        Ok(self.text(&columns, count))
    }

    fn text(&self, columns: &[f64], count: usize) -> Vec<u8> {
        let mut text = Vec::with_capacity(columns.len() * BYTES_A_NUMBER);
        let mut digits = zmij::Buffer::new();

        for row in 0..count {
            for (prefix, column) in self.layout.prefixes.iter().zip(columns.chunks(count)) {
                let number = if column[row] == 0.0 {
                    "0"
                } else {
                    digits.format_finite(column[row])
                };
                append(&mut text, prefix);
                append(&mut text, number);
            }
            append(&mut text, self.layout.row_end);
        }
        text
    }
}

/// Most pieces are one comma or one zero, for which a call of `memcpy` would cost far more than the copy.
#[inline]
fn append(text: &mut Vec<u8>, piece: &str) {
    match piece.as_bytes() {
        [byte] => text.push(*byte),
        bytes => text.extend_from_slice(bytes),
    }
}
