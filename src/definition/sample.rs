//! Seeded points inside a domain.
//!
//! A point is drawn in stretched coordinates, each of which maps the whole line onto a symbol's range, so that the
//! ranges hold by themselves. Guessing never hits a large simplex, so where constraints bind, a random search first
//! reduces their violation and then climbs a logarithmic barrier, to get away from their edges.

use super::domain::Domain;
use super::point::Point;
use super::stretch::Stretch;
use super::symbol::Symbol;
use crate::budget;
use crate::error::{Error, Result};
use crate::expr::printer::rounded;
use crate::numeric::Random;

/// The most steps of the search, after which the domain is taken to be empty.
const MAX_STEPS: usize = 30_000;
/// The steps up the barrier, once the constraints hold.
const CENTRING_STEPS: usize = 40;
/// A constraint with this much excess is well inside, and the barrier asks for no more.
const AMPLE_EXCESS: f64 = 0.3;
/// Allows for the rounding of a barrier whose excesses are all ample.
const BARRIER_SLACK: f64 = 1e-9;
/// The squared distance from the first draw that costs as much as one unit of the barrier.
const PULL_SCALE: f64 = 20.0;
/// What a constraint adds to the violation: something even on its edge, and a finite amount where it has no value.
const MIN_VIOLATION: f64 = 1e-3;
const MAX_VIOLATION: f64 = 1e3;
/// The significant digits to which a point is rounded, tried in turn. Short decimals are easy to check by hand.
const DIGITS: [usize; 3] = [3, 6, 17];
/// The most inequalities that a refusal lists.
const MAX_LISTED: usize = 12;

/// How good a point is. Any feasible point is better than any other.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Merit {
    is_feasible: bool,
    score: f64,
}

/// A random search in stretched coordinates.
struct Search<'a> {
    domain: &'a Domain,
    stretches: Vec<Stretch>,
    /// The first draw, towards which the search is pulled so that different seeds give different points.
    start: Vec<f64>,
}

impl Domain {
    /// An ordinary point well inside. A larger `spread` gives less ordinary ones.
    pub(crate) fn sample(&self, random: &mut Random, spread: f64) -> Result<Point> {
        let search = Search::new(self, random, spread);
        let values = search.values(&search.run(random)?);

        for digits in DIGITS {
            let short: Vec<f64> = values.iter().map(|value| rounded(*value, digits)).collect();
            let point = Point::new(short);
            if self.is_interior(&point) {
                return Ok(point);
            }
        }

        budget::check()?;
        let listed = self.inequalities.iter().take(MAX_LISTED);
        let listed: Vec<String> = listed.map(ToString::to_string).collect();
        Err(Error::input(format!(
            "no point was found that meets all the ranges and constraints ({})",
            listed.join(", ")
        )))
    }
}

/// A stretched coordinate that avoids the special values 0 and 1, and the middle of a range.
fn draw(symbol: &Symbol, stretch: Stretch, random: &mut Random, spread: f64) -> f64 {
    let Stretch([low, high]) = stretch;
    if symbol.is_integer {
        // Four to seven above its lower bound.
        return random.between(1.3, 1.9);
    }
    if low.is_finite() && !high.is_finite() {
        // About two above it.
        return 0.6 + spread * random.between(-0.5, 0.6);
    }

    let size = spread * random.between(0.2, 1.0);
    if random.bits().is_multiple_of(2) {
        size
    } else {
        -size
    }
}

/// A move of either sign, on a scale from about a seventh to about four.
fn random_shift(random: &mut Random) -> f64 {
    random.between(-1.0, 1.0) * random.between(-2.0, 1.5).exp()
}

/// 0 where an inequality holds strictly, and otherwise about log(1 + |`excess`|).
fn violation(excess: f64) -> f64 {
    if excess > 0.0 {
        0.0
    } else {
        MIN_VIOLATION + (-excess).ln_1p().min(MAX_VIOLATION)
    }
}

impl<'a> Search<'a> {
    fn new(domain: &'a Domain, random: &mut Random, spread: f64) -> Self {
        let mut stretches = Vec::new();
        let mut start = Vec::new();
        for symbol in &domain.symbols {
            let stretch = Stretch(symbol.interval());
            stretches.push(stretch);
            start.push(draw(symbol, stretch, random, spread));
        }

        Self {
            domain,
            stretches,
            start,
        }
    }

    /// The values of the symbols at these stretched coordinates.
    fn values(&self, coordinates: &[f64]) -> Vec<f64> {
        let mut values = Vec::with_capacity(coordinates.len());
        for (axis, symbol) in self.domain.symbols.iter().enumerate() {
            let value = self.stretches[axis].value(coordinates[axis]);
            values.push(if symbol.is_integer {
                value.round()
            } else {
                value
            });
        }
        values
    }

    /// Outside, the score is minus the total violation. Inside, it is the barrier Σ log min(excess, `AMPLE_EXCESS`)
    /// over the constraints, less |coordinates − start|²/`PULL_SCALE`.
    fn merit(&self, coordinates: &[f64]) -> Merit {
        let excesses = self.domain.excesses(&self.values(coordinates));
        let violation: f64 = excesses.iter().copied().map(violation).sum();
        if violation > 0.0 {
            return Merit {
                is_feasible: false,
                score: -violation,
            };
        }

        let barrier: f64 = excesses[self.domain.range_count..]
            .iter()
            .map(|excess| excess.min(AMPLE_EXCESS).ln())
            .sum();
        let pull: f64 = std::iter::zip(coordinates, &self.start)
            .map(|(now, start)| (now - start).powi(2) / PULL_SCALE)
            .sum();
        Merit {
            is_feasible: true,
            score: barrier - pull,
        }
    }

    /// The best coordinates that it finds, which may not be feasible.
    fn run(&self, random: &mut Random) -> Result<Vec<f64>> {
        let mut best = self.start.clone();
        let mut best_merit = self.merit(&best);

        let highest_barrier = AMPLE_EXCESS.ln() * self.domain.constraints().len() as f64;
        if best_merit.is_feasible && best_merit.score >= highest_barrier - BARRIER_SLACK {
            return Ok(best);
        }

        let mut feasible_steps = 0;
        for step in 0..MAX_STEPS {
            budget::check()?;
            let axis = random.index(best.len());
            let shift = random_shift(random);

            // Moving all the coordinates together shrinks a point into a simplex.
            let mut trial = best.clone();
            let moved = if step % 2 == 0 {
                &mut trial[..]
            } else {
                &mut trial[axis..=axis]
            };
            for coordinate in moved {
                *coordinate += shift;
            }

            let trial_merit = self.merit(&trial);
            if trial_merit >= best_merit {
                best = trial;
                best_merit = trial_merit;
            }

            feasible_steps += usize::from(best_merit.is_feasible);
            if feasible_steps == CENTRING_STEPS {
                break;
            }
        }
        Ok(best)
    }
}
