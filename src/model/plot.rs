//! Pictures of a model in one or two of its parameters.

use super::Model;
use super::at::At;
use crate::data::Data;
use crate::error::Result;
use crate::plot::trade_off::{self, OtherTest};
use crate::plot::{View, densities, ellipses, field, geodesics};

/// A picture that is being set up. Each way to finish it gives SVG text.
///
/// A place at which the model has no value is left blank. Any picture is refused, as
/// [`Input`](crate::ErrorKind::Input), if a range is too narrow or wide to draw, or if a point has not this model's
/// number of parameters and constants.
///
/// ```
/// let model = divgeo::Model::from_catalogue("normal")?;
/// let plot = model.plot().axes(&["sigma"])?.range("sigma", 0.5, 3.0)?;
/// let svg = plot.at(&model.at(&[2.0, 1.0])?).alpha(1)?.curvature()?;
/// assert!(svg.starts_with("<svg"));
/// assert!(svg.contains("Scalar curvature at α = 1, at μ = 2: 0 throughout"));
/// # Ok::<(), divgeo::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Plot {
    view: View,
}

impl Model {
    /// Sets up a picture of the first two parameters.
    ///
    /// ```
    /// let svg = divgeo::Model::from_catalogue("normal")?.plot().ellipses()?;
    /// assert!(svg.starts_with("<svg"));
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    pub fn plot(&self) -> Plot {
        let title = self.file().name.clone().unwrap_or_default();
        Plot {
            view: View::new(self.engines(), title),
        }
    }
}

impl Plot {
    /// Chooses the one or two parameters to draw.
    ///
    /// # Errors
    ///
    /// [`Input`](crate::ErrorKind::Input) unless `names` are those of one parameter, or of two different ones.
    pub fn axes(mut self, names: &[impl AsRef<str>]) -> Result<Self> {
        self.view.set_axes(names)?;
        Ok(self)
    }

    /// Sets the range over which a parameter is drawn.
    ///
    /// # Errors
    ///
    /// [`Input`](crate::ErrorKind::Input) unless `name` is a parameter's and `low` is below `high`.
    pub fn range(mut self, name: &str, low: f64, high: f64) -> Result<Self> {
        self.view.set_range(name, low, high)?;
        Ok(self)
    }

    /// Gives the values at which the other parameters and the constants are held, and about which ranges are chosen.
    pub fn at(mut self, point: &At) -> Self {
        self.view.anchor = Some(point.point().into());
        self
    }

    /// Chooses the α of the curvature.
    ///
    /// # Errors
    ///
    /// [`Input`](crate::ErrorKind::Input) unless it is a number, or an expression without symbols.
    pub fn alpha(mut self, alpha: impl ToString) -> Result<Self> {
        self.view.alpha = self.view.engines.numeric_alpha(&alpha.to_string())?;
        Ok(self)
    }

    /// Gives the covariates. Tensors are means over the rows.
    ///
    /// # Errors
    ///
    /// [`Input`](crate::ErrorKind::Input) unless `data` has a column of numbers for each covariate.
    pub fn data(mut self, data: &Data) -> Result<Self> {
        self.view.design = Some(data.design(&self.view.engines.domain().covariates)?);
        Ok(self)
    }

    /// The metric: as ellipses that all have one radius in it, or on one axis as the length of a unit step.
    ///
    /// ```
    /// let svg = divgeo::Model::from_catalogue("poisson")?.plot().ellipses()?;
    /// assert!(svg.contains("Length of a unit step"));
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// That of [`At::metric`] if there is no metric anywhere in the picture, and
    /// [`DoesNotExist`](crate::ErrorKind::DoesNotExist) if it is singular throughout.
    pub fn ellipses(&self) -> Result<String> {
        ellipses::draw(&self.view)
    }

    /// The scalar curvature.
    ///
    /// ```
    /// let svg = divgeo::Model::from_catalogue("normal")?.plot().curvature()?;
    /// assert!(svg.contains("−1 throughout"));
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// That of [`At::get`] if there is no curvature anywhere in the picture.
    pub fn curvature(&self) -> Result<String> {
        field::curvature(&self.view)
    }

    /// The Jeffreys prior, unnormalised.
    ///
    /// ```
    /// let svg = divgeo::Model::from_catalogue("bernoulli")?.plot().jeffreys()?;
    /// assert!(svg.contains("√det g"));
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// That of [`At::get`] if there is no volume element anywhere in the picture.
    pub fn jeffreys(&self) -> Result<String> {
        field::jeffreys(&self.view)
    }

    /// The geodesics between two points, one for each α. With more than two parameters they are projected.
    ///
    /// ```
    /// let model = divgeo::Model::from_catalogue("normal")?;
    /// let (from, to) = (model.at(&[0.0, 1.0])?, model.at(&[2.0, 1.0])?);
    /// assert!(model.plot().geodesics(&from, &to, &[1, 0, -1])?.contains("Levi-Civita"));
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Those of [`At::alpha`] and [`At::geodesic`], for the first α that fails.
    pub fn geodesics(&self, from: &At, to: &At, alphas: &[impl ToString]) -> Result<String> {
        let alphas: Vec<String> = alphas.iter().map(ToString::to_string).collect();
        geodesics::draw(
            &self.view,
            &from.request,
            from.request.point_of(&to.request)?,
            &alphas,
        )
    }

    /// The densities at equal steps along the geodesic of `from`'s α.
    ///
    /// ```
    /// let model = divgeo::Model::from_catalogue("poisson")?;
    /// let svg = model.plot().densities(&model.at(&[1.0])?, &model.at(&[6.0])?)?;
    /// assert!(svg.contains("t = 0.5"));
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`DoesNotExist`](crate::ErrorKind::DoesNotExist) if the model has no distribution,
    /// [`Input`](crate::ErrorKind::Input) if that has covariates or several variables, and those of [`At::geodesic`].
    pub fn densities(&self, from: &At, to: &At) -> Result<String> {
        densities::draw(
            &self.view,
            &from.request,
            from.request.point_of(&to.request)?,
        )
    }

    /// The trade-off between the exponents of the two errors, as the test's threshold moves: for the likelihood ratio
    /// and, beside it, for `statistic`.
    ///
    /// ```
    /// let model = divgeo::Model::from_catalogue("bernoulli")?;
    /// let svg = model.plot().trade_off(&model.at(&[0.2])?, &model.at(&[0.6])?, None)?;
    /// assert!(svg.contains("miss exponent"));
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Those of [`At::exponents`].
    pub fn trade_off(&self, from: &At, to: &At, statistic: Option<&str>) -> Result<String> {
        let likelihood_ratio = from.test_against(to, None)?;
        let other = match statistic {
            Some(statistic) => Some(OtherTest {
                test: from.test_against(to, Some(statistic))?,
                statistic,
            }),
            None => None,
        };
        trade_off::draw(&self.view, &likelihood_ratio, other)
    }
}
