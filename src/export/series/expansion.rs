//! One attempt at the series of a formula, from the leaves up: its sums, products, powers and branches.

use std::cmp::Ordering;

use rustc_hash::{FxHashMap, FxHashSet};

use super::atoms::Atoms;
use super::bounds::Region;
use super::cases::Case;
use super::laurent::{Obstacle, Outcome, Ring, Series};
use super::polynomial::{Polynomial, Term};
use crate::expr::{Choice, Comparison, Condition, Expr, Func, Node};
use crate::real::{Big, Real};

/// A series is given up once an order or an exponent is beyond this, so that none overflows.
pub(super) const MAX_EXPONENT: i64 = 1 << 20;
/// The recursion, which goes through the definitions of functions too, is at most this deep.
const MAX_DEPTH: usize = 150;
/// The work that is counted for any node, beside that on its terms.
const WORK_PER_NODE: usize = 8;

pub(super) struct Expansion<'a, 'b> {
    pub case: &'b Case<'b>,
    pub ring: Ring<'b>,
    pub atoms: &'b mut Atoms<'a>,
    pub region: Region,
    known: FxHashMap<Expr, Series>,
    /// By their factors, in order.
    products: FxHashMap<Vec<Expr>, Series>,
    /// The parts whose series are being found.
    pending: FxHashSet<Expr>,
}

impl<'a, 'b> Expansion<'a, 'b> {
    pub(super) fn new(case: &'b Case<'b>, ring: Ring<'b>, atoms: &'b mut Atoms<'a>) -> Self {
        let mut expansion = Self {
            case,
            ring,
            atoms,
            region: Region::default(),
            known: FxHashMap::default(),
            products: FxHashMap::default(),
            pending: FxHashSet::default(),
        };

        let sign = if case.is_above() == Ok(false) {
            -1.0
        } else {
            1.0
        };
        for locus in &case.site.loci {
            let factor = if case.site.is_crossing() {
                expansion.atoms.opaque(&locus.variable)
            } else {
                sign.into()
            };
            let h = Series::monomial(factor, expansion.atoms.root);
            expansion.region.keep_below(&h, 1.0);
            expansion.known.insert(locus.placeholder(), h);
        }
        expansion
    }

    pub(super) fn of(&mut self, expr: &Expr) -> Outcome<Series> {
        if let Some(known) = self.known.get(expr) {
            return Ok(known.clone());
        }
        self.ring.spend(WORK_PER_NODE)?;
        if self.pending.len() > MAX_DEPTH || !self.pending.insert(expr.clone()) {
            return Err(Obstacle::Unknown);
        }

        let series = self.by_rule(expr);
        self.pending.remove(expr);
        let series = self.without_leading_zeros(series?);
        if is_out_of_range(&series) {
            return Err(Obstacle::Unknown);
        }

        self.known.insert(expr.clone(), series.clone());
        Ok(series)
    }

    fn by_rule(&mut self, expr: &Expr) -> Outcome<Series> {
        match expr.node() {
            _ if let Some(choice) = Choice::of(expr) => self.choice(expr, choice),
            Node::Number(number) => Ok(Big::rational(number.rational()).into()),
            Node::Constant(constant) => match constant.value::<Big>() {
                value if value.is_valid() => Ok(value.into()),
                _ => Ok(self.whole(expr)),
            },
            Node::Symbol(name) => {
                let mut loci = self.case.site.loci.iter();
                match loci.find(|locus| locus.symbol == *name) {
                    Some(locus) => self.of(&locus.solution),
                    None => Ok(self.atoms.symbol(name).into()),
                }
            }
            Node::Sum(terms) => self.sum(expr, terms),
            Node::Product(factors) => self.product(factors),
            Node::Power([base, exponent]) => self.power(expr, base, exponent),
            Node::Call(function, arguments) => self.call(expr, *function, arguments),
            Node::Binder(..) => Ok(self.whole(expr)),
        }
    }

    /// `expr` as an atom. It is then evaluated as it stands, so this is right whether or not it depends on t.
    pub(super) fn whole(&mut self, expr: &Expr) -> Series {
        self.atoms.opaque(&self.case.site.in_own_names(expr)).into()
    }

    /// This is where poles cancel.
    pub(super) fn without_leading_zeros(&self, mut series: Series) -> Series {
        let zeros = series
            .terms
            .iter_mut()
            .take_while(|term| self.atoms.vanishes(term));
        zeros.for_each(|term| *term = Polynomial::default());
        series.trimmed()
    }

    fn sum(&mut self, expr: &Expr, terms: &[Expr]) -> Outcome<Series> {
        let parts = terms
            .iter()
            .map(|term| self.of(term))
            .collect::<Outcome<Vec<_>>>()?;
        let sum = self.ring.sum(&parts)?;

        // A part that is cut off may have a factor, such as b or 10⁴⁰ in 1 + b·t²⁰, that the remainder would never hear
        // of. That is so for any term of a polynomial, and for the first of an endless series.
        let is_hidden = |part: &Series| {
            let mut orders = part.orders().map(|(order, _)| order);
            let telling = if part.is_exact {
                orders.last()
            } else {
                orders.next()
            };
            !sum.is_exact && telling.is_some_and(|order| order >= sum.end())
        };
        if parts.iter().any(is_hidden) {
            return Err(Obstacle::TooShort);
        }

        // A sum of constants keeps its spelling. Multiplied out, the powers of x − m would cancel.
        let sum = self.without_leading_zeros(sum);
        match sum.as_constant() {
            Some(constant) if constant.terms().len() > 1 && !self.case.site.moves(expr) => {
                Ok(self.atoms.spelt(&constant, expr).into())
            }
            _ => Ok(sum),
        }
    }

    /// Products of long series are the bulk of the work, and the terms of a polynomial in functions share most of them.
    fn product(&mut self, factors: &[Expr]) -> Outcome<Series> {
        let mut short = Series::from(1.0);
        let mut long = Vec::new();
        for factor in factors {
            let series = self.of(factor)?;
            if series.is_exact {
                short = self.ring.times(&short, &series)?;
            } else {
                long.push((factor, series));
            }
        }

        let mut key = Vec::new();
        let mut product = Series::from(1.0);
        for (factor, series) in long {
            key.push(factor.clone());
            product = match self.products.get(&key) {
                _ if key.len() == 1 => series,
                Some(known) => known.clone(),
                None => self.ring.times(&product, &series)?,
            };
            self.products
                .entry(key.clone())
                .or_insert_with(|| product.clone());
        }
        self.ring.times(&short, &product)
    }

    fn choice(&mut self, expr: &Expr, choice: Choice<'_>) -> Outcome<Series> {
        if !self.case.site.moves(expr) {
            return Ok(self.whole(expr));
        }

        let holds = match self.evident_sign(&choice.gap()) {
            Some(sign) => choice.comparison.holds(sign),
            None => self.decide(choice.condition())?,
        };
        self.of(if holds { choice.yes } else { choice.no })
    }

    fn decide(&self, condition: Condition) -> Outcome<bool> {
        self.case
            .decide(condition.map(|side| self.case.site.in_own_names(side)))
    }

    /// The sign of `expr`, if the first term of its series has a known number and is not zero at the site.
    fn evident_sign(&mut self, expr: &Expr) -> Option<Ordering> {
        let series = self.of(expr).ok()?;
        let sign = series.terms.first()?.as_number()?.sign()?;
        if series.start > 0 || (series.start % 2 != 0 && self.case.is_above().is_err()) {
            return None;
        }

        self.factored(&series).ok()?;
        Some(sign)
    }

    /// Whether `series` is positive beside the site.
    pub(super) fn is_positive(&mut self, series: &Series) -> Outcome<bool> {
        let leading = self.factored(series)?.leading;
        if series.start % 2 != 0 {
            self.case.is_above()?;
        }
        self.is_term_positive(&leading)
    }

    pub(super) fn is_term_positive(&self, term: &Term) -> Outcome<bool> {
        let factor = self.atoms.write(&term.monomial.clone().into());
        let is_factor_positive = match self.atoms.sign(&factor) {
            Some(sign) => sign.is_gt(),
            None => self.decide(factor.at_least(0))?,
        };
        Ok(is_factor_positive == term.number.mid_sign().is_gt())
    }

    /// `abs` or `sign` of `argument`, by its branches.
    pub(super) fn kink(&mut self, expr: &Expr, function: Func, argument: &Expr) -> Outcome<Series> {
        let series = self.of(argument)?;
        let is_symbolic = series
            .terms
            .first()
            .is_some_and(|term| term.as_number().is_none());
        if is_symbolic && !self.case.site.moves(argument) {
            return Ok(match self.atoms.sign(argument) {
                Some(sign) if function == Func::Abs => series.scaled(&f64::from(sign as i8).into()),
                _ => self.whole(expr),
            });
        }

        let zero = Expr::from(0);
        let branch =
            |comparison, yes: Expr, no: Expr| Expr::branch(argument, comparison, &zero, yes, no);
        if function == Func::Sign {
            // On the site it has its value from one side, as `abs` has. The caller sees that the sides agree.
            if series.start > 0 && !series.is_zero() {
                let sign = if self.is_positive(&series)? { 1 } else { -1 };
                return self.of(&sign.into());
            }
            let otherwise = branch(Comparison::Less, (-1).into(), 0.into());
            return self.of(&branch(Comparison::Greater, 1.into(), otherwise));
        }

        let is_kept = if series.start == 0 && self.evident_sign(argument).is_none() {
            self.decide(argument.at_least(0))?
        } else {
            series.is_zero() || self.is_positive(&series)?
        };
        Ok(if is_kept {
            series
        } else {
            series.scaled(&(-1.0).into())
        })
    }
}

fn is_out_of_range(series: &Series) -> bool {
    let terms = series.terms.iter().flat_map(Polynomial::terms);
    let mut powers = terms.flat_map(|term| term.monomial.powers());
    series.start.abs() > MAX_EXPONENT || powers.any(|power| power.exponent.abs() > MAX_EXPONENT)
}
