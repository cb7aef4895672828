//! The commands and their flags.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use divgeo::{Budget, Format, Formulas, Function, Language, Method, Model, Quantity};
use indexmap::IndexSet;

use crate::model::ModelArguments;

/// Information geometry from a typed density or divergence: right or refused
#[derive(Parser)]
#[command(
    name = "divgeo",
    version,
    max_term_width = 110,
    after_help = "Try: divgeo table gamma"
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// How to write the result. Every command takes text and json, and most take markdown and latex
    #[arg(
        long,
        global = true,
        value_enum,
        default_value_t,
        ignore_case = true,
        hide_possible_values = true,
        value_name = "text|json|markdown|latex|csv"
    )]
    pub format: Format,
    /// Write to this file, which appears only if the command succeeds
    #[arg(long, short, global = true, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Multiply the limits on work by this, to try harder or to give up sooner
    #[arg(long, global = true, default_value_t = 1.0, value_name = "FACTOR", value_parser = effort)]
    pub effort: f64,
}

/// A factor that the library accepts, so that any other is wrong usage.
fn effort(text: &str) -> Result<f64, Box<dyn std::error::Error + Send + Sync>> {
    let factor = text.parse()?;
    Ok(Budget::new()
        .effort(factor)
        .run(|| divgeo::Result::Ok(factor))?)
}

#[derive(Args)]
pub struct Selection {
    /// Any of metric, inverse_metric, gamma, gamma_dual, cubic, gamma_alpha, christoffel, riemann, ricci,
    /// scalar_curvature, volume, entropy, bias [default: metric,gamma,gamma_dual,cubic]
    #[arg(long, value_delimiter = ',', value_name = "LIST")]
    pub show: Vec<Quantity>,
    #[command(flatten)]
    pub alpha: Alpha,
}

impl Selection {
    /// Those that were named, each once, or else the default ones.
    pub fn quantities(&self, formulas: &Formulas) -> Vec<Quantity> {
        if self.show.is_empty() {
            return formulas.default_quantities();
        }
        let distinct: IndexSet<Quantity> = self.show.iter().copied().collect();
        distinct.into_iter().collect()
    }
}

#[derive(Args)]
pub struct Alpha {
    /// The α of the connection: a number, or for formulas a new name [default: 0, Levi-Civita]
    #[arg(
        long = "alpha",
        id = "alpha",
        value_name = "A",
        allow_hyphen_values = true
    )]
    pub given: Option<String>,
}

impl Alpha {
    pub fn formulas(&self, model: &Model) -> Formulas {
        match &self.given {
            Some(alpha) => model.formulas().alpha(alpha),
            None => model.formulas(),
        }
    }

    pub fn text(&self) -> &str {
        self.given.as_deref().unwrap_or("0")
    }
}

#[derive(Args)]
pub struct Ends {
    /// The first point: "mu=0,sigma=1"
    #[arg(long, value_name = "POINT")]
    pub from: String,
    /// The second point
    #[arg(long, value_name = "POINT")]
    pub to: String,
}

#[derive(Args)]
pub struct Eval {
    #[command(flatten)]
    pub selection: Selection,
    /// The point: "mu=0,sigma=sqrt(2)"
    #[arg(
        long,
        value_name = "POINT",
        required_unless_present = "points",
        conflicts_with = "points"
    )]
    pub at: Option<String>,
    /// A data file with a column for each parameter and constant, or - for standard input
    #[arg(long, value_name = "FILE")]
    pub points: Option<PathBuf>,
    /// The route to the numbers
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub method: Method,
    #[command(flatten)]
    pub design: Design,
    #[command(flatten)]
    pub model: ModelArguments,
}

#[derive(Args)]
pub struct Route {
    /// The first point: "mu=0,sigma=1"
    #[arg(long, value_name = "POINT")]
    pub from: String,
    /// The second point
    #[arg(
        long,
        value_name = "POINT",
        required_unless_present = "velocity",
        conflicts_with = "velocity"
    )]
    pub to: Option<String>,
    /// The velocity at the first point, in place of the second: "1,0"
    #[arg(long, value_name = "LIST", allow_hyphen_values = true)]
    pub velocity: Option<String>,
    #[command(flatten)]
    pub alpha: Alpha,
    #[command(flatten)]
    pub design: Design,
}

#[derive(Args)]
pub struct Design {
    /// A data file with the covariates, over whose rows the tensors are averaged
    #[arg(long, value_name = "FILE")]
    pub data: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Picture {
    /// Circles of the metric
    Ellipses,
    /// Geodesics between --from and --to, for several α
    Geodesics,
    /// The scalar curvature
    Curvature,
    /// The Jeffreys prior
    Jeffreys,
    /// The densities along the geodesic between --from and --to
    Densities,
}

#[derive(Args)]
pub struct Plot {
    /// What to draw [default: geodesics if two points are given, otherwise ellipses]
    #[arg(long, value_enum)]
    pub kind: Option<Picture>,
    /// The one or two parameters to draw [default: the first two]
    #[arg(long, value_delimiter = ',', value_name = "LIST")]
    pub axes: Vec<String>,
    /// The range of an axis: "sigma=0.5..3"
    #[arg(long, value_name = "NAME=LOW..HIGH")]
    pub range: Vec<String>,
    /// The point at which the other parameters are held, and about which ranges are chosen
    #[arg(long, value_name = "POINT")]
    pub at: Option<String>,
    /// The start of the geodesics
    #[arg(long, value_name = "POINT", requires = "to")]
    pub from: Option<String>,
    /// Their end
    #[arg(long, value_name = "POINT", requires = "from")]
    pub to: Option<String>,
    /// The α of the connection, or a list of them for geodesics [default: 0; for geodesics 1,0,-1]
    #[arg(long, value_name = "LIST", allow_hyphen_values = true)]
    pub alpha: Option<String>,
    #[command(flatten)]
    pub design: Design,
    #[command(flatten)]
    pub model: ModelArguments,
}

#[derive(Args)]
pub struct Fit {
    /// A data file with a column for each variable and covariate, or - for standard input
    #[arg(long, value_name = "FILE")]
    pub data: PathBuf,
    /// The column that counts how often each row occurs
    #[arg(long, value_name = "COLUMN")]
    pub weights: Option<String>,
    /// Give Firth's bias-reduced estimate
    #[arg(long)]
    pub firth: bool,
    /// Start here, in place of a search
    #[arg(long, value_name = "POINT")]
    pub start: Option<String>,
    #[command(flatten)]
    pub model: ModelArguments,
}

#[derive(Args)]
pub struct Project {
    /// The distribution to project
    #[arg(long, value_name = "POINT")]
    pub at: String,
    /// A constraint on a mean, with =, >= or <=: "x^2 = 2"
    #[arg(
        long,
        value_name = "CONSTRAINT",
        allow_hyphen_values = true,
        required_unless_present = "onto",
        conflicts_with = "onto"
    )]
    pub mean: Vec<String>,
    /// Another model, onto which to take the m-projection
    #[arg(long, value_name = "MODEL")]
    pub onto: Option<String>,
    #[command(flatten)]
    pub model: ModelArguments,
}

#[derive(Args)]
pub struct Exponents {
    #[command(flatten)]
    pub ends: Ends,
    /// Decide for the second point when the statistic's sample mean is at least this
    #[arg(
        long,
        default_value = "0",
        value_name = "NUMBER",
        allow_hyphen_values = true
    )]
    pub threshold: String,
    /// The statistic [default: the log-likelihood ratio]
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    pub statistic: Option<String>,
    /// Also draw the trade-off between the two errors
    #[arg(long, value_name = "FILE.svg")]
    pub plot: Option<PathBuf>,
    #[command(flatten)]
    pub model: ModelArguments,
}

#[derive(Args)]
pub struct Tensors {
    #[command(flatten)]
    pub selection: Selection,
    #[command(flatten)]
    pub model: ModelArguments,
}

#[derive(Args)]
pub struct Check {
    /// A formula to judge, with indices from 0 or by name: "metric[1][1] = 2/sigma^2"
    #[arg(long)]
    pub claim: Vec<String>,
    #[command(flatten)]
    pub alpha: Alpha,
    #[command(flatten)]
    pub model: ModelArguments,
}

#[derive(Args)]
pub struct Divergence {
    /// The first point: "mu=0,sigma=1"
    #[arg(long, value_name = "POINT", requires = "to")]
    pub from: Option<String>,
    /// The second point
    #[arg(long, value_name = "POINT", requires = "from")]
    pub to: Option<String>,
    #[command(flatten)]
    pub model: ModelArguments,
}

#[derive(Args)]
pub struct Distance {
    #[command(flatten)]
    pub ends: Ends,
    #[command(flatten)]
    pub design: Design,
    #[command(flatten)]
    pub model: ModelArguments,
}

#[derive(Args)]
pub struct Geodesic {
    #[command(flatten)]
    pub route: Route,
    /// The number of steps
    #[arg(long, default_value_t = 10, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    pub steps: u32,
    /// Take equal steps of length, not of the affine parameter
    #[arg(long)]
    pub by_length: bool,
    #[command(flatten)]
    pub model: ModelArguments,
}

#[derive(Args)]
pub struct Transport {
    /// The vector's components: "1,0"
    #[arg(long, value_name = "LIST", allow_hyphen_values = true)]
    pub vector: String,
    /// The first point: "mu=0,sigma=1"
    #[arg(
        long,
        value_name = "POINT",
        required_unless_present = "curve",
        requires = "to"
    )]
    pub from: Option<String>,
    /// The second point
    #[arg(long, value_name = "POINT", requires = "from")]
    pub to: Option<String>,
    /// A curve for t from 0 to 1, in place of the geodesic: "mu=t,sigma=1+t^2"
    #[arg(long, value_name = "POINT", conflicts_with = "from")]
    pub curve: Option<String>,
    #[command(flatten)]
    pub alpha: Alpha,
    #[command(flatten)]
    pub design: Design,
    #[command(flatten)]
    pub model: ModelArguments,
}

#[derive(Args)]
pub struct Export {
    /// The language
    #[arg(long, value_enum, ignore_case = true)]
    pub to: Language,
    /// Any quantity that table shows, or log_density, score, metric_derivatives, log_jeffreys,
    /// log_jeffreys_gradient [default: metric,gamma,gamma_dual,cubic]
    #[arg(long, value_delimiter = ',', value_name = "LIST")]
    pub show: Vec<Function>,
    #[command(flatten)]
    pub alpha: Alpha,
    #[command(flatten)]
    pub design: Design,
    #[command(flatten)]
    pub model: ModelArguments,
}

#[derive(Subcommand)]
pub enum Command {
    /// Formulas for the metric, the connections and the curvature
    Table(Tensors),
    /// The same as numbers, at one point or at many
    Eval(Eval),
    /// The derivation, step by step
    Derive(Tensors),
    /// Check the identities of the geometry, or a formula of your own
    Check(Check),
    /// List the built-in models, or print one's file
    #[command(alias = "catalog")]
    Catalogue {
        /// The model to print
        name: Option<String>,
    },
    /// The divergence between two points, or its formula
    Divergence(Divergence),
    /// Whether the model is dually flat, an exponential or mixture family, or of constant curvature
    Structure(ModelArguments),
    /// The Fisher–Rao distance between two points
    Distance(Distance),
    /// Points along an α-geodesic
    Geodesic(Geodesic),
    /// Carry a vector along a geodesic, or along a given curve
    Transport(Transport),
    /// The Jeffreys prior, whether it is proper, and its normaliser
    Jeffreys(ModelArguments),
    /// Draw the geometry, as SVG
    Plot(Plot),
    /// Maximum likelihood, with standard errors and bias
    Fit(Fit),
    /// Project a distribution onto constraints on its means, or onto another model
    Project(Project),
    /// The error exponents of a test between two points
    Exponents(Exponents),
    /// Formulas as source code
    Export(Export),
    /// Print a completion script for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}
