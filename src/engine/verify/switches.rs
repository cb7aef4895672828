//! Where a formula can change its form.
//!
//! Two analytic functions that agree near one point agree wherever both stay analytic. So a comparison is needed on
//! each side of each *switch*: an expression whose change of sign is a kink, a jump, or the edge of a function's domain.

use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::space::{SIGN_BUDGET, Space};
use crate::definition::{Definition, Distribution, Source, Variable, on_diagonal};
use crate::expr::{Comparison, Expr, Func, Node};

/// The algebra is not asked about a longer expression.
const MAX_FACTORED: usize = 150;

/// Each distinct subexpression of any of `exprs`, parents first.
fn subexpressions(exprs: &[Expr]) -> Vec<&Expr> {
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

/// What must not be negative for the outermost operation of `expr` to be defined.
pub(super) fn requirements(expr: &Expr) -> Vec<Expr> {
    let one = || Expr::from(1);
    match expr.node() {
        Node::Power([base, exponent]) if exponent.as_integer().is_none() => vec![base.clone()],
        Node::Call(function, arguments) => {
            let last = &arguments[arguments.len() - 1];
            match function {
                Func::Log | Func::BesselK | Func::GammaP => vec![last.clone()],
                Func::Log1p => vec![last + 1],
                Func::Acosh => vec![last - 1],
                Func::Asin | Func::Acos | Func::Atanh => vec![one() - last, last + 1],
                Func::BetaInc => vec![last.clone(), one() - last],
                _ => Vec::new(),
            }
        }
        _ => Vec::new(),
    }
}

/// Whether `expr` picks one of several inverses, as a root or an arcsine does.
fn picks_a_branch(expr: &Expr) -> bool {
    match expr.node() {
        Node::Power([_, exponent]) => exponent.as_integer().is_none(),
        Node::Call(function, _) => {
            matches!(function, Func::Asin | Func::Acos | Func::Atan | Func::Acosh)
        }
        _ => false,
    }
}

/// Where the inside of such an inverse may turn back or pass through infinity, as in asin(sin t) and atan(1/t).
fn turning_points(inverse: &Expr) -> Vec<Expr> {
    let is_arctangent = matches!(inverse.node(), Node::Call(Func::Atan, _));
    let turns = |part: &Expr| match part.node() {
        Node::Call(Func::Sin | Func::Cos | Func::Tan, angle) => {
            vec![angle[0].apply(Func::Sin), angle[0].apply(Func::Cos)]
        }
        Node::Call(Func::Cosh, argument) => vec![argument[0].clone()],
        Node::Power([base, exponent]) if is_arctangent && exponent.looks_negative() => {
            vec![base.clone()]
        }
        _ => Vec::new(),
    };
    subexpressions(&inverse.children()[..1])
        .into_iter()
        .flat_map(turns)
        .collect()
}

/// The factors of `radicand` that may change sign. The root of t² − 2t + 1 has a kink, though it is never negative.
fn factors(space: &Space, radicand: &Expr) -> Vec<Expr> {
    let algebra = space.algebra();
    let primes = algebra.afresh(SIGN_BUDGET, || algebra.import(radicand).primes());
    match primes {
        Some((_, primes))
            if primes.len() > 1 || primes.iter().any(|(_, power)| !power.is_one()) =>
        {
            primes
                .into_iter()
                .filter_map(|(prime, _)| prime.to_plain_expr())
                .collect()
        }
        _ => Vec::new(),
    }
}

/// Everything in `exprs` that may be a switch, before any is ruled out.
fn candidates(space: &Space, exprs: &[Expr]) -> IndexSet<Expr> {
    let mut found = IndexSet::new();
    for expr in subexpressions(exprs) {
        match expr.node() {
            Node::Call(Func::Abs | Func::Sign, parts) => found.extend([parts[0].clone()]),
            Node::Call(Func::If(_) | Func::Min | Func::Max, parts) => {
                found.extend([&parts[0] - &parts[1]])
            }
            _ => {}
        }

        let own = requirements(expr);
        found.extend(own.iter().cloned());
        if picks_a_branch(expr) {
            found.extend(turning_points(expr));
            let compound = own
                .iter()
                .filter(|radicand| (2..MAX_FACTORED).contains(&radicand.size()));
            found.extend(compound.flat_map(|radicand| factors(space, radicand)));
        }
    }
    found
}

impl Space {
    /// Whether `expr` is a function of the inputs that is not proved to keep its sign.
    pub(super) fn may_switch(&self, expr: &Expr) -> bool {
        let place = |name: &str| {
            self.whole
                .symbols
                .iter()
                .position(|symbol| &*symbol.name == name)
        };
        let symbols = expr.symbols();
        if symbols.is_empty() || symbols.iter().any(|name| place(name).is_none()) {
            return false;
        }

        if let Some(axis) = expr.as_symbol().and_then(|name| place(name)) {
            let [low, high] = self.stretches[axis].0;
            return low < 0.0 && high > 0.0;
        }
        expr.size() > MAX_FACTORED
            || self
                .algebra()
                .afresh(SIGN_BUDGET, || self.algebra().import(expr).sign().is_none())
    }

    /// The switches of formulas in these inputs.
    pub(crate) fn switches(&self, exprs: &[Expr]) -> Vec<Expr> {
        candidates(self, exprs)
            .into_iter()
            .filter(|candidate| self.may_switch(candidate))
            .collect()
    }

    /// The switches of a model's geometry, and of `formulas` for it.
    pub(crate) fn model_switches(&self, definition: &Definition, formulas: &[Expr]) -> Vec<Expr> {
        let typed: Vec<Expr> = definition
            .source
            .expressions()
            .into_iter()
            .cloned()
            .collect();
        let mut found = match &definition.source {
            Source::Divergence(_) => candidates(self, &typed).iter().map(on_diagonal).collect(),
            Source::Distribution(distribution, _) => self.density_candidates(distribution, &typed),
            _ => candidates(self, &typed),
        };
        found.extend(candidates(self, formulas));
        found
            .into_iter()
            .filter(|candidate| self.may_switch(candidate))
            .collect()
    }

    /// An integral changes its form where a kink of its integrand meets another, or an end of the support.
    fn density_candidates(&self, distribution: &Distribution, typed: &[Expr]) -> IndexSet<Expr> {
        let bounds = distribution
            .variables
            .iter()
            .flat_map(|variable| variable.bounds.iter().flatten().cloned());
        let mut found = candidates(
            self,
            &typed.iter().cloned().chain(bounds).collect::<Vec<_>>(),
        );
        if distribution.probabilities.is_some() {
            return found;
        }

        // A factor that changes sign makes the density negative.
        let parameters = self.model.names();
        let is_doubtful = |factor: &&Expr| matches!(factor.node(), Node::Sum(_));
        found.extend(
            distribution
                .density
                .factors()
                .iter()
                .filter(is_doubtful)
                .cloned(),
        );

        for variable in distribution.variables.iter().rev() {
            let (own, others): (IndexSet<Expr>, IndexSet<Expr>) = found
                .into_iter()
                .partition(|switch| switch.mentions(&variable.name));
            found = others;
            if own
                .iter()
                .chain(variable.bounds.iter().flatten())
                .any(|expr| expr.mentions_any(&parameters))
            {
                found.extend(meetings(&own, variable, &distribution.density.switches()));
            }
        }
        found
    }
}

/// What vanishes when one of `switches` reaches an end of the range of `variable`, or two of `kinks` meet.
fn meetings(switches: &IndexSet<Expr>, variable: &Variable, kinks: &[Expr]) -> Vec<Expr> {
    let ends = || variable.bounds.iter().flatten();
    let mut found: Vec<Expr> = switches
        .iter()
        .flat_map(|switch| ends().map(|end| switch.replace(&variable.name, end)))
        .collect();

    let own = kinks.iter().filter(|kink| kink.mentions(&variable.name));
    let places: Vec<Expr> = own
        .filter_map(|kink| kink.solve(&variable.name, 0.into()))
        .flatten()
        .collect();
    for (index, place) in places.iter().enumerate() {
        found.extend(places[..index].iter().map(|other| place - other));
    }

    if let [Some(low), Some(high)] = &variable.bounds {
        found.push(high - low);
    }
    found
}

/// Expressions at whose zeros `exprs` may have a feature too narrow for any seeded point to meet: the centre of a
/// bump such as exp(−(a − 50)²), or the one value that `if(a == 3, …)` sets apart.
pub(super) fn centres(exprs: &[Expr]) -> IndexSet<Expr> {
    let centre = |expr: &Expr| match expr.node() {
        Node::Power([base, exponent])
            if exponent.as_integer().is_some_and(|power| power % 2 == 0) =>
        {
            (base.terms().len() > 1).then(|| base.clone())
        }
        Node::Call(Func::Abs, parts) => Some(parts[0].clone()),
        Node::Call(Func::If(Comparison::Equal), parts) => Some(&parts[0] - &parts[1]),
        _ => None,
    };
    subexpressions(exprs)
        .into_iter()
        .filter_map(centre)
        .collect()
}
