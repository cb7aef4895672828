//! A witness that a distribution is not a flat family, in any coordinates.
//!
//! The densities of a mixture family with n parameters span at most n + 1 dimensions. So do the differences of an
//! exponential family's log densities, together with the constants. Take n + 2 members, and evaluate them at several
//! values of the variables. If the Gram matrix of those columns is proved regular, they span too much.

use crate::analysis::separation::FlatFamily;
use crate::budget;
use crate::definition::{Distribution, Domain};
use crate::expr::Name;
use crate::geometry::draw;
use crate::numeric::{Random, linear};
use crate::real::{Ball, Big, Field, Real};
use crate::tape::Tape;

/// Any seed serves. A fixed one gives the same answer on every run.
const SEED: u64 = 5;
/// The values of the variables that are drawn for each member. Draws of a count repeat, and some have no valid density.
const DRAWS_PER_MEMBER: usize = 6;
/// The precision of the elimination. Neighbouring densities are nearly dependent, and a Gram matrix squares that.
const BITS: usize = 256;

/// Why `distribution` is not a `family` of this kind, if that can be shown.
pub(super) fn witness_against(
    family: FlatFamily,
    domain: &Domain,
    distribution: &Distribution,
) -> Option<String> {
    let count = domain.dimension + 2;
    let mut members = Members::sample(count, family, domain, distribution)?;

    let are_independent = Big::with_bits(BITS, || {
        let mut rows = Vec::new();
        for _ in 0..DRAWS_PER_MEMBER * count {
            if budget::is_stopped() {
                return false;
            }
            let row = members.draw_row();
            if row.iter().all(Real::is_valid) {
                rows.push(row);
            }
        }
        has_independent_columns(&rows, count)
    });

    let functions = match family {
        FlatFamily::Exponential => "log densities",
        FlatFamily::Mixture => "densities",
    };
    are_independent
        .then(|| format!("its {functions} at {count} seeded points are affinely independent"))
}

/// Members of a family at seeded parameters, with the same constants and covariates.
struct Members<'d> {
    family: FlatFamily,
    distribution: &'d Distribution,
    /// The model's symbols and covariates, and then the variables.
    names: Vec<Name>,
    /// The density or its logarithm, whichever would be affine, in those names.
    tape: Tape,
    /// The parameters of each member.
    parameters: Vec<Vec<f64>>,
    /// The symbols and covariates of the first member, from which the variables are drawn.
    first: Vec<Ball>,
    random: Random,
}

impl<'d> Members<'d> {
    fn sample(
        count: usize,
        family: FlatFamily,
        domain: &Domain,
        distribution: &'d Distribution,
    ) -> Option<Self> {
        let mut random = Random::new(SEED);
        let mut points = Vec::new();
        for _ in 0..count {
            points.push(domain.sample(&mut random, 1.0).ok()?.values);
        }
        let design = domain.sample_design(&mut random);
        let covariates = &design.rows[0].covariates;
        let first = points[0].iter().chain(covariates).copied().map(Ball::exact);

        let function = match family {
            FlatFamily::Exponential => distribution.log_density(),
            FlatFamily::Mixture => distribution.density.clone(),
        };
        let names = [domain.names(), distribution.names()].concat();
        Some(Self {
            family,
            distribution,
            tape: Tape::compile(&[function], &names),
            names,
            first: first.collect(),
            parameters: points
                .iter()
                .map(|point| point[..domain.dimension].to_vec())
                .collect(),
            random,
        })
    }

    /// The functions whose span is in question, at one new value of the variables.
    fn draw_row(&mut self) -> Vec<Big> {
        let mut inputs = self.first.clone();
        for variable in &self.distribution.variables {
            inputs.push(draw(variable, &self.names, &inputs, &mut self.random));
        }

        let value = |parameters: &Vec<f64>| {
            let shared = inputs[parameters.len()..].iter().map(Ball::mid);
            let own = parameters.iter().copied().chain(shared);
            let own: Vec<Big> = own.map(Big::exact).collect();
            self.tape.eval(&own).swap_remove(0)
        };
        let mut row: Vec<Big> = self.parameters.iter().map(value).collect();

        // Differences from the first log density cancel C(x), and a column of ones takes up ψ.
        if self.family == FlatFamily::Exponential {
            let first = std::mem::replace(&mut row[0], Big::exact(1.0));
            for entry in &mut row[1..] {
                *entry = entry.clone() - &first;
            }
        }
        row
    }
}

/// Whether the Gram matrix of the columns is eliminated with pivots whose error bounds exclude zero.
fn has_independent_columns(rows: &[Vec<Big>], columns: usize) -> bool {
    let inner_product =
        |i: usize, j: usize| Big::exact(0.0).total(rows.iter().map(|row| row[i].clone() * &row[j]));
    let gram = (0..columns)
        .map(|i| (0..columns).map(|j| inner_product(i, j)).collect())
        .collect();

    let merit = |pivot: &Big| pivot.sign()?.is_ne().then(|| pivot.log2_size());
    linear::solve(gram, merit).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Model;

    fn is_refuted(name: &str, family: FlatFamily) -> bool {
        let model = Model::from_catalogue(name).unwrap();
        let definition = &model.engine().definition;
        witness_against(
            family,
            &definition.domain,
            definition.distribution().unwrap(),
        )
        .is_some()
    }

    #[test]
    fn only_what_is_false_is_refuted() {
        assert!(!is_refuted("gamma", FlatFamily::Exponential));
        assert!(is_refuted("gamma", FlatFamily::Mixture));
        assert!(is_refuted("cauchy", FlatFamily::Exponential));
        assert!(!is_refuted("bernoulli", FlatFamily::Mixture));

        // Its three probabilities lie on a parabola, and not on a line.
        assert!(is_refuted("hardy_weinberg", FlatFamily::Mixture));
    }
}
