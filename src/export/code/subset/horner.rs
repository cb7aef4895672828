//! A loop that evaluates a polynomial, as one expression. Compilers leave such a loop rolled, and it is hot.

use super::Library;
use crate::export::code::tree::{Operator, Statement, Term, Type};

/// The one assignment that does what `start` and `repeat` do, if they are `v = 0.0` and
/// `for c in TUPLE: v = v * x + c`. It differs only where x is not finite, which makes the loop's value NaN.
pub(super) fn unrolled(
    start: &Statement,
    repeat: &Statement,
    library: &Library,
) -> Option<Statement> {
    let Statement::Each { item, table, body } = repeat else {
        return None;
    };
    let [
        step @ Statement::Assign {
            target,
            value: Term::Binary(_, sum),
            ..
        },
    ] = &body[..]
    else {
        return None;
    };
    let Term::Binary(_, product) = &sum[0] else {
        return None;
    };
    let [_, x @ Term::Variable(name)] = &**product else {
        return None;
    };

    let assign = |value: Term| Statement::assign(&target.name, Type::Number, value);
    let turn = |total: Term, operator: Operator, coefficient: Term| {
        Term::binary(
            operator,
            Term::binary(Operator::Multiply, total, x.clone()),
            coefficient,
        )
    };
    let is_horner = *start == assign(Term::Number(0.0))
        && *step
            == assign(turn(
                Term::variable(&target.name),
                Operator::Add,
                Term::variable(item),
            ))
        && name != item
        && *name != target.name;
    if !is_horner {
        return None;
    }

    let Statement::Table { values, .. } = library.constant(table)? else {
        return None;
    };
    let (first, others) = values.split_first()?;
    let polynomial = others
        .iter()
        .fold(Term::Number(*first), |total, coefficient| {
            let operator = if *coefficient < 0.0 {
                Operator::Subtract
            } else {
                Operator::Add
            };
            turn(total, operator, Term::Number(coefficient.abs()))
        });
    Some(assign(polynomial))
}
