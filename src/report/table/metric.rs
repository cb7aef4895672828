//! A metric or its inverse as a whole: a matrix, and a line element.

use crate::expr::printer::{Precedence, unsigned};
use crate::expr::{Expr, latex};
use crate::geometry::{Quantity, Tensor};
use crate::report::document::{Equation, Form, Phrase, Span};
use crate::report::notation::Notation;

/// A line element of greater length than this, in the unit of [`Expr::length`], would take over three lines.
const LONGEST_LINE_ELEMENT: usize = 90;
/// What the differentials of a term add to that.
const DIFFERENTIALS_LENGTH: usize = 5;

/// The form of `tensor`, whose `entries` are shown where nothing else fits. It is `None` if there is no better way.
pub(super) fn form(
    quantity: Quantity,
    tensor: &Tensor<Option<Expr>>,
    parameters: &[String],
    notation: &Notation,
    entries: &[Equation],
) -> Option<Form> {
    let symbol = match quantity {
        Quantity::Metric => Span::math("g", "g"),
        Quantity::InverseMetric => Span::math("g^-1", "g^{-1}"),
        _ => return None,
    };
    let dimension = parameters.len();
    if dimension == 1 || entries.is_empty() {
        return None;
    }

    let upper_row = |i: usize| (i..dimension).map(|j| tensor[[i, j]].clone()).collect();
    let upper: Vec<Vec<Expr>> = (0..dimension).map(upper_row).collect::<Option<_>>()?;

    let spans = |row: &Vec<Expr>| row.iter().map(|entry| notation.formula(entry)).collect();
    Some(Form {
        symbol,
        upper_rows: upper.iter().map(spans).collect(),
        is_diagonal: upper.iter().all(|row| row[1..].iter().all(Expr::is_zero)),
        line_element: match quantity {
            Quantity::Metric => line_element(&upper, parameters, notation),
            _ => None,
        },
        entries: entries.to_vec(),
    })
}

fn line_element(
    upper: &[Vec<Expr>],
    parameters: &[String],
    notation: &Notation,
) -> Option<Equation> {
    let mut length = 0;
    let mut right = Phrase::new();
    for (i, row) in upper.iter().enumerate() {
        for (j, entry) in (i..).zip(row).filter(|(_, entry)| !entry.is_zero()) {
            length = entry.length().saturating_add(length + DIFFERENTIALS_LENGTH);
            if length > LONGEST_LINE_ELEMENT {
                return None;
            }

            let (is_negative, size) = unsigned(&(entry * if i == j { 1 } else { 2 }));
            match (is_negative, right.is_empty()) {
                (false, true) => {}
                (true, true) => right.push(Span::math("-", "-")),
                (false, false) => right.push(Span::math(" + ", " + ")),
                (true, false) => right.push(Span::math(" - ", " - ")),
            }
            if !size.is_one() {
                right.push(coefficient(&notation.lettered(&size)));
            }
            right.push(differentials(
                &notation.name(&parameters[i]),
                &notation.name(&parameters[j]),
            ));
        }
    }

    let left = if parameters.iter().any(|name| name == "s") {
        Span::math("dℓ²", r"d\ell^{2}")
    } else {
        Span::math("ds²", "ds^{2}")
    };
    Some(Equation { left, right })
}

fn coefficient(size: &Expr) -> Span {
    let tex = latex::formula(size);
    match Precedence::of(size) {
        Precedence::Sum => Span::math(format!("({size}) "), format!(r"\left( {tex} \right) ")),
        Precedence::Product => Span::math(format!("({size}) "), format!(r"{tex} \, ")),
        Precedence::Power | Precedence::Atom => {
            Span::math(format!("{size} "), format!(r"{tex} \, "))
        }
    }
}

fn differentials(first: &str, second: &str) -> Span {
    let [d_first, d_second] = [first, second].map(|name| format!("d{}", latex::name(name)));
    if first == second {
        Span::math(format!("d{first}²"), format!("{d_first}^{{2}}"))
    } else {
        Span::math(
            format!("d{first} d{second}"),
            format!(r"{d_first} \, {d_second}"),
        )
    }
}
