//! Forms that the normal form takes apart: powers of a difference, and hyperbolic functions.
//!
//! Each is given a stand-in symbol, so that it survives the writing of the rest, and is put in afterwards.

use std::collections::BTreeMap;

use super::writer::Writer;
use crate::algebra::atom::Atom;
use crate::algebra::exact::Exact;
use crate::algebra::poly::{AtomId, Monomial, Poly, exponent_value};
use crate::expr::{Expr, Func};
use crate::real::Field;

/// A square has three terms, and so saves two.
const LEAST_TERMS_SAVED: usize = 2;
/// Hyperbolic functions are sought in values of up to this many terms.
const MAX_HYPERBOLIC_WEIGHT: usize = 40;

/// A symbol, and the tree of the hyperbolic function that it stands for.
struct StandIn<'a> {
    name: String,
    angle: Exact<'a>,
    tree: Expr,
}

impl<'a> Writer<'a> {
    /// `poly` in powers of a sum of two terms, as (a − b)² + c is, if that has fewer terms.
    pub(super) fn with_square(&self, poly: &Poly) -> Option<Expr> {
        let algebra = self.algebra;
        let saving = algebra.best_shift(&[poly], |_, degree| degree >= 2, |_| true)?;
        if saving.terms < LEAST_TERMS_SAVED {
            return None;
        }

        let base = saving.shift.value(algebra).known()?;
        let name = format!("@sum{}", base.id.place());
        let shifted = saving.shift.applied(poly, algebra.symbol(&name))?;
        self.aside(|writer| Some(writer.value(shifted)?.replace(&name, &writer.value(base)?)))
    }

    /// `value` with cosh and sinh for the sums of exponentials that are symmetric about their middle power.
    pub(super) fn with_hyperbolic_functions(&self, value: Exact<'a>) -> Option<Expr> {
        let has_exponential = value.has_atom(|atom| matches!(atom, Atom::Exp(_)));
        if !has_exponential || !(2..=MAX_HYPERBOLIC_WEIGHT).contains(&value.weight()) {
            return None;
        }
        let mut powers = self.powers(value)?;
        powers.join_conjugates();

        let mut stand_ins = Vec::new();
        let mut restored = value;
        for factor in powers.factors.iter().filter(|own| !own.is_of_magnitude) {
            let form = factor.base.canonical().form();
            let poly = form.multiplied_out(form.number.numerator());
            let mut atoms = poly.degrees().bases().collect::<Vec<_>>().into_iter();

            if let Some(exponent) = factor.exponent.as_integer()
                && let Some(centred) =
                    atoms.find_map(|atom| self.centred(&poly, atom, &mut stand_ins))
            {
                restored = restored * factor.base.powi(-exponent) * centred.powi(exponent);
            }
        }
        // Functions of both x and x/2 would hide that they are related.
        let is_related = |[a, b]: [&StandIn<'a>; 2]| {
            a.angle != b.angle && (a.angle / b.angle).as_number().is_some()
        };
        let mut pairs = stand_ins
            .iter()
            .flat_map(|a| stand_ins.iter().map(move |b| [a, b]));
        if restored == value || pairs.any(is_related) {
            return None;
        }

        let tree = self.value(restored)?;
        Some(tree.substitute(|name| {
            let stand_in = stand_ins.iter().find(|own| own.name == name)?;
            Some(stand_in.tree.clone())
        }))
    }

    /// `poly` as a power of the exponential `atom` times a sum of hyperbolic functions, if that has fewer terms.
    fn centred(
        &self,
        poly: &Poly,
        atom: AtomId,
        stand_ins: &mut Vec<StandIn<'a>>,
    ) -> Option<Exact<'a>> {
        let algebra = self.algebra;
        let Atom::Exp(unit) = algebra.atom(atom) else {
            return None;
        };
        // With a logarithm in it, it is written as a power.
        if unit.is_constant() || unit.has_atom(|own| matches!(own, Atom::Log(_))) {
            return None;
        }

        let groups = poly.group_by_atom(atom);
        let ends = groups.first()?.monomial.exponent(atom) + groups.last()?.monomial.exponent(atom);
        if groups.len() < 2 || ends % 2 != 0 {
            return None;
        }
        let middle = ends / 2;

        // By the distance from the middle: the coefficients of the power above it, and of the one below.
        let mut pairs: BTreeMap<i32, [Poly; 2]> = BTreeMap::new();
        for group in groups {
            let offset = group.monomial.exponent(atom) - middle;
            pairs.entry(offset.abs()).or_default()[usize::from(offset < 0)] = group.coefficient;
        }

        let mut terms = Vec::new();
        let mut count = 0;
        for (distance, [above, below]) in pairs.into_iter().rev() {
            if distance == 0 {
                count += above.len();
                terms.push(algebra.polynomial(above));
                continue;
            }

            let angle = unit.scaled(&exponent_value(distance));
            for (function, sign) in [(Func::Cosh, 1), (Func::Sinh, -1)] {
                let coefficient = above.plus_multiple(sign, &below);
                count += coefficient.len();
                let coefficient = algebra.polynomial(coefficient);
                if !coefficient.is_zero() {
                    terms.push(coefficient * self.stand_in(function, angle, stand_ins)?);
                }
            }
        }

        let centre = algebra.monomial(Monomial::of(atom, middle));
        (count < poly.len()).then(|| algebra.sum(terms) * centre)
    }

    fn stand_in(
        &self,
        function: Func,
        angle: Exact<'a>,
        stand_ins: &mut Vec<StandIn<'a>>,
    ) -> Option<Exact<'a>> {
        let name = format!("@{}{}", function.name(), angle.id.place());
        let symbol = self.algebra.symbol(&name);
        let tree = self.value(angle)?.apply(function);
        stand_ins.push(StandIn { name, angle, tree });
        Some(symbol)
    }
}
