//! Chains of polynomial elements, and the finished paths that are made of them.

use nalgebra::DVector;

use super::chart::Chart;
use super::element::Element;
use crate::numeric::chebyshev::RULE;

/// A curve in a chart, over 0 ≤ t ≤ 1.
#[derive(Clone, Debug)]
pub(super) struct Curve(pub(super) Vec<Element>);

impl Curve {
    /// The element that holds `t`, and how far through it that is.
    fn element(&self, t: f64) -> (&Element, f64) {
        let element = &self.0[self.0.partition_point(|element| element.start <= t).max(1) - 1];
        (
            element,
            ((t - element.start) / element.width).clamp(0.0, 1.0),
        )
    }

    pub(super) fn place(&self, t: f64) -> DVector<f64> {
        let (element, local) = self.element(t);
        element.place(local)
    }

    pub(super) fn end(&self) -> DVector<f64> {
        self.0[self.0.len() - 1].place(1.0)
    }

    pub(super) fn velocity(&self, t: f64) -> DVector<f64> {
        let (element, local) = self.element(t);
        RULE.interpolate(&element.tangents(), local) / element.width
    }

    pub(super) fn speed(&self, t: f64) -> f64 {
        let (element, local) = self.element(t);
        RULE.interpolate(&element.speeds, local)[0] / element.width
    }

    pub(super) fn length(&self) -> f64 {
        self.0.iter().map(Element::length).sum()
    }

    /// The t at which a `share` of the length has been covered.
    pub(super) fn time_at(&self, share: f64) -> f64 {
        let length = self.length();
        if share <= 0.0 || share >= 1.0 || length == 0.0 {
            return share.clamp(0.0, 1.0);
        }

        let mut left = share * length;
        for element in &self.0 {
            if left < element.length() {
                return element.start + element.width * element.time_at(left);
            }
            left -= element.length();
        }
        1.0
    }
}

/// How a path's affine parameter runs along its curve.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Pace {
    /// It is the curve's own.
    Own,
    /// It is the share of the length.
    ByLength,
}

/// A geodesic, over 0 ≤ t ≤ 1 in its affine parameter.
#[derive(Clone, Debug)]
pub(crate) struct Path {
    pub chart: Chart,
    pub(super) curve: Curve,
    pub(super) pace: Pace,
    /// Whether a geodesic was found on every route that was offered.
    pub is_exhaustive: bool,
}

impl Path {
    fn curve_time(&self, t: f64) -> f64 {
        if self.pace == Pace::ByLength {
            self.curve.time_at(t)
        } else {
            t
        }
    }

    /// The parameters, with periodic ones running on past their ends.
    pub(crate) fn point(&self, t: f64) -> Vec<f64> {
        self.chart.point(&self.curve.place(self.curve_time(t)))
    }

    pub(crate) fn velocity(&self, t: f64) -> DVector<f64> {
        let time = self.curve_time(t);
        let rate = if self.pace == Pace::ByLength {
            self.length() / self.curve.speed(time)
        } else {
            1.0
        };
        self.chart
            .to_parameters(&self.curve.place(time), &(self.curve.velocity(time) * rate))
    }

    pub(crate) fn length(&self) -> f64 {
        self.curve.length()
    }

    /// The t at which a `share` of the length has been covered.
    pub(crate) fn time_at(&self, share: f64) -> f64 {
        if self.pace == Pace::ByLength {
            share.clamp(0.0, 1.0)
        } else {
            self.curve.time_at(share)
        }
    }
}
