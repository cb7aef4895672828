//! The files that commands read.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use divgeo::{At, Data, Error, Model, ModelFile, Stage};

use crate::arguments::Design;
use crate::output::{Stop, file_error};
use crate::progress::Bar;

/// More than any model file may hold, so that an endless input is refused.
const MAX_MODEL_BYTES: u64 = 5 << 20;

/// The keys in a file, or else in the catalogue's model of that name.
pub fn read_model_file(name: &str) -> Result<ModelFile, Error> {
    let path = Path::new(name);
    let is_file = path.exists() && !path.is_dir();
    let is_from_scipy = name.starts_with("scipy.") && !name.ends_with(".toml");
    let looks_like_path = name.contains(['/', '\\', '.']) && !is_from_scipy;
    if !is_file && !looks_like_path {
        return ModelFile::from_toml(&Model::catalogue_file(name)?);
    }

    let mut text = String::new();
    File::open(path)
        .and_then(|file| file.take(MAX_MODEL_BYTES).read_to_string(&mut text))
        .map_err(|error| file_error("read", path, error))?;
    ModelFile::from_toml(&text)
}

/// A file, or standard input for `-`.
fn open(path: &Path) -> Result<Box<dyn Read + Send>, Error> {
    if path == Path::new("-") {
        return Ok(Box::new(io::stdin()));
    }
    let file = File::open(path).map_err(|error| file_error("read", path, error))?;
    Ok(Box::new(file))
}

pub fn read_data(path: &Path, columns: &[String]) -> Result<Data, Error> {
    let columns: Vec<&str> = columns.iter().map(String::as_str).collect();
    Data::read(open(path)?, &columns).map_err(|error| error.in_context(path.display()))
}

impl Design {
    pub fn read(&self, model: &Model) -> Result<Option<Data>, Stop> {
        let Some(path) = &self.data else {
            return Ok(None);
        };
        if model.covariates().is_empty() {
            return Err(Stop::Usage(
                "--data gives covariates, and this model has none".into(),
            ));
        }
        Ok(Some(read_data(path, &model.covariates())?))
    }
}

/// `at`, with the connection and any covariates that the flags chose.
pub fn configured(at: At, alpha: &str, data: Option<&Data>) -> Result<At, Error> {
    let at = at.alpha(alpha)?;
    match data {
        Some(data) => at.data(data),
        None => Ok(at),
    }
}

/// A file of points. How much of it has been read is how far their evaluation has come.
pub struct PointsFile {
    reader: Box<dyn Read + Send>,
    bytes_read: u64,
    /// Zero for a pipe, whose length is not known.
    length: u64,
    bar: Bar,
}

impl PointsFile {
    pub fn open(path: &Path, bar: &Bar) -> Result<Self, Error> {
        let length = path.metadata().map_or(0, |about| about.len());
        Ok(Self {
            reader: open(path)?,
            bytes_read: 0,
            length,
            bar: bar.clone(),
        })
    }
}

impl Read for PointsFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(buffer)?;
        self.bytes_read += count as u64;
        self.bar
            .report(Stage::Evaluating, self.bytes_read, self.length);
        Ok(count)
    }
}
