//! In a dually flat model the geodesics of α = ±1 are straight lines in affine coordinates, which makes the best guess.

use nalgebra::{DMatrix, DVector};

use super::routes::Route;
use crate::analysis::affine_coordinates;
use crate::engine::{Method, Request};
use crate::numeric::line_search::trust_factor;
use crate::real::{Ball, Real};
use crate::tape::Tape;

/// The most steps of Newton's method in finding a place from its affine coordinates, and the step at which it ends.
const MAX_STEPS: usize = 60;
const CONVERGED: f64 = 1e-13;
/// A step changes no coordinate by more than 1 plus this share of the largest.
const TRUSTED_SHARE: f64 = 0.5;

/// The map from the parameters to the affine coordinates of one connection.
pub(super) struct AffineMap<'a> {
    /// It gives the coordinates, and then their Jacobian by columns.
    tape: Tape,
    constants: &'a [f64],
}

struct Image {
    coordinates: DVector<f64>,
    jacobian: DMatrix<f64>,
}

impl<'a> AffineMap<'a> {
    /// That of a request's α, if it is known and the request allows derived formulas.
    pub(super) fn of(request: &'a Request) -> Option<Self> {
        let alpha = request.alpha.as_integer()?;
        if !matches!(alpha, -1 | 1) || request.design.is_some() || request.method == Method::Numeric
        {
            return None;
        }

        let domain = request.engines.domain();
        let both = affine_coordinates(request.engines.engine()).ok()??;
        let coordinates = if alpha == 1 {
            both.natural
        } else {
            both.expectation
        };

        let mut outputs = coordinates.clone();
        for name in domain.parameters() {
            outputs.extend(
                coordinates
                    .iter()
                    .map(|formula| formula.derivative_or_undefined(&name)),
            );
        }
        Some(Self {
            tape: Tape::compile(&outputs, &domain.names()),
            constants: &request.point.values[domain.dimension..],
        })
    }

    fn at(&self, route: &Route, place: &DVector<f64>) -> Image {
        let n = place.len();
        let point = route.chart.point(place);
        let values = point.iter().chain(self.constants);
        let inputs: Vec<Ball> = values.copied().map(Ball::exact).collect();

        let outputs: Vec<f64> = self.tape.eval(&inputs).iter().map(Ball::mid).collect();
        Image {
            coordinates: DVector::from_column_slice(&outputs[..n]),
            jacobian: DMatrix::from_column_slice(n, n, &outputs[n..]),
        }
    }

    /// The place a share `t` along the straight line in affine coordinates, by Newton's method in a trust region.
    /// It is only a guess, so where that fails the last iterate serves.
    pub(super) fn along_line(&self, route: &Route, t: f64) -> DVector<f64> {
        let mut place = route.line(t);
        if t == 0.0 || t == 1.0 {
            return place;
        }

        let first = self.at(route, &DVector::zeros(place.len())).coordinates;
        let last = self.at(route, &route.end).coordinates;
        let target = first.lerp(&last, t);

        for _ in 0..MAX_STEPS {
            let image = self.at(route, &place);
            let Some(step) = image.jacobian.lu().solve(&(&target - image.coordinates)) else {
                break;
            };
            let step = route.chart.to_chart(&place, &step);
            if step.iter().any(|part| !part.is_finite()) || step.amax() <= CONVERGED {
                break;
            }

            let radius = 1.0 + TRUSTED_SHARE * place.amax();
            place += &step * trust_factor(step.amax(), radius);
        }
        place
    }
}
