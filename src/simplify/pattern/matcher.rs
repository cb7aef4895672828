//! Associative and commutative matching, by backtracking.
//!
//! The problem is NP-complete, so the search is metered, and may miss a match. One that it gives is always true.

use super::bindings::Bindings;
use super::compile::{Pattern, Unordered, VariablePart};
use super::parts::Remainder;
use crate::budget::Meter;
use crate::expr::{Expr, Node};
use crate::simplify::shape::{Equalities, Multiple, Operator};

/// The most ways in which one pattern is matched with one tree.
const MAX_MATCHES: usize = 32;

/// The tree is `cofactor` times the pattern, joined with the remainder.
#[derive(Clone)]
pub(in crate::simplify) struct Match<'t> {
    pub bindings: Bindings,
    /// What multiplies every term of a sum. The first term that is matched fixes it.
    cofactor: Option<Expr>,
    /// The terms or factors of the tree that the pattern has not taken.
    remainder: Remainder<'t>,
}

impl<'t> Match<'t> {
    fn new(bindings: Bindings, operator: Operator, parts: &'t [Expr]) -> Self {
        Self {
            bindings,
            cofactor: None,
            remainder: Remainder::new(operator, parts),
        }
    }

    /// The tree, with `right` in place of the pattern.
    pub(in crate::simplify) fn rewritten(&self, right: &Expr) -> Expr {
        let replacement = self.bindings.instantiate(right);
        self.remainder.around(self.scaled(replacement))
    }

    /// `tree` times the cofactor, if there is one.
    fn scaled(&self, tree: Expr) -> Expr {
        match &self.cofactor {
            Some(cofactor) => cofactor * tree,
            None => tree,
        }
    }

    /// This match, once the part at `place` has been found to fit with `bindings`.
    fn taking(&self, place: usize, bindings: Bindings) -> Self {
        let mut remainder = self.remainder.clone();
        remainder.take(place);
        Self {
            bindings,
            cofactor: self.cofactor.clone(),
            remainder,
        }
    }
}

/// How much of a sum or product a pattern must account for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Coverage {
    All,
    /// At the root of a rule, where the other parts are kept as they are.
    Some,
}

pub(in crate::simplify) struct Matcher<'m> {
    pub known: &'m dyn Equalities,
    pub work: &'m Meter,
}

impl Matcher<'_> {
    /// The ways in which `pattern` fits `tree`, or some of its terms or factors.
    pub(in crate::simplify) fn matches<'t>(
        &self,
        pattern: &Pattern,
        tree: &'t Expr,
    ) -> Vec<Match<'t>> {
        let none = Bindings::default();
        if let Pattern::Unordered(pattern) = pattern {
            return self.match_parts(pattern, tree, none, Coverage::Some);
        }

        let found = self.match_form(pattern, tree, &none).into_iter();
        found
            .map(|bindings| Match::new(bindings, Operator::Sum, &[]))
            .collect()
    }

    /// Counts a step, and says whether to go on looking.
    fn may_go_on<T>(&self, found: &[T]) -> bool {
        self.work.charge(1);
        found.len() < MAX_MATCHES && !self.work.is_spent()
    }

    /// The bindings with which `pattern` is the whole of `tree`, or of any form that is known to equal it.
    fn match_any_form(&self, pattern: &Pattern, tree: &Expr, bound: &Bindings) -> Vec<Bindings> {
        let mut found = self.match_form(pattern, tree, bound);
        if matches!(pattern, Pattern::Variable(_)) {
            return found;
        }

        for form in self.known.other_forms(tree) {
            if self.may_go_on(&found) && pattern.may_match(form) {
                found.extend(self.match_form(pattern, form, &bound.with_premise(tree, form)));
            }
        }
        found
    }

    /// The extensions of `bound` with which `pattern` is the whole of `tree` as it is written.
    fn match_form(&self, pattern: &Pattern, tree: &Expr, bound: &Bindings) -> Vec<Bindings> {
        match pattern {
            Pattern::Variable(name) => match bound.value(name) {
                Some(value) => self.if_equal(value, tree, bound).into_iter().collect(),
                None => vec![bound.with_value(name, tree.clone())],
            },
            Pattern::Fixed(fixed) if fixed == tree => vec![bound.clone()],
            Pattern::Ordered(operator, children) if Operator::of(tree) == Some(*operator) => {
                self.match_in_order(children, tree.children(), bound)
            }
            Pattern::Fixed(_) | Pattern::Ordered(..) => Vec::new(),
            Pattern::Unordered(pattern) => {
                let found = self.match_parts(pattern, tree, bound.clone(), Coverage::All);
                found.into_iter().map(|found| found.bindings).collect()
            }
        }
    }

    fn match_in_order(
        &self,
        patterns: &[Pattern],
        trees: &[Expr],
        bound: &Bindings,
    ) -> Vec<Bindings> {
        let mut found = vec![bound.clone()];
        for (pattern, tree) in patterns.iter().zip(trees) {
            for bindings in std::mem::take(&mut found) {
                if self.may_go_on(&found) {
                    found.extend(self.match_any_form(pattern, tree, &bindings));
                }
            }
        }
        found
    }

    /// `bound`, with the reason added, if the two trees are known to be equal.
    fn if_equal(&self, left: &Expr, right: &Expr, bound: &Bindings) -> Option<Bindings> {
        self.work.charge(1);
        if self.known.shape(left) == self.known.shape(right) {
            Some(bound.clone())
        } else if self.known.are_equal(left, right) {
            Some(bound.with_premise(left, right))
        } else {
            None
        }
    }

    /// Matches a sum or a product: its structured parts, then its variables, and its number.
    fn match_parts<'t>(
        &self,
        pattern: &Unordered,
        tree: &'t Expr,
        bound: Bindings,
        coverage: Coverage,
    ) -> Vec<Match<'t>> {
        let mut start = Match::new(bound, pattern.operator, pattern.parts_of(tree));

        // The last variable takes all that is left, so the number must go first.
        if let (Some(number), Coverage::All) = (&pattern.number, coverage) {
            // With no number in the tree, a + 1 would match anything at all.
            let is_bound = |part: &VariablePart| start.bindings.value(&part.name).is_some();
            let is_plausible = start.remainder.place_of_number().is_some()
                || pattern.variables.iter().all(is_bound);
            if !is_plausible || start.remainder.take_number(number).is_none() {
                return Vec::new();
            }
        }

        let mut found = Vec::new();
        self.match_from(0, pattern, coverage, start, &mut found);
        found
    }

    /// Extends `state` by each way to match the pattern's parts from number `next` on.
    fn match_from<'t>(
        &self,
        next: usize,
        pattern: &Unordered,
        coverage: Coverage,
        state: Match<'t>,
        found: &mut Vec<Match<'t>>,
    ) {
        let go_on =
            |state, found: &mut _| self.match_from(next + 1, pattern, coverage, state, found);

        if let Some(structured) = pattern.structured.get(next) {
            for (place, part) in state.remainder.iter() {
                if !self.may_go_on(found) {
                    return;
                }
                for taken in self.take_part(pattern, coverage, structured, &state, place, part) {
                    go_on(taken, found);
                }
            }
            return;
        }

        let index = next - pattern.structured.len();
        let Some(variable) = pattern.variables.get(index) else {
            found.extend(self.finish(pattern, coverage, state));
            return;
        };

        if let Some(value) = state.bindings.value(&variable.name) {
            if let Some(taken) = self.take_value(pattern, &state, &variable.coefficient, value) {
                go_on(taken, found);
            }
            return;
        }

        let must_take_all = coverage == Coverage::All && index + 1 == pattern.variables.len();
        let choices = if must_take_all { 1 } else { usize::MAX };
        for places in state.remainder.subsets().take(choices) {
            self.work.charge(state.remainder.len() as u64);
            if !self.may_go_on(found) {
                return;
            }
            if let Some(taken) = bind(pattern, variable, &state, &places) {
                go_on(taken, found);
            }
        }
    }

    /// Ends a match whose parts and variables are all placed. With `Coverage::All` nothing may be left. Otherwise the
    /// pattern's number is still to be taken.
    fn finish<'t>(
        &self,
        pattern: &Unordered,
        coverage: Coverage,
        state: Match<'t>,
    ) -> Option<Match<'t>> {
        match (coverage, &pattern.number) {
            (Coverage::All, _) if state.remainder.len() > 0 => None,
            (Coverage::Some, Some(number)) => {
                self.take_equal(pattern, &state, &state.scaled(number.clone()))
            }
            _ => Some(state),
        }
    }

    /// The ways in which one structured part of `pattern` fits `part`, which is at `place`.
    fn take_part<'t>(
        &self,
        pattern: &Unordered,
        coverage: Coverage,
        structured: &Pattern,
        state: &Match<'t>,
        place: usize,
        part: &Expr,
    ) -> Vec<Match<'t>> {
        if coverage == Coverage::Some
            && pattern.operator == Operator::Sum
            && let Pattern::Unordered(term) = structured
        {
            let found = self.match_parts(term, part, state.bindings.clone(), Coverage::Some);
            let with_cofactor = |own| self.take_multiple(state, place, part, own);
            return found.into_iter().filter_map(with_cofactor).collect();
        }

        let whole = self.match_any_form(structured, part, &state.bindings);
        let mut found: Vec<Match<'t>> = whole
            .into_iter()
            .map(|bindings| state.taking(place, bindings))
            .collect();

        if pattern.operator == Operator::Product
            && let Some([lower, rest]) = split_power(structured, part)
        {
            for bindings in self.match_any_form(structured, &lower, &state.bindings) {
                let mut taken = state.taking(place, bindings);
                taken.remainder.put(rest.clone());
                found.push(taken);
            }
        }
        found
    }

    /// Takes `term`, in which a term of the pattern was `found` with factors left over. Those must be the common
    /// cofactor, up to a number. What that number leaves of the term is put back.
    fn take_multiple<'t>(
        &self,
        state: &Match<'t>,
        place: usize,
        term: &Expr,
        found: Match<'_>,
    ) -> Option<Match<'t>> {
        let left_over = found.remainder.to_tree();
        let Some(cofactor) = &state.cofactor else {
            let mut taken = state.taking(place, found.bindings);
            taken.cofactor = Some(left_over);
            return Some(taken);
        };

        let own = Multiple::of(&left_over);
        let common = Multiple::of(cofactor);
        let bindings = self.if_equal(&own.unit, &common.unit, &found.bindings)?;

        let mut taken = state.taking(place, bindings);
        // The match uses this fraction of the term: 3/5 of 5·y·cos²x, if the cofactor is 3·y.
        let share = common.coefficient / own.coefficient;
        share.as_number()?;
        taken.remainder.put((Expr::from(1) - share) * term);
        Some(taken)
    }

    /// Takes the value of a variable that is bound already, as one part or as several.
    fn take_value<'t>(
        &self,
        pattern: &Unordered,
        state: &Match<'t>,
        coefficient: &Expr,
        value: &Expr,
    ) -> Option<Match<'t>> {
        let wanted = |part: &Expr| state.scaled(coefficient * part);
        let as_one = self.take_equal(pattern, state, &wanted(value));
        let parts = pattern.parts_of(value);
        if as_one.is_some() || parts.len() == 1 {
            return as_one;
        }

        let mut taken = state.clone();
        for part in parts {
            taken = self.take_equal(pattern, &taken, &wanted(part))?;
        }
        Some(taken)
    }

    /// Takes a part that equals `wanted`. In a sum, a term that is a multiple of it will do.
    fn take_equal<'t>(
        &self,
        pattern: &Unordered,
        state: &Match<'t>,
        wanted: &Expr,
    ) -> Option<Match<'t>> {
        if self.work.is_spent() {
            return None;
        }
        if wanted.as_number().is_some() {
            let mut taken = state.clone();
            taken.remainder.take_number(wanted)?;
            return Some(taken);
        }

        for (place, part) in state.remainder.iter() {
            if let Some(bindings) = self.if_equal(wanted, part, &state.bindings) {
                return Some(state.taking(place, bindings));
            }
        }
        if pattern.operator != Operator::Sum {
            return None;
        }

        let wanted = Multiple::of(wanted);
        state.remainder.iter().find_map(|(place, part)| {
            let own = Multiple::of(part);
            let bindings = self.if_equal(&wanted.unit, &own.unit, &state.bindings)?;
            let mut taken = state.taking(place, bindings);
            let excess = own.coefficient - &wanted.coefficient;
            taken.remainder.put(excess * own.unit);
            Some(taken)
        })
    }
}

/// Gives the parts at `places` to a variable that has no value yet.
fn bind<'t>(
    pattern: &Unordered,
    variable: &VariablePart,
    state: &Match<'t>,
    places: &[usize],
) -> Option<Match<'t>> {
    let mut taken = state.clone();
    let mut parts: Vec<Expr> = places
        .iter()
        .map(|place| taken.remainder.take(*place))
        .collect();

    // With no coefficient in the tree, 2*a would match anything at all.
    let has_coefficient = |part: &Expr| part.factors()[0].as_number().is_some();
    let divisor = state.scaled(variable.coefficient.clone());
    if !divisor.is_one() {
        // A cofactor that is not a number may vanish.
        if divisor.as_number().is_none() || divisor.is_zero() || !parts.iter().any(has_coefficient)
        {
            return None;
        }
        parts = parts.iter().map(|part| part / &divisor).collect();
    }

    let value = pattern.operator.build(parts);
    taken.bindings = state.bindings.with_value(&variable.name, value);
    Some(taken)
}

/// A whole power as the lower power that `pattern` has, and the rest: x⁵ as x² and x³.
fn split_power(pattern: &Pattern, factor: &Expr) -> Option<[Expr; 2]> {
    let Node::Power([base, exponent]) = factor.node() else {
        return None;
    };
    let whole = exponent.as_integer()?;
    let wanted = match pattern {
        Pattern::Ordered(Operator::Power, parts) if let [_, Pattern::Fixed(own)] = &parts[..] => {
            own.as_integer()?
        }
        _ => 1,
    };

    let is_higher =
        whole.signum() == wanted.signum() && whole.unsigned_abs() > wanted.unsigned_abs();
    is_higher.then(|| [base.pow(wanted), base.pow(whole - wanted)])
}
