//! Finds the poles at which the metric is smooth, by sampling it on the way to each end of a range.

use std::f64::consts::TAU;

use super::axis::Side;
use super::chart::Chart;
use super::pole::{Gap, Pole};
use super::space::Space;

/// An end is examined from these two distances, as shares of the origin's or of 1.
const FARTHER: f64 = 1e-2;
const NEARER: f64 = 1e-3;
/// How far the power by which the circle shrinks may be from a pole's.
const POWER_SLACK: f64 = 0.05;
/// The metric must be the same this near the pole, from each of these angles.
const TIP: f64 = 1e-8;
const DIRECTIONS: [f64; 3] = [0.0, 1.1, -2.6];

impl Space<'_> {
    /// A chart for each smooth pole of the periodic axes that are wanted.
    pub(super) fn polar_charts(&self, is_wanted_angle: impl Fn(usize) -> bool) -> Vec<Chart> {
        let n = self.chart.dimension();
        let mut charts = Vec::new();
        for (angle, axis) in self.chart.axes.iter().enumerate() {
            if axis.period().is_none() || !is_wanted_angle(angle) {
                continue;
            }
            for radius in 0..n {
                for side in Side::BOTH {
                    charts.extend(self.polar_chart(radius, angle, side));
                }
            }
        }
        charts
    }

    /// The chart about one end of the axis `radius`, if the circle of `angle` shrinks to a smooth pole there.
    fn polar_chart(&self, radius: usize, angle: usize, side: Side) -> Option<Chart> {
        let mut chart = self.chart.clone();
        chart.axes[radius] = chart.axes[radius].towards(side);
        let log_gap = chart.axes[radius].gap(side)?.ln().max(0.0);

        let n = chart.dimension();
        let mut places = vec![0.0; 2 * n];
        for (place, share) in places.chunks_mut(n).zip([FARTHER, NEARER]) {
            place[radius] = side.sign() * (log_gap - share.ln());
        }
        let samples = self.roughened().on(&chart).sample(&places, &[]).ok()?;

        // In stretched coordinates, lengths along the radius and round the circle shrink by the same power.
        let shrinks_as = |gap: Gap, axis: usize| {
            let ratio = samples.scale_factor(0, axis) / samples.scale_factor(1, axis);
            (ratio.log(FARTHER / NEARER) - gap.power()).abs() < POWER_SLACK
        };
        let gap = [Gap::Radius, Gap::Area]
            .into_iter()
            .find(|gap| shrinks_as(*gap, radius) && shrinks_as(*gap, angle))?;
        let pole = Pole {
            radius,
            angle,
            side,
            gap,
            radian: chart.axes[angle].period()? / TAU,
        };
        chart.pole = Some(pole.clone());

        // The tip of a cone looks the same so far, but there the metric depends on the direction of approach.
        let radius_scale = (-gap.power() * log_gap).exp();
        let around = |distance: f64| places_around(&pole, n, TIP * distance * radius_scale);
        self.on(&chart).is_continuous(around).ok()?.then_some(chart)
    }
}

/// Places in a pole's plane, one after another, that lie on a circle of this `radius` about it.
fn places_around(pole: &Pole, dimension: usize, radius: f64) -> Vec<f64> {
    let mut places = vec![0.0; DIRECTIONS.len() * dimension];
    for (place, direction) in places.chunks_mut(dimension).zip(DIRECTIONS) {
        place[pole.radius] = radius * direction.cos() - 1.0;
        place[pole.angle] = radius * direction.sin();
    }
    places
}
