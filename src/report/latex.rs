//! The frame of a LaTeX document. Formulas, names and text are set by [`crate::expr::latex`].

use std::collections::BTreeSet;
use std::fmt::Write;

use crate::expr::Expr;
use crate::expr::latex::Layout;
pub(super) use crate::expr::latex::{escape, name, relation};

/// `\entry` sets an equation with a hanging indent, so that a long one breaks like a paragraph.
const PREAMBLE: &str = r"\documentclass{article}
\usepackage{amsmath}
\usepackage[margin=2.2cm]{geometry}
\setlength{\parindent}{0pt}
\setlength{\parskip}{4pt}
\newcommand{\entry}[1]{{\leftskip=4em\lineskip=4pt\lineskiplimit=4pt\noindent\hspace*{-3em}#1\par}\smallskip}
";

/// The characters beyond ASCII that pdfLaTeX can set without another package.
const KNOWN_TO_PDFLATEX: &str = "àáâãäåæçèéêëìíîïÀÁÂÄÅÇÈÉÑÓÖØÜßñòóôöøùúûü–—‘’“”";

/// A whole document around `body`.
pub(super) fn document(body: &str) -> String {
    // pdfLaTeX stops at a character that it has no glyph for, so each is shown by its code. Other engines skip this.
    let unknown: BTreeSet<char> = body
        .chars()
        .filter(|c| !c.is_ascii() && !KNOWN_TO_PDFLATEX.contains(*c))
        .collect();

    let mut declarations = String::new();
    for code in unknown.into_iter().map(u32::from) {
        writeln!(
            declarations,
            r"\ifdefined\DeclareUnicodeCharacter\DeclareUnicodeCharacter{{{code:04X}}}{{[U+{code:04X}]}}\fi"
        )
        .expect("memory takes any text");
    }
    format!("{PREAMBLE}{declarations}\\begin{{document}}\n\\raggedright\n{body}\\end{{document}}\n")
}

// FORWARDER
pub(super) fn formula(expr: &Expr, may_break: bool) -> String {
    let layout = if may_break {
        Layout::Breakable
    } else {
        Layout::OneLine
    };
    crate::expr::latex::formula(expr, layout)
}
