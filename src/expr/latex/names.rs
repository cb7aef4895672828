//! Names in math mode, and text outside it.

use crate::expr::greek;

/// Any text, on one line, for use outside math mode.
pub(crate) fn escape(text: &str) -> String {
    let escaped = |c: char| match c {
        '\\' => r"\textbackslash{}".into(),
        '~' => r"\textasciitilde{}".into(),
        '^' => r"\textasciicircum{}".into(),
        '<' | '>' | '|' => format!("${c}$"),
        '{' | '}' | '$' | '&' | '#' | '%' | '_' => format!("\\{c}"),
        _ if c.is_control() => " ".into(),
        _ if let Some(name) = greek::name_of(c) => format!("$\\{name}$"),
        _ => String::from(c),
    };
    text.chars().map(escaped).collect()
}

/// A symbol's name. What follows its first letters becomes a subscript, so `sigma1'` is `\sigma'_{1}` and `s_x_y` is
/// `s_{x,y}`. A report's name for a function of a bound name, such as `w1(z)`, keeps its argument.
pub(crate) fn name(text: &str) -> String {
    if let Some((function, argument)) = text.strip_suffix(')').and_then(|call| call.split_once('('))
    {
        return format!("{}({})", name(function), name(argument));
    }

    let (bare, prime) = match text.strip_suffix('\'') {
        Some(bare) => (bare, "'"),
        None => (text, ""),
    };

    let (stem, rest) = greek::split(bare);
    let subscripts: Vec<&str> = rest.strip_prefix('_').unwrap_or(rest).split('_').collect();
    if stem.is_empty() || subscripts.contains(&"") {
        return word(bare) + prime;
    }
    let subscripts: Vec<String> = subscripts.into_iter().map(word).collect();
    format!("{}{prime}_{{{}}}", word(stem), subscripts.join(","))
}

/// One part of a name: a Greek letter, typed or spelt out, a Latin letter, a number, or else a word in italics.
///
/// A browser does not read commands inside `\textit`, so only letters that math mode lacks are put there.
fn word(text: &str) -> String {
    let lettered = greek::lettered(text);
    let characters: Vec<char> = lettered.as_deref().unwrap_or(text).chars().collect();

    let mut set = String::new();
    for run in characters.chunk_by(|a, b| a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric()) {
        let letters = String::from_iter(run);
        set += &match run {
            [only] => character(*only),
            _ if run.iter().all(char::is_ascii_digit) => letters,
            _ => format!(r"\mathit{{{letters}}}"),
        };
        if set.ends_with(|c: char| c.is_ascii_alphabetic()) {
            set.push(' ');
        }
    }
    set.trim_end().into()
}

fn character(c: char) -> String {
    match c {
        '\\' => r"\backslash".into(),
        '~' => r"{\sim}".into(),
        '^' => r"{\wedge}".into(),
        '`' => "{'}".into(),
        '{' | '}' | '$' | '&' | '#' | '%' | '_' => format!("\\{c}"),
        _ if c.is_control() || c.is_whitespace() => r"\;".into(),
        _ if c.is_ascii() => c.into(),
        _ if let Some(name) = greek::name_of(c) => format!("\\{name}"),
        _ => format!(r"\textit{{{c}}}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_command_is_left_inside_text() {
        for (text, latex) in [
            ("sigma_x", r"\sigma_{x}"),
            ("log_sigma_x", r"\mathit{log}_{\sigma,x}"),
            ("rate_", r"\mathit{rate}\_"),
            ("βx", r"\beta x"),
            ("débit", r"d \textit{é}\mathit{bit}"),
            ("w1(z)", "w_{1}(z)"),
        ] {
            assert_eq!(name(text), latex);
        }
    }

    #[test]
    fn a_name_cannot_carry_markup() {
        assert_eq!(name("%"), r"\%");
        assert_eq!(name("a_}\n"), r"a_{\}\;}");
    }
}
