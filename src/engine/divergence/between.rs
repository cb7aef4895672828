//! The divergence between two distributions, as a function of its [integrals](Integral).
//!
//! Where an integral is exactly zero or is infinite, the function is replaced by its limit, which may be infinite too.

use std::cell::OnceCell;
use std::cmp::Ordering;

use super::cell::Cell;
use super::integral::{EPSILON, Integral, Integrands, LOG_MASSES, Total, limit_in_epsilon};
use super::mass::Mass;
use super::overlap::cells;
use super::pair::Pair;
use crate::definition::{Definition, Distribution, Functional, Limit, Point, Site, primed};
use crate::error::{Cause, Error, ErrorKind, Result};
use crate::expr::{Expr, Name};
use crate::real::{Ball, Real};
use crate::tape::{Ladder, Tape, Task, escalate, inaccurate, settle};

/// The divergence `functional` between the two members of `family` at `pair`.
pub(super) fn divergence(
    definition: &Definition,
    family: &Distribution,
    functional: &Functional,
    pair: Pair<'_>,
) -> Result<f64> {
    let site = &pair.site(definition);
    let family = &with_list_normalised(family);
    let members = Members {
        definition,
        site,
        family,
        pair,
    };
    let first = members.at(pair.from, Expr::clone)?;
    let second = members.at(pair.to, |expr| at_second_point(site, expr))?;

    let cells = &cells(site, [&first.distribution, &second.distribution])?;
    if cells
        .iter()
        .all(|cell| cell.densities[0] == cell.densities[1])
    {
        return Ok(0.0);
    }

    let functional = &functional
        .limit_at(site)
        .unwrap_or_else(|| functional.clone());
    let names = &[
        definition.domain.paired().names(),
        LOG_MASSES.map(Name::from).into(),
    ]
    .concat();
    let integrands = Integrands {
        site,
        family,
        cells,
        names,
        is_kl: functional.is_kl(),
    };
    let integrals = functional
        .integrands
        .iter()
        .map(|integrand| integrands.integral(integrand));

    let between = Between {
        integrals: integrals.collect::<Result<_>>()?,
        masses: first.mass.zip(second.mass).map(Into::into),
        site,
        functional,
        cells,
        names,
        pair,
        are_equal: OnceCell::new(),
    };
    let is_sum = cells.iter().all(Cell::is_single_outcome);
    escalate(
        &between,
        if is_sum {
            Ladder::FORMULAS
        } else {
            Ladder::QUADRATURE
        },
    )
}

/// A list of probabilities needs no quadrature to be normalised, so that is done in its formulas.
fn with_list_normalised(family: &Distribution) -> Distribution {
    let mut family = family.clone();
    if family.normalize
        && let Some(list) = &mut family.probabilities
    {
        let total = Expr::sum(list.clone());
        for probability in list {
            *probability = &*probability / &total;
        }
        family.normalize = false;
    }
    family
}

/// `expr` with a prime on each parameter that differs at the second point. The others keep their names, so that what
/// the two densities share can be seen to be shared.
fn at_second_point(site: &Site<'_>, expr: &Expr) -> Expr {
    expr.substitute(|name| {
        let second = primed(name);
        let has_moved = site.value(&second)? != site.value(name)?;
        has_moved.then(|| Expr::symbol(&second))
    })
}

/// The distribution at one of the two points.
struct Member<'a> {
    distribution: Distribution,
    /// What it is to be divided by, if it is not normalised.
    mass: Option<Mass<'a>>,
}

/// Finds and checks the [`Member`]s of a family at a pair of points.
struct Members<'s, 'p> {
    definition: &'s Definition,
    site: &'s Site<'s>,
    family: &'s Distribution,
    pair: Pair<'p>,
}

impl<'p> Members<'_, 'p> {
    /// The member at `point`, or its limit at an end of the ranges. `rename` puts it in the symbols of the pair.
    fn at(&self, point: &Point, rename: impl Fn(&Expr) -> Expr) -> Result<Member<'p>> {
        let ends = self.definition.domain.active_inequalities(point)?;
        let is_at_end = !ends.is_empty();

        let Some(distribution) = Site::new(self.definition, point).member(self.family, &ends)?
        else {
            let error = Error::not_computed("no distribution was found at this end of the ranges");
            return Err(self.refusal_at_end(point, error));
        };
        let distribution = distribution.map(rename);

        let mass = Mass::new(self.site, &distribution, self.pair).and_then(|mass| {
            if !self.family.normalize {
                return mass.check_is_one().map(|()| None);
            }
            // A limit may have no finite mass.
            if is_at_end {
                mass.log::<Ball>()?;
            }
            Ok(Some(mass))
        });

        let mass = match mass {
            Ok(mass) => mass,
            Err(error) if is_at_end => return Err(self.refusal_at_end(point, error)),
            Err(error) if error.kind() == ErrorKind::DoesNotExist || self.family.normalize => {
                return Err(error);
            }
            // The total could not be checked. The divergence's own integrals will say whether they are within reach.
            Err(_) => None,
        };
        Ok(Member { distribution, mass })
    }

    /// With no distribution there, a point at an excluded end is simply outside. At an included end, `error` stands.
    fn refusal_at_end(&self, point: &Point, error: Error) -> Error {
        match self.definition.domain.check(point) {
            Err(outside) => outside.with_hint(
                "a divergence accepts an end of a range only where a distribution is found",
            ),
            Ok(_) => error,
        }
    }
}

/// The divergence at one pair of points, ready to be worked out in any precision.
struct Between<'a> {
    site: &'a Site<'a>,
    functional: &'a Functional,
    cells: &'a [Cell],
    /// See [`Integrands::names`].
    names: &'a [Name],
    integrals: Vec<Integral>,
    /// What the two densities are divided by, if anything.
    masses: Option<[Mass<'a>; 2]>,
    pair: Pair<'a>,
    /// Whether the two densities are proved to be the same function.
    are_equal: OnceCell<bool>,
}

impl Task for Between<'_> {
    type Output = f64;

    fn run<R: Real>(&self, _is_last: bool) -> Result<f64> {
        let mut inputs = self.pair.inputs::<R>();
        match &self.masses {
            Some([first, second]) => inputs.extend([first.log()?, second.log()?]),
            None => inputs.extend([R::exact(0.0), R::exact(0.0)]),
        }

        let mut totals = Vec::new();
        let mut zeros = Vec::new();
        let mut infinite = Vec::new();
        for (place, integral) in self.integrals.iter().enumerate() {
            if matches!(integral, Integral::Zero) {
                zeros.push(place);
            }
            match integral.total(&inputs)? {
                Total::Finite(total) => totals.push(total),
                Total::Infinite(signs) => {
                    infinite.push((place, signs));
                    totals.push(R::invalid());
                }
            }
        }
        inputs.extend(totals);

        match infinite.as_slice() {
            [] if zeros.is_empty() => self.rounded(&self.eval(&self.functional.outer, &inputs)),
            [] => self.outer_limit(&zeros, &Expr::symbol(EPSILON), &inputs),
            [(place, signs)] => self.with_infinite_integral(*place, signs, &inputs),
            _ => Err(indeterminate()),
        }
    }
}

impl Between<'_> {
    /// `inputs` has the values of the names, and then those of the integrals.
    fn eval<R: Real>(&self, expr: &Expr, inputs: &[R]) -> R {
        let names = [self.names, &self.functional.integral_names()].concat();
        Tape::compile(std::slice::from_ref(expr), &names)
            .eval(inputs)
            .swap_remove(0)
    }

    /// `value` as a double. A divergence has no natural size, so it is zero only on proof.
    fn rounded<R: Real>(&self, value: &R) -> Result<f64> {
        let prove_equal = || {
            self.cells
                .iter()
                .all(|cell| cell.has_equal_densities(self.site))
        };
        if value.sign().is_none() && *self.are_equal.get_or_init(prove_equal) {
            return Ok(0.0);
        }
        settle(value, f64::NEG_INFINITY, false, "the divergence")
    }

    /// The limit of the function of the integrals, when those at `places` are `path`, a function of [`EPSILON`].
    fn outer_limit<R: Real>(&self, places: &[usize], path: &Expr, inputs: &[R]) -> Result<f64> {
        let names = self.functional.integral_names();
        let mut outer = self.functional.outer.clone();
        for &place in places {
            outer = outer.replace(&names[place], path);
        }

        match limit_in_epsilon(self.site, &outer)? {
            Limit::Finite(limit) => self.rounded(&self.eval(&limit, inputs)),
            Limit::Infinite(direction) => match self.eval(&direction, inputs).sign() {
                Some(Ordering::Greater) => Ok(f64::INFINITY),
                Some(Ordering::Less) => Ok(f64::NEG_INFINITY),
                Some(Ordering::Equal) | None => Err(inaccurate("the divergence")),
            },
        }
    }

    /// The limit as the integral at `place` goes to infinity, with each of the `signs` that it may have. No divergence
    /// is negative, and that settles the sign where quadrature leaves it open.
    fn with_infinite_integral<R: Real>(
        &self,
        place: usize,
        signs: &[Ordering],
        inputs: &[R],
    ) -> Result<f64> {
        let mut limits = Vec::new();
        for &sign in signs {
            let path = Expr::from(sign as i32) / Expr::symbol(EPSILON);
            limits.push(self.outer_limit(&[place], &path, inputs)?);
        }

        limits.retain(|limit| *limit >= 0.0);
        limits.dedup();
        match limits[..] {
            [limit] => Ok(limit),
            _ => Err(indeterminate()),
        }
    }
}

/// The refusal where infinite integrals leave the divergence with no one limit. Its cause says that more precision
/// would not help.
fn indeterminate() -> Error {
    Error::not_computed(
        "the divergence could not be computed: its formula has no known value where an integral in it diverges",
    )
    .caused_by(Cause::Exhausted)
}
