//! The commands and their flags.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use divgeo::{Format, Method, Quantity};

use crate::model::ModelArguments;

/// Information geometry from a typed density or divergence: right or refused
#[derive(Parser)]
#[command(name = "divgeo", version, max_term_width = 110, after_help = "Try: divgeo table gamma")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// How to write the result. Every command takes text and json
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

#[derive(Args)]
pub struct Alpha {
    /// The α of the connection: a number, or for formulas a new name [default: 0, Levi-Civita]
    #[arg(long = "alpha", id = "alpha", value_name = "A", allow_hyphen_values = true)]
    pub given: Option<String>,
}

impl Alpha {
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
    #[arg(long, value_name = "POINT", required_unless_present = "points", conflicts_with = "points")]
    pub at: Option<String>,
    /// A data file with a column for each parameter and constant, or - for standard input
    #[arg(long, value_name = "FILE")]
    pub points: Option<PathBuf>,
    /// The route to the numbers
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub method: Method,
    /// A data file with the covariates, over whose rows the tensors are averaged
    #[arg(long, value_name = "FILE")]
    pub data: Option<PathBuf>,
    #[command(flatten)]
    pub model: ModelArguments,
}

#[derive(Subcommand)]
pub enum Command {
    /// Formulas for the metric, the connections and the curvature
    Table {
        #[command(flatten)]
        selection: Selection,
        #[command(flatten)]
        model: ModelArguments,
    },
    /// The same as numbers, at one point or at many
    Eval(Eval),
    /// The derivation, step by step
    Derive {
        #[command(flatten)]
        selection: Selection,
        #[command(flatten)]
        model: ModelArguments,
    },
    /// Check the identities of the geometry, or a formula of your own
    Check {
        /// A formula to judge, with indices from 0 or by name: "metric[1][1] = 2/sigma^2"
        #[arg(long)]
        claim: Vec<String>,
        #[command(flatten)]
        alpha: Alpha,
        #[command(flatten)]
        model: ModelArguments,
    },
    /// List the built-in models, or print one's file
    #[command(alias = "catalog")]
    Catalogue {
        /// The model to print
        name: Option<String>,
    },
    /// The divergence between two points, or its formula
    Divergence {
        /// The first point: "mu=0,sigma=1"
        #[arg(long, value_name = "POINT", requires = "to")]
        from: Option<String>,
        /// The second point
        #[arg(long, value_name = "POINT", requires = "from")]
        to: Option<String>,
        #[command(flatten)]
        model: ModelArguments,
    },
    /// Print a completion script for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}
