//! The affine coordinates and Legendre potentials of a dually flat model (Amari and Nagaoka, 2000, chapter 3).
//!
//! [`legendre`] reads them from the model's own formula. They are then compared with the metric, as numbers.

mod legendre;

use serde::{Deserialize, Serialize};

use super::survey::{regular_space, rough_values};
use crate::budget;
use crate::engine::Engine;
use crate::engine::verify::{ALLOWED, Candidates, Effort, Survey, Target, compare};
use crate::error::Result;
use crate::expr::{Expr, Name};
use crate::geometry::symbolic::Symbolic;
use crate::geometry::{Part, Values};
use legendre::Legendre;

/// The two affine charts of a dually flat model, as formulas in its parameters.
///
/// Its canonical divergence is D(θ‖θ′) = φ(θ) + ψ(θ′) − μ(θ)·η(θ′). They are found in
/// [`Structure::coordinates`](crate::Structure::coordinates).
///
/// ```
/// let structure = divgeo::Model::from_catalogue("poisson")?.structure()?;
/// let coordinates = structure.coordinates.unwrap();
/// assert_eq!(coordinates.natural[0].to_string(), "log(lambda)");
/// assert_eq!(coordinates.expectation[0].to_string(), "lambda");
/// assert_eq!(coordinates.statistics.unwrap()[0].to_string(), "k");
/// # Ok::<(), divgeo::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AffineCoordinates {
    /// η, in which Γ vanishes.
    pub natural: Vec<Expr>,
    /// μ, in which Γ̃ vanishes.
    pub expectation: Vec<Expr>,
    /// ψ, whose gradient in η is μ.
    pub potential: Expr,
    /// φ, whose gradient in μ is η.
    pub dual_potential: Expr,
    /// The sufficient statistics F, with μ = E\[F\], for an exponential family.
    pub statistics: Option<Vec<Expr>>,
}

/// What the engine keeps of the search.
struct Found(Option<AffineCoordinates>);

/// Verified affine coordinates, where they can be found.
pub(crate) fn affine_coordinates(engine: &Engine) -> Result<Option<AffineCoordinates>> {
    let found = engine.cached(|| {
        let coordinates = Symbolic::with_two_points(&engine.definition, |symbolic| {
            let legendre = Legendre::find(symbolic, &engine.definition);
            Ok(legendre.and_then(|legendre| AffineCoordinates::write(symbolic, &legendre)))
        })?;
        budget::check()?;

        if let Some(coordinates) = &coordinates {
            coordinates.verify(engine)?;
        }
        Ok(Found(coordinates))
    })?;
    Ok(found.0.clone())
}

/// What a formula in the coordinates must equal.
#[derive(Clone, Copy)]
enum Expected {
    /// Zero, as a scalar.
    Zero,
    /// Zero, as this component of a gradient.
    ZeroSlope(usize),
    /// g_ij.
    Metric(usize, usize),
}

impl Expected {
    fn target(self, metric: &Values) -> Target {
        let units = &metric.units;
        match self {
            Self::Zero => Target::within(ALLOWED, 0.0, 0.0),
            Self::ZeroSlope(i) => Target::within(ALLOWED, 0.0, units[i]),
            Self::Metric(i, j) => {
                Target::within(ALLOWED, metric.tensors[0][[i, j]], units[i] + units[j])
            }
        }
    }
}

impl AffineCoordinates {
    /// `None` if a coordinate or a potential has no formula.
    fn write<'a>(symbolic: &Symbolic<'a>, legendre: &Legendre<'a>) -> Option<Self> {
        let write_all = |values: &[_]| -> Option<Vec<Expr>> {
            values.iter().map(|value| symbolic.write(*value)).collect()
        };
        let dual_potential = legendre.dual_potential();
        Some(Self {
            natural: write_all(&legendre.natural)?,
            expectation: write_all(&legendre.means)?,
            potential: symbolic.write(legendre.potential)?,
            dual_potential: symbolic.write(dual_potential)?,
            statistics: legendre.statistics.as_deref().and_then(write_all),
        })
    }

    /// Σ_a `term`(η_a, μ_a).
    fn pairing(&self, term: impl Fn(&Expr, &Expr) -> Expr) -> Expr {
        let pairs = self.natural.iter().zip(&self.expectation);
        Expr::sum(pairs.map(|(natural, mean)| term(natural, mean)))
    }

    /// The relations ψ + φ = η·μ, ∂_i ψ = ∂_i η·μ and ∂_i η·∂_j μ = g_ij.
    fn relations(&self, parameters: &[Name]) -> Vec<(Expr, Expected)> {
        let product = self.pairing(|natural, mean| natural * mean);
        let gap = &self.potential + &self.dual_potential - product;
        let mut relations = vec![(gap, Expected::Zero)];

        for (i, first) in parameters.iter().enumerate() {
            let slope = self.pairing(|natural, mean| natural.derivative_or_undefined(first) * mean);
            let gap = self.potential.derivative_or_undefined(first) - slope;
            relations.push((gap, Expected::ZeroSlope(i)));

            for (j, second) in parameters[..=i].iter().enumerate() {
                let entry = self.pairing(|natural, mean| {
                    natural.derivative_or_undefined(first) * mean.derivative_or_undefined(second)
                });
                relations.push((entry, Expected::Metric(i, j)));
            }
        }
        relations
    }

    /// Refuses the coordinates unless their relations hold in every branch of the model and of their own formulas.
    fn verify(&self, engine: &Engine) -> Result<()> {
        const SUBJECT: &str = "the affine coordinates";

        let definition = &engine.definition;
        let (formulas, expected): (Vec<Expr>, Vec<Expected>) = self
            .relations(&definition.domain.parameters())
            .into_iter()
            .unzip();

        let space = regular_space(engine);
        let mut written = [&self.natural[..], &self.expectation].concat();
        written.push(self.potential.clone());
        let survey = Survey::new(&space, space.model_switches(definition, &written))?;
        let candidates = Candidates::new(formulas, space.names());

        let outcome = compare(&survey, Effort::ROUTINE, |trial| {
            let metric = rough_values(engine, trial, Part::METRIC, &0.into())?;
            let targets: Vec<Target> = expected.iter().map(|own| own.target(&metric)).collect();
            candidates.require(trial, &targets, |_| SUBJECT.into())
        });
        budget::check()?;
        outcome.require_agreement(SUBJECT)
    }
}
