//! Fits, projections and error exponents.

use super::Model;
use super::at::At;
use crate::data::Data;
use crate::definition::Inequality;
use crate::error::{Error, Result};
use crate::expr::{Expr, Resolver, Source};
use crate::inference::exponents::{Exponents, Test};
use crate::inference::fit::{Fit, Fitting};
use crate::inference::nearest::{Nearest, nearest};
use crate::inference::soundness::check_distribution;
use crate::inference::tilt::{Projection, Tilt};

/// A fit that is being set up.
///
/// ```
/// use divgeo::{Data, Model};
/// let data = Data::new([("x", vec![0.5, 1.5, 4.0])])?;
/// let fit = Model::from_catalogue("exponential")?.fit(&data).run()?;
/// assert!((fit.estimate[0] - 0.5).abs() < 1e-9);
/// # Ok::<(), divgeo::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Fitter<'a> {
    model: Model,
    data: &'a Data,
    weights: Option<&'a str>,
    start: Option<Start<'a>>,
    is_firth: bool,
}

#[derive(Clone, Copy, Debug)]
enum Start<'a> {
    Values(&'a [f64]),
    Written(&'a str),
}

impl Model {
    /// Sets up a maximum-likelihood fit to `data`, which has a column for each variable and covariate.
    pub fn fit<'a>(&self, data: &'a Data) -> Fitter<'a> {
        Fitter {
            model: self.clone(),
            data,
            weights: None,
            start: None,
            is_firth: false,
        }
    }
}

impl<'a> Fitter<'a> {
    /// Names the column that counts how often each row occurs.
    pub fn weights(self, column: &'a str) -> Self {
        Self {
            weights: Some(column),
            ..self
        }
    }

    /// Starts from this point, which also gives the constants, in place of a search.
    pub fn start(self, point: &'a [f64]) -> Self {
        Self {
            start: Some(Start::Values(point)),
            ..self
        }
    }

    /// Starts from a point written as `mu=0,sigma=2,c=0.1`. Its constants are taken exactly.
    pub fn start_named(self, point: &'a str) -> Self {
        Self {
            start: Some(Start::Written(point)),
            ..self
        }
    }

    /// Asks for Firth's estimate, which has no first-order bias, and exists for separated data.
    pub fn firth(self) -> Self {
        Self {
            is_firth: true,
            ..self
        }
    }

    /// Fits. It is refused unless a point is found and shown to be a maximum.
    pub fn run(&self) -> Result<Fit> {
        let text = match self.start {
            None => return self.run_on(&self.model, None),
            Some(Start::Values(start)) => return self.run_on(&self.model, Some(start)),
            Some(Start::Written(text)) => text,
        };

        let domain = self.model.domain();
        let start = self.model.at_named(text)?;
        if domain.symbols.len() == domain.dimension {
            return self.run_on(&self.model, Some(start.point()));
        }

        let constants = domain
            .symbols
            .iter()
            .zip(domain.read_values(text, &[])?)
            .skip(domain.dimension);
        let fixed = constants.fold(self.model.to_builder(), |builder, (symbol, value)| {
            builder.fix(format!("{}={value}", symbol.name))
        });
        self.run_on(&fixed.build()?, Some(&start.point()[..domain.dimension]))
    }

    fn run_on(&self, model: &Model, start: Option<&[f64]>) -> Result<Fit> {
        let (engine, distribution) = model.engines().distribution("a fit")?;
        Fitting {
            engine,
            distribution,
            data: self.data,
            weights: self.weights,
            start,
            is_firth: self.is_firth,
        }
        .run()
    }
}

impl At {
    /// The i-projection of this distribution onto constraints on means, such as `x^2 = 2` or `k >= 3`.
    pub fn project(&self, means: &[impl AsRef<str>]) -> Result<Projection> {
        let (engine, distribution) = self.request.engines.distribution("a projection")?;
        let read = |text: &str| {
            let (source, names) = (
                Source {
                    label: "the mean",
                    text,
                },
                distribution.names(),
            );
            let constraint = Inequality::read(source, &engine.definition.vocabulary)?;
            if constraint.excess().mentions_any(&names) {
                Ok(constraint)
            } else {
                Err(source.blame_all(Error::input(format!(
                    "a constraint on a mean must use {}",
                    names.join(" or ")
                ))))
            }
        };
        let constraints = means
            .iter()
            .map(|text| read(text.as_ref()))
            .collect::<Result<Vec<_>>>()?;
        engine.check_pair(&self.request.point, &self.request.point)?;
        check_distribution(engine, &self.request.point)?;
        Tilt::new(
            distribution,
            &constraints,
            &self.request.engines.domain().names(),
        )?
        .solve(&self.request.point)?
        .projection()
    }

    /// The m-projection of this distribution onto another model, whose variables are matched by position.
    pub fn project_onto(&self, model: &Model) -> Result<Nearest> {
        let ((from, source), (onto, target)) = (
            self.request.engines.distribution("a projection")?,
            model.engines().distribution("a projection")?,
        );
        nearest(from, source, &self.request.point, onto, target)
    }

    pub(super) fn test_against(&self, other: &At, statistic: Option<&str>) -> Result<Test> {
        let (engine, distribution) = self.request.engines.distribution("an error exponent")?;
        let statistic = statistic
            .map(|text| {
                Resolver::read(
                    Source {
                        label: "the statistic",
                        text,
                    },
                    &engine.definition.vocabulary,
                )
            })
            .transpose()?;
        Test::new(
            engine,
            distribution,
            [&self.request.point, &other.request.point],
            statistic,
        )
    }

    /// The exponents of testing this distribution, P₀, against `other`, P₁. The test decides for P₁ when the sample
    /// mean of `statistic`, by default log(P₁/P₀), is at least `threshold`, which stands for its shortest decimal.
    pub fn exponents(
        &self,
        other: &At,
        threshold: f64,
        statistic: Option<&str>,
    ) -> Result<Exponents> {
        if !threshold.is_finite() {
            return Err(Error::input("the threshold must be a finite number"));
        }
        self.test_against(other, statistic)?.at(threshold)
    }

    /// As [`At::exponents`], with a threshold such as `1/3` that is taken exactly.
    pub fn exponents_at(
        &self,
        other: &At,
        threshold: &Expr,
        statistic: Option<&str>,
    ) -> Result<Exponents> {
        threshold.eval(&[])?;
        self.test_against(other, statistic)?.at_exactly(threshold)
    }
}
