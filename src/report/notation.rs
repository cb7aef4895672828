//! How quantities and names are written for people.

use rustc_hash::FxHashMap;

use super::document::Span;
use super::latex;
use crate::expr::{Constant, Expr, Node, greek};
use crate::geometry::{Quantity, Symmetry};

/// A recurring subexpression of at least this length is given a name.
const NAMED_LENGTH: usize = 13;

/// The title, and the symbol as text and as LaTeX.
fn words(quantity: Quantity) -> [&'static str; 3] {
    match quantity {
        Quantity::Metric => ["Metric", "g", "g"],
        Quantity::InverseMetric => ["Inverse metric", "g", "g"],
        Quantity::Gamma => ["Connection", "Γ", r"\Gamma"],
        Quantity::GammaDual => ["Dual connection", "Γ̃", r"\tilde\Gamma"],
        Quantity::Cubic => ["Cubic tensor", "T", "T"],
        Quantity::GammaAlpha => [
            "Christoffel symbols of the first kind",
            "Γ(α)",
            r"\Gamma^{(\alpha)}",
        ],
        Quantity::Christoffel => ["Christoffel symbols", "Γ", r"\Gamma"],
        Quantity::Riemann => ["Riemann tensor", "R", "R"],
        Quantity::Ricci => ["Ricci tensor", "Ric", r"\mathrm{Ric}"],
        Quantity::ScalarCurvature => ["Scalar curvature", "R", "R"],
        Quantity::Volume => ["Volume element", "√det g", r"\sqrt{\det g}"],
        Quantity::Entropy => ["Entropy", "H", "H"],
        Quantity::Bias => ["Bias of the maximum-likelihood estimate, times n", "b", "b"],
    }
}

/// Writes declared names with Greek letters, unless two would then look the same.
pub(super) struct Notation<'a>(pub Vec<&'a str>);

impl Notation<'_> {
    pub(super) fn name(&self, name: &str) -> String {
        greek::lettered(name)
            .filter(|letter| !self.0.contains(&letter.trim_end_matches('\'')))
            .unwrap_or_else(|| name.into())
    }

    pub(super) fn formula(&self, expr: &Expr) -> Span {
        let is_pi_free = !self.0.contains(&"π") && !self.0.contains(&"pi");
        let lettered = expr.rewrite(&mut |part| match part.node() {
            Node::Symbol(name) => Expr::symbol(&self.name(name)),
            Node::Constant(Constant::Pi) if is_pi_free => Expr::symbol("π"),
            _ => part,
        });
        Span::Formula(lettered)
    }

    pub(super) fn component(&self, quantity: Quantity, indices: &[&str]) -> Span {
        let ([_, text, tex], variance) = (words(quantity), quantity.shape().0);
        let group = |sign: i8| {
            indices
                .iter()
                .zip(variance)
                .filter(|pair| *pair.1 == sign)
                .map(|pair| self.name(pair.0))
                .collect::<Vec<_>>()
        };
        let (mut text, mut tex) = (text.to_string(), tex.to_string());
        for (names, plain, script) in [(group(1), "", "_"), (group(-1), "^", "^")]
            .into_iter()
            .filter(|group| !group.0.is_empty())
        {
            text += &if plain.is_empty() || names.len() > 1 {
                format!("{plain}[{}]", names.join(","))
            } else {
                format!("^{}", names[0])
            };
            let gap = if names.iter().all(|name| name.chars().count() == 1) {
                " "
            } else {
                r"\,"
            };
            tex += &format!(
                "{script}{{{}}}",
                names
                    .iter()
                    .map(|name| latex::name(name))
                    .collect::<Vec<_>>()
                    .join(gap)
            );
        }
        Span::Math(text, tex)
    }

    /// The heading of a quantity, with its α and its symmetry.
    pub(super) fn heading(&self, quantity: Quantity, alpha: &Expr) -> Vec<Span> {
        let mut spans = vec![Span::text(words(quantity)[0])];
        match () {
            () if !quantity.depends_on_alpha() => {}
            () if alpha.is_zero() => spans.push(Span::text(" (Levi-Civita)")),
            () if alpha.as_symbol().is_some_and(|name| self.name(name) == "α") => {
                spans.extend([Span::text(", for any "), Span::math("α", r"\alpha")])
            }
            () => spans.extend([
                Span::text(", at "),
                Span::math("α = ", r"\alpha = "),
                self.formula(alpha),
            ]),
        }
        let symmetry = match (quantity.shape().1, quantity.shape().0.len()) {
            (Symmetry::None, _) => "",
            (Symmetry::All, 2) => ", symmetric",
            (Symmetry::All, _) => ", symmetric in all indices",
            (Symmetry::FirstTwo, _) => ", symmetric in the first two indices",
            (Symmetry::SkewFirstTwo, _) => ", antisymmetric in the first two indices",
        };
        spans.push(Span::text(symmetry));
        spans
    }

    /// Replaces each long subexpression that recurs in `formulas` by a new name, and returns the definitions.
    pub(super) fn abbreviate(&self, formulas: &mut [&mut Expr]) -> Vec<(String, Expr)> {
        let mut counts: FxHashMap<Expr, usize> = FxHashMap::default();
        let mut pending: Vec<&Expr> = formulas.iter().map(|formula| &**formula).collect();
        while let Some(expr) = pending.pop() {
            let count = counts.entry(expr.clone()).or_default();
            *count += 1;
            // Whole entries and products are written out each time, so their parts recur with them.
            if *count == 1 || (*count == 2 && !matches!(expr.node(), Node::Sum(_) | Node::Call(..)))
            {
                pending.extend(expr.children());
            }
        }
        let letters = "ABCFGJKLMNSUVWXYZ".chars();
        let mut names = (0..)
            .flat_map(|round| {
                letters.clone().map(move |letter| {
                    if round == 0 {
                        letter.into()
                    } else {
                        format!("{letter}{round}")
                    }
                })
            })
            .filter(|name| !self.0.contains(&name.as_str()));
        let (mut definitions, mut known) = (Vec::new(), FxHashMap::default());
        let mut name_if_due = |original: &Expr, short: Expr| {
            let is_due = matches!(short.node(), Node::Sum(_) | Node::Call(..))
                && counts[original] > 1
                && short.length() >= NAMED_LENGTH;
            let Some(name) = is_due.then(|| names.next()).flatten() else {
                return short;
            };
            definitions.push((name.clone(), short));
            Expr::symbol(&name)
        };
        formulas
            .iter_mut()
            .for_each(|formula| **formula = formula.rebuild(&mut known, &mut name_if_due));
        definitions
    }
}
