//! The values of the parameters and constants at which code is run.

use divgeo::Model;

use crate::draw::{Draw, short};
use crate::exact::named;
use crate::zeros::{Singularities, Zero, zeros};

/// The promised range reaches this many powers of ten each way.
pub const DECADES: f64 = 6.0;
/// Ordinary values reach this many.
const ORDINARY_DECADES: f64 = 0.6;
/// Far values reach from the promised range to one of these.
const FAR_DECADES: [f64; 4] = [12.0, 20.0, 80.0, 300.0];
/// The distances from a removable point at which code is run, as powers of ten. Each side gets half of them.
const BESIDE: [f64; 12] = [
    -200.0, -30.0, -15.0, -12.0, -9.0, -7.0, -5.0, -4.0, -3.0, -2.0, -1.5, -1.0,
];
/// The draws for one point that meets the constraints.
const ATTEMPTS: usize = 30;

/// What is asked of a function at a point where it has a value that a double can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Region {
    /// It must give the value.
    Ordinary,
    /// At or beside a point where a formula is 0/0, or at an end of the support. It must give the value.
    Removable,
    /// Elsewhere in the promised twelve decades. It may seldom give NaN.
    Wide,
    /// It may give NaN.
    Far,
}

#[derive(Clone, Debug)]
pub struct Point {
    pub values: Vec<f64>,
    pub region: Region,
}

/// The range of one parameter or constant.
struct Axis {
    ends: [f64; 2],
    /// Whether it is the logarithm or logit of a parameter, to which the decades then apply.
    is_logarithm: bool,
    is_periodic: bool,
    is_whole: bool,
}

impl Axis {
    /// The value that is `size` from an end, or has those odds between two.
    fn value(&self, size: f64, draw: &mut Draw) -> f64 {
        let [low, high] = self.ends;
        let value = match (low.is_finite(), high.is_finite()) {
            (true, true) if size < 1.0 => low + short((high - low) * size / (1.0 + size)),
            (true, true) => high - short((high - low) / (1.0 + size)),
            (true, false) => low + size,
            (false, true) => high - size,
            (false, false) if self.is_logarithm => short(size.ln()),
            (false, false) => size * draw.sign(),
        };
        if self.is_whole { value.ceil() } else { value }
    }
}

/// Draws points of one model.
pub struct Sampler<'a> {
    model: &'a Model,
    axes: Vec<Axis>,
    draw: Draw,
}

impl<'a> Sampler<'a> {
    pub fn new(model: &'a Model, draw: Draw) -> Self {
        let parameters = model.parameters();
        let axis = |(index, ends): (usize, [f64; 2])| {
            let name = parameters.get(index).map_or("", String::as_str);
            Axis {
                ends,
                is_logarithm: name.starts_with("log_") || name.starts_with("logit_"),
                is_periodic: model.file().periodic.iter().any(|own| own == name),
                is_whole: index >= parameters.len(),
            }
        };
        let axes = model.ranges().into_iter().enumerate().map(axis).collect();
        let mut sampler = Self { model, axes, draw };

        // A constant is whole if the model has no point at which it is not.
        for index in parameters.len()..sampler.axes.len() {
            sampler.axes[index].is_whole = false;
            let values = sampler.ordinary();
            let has_fraction = model.at(&values).is_ok() && values[index].fract() != 0.0;
            sampler.axes[index].is_whole = !has_fraction;
        }
        sampler
    }

    /// About `count` points in the twelve decades, and others in proportion. More are added at and
    /// beside the `singularities`.
    pub fn points(&mut self, count: usize, singularities: &Singularities) -> Vec<Point> {
        let mut points = Vec::new();
        let mut add = |region, values| points.push(Point { values, region });

        for _ in 0..count.div_ceil(6) {
            add(Region::Ordinary, self.ordinary());
        }
        for whole in [1.0, 2.0] {
            add(Region::Ordinary, self.inside(|_| whole));
        }
        for _ in 0..count.div_ceil(3) {
            add(Region::Wide, self.inside(|draw| draw.pick(&[1e-6, 1e6])));
            add(Region::Wide, self.wide());
            add(Region::Wide, self.inside(mixed_size));
            add(Region::Far, self.far());
        }
        for values in self.outside() {
            add(Region::Far, values);
        }

        let base = self.ordinary();
        let names = [self.model.parameters(), self.model.constants()].concat();
        let at = named(&names, &base);
        let ranges = self.model.ranges();
        let edges = zeros(&singularities.boundaries, &at, &ranges);
        for zero in &edges {
            points.extend(self.beside_boundary(&base, zero));
        }
        for zero in zeros(&singularities.divisors, &at, &ranges) {
            if edges.iter().any(|edge| edge.is_near(&zero)) {
                continue;
            }
            if singularities.is_removable(&base, &zero) {
                points.extend(self.beside_removable(&base, &zero));
            } else {
                points.extend(self.beside_boundary(&base, &zero));
            }
        }
        points
    }

    /// A point whose axes have sizes from `size`, and which meets the constraints if such a one is soon found.
    fn inside(&mut self, size: impl Fn(&mut Draw) -> f64) -> Vec<f64> {
        let mut values = Vec::new();
        for _ in 0..ATTEMPTS {
            let value = |axis: &Axis| axis.value(size(&mut self.draw), &mut self.draw);
            values = self.axes.iter().map(value).collect();
            if self.model.at(&values).is_ok() {
                break;
            }
        }
        values
    }

    fn ordinary(&mut self) -> Vec<f64> {
        self.inside(ordinary_size)
    }

    fn wide(&mut self) -> Vec<f64> {
        self.inside(wide_size)
    }

    fn far(&mut self) -> Vec<f64> {
        let mut values = self.inside(mixed_size);
        let chosen = self.draw.pick(&(0..values.len()).collect::<Vec<_>>());

        for (index, axis) in self.axes.iter().enumerate() {
            if index == chosen || self.draw.one_in(3) {
                values[index] = axis.value(far_size(&mut self.draw), &mut self.draw);
            }
            // No double is the exponential of such a logarithm.
            if index == chosen && axis.is_logarithm && self.draw.one_in(4) {
                values[index] = self.draw.sign() * self.draw.magnitude(2.8..3.5);
            }
        }
        values
    }

    /// Points that are ordinary but for one value, which is at or beyond an end, or NaN, or wrongly a fraction.
    fn outside(&mut self) -> Vec<Vec<f64>> {
        let base = self.ordinary();
        let mut points = Vec::new();
        for (index, axis) in self.axes.iter().enumerate() {
            let mut values = Vec::new();
            for (end, outward) in axis.ends.into_iter().zip([-1.0, 1.0]) {
                if end.is_finite() && !axis.is_periodic {
                    values.extend([end + outward * 0.7, f64::NAN]);
                    // The double nearest to an end such as π may be on either side of it.
                    values.extend((end.fract() == 0.0).then_some(end));
                }
            }
            values.extend(axis.is_whole.then_some(base[index] + 0.5));

            points.extend(values.into_iter().map(|value| with(&base, index, value)));
        }
        points
    }

    fn beside_boundary(&self, base: &[f64], zero: &Zero) -> Vec<Point> {
        let distances = [
            (1e-3, Region::Wide),
            (1e-6, Region::Wide),
            (1e-13, Region::Far),
            (0.0, Region::Far),
        ];
        let mut points = Vec::new();
        for (distance, region) in distances {
            for side in [-1.0, 1.0] {
                let values = with(base, zero.axis, zero.value + side * distance);
                points.push(Point { values, region });
            }
        }
        points.dedup_by(|one, other| one.values == other.values);
        points
    }

    fn beside_removable(&mut self, base: &[f64], zero: &Zero) -> Vec<Point> {
        let mut values = vec![zero.value];
        let mut side = self.draw.sign();
        for exponent in BESIDE {
            values.push(zero.value + side * self.draw.magnitude(exponent..exponent + 0.5));
            side = -side;
        }
        values.dedup();

        let mut points = Vec::new();
        for (index, value) in values.into_iter().enumerate() {
            points.push(Point {
                values: with(base, zero.axis, value),
                region: Region::Removable,
            });
            if index % 4 == 0 {
                points.push(Point {
                    values: with(&self.wide(), zero.axis, value),
                    region: Region::Wide,
                });
            }
        }
        points
    }
}

pub fn with(base: &[f64], index: usize, value: f64) -> Vec<f64> {
    let mut values = base.to_vec();
    values[index] = value;
    values
}

pub fn ordinary_size(draw: &mut Draw) -> f64 {
    draw.magnitude(-ORDINARY_DECADES..ORDINARY_DECADES)
}

pub fn wide_size(draw: &mut Draw) -> f64 {
    draw.magnitude(-DECADES..DECADES)
}

fn mixed_size(draw: &mut Draw) -> f64 {
    let decades = draw.pick(&[ORDINARY_DECADES, DECADES / 2.0, DECADES]);
    draw.magnitude(-decades..decades)
}

pub fn far_size(draw: &mut Draw) -> f64 {
    let most = draw.pick(&FAR_DECADES);
    let size = draw.magnitude(DECADES..most);
    short(size.powf(draw.sign()))
}
