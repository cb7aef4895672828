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

/// How far out successive pairs of far points lie, as the logarithm of a size or of the distance from an end.
/// The first are mild, since quadrature may be asked for no others.
const DEPTHS: [f64; 8] = [2.8, 7.0, 4.5, 14.0, 1.5, 10.0, 3.5, 5.5];
/// An integer may be the length of a sum, so it stays below e⁴.
const INTEGER_DEPTH: f64 = 4.0;
/// Halvings of the way to a far point that is outside, which bring it near the edge.
const HALVINGS: usize = 9;
/// The work allowed to one proof of a sign.
pub(super) const SIGN_BUDGET: i64 = 20_000;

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

/// A model's symbols, then its covariates, then α if that is a name, then any variables.
pub(crate) struct Space {
    pub(super) model: Domain,
    pub(super) alpha: Expr,
    variables: Vec<Variable>,
    /// All the inputs, as the symbols of one domain.
    pub(super) whole: Domain,
    pub(super) stretches: Vec<Stretch>,
    algebra: OnceCell<Algebra>,
}

impl Space {
    pub(crate) fn new(model: &Domain, alpha: &Expr, variables: &[Variable]) -> Self {
        let free = model
            .covariates
            .iter()
            .cloned()
            .chain(alpha.symbols())
            .map(Symbol::free);
        let symbols: Vec<Symbol> = model
            .symbols
            .iter()
            .cloned()
            .chain(free)
            .chain(variables.iter().map(as_symbol))
            .collect();

        let whole = if symbols.len() == model.symbols.len() {
            model.clone()
        } else {
            Domain::new(
                symbols,
                model.dimension,
                Vec::new(),
                model.inequalities[model.ranges..].to_vec(),
            )
        };
        Self {
            model: model.clone(),
            alpha: alpha.clone(),
            variables: variables.to_vec(),
            stretches: whole
                .symbols
                .iter()
                .map(|symbol| Stretch(symbol.interval()))
                .collect(),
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

    /// An algebra that assumes the ranges and constraints.
    pub(super) fn algebra(&self) -> &Algebra {
        self.algebra
            .get_or_init(|| self.whole.algebra(50 * SIGN_BUDGET, false))
    }

    pub(super) fn describe(&self, inputs: &[f64]) -> String {
        let pairs = self.whole.symbols.iter().zip(inputs);
        pairs
            .map(|(symbol, value)| format!("{} = {}", symbol.name, decimal(*value)))
            .collect::<Vec<_>>()
            .join(", ")
    }

    pub(super) fn contains(&self, inputs: &[f64]) -> bool {
        inputs.iter().all(|value| value.is_finite())
            && self
                .whole
                .excesses(inputs)
                .iter()
                .all(|excess| *excess > 0.0)
    }

    /// A point well inside. A larger `spread` gives less ordinary ones.
    pub(super) fn ordinary(&self, random: &mut Random, spread: f64) -> Result<Vec<f64>> {
        let mut inputs = self.model.sample(random, spread)?.values;
        inputs.extend(
            self.model
                .covariates
                .iter()
                .map(|_| rounded(random.between(0.3, 1.5), 3)),
        );
        inputs.extend(
            self.alpha
                .symbols()
                .iter()
                .map(|_| rounded(random.between(0.2, 0.9), 2)),
        );

        let names = self.names();
        for variable in &self.variables {
            let known: Vec<Ball> = inputs.iter().copied().map(Ball::exact).collect();
            inputs.push(draw(variable, &names, &known, random).mid());
        }
        Ok(inputs)
    }

    /// Pairs of points, of which one is small or near an end wherever the other is large or near the other end.
    /// A symbol with no bounds has each sign once in a pair.
    pub(super) fn far<'s>(
        &'s self,
        origin: &'s [f64],
        count: usize,
    ) -> impl Iterator<Item = Vec<f64>> + 's {
        (0..count).filter_map(move |index| {
            let pair = index / 2;
            let mirror = if index % 2 == 0 { 1.0 } else { -1.0 };
            let mut random = Random::new(100 + pair as u64);

            let mut coordinate = |axis: usize| {
                let depth = DEPTHS[pair % DEPTHS.len()] * random.between(0.7, 1.0);
                let [outwards, sign] = match pair {
                    0 => [
                        if axis.is_multiple_of(2) { 1.0 } else { -1.0 },
                        -origin[axis].signum(),
                    ],
                    _ => [(); 2].map(|()| random.between(-1.0, 1.0).signum()),
                };
                self.far_value(axis, depth * outwards * mirror, sign * mirror)
            };
            let target: Vec<f64> = (0..origin.len()).map(&mut coordinate).collect();
            self.last_inside(origin, &target)
        })
    }

    fn far_value(&self, axis: usize, depth: f64, sign: f64) -> f64 {
        let stretch = self.stretches[axis];
        let is_integer = self.whole.symbols[axis].is_integer;
        let depth = if is_integer {
            depth.clamp(-INTEGER_DEPTH, INTEGER_DEPTH)
        } else {
            depth
        };

        let value = if stretch.is_none() {
            sign * depth.exp()
        } else {
            stretch.value(depth)
        };
        if is_integer {
            value
                .round()
                .clamp(stretch.0[0].floor() + 1.0, f64::MAX)
                .min(stretch.0[1].ceil() - 1.0)
        } else {
            value
        }
    }

    /// A coordinate in which a step of 1 changes a size, or the distance from an end, by a factor of about e.
    fn straightened(&self, axis: usize, value: f64) -> f64 {
        let stretch = self.stretches[axis];
        if stretch.is_none() {
            value.asinh()
        } else {
            stretch.inverse(value)
        }
    }

    /// The point that lies `share` of the way from `origin` to `target`, in those coordinates.
    pub(super) fn between(&self, origin: &[f64], target: &[f64], share: f64) -> Vec<f64> {
        let coordinate = |axis: usize| {
            let [start, end] =
                [origin[axis], target[axis]].map(|value| self.straightened(axis, value));
            let place = start + share * (end - start);
            let stretch = self.stretches[axis];
            let value = if stretch.is_none() {
                place.sinh()
            } else {
                stretch.value(place)
            };
            if self.whole.symbols[axis].is_integer {
                value.round()
            } else {
                value
            }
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
        for _ in 0..HALVINGS {
            if self.contains(&self.between(origin, target, inside + step)) {
                inside += step;
            }
            step /= 2.0;
        }

        // A step back keeps it from lying closer to the edge than quadrature can afford.
        let share = inside * 0.95;
        (share > 0.0)
            .then(|| self.shortened(&self.between(origin, target, share), |_| true))
            .flatten()
    }

    /// The point in the fewest digits that leave it inside and `suitable`, since those are easy to check by hand.
    pub(super) fn shortened(
        &self,
        inputs: &[f64],
        suitable: impl Fn(&[f64]) -> bool,
    ) -> Option<Vec<f64>> {
        let with_digits = |digits: usize| {
            inputs
                .iter()
                .map(|value| rounded(*value, digits))
                .collect::<Vec<f64>>()
        };
        let is_interior = |inputs: &[f64]| self.whole.check(&Point::new(inputs)).unwrap_or(false);
        [3, 6, 10, 17]
            .into_iter()
            .map(with_digits)
            .find(|short| self.contains(short) && suitable(short) && is_interior(short))
    }
}
