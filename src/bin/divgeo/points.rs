//! `eval --points`: a file of points, streamed through a kernel a block at a time.

use std::io::{Read, Write};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use divgeo::{Data, DataReader, Error, Format, Kernel, Model};
use rayon::prelude::*;

use crate::model::open;
use crate::output::{Output, Stop};

/// About how many numbers are held at once.
const BLOCK: usize = 1 << 19;
const TASKS: usize = 32;

/// Reports how much of a file has been read.
struct Metered<'a, R> {
    inner: R,
    read: u64,
    length: u64,
    progress: &'a AtomicU64,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.read += count as u64;
        self.progress.store(
            (1000 * self.read)
                .checked_div(self.length)
                .filter(|done| *done < 1000)
                .unwrap_or(0),
            Ordering::Relaxed,
        );
        Ok(count)
    }
}

struct Rows<'a> {
    kernel: &'a Kernel,
    inputs: &'a [&'a str],
    /// What goes before each number, and after the last.
    marks: Vec<String>,
}

impl Rows<'_> {
    fn text(&self, data: &Data, rows: std::ops::Range<usize>) -> Result<Vec<u8>, Error> {
        let (count, inputs) = (rows.len(), self.inputs.len());
        let mut numbers = Vec::with_capacity(count * (inputs + self.kernel.outputs()));
        for name in self.inputs {
            numbers.extend(&data.column(name)?[rows.clone()]);
        }
        numbers.resize(count * (inputs + self.kernel.outputs()), 0.0);
        let (points, values) = numbers.split_at_mut(count * inputs);
        self.kernel.eval(points, values).map_err(|error| {
            error
                .clone()
                .in_context(data.origin(rows.start + error.index().unwrap_or(0)))
        })?;
        let (mut text, mut digits) = (Vec::with_capacity(numbers.len() * 22), zmij::Buffer::new());
        for row in 0..count {
            for (mark, column) in self.marks.iter().zip(numbers.chunks(count)) {
                text.extend(mark.as_bytes());
                text.extend(
                    if column[row] == 0.0 {
                        "0"
                    } else {
                        digits.format_finite(column[row])
                    }
                    .as_bytes(),
                );
            }
            text.extend(self.marks[self.marks.len() - 1].as_bytes());
        }
        Ok(text)
    }
}

pub fn stream(
    model: &Model,
    kernel: &Kernel,
    path: &Path,
    format: Format,
    out: &mut Output<'_>,
) -> Result<(), Stop> {
    let inputs = [model.parameters(), model.constants()].concat();
    let inputs: Vec<&str> = inputs.iter().map(String::as_str).collect();
    let names = inputs
        .iter()
        .copied()
        .chain(kernel.columns().iter().map(String::as_str));
    let (mut header, marks): (String, Vec<String>) = match format {
        Format::Json => (
            String::new(),
            names
                .enumerate()
                .map(|(index, name)| format!("{}\"{name}\":", if index == 0 { '{' } else { ',' }))
                .chain(["}\n".into()])
                .collect(),
        ),
        Format::Text | Format::Csv => {
            let cells: Vec<String> = names
                .map(|name| {
                    if name.contains(',') {
                        format!("\"{name}\"")
                    } else {
                        name.into()
                    }
                })
                .collect();
            (
                cells.join(",") + "\n",
                (0..cells.len())
                    .map(|index| ",".repeat(index.min(1)))
                    .chain(["\n".into()])
                    .collect(),
            )
        }
        _ => return Err(Stop::Usage("--points writes csv or json".into())),
    };
    let in_file = |error: Error| error.in_context(path.display());
    let input = Metered {
        inner: open(path)?,
        read: 0,
        length: path.metadata().map_or(0, |about| about.len()),
        progress: out.progress,
    };
    let (mut reader, rows) = (
        DataReader::new(input, &inputs).map_err(in_file)?,
        Rows {
            kernel,
            inputs: &inputs,
            marks,
        },
    );
    let most = (BLOCK / rows.marks.len()).clamp(
        1,
        if kernel.is_compiled() {
            usize::MAX
        } else {
            256
        },
    );
    let (mut data, mut finished): (Data, Vec<Vec<u8>>) =
        (reader.read(most).map_err(in_file)?, Vec::new());
    // One block is written and the next is read while the one between them is computed.
    loop {
        let share = data.rows().div_ceil(TASKS).max(1);
        let compute = || {
            (0..data.rows())
                .into_par_iter()
                .step_by(share)
                .map(|start| rows.text(&data, start..data.rows().min(start + share)))
                .collect::<Vec<_>>()
        };
        let ((written, next), texts) = rayon::join(
            || {
                (
                    finished.iter().try_for_each(|text| out.write_all(text)),
                    reader.read(most),
                )
            },
            compute,
        );
        written?;
        finished = texts
            .into_iter()
            .collect::<Result<_, _>>()
            .map_err(in_file)?;
        out.write_all(std::mem::take(&mut header).as_bytes())?;
        if data.rows() == 0 {
            return Ok(());
        }
        data = next.map_err(in_file)?;
    }
}
