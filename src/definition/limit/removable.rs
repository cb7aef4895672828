//! Removable points, at which a model divides zero by zero.

use indexmap::IndexSet;

use super::series::{Locus, Obstacle, Outcome};
use crate::definition::domain::Point;
use crate::definition::site::Site;
use crate::definition::{Definition, Source, on_diagonal, primed};
use crate::error::Error;
use crate::expr::{Comparison, Expr, Func, Name, Node};
use crate::real::{Ball, Real};
use crate::tape::Tape;

/// The most loci that may meet at one point.
const MAX_LOCI: usize = 6;
/// A value for the first variable or covariate that no model is likely to single out.
const ORDINARY_VALUE: f64 = 0.618_034;

/// What `expr` divides by. The argument of Γ counts, and so does a test for equality, which spells out a limit.
/// So does the argument of I₀, whose logarithm is differentiated through a quotient by it.
pub(super) fn divisors(expr: &Expr) -> IndexSet<Expr> {
    fn add_factors(divisor: &Expr, found: &mut IndexSet<Expr>) {
        match divisor.node() {
            Node::Product(factors) => factors.iter().for_each(|factor| add_factors(factor, found)),
            Node::Power([base, exponent]) if exponent.as_number().is_some() => {
                add_factors(base, found)
            }
            _ if divisor.symbols().is_empty() => {}
            _ => drop(found.insert(divisor.clone())),
        }
    }

    let mut found = IndexSet::new();
    for part in expr.subexpressions() {
        match part.node() {
            Node::Power([base, exponent]) if exponent.looks_negative() => {
                add_factors(base, &mut found)
            }
            Node::Call(Func::Gamma, arguments) => add_factors(&arguments[0], &mut found),
            Node::Call(Func::BesselI, arguments) if arguments[0].is_zero() => {
                add_factors(&arguments[1], &mut found)
            }
            Node::Call(Func::If(Comparison::Equal), parts) => {
                add_factors(&(&parts[0] - &parts[1]), &mut found)
            }
            _ => {}
        }
    }
    found
}

/// A quick test for the points that may be removable.
pub(crate) struct Divisors {
    tape: Tape,
    /// How many variables and covariates follow the symbols among its inputs.
    free: usize,
}

impl Divisors {
    pub(crate) fn of(definition: &Definition) -> Self {
        let domain = &definition.domain;
        let variables = definition
            .distribution()
            .map(|distribution| distribution.names())
            .unwrap_or_default();
        let names = [domain.names(), variables].concat();

        let mut expressions = definition.source.expressions();
        if let Source::Distribution(_, functional) = &definition.source {
            expressions.push(&functional.outer);
        }
        let all: IndexSet<Expr> = expressions.into_iter().flat_map(divisors).collect();

        // What vanishes wherever the two points meet is no property of one point.
        let is_of_one_point = |divisor: &&Expr| {
            on_diagonal(divisor) == **divisor || !divisor.mentions_any(&domain.parameters())
        };
        let mut own: IndexSet<Expr> = all
            .iter()
            .filter(is_of_one_point)
            .map(on_diagonal)
            .collect();
        own.retain(|divisor| divisor.mentions_any(&names[..domain.symbols.len()]));
        let own: Vec<Expr> = own.into_iter().collect();
        Self {
            tape: Tape::compile(&own, &names),
            free: names.len() - domain.symbols.len(),
        }
    }

    pub(crate) fn may_vanish_at(&self, point: &Point) -> bool {
        if self.tape.outputs().is_empty() {
            return false;
        }

        let mut inputs = point.get::<Ball>();
        inputs.extend(
            (1..=self.free).map(|count| Ball::exact(ORDINARY_VALUE / (count as f64).sqrt())),
        );
        self.tape
            .eval(&inputs)
            .iter()
            .any(|value| value.is_valid() && value.sign().is_none_or(|sign| sign.is_eq()))
    }
}

/// What became of an expression at a point.
pub(super) enum Filling {
    /// It divides by nothing that is zero here. Its derivatives here are those of the original, or their limits.
    Regular(Expr),
    /// The divisor is zero here, and leaves a pole.
    Pole(Expr),
    /// A divisor is zero here, and there is no series to say more.
    Unknown,
}

impl Filling {
    /// The refusal for a distribution that divides by `divisor`.
    pub(super) fn undefined(divisor: &Expr) -> Error {
        Error::not_computed(format!(
            "the distribution is undefined at this point, where `{divisor}` is zero, and no limit was found"
        ))
    }
}

impl Site<'_> {
    /// `expr` through its removable singularities, with derivatives right up to `order` in each parameter.
    pub(super) fn fill(&self, expr: &Expr, order: i64) -> Filling {
        let mut expr = self.with_branches_taken(expr);
        for _ in 0..MAX_LOCI {
            let vanishing = self.vanishing_divisors(&expr);
            let mut filled = None;

            // Each locus is tried on the same expression, since a Taylor polynomial could hide the pole on another.
            for divisor in vanishing.iter().rev() {
                let attempt = |locus: Locus| {
                    Filler {
                        site: self,
                        locus,
                        order,
                    }
                    .fill(&expr)
                };
                match self
                    .locus(divisor)
                    .ok_or(Obstacle::Unknown)
                    .and_then(attempt)
                {
                    Ok(regular) => filled = Some(regular),
                    Err(Obstacle::Pole) => return Filling::Pole(divisor.clone()),
                    Err(Obstacle::Unknown) => return Filling::Unknown,
                }
            }
            match filled {
                Some(filled) => expr = filled,
                None => return Filling::Regular(expr),
            }
        }
        if self.vanishing_divisors(&expr).is_empty() {
            Filling::Regular(expr)
        } else {
            Filling::Unknown
        }
    }

    /// An expression that divides by nothing that is zero here, and whose value here is the limit of `expr`.
    pub(crate) fn regular_value(&self, expr: &Expr) -> Option<Expr> {
        if let Filling::Regular(regular) = self.fill(expr, 0) {
            Some(regular)
        } else {
            None
        }
    }

    /// `expr` with the values put in, or its limit where that would divide by zero.
    pub(crate) fn bind_in_limit(&self, expr: &Expr) -> Option<Expr> {
        Some(self.bind(&self.regular_value(expr)?))
    }

    /// Whether `expr` is proved to be zero here, with no division by zero on the way.
    pub(crate) fn vanishes_regularly(&self, expr: &Expr) -> bool {
        self.vanishing_divisors(expr).is_empty() && self.vanishes(expr)
    }

    fn vanishing_divisors(&self, expr: &Expr) -> Vec<Expr> {
        let has_symbol = |divisor: &Expr| {
            divisor
                .symbols()
                .iter()
                .any(|name| self.value(name).is_some())
        };
        divisors(expr)
            .into_iter()
            .filter(|divisor| has_symbol(divisor) && self.vanishes(divisor))
            .collect()
    }

    /// `expr` without the choices that are settled throughout a neighbourhood of the point.
    fn with_branches_taken(&self, expr: &Expr) -> Expr {
        expr.rewrite(&mut |part| {
            let Node::Call(Func::If(comparison), parts) = part.node() else {
                return part;
            };
            let test = &parts[0] - &parts[1];
            let is_settled = self.settles(&test) && self.vanishing_divisors(&test).is_empty();
            match if is_settled { self.sign(&test) } else { None } {
                Some(sign) if sign.is_ne() => {
                    parts[if comparison.holds(sign) { 2 } else { 3 }].clone()
                }
                _ => part,
            }
        })
    }

    /// The locus through this point on which `divisor` vanishes, if it has no other zero nearby.
    fn locus(&self, divisor: &Expr) -> Option<Locus> {
        let symbols: Vec<Name> = divisor
            .symbols()
            .into_iter()
            .filter(|name| self.value(name).is_some())
            .collect();
        let mut candidates = Vec::new();
        for symbol in symbols {
            let value = self.value(&symbol)?;
            let parts = divisor
                .subexpressions()
                .into_iter()
                .filter(|part| part.mentions(&symbol) && self.settles(part));
            let roots = parts
                .filter(|part| self.vanishes(part))
                .filter_map(|part| part.solve(&symbol, 0.into()));
            let places = roots
                .flatten()
                .filter(|root| self.vanishes(&(root - value)))
                .chain([value.clone()]);
            candidates.extend(places.map(|place| Locus {
                symbol: symbol.clone(),
                place,
            }));
        }

        candidates.into_iter().find(|locus| {
            locus
                .first_term(self, divisor)
                .is_ok_and(|(order, coefficient)| order > 0 && !self.vanishes(&coefficient))
        })
    }
}

/// Replaces the smallest parts of an expression in which the poles on one locus cancel.
struct Filler<'a> {
    site: &'a Site<'a>,
    locus: Locus,
    order: i64,
}

impl Filler<'_> {
    fn fill(&self, expr: &Expr) -> Outcome<Expr> {
        if !expr.mentions(&self.locus.symbol) {
            return Ok(expr.clone());
        }
        if let Node::Call(Func::If(comparison), parts) = expr.node() {
            return self.choice(*comparison, parts);
        }

        let parts: Vec<Outcome<Expr>> = expr
            .children()
            .iter()
            .map(|child| self.fill(child))
            .collect();
        let regular: Option<Vec<Expr>> = parts.iter().map(|part| part.clone().ok()).collect();
        match (expr.node(), regular) {
            (_, Some(parts)) if !self.is_singular(expr, &parts) => Ok(expr.with_children(parts)),
            (Node::Sum(terms), _) => {
                let mut regular = Vec::new();
                let mut singular = Vec::new();
                for (term, filled) in terms.iter().zip(parts) {
                    match filled {
                        Ok(filled) if !self.has_other_poles(&filled) => regular.push(filled),
                        _ => singular.push(term.clone()),
                    }
                }
                Ok(Expr::sum(regular) + self.taylor(&Expr::sum(singular))?)
            }
            (Node::Product(factors), _) => self.product(factors, parts),
            (Node::Power([base, exponent]), _) if parts[1].is_err() => {
                Ok(self.fill(&(exponent * base.log()))?.exp())
            }
            _ => self.taylor(expr),
        }
    }

    fn vanishes(&self, regular: &Expr) -> bool {
        regular.mentions(&self.locus.symbol)
            && self.site.vanishes_everywhere(&self.locus.restrict(regular))
    }

    /// Poles on another locus cancel only between parts that are cut to the same order.
    fn has_other_poles(&self, regular: &Expr) -> bool {
        !self.site.vanishing_divisors(regular).is_empty()
    }

    /// Whether the outermost operation of `expr` has a pole, given its regular operands.
    fn is_singular(&self, expr: &Expr, operands: &[Expr]) -> bool {
        match expr.node() {
            Node::Power([_, exponent]) => exponent.looks_negative() && self.vanishes(&operands[0]),
            Node::Call(Func::Gamma, _) => self.vanishes(&operands[0]),
            Node::Call(Func::BesselI, _) => operands[0].is_zero() && self.vanishes(&operands[1]),
            _ => false,
        }
    }

    /// Poles cancel against zeros, or against each other in the exponents.
    fn product(&self, factors: &[Expr], filled: Vec<Outcome<Expr>>) -> Outcome<Expr> {
        let mut regular = Vec::new();
        let mut singular = Vec::new();
        let mut exponents = Vec::new();
        for (factor, filled) in factors.iter().zip(filled) {
            match (filled, self.logarithm(factor)) {
                (Ok(filled), _) if !self.vanishes(&filled) && !self.has_other_poles(&filled) => {
                    regular.push(filled)
                }
                (Err(_), Some(logarithm)) => exponents.push(logarithm),
                _ => singular.push(factor.clone()),
            }
        }
        Ok(Expr::product(regular)
            * self.taylor(&Expr::product(singular))?
            * self.fill(&Expr::sum(exponents))?.exp())
    }

    /// The logarithm of a factor that is an exponential in the symbol.
    fn logarithm(&self, factor: &Expr) -> Option<Expr> {
        match factor.node() {
            Node::Call(Func::Exp, arguments) => Some(arguments[0].clone()),
            Node::Power([base, exponent]) if exponent.mentions(&self.locus.symbol) => {
                Some(exponent * base.log())
            }
            Node::Power([base, exponent]) => Some(exponent * self.logarithm(base)?),
            _ => None,
        }
    }

    fn choice(&self, comparison: Comparison, parts: &[Expr]) -> Outcome<Expr> {
        let [left, right] = [self.fill(&parts[0])?, self.fill(&parts[1])?];
        let test = &left - &right;
        if comparison == Comparison::Equal && self.vanishes(&test) {
            let general = self.fill(&parts[3])?;
            let gap = self.locus.restrict(&(&general - self.fill(&parts[2])?));
            return if self.site.vanishes_everywhere(&gap) {
                Ok(general)
            } else {
                Err(Obstacle::Unknown)
            };
        }

        let on_locus = self.locus.restrict(&test);
        match if self.site.settles(&on_locus) {
            self.site.sign(&on_locus)
        } else {
            None
        } {
            Some(sign) if sign.is_ne() => {
                self.fill(&parts[if comparison.holds(sign) { 2 } else { 3 }])
            }
            _ => Ok(Expr::branch(
                &left,
                comparison,
                &right,
                self.fill(&parts[2])?,
                self.fill(&parts[3])?,
            )),
        }
    }

    fn taylor(&self, expr: &Expr) -> Outcome<Expr> {
        let offset = Expr::symbol(&self.locus.symbol) - &self.locus.place;
        let order = self.order_in(&offset);
        let series = self.locus.series(self.site, expr, order)?;
        if series.start < 0 {
            return Err(Obstacle::Pole);
        }
        Ok(Expr::sum((0..=order).map(|power| {
            series.coefficient(power) * offset.pow(power)
        })))
    }

    /// How often `offset` is differentiated: as often at each point whose parameters it holds.
    fn order_in(&self, offset: &Expr) -> i64 {
        let first = self.site.domain().parameters();
        let second: Vec<Name> = first.iter().map(|name| primed(name)).collect();
        self.order
            * (i64::from(offset.mentions_any(&first)) + i64::from(offset.mentions_any(&second)))
    }
}

impl Definition {
    /// A model that is regular at `point` and has this one's limit for its geometry there, and only there.
    /// `None` if this one is regular already, or no series settles the matter.
    pub(crate) fn filled_at(&self, point: &Point) -> crate::error::Result<Option<Self>> {
        // A potential is differentiated three times, and anything else twice at each point.
        let order = if matches!(self.source, Source::Potential(_)) {
            3
        } else {
            2
        };
        let site = Site::new(self, point);

        let mut replacements = rustc_hash::FxHashMap::default();
        for expr in self.source.expressions() {
            match site.fill(expr, order) {
                Filling::Regular(regular) => replacements.insert(expr, regular),
                Filling::Pole(divisor) if self.distribution().is_some() => {
                    return Err(Filling::undefined(&divisor));
                }
                _ => return Ok(None),
            };
        }

        let mut source = self.source.map(|expr| replacements[expr].clone());
        let mut has_changed = replacements
            .iter()
            .any(|(typed, regular)| *typed != regular);
        if let Source::Distribution(distribution, functional) = &mut source {
            site.drop_receded_bounds(distribution, &self.domain.ends(point)?);
            if let Some(limit) = functional.limit_at(&site) {
                *functional = limit;
                has_changed = true;
            }
        }
        Ok(has_changed.then(|| self.with_source(source)))
    }
}
