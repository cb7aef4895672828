//! A page of headings, sentences, equations and grids, before any notation is chosen.

use crate::expr::Expr;

/// A piece of a line.
#[derive(Clone)]
pub(super) enum Span {
    /// Words, which may be the user's and so are escaped.
    Text(String),
    /// Notation that is no expression, spelt both ways.
    Math {
        plain: String,
        tex: String,
    },
    Formula(Expr),
    /// A number as Rust prints it, such as `-1.5e-7` or `inf`.
    Number(String),
}

impl Span {
    pub(super) fn text(text: impl Into<String>) -> Self {
        Self::Text(text.into())
    }

    pub(super) fn math(plain: impl Into<String>, tex: impl Into<String>) -> Self {
        Self::Math {
            plain: plain.into(),
            tex: tex.into(),
        }
    }

    /// A declared name, which is typeset as it would be in a formula.
    pub(super) fn name(name: &str) -> Self {
        Self::Formula(Expr::symbol(name))
    }

    /// A number for people: to nine digits, which is all that is promised, and with an exponent only if it is extreme.
    pub(super) fn number(value: f64) -> Self {
        const WITHOUT_EXPONENT: std::ops::Range<f64> = 1e-5..1e15;

        let rounded: f64 = format!("{value:.8e}").parse().unwrap_or(value);
        Self::Number(if rounded == 0.0 {
            "0".into()
        } else if WITHOUT_EXPONENT.contains(&rounded.abs()) {
            format!("{rounded}")
        } else {
            format!("{rounded:e}")
        })
    }
}

/// Spans that follow one another, in a sentence or a cell.
pub(super) type Phrase = Vec<Span>;

pub(super) fn words(text: impl Into<String>) -> Phrase {
    vec![Span::text(text)]
}

/// `label`, and then the items with commas between them.
pub(super) fn listed(label: &str, items: impl IntoIterator<Item = Phrase>) -> Phrase {
    let items: Vec<Phrase> = items.into_iter().collect();
    [words(label), items.join(&Span::text(", "))].concat()
}

#[derive(Clone)]
pub(super) struct Equation {
    pub left: Span,
    pub right: Phrase,
}

impl Equation {
    pub(super) fn new(left: Span, right: Span) -> Self {
        Self {
            left,
            right: vec![right],
        }
    }

    /// `a = b = value`, for at least one of `sides`.
    pub(super) fn chain(mut sides: Vec<Span>, value: Phrase) -> Self {
        let left = sides.remove(0);
        let links = sides
            .into_iter()
            .flat_map(|side| [side, Span::math(" = ", " = ")]);
        Self {
            left,
            right: links.chain(value).collect(),
        }
    }

    pub(super) fn phrase(&self) -> Phrase {
        [
            &[self.left.clone(), Span::math(" = ", " = ")],
            &self.right[..],
        ]
        .concat()
    }
}

/// A symmetric matrix, in each way that it can be shown. A notation takes the best that fits its page.
pub(super) struct Form {
    pub symbol: Span,
    /// Each row from the diagonal on.
    pub upper_rows: Vec<Vec<Span>>,
    pub is_diagonal: bool,
    pub line_element: Option<Equation>,
    /// Those that are distinct and not zero.
    pub entries: Vec<Equation>,
}

/// Cells in aligned columns, of which the first labels the rows.
pub(super) struct Grid {
    pub header: Option<Row>,
    pub rows: Vec<Row>,
}

pub(super) type Row = Vec<Phrase>;

impl Grid {
    pub(super) fn without_header(rows: impl IntoIterator<Item = Row>) -> Self {
        Self {
            header: None,
            rows: rows.into_iter().collect(),
        }
    }

    pub(super) fn all_rows(&self) -> impl Iterator<Item = &Row> {
        self.header.iter().chain(&self.rows)
    }

    pub(super) fn columns(&self) -> usize {
        self.all_rows().map(Vec::len).max().unwrap_or(0)
    }
}

/// A label and some numbers.
pub(super) fn row_of_numbers(label: Span, values: impl IntoIterator<Item = f64>) -> Row {
    let cells = std::iter::once(label).chain(values.into_iter().map(Span::number));
    cells.map(|span| vec![span]).collect()
}

pub(super) enum Block {
    Title(String),
    Heading(Phrase),
    /// A heading that plain text sets close to what comes before.
    Subheading(Phrase),
    /// A sentence under a heading.
    Sentence(Phrase),
    /// A sentence that stands by itself.
    Line(Phrase),
    /// A sentence about symbols that plain text does not use.
    Legend(Phrase),
    /// An equation that stands by itself.
    Equation(Equation),
    Equations(Vec<Equation>),
    /// What the names in the block before it mean.
    Definitions(Vec<Equation>),
    Form(Form),
    Grid(Grid),
    /// An empty line in plain text. The other notations space their own blocks.
    Gap,
}

impl Block {
    /// Whether there is nothing in it to write.
    pub(super) fn is_empty(&self) -> bool {
        matches!(self, Self::Equations(all) | Self::Definitions(all) if all.is_empty())
    }

    /// The formulas on the right of its equations.
    pub(super) fn formulas(&self) -> impl Iterator<Item = &Expr> {
        let equations = match self {
            Self::Equations(all) | Self::Definitions(all) => &all[..],
            Self::Form(form) => &form.entries,
            _ => &[],
        };
        let spans = equations.iter().flat_map(|equation| &equation.right);
        spans.filter_map(|span| match span {
            Span::Formula(formula) => Some(formula),
            _ => None,
        })
    }
}

/// Text on one line, with nothing that a terminal would obey.
pub(super) fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}
