//! A page as a LaTeX document.

use std::ops::Range;

use super::glyphs::{declarations, with_symbols_set};
use super::plain;
use crate::expr::latex::{self, Layout};
use crate::report::document::{Block, Grid, Row, Span};

/// The most columns of numbers that fit across the page, beside the labels.
const COLUMNS_ACROSS: usize = 5;
/// A column with a cell of more characters than this is set as a paragraph, so that its lines break.
const LONG_CELL: usize = 45;

/// `\entry` sets an equation with a hanging indent, so that a long one breaks like a paragraph.
const PREAMBLE: &str = r"\documentclass{article}
\usepackage{amsmath}
\usepackage[margin=2.2cm]{geometry}
\setlength{\parindent}{0pt}
\setlength{\parskip}{4pt}
\newcommand{\entry}[1]{{\leftskip=4em\lineskip=4pt\lineskiplimit=4pt\noindent\hspace*{-3em}#1\par}\smallskip}
";

pub(super) fn page(blocks: &[Block]) -> String {
    let body = with_symbols_set(&blocks.iter().map(block).collect::<String>());

    let mut preamble = PREAMBLE.to_string();
    if blocks.iter().any(|block| matches!(block, Block::Grid(_))) {
        // Columns are aligned a chunk at a time, until LaTeX is run again.
        preamble += "\\usepackage{longtable}\n\\setcounter{LTchunksize}{500}\n";
    }
    preamble += &declarations(&body);
    format!("{preamble}\\begin{{document}}\n\\raggedright\n{body}\\end{{document}}\n")
}

fn block(block: &Block) -> String {
    match block {
        Block::Title(title) => format!("\\section*{{{}}}\n", latex::escape(title)),
        Block::Heading(spans) | Block::Subheading(spans) => {
            format!("\n\\subsection*{{{}}}\n", phrase(spans))
        }
        Block::Sentence(spans) | Block::Line(spans) | Block::Legend(spans) => {
            format!("{}\\par\n", phrase(spans))
        }
        Block::Equations(all) => all
            .iter()
            .map(|equation| format!("\\entry{{{}}}\n", phrase(&equation.phrase())))
            .collect(),
        Block::Grid(cells) => grid(cells),
        Block::Gap => String::new(),
    }
}

fn number(text: &str) -> String {
    match text.split_once('e') {
        Some((mantissa, exponent)) => format!(r"{mantissa} \times 10^{{{exponent}}}"),
        None => text.replace("inf", r"\infty"),
    }
}

fn is_math(span: &Span) -> bool {
    !matches!(span, Span::Text(_))
}

fn span(span: &Span) -> String {
    match span {
        Span::Text(text) => latex::escape(text),
        Span::Math { tex, .. } => tex.clone(),
        Span::Formula(expr) => latex::formula(expr, Layout::Breakable),
        Span::Number(text) => number(text),
    }
}

/// Neighbouring pieces of mathematics share one pair of delimiters.
fn phrase(spans: &[Span]) -> String {
    let mut text = String::new();
    for run in spans.chunk_by(|a, b| is_math(a) == is_math(b)) {
        let joined: String = run.iter().map(span).collect();
        if is_math(&run[0]) {
            text += &format!(r"$\displaystyle {joined}$");
        } else {
            text += &joined;
        }
    }
    text
}

/// A grid that is too wide becomes several tables, each with the labels.
fn grid(grid: &Grid) -> String {
    let columns = grid.columns();
    (1..columns)
        .step_by(COLUMNS_ACROSS)
        .map(|first| table(grid, first..columns.min(first + COLUMNS_ACROSS)))
        .collect()
}

fn table(grid: &Grid, shown: Range<usize>) -> String {
    let columns: Vec<usize> = std::iter::once(0).chain(shown).collect();
    let alignment = |column: &usize| {
        let mut cells = grid.rows.iter().filter_map(|row| row.get(*column));
        let is_long = cells.any(|cell| plain::phrase(cell).chars().count() > LONG_CELL);
        if is_long { r"p{0.6\linewidth}" } else { "l" }
    };
    let line = |row: &Row| {
        let cell = |column: &usize| row.get(*column).map_or(String::new(), |cell| phrase(cell));
        // The braces keep a cell that opens with `[` or `*` from being read as an option of the line break before it.
        format!(
            "{{}}{} \\\\[3pt]\n",
            columns.iter().map(cell).collect::<Vec<_>>().join(" & ")
        )
    };

    let mut text = format!(
        "\\begin{{longtable}}[l]{{@{{}}{}}}\n",
        columns.iter().map(alignment).collect::<String>()
    );
    if let Some(header) = &grid.header {
        text += &line(header);
        text += "\\hline\\noalign{\\smallskip}\n";
    }
    text.extend(grid.rows.iter().map(line));
    text + "\\end{longtable}\n"
}
