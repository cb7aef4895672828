//! The symbols of a model, where they may lie, and points.

use std::cmp::Ordering;
use std::sync::Arc;

use super::site::{Site, exact_sign};
use crate::algebra::Algebra;
use crate::error::{Error, Result, unknown};
pub(crate) use crate::expr::Condition as Inequality;
use crate::expr::conditioning::well_conditioned;
use crate::expr::{Comparison, Expr, Name, Parser, Resolver, Scope, Source};
use crate::real::{Ball, Big, Real};
use crate::tape::{Tape, constant_value};

/// The precision in which an inequality is tried before exact arithmetic is.
const CLOSE_BITS: usize = 256;

#[derive(Clone, Debug)]
pub(crate) struct Symbol {
    pub name: Name,
    /// The lower and upper bound, each with whether it is strict.
    pub bounds: [Option<(Expr, bool)>; 2],
    pub is_integer: bool,
    pub is_periodic: bool,
}

impl Symbol {
    pub(crate) fn free(name: Name) -> Self {
        Self {
            name,
            bounds: [None, None],
            is_integer: false,
            is_periodic: false,
        }
    }

    pub(crate) fn inequalities(&self) -> impl Iterator<Item = Inequality> {
        let comparisons = [
            [Comparison::AtLeast, Comparison::Greater],
            [Comparison::AtMost, Comparison::Less],
        ];
        self.bounds
            .iter()
            .zip(comparisons)
            .filter_map(|(bound, comparisons)| {
                let (bound, is_strict) = bound.clone()?;
                Some(Inequality::new(
                    Expr::symbol(&self.name),
                    comparisons[usize::from(is_strict)],
                    bound,
                ))
            })
    }

    /// Its bounds as numbers, infinite where there are none or they depend on other symbols.
    pub(crate) fn interval(&self) -> [f64; 2] {
        let value = |side: usize| {
            self.bounds[side].as_ref().and_then(|bound| {
                Some(Tape::compile(std::slice::from_ref(&bound.0), &[]).eval::<Ball>(&[])[0])
                    .filter(Real::is_valid)
            })
        };
        [
            value(0).map_or(f64::NEG_INFINITY, |low| low.mid()),
            value(1).map_or(f64::INFINITY, |high| high.mid()),
        ]
    }
}

/// Values for a model's symbols. Typed values are exact, and are evaluated afresh in each precision.
#[derive(Clone, Debug)]
pub(crate) struct Point {
    pub values: Vec<f64>,
    typed: Option<Arc<Typed>>,
}

#[derive(Debug)]
struct Typed {
    exprs: Vec<Expr>,
    tape: Tape,
}

impl Typed {
    fn new(exprs: Vec<Expr>) -> Arc<Self> {
        Arc::new(Self {
            tape: Tape::compile(&exprs, &[]),
            exprs,
        })
    }
}

impl Point {
    pub(crate) fn new(values: impl Into<Vec<f64>>) -> Self {
        Self {
            values: values.into(),
            typed: None,
        }
    }

    /// The point `exprs`, which round to `values`.
    pub(crate) fn typed(values: Vec<f64>, exprs: Vec<Expr>) -> Self {
        Self {
            values,
            typed: Some(Typed::new(exprs)),
        }
    }

    /// With each value standing for its shortest decimal.
    pub(crate) fn decimal(values: Vec<f64>) -> Self {
        let exprs: Option<Vec<Expr>> = values
            .iter()
            .map(|value| format!("{value:e}").parse().ok())
            .collect();
        Self {
            values,
            typed: exprs.map(Typed::new),
        }
    }

    pub(crate) fn get<R: Real>(&self) -> Vec<R> {
        match &self.typed {
            Some(typed) => typed.tape.eval(&[]),
            None => self.values.iter().map(|value| R::exact(*value)).collect(),
        }
    }

    /// The exact values.
    pub(crate) fn exprs(&self) -> Vec<Expr> {
        match &self.typed {
            Some(typed) => typed.exprs.clone(),
            None => self.values.iter().copied().map(Expr::of_double).collect(),
        }
    }
}

/// Knows only these names, and the constants.
struct Only<'a>(&'a [&'a str]);

impl Scope for Only<'_> {
    fn lookup(&self, name: &str, primed: bool) -> Result<Option<Expr>> {
        Ok((self.0.contains(&name) && !primed).then(|| Expr::symbol(name)))
    }

    fn names(&self) -> Vec<&str> {
        self.0.into()
    }
}

impl Expr {
    /// Reads `name=value,…`, where the values may use the names `free`.
    pub(crate) fn assignments(
        label: &str,
        text: &str,
        free: &[&str],
    ) -> Result<Vec<(String, Self)>> {
        let (source, scope) = (Source { label, text }, Only(free));
        let (mut parser, mut resolver, mut pairs) = (
            Parser::new(source)?,
            Resolver::new(source, &scope),
            Vec::new(),
        );
        let hinted = |error: Error| {
            if error.hint().is_none() {
                error.with_hint("write it as `mu=0.5,sigma=2`")
            } else {
                error
            }
        };
        while pairs.is_empty() && !text.trim().is_empty() || parser.eat(",") {
            let name = resolver.spelt_name(&parser.expression()?).map_err(hinted)?;
            parser.expect("=").map_err(hinted)?;
            pairs.push((name, resolver.resolve(&parser.expression()?)?));
        }
        parser.finish().map(|()| pairs)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Domain {
    /// The parameters, then the constants.
    pub symbols: Vec<Symbol>,
    pub dimension: usize,
    pub covariates: Vec<Name>,
    /// The ranges, then the constraints, then what the model's logarithms and roots imply.
    pub inequalities: Vec<Inequality>,
    /// How many of `inequalities` are ranges.
    pub ranges: usize,
    /// Their excesses.
    pub(super) tape: Tape,
}

impl Domain {
    pub(crate) fn new(
        symbols: Vec<Symbol>,
        dimension: usize,
        covariates: Vec<Name>,
        constraints: Vec<Inequality>,
    ) -> Self {
        let mut inequalities: Vec<Inequality> =
            symbols.iter().flat_map(Symbol::inequalities).collect();
        let ranges = inequalities.len();
        inequalities.extend(constraints);
        let names: Vec<Name> = symbols.iter().map(|symbol| symbol.name.clone()).collect();
        let excesses: Vec<Expr> = inequalities
            .iter()
            .map(|own| well_conditioned(&own.excess()))
            .collect();
        let tape = Tape::compile(&excesses, &names);
        Self {
            symbols,
            dimension,
            covariates,
            inequalities,
            ranges,
            tape,
        }
    }

    /// The part of it where `more` hold too.
    pub(crate) fn narrowed(&self, more: impl IntoIterator<Item = Inequality>) -> Self {
        let constraints = self.inequalities[self.ranges..]
            .iter()
            .cloned()
            .chain(more)
            .collect();
        Self::new(
            self.symbols.clone(),
            self.dimension,
            self.covariates.clone(),
            constraints,
        )
    }

    /// The same symbols, all of them constants.
    pub(crate) fn frozen(&self) -> Self {
        Self {
            dimension: 0,
            ..self.clone()
        }
    }

    /// The inputs of every tape: the parameters, the constants and the covariates.
    pub(crate) fn names(&self) -> Vec<Name> {
        self.symbols
            .iter()
            .map(|symbol| symbol.name.clone())
            .chain(self.covariates.iter().cloned())
            .collect()
    }

    pub(crate) fn parameters(&self) -> Vec<Name> {
        self.symbols[..self.dimension]
            .iter()
            .map(|symbol| symbol.name.clone())
            .collect()
    }

    /// `expr` at the second point of a divergence.
    pub(crate) fn at_second_point(&self, expr: &Expr) -> Expr {
        let parameters = &self.symbols[..self.dimension];
        expr.substitute(|name| {
            parameters
                .iter()
                .any(|symbol| &*symbol.name == name)
                .then(|| Expr::symbol(&super::primed(name)))
        })
    }

    /// The domain of two points that share their constants. The second one's parameters come last.
    pub(crate) fn paired(&self) -> Self {
        let second = |symbol: &Symbol| {
            let bounds = symbol.bounds.clone().map(|bound| {
                bound.map(|(bound, is_strict)| (self.at_second_point(&bound), is_strict))
            });
            Symbol {
                name: super::primed(&symbol.name),
                bounds,
                ..symbol.clone()
            }
        };
        let own = &self.inequalities[self.ranges..];
        let others = own.iter().map(|own| {
            Inequality::new(
                self.at_second_point(&own.left),
                own.comparison,
                self.at_second_point(&own.right),
            )
        });
        let symbols = self
            .symbols
            .iter()
            .cloned()
            .chain(self.symbols[..self.dimension].iter().map(second))
            .collect();
        Self::new(
            symbols,
            self.dimension,
            self.covariates.clone(),
            own.iter().cloned().chain(others).collect(),
        )
    }

    /// An algebra that assumes the inequalities, at the second point too if `is_paired`.
    pub(crate) fn algebra(&self, budget: i64, is_paired: bool) -> Algebra {
        let algebra = Algebra::new(budget);
        for name in self.names() {
            algebra.symbol(&name);
        }
        for inequality in &self.inequalities {
            let excess = inequality.excess();
            let second = is_paired.then(|| self.at_second_point(&excess));
            for excess in std::iter::once(excess)
                .chain(second)
                .map(|excess| algebra.import(&excess))
            {
                algebra.assume(excess);
                if inequality.comparison.holds(Ordering::Equal) {
                    algebra.admit_edge(excess);
                }
            }
        }
        algebra
    }

    pub(crate) fn describe(&self, values: &[f64]) -> String {
        let pairs = self.symbols.iter().zip(values).map(|(symbol, value)| {
            format!(
                "{} = {}",
                symbol.name,
                crate::expr::printer::decimal(*value)
            )
        });
        pairs.collect::<Vec<_>>().join(", ")
    }

    /// Reads `name=value,…`, where the values may use the names `free`.
    pub(crate) fn read_values(&self, text: &str, free: &[&str]) -> Result<Vec<Expr>> {
        let mut pairs = Expr::assignments("the point", text, free)?;
        let names: Vec<&str> = self.symbols.iter().map(|symbol| &*symbol.name).collect();
        for (name, _) in pairs
            .iter_mut()
            .filter(|(name, _)| !names.contains(&name.as_str()))
        {
            *name = crate::expr::greek::spelt_out(name)
                .filter(|spelt| names.contains(&spelt.as_str()))
                .unwrap_or(name.clone());
        }
        if let Some((name, _)) = pairs
            .iter()
            .find(|(name, _)| !names.contains(&name.as_str()))
        {
            return Err(unknown("parameter", name, &names));
        }
        let value = |name: &&str| match pairs
            .iter()
            .filter(|pair| pair.0 == *name)
            .collect::<Vec<_>>()
            .as_slice()
        {
            [(_, value)] => Ok(value.clone()),
            [] => Err(Error::input(format!(
                "the point gives no value for `{name}`"
            ))),
            _ => Err(Error::input(format!("the point gives `{name}` twice"))),
        };
        names.iter().map(value).collect()
    }

    pub(crate) fn read_point(&self, text: &str) -> Result<Point> {
        let exprs = self.read_values(text, &[])?;
        Ok(Point::typed(
            exprs.iter().map(constant_value).collect::<Result<_>>()?,
            exprs,
        ))
    }

    pub(crate) fn check_constants(&self, from: &Point, to: &Point) -> Result<()> {
        let differs = |index: &usize| {
            let gap = || exact_sign(&(&from.exprs()[*index] - &to.exprs()[*index]));
            let are_typed = from.typed.is_some() && to.typed.is_some();
            from.values[*index] != to.values[*index]
                || (are_typed && gap().is_some_and(Ordering::is_ne))
        };
        match (self.dimension..self.symbols.len()).find(differs) {
            Some(index) => Err(Error::input(format!(
                "the constant `{}` must be the same at both points",
                self.symbols[index].name
            ))),
            None => Ok(()),
        }
    }

    /// Refuses a point outside, and says whether it is strictly inside.
    pub(crate) fn check(&self, point: &Point) -> Result<bool> {
        let ends = self.ends(point)?;
        match ends
            .iter()
            .find(|end| !end.comparison.holds(Ordering::Equal))
        {
            Some(strict) => Err(self.outside(point, strict)),
            None => Ok(ends.is_empty()),
        }
    }

    /// The inequalities whose two sides are equal at `point`, strict ones too. Refuses a point beyond any.
    pub(crate) fn ends(&self, point: &Point) -> Result<Vec<Inequality>> {
        self.check_values(point)?;

        let mut ends = Vec::new();
        for (index, excess) in self.tape.eval::<Ball>(&point.get()).iter().enumerate() {
            let inequality = &self.inequalities[index];
            match excess
                .sign()
                .map_or_else(|| self.close_sign(point, inequality), Ok)?
            {
                Ordering::Greater => {}
                Ordering::Equal if index < self.ranges && self.is_wrapped(inequality) => {}
                Ordering::Equal => ends.push(inequality.clone()),
                Ordering::Less => return Err(self.outside(point, inequality)),
            }
        }
        Ok(ends)
    }

    fn is_wrapped(&self, range: &Inequality) -> bool {
        self.symbols
            .iter()
            .any(|symbol| symbol.is_periodic && range.left.as_symbol() == Some(&symbol.name))
    }

    /// The sign of an excess that double precision leaves open, or of its limit.
    /// One that has neither counts as negative.
    fn close_sign(&self, point: &Point, inequality: &Inequality) -> Result<Ordering> {
        let excess = inequality.excess();
        let tape = Tape::compile(&[well_conditioned(&excess)], &self.names());
        let value = Big::with_bits(CLOSE_BITS, || tape.eval::<Big>(&point.get()).swap_remove(0));
        if let Some(sign) = value.sign() {
            return Ok(sign);
        }

        let site = Site::of_values(self, self.names().into_iter().zip(point.exprs()));
        match site
            .bind_in_limit(&excess)
            .and_then(|value| exact_sign(&value))
        {
            Some(sign) => Ok(sign),
            None if !value.is_valid()
                && !Big::with_bits(CLOSE_BITS, || tape.overflows::<Big>(&point.get())) =>
            {
                Ok(Ordering::Less)
            }
            None => Err(Error::not_computed(format!(
                "whether {inequality} at the point {} could not be computed: neither side is shown to be the greater",
                self.describe(&point.values)
            ))),
        }
    }

    fn outside(&self, point: &Point, broken: &Inequality) -> Error {
        let place = self.describe(&point.values);
        Error::outside(format!(
            "the point {place} is outside the model, which requires {broken}"
        ))
    }

    fn check_values(&self, point: &Point) -> Result<()> {
        if point.values.len() != self.symbols.len() {
            let names = self
                .symbols
                .iter()
                .map(|symbol| &*symbol.name)
                .collect::<Vec<_>>()
                .join(", ");
            return Err(Error::input(format!(
                "a point needs {} values ({names}), not {}",
                self.symbols.len(),
                point.values.len()
            )));
        }
        for (symbol, value) in self.symbols.iter().zip(&point.values) {
            if !value.is_finite() || (symbol.is_integer && value.fract() != 0.0) {
                let kind = if value.is_finite() { "whole" } else { "finite" };
                return Err(Error::outside(format!(
                    "`{}` must be a {kind} number, not {value}",
                    symbol.name
                )));
            }
        }
        Ok(())
    }
}
