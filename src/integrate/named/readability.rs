//! Whether what is left of a reduced integrand is better to name than the product of scores that it came from.

use super::chart::{Cover, Integrand};
use super::echelon::{Column, Row};
use super::terms::poles;
use crate::algebra::Exact;

/// A combination of other integrals that has more terms than this is harder to read than a new integral.
const MAX_COMBINATION: usize = 28;

pub(super) fn is_readable<'a>(cover: &Cover<'a>, row: &Row<'a>, integrand: &Integrand<'a>) -> bool {
    let weight = row.known.weight() + row.open.values().map(|own| own.weight()).sum::<usize>();
    let is_fit_on = |sheet: usize| {
        let own = row.open.keys().filter(|column| column.sheet == sheet);
        let columns: Vec<Column<'a>> = own.copied().collect();
        let products = integrand.iter().filter(|product| product.sheet == sheet);

        // A product of scores is shorter than two terms, and does not cancel.
        columns.len() <= products.count()
            && (columns.len() < 2 || !columns.iter().any(|own| may_cancel(cover, *own)))
            && !has_mirror_images(cover, &columns)
    };
    weight <= MAX_COMBINATION
        && (0..cover.sheets.len()).all(is_fit_on)
        && !has_new_pole(row, integrand)
}

/// Whether the term is over a power of z. Then another may cancel its pole, and take all the digits with it.
fn may_cancel<'a>(cover: &Cover<'a>, column: Column<'a>) -> bool {
    let range = cover.sheets[column.sheet].range;
    !range.is_discrete && column.term.denominator_primes().contains(&range.z)
}

/// Whether one of `columns` is another reflected, so that the integrand is shorter without them.
fn has_mirror_images<'a>(cover: &Cover<'a>, columns: &[Column<'a>]) -> bool {
    columns.iter().any(|column| {
        let Some(mirrored) = cover.symmetry(column.sheet) else {
            return false;
        };
        let z = cover.sheets[column.sheet].range.z;
        let image = column.term.at(z, mirrored);
        let mut others = columns.iter().filter(|other| *other != column);
        others.any(|other| !(image / other.term).depends_on(&[z]))
    })
}

/// Whether `row` has a pole within the ranges that the `integrand` which it equals has not.
fn has_new_pole<'a>(row: &Row<'a>, integrand: &Integrand<'a>) -> bool {
    let factors = integrand.iter().flat_map(|product| &product.factors);
    let allowed: Vec<Exact<'a>> = factors.filter_map(|own| poles(*own)).flatten().collect();
    let has_other = |value: &Exact<'a>| {
        poles(*value).is_none_or(|poles| poles.iter().any(|pole| !allowed.contains(pole)))
    };
    row.open.values().chain([&row.known]).any(has_other)
}
