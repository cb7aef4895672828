//! The command line: arguments, files and progress. Every result comes from the library, already written out.

mod arguments;
mod commands;
mod destination;
mod diagnostic;
mod input;
mod lists;
mod model;
mod output;
mod progress;

use std::process::ExitCode;

use clap::Parser;
use divgeo::Budget;

use arguments::Cli;
use commands::Outcome;
use output::{Output, Stop};
use progress::Bar;

const WRONG_USAGE: u8 = 2;

fn run(cli: &Cli) -> Result<Outcome, Stop> {
    let bar = Bar::new();
    let budget = bar.watching(Budget::new().effort(cli.effort));

    output::deliver(cli.output.as_deref(), |writer| {
        let mut out = Output::new(writer, &bar);
        bar.shown_during(|| budget.run(|| commands::run(cli, &mut out)))
    })
}

fn main() -> ExitCode {
    match run(&Cli::parse()) {
        Ok(Outcome::Answered) | Err(Stop::Closed) => ExitCode::SUCCESS,
        Ok(Outcome::CheckFailed) => ExitCode::FAILURE,
        Err(Stop::Refused(error) | Stop::Unwritten(error)) => {
            output::tell(diagnostic::render(&error));
            ExitCode::FAILURE
        }
        Err(Stop::Usage(message)) => {
            output::tell(format_args!("error: {message}"));
            ExitCode::from(WRONG_USAGE)
        }
    }
}
