//! Paths and vectors as results, which can be stored or written out.

use super::{Geodesic, Model};
use crate::definition::stored::Version;
use crate::error::{Error, Result};
use crate::report::{Distance, Spacing, TangentVector, Trajectory};

/// More steps than this would show nothing new, and could fill the memory.
const MAX_STEPS: u32 = 1_000_000;

impl Geodesic {
    /// Its length, and whether that is proved to be the distance between its ends.
    ///
    /// ```
    /// use divgeo::{Format, Model};
    ///
    /// let model = Model::from_catalogue("poisson")?;
    /// let distance = model.at(&[1.0])?.geodesic(&model.at(&[4.0])?)?.distance();
    /// assert!(distance.known_shortest);
    /// assert_eq!(distance.render(Format::Text)?, "2\n");
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    pub fn distance(&self) -> Distance {
        Distance {
            format: Version,
            distance: self.length(),
            known_shortest: self.is_known_shortest(),
        }
    }

    /// Its start, and the point after each of `steps` equal steps.
    ///
    /// ```
    /// use divgeo::{Model, Spacing};
    ///
    /// let model = Model::from_catalogue("poisson")?;
    /// let trajectory = model.at(&[1.0])?.geodesic(&model.at(&[9.0])?)?.trajectory(2, Spacing::Affine)?;
    /// assert!((trajectory.points[1][0] - 4.0).abs() < 1e-7);
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Input`](crate::ErrorKind::Input) unless `steps` is from 1 to a million.
    pub fn trajectory(&self, steps: u32, spacing: Spacing) -> Result<Trajectory> {
        if !(1..=MAX_STEPS).contains(&steps) {
            return Err(Error::input(format!(
                "the steps must number from 1 to {MAX_STEPS}"
            )));
        }

        let point = |step: u32| {
            let share = f64::from(step) / f64::from(steps);
            match spacing {
                Spacing::Affine => self.point(share),
                Spacing::Length => self.point_by_length(share),
            }
        };
        Ok(Trajectory {
            format: Version,
            parameters: self.parameters(),
            alpha: self.alpha().clone(),
            spacing,
            points: (0..=steps).map(point).collect(),
            length: self.length(),
            velocity: self.velocity(0.0),
            known_shortest: self.is_known_shortest(),
        })
    }
}

impl Model {
    /// A vector, such as a transported one, with the names of its components.
    ///
    /// ```
    /// let vector = divgeo::Model::from_catalogue("normal")?.tangent_vector(&[1.0, 0.5])?;
    /// assert_eq!(vector.render(divgeo::Format::Text)?, "mu     1\nsigma  0.5\n");
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Input`](crate::ErrorKind::Input) unless there is one finite component for each parameter.
    pub fn tangent_vector(&self, components: &[f64]) -> Result<TangentVector> {
        self.domain().check_vector(components)?;
        Ok(TangentVector {
            format: Version,
            parameters: self.parameters(),
            vector: components.to_vec(),
        })
    }
}
