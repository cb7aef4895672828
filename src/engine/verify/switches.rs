//! Where a formula can change its form.
//!
//! Two analytic functions that agree near one point agree wherever both stay analytic. So a comparison is needed on
//! each side of each *switch*: an expression whose change of sign is a kink, a jump, or the edge of a function's domain.

use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::space::{SIGN_BUDGET, Space};
use crate::definition::{Definition, Distribution, Source, Variable, on_diagonal};
use crate::expr::{Comparison, Expr, Func, Node};

/// The algebra is not asked about an expression with more nodes.
const MAX_ALGEBRA_SIZE: usize = 150;

/// Each distinct subexpression of any of `exprs` that has operands, parents first.
fn operations(exprs: &[Expr]) -> Vec<&Expr> {
    let mut seen = FxHashSet::default();
    let mut order = Vec::new();
    let mut pending: Vec<&Expr> = exprs.iter().rev().collect();

    while let Some(expr) = pending.pop() {
        if !expr.children().is_empty() && seen.insert(expr) {
            order.push(expr);
            pending.extend(expr.children().iter().rev());
        }
    }
    order
}

/// What must not be negative for the outermost operation of `expr` to be defined. Poles are left out, since a
/// formula goes on unchanged beyond one.
pub(super) fn domain_edges(expr: &Expr) -> Vec<Expr> {
    match expr.node() {
        Node::Power([base, exponent]) if exponent.as_integer().is_none() => vec![base.clone()],
        Node::Call(function, arguments) => {
            let x = &arguments[arguments.len() - 1];
            let below_one = || Expr::from(1) - x;
            match function {
                Func::Log | Func::BesselK | Func::GammaP | Func::GammaQ | Func::Expint => {
                    vec![x.clone()]
                }
                Func::HurwitzZeta | Func::LambertW => {
                    let domain = function.domain(arguments).pop();
                    domain.map(|own| own.value).into_iter().collect()
                }
                Func::Polylog | Func::Hyp2f1 => vec![below_one()],
                Func::Log1p => vec![x + 1],
                Func::Acosh => vec![x - 1],
                Func::Asin | Func::Acos | Func::Atanh => vec![below_one(), x + 1],
                Func::BetaInc => vec![x.clone(), below_one()],
                _ => Vec::new(),
            }
        }
        _ => Vec::new(),
    }
}

/// Whether `expr` picks one of several inverses, as a root or an arcsine does.
fn is_principal_value(expr: &Expr) -> bool {
    match expr.node() {
        Node::Power([_, exponent]) => exponent.as_integer().is_none(),
        Node::Call(Func::Asin | Func::Acos | Func::Atan | Func::Acosh, _) => true,
        _ => false,
    }
}

/// Where the inside of such an inverse may turn back or pass through infinity, as in asin(sin t) and atan(1/t).
fn turning_points(inverse: &Expr) -> Vec<Expr> {
    let is_arctangent = matches!(inverse.node(), Node::Call(Func::Atan, _));

    let mut found = Vec::new();
    for part in operations(&inverse.children()[..1]) {
        match part.node() {
            Node::Call(
                Func::Sin | Func::Cos | Func::Tan | Func::Cot | Func::Sec | Func::Csc,
                angle,
            ) => {
                found.extend([Func::Sin, Func::Cos].map(|function| angle[0].apply(function)));
            }
            Node::Call(Func::Cosh, argument) => found.push(argument[0].clone()),
            Node::Power([base, exponent]) if is_arctangent && exponent.looks_negative() => {
                found.push(base.clone());
            }
            _ => {}
        }
    }
    found
}

/// The irreducible factors of `radicand`, unless it is irreducible itself. The root of t² − 2t + 1 has a kink, though
/// that is never negative.
fn proper_factors(space: &Space, radicand: &Expr) -> Vec<Expr> {
    if !(2..MAX_ALGEBRA_SIZE).contains(&radicand.size()) {
        return Vec::new();
    }

    let algebra = space.algebra();
    let Some((_, primes)) = algebra.afresh(SIGN_BUDGET, || algebra.import(radicand).primes())
    else {
        return Vec::new();
    };
    if primes.len() <= 1 && primes.iter().all(|(_, power)| power.is_one()) {
        return Vec::new();
    }
    primes
        .into_iter()
        .filter_map(|(prime, _)| prime.to_plain_expr())
        .collect()
}

/// Everything in `exprs` that may be a switch, before any is ruled out.
fn candidates(space: &Space, exprs: &[Expr]) -> IndexSet<Expr> {
    let mut found = IndexSet::new();
    for expr in operations(exprs) {
        found.extend(match expr.node() {
            Node::Call(Func::Abs | Func::Sign, parts) => Some(parts[0].clone()),
            Node::Call(Func::If(_) | Func::Min | Func::Max, parts) => Some(&parts[0] - &parts[1]),
            _ => None,
        });

        let edges = domain_edges(expr);
        found.extend(edges.iter().cloned());
        if is_principal_value(expr) {
            found.extend(turning_points(expr));
            found.extend(edges.iter().flat_map(|edge| proper_factors(space, edge)));
        }
    }
    found
}

impl Space {
    /// Whether `expr` is a function of the inputs that is not proved to keep its sign.
    pub(super) fn may_switch(&self, expr: &Expr) -> bool {
        let axis_of = |name: &str| self.whole.symbols.iter().position(|own| &*own.name == name);
        let symbols = expr.symbols();
        if symbols.is_empty() || symbols.iter().any(|name| axis_of(name).is_none()) {
            return false;
        }

        if let Some(axis) = expr.as_symbol().and_then(|name| axis_of(name)) {
            let [low, high] = self.range(axis);
            return low < 0.0 && high > 0.0;
        }
        if expr.size() > MAX_ALGEBRA_SIZE {
            return true;
        }

        let algebra = self.algebra();
        algebra.afresh(SIGN_BUDGET, || algebra.import(expr).sign().is_none())
    }

    fn switches_among(&self, candidates: IndexSet<Expr>) -> Vec<Expr> {
        candidates
            .into_iter()
            .filter(|own| self.may_switch(own))
            .collect()
    }

    /// The switches of formulas in these inputs.
    pub(crate) fn switches(&self, exprs: &[Expr]) -> Vec<Expr> {
        self.switches_among(candidates(self, exprs))
    }

    /// The switches of a model's geometry, and of `formulas` for it.
    pub(crate) fn model_switches(&self, definition: &Definition, formulas: &[Expr]) -> Vec<Expr> {
        let typed = definition.source.cloned_expressions();
        let mut found = match &definition.source {
            Source::Divergence(_) => candidates(self, &typed).iter().map(on_diagonal).collect(),
            Source::Distribution(distribution, _) => self.density_candidates(distribution, typed),
            Source::Potential(_) | Source::Metric(_) => candidates(self, &typed),
        };

        found.extend(candidates(self, formulas));
        self.switches_among(found)
    }

    /// An integral changes its form where a kink of its integrand meets another, or an end of the support.
    fn density_candidates(
        &self,
        distribution: &Distribution,
        mut typed: Vec<Expr>,
    ) -> IndexSet<Expr> {
        typed.extend(distribution.variables.iter().flat_map(finite_ends).cloned());
        let mut found = candidates(self, &typed);
        if distribution.probabilities.is_some() {
            return found;
        }

        // A factor that changes sign makes the density negative.
        let factors = distribution.density.factors().iter();
        found.extend(
            factors
                .filter(|own| matches!(own.node(), Node::Sum(_)))
                .cloned(),
        );

        // Integrating over a variable, from the innermost, turns the switches in it into switches in what is left.
        let parameters = self.model.names();
        for variable in distribution.variables.iter().rev() {
            let is_in_variable = |switch: &Expr| switch.mentions(&variable.name);
            let (own, others): (IndexSet<Expr>, _) = found.into_iter().partition(is_in_variable);
            found = others;

            let mut features = own.iter().chain(finite_ends(variable));
            if features.any(|expr| expr.mentions_any(&parameters)) {
                found.extend(meetings(&own, variable, &distribution.density.switches()));
            }
        }
        found
    }
}

fn finite_ends(variable: &Variable) -> impl Iterator<Item = &Expr> {
    variable.bounds.iter().flatten()
}

/// What vanishes when one of `switches` reaches an end of the range of `variable`, two of `kinks` meet, or the ends do.
fn meetings(switches: &IndexSet<Expr>, variable: &Variable, kinks: &[Expr]) -> Vec<Expr> {
    let name = &variable.name;
    let mut found = Vec::new();
    for switch in switches {
        found.extend(finite_ends(variable).map(|end| switch.replace(name, end)));
    }

    let mut places: Vec<Expr> = Vec::new();
    for kink in kinks.iter().filter(|kink| kink.mentions(name)) {
        for place in kink.solve(name, 0.into()).unwrap_or_default() {
            found.extend(places.iter().map(|earlier| &place - earlier));
            places.push(place);
        }
    }

    if let [Some(low), Some(high)] = &variable.bounds {
        found.push(high - low);
    }
    found
}

/// Expressions at whose zeros `exprs` may have a feature too narrow for any seeded point to meet: the centre of a
/// bump such as exp(−(a − 50)²), or the one value that `if(a == 3, …)` sets apart.
pub(super) fn centres(exprs: &[Expr]) -> IndexSet<Expr> {
    let is_even = |exponent: &Expr| exponent.as_integer().is_some_and(|power| power % 2 == 0);
    let centre = |expr: &Expr| match expr.node() {
        Node::Power([base, exponent]) if is_even(exponent) && base.terms().len() > 1 => {
            Some(base.clone())
        }
        Node::Call(Func::Abs, parts) => Some(parts[0].clone()),
        Node::Call(Func::If(Comparison::Equal), parts) => Some(&parts[0] - &parts[1]),
        _ => None,
    };
    operations(exprs).into_iter().filter_map(centre).collect()
}
