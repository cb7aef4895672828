//! Moving about in a model: geodesics, distance and transport.

use super::Model;
use super::at::At;
use crate::engine::Request;
use crate::error::Result;
pub use crate::paths::Geodesic;
use crate::paths::{self, TypedCurve};

impl Model {
    /// Reads a curve written as `mu=t,sigma=1+t^2`. It gives the parameters and then the constants, for each t.
    ///
    /// ```
    /// let curve = divgeo::Model::from_catalogue("normal")?.curve("mu=t,sigma=1+t^2")?;
    /// assert_eq!(curve(2.0), [2.0, 5.0]);
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Input`](crate::ErrorKind::Input) if the text cannot be read, leaves out a symbol, or lets a constant change.
    pub fn curve(&self, text: &str) -> Result<impl Fn(f64) -> Vec<f64> + use<>> {
        Ok(TypedCurve::read(self.domain(), text)?.compile())
    }

    /// The model at the start of such a curve. Its values are taken exactly.
    ///
    /// ```
    /// let start = divgeo::Model::from_catalogue("normal")?.at_start_of("mu=t,sigma=1+t^2")?;
    /// assert_eq!(start.point(), [0.0, 1.0]);
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Those of [`Model::curve`], [`Input`](crate::ErrorKind::Input) if it has no finite value at t = 0, and
    /// [`Outside`](crate::ErrorKind::Outside) if it starts outside the ranges.
    pub fn at_start_of(&self, curve: &str) -> Result<At> {
        At::new(self, TypedCurve::read(self.domain(), curve)?.start()?)
    }
}

impl At {
    /// The geodesic of the chosen α from here to `to`. For α = 0 it is the shortest that is found.
    ///
    /// ```
    /// let normal = divgeo::Model::from_catalogue("normal")?;
    /// let geodesic = normal.at(&[0.0, 1.0])?.geodesic(&normal.at(&[0.0, 4.0])?)?;
    /// assert!((geodesic.point(0.5)[1] - 2.0).abs() < 1e-8);
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// - [`Input`](crate::ErrorKind::Input) or [`Outside`](crate::ErrorKind::Outside) if `to` is no point of this
    ///   model with the same constants.
    /// - [`DoesNotExist`](crate::ErrorKind::DoesNotExist) if an end has no connection, or the only parameter must pass
    ///   a jump or a pole of the metric.
    /// - [`NotComputed`](crate::ErrorKind::NotComputed) if none was found. The message says what stood in the way.
    /// - [`Limit`](crate::ErrorKind::Limit) if there are too many parameters for a model without closed forms.
    pub fn geodesic(&self, to: &At) -> Result<Geodesic> {
        paths::between(&self.request, self.request.point_of(&to.request)?)
    }

    /// The geodesic of the chosen α that leaves here with this velocity.
    ///
    /// ```
    /// let normal = divgeo::Model::from_catalogue("normal")?;
    /// let geodesic = normal.at(&[0.0, 1.0])?.shoot(&[1.0, 0.0])?;
    /// assert!((geodesic.length() - 1.0).abs() < 1e-8);
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// - [`Input`](crate::ErrorKind::Input) unless `velocity` has a finite component for each parameter.
    /// - [`DoesNotExist`](crate::ErrorKind::DoesNotExist) if there is no connection here.
    /// - [`NotComputed`](crate::ErrorKind::NotComputed) if it cannot be followed to t = 1, as when it leaves the
    ///   domain.
    /// - [`Limit`](crate::ErrorKind::Limit) if there are too many parameters for a model without closed forms.
    pub fn shoot(&self, velocity: &[f64]) -> Result<Geodesic> {
        paths::shoot(&self.request, velocity)
    }

    /// The exponential map: where the geodesic with this velocity is at t = 1.
    ///
    /// ```
    /// let end = divgeo::Model::from_catalogue("normal")?.at(&[0.0, 1.0])?.exp(&[0.0, 1.0])?;
    /// assert!((end[1] - std::f64::consts::E).abs() < 1e-8);
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Those of [`At::shoot`].
    pub fn exp(&self, velocity: &[f64]) -> Result<Vec<f64>> {
        Ok(self.shoot(velocity)?.point(1.0))
    }

    /// The logarithm map: the velocity whose geodesic reaches `to` at t = 1.
    ///
    /// ```
    /// let normal = divgeo::Model::from_catalogue("normal")?;
    /// let velocity = normal.at(&[0.0, 1.0])?.log(&normal.at(&[0.0, 2.0])?)?;
    /// assert!((velocity[1] - 2f64.ln()).abs() < 1e-8);
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Those of [`At::geodesic`].
    pub fn log(&self, to: &At) -> Result<Vec<f64>> {
        Ok(self.geodesic(to)?.velocity(0.0))
    }

    /// The Fisher–Rao distance: the length of the shortest Levi-Civita geodesic found, within 10⁻⁹ of itself.
    ///
    /// ```
    /// let poisson = divgeo::Model::from_catalogue("poisson")?;
    /// let distance = poisson.at(&[1.0])?.distance(&poisson.at(&[9.0])?)?;
    /// assert!((distance - 4.0).abs() < 1e-8);
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Those of [`At::geodesic`].
    pub fn distance(&self, to: &At) -> Result<f64> {
        let levi_civita = Request {
            alpha: 0.into(),
            ..self.request.clone()
        };
        Ok(paths::between(&levi_civita, self.request.point_of(&to.request)?)?.length())
    }

    /// Carries `vector` by the chosen connection along `curve`, which gives the parameters for 0 ≤ t ≤ 1.
    /// This point supplies only the constants. The curve may have corners.
    ///
    /// A function can only be sampled, so it must have no narrow excursion. [`At::transport_along_named`] finds those.
    ///
    /// ```
    /// let start = divgeo::Model::from_catalogue("normal")?.at(&[0.0, 1.0])?;
    /// let carried = start.transport_along(|t| vec![0.0, 1.0 + t], &[1.0, 0.0])?;
    /// assert!((carried[0] - 2.0).abs() < 1e-8);
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// - [`Input`](crate::ErrorKind::Input) unless `vector` and each point have a finite component for each parameter.
    /// - [`Outside`](crate::ErrorKind::Outside) if the curve leaves the ranges.
    /// - [`DoesNotExist`](crate::ErrorKind::DoesNotExist) if it meets a jump or a pole of the metric, or a singular
    ///   one.
    /// - [`NotComputed`](crate::ErrorKind::NotComputed) if it jumps, or cannot be followed within the limit on work.
    pub fn transport_along(
        &self,
        curve: impl Fn(f64) -> Vec<f64>,
        vector: &[f64],
    ) -> Result<Vec<f64>> {
        paths::transport_along_function(&self.request, &curve, vector)
    }

    /// Carries `vector` by the chosen connection along a curve written as `mu=t,sigma=1+t^2`, for 0 ≤ t ≤ 1.
    /// Its values are taken exactly. This point supplies only α, the route and the data.
    ///
    /// ```
    /// let curve = "mu=0,sigma=1+t";
    /// let start = divgeo::Model::from_catalogue("normal")?.at_start_of(curve)?;
    /// assert!((start.transport_along_named(curve, &[1.0, 0.0])?[0] - 2.0).abs() < 1e-8);
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Those of [`Model::curve`] and of [`At::transport_along`].
    pub fn transport_along_named(&self, curve: &str, vector: &[f64]) -> Result<Vec<f64>> {
        TypedCurve::read(self.request.engines.domain(), curve)?.transport(&self.request, vector)
    }
}
