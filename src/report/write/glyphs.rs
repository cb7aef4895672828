//! Characters beyond ASCII in a LaTeX document.

use std::collections::BTreeSet;

/// Those that pdfLaTeX can set without another package.
const KNOWN_TO_PDFLATEX: &str = "àáâãäåæçèéêëìíîïÀÁÂÄÅÇÈÉÑÓÖØÜßñòóôöøùúûü–—‘’“”";

/// The command for a mathematical symbol that the sentences of a derivation or a check use.
pub(in crate::report) fn command(symbol: char) -> Option<&'static str> {
    Some(match symbol {
        '∂' => r"\partial",
        '∇' => r"\nabla",
        '∫' => r"\int",
        '∑' => r"\sum",
        '√' => r"\surd",
        '∞' => r"\infty",
        '≥' => r"\ge",
        '≤' => r"\le",
        '≠' => r"\ne",
        '→' => r"\to",
        '±' => r"\pm",
        '∓' => r"\mp",
        '−' => "-",
        '·' => r"\cdot",
        '×' => r"\times",
        '‖' => r"\|",
        '…' => r"\ldots",
        '′' => "{}'",
        '⁽' => "{}^(",
        '⁾' => "{}^)",
        '⁰' => "{}^0",
        '₀' => "{}_0",
        '²' => "{}^2",
        '³' => "{}^3",
        '₁' => "{}_1",
        '₂' => "{}_2",
        '₃' => "{}_3",
        _ => return None,
    })
}

/// `body`, with commands in place of its mathematical symbols.
pub(super) fn with_symbols_set(body: &str) -> String {
    // The tilde of Γ̃ is a character of its own, which follows the letter's command.
    let body = body.replace("$\\Gamma$\u{303}", r"$\tilde\Gamma$");

    let mut text = String::with_capacity(body.len());
    for c in body.chars() {
        match command(c) {
            Some(command) => text += &format!(r"\ensuremath{{{command}}}"),
            None => text.push(c),
        }
    }
    text
}

/// pdfLaTeX stops at a character that it has no glyph for, so these lines show each by its code. Other engines skip them.
pub(super) fn declarations(body: &str) -> String {
    let unknown: BTreeSet<char> = body
        .chars()
        .filter(|c| !c.is_ascii() && !KNOWN_TO_PDFLATEX.contains(*c))
        .collect();
    let declaration = |code: u32| {
        format!(
            "\\ifdefined\\DeclareUnicodeCharacter\\DeclareUnicodeCharacter{{{code:04X}}}{{[U+{code:04X}]}}\\fi\n"
        )
    };
    unknown
        .into_iter()
        .map(u32::from)
        .map(declaration)
        .collect()
}
