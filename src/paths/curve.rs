//! Chains of polynomial elements, and the finished paths that are made of them.

use nalgebra::DVector;

use super::chart::Chart;
use super::element::Element;
use super::span::Span;
use crate::numeric::chebyshev::RULE;

/// A curve in a chart, over 0 ≤ t ≤ 1.
#[derive(Clone, Debug)]
pub(super) struct Curve {
    /// In order, and at least one.
    pub elements: Vec<Element>,
}

impl Curve {
    pub(super) fn new(elements: Vec<Element>) -> Self {
        Self { elements }
    }

    /// The straight line from the origin to `end`, in two elements that are not yet measured.
    pub(super) fn line(end: &DVector<f64>) -> Self {
        Self::new(Element::through(Span::WHOLE, |t| end * t).halves())
    }

    /// The element that holds `t`, and its local time there.
    fn locate(&self, t: f64) -> (&Element, f64) {
        let started = self
            .elements
            .partition_point(|element| element.span.start <= t);
        let element = &self.elements[started.saturating_sub(1)];
        let local = (t - element.span.start) / element.span.width;
        (element, local.clamp(0.0, 1.0))
    }

    pub(super) fn place(&self, t: f64) -> DVector<f64> {
        let (element, local) = self.locate(t);
        element.place(local)
    }

    pub(super) fn end(&self) -> DVector<f64> {
        self.elements[self.elements.len() - 1].place(1.0)
    }

    pub(super) fn velocity(&self, t: f64) -> DVector<f64> {
        let (element, local) = self.locate(t);
        RULE.interpolate(&element.tangents(), local) / element.span.width
    }

    pub(super) fn speed(&self, t: f64) -> f64 {
        let (element, local) = self.locate(t);
        RULE.interpolate(&element.speeds, local)[0] / element.span.width
    }

    pub(super) fn length(&self) -> f64 {
        self.elements.iter().map(Element::length).sum()
    }

    /// The t at which a `share` of the length has been covered.
    fn time_at(&self, share: f64) -> f64 {
        let length = self.length();
        if share <= 0.0 || share >= 1.0 || length == 0.0 {
            return share.clamp(0.0, 1.0);
        }

        let mut left = share * length;
        for element in &self.elements {
            if left < element.length() {
                return element.span.at(element.time_at(left));
            }
            left -= element.length();
        }
        1.0
    }
}

/// What a path's affine parameter is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Parametrisation {
    /// Its curve's own time.
    Time,
    /// The share of its curve's length.
    ArcLength,
}

/// A geodesic, over 0 ≤ t ≤ 1 in its affine parameter.
#[derive(Clone, Debug)]
pub(super) struct Path {
    pub chart: Chart,
    pub curve: Curve,
    pub parametrisation: Parametrisation,
    /// Whether a geodesic was found on every route that was offered.
    pub is_exhaustive: bool,
}

impl Path {
    /// The path along the only route, whose affine parameter is the curve's time.
    pub(super) fn new(chart: &Chart, curve: Curve) -> Self {
        Self {
            chart: chart.clone(),
            curve,
            parametrisation: Parametrisation::Time,
            is_exhaustive: true,
        }
    }

    fn curve_time(&self, t: f64) -> f64 {
        match self.parametrisation {
            Parametrisation::Time => t,
            Parametrisation::ArcLength => self.curve.time_at(t),
        }
    }

    /// The parameters, with periodic ones running on past their ends.
    pub(super) fn point(&self, t: f64) -> Vec<f64> {
        self.chart.point(&self.curve.place(self.curve_time(t)))
    }

    /// The velocity of the parameters.
    pub(super) fn velocity(&self, t: f64) -> DVector<f64> {
        let time = self.curve_time(t);
        let rate = match self.parametrisation {
            Parametrisation::Time => 1.0,
            Parametrisation::ArcLength => self.length() / self.curve.speed(time),
        };
        let in_chart = self.curve.velocity(time) * rate;
        self.chart.to_parameters(&self.curve.place(time), &in_chart)
    }

    pub(super) fn length(&self) -> f64 {
        self.curve.length()
    }

    /// The t at which a `share` of the length has been covered.
    pub(super) fn time_at(&self, share: f64) -> f64 {
        match self.parametrisation {
            Parametrisation::Time => self.curve.time_at(share),
            Parametrisation::ArcLength => share.clamp(0.0, 1.0),
        }
    }
}
