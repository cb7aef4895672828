//! The command line: a thin layer over the library.

mod answer;
mod arguments;
mod commands;
mod destination;
mod diagnostic;
mod geometry;
mod inference;
mod model;
mod output;
mod points;

use std::process::ExitCode;

use clap::Parser;

use arguments::Cli;
use output::Stop;

fn main() -> ExitCode {
    let cli = Cli::parse();
    match output::deliver(cli.output.as_deref(), |out| commands::run(&cli, out)) {
        Ok(true) | Err(Stop::Closed) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(Stop::Refused(error)) => {
            output::tell(diagnostic::render(&error));
            ExitCode::FAILURE
        }
        Err(Stop::Usage(message)) => {
            output::tell(format_args!("error: {message}"));
            ExitCode::from(2)
        }
    }
}
