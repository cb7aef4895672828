//! Seeded points inside a domain, and coordinates in which its ranges have no ends.

use super::domain::{Domain, Point};
use crate::error::{Error, Result};
use crate::expr::printer::rounded;
use crate::numeric::Random;
use crate::real::{Ball, Real};

const MAX_STEPS: usize = 30_000;

/// A smooth increasing map from the line onto an interval.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stretch(pub [f64; 2]);

impl Stretch {
    pub(crate) const NONE: Self = Self([f64::NEG_INFINITY, f64::INFINITY]);

    pub(crate) fn is_none(self) -> bool {
        self.0 == Self::NONE.0
    }

    /// The value at `t`, and its first two derivatives.
    pub(crate) fn jet(self, t: f64) -> [f64; 3] {
        let [low, high] = self.0;
        match (low.is_finite(), high.is_finite()) {
            (true, true) => {
                let (rise, fall, width) =
                    (1.0 / (1.0 + (-t).exp()), 1.0 / (1.0 + t.exp()), high - low);
                [
                    if t < 0.0 {
                        low + width * rise
                    } else {
                        high - width * fall
                    },
                    width * rise * fall,
                    width * rise * fall * (fall - rise),
                ]
            }
            (true, false) => [low + t.exp(), t.exp(), t.exp()],
            (false, true) => [high - (-t).exp(), (-t).exp(), -(-t).exp()],
            (false, false) => [t, 1.0, 0.0],
        }
    }

    pub(crate) fn value(self, t: f64) -> f64 {
        self.jet(t)[0]
    }

    pub(crate) fn inverse(self, value: f64) -> f64 {
        let [low, high] = self.0;
        let log_gap = |gap: f64| if gap == f64::INFINITY { 0.0 } else { gap.ln() };
        if low.is_finite() || high.is_finite() {
            log_gap(value - low) - log_gap(high - value)
        } else {
            value
        }
    }
}

impl Domain {
    /// A periodic coordinate is left as it is.
    pub(crate) fn stretches(&self) -> Vec<Stretch> {
        self.symbols
            .iter()
            .map(|symbol| {
                if symbol.is_periodic {
                    Stretch::NONE
                } else {
                    Stretch(symbol.interval())
                }
            })
            .collect()
    }

    /// Brings a periodic coordinate back into its range.
    pub(crate) fn wrapping(&self, axis: usize) -> impl Fn(f64) -> f64 + use<> {
        let period = self.symbols[axis]
            .is_periodic
            .then(|| self.symbols[axis].interval());
        move |value| match period {
            // The ends are irrational as a rule, so a rounded value is kept just inside them.
            Some([low, high]) if value <= low || value >= high => {
                (low + (value - low).rem_euclid(high - low)).clamp(low.next_up(), high.next_down())
            }
            _ => value,
        }
    }

    pub(crate) fn wrapped(&self, mut point: Vec<f64>) -> Vec<f64> {
        point
            .iter_mut()
            .enumerate()
            .for_each(|(axis, value)| *value = self.wrapping(axis)(*value));
        point
    }

    /// By how much each inequality holds.
    pub(crate) fn excesses(&self, values: &[f64]) -> Vec<f64> {
        self.tape
            .eval(
                &values
                    .iter()
                    .map(|value| Ball::exact(*value))
                    .collect::<Vec<_>>(),
            )
            .iter()
            .map(Ball::mid)
            .collect()
    }

    /// An ordinary point well inside. A larger `spread` gives less ordinary ones.
    ///
    /// Where constraints bind, it climbs a barrier function, since guessing never hits a large simplex.
    pub(crate) fn sample(&self, random: &mut Random, spread: f64) -> Result<Point> {
        let stretches: Vec<Stretch> = self
            .symbols
            .iter()
            .map(|symbol| Stretch(symbol.interval()))
            .collect();
        let mut draw = |stretch: &Stretch, is_integer: bool| match stretch.0.map(f64::is_finite) {
            _ if is_integer => random.between(1.3, 1.9),
            [true, false] => 0.6 + spread * random.between(-0.5, 0.6),
            _ => {
                spread
                    * random.between(0.2, 1.0)
                    * if random.bits().is_multiple_of(2) {
                        1.0
                    } else {
                        -1.0
                    }
            }
        };
        let centre: Vec<f64> = stretches
            .iter()
            .zip(&self.symbols)
            .map(|(stretch, symbol)| draw(stretch, symbol.is_integer))
            .collect();
        let values = |t: &[f64]| -> Vec<f64> {
            let value = |k: usize| {
                if self.symbols[k].is_integer {
                    stretches[k].value(t[k]).round()
                } else {
                    stretches[k].value(t[k])
                }
            };
            (0..t.len()).map(value).collect()
        };
        let merit = |t: &[f64]| {
            let excesses = self.excesses(&values(t));
            let shortfall: f64 = excesses
                .iter()
                .map(|excess| {
                    if *excess > 0.0 {
                        0.0
                    } else {
                        1e-3 + (-excess).ln_1p().min(1e3)
                    }
                })
                .sum();
            let barrier: f64 = excesses[self.ranges..]
                .iter()
                .map(|excess| excess.min(0.3).ln())
                .sum();
            let pull: f64 = t
                .iter()
                .zip(&centre)
                .map(|(t, centre)| (t - centre).powi(2) / 20.0)
                .sum();
            if shortfall > 0.0 {
                (false, -shortfall)
            } else {
                (true, barrier - pull)
            }
        };
        let (mut best, mut best_merit) = (centre.clone(), merit(&centre));
        let mut polish = if best_merit.0
            && best_merit.1 >= 0.3f64.ln() * (self.inequalities.len() - self.ranges) as f64 - 1e-9
        {
            0
        } else {
            40
        };
        for step in 0..MAX_STEPS {
            if polish == 0 {
                break;
            }
            let (chosen, shift) = (
                random.bits() as usize % best.len(),
                random.between(-1.0, 1.0) * random.between(-2.0, 1.5).exp(),
            );
            let trial: Vec<f64> = best
                .iter()
                .enumerate()
                .map(|(k, t)| {
                    if k == chosen || step % 2 == 0 {
                        t + shift
                    } else {
                        *t
                    }
                })
                .collect();
            let trial_merit = merit(&trial);
            if trial_merit >= best_merit {
                (best, best_merit) = (trial, trial_merit);
            }
            polish -= usize::from(best_merit.0);
        }
        // Short decimals make a counterexample easy to check by hand.
        let mut candidates = [3, 6, 17].into_iter().map(|digits| {
            Point::new(
                values(&best)
                    .iter()
                    .map(|value| rounded(*value, digits))
                    .collect::<Vec<_>>(),
            )
        });
        candidates
            .find(|point| self.check(point).is_ok_and(|is_interior| is_interior))
            .ok_or_else(|| {
                let all: Vec<String> = self
                    .inequalities
                    .iter()
                    .take(12)
                    .map(ToString::to_string)
                    .collect();
                Error::input(format!(
                    "no point was found that meets all the ranges and constraints ({})",
                    all.join(", ")
                ))
            })
    }
}
