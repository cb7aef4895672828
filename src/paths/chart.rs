//! Coordinates for paths. Each range is stretched to the whole line, and measured from the path's exact start, so
//! that a short path keeps its digits however far from zero it lies.

use nalgebra::DVector;

use super::pole::Pole;
use crate::definition::{Domain, Point, Symbol};
use crate::error::{Error, Result};
use crate::expr::printer::{decimal, rounded};
use crate::expr::{Expr, Name};
use crate::real::Interval;
use crate::tape::constant_value;
use crate::tape::enclosure::Enclosure;

/// A difference that is smaller than this share of its terms is taken from their exact forms.
const CANCELLATION: f64 = 1.0 / 64.0;
/// The shares of an end's size within which a place is at its brink, in an ordinary chart and in one with a pole.
const BRINK: f64 = 1e-5;
const POLAR_BRINK: f64 = 1e-2;
/// The share of an end's size below which a gap has hardly a digit left.
const LOST_GAP: f64 = 1e-13;

/// A number as it was written, with the double nearest to it.
#[derive(Clone, Debug)]
pub(crate) struct Value {
    pub rounded: f64,
    pub exact: Expr,
}

impl Value {
    pub(crate) fn of(exact: Expr) -> Result<Self> {
        Ok(Self {
            rounded: constant_value(&exact)?,
            exact,
        })
    }

    pub(crate) fn double(value: f64) -> Self {
        Self {
            rounded: value,
            exact: Expr::of_double(value),
        }
    }

    /// The parameters and then the constants.
    pub(crate) fn all_of(point: &Point) -> Vec<Self> {
        point
            .values
            .iter()
            .zip(point.exprs())
            .map(|(rounded, exact)| Self {
                rounded: *rounded,
                exact,
            })
            .collect()
    }

    pub(crate) fn point(values: impl Iterator<Item = Self>) -> Point {
        let (rounded, exact) = values.map(|value| (value.rounded, value.exact)).unzip();
        Point::typed(rounded, exact)
    }

    /// The difference, to nearly all the digits of a double.
    fn minus(&self, other: &Self) -> Result<f64> {
        let plain = self.rounded - other.rounded;
        if plain.abs() > CANCELLATION * self.rounded.abs() || self.exact == other.exact {
            return Ok(plain);
        }
        constant_value(&(&self.exact - &other.exact)).map_err(|error| {
            Error::new(
                error.kind(),
                format!(
                    "two values near {} differ by too little to be resolved",
                    decimal(self.rounded)
                ),
            )
        })
    }
}

/// The numbers that round to `value`.
fn about<E: Enclosure>(value: f64) -> E {
    E::constant(Interval::around(value, f64::EPSILON * value.abs()).into())
}

/// An end of a range that the axis never reaches.
#[derive(Clone, Debug)]
struct End {
    place: Value,
    /// Its distance from the origin.
    gap: f64,
}

impl End {
    /// The values at a distance `gap` from this end, which lies in the direction `sign`.
    fn enclose<E: Enclosure>(&self, sign: f64, gap: E) -> E {
        // Bounds are in double precision, which says nothing about a gap that it rounds away.
        if gap.modulus().high() < LOST_GAP * self.place.rounded.abs() {
            return E::unknown();
        }
        about::<E>(self.place.rounded) - E::number(sign) * gap
    }
}

/// One parameter as a function of its stretched coordinate u: the logarithm of its distance from an end, the log odds
/// between two ends, or else the parameter itself. At the origin u is 0.
#[derive(Clone, Debug)]
pub(crate) struct Axis {
    name: Name,
    origin: Value,
    low: Option<End>,
    high: Option<End>,
    /// The ends of a periodic range.
    period: Option<[Value; 2]>,
}

/// An axis's first derivative in u, and the ratio of the second to the first.
#[derive(Clone, Copy)]
pub(super) struct Slope {
    pub rate: f64,
    pub bend: f64,
}

impl Axis {
    /// `others` are further values that must have a place. One on the edge of a closed range leaves it unstretched.
    fn new(symbol: &Symbol, origin: Value, others: &[&Value]) -> Result<Self> {
        let ends = symbol.interval();
        let [low, high] = [0, 1].map(|side| {
            let bound = symbol.bounds[side]
                .as_ref()
                .filter(|_| ends[side].is_finite())?;
            Some(Value {
                rounded: ends[side],
                exact: bound.0.clone(),
            })
        });
        let mut axis = Self {
            name: symbol.name.clone(),
            origin,
            low: None,
            high: None,
            period: None,
        };
        if symbol.is_periodic {
            return Ok(Self {
                period: low.zip(high).map(Into::into),
                ..axis
            });
        }

        let values = || others.iter().copied().chain([&axis.origin]);
        let gaps = low
            .iter()
            .chain(&high)
            .flat_map(|bound| values().map(|value| value.minus(bound)));
        if gaps.collect::<Result<Vec<f64>>>()?.contains(&0.0) {
            return Ok(axis);
        }

        let end = |place: Value| {
            axis.origin.minus(&place).map(|gap| End {
                place,
                gap: gap.abs(),
            })
        };
        (axis.low, axis.high) = (low.map(end).transpose()?, high.map(end).transpose()?);
        Ok(axis)
    }

    pub(super) fn is_stretched(&self) -> bool {
        self.low.is_some() || self.high.is_some()
    }

    pub(crate) fn period(&self) -> Option<f64> {
        self.period
            .as_ref()
            .map(|[low, high]| high.rounded - low.rounded)
    }

    /// The end that u approaches as it goes to infinity with this sign.
    fn end(&self, sign: f64) -> Option<&End> {
        if sign < 0.0 {
            self.low.as_ref()
        } else {
            self.high.as_ref()
        }
    }

    /// The origin's distance from that end.
    pub(super) fn gap(&self, sign: f64) -> Option<f64> {
        self.end(sign).map(|end| end.gap)
    }

    /// That end, as `name = value`.
    fn describe_end(&self, sign: f64) -> Option<String> {
        self.end(sign)
            .map(|end| format!("{} = {}", self.name, end.place.exact))
    }

    /// The parameter whose distance from that end is `share` of the origin's.
    pub(super) fn enclose_by_gap<E: Enclosure>(&self, sign: f64, share: E) -> E {
        self.end(sign).map_or_else(E::unknown, |end| {
            end.enclose(sign, about::<E>(end.gap) * share)
        })
    }

    /// The axis stretched towards that end alone.
    pub(super) fn towards(&self, sign: f64) -> Self {
        if sign < 0.0 {
            Self {
                high: None,
                ..self.clone()
            }
        } else {
            Self {
                low: None,
                ..self.clone()
            }
        }
    }

    /// The distances from the lower and the upper end. One from an end that is missing is infinite.
    fn gaps(&self, u: f64) -> [f64; 2] {
        match (&self.low, &self.high) {
            (Some(low), Some(high)) => {
                let odds = (u + low.gap.ln() - high.gap.ln()).exp();
                let width = low.gap + high.gap;
                [width / (1.0 + odds.recip()), width / (1.0 + odds)]
            }
            (Some(low), None) => [low.gap * u.exp(), f64::INFINITY],
            (None, Some(high)) => [f64::INFINITY, high.gap * (-u).exp()],
            (None, None) => [f64::INFINITY; 2],
        }
    }

    pub(super) fn slope(&self, u: f64) -> Slope {
        match self.gaps(u) {
            _ if !self.is_stretched() => Slope {
                rate: 1.0,
                bend: 0.0,
            },
            [below, _] if self.high.is_none() => Slope {
                rate: below,
                bend: 1.0,
            },
            [_, above] if self.low.is_none() => Slope {
                rate: above,
                bend: -1.0,
            },
            [below, above] => Slope {
                rate: below * (above / (below + above)),
                bend: (above - below) / (below + above),
            },
        }
    }

    /// The nearest of the origin and the ends, and the offset from it.
    fn locate(&self, u: f64) -> (&Value, f64) {
        let [below, above] = self.gaps(u);
        let moved = match (&self.low, &self.high) {
            (Some(low), Some(high)) if u > 0.0 => {
                -(-u).exp_m1() * below * (high.gap / (low.gap + high.gap))
            }
            (Some(low), Some(high)) => u.exp_m1() * above * (low.gap / (low.gap + high.gap)),
            (Some(low), None) => low.gap * u.exp_m1(),
            (None, Some(high)) => -high.gap * (-u).exp_m1(),
            (None, None) => u,
        };
        match (&self.low, &self.high) {
            (Some(low), _) if below < moved.abs() && below < above => (&low.place, below),
            (_, Some(high)) if above < moved.abs() => (&high.place, -above),
            _ => (&self.origin, moved),
        }
    }

    /// The parameter, which runs on past the ends of a periodic range.
    pub(crate) fn value(&self, u: f64) -> f64 {
        let (anchor, offset) = self.locate(u);
        anchor.rounded + offset
    }

    /// The parameter with all its digits, inside its range.
    pub(crate) fn exact_value(&self, u: f64) -> Result<Value> {
        let (anchor, offset) = self.locate(u);
        let value = Value {
            rounded: anchor.rounded + offset,
            exact: &anchor.exact + Expr::of_double(offset),
        };
        self.wrap(value)
    }

    /// Brings a periodic value back into its range.
    fn wrap(&self, value: Value) -> Result<Value> {
        let Some([low, high]) = &self.period else {
            return Ok(value);
        };
        let turns = (value.minus(low)? / (high.rounded - low.rounded)).floor();
        let turns = if turns == 1.0 && value.minus(high)? < 0.0 {
            0.0
        } else {
            turns
        };
        self.turned(value, -turns)
    }

    /// `value` moved on by whole periods.
    fn turned(&self, value: Value, turns: f64) -> Result<Value> {
        match &self.period {
            Some([low, high]) if turns != 0.0 => {
                Value::of(value.exact + (&high.exact - &low.exact) * Expr::of_double(turns))
            }
            _ => Ok(value),
        }
    }

    /// The stretched coordinate of a value whose difference from any other is given by `minus`.
    fn place_by(&self, minus: impl Fn(&Value) -> Result<f64>) -> Result<f64> {
        let moved = minus(&self.origin)?;
        if !self.is_stretched() {
            return Ok(moved);
        }

        let log_ratio = |end: &Option<End>, sign: f64| match end {
            None => Ok(0.0),
            Some(end) if moved.abs() < 0.5 * end.gap => Ok((sign * moved / end.gap).ln_1p()),
            Some(end) => minus(&end.place).map(|gap| (sign * gap).ln() - end.gap.ln()),
        };
        Ok(log_ratio(&self.low, 1.0)? - log_ratio(&self.high, -1.0)?)
    }

    fn place(&self, value: &Value) -> Result<f64> {
        self.place_by(|other| value.minus(other))
    }

    /// As [`Axis::place`], the short way round a periodic range.
    fn nearest_place(&self, value: &Value) -> Result<f64> {
        let turns = self.period().map_or(0.0, |period| {
            ((self.origin.rounded - value.rounded) / period).round()
        });
        self.place(&self.turned(value.clone(), turns)?)
    }

    /// The parameter over a whole set of stretched coordinates.
    fn enclose<E: Enclosure>(&self, u: E) -> E {
        let number = about::<E>;
        match (&self.low, &self.high) {
            (None, None) => number(self.origin.rounded) + u,
            (Some(_), None) => self.enclose_by_gap(-1.0, u.exp()),
            (None, Some(_)) => self.enclose_by_gap(1.0, (-u).exp()),
            (Some(low), Some(high)) => {
                let width = number(low.gap + high.gap);
                let log_odds = u + number(low.gap.ln() - high.gap.ln());
                if log_odds.real_part().mid() < 0.0 {
                    low.enclose(-1.0, width * (E::number(1.0) + (-log_odds).exp()).recip())
                } else {
                    high.enclose(1.0, width * (E::number(1.0) + log_odds.exp()).recip())
                }
            }
        }
    }

    /// The copies of a set of values that meet a periodic range: two where it lies across the seam.
    fn copies<E: Enclosure>(&self, value: E) -> Vec<E> {
        let Some([low, high]) = &self.period else {
            return vec![value];
        };
        let period = high.rounded - low.rounded;
        let range = value.real_part();
        let [first, last] =
            [range.low(), range.high()].map(|end| ((end - low.rounded) / period).floor());

        let copy = |turns: f64| value - E::number(turns * period);
        match last - first {
            0.0 => vec![copy(first)],
            1.0 => vec![copy(first), copy(last)],
            _ if E::IS_REAL => vec![E::constant(Interval::new(low.rounded, high.rounded).into())],
            _ => vec![E::unknown()],
        }
    }
}

/// A place in a chart has the stretched coordinates, except that a pole's radius and angle give way to a plane.
#[derive(Clone, Debug)]
pub(crate) struct Chart {
    pub axes: Vec<Axis>,
    pub(super) pole: Option<Pole>,
}

impl Chart {
    /// The chart that starts at `origin`, and has room for `end`.
    pub(crate) fn new(domain: &Domain, origin: &[Value], end: Option<&[Value]>) -> Result<Self> {
        let axis = |k: usize| {
            let others: Vec<&Value> = end.iter().map(|end| &end[k]).collect();
            Axis::new(&domain.symbols[k], origin[k].clone(), &others)
        };
        Ok(Self {
            axes: (0..domain.dimension).map(axis).collect::<Result<_>>()?,
            pole: None,
        })
    }

    /// A point with its periodic parameters brought back into their ranges.
    pub(crate) fn wrapped(domain: &Domain, mut point: Vec<Value>) -> Result<Vec<Value>> {
        for (value, symbol) in point
            .iter_mut()
            .zip(&domain.symbols)
            .filter(|pair| pair.1.is_periodic)
        {
            *value = Axis::new(symbol, value.clone(), &[])?.wrap(value.clone())?;
        }
        Ok(point)
    }

    pub(crate) fn dimension(&self) -> usize {
        self.axes.len()
    }

    /// Whether a place is so near an end of a range that a double loses the digits of the gap.
    pub(crate) fn is_at_brink(&self, stretched: &[f64]) -> bool {
        // Near a pole the connection is a small difference of large terms.
        let share = if self.has_pole() { POLAR_BRINK } else { BRINK };
        self.axes
            .iter()
            .zip(stretched)
            .filter(|(axis, _)| axis.is_stretched())
            .any(|(axis, u)| {
                let ends = [&axis.low, &axis.high].into_iter().zip(axis.gaps(*u));
                ends.into_iter().any(|(end, gap)| {
                    end.as_ref()
                        .is_some_and(|end| gap < share * end.place.rounded.abs())
                })
            })
    }

    /// An end of a range that `place` is nearer to than the origin and `other` are, by the logarithm `margin`.
    pub(super) fn edge_near(
        &self,
        place: &DVector<f64>,
        other: &DVector<f64>,
        margin: f64,
    ) -> Option<String> {
        (0..place.len())
            .filter(|axis| self.is_logarithmic(*axis))
            .find_map(|axis| {
                let sign = place[axis].signum();
                let has_run = place[axis].abs() > (sign * other[axis]).max(0.0) + margin;
                self.axes[axis].describe_end(sign).filter(|_| has_run)
            })
    }

    pub(super) fn has_pole(&self) -> bool {
        self.pole.is_some()
    }

    /// The stretched coordinates of places that lie one after another.
    pub(super) fn stretched(&self, places: &[f64]) -> Vec<f64> {
        let mut stretched = places.to_vec();
        if let Some(pole) = &self.pole {
            stretched
                .chunks_mut(self.dimension())
                .for_each(|place| pole.to_polar(place));
        }
        stretched
    }

    fn place_of_stretched(&self, mut stretched: Vec<f64>) -> DVector<f64> {
        if let Some(pole) = &self.pole {
            pole.to_plane(&mut stretched);
        }
        stretched.into()
    }

    /// The place of a point, the short way round each periodic range.
    pub(crate) fn nearest_place(&self, point: &[Value]) -> Result<DVector<f64>> {
        let stretched = self
            .axes
            .iter()
            .zip(point)
            .map(|(axis, value)| axis.nearest_place(value));
        Ok(self.place_of_stretched(stretched.collect::<Result<_>>()?))
    }

    /// The place of a point along a curve, whose periodic coordinates run on past their ends. There a difference that
    /// is too small to resolve is as good as none.
    pub(crate) fn place_on_curve(&self, point: &[Value]) -> DVector<f64> {
        let place = |(axis, value): (&Axis, &Value)| {
            axis.place_by(|other| value.minus(other).or(Ok(0.0)))
                .unwrap_or(f64::NAN)
        };
        self.place_of_stretched(self.axes.iter().zip(point).map(place).collect())
    }

    /// The place of a point that is known only as doubles.
    pub(crate) fn place(&self, point: &[f64]) -> DVector<f64> {
        let place = |(axis, value): (&Axis, &f64)| {
            axis.place_by(|other| Ok(value - other.rounded))
                .unwrap_or(f64::NAN)
        };
        self.place_of_stretched(self.axes.iter().zip(point).map(place).collect())
    }

    pub(crate) fn point(&self, place: &DVector<f64>) -> Vec<f64> {
        self.axes
            .iter()
            .zip(self.stretched(place.as_slice()))
            .map(|(axis, u)| axis.value(u))
            .collect()
    }

    /// A place for a message, to a few digits.
    pub(super) fn describe(&self, place: &DVector<f64>) -> String {
        let pair =
            |(axis, value): (&Axis, f64)| format!("{} = {}", axis.name, decimal(rounded(value, 6)));
        self.axes
            .iter()
            .zip(self.point(place))
            .map(pair)
            .collect::<Vec<_>>()
            .join(", ")
    }

    /// The parameters over a whole set of places, once for each side of the seams that it lies across.
    pub(super) fn enclose<E: Enclosure>(&self, mut place: Vec<E>) -> Vec<Vec<E>> {
        /// Past this, the set is better divided.
        const MAX_COPIES: usize = 64;

        if let Some(pole) = &self.pole {
            pole.enclose(&mut place, &self.axes);
        }

        let mut copies = vec![Vec::with_capacity(place.len())];
        for (index, (axis, u)) in self.axes.iter().zip(place).enumerate() {
            let is_radius = self.pole.as_ref().is_some_and(|pole| pole.radius == index);
            let values = axis.copies(if is_radius { u } else { axis.enclose(u) });
            match values[..] {
                [value] => copies.iter_mut().for_each(|copy| copy.push(value)),
                _ if copies.len() >= MAX_COPIES => {
                    copies.iter_mut().for_each(|copy| copy.push(E::unknown()))
                }
                _ => {
                    let extended = |value: &E| {
                        copies
                            .iter()
                            .map(|copy| [&copy[..], &[*value]].concat())
                            .collect::<Vec<_>>()
                    };
                    copies = values.iter().flat_map(extended).collect();
                }
            }
        }
        copies
    }

    /// Whether this coordinate is a logarithm, which has a natural unit whatever the metric.
    fn is_logarithmic(&self, axis: usize) -> bool {
        self.axes[axis].is_stretched() && self.pole.as_ref().is_none_or(|pole| pole.radius != axis)
    }

    /// The largest part of `change` along such a coordinate.
    pub(super) fn stride(&self, change: &[f64]) -> f64 {
        let logarithmic = change
            .iter()
            .enumerate()
            .filter(|(axis, _)| self.is_logarithmic(*axis));
        logarithmic.fold(0.0, |largest, (_, part)| part.abs().max(largest))
    }

    fn rates(&self, place: &DVector<f64>) -> DVector<f64> {
        let stretched = self.stretched(place.as_slice());
        DVector::from_fn(self.dimension(), |k, _| {
            self.axes[k].slope(stretched[k]).rate
        })
    }

    /// A vector at `place` in the model's own coordinates.
    pub(crate) fn to_parameters(
        &self,
        place: &DVector<f64>,
        vector: &DVector<f64>,
    ) -> DVector<f64> {
        let stretched = self.pole.as_ref().map_or_else(
            || vector.clone(),
            |pole| pole.jacobian(place.as_slice()) * vector,
        );
        stretched.component_mul(&self.rates(place))
    }

    /// The inverse of [`Chart::to_parameters`].
    pub(crate) fn to_chart(&self, place: &DVector<f64>, vector: &DVector<f64>) -> DVector<f64> {
        let stretched = vector.component_div(&self.rates(place));
        match &self.pole {
            Some(pole) => pole.inverse_jacobian(place.as_slice()) * stretched,
            None => stretched,
        }
    }

    /// The least change of a coordinate that still shows once its parameter is rounded to a double.
    pub(super) fn resolution(&self, axis: usize, u: f64) -> f64 {
        if self.pole.as_ref().is_some_and(|pole| pole.holds(axis)) {
            return f64::EPSILON * (1.0 + u.abs());
        }

        let axis = &self.axes[axis];
        let roundings = (axis.value(u) / axis.slope(u).rate).abs();
        // At the brink of a range, a place is not rounded.
        f64::EPSILON
            * if axis.is_stretched() {
                roundings.min(1.0 / BRINK)
            } else {
                roundings
            }
    }
}
