//! One parameter as a function of its stretched coordinate u, which runs over the whole line.
//!
//! u is the logarithm of the distance from an end of the range, the log odds between two ends, or else the parameter
//! itself. It is shifted to be 0 at the path's exact start, the *origin*, so that a short path keeps its digits however
//! far from zero it lies.

use super::value::Value;
use crate::definition::Symbol;
use crate::error::Result;
use crate::expr::{Expr, Name};
use crate::real::Interval;
use crate::tape::enclosure::Enclosure;

/// The share of an end's size below which a double has hardly a digit of the gap to it.
const LOST_GAP: f64 = 1e-13;

/// One of the two ends of a range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Side {
    Low,
    High,
}

impl Side {
    pub(super) const BOTH: [Self; 2] = [Self::Low, Self::High];

    /// The end that u approaches as it grows with the sign that it has.
    pub(super) fn of(u: f64) -> Self {
        if u < 0.0 { Self::Low } else { Self::High }
    }

    /// The direction in which the end lies.
    pub(super) fn sign(self) -> f64 {
        match self {
            Self::Low => -1.0,
            Self::High => 1.0,
        }
    }
}

/// An end of a range, which is at u = ±∞.
#[derive(Clone, Debug)]
struct End {
    value: Value,
    /// Its distance from the origin.
    gap: f64,
}

impl End {
    /// The parameter at the distances `gap` from this end, which is on `side`.
    fn enclose<E: Enclosure>(&self, side: Side, gap: E) -> E {
        // Bounds are in double precision, which says nothing about a gap that it rounds away.
        if gap.modulus().high() < LOST_GAP * self.value.rounded.abs() {
            return E::unknown();
        }
        about::<E>(self.value.rounded) - E::number(side.sign()) * gap
    }
}

/// A range whose two ends are the same point, as an angle's are.
#[derive(Clone, Debug)]
struct Circle {
    low: Value,
    high: Value,
}

impl Circle {
    fn period(&self) -> f64 {
        self.high.rounded - self.low.rounded
    }

    /// `value` moved on by whole periods.
    fn turned(&self, value: Value, turns: f64) -> Result<Value> {
        if turns == 0.0 {
            return Ok(value);
        }
        Value::of(value.exact + (&self.high.exact - &self.low.exact) * Expr::of_double(turns))
    }

    /// `value` brought back into the range.
    fn wrap(&self, value: Value) -> Result<Value> {
        let turns = (value.minus(&self.low)? / self.period()).floor();
        let has_rounded_past_end = turns == 1.0 && value.minus(&self.high)? < 0.0;
        if has_rounded_past_end {
            return Ok(value);
        }
        self.turned(value, -turns)
    }

    /// The copies of a set of values that meet the range: two where the set lies across the *seam*, at which the ends
    /// of the range join.
    fn copies<E: Enclosure>(&self, values: E) -> Vec<E> {
        let turns_at = |value: f64| ((value - self.low.rounded) / self.period()).floor();
        let first = turns_at(values.real_part().low());
        let last = turns_at(values.real_part().high());

        let copy = |turns: f64| values - E::number(turns * self.period());
        match last - first {
            0.0 => vec![copy(first)],
            1.0 => vec![copy(first), copy(last)],
            _ if E::IS_REAL => {
                let whole = Interval::new(self.low.rounded, self.high.rounded);
                vec![E::constant(whole.into())]
            }
            _ => vec![E::unknown()],
        }
    }
}

/// The map from u to one parameter.
#[derive(Clone, Debug)]
pub(super) struct Axis {
    pub name: Name,
    origin: Value,
    /// The ends that are stretched away.
    low: Option<End>,
    high: Option<End>,
    circle: Option<Circle>,
}

/// The derivatives of a parameter θ in u.
#[derive(Clone, Copy)]
pub(super) struct Derivatives {
    /// θ′.
    pub first: f64,
    /// θ″/θ′, which the change of coordinates adds to Γ_uu^u.
    pub second_over_first: f64,
}

/// A parameter's distances from the ends. That from an end that is missing is infinite.
struct Gaps {
    below: f64,
    above: f64,
}

/// A parameter as the sum of an exact value and a double.
struct Located<'a> {
    base: &'a Value,
    offset: f64,
}

/// The numbers that round to `value`.
fn about<E: Enclosure>(value: f64) -> E {
    E::constant(Interval::around(value, f64::EPSILON * value.abs()).into())
}

/// An end of a symbol's range, if it is a finite number.
fn finite_end(symbol: &Symbol, side: Side) -> Option<Value> {
    let index = side as usize;
    let rounded = symbol.interval()[index];
    let (exact, _) = symbol.bounds[index].as_ref()?;
    rounded.is_finite().then(|| Value {
        rounded,
        exact: exact.clone(),
    })
}

impl Axis {
    /// The axis of a path from `origin` to `target`. If either is on an end of a closed range, it is not stretched.
    pub(super) fn new(symbol: &Symbol, origin: Value, target: Option<&Value>) -> Result<Self> {
        let low = finite_end(symbol, Side::Low);
        let high = finite_end(symbol, Side::High);
        let mut axis = Self {
            name: symbol.name.clone(),
            origin,
            low: None,
            high: None,
            circle: None,
        };
        if symbol.is_periodic {
            axis.circle = low.zip(high).map(|(low, high)| Circle { low, high });
            return Ok(axis);
        }

        let mut touches_an_end = false;
        for end in low.iter().chain(&high) {
            for value in target.into_iter().chain([&axis.origin]) {
                touches_an_end |= value.minus(end)? == 0.0;
            }
        }
        if touches_an_end {
            return Ok(axis);
        }

        let stretched_end = |value: Value| -> Result<End> {
            let gap = axis.origin.minus(&value)?.abs();
            Ok(End { value, gap })
        };
        axis.low = low.map(stretched_end).transpose()?;
        axis.high = high.map(stretched_end).transpose()?;
        Ok(axis)
    }

    pub(super) fn is_stretched(&self) -> bool {
        self.low.is_some() || self.high.is_some()
    }

    pub(super) fn period(&self) -> Option<f64> {
        self.circle.as_ref().map(Circle::period)
    }

    fn end(&self, side: Side) -> Option<&End> {
        match side {
            Side::Low => self.low.as_ref(),
            Side::High => self.high.as_ref(),
        }
    }

    /// The origin's distance from an end.
    pub(super) fn gap(&self, side: Side) -> Option<f64> {
        self.end(side).map(|end| end.gap)
    }

    /// An end, as `name = value`.
    pub(super) fn describe_end(&self, side: Side) -> Option<String> {
        let end = self.end(side)?;
        Some(format!("{} = {}", self.name, end.value.exact))
    }

    /// The axis stretched towards one end alone.
    pub(super) fn towards(&self, side: Side) -> Self {
        let mut axis = self.clone();
        match side {
            Side::Low => axis.high = None,
            Side::High => axis.low = None,
        }
        axis
    }

    /// Their ratio below/above is the origin's times exp(u). With one end, only the gap to that end changes.
    fn gaps(&self, u: f64) -> Gaps {
        let mut gaps = Gaps {
            below: f64::INFINITY,
            above: f64::INFINITY,
        };
        match (&self.low, &self.high) {
            (Some(low), Some(high)) => {
                let odds = (u + low.gap.ln() - high.gap.ln()).exp();
                let width = low.gap + high.gap;
                gaps.below = width / (1.0 + odds.recip());
                gaps.above = width / (1.0 + odds);
            }
            (Some(low), None) => gaps.below = low.gap * u.exp(),
            (None, Some(high)) => gaps.above = high.gap * (-u).exp(),
            (None, None) => {}
        }
        gaps
    }

    /// Whether the parameter is nearer to an end than this share of the end's size.
    pub(super) fn is_near_end(&self, u: f64, share: f64) -> bool {
        let is_near = |end: &Option<End>, gap: f64| {
            end.as_ref()
                .is_some_and(|end| gap < share * end.value.rounded.abs())
        };
        let Gaps { below, above } = self.gaps(u);
        is_near(&self.low, below) || is_near(&self.high, above)
    }

    /// With two ends θ′ = below·above/(below + above), as for the logistic function. With one, θ′ is the gap to it.
    pub(super) fn derivatives(&self, u: f64) -> Derivatives {
        let Gaps { below, above } = self.gaps(u);
        match (&self.low, &self.high) {
            (None, None) => Derivatives {
                first: 1.0,
                second_over_first: 0.0,
            },
            (Some(_), None) => Derivatives {
                first: below,
                second_over_first: 1.0,
            },
            (None, Some(_)) => Derivatives {
                first: above,
                second_over_first: -1.0,
            },
            (Some(_), Some(_)) => Derivatives {
                first: below * (above / (below + above)),
                second_over_first: (above - below) / (below + above),
            },
        }
    }

    /// The parameter, measured from the nearest of the origin and the ends.
    fn locate(&self, u: f64) -> Located<'_> {
        let Gaps { below, above } = self.gaps(u);
        let from_origin = match (&self.low, &self.high) {
            (Some(low), Some(high)) if u > 0.0 => {
                -(-u).exp_m1() * below * (high.gap / (low.gap + high.gap))
            }
            (Some(low), Some(high)) => u.exp_m1() * above * (low.gap / (low.gap + high.gap)),
            (Some(low), None) => low.gap * u.exp_m1(),
            (None, Some(high)) => -high.gap * (-u).exp_m1(),
            (None, None) => u,
        };

        match (&self.low, &self.high) {
            (Some(low), _) if below < from_origin.abs() && below < above => Located {
                base: &low.value,
                offset: below,
            },
            (_, Some(high)) if above < from_origin.abs() => Located {
                base: &high.value,
                offset: -above,
            },
            _ => Located {
                base: &self.origin,
                offset: from_origin,
            },
        }
    }

    /// The parameter, which runs on past the ends of a periodic range.
    pub(super) fn value(&self, u: f64) -> f64 {
        let Located { base, offset } = self.locate(u);
        base.rounded + offset
    }

    /// The parameter with all its digits, inside its range.
    pub(super) fn exact_value(&self, u: f64) -> Result<Value> {
        let Located { base, offset } = self.locate(u);
        self.wrap(Value {
            rounded: base.rounded + offset,
            exact: &base.exact + Expr::of_double(offset),
        })
    }

    /// Brings a periodic value back into its range.
    pub(super) fn wrap(&self, value: Value) -> Result<Value> {
        match &self.circle {
            Some(circle) => circle.wrap(value),
            None => Ok(value),
        }
    }

    /// The u of a value, given as the function `minus` that subtracts another from it.
    pub(super) fn coordinate(&self, minus: impl Fn(&Value) -> Result<f64>) -> Result<f64> {
        let from_origin = minus(&self.origin)?;
        if !self.is_stretched() {
            return Ok(from_origin);
        }

        // The logarithm of the value's gap to an end, over the origin's.
        let log_ratio = |side: Side| {
            let inwards = -side.sign();
            match self.end(side) {
                None => Ok(0.0),
                Some(end) if from_origin.abs() < 0.5 * end.gap => {
                    Ok((inwards * from_origin / end.gap).ln_1p())
                }
                Some(end) => minus(&end.value).map(|gap| (inwards * gap).ln() - end.gap.ln()),
            }
        };
        Ok(log_ratio(Side::Low)? - log_ratio(Side::High)?)
    }

    /// The u of a value, the short way round a periodic range.
    pub(super) fn nearest_coordinate(&self, value: &Value) -> Result<f64> {
        let mut nearest = value.clone();
        if let Some(circle) = &self.circle {
            let turns = ((self.origin.rounded - value.rounded) / circle.period()).round();
            nearest = circle.turned(nearest, turns)?;
        }
        self.coordinate(|other| nearest.minus(other))
    }

    /// The parameter whose distance from an end is `share` of the origin's.
    pub(super) fn enclose_by_gap<E: Enclosure>(&self, side: Side, share: E) -> E {
        match self.end(side) {
            Some(end) => end.enclose(side, about::<E>(end.gap) * share),
            None => E::unknown(),
        }
    }

    /// The parameter over a whole set of u.
    pub(super) fn enclose<E: Enclosure>(&self, u: E) -> E {
        match (&self.low, &self.high) {
            (None, None) => about::<E>(self.origin.rounded) + u,
            (Some(_), None) => self.enclose_by_gap(Side::Low, u.exp()),
            (None, Some(_)) => self.enclose_by_gap(Side::High, (-u).exp()),
            (Some(low), Some(high)) => {
                let width = about::<E>(low.gap + high.gap);
                let gap = |log_odds: E| width * (E::number(1.0) + log_odds.exp()).recip();

                let log_odds = u + about::<E>(low.gap.ln() - high.gap.ln());
                if log_odds.real_part().mid() < 0.0 {
                    low.enclose(Side::Low, gap(-log_odds))
                } else {
                    high.enclose(Side::High, gap(log_odds))
                }
            }
        }
    }

    /// A set of values of the parameter, brought into a periodic range: in two copies where it lies across the seam.
    pub(super) fn copies<E: Enclosure>(&self, values: E) -> Vec<E> {
        match &self.circle {
            Some(circle) => circle.copies(values),
            None => vec![values],
        }
    }
}
