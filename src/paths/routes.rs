//! The routes between two points that no small change turns into one another: round periodic ranges, and over poles.

use nalgebra::DVector;

use super::chart::Chart;
use super::curve::Curve;
use super::space::Space;
use super::value::Value;
use crate::error::Result;

/// Of the ways round the periodic coordinates, at most this many are compared, and the straightest are followed.
const MAX_WINDINGS: usize = 400;
const MAX_FOLLOWED: usize = 8;
/// The numbers of turns that are tried. With many periodic coordinates, there is room only for single ones.
const TURNS: [f64; 6] = [1.0, -1.0, 2.0, -2.0, 3.0, -3.0];
const SINGLE_TURNS: [f64; 2] = [1.0, -1.0];
const MANY_PERIODS: usize = 4;

/// A chart, and the place of the far end in it.
pub(super) struct Route {
    pub chart: Chart,
    pub end: DVector<f64>,
}

impl Route {
    /// The place at time `t` on the straight line to the end.
    pub(super) fn line(&self, t: f64) -> DVector<f64> {
        &self.end * t
    }
}

/// How far to look round periodic ranges.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Windings {
    /// The short way round each.
    Nearest,
    /// Each way that may be the shortest in the metric.
    Several,
}

impl Space<'_> {
    /// The routes to the point `to`, the straightest first.
    pub(super) fn routes(&self, to: &[Value], windings: Windings) -> Result<Vec<Route>> {
        let end = self.chart.nearest_place(to)?;
        let ends = match windings {
            Windings::Nearest => vec![end.clone()],
            Windings::Several => self.straightest_windings(&end),
        };
        let in_own_chart = |end: DVector<f64>| Route {
            chart: self.chart.clone(),
            end,
        };
        let mut routes: Vec<Route> = ends.into_iter().map(in_own_chart).collect();

        // A line passes a pole only if it turns by more than a right angle round it.
        let turns_widely = |angle: usize| {
            let period = self.chart.axes[angle].period();
            period.is_some_and(|period| end[angle].abs() > period / 4.0)
        };
        for chart in self.polar_charts(turns_widely) {
            let end = chart.nearest_place(to)?;
            routes.push(Route { chart, end });
        }

        if routes.len() > 1 {
            routes.sort_by_cached_key(|route| self.on(&route.chart).length_rank(&route.end));
        }
        Ok(routes)
    }

    /// The copies of `end`, whole periods apart, to which the straight lines are shortest.
    fn straightest_windings(&self, end: &DVector<f64>) -> Vec<DVector<f64>> {
        let periods: Vec<Option<f64>> = self.chart.axes.iter().map(|axis| axis.period()).collect();
        let periodic = periods.iter().flatten().count();
        if periodic == 0 {
            return vec![end.clone()];
        }
        if let [Some(period)] = periods[..] {
            return vec![end.clone(), end.add_scalar(-period.copysign(end[0]))];
        }

        let turns: &[f64] = if periodic < MANY_PERIODS {
            &TURNS
        } else {
            &SINGLE_TURNS
        };
        let mut ends = vec![end.clone()];
        for (axis, period) in periods.iter().enumerate() {
            let Some(period) = period else { continue };
            for index in 0..ends.len() {
                for turn in turns {
                    let mut copy = ends[index].clone();
                    copy[axis] += turn * period;
                    ends.push(copy);
                }
            }
            ends.truncate(MAX_WINDINGS);
        }

        // Each periodic range has two ways round it that matter.
        ends.sort_by_cached_key(|end| self.length_rank(end));
        ends.truncate(MAX_FOLLOWED.min(2usize.saturating_pow(periodic as u32)));
        ends
    }

    /// A key that sorts straight lines by their rough lengths. One that cannot be measured comes last.
    fn length_rank(&self, end: &DVector<f64>) -> u32 {
        let mut line = Curve::line(end);
        let length = match self.roughened().measure(&mut line.elements) {
            Ok(()) => line.length(),
            Err(_) => f64::INFINITY,
        };
        // Lengths are never negative, so their bits are in order. In single precision, rounding breaks no tie.
        (length as f32).to_bits()
    }
}
