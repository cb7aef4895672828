//! A page as LaTeX: a whole document, or a fragment to paste into one. All widths are in ems.

use super::display;
use super::glyphs::{declarations, with_symbols_set};
use crate::expr::latex;
use crate::report::document::{Block, Grid, Row, Span};

const PREAMBLE: &str = r"\documentclass[fleqn]{article}
\usepackage{amsmath}
\usepackage[margin=2.2cm]{geometry}
";

/// The width of the text in that document, less the indent of a display.
const DOCUMENT_WIDTH: f64 = 46.0;
/// A fragment must fit the narrowest usual page, which is the `article` class's own.
const FRAGMENT_WIDTH: f64 = 34.0;

/// The most rows in one `tabular`, which cannot break across pages.
const ROWS_DOWN: usize = 30;
const COLUMN_GAP: f64 = 1.2;
/// A column that takes more than this share of the page is set as paragraphs, in whatever room is left.
const LONG_COLUMN: f64 = 0.4;

pub(super) fn document(blocks: &[Block]) -> String {
    let body = Page {
        room: DOCUMENT_WIDTH,
    }
    .set(blocks);
    let declarations = declarations(&body);
    format!("{PREAMBLE}{declarations}\\begin{{document}}\n{body}\\end{{document}}\n")
}

pub(super) fn fragment(blocks: &[Block]) -> String {
    Page {
        room: FRAGMENT_WIDTH,
    }
    .set(blocks)
}

/// Where text is set.
#[derive(Clone, Copy)]
struct Page {
    room: f64,
}

/// One column of a grid, in one table.
struct Column {
    index: usize,
    /// The width of its paragraphs, if its cells are too long for one line.
    wrapped_to: Option<f64>,
}

fn is_math(span: &Span) -> bool {
    !matches!(span, Span::Text(_))
}

fn width(spans: &[Span]) -> f64 {
    let own = |span: &Span| match span {
        Span::Text(text) => latex::text_width(text),
        _ => latex::width(&display::math(span)),
    };
    spans.iter().map(own).sum()
}

fn displayed(rows: &str) -> String {
    format!("\\begin{{align*}}\n{rows}\n\\end{{align*}}\n")
}

impl Page {
    /// It defines nothing, and its settings end with it.
    fn set(self, blocks: &[Block]) -> String {
        let body: String = blocks.iter().map(|block| self.block(block)).collect();
        format!(
            "\\begingroup\n\\allowdisplaybreaks\n\\setlength{{\\parskip}}{{3pt}}\n\\setlength{{\\jot}}{{5pt}}\n\\raggedright\n{}\\par\\endgroup\n",
            with_symbols_set(&body)
        )
    }

    /// A paragraph is ended by what follows it, since a display after an ended one would stand under an empty line.
    fn block(self, block: &Block) -> String {
        match block {
            Block::Title(title) => format!("\\section*{{{}}}\n", latex::escape(title)),
            Block::Heading(spans) | Block::Subheading(spans) => {
                format!("\n\\subsubsection*{{{}}}\n", self.phrase(spans))
            }
            Block::Sentence(spans) | Block::Line(spans) | Block::Legend(spans) => {
                format!("\n{}\n", self.phrase(spans))
            }
            Block::Equation(equation) => {
                displayed(&display::aligned(std::slice::from_ref(equation), self.room))
            }
            Block::Equations(all) => displayed(&display::aligned(all, self.room)),
            Block::Definitions(all) => {
                format!("where\n{}", displayed(&display::aligned(all, self.room)))
            }
            Block::Form(form) => displayed(&display::form(form, self.room)),
            Block::Grid(cells) => self.grid(cells),
            Block::Gap => String::new(),
        }
    }

    /// Neighbouring pieces of mathematics share one pair of delimiters.
    fn phrase(self, spans: &[Span]) -> String {
        let mut text = String::new();
        for span_run in spans.chunk_by(|a, b| is_math(a) == is_math(b)) {
            if is_math(&span_run[0]) {
                let pieces = display::pieces(span_run, self.room);
                let texts: Vec<&str> = pieces.iter().map(|piece| piece.tex.as_str()).collect();
                // TeX breaks a line at a sign by itself, but not inside a formula's product.
                let joint = if width(span_run) > self.room {
                    r" \allowbreak "
                } else {
                    ""
                };
                let math = texts.join(joint);
                let style = if math.contains(r"\frac") {
                    r"\displaystyle "
                } else {
                    ""
                };
                text += &format!("${style}{math}$");
            } else {
                text += &latex::escape(&super::plain::phrase(span_run));
            }
        }
        text
    }

    /// A grid that is too wide becomes several tables, each with the labels.
    fn grid(self, grid: &Grid) -> String {
        let widest = |index: usize| {
            let cells = grid.all_rows().filter_map(|row| row.get(index));
            cells.map(|cell| width(cell)).fold(0.0, f64::max)
        };
        let long = LONG_COLUMN * self.room;
        let labels = || Column {
            index: 0,
            wrapped_to: (widest(0) > long).then_some(long),
        };
        let beside_labels = self.room - widest(0).min(long);

        let mut tables = vec![vec![labels()]];
        let mut left = beside_labels;
        for index in 1..grid.columns() {
            let natural = widest(index);
            if natural.min(long) + COLUMN_GAP > left {
                tables.push(vec![labels()]);
                left = beside_labels;
            }

            left -= COLUMN_GAP;
            let wrapped_to = (natural > left).then_some(left);
            left -= natural;
            tables
                .last_mut()
                .expect("there is a first table")
                .push(Column { index, wrapped_to });
        }
        tables
            .iter()
            .map(|columns| self.table(grid, columns))
            .collect()
    }

    fn table(self, grid: &Grid, columns: &[Column]) -> String {
        let line = |row: &Row| {
            let cell = |column: &Column| match (row.get(column.index), column.wrapped_to) {
                (None, _) => String::new(),
                (Some(cell), None) => self.phrase(cell),
                (Some(cell), Some(room)) => {
                    format!(
                        r"\parbox[t]{{{room:.1}em}}{{\raggedright {}\strut}}",
                        Self { room }.phrase(cell)
                    )
                }
            };
            let cells: Vec<String> = columns.iter().map(cell).collect();
            // The braces keep a cell that opens with `[` or `*` from being read as an option of the line break before it.
            format!("{{}}{} \\\\[3pt]\n", cells.join(" & "))
        };

        let mut text = String::new();
        for rows in grid.rows.chunks(ROWS_DOWN) {
            text += &format!(
                "\n\\begin{{tabular}}{{@{{}}{}@{{}}}}\n",
                "l".repeat(columns.len())
            );
            if let Some(header) = &grid.header {
                text += &line(header);
                text += "\\hline\\noalign{\\smallskip}\n";
            }
            text.extend(rows.iter().map(line));
            text += "\\end{tabular}\n";
        }
        text
    }
}
