//! The model named on the command line: a file or a catalogue entry, under any keys given as flags.

use clap::Args;
use divgeo::{Error, ErrorKind, Model, ModelFile};

use crate::input::read_model_file;
use crate::lists::{Assignment, all_entries, assignments, entries};
use crate::output::Stop;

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
    /// The distribution function, in place of a density
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    cdf: Option<String>,
    /// The hazard function, in place of a density
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    hazard: Option<String>,
    /// The quantile function in u, in place of a density
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    quantile: Option<String>,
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

impl ModelArguments {
    pub fn load(&self) -> Result<Model, Stop> {
        let mut file = match &self.model {
            Some(name) => read_model_file(name)?,
            None => ModelFile::default(),
        };
        self.keys.replace_in(&mut file);
        self.keys.add_to(&mut file)?;

        if self.model.is_none() && file == ModelFile::default() {
            let advice =
                "give a model: a file, a name from `divgeo catalogue`, or its keys as flags";
            return Err(Stop::Usage(advice.into()));
        }
        Ok(file.try_into()?)
    }
}

impl Keys {
    /// Applies the flags that take the place of a file's key.
    fn replace_in(&self, file: &mut ModelFile) {
        replace_list(&mut file.parameters, &self.parameters);
        replace_list(&mut file.constants, &self.constants);
        replace_list(&mut file.constraints, &self.constraints);
        replace_list(&mut file.periodic, &self.periodic);
        replace_list(&mut file.covariates, &self.covariates);
        replace_list(&mut file.support, &self.support);
        replace_list(&mut file.probabilities, &self.probabilities);

        replace_text(&mut file.divergence, &self.divergence);
        replace_text(&mut file.potential, &self.potential);
        replace_text(&mut file.name, &self.name);

        // Any way to give the density replaces them all.
        let flags = [
            &self.density,
            &self.log_density,
            &self.cdf,
            &self.hazard,
            &self.quantile,
        ];
        if flags.iter().any(|flag| flag.is_some()) {
            [
                file.density,
                file.log_density,
                file.cdf,
                file.hazard,
                file.quantile,
            ] = flags.map(Option::clone);
        }
        if let Some(matrix) = &self.metric {
            file.metric = entries(matrix).iter().map(|row| entries(row)).collect();
        }
    }

    /// Applies the flags that add to a file's key.
    fn add_to(&self, file: &mut ModelFile) -> Result<(), Stop> {
        for Assignment { name, value } in assignments("define", &self.define)? {
            file.define.insert(name, value);
        }
        for Assignment { name, value } in assignments("sizes", &self.sizes)? {
            let not_whole = |_| {
                Error::new(
                    ErrorKind::Input,
                    format!("the size `{value}` is not a whole number"),
                )
            };
            file.sizes.insert(name, value.parse().map_err(not_whole)?);
        }

        file.fix.extend(all_entries(&self.fix));
        file.normalize |= self.normalize;
        file.unconstrained |= self.unconstrained;
        Ok(())
    }
}

fn replace_list(key: &mut Vec<String>, flag: &[String]) {
    if !flag.is_empty() {
        *key = all_entries(flag);
    }
}

fn replace_text(key: &mut Option<String>, flag: &Option<String>) {
    if flag.is_some() {
        key.clone_from(flag);
    }
}
