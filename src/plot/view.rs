//! The part of a model that a picture shows.

use super::figure::{Axis, Figure, Place};
use super::range::Range;
use super::text;
use crate::budget::{self, Stage, Task};
use crate::data::Design;
use crate::definition::{Domain, Point};
use crate::engine::{Engine, Engines, Method, Request};
use crate::error::{Error, Result, unknown};
use crate::expr::Expr;
use crate::geometry::{Part, Quantity, Query, Tensor};
use crate::numeric::Random;

/// The relative error of a plotted value, which no eye can see.
const TOLERANCE: f64 = 1e-4;
/// Where the middle of the ranges breaks a constraint, a point is drawn with this seed and this spread about it.
const SEED: u64 = 1;
const SPREAD: f64 = 0.3;
/// A half-line is drawn between these multiples of the anchor's distance from its end.
const HALF_LINE: [f64; 2] = [0.25, 2.0];
/// That distance, if there is no anchor.
const USUAL_DISTANCE: f64 = 2.0;
/// A whole line is drawn this far to each side.
const LINE_REACH: f64 = 3.0;

/// The choices that all kinds of picture share.
#[derive(Clone, Debug)]
pub(crate) struct View {
    pub engines: Engines,
    title: String,
    /// The parameter along the x axis.
    pub(super) first: usize,
    /// That along the y axis, if there are two.
    pub(super) second: Option<usize>,
    /// For each parameter, the range that the user chose.
    pub(super) ranges: Vec<Option<Range>>,
    /// The parameters and then the constants. The others are held there, and ranges are chosen about it.
    pub anchor: Option<Vec<f64>>,
    pub alpha: Expr,
    pub design: Option<Design>,
}

fn foreign_point() -> Error {
    Error::input("a point of the plot belongs to another model")
}

impl View {
    /// The first two parameters, at α = 0.
    pub(crate) fn new(engines: &Engines, title: String) -> Self {
        let n = engines.domain().dimension;
        Self {
            engines: engines.clone(),
            title,
            first: 0,
            second: (n > 1).then_some(1),
            ranges: vec![None; n],
            anchor: None,
            alpha: 0.into(),
            design: None,
        }
    }

    pub(super) fn domain(&self) -> &Domain {
        self.engines.domain()
    }

    /// The index of a parameter, by its name or its Greek letter.
    fn parameter(&self, name: &str) -> Result<usize> {
        let parameters = self.domain().parameters();
        let names: Vec<&str> = parameters.iter().map(|name| &**name).collect();
        names
            .iter()
            .position(|known| *known == name || text::symbol(known) == name)
            .ok_or_else(|| unknown("parameter", name, &names))
    }

    pub(crate) fn set_axes(&mut self, names: &[impl AsRef<str>]) -> Result<()> {
        let parameters = names.iter().map(|name| self.parameter(name.as_ref()));
        let parameters = parameters.collect::<Result<Vec<_>>>()?;
        match parameters[..] {
            [_] => {}
            [first, second] if first != second => {}
            _ => return Err(Error::input("a plot has one axis, or two different ones")),
        }

        self.first = parameters[0];
        self.second = parameters.get(1).copied();
        Ok(())
    }

    pub(crate) fn set_range(&mut self, name: &str, low: f64, high: f64) -> Result<()> {
        let parameter = self.parameter(name)?;
        if low < high {
            self.ranges[parameter] = Some(Range::new(low, high));
            return Ok(());
        }
        Err(Error::input(format!(
            "the range of `{name}` must run upwards"
        )))
    }

    /// Refuses a request whose model has other numbers of parameters and constants.
    pub(super) fn check_model(&self, request: &Request) -> Result<()> {
        if request.engines.domain().dimension != self.domain().dimension {
            return Err(foreign_point());
        }
        self.check_length(&request.point.values)
    }

    fn check_length(&self, point: &[f64]) -> Result<()> {
        if point.len() != self.domain().symbols.len() {
            return Err(foreign_point());
        }
        Ok(())
    }

    /// The point at which the symbols without an axis are held: the anchor, or else a central one.
    pub(super) fn base(&self) -> Result<Vec<f64>> {
        if let Some(anchor) = &self.anchor {
            self.check_length(anchor)?;
            return Ok(anchor.clone());
        }

        let domain = self.domain();
        let stretches = domain.stretches();
        let middle: Vec<f64> = stretches.iter().map(|stretch| stretch.value(0.0)).collect();
        let middle = Point::new(middle);
        if domain.is_interior(&middle) {
            return Ok(middle.values);
        }
        Ok(domain.sample(&mut Random::new(SEED), SPREAD)?.values)
    }

    /// Whether a parameter is a term of a sum that is compared with 1, as a probability is.
    fn is_share_of_one(&self, parameter: usize) -> bool {
        let domain = self.domain();
        let symbol = Expr::symbol(&domain.symbols[parameter].name);
        let mut constraints = domain.inequalities[domain.range_count..].iter();
        constraints.any(|sum| sum.right.is_one() && sum.left.terms().contains(&symbol))
    }

    fn default_range(&self, parameter: usize) -> Range {
        let anchor = self.anchor.as_ref().map(|anchor| anchor[parameter]);
        let beyond = |end: f64, usual_offset: f64| {
            let offset = anchor.map_or(usual_offset, |anchor| anchor - end);
            HALF_LINE.map(|multiple| end + multiple * offset)
        };

        let [low, high] = self.domain().symbols[parameter].interval();
        if (high - low).is_finite() {
            Range::new(low, high)
        } else if low == 0.0 && self.is_share_of_one(parameter) {
            Range::UNIT
        } else if low.is_finite() {
            let [near, far] = beyond(low, USUAL_DISTANCE);
            Range::new(near, far)
        } else if high.is_finite() {
            Range::around(beyond(high, -USUAL_DISTANCE), 0.0)
        } else {
            let centre = anchor.unwrap_or(0.0);
            Range::new(centre - LINE_REACH, centre + LINE_REACH)
        }
    }

    fn label(&self, symbol: usize) -> String {
        text::symbol(&self.domain().symbols[symbol].name)
    }

    fn axis(&self, parameter: usize) -> Axis {
        let range = self.ranges[parameter].unwrap_or_else(|| self.default_range(parameter));
        Axis::new(self.label(parameter), range)
    }

    /// An empty figure with this view's axes. With one parameter, the y axis is left to the caller.
    pub(super) fn figure(&self, subtitle: impl Into<String>) -> Result<Figure> {
        if let Some(anchor) = &self.anchor {
            self.check_length(anchor)?;
        }
        Ok(Figure {
            title: self.title.clone(),
            subtitle: subtitle.into(),
            x: self.axis(self.first),
            y: match self.second {
                Some(second) => self.axis(second),
                None => Axis::new("", Range::UNIT),
            },
            heat_map: None,
            lines: Vec::new(),
            dots: Vec::new(),
        })
    }

    /// A subtitle that says `what` is shown, and where the symbols without an axis are held.
    pub(super) fn caption(&self, what: &str, base: &[f64]) -> String {
        let mut held = Vec::new();
        for (symbol, value) in base.iter().enumerate() {
            if symbol != self.first && Some(symbol) != self.second {
                let value = text::number(*value, text::DIGITS);
                held.push(format!("{} = {value}", self.label(symbol)));
            }
        }

        if held.is_empty() {
            what.into()
        } else {
            format!("{what}, at {}", held.join(", "))
        }
    }

    /// `base`, with the parameters that have axes moved to `place`.
    fn point(&self, base: &[f64], place: Place) -> Point {
        let mut values = base.to_vec();
        values[self.first] = place.x;
        if let Some(second) = self.second {
            values[second] = place.y;
        }
        Point::new(values)
    }

    /// A quantity at each of `places`, or `None` where there is none. If there is none anywhere, that is an error.
    pub(super) fn evaluate(
        &self,
        engine: &Engine,
        quantity: Quantity,
        base: &[f64],
        places: &[Place],
    ) -> Result<Vec<Option<Tensor<f64>>>> {
        let parts = [Part::Quantity(quantity)];
        let task = Task::begin(Stage::Evaluating, places.len() as u64);

        let mut tensors = Vec::with_capacity(places.len());
        for place in places {
            budget::check()?;
            let point = self.point(base, *place);
            let query = Query {
                alpha: &self.alpha,
                design: self.design.as_ref(),
                is_rough: true,
                tolerance: TOLERANCE,
                ..Query::new(&parts, &point)
            };
            let values = engine.values(&query, Method::Auto);
            tensors.push(values.map(|mut values| values.tensors.swap_remove(0)));
            task.advance(1);
        }

        if tensors.iter().all(Result::is_err) {
            tensors.swap_remove(places.len() / 2)?;
        }
        Ok(tensors.into_iter().map(Result::ok).collect())
    }
}
