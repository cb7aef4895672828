//! The command line: a thin layer over the library.

mod answer;
mod arguments;
mod commands;
mod destination;
mod geometry;
mod inference;
mod model;
mod output;
mod points;

use std::process::ExitCode;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use clap::Parser;
use divgeo::Error;

use arguments::Cli;
use output::Stop;

fn report(error: &Error) -> String {
    let mut group = annotate_snippets::Group::with_title(Level::ERROR.primary_title(error.message()));
    if let Some(location) = error.location() {
        group = group.element(
            Snippet::source(&location.text)
                .path(&location.label)
                .annotation(AnnotationKind::Primary.span(location.span.clone())),
        );
    }
    if let Some(hint) = error.hint() {
        group = group.element(Level::HELP.message(hint));
    }
    let is_terminal = std::io::IsTerminal::is_terminal(&std::io::stderr()) && std::env::var_os("NO_COLOR").is_none();
    if is_terminal { Renderer::styled() } else { Renderer::plain() }.render(&[group])
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    match output::deliver(cli.output.as_deref(), |out| commands::run(&cli, out)) {
        Ok(true) | Err(Stop::Closed) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(Stop::Refused(error)) => {
            output::tell(report(&error));
            ExitCode::FAILURE
        }
        Err(Stop::Usage(message)) => {
            output::tell(format_args!("error: {message}"));
            ExitCode::from(2)
        }
    }
}
