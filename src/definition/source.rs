//! A model once it has been read: its domain, and what its geometry comes from.

use super::distribution::Distribution;
use super::domain::Domain;
use super::functional::Functional;
use super::vocabulary::Vocabulary;
use crate::expr::Expr;

/// What a model's geometry is derived from.
#[derive(Clone, Debug)]
pub(crate) enum Source {
    /// D(θ‖θ′), in the parameters and their primes.
    Divergence(Expr),
    /// A convex function, which stands for its Bregman divergence.
    Potential(Expr),
    /// The metric, row by row.
    Metric(Vec<Vec<Expr>>),
    /// A family of distributions, and the divergence between two of them.
    Distribution(Distribution, Functional),
}

impl Source {
    /// The formulas in the parameters. The support and the functional are not among them.
    pub(crate) fn expressions(&self) -> Vec<&Expr> {
        match self {
            Self::Divergence(expr) | Self::Potential(expr) => vec![expr],
            Self::Metric(rows) => rows.iter().flatten().collect(),
            Self::Distribution(distribution, _) => distribution.formulas().iter().collect(),
        }
    }

    /// The same, for what takes a slice of trees.
    pub(crate) fn cloned_expressions(&self) -> Vec<Expr> {
        self.expressions().into_iter().cloned().collect()
    }

    /// With `change` applied to each of its [`expressions`](Self::expressions). Beside a list of probabilities, the
    /// density is left as it was.
    pub(crate) fn map(&self, change: impl Fn(&Expr) -> Expr) -> Self {
        match self {
            Self::Divergence(expr) => Self::Divergence(change(expr)),
            Self::Potential(expr) => Self::Potential(change(expr)),
            Self::Metric(rows) => {
                let changed = |row: &Vec<Expr>| row.iter().map(&change).collect();
                Self::Metric(rows.iter().map(changed).collect())
            }
            Self::Distribution(distribution, functional) => {
                let mut distribution = distribution.clone();
                for formula in distribution.formulas_mut() {
                    *formula = change(formula);
                }
                Self::Distribution(distribution, functional.clone())
            }
        }
    }
}

/// Everything that a model's keys mean.
#[derive(Clone, Debug)]
pub(crate) struct Definition {
    pub domain: Domain,
    pub source: Source,
    /// The names in which later text, such as a loss or a constraint on a mean, is read.
    pub vocabulary: Vocabulary,
}

impl Definition {
    pub(crate) fn distribution(&self) -> Option<&Distribution> {
        match &self.source {
            Source::Distribution(distribution, _) => Some(distribution),
            _ => None,
        }
    }

    /// Whether its metric is Fisher's information, which is never indefinite.
    pub(crate) fn is_fisher(&self) -> bool {
        matches!(&self.source, Source::Distribution(_, functional) if functional.is_kl())
    }

    pub(crate) fn with_source(&self, source: Source) -> Self {
        Self {
            source,
            ..self.clone()
        }
    }

    /// The same distribution under KL, if it names another divergence.
    pub(crate) fn under_kl(&self) -> Option<Self> {
        match &self.source {
            Source::Distribution(distribution, functional) if !functional.is_kl() => {
                Some(self.with_source(Source::Distribution(distribution.clone(), Functional::kl())))
            }
            _ => None,
        }
    }
}
