//! Means over the rows of a design, as formulas.

use crate::data::Design;
use crate::definition::{Definition, Domain};
use crate::error::{Error, Result};
use crate::export::operand::grouped;
use crate::export::routine::Rows;
use crate::expr::{Condition, Expr, Func, Name};

/// The most numbers of a design that a file may hold. This many are about 4 MB of code.
const MAX_STORED: usize = 200_000;
/// From this size on, the doubles are the whole numbers. So to add it and take it away again rounds a count.
const WHOLE_DOUBLES: u64 = 1 << 52;

/// How the rows are averaged over.
pub(super) struct Mean {
    /// `None` if there is one row, whose covariates are plain arguments.
    pub rows: Option<Rows>,
    covariates: Vec<Name>,
    /// How often a row occurs.
    weight: Expr,
    /// The sum of that.
    total: Expr,
}

impl Mean {
    pub(super) fn one_row(domain: &Domain) -> Self {
        Self {
            rows: None,
            covariates: domain.covariates.clone(),
            weight: 1.into(),
            total: 1.into(),
        }
    }

    /// Over the rows that the caller passes.
    pub(super) fn arguments(domain: &Domain) -> Self {
        Self {
            rows: Some(Rows::Arguments(domain.covariates.clone())),
            total: Expr::from(1).apply(Func::Integral),
            ..Self::one_row(domain)
        }
    }

    /// Over the rows of `design`. Unless each occurs once, their weights are a last column.
    pub(super) fn stored(definition: &Definition, design: &Design, alpha: &Expr) -> Result<Self> {
        let mut mean = Self::one_row(&definition.domain);
        let mut names = mean.covariates.clone();
        let size = design.rows.len().saturating_mul(names.len());
        if size > MAX_STORED {
            return Err(Error::limit(format!(
                "the design's distinct rows have {size} numbers, past the limit of {MAX_STORED} that a file may store"
            )));
        }

        let column = |index: usize| {
            design
                .rows
                .iter()
                .map(|row| row.covariates[index])
                .collect()
        };
        let mut columns: Vec<Vec<f64>> = (0..names.len()).map(column).collect();
        if design.rows.iter().any(|row| row.weight != 1.0) {
            let mut name = String::from("weight");
            while definition.vocabulary.has(&name) || alpha.mentions(&name) {
                name.push('_');
            }
            mean.weight = Expr::symbol(&name);
            names.push(name.into());
            columns.push(design.rows.iter().map(|row| row.weight).collect());
        }

        mean.total = design.total_weight().into();
        mean.rows = Some(Rows::Stored { names, columns });
        Ok(mean)
    }

    /// The mean of `weight` times `factors`, which are mostly covariates.
    ///
    /// What is the same at every row stays outside the sum, and the factors are put in one order. So entries that are
    /// multiples of each other share a sum, and all share the weight.
    pub(super) fn of(&self, weight: &Expr, factors: &[&Expr]) -> Expr {
        if weight.is_zero() || factors.iter().any(|factor| factor.is_zero()) {
            return 0.into();
        }

        let (mut outside, weight) = self.split(weight);
        let mut inside = Vec::new();
        for factor in factors {
            let (fixed, varying) = self.split(factor);
            outside *= fixed;
            inside.push(grouped(&varying));
        }
        inside.sort_by_key(|factor| self.place_of(factor));

        let is_fixed = weight.is_one() && inside.iter().all(Expr::is_one);
        if self.rows.is_none() || is_fixed {
            return outside * weight * Expr::product(inside);
        }
        let term = grouped(&(weight * &self.weight)) * Expr::product(inside);
        outside * grouped(&(term.apply(Func::Integral) / &self.total))
    }

    /// The factors of `value` that are the same at every row, and the others.
    fn split(&self, value: &Expr) -> (Expr, Expr) {
        let factors = value.factors().iter().cloned();
        let (varying, fixed): (Vec<Expr>, Vec<Expr>) =
            factors.partition(|factor| factor.mentions_any(&self.covariates));
        (Expr::product(fixed), Expr::product(varying))
    }

    /// Where `factor` is among the covariates, if it is one.
    fn place_of(&self, factor: &Expr) -> Option<usize> {
        let name = factor.as_symbol()?;
        self.covariates.iter().position(|own| own == name)
    }

    /// That `condition` fails at no row.
    pub(super) fn at_every_row(&self, condition: &Condition) -> Condition {
        if self.rows.is_none() || !condition.excess().mentions_any(&self.covariates) {
            return condition.clone();
        }
        condition.if_else(0, 1).apply(Func::Integral).at_most(0)
    }
}

/// That `count`, which is a double, is a whole number.
pub(super) fn is_whole(count: &Name) -> Condition {
    let size = Expr::symbol(count).abs();
    let shift = Expr::from(WHOLE_DOUBLES);
    let rounded = (&size + &shift).apply(Func::Grouped) - shift;
    rounded.equal_to(size)
}
