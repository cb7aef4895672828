//! The file of `mvnormal(d)`. The language has no matrices, so the inverse covariance is written out by cofactors.

use super::file::ModelFile;
use crate::error::{Error, Result};
use crate::expr::Expr;

/// A determinant written out has d! terms.
const MAX_DIMENSION: i64 = 6;

/// The name of an entry of the covariance, which is symmetric.
fn entry(row: i64, column: i64) -> String {
    format!("s{}{}", row.min(column), row.max(column))
}

fn without(indices: &[i64], left_out: i64) -> Vec<i64> {
    let others = indices.iter().filter(|index| **index != left_out);
    others.copied().collect()
}

/// (−1)^`count`.
fn alternating_sign(count: i64) -> i64 {
    if count % 2 == 0 { 1 } else { -1 }
}

/// The determinant of the covariance's given rows and columns, by Laplace's expansion along the first row.
fn minor(rows: &[i64], columns: &[i64]) -> Expr {
    let Some((&row, other_rows)) = rows.split_first() else {
        return 1.into();
    };

    let term = |(place, &column): (i64, &i64)| {
        let rest = minor(other_rows, &without(columns, column));
        Expr::symbol(&entry(row, column)) * rest * alternating_sign(place)
    };
    Expr::sum((0..).zip(columns).map(term))
}

/// The normal distribution in `d` dimensions, by its means and covariance.
pub(super) fn file(d: i64) -> Result<ModelFile> {
    if !(1..=MAX_DIMENSION).contains(&d) {
        return Err(Error::limit(format!(
            "the dimension of `mvnormal` must be from 1 to the limit of {MAX_DIMENSION}"
        )));
    }

    let axes: Vec<i64> = (1..=d).collect();
    let mut file = ModelFile {
        name: Some(format!("Normal distribution in {d} dimensions")),
        description: Some("The means m, then the upper triangle of the covariance s.".into()),
        parameters: axes.iter().map(|i| format!("m{i}")).collect(),
        support: axes
            .iter()
            .map(|i| format!("x{i} in (-inf, inf)"))
            .collect(),
        ..ModelFile::default()
    };

    // The terms of (x − m)ᵀ adj(s) (x − m).
    let mut terms = Vec::new();
    for i in 1..=d {
        file.parameters.push(format!("{} > 0", entry(i, i)));
        terms.push(format!("c{i}{i}*(x{i} - m{i})^2"));
        for j in i + 1..=d {
            file.parameters.push(entry(i, j));
            terms.push(format!("2*c{i}{j}*(x{i} - m{i})*(x{j} - m{j})"));
        }
        for j in i..=d {
            let cofactor = minor(&without(&axes, i), &without(&axes, j)) * alternating_sign(i + j);
            file.define.insert(format!("c{i}{j}"), cofactor.to_string());
        }
    }
    let form = terms.join(" + ");
    file.density = Some(format!("exp(-({form})/(2*det))/sqrt((2*pi)^{d}*det)"));

    let first_row: Vec<String> = axes.iter().map(|j| format!("s1{j}*c1{j}")).collect();
    file.define.insert("det".into(), first_row.join(" + "));

    // Sylvester's criterion: the matrix is positive definite where its leading minors are positive.
    for size in 2..=axes.len() {
        let leading = &axes[..size];
        let constraint = minor(leading, leading).greater_than(0);
        file.constraints.push(constraint.to_string());
    }
    Ok(file)
}
