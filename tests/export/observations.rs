//! The values of the variables at which a log density and a score are run.

use divgeo::{CompiledExpr, Expr};

use crate::density::Density;
use crate::draw::Draw;
use crate::exact::{log_size, named, split};
use crate::points::{DECADES, Point, Region, far_size, ordinary_size, wide_size, with};

/// The search for a mode starts from the best of the powers of ten up to this one, each way.
const START_DECADES: i32 = 13;
/// The most steps that it then takes.
const SEARCH_STEPS: usize = 120;
/// The fall in the log density at one width from the mode.
const FALL: f64 = 0.5;
/// A variable beyond this many powers of ten each way is far, whatever the parameters are.
const FAR_DECADES: f64 = 30.0;

/// Where a variable's mass lies.
struct Bulk {
    centre: f64,
    width: f64,
}

/// Puts values of the variables before those of the parameters and constants.
pub struct Observer<'a> {
    density: &'a Density,
    /// The variables, parameters and constants.
    names: &'a [String],
    /// The terms of the log density that have a variable in them, in double precision.
    shape: CompiledExpr,
    draw: Draw,
}

impl<'a> Observer<'a> {
    pub fn new(density: &'a Density, names: &'a [String], draw: Draw) -> Self {
        let variables = &density.variables;
        let varies = |term: &Expr| variables.iter().any(|own| term.mentions(&own.name));
        let [shape, _] = split(&log_size(&density.formula), varies);

        Self {
            density,
            names,
            shape: shape.compile(names).unwrap(),
            draw,
        }
    }

    /// Points near the mode and in the tails, and for ordinary parameters at and beyond the ends of the support.
    pub fn points(&mut self, parameters: &Point) -> Vec<Point> {
        let count = self.density.variables.len();
        let mut base = [&vec![0.0; count][..], &parameters.values].concat();
        for index in 0..count {
            let size = ordinary_size(&mut self.draw);
            base[index] = self.spread(index, &base, size);
        }

        let bulks: Vec<Bulk> = (0..count).map(|own| self.climb(own, &mut base)).collect();
        let index = self.draw.pick(&(0..count).collect::<Vec<_>>());
        let Bulk { centre, width } = bulks[index];

        let near = centre + width * self.draw.uniform(-2.0..2.0);
        let tail = centre + width * self.draw.sign() * self.draw.magnitude(0.5..3.0);
        let size = wide_size(&mut self.draw);
        let anywhere = self.spread(index, &base, size);
        let size = ordinary_size(&mut self.draw);
        let mut choices = vec![
            (self.spread(index, &base, size), Region::Ordinary),
            (self.held(index, &base, near), Region::Ordinary),
            (self.held(index, &base, tail), Region::Wide),
            (anywhere, Region::Wide),
        ];
        if parameters.region == Region::Ordinary {
            let size = far_size(&mut self.draw);
            choices.push((self.spread(index, &base, size), Region::Far));
            choices.extend(self.edges(index, &base));
        }

        let point = |(value, region): (f64, Region)| Point {
            values: with(&base, index, value),
            region: region.max(parameters.region).max(region_of(value)),
        };
        let points = choices.into_iter().map(point);
        points
            .filter(|point| !point.values.iter().any(|value| value.is_infinite()))
            .collect()
    }

    fn interval(&self, index: usize, values: &[f64]) -> [f64; 2] {
        self.density.variables[index].interval(&named(self.names, values))
    }

    fn rounded(&self, index: usize, value: f64) -> f64 {
        if self.density.variables[index].is_discrete {
            value.round()
        } else {
            value
        }
    }

    /// A value that is `size` from an end, or from zero.
    fn spread(&mut self, index: usize, values: &[f64], size: f64) -> f64 {
        let interval = self.interval(index, values);
        let sides = at_distance(interval, size);
        let value = self.draw.pick(&sides);
        self.rounded(index, value)
    }

    /// `value`, or if it is beyond an end then one that is that much nearer to the end than the present one.
    fn held(&self, index: usize, values: &[f64], value: f64) -> f64 {
        let [low, high] = self.interval(index, values);
        let end = value.max(low).min(high);
        let room = values[index] - end;
        let share = room / (values[index] - value);
        let inside = end + room * share / 2.0;
        self.rounded(index, if end == value { value } else { inside })
    }

    /// The ends of a variable's range, and values that are not in it.
    fn edges(&self, index: usize, values: &[f64]) -> Vec<(f64, Region)> {
        let mut edges = vec![(f64::NAN, Region::Far)];
        for (end, outward) in self.interval(index, values).into_iter().zip([-1.0, 1.0]) {
            // No double is at an end such as π, so the nearest may be on either side.
            let is_exact = end.fract() == 0.0;
            edges.push((
                end,
                if is_exact {
                    Region::Removable
                } else {
                    Region::Far
                },
            ));
            edges.push((end + outward, Region::Ordinary));
        }
        if self.density.variables[index].is_discrete {
            edges.push((values[index] + 0.5, Region::Ordinary));
        }
        edges
    }

    /// Moves one variable of `values` to the mode of its logarithm or logit, by a pattern search.
    fn climb(&self, index: usize, values: &mut [f64]) -> Bulk {
        let [low, high] = self.interval(index, values);
        let slack = f64::from(self.density.variables[index].is_discrete);
        let room = |value: f64| (value - low).min(high - value) + slack;
        let height = |value: f64| {
            let value = self.rounded(index, value);
            let log_room = Some(room(value).ln()).filter(|own| *own != f64::INFINITY);
            let shape = self.shape.eval(&with(values, index, value));
            // `max` drops a NaN.
            (shape.unwrap_or(f64::NAN) + log_room.unwrap_or(0.0)).max(f64::NEG_INFINITY)
        };

        let sizes = (-START_DECADES..=START_DECADES).map(|power| 10f64.powi(power));
        let starts = sizes.flat_map(|size| at_distance([low, high], size));
        let mut centre = values[index];
        let mut best = height(centre);
        for start in starts.chain(values.iter().copied()) {
            let there = height(start);
            if there > best {
                (centre, best) = (start, there);
            }
        }

        let mut width = room(centre).min(centre.abs().max(1.0));
        for _ in 0..SEARCH_STEPS {
            let [below, above] = [centre - width, centre + width].map(height);
            if below.max(above) > best {
                centre += if above > below { width } else { -width };
                best = below.max(above);
            } else if below.max(above) < best - FALL {
                width /= 2.0;
            } else {
                break;
            }
        }

        values[index] = self.rounded(index, centre);
        Bulk {
            centre: values[index],
            width: width.max(slack),
        }
    }
}

/// The region of a variable by its size alone. The search for a mode can go astray where the density cancels.
fn region_of(value: f64) -> Region {
    let decades = if value == 0.0 {
        0.0
    } else {
        value.abs().log10().abs()
    };
    if decades <= DECADES {
        Region::Ordinary
    } else if decades <= FAR_DECADES {
        Region::Wide
    } else {
        Region::Far
    }
}

/// The values that are `size` from an end of the interval, or have those odds in it, or on the line are `size` from zero.
fn at_distance([low, high]: [f64; 2], size: f64) -> Vec<f64> {
    match (low.is_finite(), high.is_finite()) {
        (true, true) => vec![low + (high - low) * (size / (1.0 + size))],
        (true, false) => vec![low + size],
        (false, true) => vec![high - size],
        (false, false) => vec![-size, size],
    }
}
