//! A density in standard form, and integrals against it.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::account::StandardForm;
use super::change::{Change, Substitution};
use super::kinks::kinks;
use super::search;
use crate::algebra::Exact;
use crate::integrate::exact::axis::Axis;
use crate::integrate::exact::conditions::Conditions;
use crate::integrate::exact::standard::{Range, Sample};

/// The names by which a derivation may call the new variable. It takes the first that the model does not use.
const NAMES: [&str; 5] = ["u", "v", "w", "t", "u_"];
const LAST_NAME: &str = "u__";

/// An equation for a derivation to show, such as x = s + u: its left side as text, and its right side.
pub(crate) type Equation<'a> = (String, Exact<'a>);

/// One piece of the support.
struct Piece<'a> {
    substitution: Substitution<'a>,
    /// Functions of x, in terms of u. The same few scores are the factors of every integral.
    substituted: RefCell<FxHashMap<Exact<'a>, Exact<'a>>>,
    sample: Sample<'a>,
}

/// Substitutions that together cover a support, each of which makes the density a sum of standard terms.
pub(crate) struct Reduction<'a> {
    x: Exact<'a>,
    pieces: Vec<Piece<'a>>,
}

impl<'a> Reduction<'a> {
    /// Searches for one. It prefers substitutions that also make the density times each expected factor standard.
    pub(crate) fn find(
        density: Exact<'a>,
        expected_factors: &[Exact<'a>],
        axis: Axis<'a>,
    ) -> Option<Self> {
        let x = axis.x;
        let [y, h, v] =
            [Range::Line, Range::HalfLine, Range::Unit].map(|range| range.symbol(x.algebra));
        let suits_factors = |substitution: &Substitution<'a>| {
            let in_u = |factor: &Exact<'a>| factor.at(x, substitution.x);
            expected_factors
                .iter()
                .all(|factor| substitution.integrand(in_u(factor)).is_some())
        };

        let mut cuts = vec![axis.lower];
        cuts.extend(kinks(density, axis)?.into_iter().map(Some));
        cuts.push(axis.upper);

        let mut substitutions = Vec::new();
        for (lower, upper) in cuts.iter().zip(&cuts[1..]) {
            let affine = match (*lower, *upper) {
                (Some(lower), Some(upper)) => Change::to(Range::Unit, lower + (upper - lower) * v),
                (Some(lower), None) => Change::to(Range::HalfLine, lower + h),
                (None, Some(upper)) => Change::to(Range::HalfLine, upper - h),
                (None, None) => Change::to(Range::Line, y),
            };
            let start = Substitution::first(x, density, affine)?;
            substitutions.extend(search::to_standard(start, &suits_factors)?);
        }

        let pieces = substitutions.into_iter().map(|substitution| Piece {
            substitution,
            substituted: RefCell::default(),
            sample: Sample::default(),
        });
        Some(Self {
            x,
            pieces: pieces.collect(),
        })
    }

    /// The integral of the density times the product of `factors`.
    pub(crate) fn integral(
        &self,
        factors: &[Exact<'a>],
        conditions: &Conditions<'a>,
    ) -> Option<Exact<'a>> {
        let algebra = self.x.algebra;

        let mut integrals = Vec::with_capacity(self.pieces.len());
        for piece in &self.pieces {
            let product = algebra.product(factors.iter().map(|factor| self.on(piece, *factor)));
            let integrand = piece.substitution.integrand(product)?;
            integrals.push(integrand.integral(conditions)?);
            piece.sample.record(&integrand);
        }
        Some(algebra.sum(integrals))
    }

    /// A `function` of x, in terms of the variable of `piece`.
    fn on(&self, piece: &Piece<'a>, function: Exact<'a>) -> Exact<'a> {
        *piece
            .substituted
            .borrow_mut()
            .entry(function)
            .or_insert_with(|| function.at(self.x, piece.substitution.x))
    }

    /// Each piece, as a derivation shows it.
    pub(crate) fn standard_forms(&self) -> Vec<StandardForm> {
        let form = |piece: &Piece<'a>| StandardForm::of(self.x, &piece.substitution, &piece.sample);
        self.pieces.iter().filter_map(form).collect()
    }

    /// For each piece, the old variable and the density in terms of the new one.
    pub(crate) fn equations(&self) -> Vec<Equation<'a>> {
        let algebra = self.x.algebra;
        let name = NAMES
            .into_iter()
            .find(|name| !algebra.has_symbol(name))
            .unwrap_or(LAST_NAME);
        let u = algebra.symbol(name);
        let old_name = self
            .x
            .to_plain_expr()
            .map(|x| x.to_string().replace('#', ""))
            .unwrap_or_default();

        let mut equations = Vec::new();
        for Piece { substitution, .. } in &self.pieces {
            let range = substitution.range;
            range.confine(u);
            equations.push((old_name.clone(), substitution.x.at(substitution.u, u)));
            equations.push((
                format!("p d{old_name}/d{name} on {range}"),
                substitution.density.at(substitution.u, u),
            ));
        }
        equations
    }
}
