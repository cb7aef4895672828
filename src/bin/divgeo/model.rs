//! The model named on the command line: a file or a catalogue entry, under any keys given as flags.

use std::io::Read;
use std::path::Path;

use clap::Args;
use divgeo::{Data, Error, ErrorKind, Model, ModelFile};

use crate::output::{Stop, file_error};

/// More than any model file may hold, so that an endless input is refused.
const MAX_BYTES: u64 = 5 << 20;

#[derive(Args)]
pub struct ModelArguments {
    /// A model file, or a name from the catalogue
    model: Option<String>,
    #[command(flatten)]
    keys: Keys,
}

#[derive(Args)]
#[command(next_help_heading = "Model keys, in place of a file or over one")]
struct Keys {
    /// The coordinates with their ranges: "mu, sigma > 0"
    #[arg(long, value_name = "LIST", allow_hyphen_values = true)]
    parameters: Vec<String>,
    /// Symbols that are not coordinates
    #[arg(long, value_name = "LIST", allow_hyphen_values = true)]
    constants: Vec<String>,
    /// Further inequalities: "p + q < 1"
    #[arg(long, value_name = "LIST", allow_hyphen_values = true)]
    constraints: Vec<String>,
    /// Parameters whose range wraps round
    #[arg(long, value_name = "LIST")]
    periodic: Vec<String>,
    /// Data columns on which the density is conditional
    #[arg(long, value_name = "LIST")]
    covariates: Vec<String>,
    /// The variables: "x in (0, inf)" or "k in 0..n"
    #[arg(long, value_name = "LIST")]
    support: Vec<String>,
    /// The density or mass function
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    density: Option<String>,
    /// Its logarithm
    #[arg(
        long,
        alias = "log_density",
        value_name = "EXPR",
        allow_hyphen_values = true
    )]
    log_density: Option<String>,
    /// The density is known only up to a factor
    #[arg(long)]
    normalize: bool,
    /// The probabilities of the outcomes 0, 1, …
    #[arg(long, value_name = "LIST", allow_hyphen_values = true)]
    probabilities: Vec<String>,
    /// A formula with primes, or beside a distribution a name such as hellinger
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    divergence: Option<String>,
    /// A convex function
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    potential: Option<String>,
    /// A matrix: "[[1/y^2, 0], [0, 1/y^2]]"
    #[arg(long, value_name = "MATRIX")]
    metric: Option<String>,
    /// A named subexpression: "sigma = exp(rho)"
    #[arg(long, value_name = "NAME=EXPR")]
    define: Vec<String>,
    /// The length of indexed names: "n=5"
    #[arg(long, value_name = "NAME=N")]
    sizes: Vec<String>,
    /// The title
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    name: Option<String>,
    /// Make a parameter a constant, or give a parameter or constant its value
    #[arg(long, value_name = "NAME[=VALUE]")]
    fix: Vec<String>,
    /// Take logarithms and logits of the bounded parameters as the coordinates
    #[arg(long)]
    unconstrained: bool,
}

/// The entries of a list, which may be in brackets and quotes as in a file. Commas inside brackets do not count.
pub fn entries(list: &str) -> Vec<String> {
    let list = list
        .trim()
        .strip_prefix('[')
        .and_then(|rest| rest.strip_suffix(']'))
        .unwrap_or(list);
    let mut depth = 0;
    let is_separator = |c: char| {
        depth += i32::from("([".contains(c)) - i32::from(")]".contains(c));
        c == ',' && depth == 0
    };
    list.split(is_separator)
        .map(|entry| entry.trim().trim_matches('"').to_string())
        .filter(|entry| !entry.is_empty())
        .collect()
}

fn all_entries(lists: &[String]) -> Vec<String> {
    lists.iter().flat_map(|list| entries(list)).collect()
}

fn assignments(flag: &str, lists: &[String]) -> Result<Vec<(String, String)>, Stop> {
    let split = |entry: String| {
        entry
            .split_once('=')
            .map(|(name, value)| (name.trim().into(), value.trim().trim_matches('"').into()))
    };
    all_entries(lists)
        .into_iter()
        .map(split)
        .collect::<Option<_>>()
        .ok_or_else(|| Stop::Usage(format!("--{flag} takes NAME=VALUE")))
}

pub fn read_file(name: &str) -> Result<ModelFile, Error> {
    let path = Path::new(name);
    if !(path.exists() && !path.is_dir() || name.contains(['/', '\\', '.'])) {
        return ModelFile::from_toml(&Model::catalogue_file(name)?);
    }
    let mut text = String::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(MAX_BYTES).read_to_string(&mut text))
        .map_err(|error| file_error("read", path, error))?;
    ModelFile::from_toml(&text)
}

pub fn open(path: &Path) -> Result<Box<dyn Read + Send>, Error> {
    if path == Path::new("-") {
        return Ok(Box::new(std::io::stdin()));
    }
    Ok(Box::new(
        std::fs::File::open(path).map_err(|error| file_error("read", path, error))?,
    ))
}

pub fn read_data(path: &Path, names: &[String]) -> Result<Data, Error> {
    Data::read(
        open(path)?,
        &names.iter().map(String::as_str).collect::<Vec<_>>(),
    )
    .map_err(|error| error.in_context(path.display()))
}

impl crate::arguments::Design {
    pub fn read(&self, model: &Model) -> Result<Option<Data>, Stop> {
        if self.data.is_some() && model.covariates().is_empty() {
            return Err(Stop::Usage(
                "--data gives covariates, and this model has none".into(),
            ));
        }
        Ok(self
            .data
            .as_ref()
            .map(|path| read_data(path, &model.covariates()))
            .transpose()?)
    }
}

pub fn at(
    model: &Model,
    point: &str,
    alpha: &str,
    data: Option<&Data>,
) -> Result<divgeo::At, Error> {
    data.into_iter()
        .try_fold(model.at_named(point)?.alpha(alpha)?, divgeo::At::data)
}

/// The value of a constant expression.
pub fn constant(text: &str) -> Result<f64, Error> {
    let expr: divgeo::Expr = text.parse()?;
    // A short decimal is read as the double nearest to it.
    text.trim()
        .parse()
        .ok()
        .filter(|value: &f64| value.is_finite())
        .map_or_else(|| expr.eval(&[]), Ok)
}

impl ModelArguments {
    pub fn load(&self) -> Result<Model, Stop> {
        let (mut file, keys) = (
            self.model
                .as_deref()
                .map(read_file)
                .transpose()?
                .unwrap_or_default(),
            &self.keys,
        );
        if keys.density.is_some() || keys.log_density.is_some() {
            (file.density, file.log_density) = (keys.density.clone(), keys.log_density.clone());
        }
        let lists = [
            (&mut file.parameters, &keys.parameters),
            (&mut file.constants, &keys.constants),
            (&mut file.constraints, &keys.constraints),
            (&mut file.periodic, &keys.periodic),
            (&mut file.covariates, &keys.covariates),
            (&mut file.support, &keys.support),
            (&mut file.probabilities, &keys.probabilities),
        ];
        lists
            .into_iter()
            .filter(|(_, flag)| !flag.is_empty())
            .for_each(|(key, flag)| *key = all_entries(flag));
        for (key, flag) in [
            (&mut file.divergence, &keys.divergence),
            (&mut file.potential, &keys.potential),
            (&mut file.name, &keys.name),
        ] {
            *key = flag.clone().or(key.take());
        }
        if let Some(matrix) = &keys.metric {
            file.metric = entries(matrix).iter().map(|row| entries(row)).collect();
        }
        file.define.extend(assignments("define", &keys.define)?);
        for (name, size) in assignments("sizes", &keys.sizes)? {
            file.sizes.insert(
                name,
                size.parse().map_err(|_| {
                    Error::new(
                        ErrorKind::Input,
                        format!("the size `{size}` is not a whole number"),
                    )
                })?,
            );
        }
        file.fix.extend(all_entries(&keys.fix));
        file.normalize |= keys.normalize;
        file.unconstrained |= keys.unconstrained;
        if file == ModelFile::default() && self.model.is_none() {
            return Err(Stop::Usage(
                "give a model: a file, a name from `divgeo catalogue`, or its keys as flags".into(),
            ));
        }
        Ok(file.try_into()?)
    }
}
