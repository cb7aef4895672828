//! The inputs of a formula, and seeded points among them: ordinary ones, and ones far along the ranges.

use std::cell::OnceCell;

use crate::algebra::Algebra;
use crate::definition::{Domain, Point, Stretch, Symbol, Variable};
use crate::error::Result;
use crate::expr::printer::{decimal, rounded};
use crate::expr::{Expr, Name};
use crate::geometry::draw;
use crate::numeric::Random;
use crate::real::{Ball, Real};

/// The algebra's work on one proof of a sign, in counted operations.
pub(super) const SIGN_BUDGET: i64 = 20_000;
/// The work allowed to take in the ranges and constraints.
const ASSUMPTIONS_BUDGET: i64 = 50 * SIGN_BUDGET;

/// How an input with no declared range is drawn at an ordinary point.
struct FreeInput {
    low: f64,
    high: f64,
    digits: usize,
}

/// A covariate is positive and near 1, as any function of it should allow.
const COVARIATE: FreeInput = FreeInput {
    low: 0.3,
    high: 1.5,
    digits: 3,
};
/// α keeps away from 0 and 1, where terms drop out.
const ALPHA: FreeInput = FreeInput {
    low: 0.2,
    high: 0.9,
    digits: 2,
};

/// The *depth* of successive pairs of far points. At depth d an input has a size of about e^±d, or is about e^−d from
/// an end. The first are mild, since quadrature may be asked for no others.
const DEPTHS: [f64; 8] = [2.8, 7.0, 4.5, 14.0, 1.5, 10.0, 3.5, 5.5];
/// Each input goes at least this share of that depth, so that no two are equal.
const LEAST_SHARE_OF_DEPTH: f64 = 0.7;
/// An integer may be the length of a sum, so it stays below e⁴.
const INTEGER_DEPTH: f64 = 4.0;
/// The seed of the first pair of far points, which is past those of the ordinary ones.
const FAR_SEED: u64 = 100;
/// Bisections of the way to a far point that is outside, which bring it near the edge.
const BISECTIONS: usize = 9;
/// It then goes only this share of the way, so as not to lie closer to the edge than quadrature can afford.
const SHARE_OF_WAY_TO_EDGE: f64 = 0.95;
/// The numbers of significant digits that a point is tried in. The last changes no double.
const DIGITS: [usize; 4] = [3, 6, 10, 17];

impl FreeInput {
    fn draw(&self, random: &mut Random) -> f64 {
        rounded(random.between(self.low, self.high), self.digits)
    }
}

/// A variable as a symbol. The ends of a discrete range are moved out by a half, so that they count as inside.
fn as_symbol(variable: &Variable) -> Symbol {
    let margin = Expr::fraction(variable.is_discrete.into(), 2);
    let [low, high] = variable.bounds.clone();
    Symbol {
        bounds: [
            low.map(|low| (low - &margin, true)),
            high.map(|high| (high + &margin, true)),
        ],
        is_integer: variable.is_discrete,
        ..Symbol::free(variable.name.clone())
    }
}

/// A model's symbols, then its covariates, then α if that is a name, then any variables. Each is an *axis*.
pub(crate) struct Space {
    /// The model's own symbols and inequalities.
    pub(super) model: Domain,
    pub(super) alpha: Expr,
    variables: Vec<Variable>,
    /// All the inputs, as the symbols of one domain.
    pub(super) whole: Domain,
    /// For each axis, a map from the line onto its range.
    stretches: Vec<Stretch>,
    algebra: OnceCell<Algebra>,
}

impl Space {
    pub(crate) fn new(model: &Domain, alpha: &Expr, variables: &[Variable]) -> Self {
        let mut symbols = model.symbols.clone();
        symbols.extend(model.covariates.iter().cloned().map(Symbol::free));
        symbols.extend(alpha.symbols().into_iter().map(Symbol::free));
        symbols.extend(variables.iter().map(as_symbol));

        let whole = if symbols.len() == model.symbols.len() {
            model.clone()
        } else {
            let constraints = model.inequalities[model.range_count..].to_vec();
            Domain::new(symbols, model.dimension, Vec::new(), constraints)
        };
        let stretches = whole
            .symbols
            .iter()
            .map(|symbol| Stretch(symbol.interval()));

        Self {
            model: model.clone(),
            alpha: alpha.clone(),
            variables: variables.to_vec(),
            stretches: stretches.collect(),
            whole,
            algebra: OnceCell::new(),
        }
    }

    /// The space of a model's own symbols.
    pub(crate) fn of(model: &Domain) -> Self {
        Self::new(model, &0.into(), &[])
    }

    pub(crate) fn names(&self) -> Vec<Name> {
        self.whole.names()
    }

    /// The least and the greatest value along an axis, which may be infinite.
    pub(super) fn range(&self, axis: usize) -> [f64; 2] {
        let Stretch(ends) = self.stretches[axis];
        ends
    }

    pub(super) fn is_integer(&self, axis: usize) -> bool {
        self.whole.symbols[axis].is_integer
    }

    /// `value`, rounded if the axis takes only integers.
    pub(super) fn admissible(&self, axis: usize, value: f64) -> f64 {
        if self.is_integer(axis) {
            value.round()
        } else {
            value
        }
    }

    /// An algebra that assumes the ranges and constraints.
    pub(super) fn algebra(&self) -> &Algebra {
        self.algebra
            .get_or_init(|| self.whole.algebra_of_point(ASSUMPTIONS_BUDGET))
    }

    /// A point as `a = 1, b = 2`.
    pub(super) fn describe(&self, inputs: &[f64]) -> String {
        let pairs = self.whole.symbols.iter().zip(inputs);
        let texts = pairs.map(|(symbol, value)| format!("{} = {}", symbol.name, decimal(*value)));
        texts.collect::<Vec<_>>().join(", ")
    }

    /// Whether `inputs` are finite, and every range and constraint holds strictly at them.
    pub(super) fn contains(&self, inputs: &[f64]) -> bool {
        inputs.iter().all(|value| value.is_finite())
            && self
                .whole
                .excesses(inputs)
                .iter()
                .all(|excess| *excess > 0.0)
    }

    /// An *ordinary* point: a random one of moderate size, well inside the ranges. A larger `spread` draws more
    /// widely.
    pub(super) fn ordinary(&self, random: &mut Random, spread: f64) -> Result<Vec<f64>> {
        let mut inputs = self.model.sample(random, spread)?.values;
        for _ in &self.model.covariates {
            inputs.push(COVARIATE.draw(random));
        }
        for _ in self.alpha.symbols() {
            inputs.push(ALPHA.draw(random));
        }

        let names = self.names();
        for variable in &self.variables {
            let known: Vec<Ball> = inputs.iter().copied().map(Ball::exact).collect();
            inputs.push(draw(variable, &names, &known, random).mid());
        }
        Ok(inputs)
    }

    /// Up to `count` points, in pairs, of which one is small or near an end wherever the other is large or near the
    /// other end. A symbol with no bounds has each sign once in a pair.
    pub(super) fn far<'s>(
        &'s self,
        origin: &'s [f64],
        count: usize,
    ) -> impl Iterator<Item = Vec<f64>> + 's {
        (0..count)
            .filter_map(move |index| self.last_inside(origin, &self.far_target(origin, index)))
    }

    /// The far point with this index, which may break a constraint.
    fn far_target(&self, origin: &[f64], index: usize) -> Vec<f64> {
        let pair = index / 2;
        let mirror = alternating_sign(index);
        let mut random = Random::new(FAR_SEED + pair as u64);

        let mut target = Vec::with_capacity(origin.len());
        for (axis, start) in origin.iter().enumerate() {
            let depth = DEPTHS[pair % DEPTHS.len()] * random.between(LEAST_SHARE_OF_DEPTH, 1.0);

            // The first pair may be the only one, so it is made to differ from the ordinary point in every way.
            let mut sign_unless_first = |first: f64| match pair {
                0 => first,
                _ => random.between(-1.0, 1.0).signum(),
            };
            let outwards = sign_unless_first(alternating_sign(axis));
            let sign = sign_unless_first(-start.signum());
            target.push(self.far_value(axis, depth * outwards * mirror, sign * mirror));
        }
        target
    }

    /// The value at this `depth` along an axis. `sign` is for an axis with no bounds.
    fn far_value(&self, axis: usize, depth: f64, sign: f64) -> f64 {
        let stretch = self.stretches[axis];
        let at_depth = |depth: f64| {
            if stretch.is_none() {
                sign * depth.exp()
            } else {
                stretch.value(depth)
            }
        };
        if !self.is_integer(axis) {
            return at_depth(depth);
        }

        let [low, high] = self.range(axis);
        let whole = at_depth(depth.clamp(-INTEGER_DEPTH, INTEGER_DEPTH)).round();
        whole.max(low.floor() + 1.0).min(high.ceil() - 1.0)
    }

    /// The point that lies `share` of the way from `origin` to `target`, in coordinates in which a step of 1 changes a
    /// size, or the distance from an end, by a factor of about e.
    pub(super) fn between(&self, origin: &[f64], target: &[f64], share: f64) -> Vec<f64> {
        let interpolated = |start: f64, end: f64| start + share * (end - start);
        let coordinate = |axis: usize| {
            let stretch = self.stretches[axis];
            let value = if stretch.is_none() {
                interpolated(origin[axis].asinh(), target[axis].asinh()).sinh()
            } else {
                let [start, end] = [origin[axis], target[axis]].map(|own| stretch.inverse(own));
                stretch.value(interpolated(start, end))
            };
            self.admissible(axis, value)
        };
        (0..origin.len()).map(coordinate).collect()
    }

    /// `target`, or else a point near where the way to it leaves the space.
    fn last_inside(&self, origin: &[f64], target: &[f64]) -> Option<Vec<f64>> {
        if self.contains(target) {
            return self.shortened(target, |_| true);
        }

        let mut inside = 0.0;
        let mut step = 0.5;
        for _ in 0..BISECTIONS {
            if self.contains(&self.between(origin, target, inside + step)) {
                inside += step;
            }
            step /= 2.0;
        }
        if inside == 0.0 {
            return None;
        }

        let point = self.between(origin, target, inside * SHARE_OF_WAY_TO_EDGE);
        self.shortened(&point, |_| true)
    }

    /// The point in the fewest digits that leave it inside and `suitable`, since a short one is easy to check.
    pub(super) fn shortened(
        &self,
        inputs: &[f64],
        suitable: impl Fn(&[f64]) -> bool,
    ) -> Option<Vec<f64>> {
        for digits in DIGITS {
            let short: Vec<f64> = inputs.iter().map(|value| rounded(*value, digits)).collect();
            let is_interior = || self.whole.is_interior(&Point::new(&short[..]));
            if self.contains(&short) && suitable(&short) && is_interior() {
                return Some(short);
            }
        }
        None
    }
}

/// (−1)^`index`.
fn alternating_sign(index: usize) -> f64 {
    if index.is_multiple_of(2) { 1.0 } else { -1.0 }
}
