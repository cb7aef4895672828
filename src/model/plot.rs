//! Pictures of a model in one or two of its parameters.

use super::Model;
use super::at::At;
use crate::definition::Point;
use crate::engine::{Engine, Method};
use crate::error::{Error, Result, unknown};
use crate::expr::printer::{decimal, rounded};
use crate::expr::{Expr, greek};
use crate::geometry::{Part, Quantity, Query, Tensor};
use crate::integrate::numeric::normaliser::Normaliser;
use crate::numeric::Random;
use crate::plot::figure::{Figure, Ink, Line, Map, extent};
use crate::real::{Ball, Real};
use crate::simplify::logspace::Scaled;
use crate::tape::Tape;

const ELLIPSES: [usize; 2] = [11, 8];
const CELLS: [usize; 2] = [48, 36];
const SAMPLES: usize = 160;
const DENSITIES: usize = 7;

/// A picture that is being set up. Each way to finish it gives SVG text.
#[derive(Clone, Debug)]
#[must_use]
pub struct Plot {
    model: Model,
    axes: Vec<usize>,
    ranges: Vec<Option<[f64; 2]>>,
    anchor: Option<Vec<f64>>,
    alpha: Expr,
    design: Option<crate::data::Design>,
}

fn shown(name: &str) -> String {
    greek::lettered(name).unwrap_or_else(|| name.into())
}

fn short(value: f64) -> String {
    decimal(rounded(value, 4)).replace('-', "−")
}

fn spaced([low, high]: [f64; 2], count: usize) -> impl Iterator<Item = f64> + Clone {
    (0..count).map(move |index| low + (high - low) * (index as f64 + 0.5) / count as f64)
}

fn steps(count: usize) -> impl Iterator<Item = f64> {
    (0..=count).map(move |index| index as f64 / count as f64)
}

impl Model {
    /// Sets up a picture of the first two parameters.
    pub fn plot(&self) -> Plot {
        let n = self.domain().dimension;
        Plot {
            model: self.clone(),
            axes: (0..n.min(2)).collect(),
            ranges: vec![None; n],
            anchor: None,
            alpha: 0.into(),
            design: None,
        }
    }
}

impl Plot {
    fn axis(&self, name: &str) -> Result<usize> {
        let names = self.model.parameters();
        names
            .iter()
            .position(|other| other == name || shown(other) == name)
            .ok_or_else(|| {
                unknown(
                    "parameter",
                    name,
                    &names.iter().map(String::as_str).collect::<Vec<_>>(),
                )
            })
    }

    /// Chooses the one or two parameters to draw.
    pub fn axes(self, names: &[impl AsRef<str>]) -> Result<Self> {
        match names
            .iter()
            .map(|name| self.axis(name.as_ref()))
            .collect::<Result<Vec<_>>>()?
        {
            axes if axes.len() == 1 || (axes.len() == 2 && axes[0] != axes[1]) => {
                Ok(Self { axes, ..self })
            }
            _ => Err(Error::input("a plot has one axis, or two different ones")),
        }
    }

    /// Sets the range over which a parameter is drawn.
    pub fn range(mut self, name: &str, low: f64, high: f64) -> Result<Self> {
        let axis = self.axis(name)?;
        self.ranges[axis] = Some([low, high]);
        if low < high {
            Ok(self)
        } else {
            Err(Error::input(format!(
                "the range of `{name}` must run upwards"
            )))
        }
    }

    /// Gives the values at which the other parameters and the constants are held, and about which ranges are chosen.
    pub fn at(self, point: &At) -> Self {
        Self {
            anchor: Some(point.point().into()),
            ..self
        }
    }

    /// Chooses the α of the curvature.
    pub fn alpha(self, alpha: impl ToString) -> Result<Self> {
        Ok(Self {
            alpha: self.model.engines().read_alpha(&alpha.to_string(), false)?,
            ..self
        })
    }

    /// Gives the covariates. Tensors are means over the rows.
    pub fn data(self, data: &crate::Data) -> Result<Self> {
        Ok(Self {
            design: Some(data.design(&self.model.domain().covariates)?),
            ..self
        })
    }

    fn base(&self) -> Result<Vec<f64>> {
        if let Some(anchor) = &self.anchor {
            return Ok(anchor.clone());
        }
        let domain = self.model.domain();
        let middle = Point::new(
            domain
                .stretches()
                .iter()
                .map(|stretch| stretch.value(0.0))
                .collect::<Vec<_>>(),
        );
        if domain.check(&middle).is_ok_and(|is_interior| is_interior) {
            Ok(middle.values)
        } else {
            Ok(domain.sample(&mut Random::new(1), 0.3)?.values)
        }
    }

    fn default_range(&self, axis: usize) -> [f64; 2] {
        let (domain, centre) = (
            self.model.domain(),
            self.anchor.as_ref().map(|anchor| anchor[axis]),
        );
        let is_shared = domain.inequalities[domain.ranges..].iter().any(|own| {
            own.right.is_one()
                && own
                    .left
                    .terms()
                    .contains(&Expr::symbol(&domain.symbols[axis].name))
        });
        let beyond = |end: f64, side: f64| {
            [0.25, 2.0].map(|share| end + share * centre.map_or(2.0 * side, |centre| centre - end))
        };
        match domain.symbols[axis].interval() {
            [low, high] if (high - low).is_finite() => [low, high],
            [0.0, _] if is_shared => [0.0, 1.0],
            [low, _] if low.is_finite() => beyond(low, 1.0),
            [_, high] if high.is_finite() => extent(beyond(high, -1.0), 0.0),
            _ => [-3.0, 3.0].map(|offset| centre.unwrap_or(0.0) + offset),
        }
    }

    fn figure(&self, what: &str, base: &[f64]) -> Figure {
        let symbols = &self.model.domain().symbols;
        let held = (0..base.len())
            .filter(|axis| !self.axes.contains(axis))
            .map(|axis| format!("{} = {}", shown(&symbols[axis].name), short(base[axis])));
        let held = held.collect::<Vec<_>>().join(", ");
        Figure {
            title: self.model.file().name.clone().unwrap_or_default(),
            subtitle: if held.is_empty() {
                what.into()
            } else {
                format!("{what}, at {held}")
            },
            labels: [0, 1].map(|side| {
                self.axes
                    .get(side)
                    .map_or(String::new(), |axis| shown(&symbols[*axis].name))
            }),
            ranges: [0, 1].map(|side| {
                self.axes.get(side).map_or([0.0, 1.0], |axis| {
                    self.ranges[*axis].unwrap_or_else(|| self.default_range(*axis))
                })
            }),
            ..Figure::default()
        }
    }

    /// A quantity at each of `places`, or `None` where there is none. If there is none anywhere, that is an error.
    fn values(
        &self,
        engine: &Engine,
        quantity: Quantity,
        base: &[f64],
        places: &[[f64; 2]],
    ) -> Result<Vec<Option<Tensor<f64>>>> {
        let (parts, alpha, design) = ([Part::Is(quantity)], &self.alpha, self.design.as_ref());
        let at = |place: &[f64; 2]| {
            let point = Point::new(
                (0..base.len())
                    .map(|axis| {
                        self.axes
                            .iter()
                            .position(|own| *own == axis)
                            .map_or(base[axis], |side| place[side])
                    })
                    .collect::<Vec<_>>(),
            );
            engine
                .values(
                    &Query {
                        alpha,
                        design,
                        is_rough: true,
                        tolerance: 1e-4,
                        ..Query::new(&parts, &point)
                    },
                    Method::Auto,
                )
                .map(|mut values| values.tensors.swap_remove(0))
        };
        let middle = at(&places[places.len() / 2]);
        let values: Vec<_> = places.iter().map(|place| at(place).ok()).collect();
        if values.iter().any(Option::is_some) {
            Ok(values)
        } else {
            middle.map(|_| values)
        }
    }

    fn grid(figure: &Figure, [columns, rows]: [usize; 2]) -> Vec<[f64; 2]> {
        spaced(figure.ranges[1], rows)
            .flat_map(|y| spaced(figure.ranges[0], columns).map(move |x| [x, y]))
            .collect()
    }

    /// A number as a curve over one axis, or as colours over two.
    fn field(
        &self,
        engine: &Engine,
        quantity: Quantity,
        what: &str,
        label: &str,
        read: impl Fn(&Tensor<f64>) -> f64,
    ) -> Result<String> {
        let base = self.base()?;
        let mut figure = self.figure(what, &base);
        let places = Self::grid(
            &figure,
            if self.axes.len() == 1 {
                [SAMPLES, 1]
            } else {
                CELLS
            },
        );
        let values: Vec<f64> = self
            .values(engine, quantity, &base, &places)?
            .iter()
            .map(|value| value.as_ref().map_or(f64::NAN, &read))
            .collect();
        let finite = || values.iter().copied().filter(|value| value.is_finite());
        if let Some(first) = finite().next().filter(|first| {
            finite().all(|value| (value - first).abs() <= 1e-6 * first.abs().max(1e-3))
        }) {
            figure.subtitle += &format!(": {} throughout", short(first));
        }
        if self.axes.len() == 1 {
            let [low, high] = extent(finite().chain([0.0]), 0.05);
            (figure.ranges[1], figure.labels[1]) = (
                [
                    if finite().all(|value| value > 0.0) {
                        0.0
                    } else {
                        low
                    },
                    high,
                ],
                label.into(),
            );
            figure.lines.push(Line {
                points: places.iter().map(|place| place[0]).zip(values).collect(),
                ink: Ink::Pen(0),
                label: None,
            });
        } else {
            figure.map = Some(Map {
                columns: CELLS[0],
                values: values.into_iter().map(|value| rounded(value, 6)).collect(),
                label: label.into(),
            });
        }
        figure.svg()
    }

    /// Adds circles of one radius in the metric, and returns that radius.
    fn add_ellipses(&self, figure: &mut Figure, base: &[f64], ink: Ink) -> Result<f64> {
        let (places, axes) = (Self::grid(figure, ELLIPSES), &self.axes);
        let frame = |metric: Tensor<f64>| {
            metric
                .matrix()
                .select_rows(axes)
                .select_columns(axes)
                .cholesky()?
                .l()
                .transpose()
                .try_inverse()
        };
        let frames = self
            .values(self.model.engine(), Quantity::Metric, base, &places)?
            .into_iter()
            .map(|metric| frame(metric?));
        let frames: Vec<_> = places
            .iter()
            .zip(frames)
            .filter_map(|(place, frame)| Some((place, frame?)))
            .collect();
        let cell = [0, 1]
            .map(|side| (figure.ranges[side][1] - figure.ranges[side][0]) / ELLIPSES[side] as f64);
        let mut fitting: Vec<f64> = frames
            .iter()
            .map(|(_, frame)| {
                (0..2)
                    .map(|side| 0.46 * cell[side] / frame.row(side).norm())
                    .fold(f64::INFINITY, f64::min)
            })
            .collect();
        fitting.sort_by(f64::total_cmp);
        let radius = rounded(
            *fitting
                .get(fitting.len() / 12)
                .ok_or_else(|| Error::nonexistent("the metric is singular throughout the plot"))?,
            2,
        );
        for (place, frame) in frames {
            let rim = |turn: f64| {
                &frame
                    * nalgebra::Vector2::from(<[f64; 2]>::from(
                        (turn * std::f64::consts::TAU).sin_cos(),
                    ))
                    * radius
            };
            figure.lines.push(Line {
                points: steps(28)
                    .map(rim)
                    .map(|offset| (place[0] + offset[0], place[1] + offset[1]))
                    .collect(),
                ink,
                label: None,
            });
        }
        Ok(radius)
    }

    /// The metric: as ellipses that all have one radius in it, or on one axis as the length of a unit step.
    pub fn ellipses(&self) -> Result<String> {
        if let [axis] = self.axes[..] {
            return self.field(
                self.model.engine(),
                Quantity::Metric,
                "Length of a unit step",
                "√g",
                |metric| metric[[axis, axis]].sqrt(),
            );
        }
        let base = self.base()?;
        let mut figure = self.figure("", &base);
        let radius = self.add_ellipses(&mut figure, &base, Ink::Pen(0))?;
        Figure {
            subtitle: self
                .figure(
                    &format!("Circles of radius {} in the metric", short(radius)),
                    &base,
                )
                .subtitle,
            ..figure
        }
        .svg()
    }

    /// The scalar curvature.
    pub fn curvature(&self) -> Result<String> {
        let alpha = if self.alpha.is_zero() {
            String::new()
        } else {
            format!(" at α = {}", self.alpha)
        };
        self.field(
            self.model.engine(),
            Quantity::ScalarCurvature,
            &format!("Scalar curvature{alpha}"),
            "R",
            |scalar| scalar[[]],
        )
    }

    /// The Jeffreys prior, unnormalised.
    pub fn jeffreys(&self) -> Result<String> {
        let is_map = self.axes.len() == 2;
        let read = |volume: &Tensor<f64>| {
            if is_map {
                volume[[]].log10()
            } else {
                volume[[]]
            }
        };
        self.field(
            self.model.engines().prior_engine(),
            Quantity::Volume,
            "Jeffreys prior, unnormalised",
            if is_map {
                "log₁₀ √det g"
            } else {
                "√det g"
            },
            read,
        )
    }

    /// The geodesics between two points, one for each α. With more than two parameters they are projected.
    pub fn geodesics(&self, from: &At, to: &At, alphas: &[impl ToString]) -> Result<String> {
        let (n, mut figure) = (self.model.domain().dimension, self.figure("", &[]));
        let drawn = |t: f64, point: Vec<f64>| {
            if let [x, y] = self.axes[..] {
                (point[x], point[y])
            } else {
                (t, point[self.axes[0]])
            }
        };
        for (alpha, pen) in alphas.iter().map(ToString::to_string).zip(0..) {
            let start = from.clone().alpha(&alpha)?;
            let geodesic = start
                .geodesic(to)
                .map_err(|error| error.in_context(format_args!("at α = {alpha}")))?;
            let point = |share: f64| {
                if self.axes.len() == 2 {
                    geodesic.time_at_length(share)
                } else {
                    share
                }
            };
            let name = [(1, " (e)"), (0, " (Levi-Civita)"), (-1, " (m)")]
                .into_iter()
                .find(|named| start.request.alpha.as_integer() == Some(named.0))
                .map_or("", |named| named.1);
            let points: Vec<(f64, f64)> = steps(SAMPLES)
                .map(point)
                .map(|t| drawn(t, geodesic.unwrapped(t)))
                .collect();
            figure.dots.extend([points[0], points[SAMPLES]]);
            figure.lines.push(Line {
                points,
                ink: Ink::Pen(pen),
                label: Some(format!("α = {}{name}", alpha.replace('-', "−"))),
            });
        }
        let all = || figure.lines.iter().flat_map(|line| &line.points);
        let spans = [
            extent(all().map(|point| point.0), 0.15),
            extent(all().map(|point| point.1), 0.15),
        ];
        let range = |side: usize, axis: usize| {
            let [low, high] = self.model.domain().stretches()[axis].0;
            self.ranges[axis].unwrap_or([spans[side][0].max(low), spans[side][1].min(high)])
        };
        figure.subtitle = if n > self.axes.len() {
            "Geodesics, projected"
        } else {
            "Geodesics"
        }
        .into();
        match self.axes[..] {
            [x, y] => figure.ranges = [range(0, x), range(1, y)],
            _ => {
                (figure.ranges, figure.labels) = (
                    [[0.0, 1.0], range(1, self.axes[0])],
                    ["affine parameter t".into(), figure.labels[0].clone()],
                )
            }
        }
        let geodesics = std::mem::take(&mut figure.lines);
        if self.axes.len() == 2
            && n == 2
            && let Ok(radius) = self.add_ellipses(&mut figure, from.point(), Ink::Faint)
        {
            figure.subtitle += &format!(", over circles of radius {} in the metric", short(radius));
        }
        figure.lines.extend(geodesics);
        figure.svg()
    }

    /// The densities at equal steps along the geodesic of `from`'s α.
    pub fn densities(&self, from: &At, to: &At) -> Result<String> {
        let (domain, distribution) = (
            self.model.domain(),
            self.model.engines().distribution("a plot of densities")?.1,
        );
        let ([variable], true) = (
            distribution.variables.as_slice(),
            domain.covariates.is_empty(),
        ) else {
            return Err(Error::input(
                "densities are drawn for one variable, without covariates",
            ));
        };
        let (geodesic, names) = (
            from.geodesic(to)?,
            [domain.names(), distribution.names()].concat(),
        );
        let bounds = [0, 1].map(|side| {
            variable.bounds[side]
                .clone()
                .unwrap_or(Expr::from(2).pow(900) * (2 * side as i32 - 1))
        });
        let (tape, normaliser) = (
            Tape::compile(
                &[
                    Scaled::of(&distribution.density).log(),
                    bounds[0].clone(),
                    bounds[1].clone(),
                ],
                &names,
            ),
            distribution
                .normalize
                .then(|| Normaliser::new(domain, distribution, 0))
                .transpose()?,
        );
        let member = |t: f64| {
            let point: Vec<Ball> = geodesic
                .point(t)
                .iter()
                .chain(&from.point()[domain.dimension..])
                .map(|value| Ball::exact(*value))
                .collect();
            let (log_mass, tape) = (
                normaliser.as_ref().map_or(Ok(0.0), |normaliser| {
                    normaliser.eval(&point).map(|logs| logs[0].mid())
                })?,
                &tape,
            );
            let anchors: Vec<f64> = tape.eval(&point)[1..]
                .iter()
                .chain(&point)
                .map(Ball::mid)
                .chain([0.0])
                .filter(|anchor| anchor.abs() < 1e200)
                .collect();
            let density = move |x: f64| {
                let values: Vec<f64> = tape
                    .eval(&[&point[..], &[Ball::exact(x)]].concat())
                    .iter()
                    .map(Ball::mid)
                    .collect();
                if (values[1]..=values[2]).contains(&x) {
                    (values[0] - log_mass).exp()
                } else {
                    0.0
                }
            };
            Ok((t, bulk(&density, &anchors, variable.is_discrete), density))
        };
        let members = steps(DENSITIES - 1)
            .map(member)
            .collect::<Result<Vec<_>>>()?;
        let [low, high] = extent(members.iter().flat_map(|member| member.1), 0.0);
        let places: Vec<f64> = steps(3 * SAMPLES)
            .map(|share| low + share * (high - low))
            .map(|x| if variable.is_discrete { x.round() } else { x })
            .collect();
        let line = |t: f64, density: &dyn Fn(f64) -> f64| Line {
            points: places.iter().map(|x| (*x, density(*x))).collect(),
            ink: Ink::Shade(0.9 * t),
            label: (t % 0.5 == 0.0).then(|| format!("t = {t}")),
        };
        let lines: Vec<Line> = members
            .iter()
            .map(|member| line(member.0, &member.2))
            .collect();
        // A density that is infinite at an end must not flatten the rest.
        let skipped = if variable.is_discrete { 0 } else { 4 };
        let top = extent(
            lines
                .iter()
                .flat_map(|line| &line.points[skipped..line.points.len() - skipped])
                .map(|point| point.1)
                .chain([0.0]),
            0.08,
        )[1];
        let labels = [
            shown(&variable.name),
            if variable.is_discrete {
                "probability"
            } else {
                "density"
            }
            .into(),
        ];
        Figure {
            labels,
            ranges: [[low, high], [0.0, top]],
            lines,
            ..self.figure(
                &format!("Along the geodesic with α = {}", from.request.alpha),
                &[],
            )
        }
        .svg()
    }

    /// The trade-off between the exponents of the two errors, as the test's threshold moves.
    pub fn trade_off(&self, from: &At, to: &At, statistic: Option<&str>) -> Result<String> {
        let mut figure = self.figure("Error exponents as the threshold moves", &[]);
        for (pen, own) in [None].into_iter().chain(statistic.map(Some)).enumerate() {
            let test = from.test_against(to, own)?;
            let [low, high] = test.thresholds()?;
            let points = steps(40)
                .map(|share| {
                    test.at(low + share * (high - low))
                        .map(|exponents| (exponents.false_alarm, exponents.miss))
                })
                .collect::<Result<_>>()?;
            figure.lines.push(Line {
                points,
                ink: Ink::Pen(2 * pen),
                label: Some(own.map_or("likelihood ratio".into(), |text| {
                    text.replace(char::is_control, " ")
                })),
            });
        }
        let all = || figure.lines.iter().flat_map(|line| &line.points);
        let ranges = [
            extent(all().map(|point| point.0), 0.05),
            extent(all().map(|point| point.1), 0.05),
        ]
        .map(|range| [0.0, range[1]]);
        Figure {
            ranges,
            labels: ["false-alarm exponent", "miss exponent"].map(String::from),
            ..figure
        }
        .svg()
    }
}

/// The interval on which a density is worth drawing, searched at all scales about each of `anchors`.
fn bulk(density: &dyn Fn(f64) -> f64, anchors: &[f64], is_discrete: bool) -> [f64; 2] {
    let offsets = spaced([-14.0, 14.0], 280)
        .map(f64::exp)
        .flat_map(|offset| [-offset, offset]);
    let mut places: Vec<f64> = anchors
        .iter()
        .flat_map(|anchor| offsets.clone().map(move |offset| anchor + offset))
        .map(|x| if is_discrete { x.round() } else { x })
        .collect();
    places.sort_by(f64::total_cmp);
    places.dedup();
    let heights: Vec<f64> = places
        .iter()
        .map(|x| {
            Some(density(*x))
                .filter(|height| height.is_finite())
                .unwrap_or(0.0)
        })
        .collect();
    let masses = places
        .windows(2)
        .zip(&heights)
        .scan(0.0, |mass, (ends, height)| {
            let before = *mass;
            *mass += height * (ends[1] - ends[0]);
            Some(before)
        });
    let masses: Vec<f64> = masses.collect();
    let quantile = |share: f64| {
        places[masses
            .partition_point(|mass| *mass < share * masses[masses.len() - 1])
            .saturating_sub(usize::from(share < 0.5))]
    };
    // Heavy tails are cut at a few times the spread of the middle.
    let reach = 4.0 * (quantile(0.75) - quantile(0.25)) + f64::from(u8::from(is_discrete));
    [
        quantile(0.001).max(quantile(0.25) - reach),
        quantile(0.999).min(quantile(0.75) + reach),
    ]
}
