//! What an output path leads to, and how that is written without harm.
//!
//! A device, a pipe or an open descriptor is written as results come. A file is first drafted under no name, so that
//! a command that fails or is killed leaves the folder as it was.

use std::fs::{File, OpenOptions};
use std::io::{self, ErrorKind, Seek, Write};
use std::path::{Path, PathBuf};

/// As many links as the kernel follows.
const MAX_LINKS: usize = 40;

pub enum Destination {
    Stream(Box<dyn Write + Send>),
    File(Draft),
}

/// The future contents of a regular file.
pub struct Draft {
    pub file: File,
    /// Where they go, with links followed.
    path: PathBuf,
}

fn folder_of(path: &Path) -> &Path {
    path.parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

/// Whether this names an open descriptor, as `/dev/stdout` does by way of `/proc/self/fd/1`.
fn is_descriptor(path: &Path) -> bool {
    folder_of(path).canonicalize().is_ok_and(|folder| {
        folder.ends_with("fd") && (folder.starts_with("/proc") || folder.starts_with("/dev"))
    })
}

/// The end of a chain of links, which need not exist, or the first descriptor on the way.
fn follow_links(path: &Path) -> PathBuf {
    let mut path = path.to_path_buf();
    for _ in 0..MAX_LINKS {
        match path.read_link() {
            Ok(target) if !is_descriptor(&path) => path = folder_of(&path).join(target),
            _ => break,
        }
    }
    path
}

/// Whoever opened a descriptor has chosen whether to empty its file, so it is only ever added to.
fn open_descriptor(path: &Path) -> io::Result<Box<dyn Write + Send>> {
    let is_own = folder_of(path).canonicalize().ok() == Path::new("/dev/fd").canonicalize().ok();
    Ok(if is_own && path.ends_with("1") {
        Box::new(io::stdout())
    } else if is_own && path.ends_with("2") {
        Box::new(io::stderr())
    } else {
        Box::new(OpenOptions::new().append(true).open(path)?)
    })
}

impl Destination {
    /// Fails now if the path cannot be written, and changes nothing there.
    pub fn open(path: &Path) -> io::Result<Self> {
        let path = follow_links(path);
        if is_descriptor(&path) {
            return open_descriptor(&path).map(Self::Stream);
        }

        let file = match OpenOptions::new().write(true).open(&path) {
            Ok(old) if !old.metadata()?.is_file() => return Ok(Self::Stream(Box::new(old))),
            // A file may be writable in a folder that is not.
            Ok(_) => tempfile::tempfile_in(folder_of(&path)).or_else(|_| tempfile::tempfile())?,
            Err(error) if error.kind() == ErrorKind::NotFound => {
                tempfile::tempfile_in(folder_of(&path))?
            }
            Err(error) => return Err(error),
        };
        Ok(Self::File(Draft { file, path }))
    }
}

impl Draft {
    /// Puts the contents in place: in one step where that loses nothing, and otherwise by copying them in.
    pub fn publish(mut self) -> io::Result<()> {
        if self.link_into_place().is_err() {
            self.file.rewind()?;
            io::copy(&mut self.file, &mut File::create(&self.path)?)?;
        }
        Ok(())
    }

    /// Fails if a new file could not stand in for the old one, which has other names or another owner.
    #[cfg(target_os = "linux")]
    fn link_into_place(&self) -> io::Result<()> {
        use std::os::fd::AsRawFd;
        use std::os::unix::fs::{MetadataExt, fchown};

        use rustix::fs::{AtFlags, CWD, linkat};

        let source = format!("/proc/self/fd/{}", self.file.as_raw_fd());
        let link = |name: &Path| {
            linkat(CWD, &source, CWD, name, AtFlags::SYMLINK_FOLLOW).map_err(io::Error::from)
        };
        let Ok(old) = self.path.metadata() else {
            return link(&self.path);
        };
        if old.nlink() > 1 {
            return Err(ErrorKind::Unsupported.into());
        }

        fchown(&self.file, Some(old.uid()), Some(old.gid()))?;
        self.file.set_permissions(old.permissions())?;
        // A link cannot replace a file, so the draft has a name of its own for the moment before it is renamed.
        let named = tempfile::Builder::new()
            .prefix("divgeo")
            .make_in(folder_of(&self.path), link)?;
        Ok(named.persist(&self.path)?)
    }

    #[cfg(not(target_os = "linux"))]
    fn link_into_place(&self) -> io::Result<()> {
        Err(ErrorKind::Unsupported.into())
    }
}
