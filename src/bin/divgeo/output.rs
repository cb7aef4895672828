//! Where results go, and the progress bar.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use divgeo::{Error, ErrorKind};
use indicatif::{ProgressBar, ProgressStyle};

use crate::destination::Destination;

/// Why a command ended early.
pub enum Stop {
    Refused(Error),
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
            Self::Closed
        } else {
            Self::Refused(Error::new(
                ErrorKind::Input,
                format!("cannot write the output: {error}"),
            ))
        }
    }
}

pub fn file_error(verb: &str, path: &Path, error: impl std::fmt::Display) -> Error {
    Error::new(
        ErrorKind::Input,
        format!("cannot {verb} {}: {error}", path.display()),
    )
}

pub struct Output<'a> {
    writer: &'a mut (dyn Write + Send),
    /// The share of the work that is done, in thousandths, or zero if that is not known.
    pub progress: &'a AtomicU64,
    /// Held while the bar is on the screen.
    bar: &'a std::sync::OnceLock<ProgressBar>,
}

impl Write for Output<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self.bar.get() {
            Some(bar) => bar.suspend(|| {
                self.writer
                    .write_all(bytes)
                    .and_then(|()| self.writer.flush())
                    .map(|()| bytes.len())
            }),
            None => self.writer.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

/// Runs `work`, with a bar on a terminal once it has lasted a second.
fn with_progress<T>(writer: &mut (dyn Write + Send), work: impl FnOnce(&mut Output<'_>) -> T) -> T {
    let (progress, bar, (finished, wait)) = (
        &AtomicU64::new(0),
        &std::sync::OnceLock::new(),
        mpsc::channel::<()>(),
    );
    std::thread::scope(|scope| {
        if io::stderr().is_terminal() {
            scope.spawn(move || {
                let mut pause = Duration::from_secs(1);
                while wait.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                    let (bar, done) = (
                        bar.get_or_init(|| ProgressBar::new(1000).with_elapsed(pause)),
                        progress.load(Ordering::Relaxed),
                    );
                    let template = if done > 0 {
                        "{elapsed} {bar:30} {percent}%"
                    } else {
                        "{elapsed} {spinner} working"
                    };
                    bar.set_style(
                        ProgressStyle::with_template(template)
                            .unwrap_or_else(|_| ProgressStyle::default_bar()),
                    );
                    bar.set_position(done);
                    bar.tick();
                    pause = Duration::from_millis(100);
                }
                bar.get().inspect(|bar| bar.finish_and_clear());
            });
        }
        let result = work(&mut Output {
            writer,
            progress,
            bar,
        });
        drop(finished);
        result
    })
}

/// Runs `work` on standard output, or on a file that appears only if it succeeds.
pub fn deliver<T>(
    path: Option<&Path>,
    work: impl FnOnce(&mut Output<'_>) -> Result<T, Stop>,
) -> Result<T, Stop> {
    let write_to = |writer: &mut (dyn Write + Send)| {
        let mut buffered = BufWriter::new(writer);
        let result = with_progress(&mut buffered, work)?;
        Ok(buffered.flush().map(|()| result)?)
    };
    let Some(path) = path else {
        return write_to(&mut io::stdout());
    };

    let failed = |error: io::Error| file_error("write", path, error.kind());
    match Destination::open(path).map_err(failed)? {
        Destination::Stream(mut stream) => write_to(&mut stream),
        Destination::File(mut draft) => {
            let result = write_to(&mut draft.file)?;
            draft.publish().map_err(failed)?;
            Ok(result)
        }
    }
}

/// Writes a line to standard error. If that is full or closed, there is nowhere left to say so.
pub fn tell(message: impl std::fmt::Display) {
    let _ = writeln!(io::stderr(), "{message}");
}
