//! A look at the far ends of the support, where an integrand that has died away may rise again.
//!
//! exp(−x² + x^2.01/9) is negligible from x = 10 to 10⁹⁵, and no quadrature would go on. Its logarithm is therefore
//! taken in raised precision, whose range is far wider, as far out as it has a value.

use super::walk::{Outcome, Piece, Walk};
use super::{Integrator, Purpose};
use crate::special::{Big, Field, Real};

/// The logarithm of the greatest distance that is tried.
const FARTHEST: f64 = 1e11;
/// log₂ of a height, in nats, that nothing integrable reaches.
const LOG2_EXPLOSIVE: f64 = 40.0;

/// Whether one of the problem's `terms` grows without bound along some axis.
pub(super) fn explodes<R: Real>(integrator: &Integrator, fixed: &[R]) -> bool {
    Big::with_bits(128, || {
        // Rounding must not decide between two terms that nearly cancel.
        let copy = |input: &R| {
            let own = Big::exact(input.mid());
            let is_same = (input.clone() - input.mid()).mid_sign().is_eq() && input.radius() == 0.0;
            if is_same { own } else { own.widened(input.log2_radius().max(input.log2_size() - 52.0)) }
        };
        Walk::new(integrator, &fixed.iter().map(copy).collect::<Vec<_>>()).explodes().unwrap_or(false)
    })
}

impl Walk<'_, Big> {
    /// Runs `work` with the next variable at an ordinary place.
    fn in_middle<T>(&mut self, work: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<Option<T>> {
        let Some(piece) = self.pieces()?.into_iter().next() else { return Ok(None) };
        let (side, input) = match piece.steps {
            Some((first, ..)) => (None, Big::exact(first)),
            None => (piece.sides[0], piece.input(&Big::exact(-0.3), None).1),
        };
        self.within(side, input, work).map(Some)
    }

    /// The logarithm of a term, where it has a clear sign, with any later variables at ordinary places.
    fn log_term(&mut self, term: usize) -> Outcome<Option<Big>> {
        if self.levels_left() > 0 {
            return Ok(self.in_middle(|walk| walk.log_term(term))?.flatten());
        }
        let runner = self.run(Purpose::Tails)?;
        let (sign, log) = (runner.output(2 * term), runner.output(2 * term + 1));
        Ok(if sign.is_zero() { Some(sign.clone()) } else { sign.sign().and(log.sign()).map(|_| log.clone()) })
    }

    fn rises(&mut self, piece: &Piece<Big>, direction: f64, term: usize) -> Outcome<bool> {
        let mut height = |log_distance: f64| {
            let (side, input, _) = piece.input(&Big::exact(direction * log_distance), None);
            let log = self.within(side, input, |walk| walk.log_term(term))?;
            Ok(log.map(|log| log.mid_sign().is_gt() && log.log2_size() > LOG2_EXPLOSIVE))
        };
        if let Some(rises) = height(FARTHEST)? {
            return Ok(rises);
        }
        let (mut near, mut far, mut rises) = (1.0, FARTHEST, false);
        for _ in 0..8 {
            let middle = f64::sqrt(near * far);
            match height(middle)? {
                Some(own) => (near, rises) = (middle, own),
                None => far = middle,
            }
        }
        Ok(rises)
    }

    fn explodes(&mut self) -> Outcome<bool> {
        for piece in self.pieces()? {
            let directions: &[f64] = match piece.steps {
                Some((.., last)) if last.is_finite() => &[],
                Some(_) => &[1.0],
                None => &[1.0, -1.0],
            };
            for direction in directions {
                for term in 0..self.integrator.problem.terms.len() {
                    if self.rises(&piece, *direction, term)? {
                        return Ok(true);
                    }
                }
            }
        }
        Ok(self.levels_left() > 1 && self.in_middle(Self::explodes)? == Some(true))
    }
}
