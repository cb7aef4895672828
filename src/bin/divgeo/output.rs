//! Where results go.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use divgeo::{Error, ErrorKind};

use crate::destination::Destination;
use crate::progress::Bar;

/// Why a command ended early.
pub enum Stop {
    Refused(Error),
    /// The result could not be written.
    Unwritten(Error),
    Usage(String),
    /// Whoever was reading the output has stopped.
    Closed,
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::BrokenPipe {
            return Self::Closed;
        }
        Self::Unwritten(Error::new(
            ErrorKind::Input,
            format!("cannot write the output: {error}"),
        ))
    }
}

pub fn file_error(verb: &str, path: &Path, error: impl Display) -> Error {
    Error::new(
        ErrorKind::Input,
        format!("cannot {verb} {}: {error}", path.display()),
    )
}

pub type Writer<'a> = &'a mut (dyn Write + Send);

/// The result's destination, which may share a terminal with the progress bar.
pub struct Output<'a> {
    writer: Writer<'a>,
    pub bar: &'a Bar,
}

impl<'a> Output<'a> {
    pub fn new(writer: Writer<'a>, bar: &'a Bar) -> Self {
        Self { writer, bar }
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<(), Stop> {
        self.bar.hidden_during(|| {
            self.writer.write_all(bytes)?;
            if self.bar.is_drawn() {
                self.writer.flush()?;
            }
            Ok(())
        })
    }

    /// Tells people something beside the result.
    pub fn note(&self, message: impl Display) {
        self.bar
            .hidden_during(|| tell(format_args!("note: {message}")));
    }
}

/// Runs `work` on standard output, or on a file that appears only if it succeeds.
pub fn deliver<T>(
    path: Option<&Path>,
    work: impl FnOnce(Writer<'_>) -> Result<T, Stop>,
) -> Result<T, Stop> {
    let Some(path) = path else {
        return buffered(&mut io::stdout(), work);
    };

    let failed = |error: io::Error| file_error("write", path, error.kind());
    match Destination::open(path).map_err(failed)? {
        Destination::Stream(mut stream) => buffered(&mut stream, work),
        Destination::File(mut draft) => {
            let result = buffered(&mut draft.file, work)?;
            draft.publish().map_err(failed)?;
            Ok(result)
        }
    }
}

fn buffered<T>(
    writer: Writer<'_>,
    work: impl FnOnce(Writer<'_>) -> Result<T, Stop>,
) -> Result<T, Stop> {
    let mut buffer = BufWriter::new(writer);
    let result = work(&mut buffer)?;
    buffer.flush()?;
    Ok(result)
}

/// Writes a line to standard error. If that is full or closed, there is nowhere left to say so.
pub fn tell(message: impl Display) {
    let _ = writeln!(io::stderr(), "{message}");
}
