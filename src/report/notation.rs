//! How quantities and names are written for people.

use rustc_hash::FxHashSet;

use super::document::{Block, Equation, Phrase, Span, words};
use crate::expr::{Condition, Constant, Expr, Node, greek, latex};
use crate::geometry::{Quantity, Symmetry};

/// What a quantity is called, and its symbol.
struct Naming {
    title: &'static str,
    plain: &'static str,
    tex: &'static str,
}

fn naming(quantity: Quantity) -> Naming {
    let naming = |title, plain, tex| Naming { title, plain, tex };
    match quantity {
        Quantity::Metric => naming("Metric", "g", "g"),
        Quantity::InverseMetric => naming("Inverse metric", "g", "g"),
        Quantity::Gamma => naming("Connection", "Γ", r"\Gamma"),
        Quantity::GammaDual => naming("Dual connection", "Γ̃", r"\tilde\Gamma"),
        Quantity::Cubic => naming("Cubic tensor", "T", "T"),
        Quantity::GammaAlpha => naming(
            "Christoffel symbols of the first kind",
            "Γ(α)",
            r"\Gamma^{(\alpha)}",
        ),
        Quantity::Christoffel => naming("Christoffel symbols", "Γ", r"\Gamma"),
        Quantity::Riemann => naming("Riemann tensor", "R", "R"),
        Quantity::Ricci => naming("Ricci tensor", "Ric", r"\mathrm{Ric}"),
        Quantity::ScalarCurvature => naming("Scalar curvature", "R", "R"),
        Quantity::Volume => naming("Volume element", "√det g", r"\sqrt{\det g}"),
        Quantity::Entropy => naming("Entropy", "H", "H"),
        Quantity::Bias => naming("Bias of the maximum-likelihood estimate, times n", "b", "b"),
    }
}

/// Writes declared names with Greek letters, unless two would then look the same.
pub(super) struct Notation {
    declared: FxHashSet<String>,
}

impl Notation {
    pub(super) fn avoiding<'a>(declared: impl IntoIterator<Item = &'a str>) -> Self {
        Self {
            declared: declared.into_iter().map(String::from).collect(),
        }
    }

    pub(super) fn is_declared(&self, name: &str) -> bool {
        self.declared.contains(name)
    }

    pub(super) fn name(&self, name: &str) -> String {
        match greek::lettered(name) {
            Some(letter) if !self.is_declared(letter.trim_end_matches('\'')) => letter,
            _ => name.into(),
        }
    }

    pub(super) fn symbol(&self, name: &str) -> Span {
        Span::name(&self.name(name))
    }

    pub(super) fn formula(&self, expr: &Expr) -> Span {
        Span::Formula(self.lettered(expr))
    }

    /// `expr`, with its names and π as they are shown.
    pub(super) fn lettered(&self, expr: &Expr) -> Expr {
        let is_pi_free = !self.is_declared("π") && !self.is_declared("pi");
        expr.rewrite(&mut |part| match part.node() {
            Node::Symbol(name) => Expr::symbol(&self.name(name)),
            Node::Constant(Constant::Pi) if is_pi_free => Expr::symbol("π"),
            Node::Binder(closure, parts) => {
                let mut binder = closure.opened(parts);
                binder.variable = self.name(&binder.variable).into();
                binder.of(self.lettered(&binder.body))
            }
            _ => part,
        })
    }

    /// A quantity's symbol with its indices, such as `Γ[μ,σ]^μ`.
    pub(super) fn component(&self, quantity: Quantity, indices: &[&str]) -> Span {
        let mut lower = Vec::new();
        let mut upper = Vec::new();
        for (position, index) in indices.iter().enumerate() {
            let group = if quantity.shape().is_upper(position) {
                &mut upper
            } else {
                &mut lower
            };
            group.push(self.name(index));
        }

        let mut plain = naming(quantity).plain.to_string();
        let mut tex = naming(quantity).tex.to_string();
        if !lower.is_empty() {
            plain += &format!("[{}]", lower.join(","));
            tex += &format!("_{{{}}}", typeset_indices(&lower));
        }
        if !upper.is_empty() {
            plain += &match &upper[..] {
                [only] => format!("^{only}"),
                _ => format!("^[{}]", upper.join(",")),
            };
            tex += &format!("^{{{}}}", typeset_indices(&upper));
        }
        Span::math(plain, tex)
    }

    /// A quantity's components that are not zero, under its heading.
    pub(super) fn section(
        &self,
        quantity: Quantity,
        alpha: &Expr,
        equations: Vec<Equation>,
    ) -> [Block; 2] {
        let mut heading = words(naming(quantity).title);
        if quantity.depends_on_alpha() {
            heading.extend(self.connection(alpha));
        }
        heading.push(Span::text(symmetry(quantity)));

        let body = if equations.is_empty() {
            Block::Sentence(words("All components are zero."))
        } else {
            Block::Equations(equations)
        };
        [Block::Heading(heading), body]
    }

    /// The words that say which α-connection is meant.
    fn connection(&self, alpha: &Expr) -> Phrase {
        if alpha.is_zero() {
            words(" (Levi-Civita)")
        } else if alpha.as_symbol().is_some_and(|name| self.name(name) == "α") {
            vec![Span::text(", for any "), Span::math("α", r"\alpha")]
        } else {
            vec![
                Span::text(", at "),
                Span::math("α = ", r"\alpha = "),
                self.formula(alpha),
            ]
        }
    }
}

/// Names of more than one letter get a thin space between them, so that they do not run together.
fn typeset_indices(names: &[String]) -> String {
    let are_letters = names.iter().all(|name| name.chars().count() == 1);
    let typeset: Vec<String> = names.iter().map(|name| latex::name(name)).collect();
    typeset.join(if are_letters { " " } else { r"\," })
}

fn symmetry(quantity: Quantity) -> &'static str {
    let shape = quantity.shape();
    match shape.symmetry() {
        Symmetry::None => "",
        Symmetry::All if shape.order() == 2 => ", symmetric",
        Symmetry::All => ", symmetric in all indices",
        Symmetry::FirstTwo => ", symmetric in the first two indices",
        Symmetry::SkewFirstTwo => ", antisymmetric in the first two indices",
    }
}

/// A condition, with its sides written by `side`.
pub(super) fn condition(condition: &Condition, side: impl Fn(&Expr) -> Span) -> Phrase {
    let plain = format!(" {} ", condition.comparison.text());
    let tex = format!(" {} ", latex::relation(condition.comparison));
    vec![
        side(&condition.left),
        Span::math(plain, tex),
        side(&condition.right),
    ]
}
