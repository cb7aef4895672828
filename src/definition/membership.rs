//! Whether a point lies in a domain, or meets a condition. A close call is decided exactly, or refused.

use std::cmp::Ordering;

use super::domain::Domain;
use super::point::Point;
use super::site::{Site, exact_sign};
use crate::error::{Error, Result};
use crate::expr::{Condition, Expr, Name};
use crate::real::{Ball, Big, Real};
use crate::simplify::accuracy::conditioning::well_conditioned;
use crate::tape::Tape;

/// The bits in which an inequality that double precision leaves open is tried, before exact arithmetic is.
const CLOSE_BITS: usize = 256;

/// Where in a domain a point lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Interior,
    /// On an inequality that is not strict, as p = 0 is for `0 <= p`.
    Boundary,
}

impl Domain {
    /// Refuses a point outside, and says where any other lies.
    pub(crate) fn check(&self, point: &Point) -> Result<Place> {
        let active = self.active_inequalities(point)?;
        match active.iter().find(|inequality| inequality.is_strict()) {
            Some(strict) => Err(self.outside(point, strict)),
            None if active.is_empty() => Ok(Place::Interior),
            None => Ok(Place::Boundary),
        }
    }

    pub(crate) fn is_interior(&self, point: &Point) -> bool {
        self.check(point) == Ok(Place::Interior)
    }

    /// The inequalities whose two sides are equal at `point`, strict ones too. Refuses a point that violates any.
    pub(crate) fn active_inequalities(&self, point: &Point) -> Result<Vec<Condition>> {
        self.check_values(point)?;

        // The tape gives the excess of each inequality: the difference of its sides, which is positive where it holds.
        let mut active = Vec::new();
        for (index, excess) in self.tape.eval::<Ball>(&point.get()).iter().enumerate() {
            let inequality = &self.inequalities[index];
            let sign = match excess.sign() {
                Some(sign) => sign,
                None => self.resolve_sign(point, inequality)?,
            };

            match sign {
                Ordering::Greater => {}
                Ordering::Equal
                    if index < self.range_count && self.is_periodic_range(inequality) => {}
                Ordering::Equal => active.push(inequality.clone()),
                Ordering::Less => return Err(self.outside(point, inequality)),
            }
        }
        Ok(active)
    }

    /// Refuses what is not a tangent vector's components.
    pub(crate) fn check_vector(&self, components: &[f64]) -> Result<()> {
        let n = self.dimension;
        if components.len() != n || !components.iter().all(|component| component.is_finite()) {
            return Err(Error::input(format!(
                "a vector needs {n} finite components, one for each parameter"
            )));
        }
        Ok(())
    }

    /// Refuses two points that differ in a constant.
    pub(crate) fn check_constants(&self, from: &Point, to: &Point) -> Result<()> {
        let differs_exactly = |index: usize| {
            let gap = &from.exprs()[index] - &to.exprs()[index];
            exact_sign(&gap).is_some_and(Ordering::is_ne)
        };
        let are_typed = from.is_typed() && to.is_typed();

        for index in self.dimension..self.symbols.len() {
            if from.values[index] != to.values[index] || (are_typed && differs_exactly(index)) {
                return Err(Error::input(format!(
                    "the constant `{}` must be the same at both points",
                    self.symbols[index].name
                )));
            }
        }
        Ok(())
    }

    /// Whether `range` bounds a periodic parameter, whose ends are interior points. Values beyond them are refused.
    fn is_periodic_range(&self, range: &Condition) -> bool {
        let symbol = range.left.as_symbol().and_then(|name| self.symbol(name));
        symbol.is_some_and(|symbol| symbol.is_periodic)
    }

    /// The sign of an excess that double precision leaves open: in more bits, or else exactly, with any 0/0 taken in
    /// the limit. An excess with no value counts as negative. An overflow, or a sign still undecided, is an error.
    fn resolve_sign(&self, point: &Point, inequality: &Condition) -> Result<Ordering> {
        let excess = inequality.excess();
        let tape = Tape::compile(&[well_conditioned(&excess)], &self.names());
        let value = precise_value(&tape, point);
        if let Some(sign) = value.sign() {
            return Ok(sign);
        }

        let site = Site::of_values(self, self.names().into_iter().zip(point.exprs()));
        let limit = site.bind_in_limit(&excess);
        if let Some(sign) = limit.as_ref().and_then(exact_sign) {
            return Ok(sign);
        }

        let overflows = || Big::with_bits(CLOSE_BITS, || tape.overflows::<Big>(&point.get()));
        if !value.is_valid() && !overflows() {
            return Ok(Ordering::Less);
        }
        Err(Error::not_computed(format!(
            "whether {inequality} at the point {} could not be computed: neither side is shown to be the greater",
            self.describe(&point.values)
        )))
    }

    fn outside(&self, point: &Point, broken: &Condition) -> Error {
        let place = self.describe(&point.values);
        Error::outside(format!(
            "the point {place} is outside the model, which requires {broken}"
        ))
    }

    /// Refuses a wrong number of values, and any that is not finite or should be whole.
    fn check_values(&self, point: &Point) -> Result<()> {
        if point.values.len() != self.symbols.len() {
            return Err(Error::input(format!(
                "a point needs {} values ({}), not {}",
                self.symbols.len(),
                self.symbol_names().join(", "),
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

        // A typed value such as 3 + 1/10^20 rounds to a whole number without being one.
        if point.is_typed() && self.symbols.iter().any(|symbol| symbol.is_integer) {
            let typed = point.exprs();
            for (index, symbol) in self.symbols.iter().enumerate() {
                if symbol.is_integer && is_shown_not_whole(&typed[index], point.values[index]) {
                    let message = format!(
                        "`{}` must be a whole number, not {}",
                        symbol.name, typed[index]
                    );
                    return Err(Error::outside(message));
                }
            }
        }
        Ok(())
    }
}

/// Whether an exact value, which rounds to the whole double `rounded`, is proved to be no whole number.
fn is_shown_not_whole(exact: &Expr, rounded: f64) -> bool {
    /// Below this a double holds every whole number, so `rounded` is the only one that `exact` could be.
    const EXACT_INTEGERS: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

    match exact.as_number() {
        Some(number) => !number.is_int(),
        None => {
            rounded.abs() < EXACT_INTEGERS
                && exact_sign(&(exact - Expr::of_double(rounded))).is_some_and(Ordering::is_ne)
        }
    }
}

/// The only output of `tape`, in the precision for close calls.
fn precise_value(tape: &Tape, point: &Point) -> Big {
    Big::with_bits(CLOSE_BITS, || tape.eval::<Big>(&point.get()).swap_remove(0))
}

impl Condition {
    /// Whether it holds when each name has the given value. A double stands for its shortest decimal, and the answer
    /// is never one of rounding.
    ///
    /// ```
    /// let condition: divgeo::Condition = "p + q <= 0.3".parse()?;
    ///
    /// assert!(condition.holds(&[("p", 0.1), ("q", 0.2)])?);
    /// assert!(!condition.holds(&[("p", 0.1), ("q", 0.20000000000000004)])?);
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Input`](crate::ErrorKind::Input) if a name has no finite value, and [`Limit`](crate::ErrorKind::Limit) if a
    /// side is over 500 levels deep. [`NotComputed`](crate::ErrorKind::NotComputed) if a side has no value there, or
    /// the sides can be neither told apart nor proved equal.
    pub fn holds(&self, values: &[(&str, f64)]) -> Result<bool> {
        self.left.check_depth()?;
        self.right.check_depth()?;

        let gap = &self.left - &self.right;
        let names = gap.symbols();
        let inputs = names.iter().map(|name| finite_value(name, values));
        let point = Point::decimal(inputs.collect::<Result<_>>()?);

        let tape = Tape::compile(std::slice::from_ref(&gap), &names);
        let value = precise_value(&tape, &point);
        if !value.is_valid() {
            return Err(Error::not_computed(format!(
                "whether {self} could not be computed: no finite value was found for one of its sides"
            )));
        }

        let exactly = || {
            let names = names.iter().map(|name| &**name);
            exact_sign(&gap.replace_all(names.zip(point.exprs())))
        };
        match value.sign().or_else(exactly) {
            Some(sign) => Ok(self.comparison.holds(sign)),
            None => Err(Error::not_computed(format!(
                "whether {self} could not be computed: neither side is shown to be the greater"
            ))),
        }
    }
}

fn finite_value(name: &Name, values: &[(&str, f64)]) -> Result<f64> {
    match values.iter().find(|(given, _)| **given == **name) {
        Some((_, value)) if value.is_finite() => Ok(*value),
        Some((_, value)) => Err(Error::input(format!(
            "`{name}` must be a finite number, not {value}"
        ))),
        None => Err(Error::input(format!("no value is given for `{name}`"))),
    }
}
