//! A refusal as the terminal shows it, with its hints in terms of commands and flags.

use std::io::IsTerminal;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use divgeo::{Error, Hint};

fn worded(hint: &Hint) -> String {
    match hint {
        Hint::MakeConstant(Some(name)) => format!("make it a constant, with `--fix {name}`"),
        Hint::MakeConstant(None) => "make that parameter a constant, with `--fix`".into(),
        Hint::GiveValue(name) => format!("give it with `--fix {name}=VALUE`"),
        Hint::GiveData => "give it with `--data`".into(),
        Hint::EvaluateVolume => "use `eval --show volume --data FILE`".into(),
        Hint::GiveTwoPoints => "give two points, with `--from` and `--to`".into(),
        Hint::GiveStart => "try `--start`".into(),
        Hint::AskForNumbers => "`eval` gives numbers".into(),
        Hint::AskForDistance => "use `distance`".into(),
        Hint::AskForMetricAndCubic => "ask for `metric,cubic`".into(),
        Hint::UseNumericMethod => "`eval --method numeric` uses no derived formula".into(),
        other => other.to_string(),
    }
}

pub fn render(error: &Error) -> String {
    let mut group = Group::with_title(Level::ERROR.primary_title(error.message()));
    if let Some(location) = error.location() {
        let mark = AnnotationKind::Primary.span(location.span.clone());
        group = group.element(
            Snippet::source(&location.text)
                .path(&location.label)
                .annotation(mark),
        );
    }
    if let Some(hint) = error.hint_in(worded) {
        group = group.element(Level::HELP.message(hint));
    }

    let has_colour = std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    let renderer = if has_colour {
        Renderer::styled()
    } else {
        Renderer::plain()
    };
    renderer.render(&[group])
}
