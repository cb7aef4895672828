//! Laurent series of an expression in one symbol, with expressions for coefficients.

use rustc_hash::FxHashMap;

use crate::definition::site::Site;
use crate::expr::{Comparison, Expr, Func, Node};

/// Each cancelling order costs one term. These many spare terms are tried in turn.
const SPARE_TERMS: [usize; 4] = [1, 2, 4, 7];
/// A series is given up once a coefficient has this many nodes.
const MAX_SIZE: usize = 50_000;
/// Higher whole powers are taken as any other.
const MAX_WHOLE_POWER: i64 = 16;
const ARGUMENT: &str = "#argument";

/// Why there is no Taylor series.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Obstacle {
    /// A pole that nothing was found to cancel.
    Pole,
    /// A branch point, a kink, or the limit on work.
    Unknown,
}

pub(super) type Outcome<T> = Result<T, Obstacle>;

/// Σ `terms[k]` ε^(`start` + k), with an error of the next order.
#[derive(Clone, Debug)]
pub(super) struct Series {
    pub start: i64,
    pub terms: Vec<Expr>,
}

impl Series {
    /// The order of the error.
    fn end(&self) -> i64 {
        self.start + self.terms.len() as i64
    }

    pub(super) fn coefficient(&self, order: i64) -> Expr {
        let term = usize::try_from(order - self.start)
            .ok()
            .and_then(|index| self.terms.get(index));
        term.cloned().unwrap_or_else(|| 0.into())
    }

    fn combine(&self, other: &Self, operation: impl Fn(Expr, Expr) -> Expr) -> Self {
        let start = self.start.min(other.start);
        let orders = start..self.end().min(other.end());
        Self {
            start,
            terms: orders
                .map(|order| operation(self.coefficient(order), other.coefficient(order)))
                .collect(),
        }
    }

    fn times(&self, other: &Self) -> Self {
        let term = |k: usize| Expr::sum((0..=k).map(|j| &self.terms[j] * &other.terms[k - j]));
        let length = self.terms.len().min(other.terms.len());
        Self {
            start: self.start + other.start,
            terms: (0..length).map(term).collect(),
        }
    }

    fn recip(&self) -> Outcome<Self> {
        let first = self.terms.first().ok_or(Obstacle::Unknown)?.pow(-1);
        let mut terms = vec![first.clone()];
        for k in 1..self.terms.len() {
            let known = Expr::sum((1..=k).map(|j| &self.terms[j] * &terms[k - j]));
            terms.push(-known * &first);
        }
        Ok(Self {
            start: -self.start,
            terms,
        })
    }
}

/// The places where `symbol` equals `place`, which may depend on the other symbols. There ε is their difference.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Locus {
    pub symbol: crate::expr::Name,
    pub place: Expr,
}

impl Locus {
    pub(super) fn restrict(&self, expr: &Expr) -> Expr {
        expr.replace(&self.symbol, &self.place)
    }

    /// The series of `expr`, with its first term that is not zero, and all terms up to `order`.
    pub(super) fn series(&self, site: &Site<'_>, expr: &Expr, order: i64) -> Outcome<Series> {
        for spare in SPARE_TERMS {
            let length = order.max(0) as usize + 1 + spare;
            match (Expansion {
                site,
                locus: self,
                length,
                known: FxHashMap::default(),
            })
            .of(expr)
            {
                Ok(series) if series.end() > order && (order >= 0 || !series.terms.is_empty()) => {
                    return Ok(series);
                }
                Err(Obstacle::Pole) => return Err(Obstacle::Pole),
                _ => {}
            }
        }
        Err(Obstacle::Unknown)
    }

    /// The order and coefficient of the first term that is not zero.
    pub(super) fn first_term(&self, site: &Site<'_>, expr: &Expr) -> Outcome<(i64, Expr)> {
        let series = self.series(site, expr, i64::MIN)?;
        Ok((series.start, series.coefficient(series.start)))
    }
}

/// `expr` with the values at zero of the Bessel functions I of whole order.
fn with_bessel_values(expr: &Expr) -> Expr {
    expr.rewrite(&mut |part| match part.node() {
        Node::Call(Func::BesselI, arguments)
            if arguments[1].is_zero()
                && let Some(order) = arguments[0].as_integer() =>
        {
            i32::from(order == 0).into()
        }
        _ => part,
    })
}

struct Expansion<'a> {
    site: &'a Site<'a>,
    locus: &'a Locus,
    /// How many terms the series of the leaves have.
    length: usize,
    known: FxHashMap<Expr, Series>,
}

impl Expansion<'_> {
    fn polynomial(&self, mut terms: Vec<Expr>) -> Series {
        terms.resize(self.length.max(terms.len()), 0.into());
        Series { start: 0, terms }
    }

    fn without_leading_zeros(&self, mut series: Series) -> Series {
        let zeros = series
            .terms
            .iter()
            .take_while(|term| self.site.vanishes_everywhere(term))
            .count();
        Series {
            start: series.start + zeros as i64,
            terms: series.terms.split_off(zeros),
        }
    }

    fn of(&mut self, expr: &Expr) -> Outcome<Series> {
        if !expr.mentions(&self.locus.symbol) {
            return Ok(self.polynomial(vec![expr.clone()]));
        }
        if let Some(known) = self.known.get(expr) {
            return Ok(known.clone());
        }

        let series = match expr.node() {
            Node::Sum(terms) => self.fold(terms, |sum, term| sum.combine(term, |a, b| a + b))?,
            Node::Product(factors) => self.fold(factors, Series::times)?,
            Node::Power([base, exponent]) => self.power(base, exponent)?,
            Node::Call(Func::If(comparison), parts) => self.choice(*comparison, parts)?,
            Node::Call(function, arguments) => self.call(*function, arguments)?,
            _ => self.polynomial(vec![self.locus.place.clone(), 1.into()]),
        };
        if series.terms.iter().any(|term| term.size() > MAX_SIZE) {
            return Err(Obstacle::Unknown);
        }

        let series = self.without_leading_zeros(series);
        self.known.insert(expr.clone(), series.clone());
        Ok(series)
    }

    fn fold(
        &mut self,
        parts: &[Expr],
        operation: impl Fn(&Series, &Series) -> Series,
    ) -> Outcome<Series> {
        let first = self.of(&parts[0])?;
        parts[1..].iter().try_fold(first, |so_far, part| {
            Ok(operation(&so_far, &self.of(part)?))
        })
    }

    fn power(&mut self, base: &Expr, exponent: &Expr) -> Outcome<Series> {
        if exponent.mentions(&self.locus.symbol) {
            return self.of(&(exponent * base.log()).exp());
        }

        let inner = self.of(base)?;
        match exponent
            .as_integer()
            .filter(|whole| whole.abs() <= MAX_WHOLE_POWER)
        {
            Some(whole) => {
                let factor = if whole < 0 { inner.recip()? } else { inner };
                Ok((1..whole.abs()).fold(factor.clone(), |power, _| power.times(&factor)))
            }
            None if inner.start != 0 => Err(Obstacle::Unknown),
            None => self.compose(Expr::symbol(ARGUMENT).pow(exponent), &inner),
        }
    }

    fn choice(&mut self, comparison: Comparison, parts: &[Expr]) -> Outcome<Series> {
        let test = &parts[0] - &parts[1];
        if !test.mentions(&self.locus.symbol) {
            let choose = |yes, no| Expr::branch(&parts[0], comparison, &parts[1], yes, no);
            return Ok(self.of(&parts[2])?.combine(&self.of(&parts[3])?, choose));
        }

        let test = self.of(&test)?;
        let sign = self
            .site
            .sign(&test.coefficient(0))
            .filter(|sign| test.start == 0 && sign.is_ne());
        self.of(&parts[if comparison.holds(sign.ok_or(Obstacle::Unknown)?) {
            2
        } else {
            3
        }])
    }

    fn call(&mut self, function: Func, arguments: &[Expr]) -> Outcome<Series> {
        if let Some(definition) = function.definition(arguments) {
            return self.of(&definition);
        }

        let (argument, shapes) = arguments.split_last().ok_or(Obstacle::Unknown)?;
        if shapes
            .iter()
            .any(|shape| shape.mentions(&self.locus.symbol))
        {
            return Err(Obstacle::Unknown);
        }

        let inner = self.of(argument)?;
        match function {
            Func::Gamma if inner.start > 0 => {
                self.of(&((argument + 1).apply(Func::Gamma) / argument))
            }
            Func::Abs | Func::Sign
                if self
                    .site
                    .sign(&inner.coefficient(0))
                    .is_none_or(|sign| sign.is_eq()) =>
            {
                Err(Obstacle::Unknown)
            }
            _ => self.compose(
                Expr::call(function, [shapes, &[Expr::symbol(ARGUMENT)]].concat()),
                &inner,
            ),
        }
    }

    /// `function`, an expression in [`ARGUMENT`], of a series.
    fn compose(&self, mut function: Expr, inner: &Series) -> Outcome<Series> {
        if inner.end() <= 0 && inner.terms.is_empty() {
            return Err(Obstacle::Unknown);
        }
        if inner.start < 0 {
            return Err(Obstacle::Pole);
        }

        let centre = inner.coefficient(0);
        let at_centre = |function: &Expr| with_bessel_values(&function.replace(ARGUMENT, &centre));
        let value = at_centre(&function);
        if !self.site.has_value(&value)
            || !self
                .site
                .has_value(&at_centre(&function.derivative(ARGUMENT)))
        {
            return Err(Obstacle::Unknown);
        }

        let end = inner.end().min(self.length as i64 + 1);
        let offset = Series {
            start: 1,
            terms: (1..end).map(|order| inner.coefficient(order)).collect(),
        };
        let mut terms = vec![Expr::from(0); end as usize];
        terms[0] = value;

        let mut power = offset.clone();
        for k in 1..end {
            function = function.derivative(ARGUMENT) / k;
            let coefficient = at_centre(&function);
            for order in k..end {
                terms[order as usize] =
                    &terms[order as usize] + &coefficient * power.coefficient(order);
            }
            power = power.times(&offset);
        }
        Ok(Series { start: 0, terms })
    }
}
