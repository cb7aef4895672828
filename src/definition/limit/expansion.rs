//! The Laurent series of an expression in one symbol.

use rustc_hash::FxHashMap;

use super::series::{Obstacle, Outcome, Series};
use super::signs::Signs;
use crate::budget;
use crate::expr::{Choice, Expr, Func, Name, Node};

/// Each order that cancels costs a series one term, so it starts with more than are wanted: these many, in turn.
const SPARE_TERMS: [usize; 4] = [1, 2, 4, 7];
/// A series is given up once a coefficient has this many nodes.
const MAX_SIZE: usize = 50_000;
/// Whole powers up to this are multiplied out. Higher ones go by the Taylor series of xⁿ, as real powers do.
const MAX_WHOLE_POWER: u64 = 16;
/// The symbol in which a function is written while its Taylor coefficients are found.
const ARGUMENT: &str = "#argument";

/// The places where `symbol` equals `place`, which may depend on the other symbols. There ε is their difference.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Locus {
    pub symbol: Name,
    pub place: Expr,
}

/// `coefficient` ε^`order`.
pub(super) struct Term {
    pub order: i64,
    pub coefficient: Expr,
}

impl Locus {
    /// `expr` on the locus.
    pub(super) fn restrict(&self, expr: &Expr) -> Expr {
        expr.replace(&self.symbol, &self.place)
    }

    /// The series of `expr`, with all its terms up to `order`, which must not be negative.
    pub(super) fn series(&self, site: &dyn Signs, expr: &Expr, order: i64) -> Outcome<Series> {
        let terms = order as usize + 1;
        self.expand(site, expr, terms, |series| series.end() > order)
    }

    /// The first term of the series that is not zero.
    pub(super) fn first_term(&self, site: &dyn Signs, expr: &Expr) -> Outcome<Term> {
        let series = self.expand(site, expr, 1, |series| !series.terms.is_empty())?;
        Ok(Term {
            order: series.start,
            coefficient: series.coefficient(series.start),
        })
    }

    /// Expands with more and more spare terms beyond the `wanted` ones, until what survives cancellation `is_enough`.
    fn expand(
        &self,
        site: &dyn Signs,
        expr: &Expr,
        wanted: usize,
        is_enough: impl Fn(&Series) -> bool,
    ) -> Outcome<Series> {
        for spare in SPARE_TERMS {
            let mut expansion = Expansion {
                site,
                locus: self,
                length: wanted + spare,
                known: FxHashMap::default(),
            };
            match expansion.of(expr) {
                Ok(series) if is_enough(&series) => return Ok(series),
                Err(Obstacle::Pole) => return Err(Obstacle::Pole),
                Ok(_) | Err(Obstacle::Unknown) => {}
            }
        }
        Err(Obstacle::Unknown)
    }
}

/// `expr` with I₀(0) = 1, and Iₙ(0) = 0 for any other whole n.
fn with_bessel_values(expr: &Expr) -> Expr {
    expr.transform(|part| match part.node() {
        Node::Call(Func::BesselI, arguments) if arguments[1].is_zero() => {
            let order = arguments[0].as_integer()?;
            Some(i32::from(order == 0).into())
        }
        _ => None,
    })
}

/// One attempt at a series, from the leaves up.
struct Expansion<'a> {
    site: &'a dyn Signs,
    locus: &'a Locus,
    /// How many terms the series of the leaves have.
    length: usize,
    known: FxHashMap<Expr, Series>,
}

impl Expansion<'_> {
    fn varies(&self, expr: &Expr) -> bool {
        expr.mentions(&self.locus.symbol)
    }

    /// The series Σ `terms[k]` εᵏ, padded with zeros to the working length.
    fn polynomial(&self, mut terms: Vec<Expr>) -> Series {
        terms.resize(self.length.max(terms.len()), 0.into());
        Series { start: 0, terms }
    }

    /// This is where poles cancel, so a term is dropped only if it is proved to be zero.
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
        if !self.varies(expr) {
            return Ok(self.polynomial(vec![expr.clone()]));
        }
        if let Some(known) = self.known.get(expr) {
            return Ok(known.clone());
        }
        if budget::is_stopped() {
            return Err(Obstacle::Unknown);
        }

        let series = match expr.node() {
            _ if let Some(choice) = Choice::of(expr) => self.choice(choice)?,
            Node::Sum(terms) => self.fold(terms, Series::plus)?,
            Node::Product(factors) => self.fold(factors, Series::times)?,
            Node::Power([base, exponent]) => self.power(base, exponent)?,
            Node::Call(function, arguments) => self.call(*function, arguments)?,
            Node::Binder(..) => return Err(Obstacle::Unknown),
            // The only leaf that varies is the symbol itself, which is place + ε.
            Node::Symbol(_) | Node::Number(_) | Node::Constant(_) => {
                self.polynomial(vec![self.locus.place.clone(), 1.into()])
            }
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
        operation: fn(&Series, &Series) -> Series,
    ) -> Outcome<Series> {
        let mut result = self.of(&parts[0])?;
        for part in &parts[1..] {
            result = operation(&result, &self.of(part)?);
        }
        Ok(result)
    }

    fn power(&mut self, base: &Expr, exponent: &Expr) -> Outcome<Series> {
        if self.varies(exponent) {
            return self.of(&(exponent * base.log()).exp());
        }

        let inner = self.of(base)?;
        match exponent.as_integer() {
            Some(whole) if whole.unsigned_abs() <= MAX_WHOLE_POWER => inner.power(whole),
            // Zero and infinity are branch points of a real power.
            _ if inner.start != 0 => Err(Obstacle::Unknown),
            _ => self.compose(Expr::symbol(ARGUMENT).pow(exponent), &inner),
        }
    }

    fn choice(&mut self, choice: Choice<'_>) -> Outcome<Series> {
        let gap = choice.gap();
        if !self.varies(&gap) {
            let test = choice.condition();
            let yes = self.of(choice.yes)?;
            let no = self.of(choice.no)?;
            return Ok(yes.combine(&no, |yes, no| test.if_else(yes, no)));
        }

        // One branch must be taken on both sides of the locus.
        let gap = self.of(&gap)?;
        match self.site.strict_sign(&gap.coefficient(0)) {
            Some(sign) if gap.start == 0 => self.of(choice.taken(sign)),
            _ => Err(Obstacle::Unknown),
        }
    }

    fn call(&mut self, function: Func, arguments: &[Expr]) -> Outcome<Series> {
        if let Some(definition) = function.definition(arguments) {
            return self.of(&definition);
        }

        let (argument, shapes) = arguments.split_last().ok_or(Obstacle::Unknown)?;
        if shapes.iter().any(|shape| self.varies(shape)) {
            return Err(Obstacle::Unknown);
        }

        let inner = self.of(argument)?;
        match function {
            // Γ(x) = Γ(x + 1)/x shows the pole at zero.
            Func::Gamma if inner.start > 0 => self.of(&((argument + 1).gamma() / argument)),
            Func::Abs | Func::Sign if self.site.strict_sign(&inner.coefficient(0)).is_none() => {
                Err(Obstacle::Unknown)
            }
            _ => {
                let outer = Expr::call(function, [shapes, &[Expr::symbol(ARGUMENT)]].concat());
                self.compose(outer, &inner)
            }
        }
    }

    /// `function`, an expression in [`ARGUMENT`], of a series: its Taylor series about the constant term of `inner`.
    fn compose(&self, function: Expr, inner: &Series) -> Outcome<Series> {
        if inner.end() <= 0 && inner.terms.is_empty() {
            return Err(Obstacle::Unknown);
        }
        if inner.start < 0 {
            return Err(Obstacle::Pole);
        }

        let centre = inner.coefficient(0);
        let at_centre = |function: &Expr| with_bessel_values(&function.replace(ARGUMENT, &centre));
        let value = at_centre(&function);
        let has_slope = || {
            self.site
                .has_value(&at_centre(&function.derivative_or_undefined(ARGUMENT)))
        };
        if !self.site.has_value(&value) || !has_slope() {
            return Err(Obstacle::Unknown);
        }

        let end = inner.end().min(self.length as i64 + 1);
        let offset = Series {
            start: 1,
            terms: (1..end).map(|order| inner.coefficient(order)).collect(),
        };
        let mut terms = vec![Expr::from(0); end as usize];
        terms[0] = value;

        // Step k adds f⁽ᵏ⁾(centre)/k! × offsetᵏ.
        let mut scaled_derivative = function;
        let mut power = offset.clone();
        for k in 1..end {
            scaled_derivative = scaled_derivative.derivative_or_undefined(ARGUMENT) / k;
            let coefficient = at_centre(&scaled_derivative);
            for order in k..end {
                terms[order as usize] += &coefficient * power.coefficient(order);
            }
            power = power.times(&offset);
        }
        Ok(Series { start: 0, terms })
    }
}
