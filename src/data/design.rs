//! The covariates over which a conditional model's tensors are averaged.

use crate::definition::Domain;
use crate::numeric::Random;

/// Distinct rows of covariates, and how often each occurs.
#[derive(Clone, Debug, Default)]
pub(crate) struct Design {
    pub rows: Vec<DesignRow>,
    /// Whether each value stands for its shortest decimal, as it does if it was read from text.
    pub is_typed: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct DesignRow {
    pub covariates: Vec<f64>,
    /// How often it occurs.
    pub weight: f64,
}

impl Design {
    pub(crate) fn one_row(covariates: Vec<f64>) -> Self {
        Self {
            rows: vec![DesignRow {
                covariates,
                weight: 1.0,
            }],
            is_typed: false,
        }
    }

    pub(crate) fn total_weight(&self) -> f64 {
        self.rows.iter().map(|row| row.weight).sum()
    }
}

impl Domain {
    /// One ordinary row of covariates: positive, as a logarithm or a power needs, and near 1.
    pub(crate) fn sample_design(&self, random: &mut Random) -> Design {
        let covariates = self.covariates.iter().map(|_| random.between(0.3, 1.5));
        Design::one_row(covariates.collect())
    }
}
