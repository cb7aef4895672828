//! Equations as LaTeX and Markdown display them: aligned, in columns where they are short, and broken into lines where
//! they are long. All widths are in ems.

use crate::expr::latex::{self, Joint, Piece};
use crate::report::document::{Equation, Form, Span};

/// The indent of a line that continues an equation, with room for its ×.
const CONTINUATION: f64 = 2.5;
/// An equals sign with its space, and the gap between columns of equations.
const EQUALS: f64 = 1.4;
const COLUMN_GAP: f64 = 3.0;
const MOST_COLUMNS: usize = 3;
/// A left side that takes more than this share of the line has the line to itself.
const LONG_LEFT: f64 = 0.4;
/// `amsmath` sets no matrix of more columns.
const MOST_MATRIX_COLUMNS: usize = 10;

/// What it costs to start a line, and what is added for each bracket that is open there and for a ×. A line's unused
/// share, squared, is added too, so that lines are about as long as each other.
const LINE_COST: f64 = 3.0;
const BRACKET_COST: f64 = 1.0;
const FACTOR_COST: f64 = 0.75;

pub(super) fn number(text: &str) -> String {
    match text.split_once('e') {
        Some((mantissa, exponent)) => format!(r"{mantissa} \times 10^{{{exponent}}}"),
        None => text.replace("inf", r"\infty"),
    }
}

/// A span in math mode, on one line.
pub(super) fn math(span: &Span) -> String {
    match span {
        Span::Text(text) => format!(r"\text{{{}}}", latex::escape(text)),
        Span::Math { tex, .. } => tex.clone(),
        Span::Formula(expr) => latex::formula(expr),
        Span::Number(text) => number(text),
    }
}

/// Spans in math mode, cut inside any formula that is wider than `room`, and before each sign that stands between them.
pub(super) fn pieces(spans: &[Span], room: f64) -> Vec<Piece> {
    let mut all: Vec<Piece> = Vec::new();
    for span in spans {
        let mut own = match span {
            Span::Formula(expr) => latex::pieces(expr, room),
            _ => vec![Piece::whole(math(span))],
        };

        let is_sign =
            matches!(span, Span::Math { tex, .. } if [" = ", " + ", " - "].contains(&tex.as_str()));
        if let Some(last) = all.last_mut()
            && !is_sign
        {
            last.tex += &own.remove(0).tex;
        }
        all.extend(own);
    }
    all
}

/// The places in `pieces` at which lines start, for the least cost.
fn line_starts(pieces: &[Piece], room: f64) -> Vec<usize> {
    let widths: Vec<f64> = pieces
        .iter()
        .map(|piece| latex::width(&piece.tex))
        .collect();

    // For the pieces from each place on: their least cost, and where their second line then starts.
    let mut costs = vec![0.0; pieces.len() + 1];
    let mut next = vec![pieces.len(); pieces.len()];
    for start in (0..pieces.len()).rev() {
        let piece = &pieces[start];
        let factor_cost = if piece.joint == Joint::Factor {
            FACTOR_COST
        } else {
            0.0
        };
        let opening_cost = LINE_COST + BRACKET_COST * piece.depth as f64 + factor_cost;

        costs[start] = f64::INFINITY;
        let mut used = 0.0;
        for end in start + 1..=pieces.len() {
            used += widths[end - 1];
            if used > room && end > start + 1 {
                break;
            }
            let cost = opening_cost + (1.0 - used / room).powi(2) + costs[end];
            if cost < costs[start] {
                costs[start] = cost;
                next[start] = end;
            }
        }
    }

    let starts = std::iter::successors(Some(0), |start| next.get(*start).copied());
    starts.collect()
}

/// The lines of a right side, each from its point of alignment.
fn right_lines(right: &[Span], room: f64) -> Vec<String> {
    let whole: String = right.iter().map(math).collect();
    if latex::width(&whole) + EQUALS <= room {
        return vec![format!("&= {whole}")];
    }

    let room = room - CONTINUATION;
    let pieces = pieces(right, room - EQUALS);
    let line = |ends: &[usize]| {
        let own = &pieces[ends[0]..ends[1]];
        let text: String = own.iter().map(|piece| piece.tex.as_str()).collect();
        match own[0].joint {
            _ if ends[0] == 0 => format!("&= {text}"),
            _ if text.starts_with(" = ") => format!("&{}", text.trim_start()),
            Joint::Sign => format!(r"&\quad {}", text.trim_start()),
            Joint::Factor => {
                let factors = text.trim_start().trim_start_matches(r"\cdot");
                format!(r"&\quad \times {}", factors.trim_start())
            }
        }
    };
    line_starts(&pieces, room).windows(2).map(line).collect()
}

fn widest(texts: &[String]) -> f64 {
    texts
        .iter()
        .map(|text| latex::width(text))
        .fold(0.0, f64::max)
}

/// The rows of an alignment that holds `equations`, no wider than `room`.
pub(super) fn aligned(equations: &[Equation], room: f64) -> String {
    let lefts: Vec<String> = equations.iter().map(|own| math(&own.left)).collect();
    let left_width = widest(&lefts);
    let rows = if left_width > LONG_LEFT * room {
        stepped(equations, room)
    } else {
        side_by_side(&lefts, equations, room, left_width)
    };
    rows.join(" \\\\\n")
}

/// Each equation starts at the margin, and goes on below if it must.
fn stepped(equations: &[Equation], room: f64) -> Vec<String> {
    let mut rows = Vec::new();
    for equation in equations {
        let mut lines = right_lines(&equation.phrase(), room).into_iter();
        rows.extend(lines.next().map(|first| first.replacen("&= ", "&", 1)));
        rows.extend(lines.map(|line| line.replacen("&=", r"&\quad =", 1)));
    }
    rows
}

/// The equals signs are aligned, in as many columns as there is room for.
fn side_by_side(
    lefts: &[String],
    equations: &[Equation],
    room: f64,
    left_width: f64,
) -> Vec<String> {
    let mut rows = Vec::new();
    let mut rights = Vec::new();
    for (left, equation) in lefts.iter().zip(equations) {
        let lines = right_lines(&equation.right, room - left_width);
        rows.push(format!("{left} {}", lines[0]));
        rows.extend_from_slice(&lines[1..]);
        rights.push(lines[0].replacen('&', "", 1));
    }
    if rows.len() > equations.len() {
        return rows;
    }

    let column = left_width + widest(&rights) + COLUMN_GAP;
    let most = (((room + COLUMN_GAP) / column) as usize).clamp(1, MOST_COLUMNS);
    // Four equations make two rows of two, and not one of three and one of one.
    let columns = rows.len().div_ceil(rows.len().div_ceil(most));
    rows.chunks(columns)
        .map(|row| row.join(r" &\qquad "))
        .collect()
}

/// The matrix of a symmetric `form`, with dots for the entries that repeat others.
fn matrix(form: &Form, room: f64) -> Option<String> {
    let dimension = form.upper_rows.len();
    if dimension > MOST_MATRIX_COLUMNS {
        return None;
    }

    let entry = |span: &Span| {
        let tex = math(span);
        let style = if tex.contains(r"\frac") {
            r"\displaystyle "
        } else {
            ""
        };
        format!("{style}{tex}")
    };
    let row = |upper: &Vec<Span>| {
        let dots = vec![r"\cdot".to_string(); dimension - upper.len()];
        [dots, upper.iter().map(entry).collect()]
            .concat()
            .join(" & ")
    };
    let rows: Vec<String> = form.upper_rows.iter().map(row).collect();

    let body = rows.join(r" \\[2ex] ");
    let tex = format!(
        r"{} = \begin{{pmatrix}} {body} \end{{pmatrix}}",
        math(&form.symbol)
    );
    (latex::width(&tex) <= room).then_some(tex)
}

/// A diagonal form as a line element and any other as a matrix, where that fits. Otherwise its entries.
pub(super) fn form(form: &Form, room: f64) -> String {
    let line_element = || {
        let equation = form.line_element.as_ref()?;
        let terms = pieces(&equation.right, room);
        let fits = |term: &Piece| latex::width(&term.tex) <= room - 2.0 * CONTINUATION;
        terms
            .iter()
            .all(fits)
            .then(|| aligned(std::slice::from_ref(equation), room))
    };

    let whole = if form.is_diagonal {
        line_element()
    } else {
        matrix(form, room).or_else(line_element)
    };
    whole.unwrap_or_else(|| aligned(&form.entries, room))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::expr::Expr;

    fn equation(left: &str, right: Expr) -> Equation {
        Equation::new(Span::name(left), Span::Formula(right))
    }

    #[test]
    fn short_equations_share_a_row() {
        let all = ["A", "B", "C", "F"].map(|name| equation(name, 1.into()));
        assert_eq!(
            aligned(&all, 30.0),
            "A &= 1 &\\qquad B &= 1 \\\\\nC &= 1 &\\qquad F &= 1"
        );
    }

    #[test]
    fn a_long_quotient_is_broken_before_signs_and_loses_no_term() {
        let x = Expr::symbol("x");
        let polynomial = Expr::sum((2..20).map(|power| x.pow(power) * power));
        let text = aligned(&[equation("R", polynomial / (&x + 1))], 30.0);

        let lines: Vec<&str> = text.split(" \\\\\n").collect();
        assert!(
            lines.len() > 1 && lines[0].starts_with(r"R &= \frac{1}{x + 1} \bigl["),
            "{text}"
        );
        assert!(
            lines[1..].iter().all(|line| line.starts_with(r"&\quad + ")),
            "{text}"
        );
        assert!(
            lines
                .iter()
                .all(|line| latex::width(&line.replace('&', "")) <= 30.0)
        );
        assert_eq!(text.matches("x^").count(), 18);
    }
}
