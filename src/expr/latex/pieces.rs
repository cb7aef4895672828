//! A formula that is too wide for a line, cut where a line may end.
//!
//! What fits stays whole. A sum is cut before its signs, and a product between its factors. A stacked fraction or a
//! root cannot be cut, so it becomes a product or a power, and brackets get a fixed size.

use super::calls::applied;
use super::{Style, familiar, is_enclosed_as_factor, is_tall, limits, space_between, width};
use crate::expr::binder::Binder;
use crate::expr::printer::{Fraction, Precedence, unsigned};
use crate::expr::tree::{Expr, Node};

/// A tree of more nodes than this for each em of room is not set just to find that it is too wide.
const MOST_NODES_PER_EM: f64 = 12.0;
/// The room that an opening or closing bracket, or a leading sign, takes on the line of a piece.
const BRACKET_ROOM: f64 = 1.5;
/// A factor of up to this many nodes, such as a number or a power, stays in the numerator of a fraction that is cut.
const SHORT_FACTOR: usize = 3;
/// However deeply a part is nested, it is given this much room.
const LEAST_ROOM: f64 = 8.0;

/// How a piece joins the one before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Joint {
    /// It opens with its own sign, or follows a comma.
    Sign,
    /// It is a factor, so a line that starts with it needs a ×.
    Factor,
}

#[derive(Clone, Debug)]
pub(crate) struct Piece {
    pub tex: String,
    pub joint: Joint,
    /// How many brackets are open where it starts.
    pub depth: usize,
}

impl Piece {
    pub(crate) fn whole(tex: String) -> Self {
        Self {
            tex,
            joint: Joint::Sign,
            depth: 0,
        }
    }
}

/// `expr` in pieces that are each no wider than `room` ems, as far as that can be done.
pub(crate) fn pieces(expr: &Expr, room: f64) -> Vec<Piece> {
    cut(&familiar(expr), room)
}

fn if_it_fits(size: usize, room: f64, set: impl FnOnce() -> String) -> Option<Vec<Piece>> {
    if size as f64 > MOST_NODES_PER_EM * room {
        return None;
    }
    let tex = set();
    (width(&tex) <= room).then(|| vec![Piece::whole(tex)])
}

fn cut(expr: &Expr, room: f64) -> Vec<Piece> {
    let room = room.max(LEAST_ROOM);
    if let Some(whole) = if_it_fits(expr.size(), room, || Style::Display.set(expr)) {
        return whole;
    }
    if let Some(fraction) = Fraction::of(expr) {
        return quotient(&fraction, room);
    }

    match expr.node() {
        Node::Sum(terms) => sum(terms, room),
        Node::Power([base, exponent]) => power(base, exponent, room),
        Node::Call(function, arguments) => {
            let call = applied(*function, arguments);
            let inner_room = room - width(&call.head) - BRACKET_ROOM;
            let mut list = Vec::new();
            for (place, argument) in call.arguments.iter().enumerate() {
                list = suffixed(list, call.separator(place));
                list.extend(cut(argument, inner_room));
            }
            prefixed(&call.head, bracketed(list, ["(", ")"]))
        }
        Node::Binder(closure, parts) => binder(&closure.opened(parts), room),
        _ => vec![Piece::whole(Style::Display.set(expr))],
    }
}

fn prefixed(prefix: &str, mut pieces: Vec<Piece>) -> Vec<Piece> {
    pieces[0].tex.insert_str(0, prefix);
    pieces
}

fn suffixed(mut pieces: Vec<Piece>, suffix: &str) -> Vec<Piece> {
    if let Some(last) = pieces.last_mut() {
        last.tex += suffix;
    }
    pieces
}

fn bracketed(mut pieces: Vec<Piece>, [open, close]: [&str; 2]) -> Vec<Piece> {
    let size = if pieces.iter().any(|piece| is_tall(&piece.tex)) {
        "bigg"
    } else {
        "big"
    };
    for piece in &mut pieces[1..] {
        piece.depth += 1;
    }
    let opened = prefixed(&format!(r"\{size}l{open} "), pieces);
    suffixed(opened, &format!(r" \{size}r{close}"))
}

fn group(expr: &Expr, room: f64) -> Vec<Piece> {
    bracketed(cut(expr, room - BRACKET_ROOM), ["[", "]"])
}

fn sum(terms: &[Expr], room: f64) -> Vec<Piece> {
    let mut pieces = cut(&terms[0], room);
    for term in &terms[1..] {
        let (is_negative, magnitude) = unsigned(term);
        let own = match magnitude.node() {
            Node::Sum(_) => group(&magnitude, room - BRACKET_ROOM),
            _ => cut(&magnitude, room - BRACKET_ROOM),
        };
        pieces.extend(prefixed(if is_negative { " - " } else { " + " }, own));
    }
    pieces
}

fn factor(expr: &Expr, room: f64) -> Vec<Piece> {
    let whole = if_it_fits(expr.size(), room.max(LEAST_ROOM), || {
        Style::Display.factor(expr)
    });
    match whole {
        Some(whole) => whole,
        None if is_enclosed_as_factor(expr) => group(expr, room),
        None => cut(expr, room),
    }
}

/// `pieces`, times each of `factors`.
fn times(mut pieces: Vec<Piece>, factors: &[Expr], room: f64) -> Vec<Piece> {
    for next in factors {
        let mut own = factor(next, room - BRACKET_ROOM);
        if let Some(last) = pieces.last() {
            own = prefixed(space_between(&last.tex, &own[0].tex), own);
            own[0].joint = Joint::Factor;
        }
        pieces.extend(own);
    }
    pieces
}

/// The short factors stay stacked over the denominator if that fits, and otherwise there is a slash.
fn quotient(fraction: &Fraction, room: f64) -> Vec<Piece> {
    let Fraction { above, below, .. } = fraction;
    let sign = if fraction.is_negative { "-" } else { "" };
    if below.is_empty() {
        return prefixed(sign, times(Vec::new(), above, room));
    }

    let size = |factors: &[Expr]| {
        factors
            .iter()
            .map(Expr::size)
            .fold(0, usize::saturating_add)
    };
    let stacked = |top: &[Expr], room: f64| {
        let size = size(top).saturating_add(size(below));
        if_it_fits(size, room, || Style::Display.stacked(top, below))
    };

    let short = above
        .iter()
        .take_while(|own| own.size() <= SHORT_FACTOR)
        .count();
    let (front, rest) = above.split_at(short);
    let pieces = if let Some(stack) = stacked(front, room - BRACKET_ROOM) {
        times(stack, rest, room)
    } else if let Some(stack) = stacked(&[], room - BRACKET_ROOM) {
        times(stack, above, room)
    } else {
        slashed(above, below, room)
    };
    prefixed(sign, pieces)
}

fn slashed(above: &[Expr], below: &[Expr], room: f64) -> Vec<Piece> {
    let mut pieces = match above {
        [] => vec![Piece::whole("1".into())],
        _ => times(Vec::new(), above, room),
    };
    let divisor = match below {
        [only] => factor(only, room - BRACKET_ROOM),
        _ => bracketed(times(Vec::new(), below, room - BRACKET_ROOM), ["[", "]"]),
    };
    pieces.extend(prefixed(r" \big/ ", divisor));
    pieces
}

fn power(base: &Expr, exponent: &Expr, room: f64) -> Vec<Piece> {
    let raised = || format!("^{{{}}}", Style::Script.set(exponent));
    if let Some(script) = if_it_fits(exponent.size(), room / 2.0, raised) {
        let script = &script[0].tex;
        return suffixed(group(base, room - width(script)), script);
    }

    // A superscript cannot be cut, so a long exponent comes down to the line.
    let mut pieces = group(base, room);
    pieces.extend(prefixed(
        r" \mathbin{\hat{}} ",
        group(exponent, room - BRACKET_ROOM),
    ));
    pieces
}

fn binder(binder: &Binder, room: f64) -> Vec<Piece> {
    let [opening, closing] = limits(binder);
    let room = room - width(&opening);
    let body = &binder.body;

    let pieces = if body.bindings().is_some() {
        vec![Piece::whole(format!("[{}]", body.to_latex()))]
    } else if Precedence::of(body) == Precedence::Sum || body.looks_negative() {
        group(body, room)
    } else {
        cut(body, room)
    };
    suffixed(prefixed(&opening, pieces), &closing)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn joined(text: &str, room: f64) -> String {
        let all = pieces(&text.parse().unwrap(), room);
        assert!(all.iter().all(|piece| width(&piece.tex) <= room), "{all:?}");
        let texts: Vec<&str> = all.iter().map(|piece| piece.tex.trim()).collect();
        texts.join(" | ")
    }

    #[test]
    fn only_what_is_too_wide_is_cut() {
        let sum = "a*b*c + b*c*d - c*d*f + d*f*g";
        assert_eq!(
            joined(&format!("({sum})/k"), 30.0),
            r"\frac{a b c + b c d - c d f + d f g}{k}"
        );
        assert_eq!(
            joined(&format!("-2*({sum})/k"), 10.0),
            r"-\frac{2}{k} | \bigl[ a b c | + b c d | - c d f | + d f g \bigr]"
        );
        assert_eq!(
            joined(&format!("k/sqrt({sum})"), 10.0),
            r"k | \big/ \bigl[ a b c | + b c d | - c d f | + d f g \bigr]^{1 / 2}"
        );
        assert_eq!(
            joined(&format!("log({sum})"), 10.0),
            r"\log\bigl( a b c | + b c d | - c d f | + d f g \bigr)"
        );
    }
}
