//! The covariates over which a conditional model's tensors are averaged.

use crate::definition::Domain;
use crate::numeric::Random;

/// Distinct rows of covariates, and how often each occurs.
#[derive(Clone, Debug, Default)]
pub(crate) struct Design {
    /// The covariates of each row, and its weight.
    pub rows: Vec<(Vec<f64>, f64)>,
    /// Whether each value stands for its shortest decimal, as it does if it was read from text.
    pub is_typed: bool,
}

impl Design {
    pub(crate) fn one_row(covariates: Vec<f64>) -> Self {
        Self {
            rows: vec![(covariates, 1.0)],
            is_typed: false,
        }
    }

    pub(crate) fn total_weight(&self) -> f64 {
        self.rows.iter().map(|(_, weight)| weight).sum()
    }
}

impl Domain {
    /// One ordinary row of covariates: positive, as a logarithm or a power needs, and near 1.
    pub(crate) fn sample_design(&self, random: &mut Random) -> Design {
        let covariates = self.covariates.iter().map(|_| random.between(0.3, 1.5));
        Design::one_row(covariates.collect())
    }
}
