//! The values of a formula on its removable sites, where no precision is enough for the formula itself.

use super::{Goal, Site};
use crate::algebra::Algebra;
use crate::budget::Meter;
use crate::expr::Expr;

/// `formula`, with a branch for each of `sites` on which it has no value but has a limit.
///
/// Its numbers have more digits than extended precision holds, so the result can be taken for an exact formula.
pub(in crate::export) fn with_limits(
    formula: &Expr,
    sites: &[Site],
    algebra: &Algebra,
    work: &Meter,
) -> Expr {
    // Crossings come last among the sites, and so are tested first.
    let mut filled = formula.clone();
    for site in sites.iter().filter(|site| site.can_be_hit()) {
        if let Some(limit) = site.search(Goal::Limit, formula, algebra, work) {
            // The remainder vanishes on the site, unless its terms have no value there.
            let value = limit
                .remainder
                .at_most(0)
                .if_else(limit.value, Expr::undefined());
            filled = site.variable.equal_to(0).if_else(value, filled);
        }
    }
    filled
}

impl Site {
    /// Whether a point of doubles in the domain can lie exactly on it.
    fn can_be_hit(&self) -> bool {
        self.loci.iter().all(|locus| locus.can_be_hit)
    }
}
