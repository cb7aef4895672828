//! The divergence between two distributions, cell by cell.
//!
//! Where one density is absent, the integrand is replaced by its exact limit. The divergence is infinite if that
//! limit is, or if quadrature proves an integral to be, and the formula around the integrals then has no bound.

use std::cell::OnceCell;
use std::cmp::Ordering;

use super::mass::Mass;
use super::overlap::{Cell, cells};
use super::{Pair, split_weights};
use crate::definition::{
    Approach, Definition, Distribution, Functional, Limit, Point, Site, primed,
};
use crate::error::{Cause, Error, ErrorKind, Result};
use crate::expr::{Expr, Name};
use crate::integrate::exact::Weight;
use crate::integrate::numeric::{Frame, Integrator, Problem};
use crate::real::{Field, Real};
use crate::tape::{Ladder, Tape, Task, escalate, inaccurate, settle};

const MASSES: [&str; 2] = ["#log_mass", "#log_mass'"];
const EPSILON: &str = "#epsilon";

pub(super) fn divergence(
    definition: &Definition,
    family: &Distribution,
    functional: &Functional,
    pair: Pair<'_>,
) -> Result<f64> {
    let site = Site::between(definition, pair.0, pair.1);
    let family = with_list_normalised(family);
    let (first, first_mass) = checked_member(definition, &site, &family, pair, pair.0, |expr| {
        expr.clone()
    })?;
    let (second, second_mass) = checked_member(definition, &site, &family, pair, pair.1, |expr| {
        at_second_point(&site, expr)
    })?;

    let cells = cells(&site, [&first, &second])?;
    if cells
        .iter()
        .all(|cell| cell.densities[0] == cell.densities[1])
    {
        return Ok(0.0);
    }

    let functional = functional
        .limit_at(&site)
        .unwrap_or_else(|| functional.clone());
    let names = [
        definition.domain.paired().names(),
        MASSES.map(Name::from).into(),
    ]
    .concat();
    let builder = Builder {
        site: &site,
        family: &family,
        names: &names,
        is_kl: functional.is_kl(),
    };
    let integrals = functional
        .integrands
        .iter()
        .map(|integrand| builder.integral(integrand, &cells));
    let between = Between {
        integrals: integrals.collect::<Result<_>>()?,
        masses: first_mass.zip(second_mass).map(Into::into),
        site: &site,
        functional: &functional,
        cells: &cells,
        names: &names,
        pair,
        are_equal: OnceCell::new(),
    };
    let is_integrated = cells.iter().any(|cell| !cell.variables.is_empty());
    escalate(
        &between,
        if is_integrated {
            Ladder::QUADRATURE
        } else {
            Ladder::FORMULAS
        },
    )
}

fn with_list_normalised(family: &Distribution) -> Distribution {
    let mut family = family.clone();
    if let Some(list) = family.probabilities.as_mut().filter(|_| family.normalize) {
        let total = Expr::sum(list.clone());
        list.iter_mut().for_each(|p| *p = &*p / &total);
        family.normalize = false;
    }
    family
}

/// A parameter that has not moved keeps its name, so that what the two densities share can be seen to be shared.
fn at_second_point(site: &Site<'_>, expr: &Expr) -> Expr {
    expr.substitute(|name| {
        let second = primed(name);
        (site.value(&second)? != site.value(name)?).then(|| Expr::symbol(&second))
    })
}

/// The distribution at one of the two points, in the symbols of `site`, and its mass if it is to be divided by that.
fn checked_member<'a>(
    definition: &Definition,
    site: &Site<'_>,
    family: &Distribution,
    pair: Pair<'a>,
    point: &Point,
    rename: impl Fn(&Expr) -> Expr,
) -> Result<(Distribution, Option<Mass<'a>>)> {
    let domain = site.domain();
    let ends = domain.ends(point)?;
    let no_distribution = |error: Error| match domain.check(point) {
        Err(outside) => outside
            .with_hint("a divergence accepts an end of a range only where a distribution is found"),
        Ok(_) => error,
    };

    let own_site = Site::new(definition, point);
    let missing = || {
        no_distribution(Error::not_computed(
            "no distribution was found at this end of the ranges",
        ))
    };
    let member = own_site
        .member(family, &ends)?
        .ok_or_else(missing)?
        .map(rename);

    let checked = Mass::new(site, &member, pair).and_then(|mass| match family.normalize {
        true if ends.is_empty() => Ok(Some(mass)),
        true => mass.log::<crate::real::Ball>().map(|_| Some(mass)),
        false => mass.check_is_one().map(|()| None),
    });
    match checked {
        Ok(mass) => Ok((member, mass)),
        Err(error) if !ends.is_empty() => Err(no_distribution(error)),
        // The divergence's own integrals will say whether they are within reach.
        Err(error) if error.kind() != ErrorKind::DoesNotExist && !family.normalize => {
            Ok((member, None))
        }
        Err(error) => Err(error),
    }
}

/// One integral of the divergence's formula.
enum Integral {
    /// Its integrand is zero in every cell.
    Zero,
    Infinite(Ordering),
    Sum {
        outcomes: Tape,
        ranges: Vec<Integrator>,
    },
}

struct Builder<'a> {
    site: &'a Site<'a>,
    family: &'a Distribution,
    /// The symbols of both points, and the logarithms of the two masses.
    names: &'a [Name],
    is_kl: bool,
}

impl Builder<'_> {
    fn integral(&self, integrand: &Expr, cells: &[Cell]) -> Result<Integral> {
        let approach = Approach {
            site: self.site,
            epsilon: EPSILON.into(),
        };
        let mut live = Vec::new();
        for cell in cells {
            let mut own = cell.restrict(integrand);
            if let Some(absent) = cell.densities.iter().position(Option::is_none) {
                let fading = own.replace(
                    [Functional::P, Functional::Q][absent],
                    &Expr::symbol(EPSILON),
                );
                own = match approach.limit(&fading).ok_or_else(no_limit)? {
                    Limit::Finite(limit) => limit,
                    Limit::Infinite(direction) => return self.infinite(&direction, cell),
                };
            }
            let is_shared = cells.len() > 1 && self.vanishes_as_shared(&own, cell);
            if !own.is_zero() && !is_shared {
                live.push((cell, own));
            }
        }
        if live.is_empty() {
            return Ok(Integral::Zero);
        }

        let (outcomes, ranges): (Vec<_>, Vec<_>) = live
            .into_iter()
            .partition(|(cell, _)| cell.variables.is_empty());
        let term = |(cell, integrand): &(&Cell, Expr)| {
            let [p, q] = densities(cell);
            Functional::integrand_of(integrand, &p, &q)
        };
        Ok(Integral::Sum {
            outcomes: Tape::compile(&[Expr::sum(outcomes.iter().map(term))], self.names),
            ranges: ranges
                .iter()
                .map(|(cell, integrand)| self.integrator(integrand, cell))
                .collect::<Result<_>>()?,
        })
    }

    /// Whether the two densities agree on a range, and the integrand is then zero, as no quadrature could show.
    fn vanishes_as_shared(&self, integrand: &Expr, cell: &Cell) -> bool {
        let [Some(p), Some(q)] = &cell.densities else {
            return false;
        };
        !cell.variables.is_empty()
            && !self.family.normalize
            && self.site.vanishes(&(p - q))
            && self
                .site
                .vanishes(&integrand.replace(Functional::Q, &Expr::symbol(Functional::P)))
    }

    /// The integrand is infinite wherever the one density in `cell` is positive.
    fn infinite(&self, direction: &Expr, cell: &Cell) -> Result<Integral> {
        let [present, _] = densities(cell)
            .map(|density| density.substitute(|name| MASSES.contains(&name).then(|| 0.into())));
        let is_positive = cell.sign_inside(self.site, &present) == Some(Ordering::Greater);
        match self.site.sign(direction) {
            Some(sign) if sign.is_ne() && is_positive => Ok(Integral::Infinite(sign)),
            _ => Err(no_limit()),
        }
    }

    fn integrator(&self, integrand: &Expr, cell: &Cell) -> Result<Integrator> {
        let domain = self.site.domain().paired();
        let terms = split_weights(self.site.domain(), self.family, integrand)?;
        let with_exact_zeros = |density: Expr| {
            Distribution {
                variables: cell.variables.clone(),
                density,
                ..self.family.clone()
            }
            .with_exact_zeros(&domain)
        };
        let densities: Vec<Expr> = densities(cell).map(with_exact_zeros).into();

        let weights = || terms.iter().map(|(weight, _)| weight);
        let is_mixed = |weight: &&Weight| {
            let powers = [&weight.power, &weight.second_power];
            !(powers.iter().any(|power| power.is_zero())
                && powers.iter().any(|power| power.is_one()))
        };
        let product = |weight: &Weight| {
            densities[0].pow(&weight.power) * densities[1].pow(&weight.second_power)
        };
        let guides = weights().filter(is_mixed).map(product).collect();
        let extras = weights().map(Weight::expr).collect();

        let coefficients: Vec<Expr> = terms
            .iter()
            .map(|(_, coefficient)| coefficient.clone())
            .collect();
        let components = move |frame: &Frame<'_>| {
            let logs = frame.graph.compile(&frame.logs, frame.names, frame.wires);
            let coefficients = frame.graph.compile(&coefficients, frame.names, frame.wires);
            let terms = coefficients
                .iter()
                .enumerate()
                .map(|(index, coefficient)| frame.weight(index, &logs) * coefficient);
            Ok(vec![frame.graph.zero().total(terms)])
        };
        Integrator::new(Problem {
            variables: cell.variables.clone(),
            names: self.names.to_vec(),
            parameters: Vec::new(),
            densities,
            guides,
            extras,
            is_polynomial: self.is_kl,
            components: Box::new(components),
            yardsticks: Vec::new(),
        })
    }
}

/// The normalised densities. One that is absent, and so is no longer in the integrand, repeats the other.
fn densities(cell: &Cell) -> [Expr; 2] {
    let normalised =
        |own: usize| Some(cell.densities[own].as_ref()? / Expr::symbol(MASSES[own]).exp());
    [0, 1].map(|own| {
        normalised(own)
            .or_else(|| normalised(1 - own))
            .unwrap_or_else(|| 0.into())
    })
}

fn no_limit() -> Error {
    Error::not_computed(
        "the divergence could not be computed: its integrand has no known limit where a density is zero",
    )
    .caused_by(Cause::Exhausted)
}

struct Between<'a> {
    site: &'a Site<'a>,
    functional: &'a Functional,
    cells: &'a [Cell],
    names: &'a [Name],
    integrals: Vec<Integral>,
    masses: Option<[Mass<'a>; 2]>,
    pair: Pair<'a>,
    /// Whether the two densities are proved to be the same function.
    are_equal: OnceCell<bool>,
}

/// The value of an integral.
enum Total<R> {
    Finite(R),
    /// The signs that it may have.
    Infinite(Vec<Ordering>),
}

impl Integral {
    fn total<R: Real>(&self, inputs: &[R]) -> Result<Total<R>> {
        let (outcomes, ranges) = match self {
            Self::Zero => return Ok(Total::Finite(R::exact(0.0))),
            Self::Infinite(sign) => return Ok(Total::Infinite(vec![*sign])),
            Self::Sum { outcomes, ranges } => (outcomes, ranges),
        };

        let mut total = outcomes.eval(inputs).swap_remove(0);
        for range in ranges {
            match range
                .integrate(inputs, false)
                .map_err(|failure| failure.explain::<R>("the divergence's integral"))
            {
                Ok(integrals) => total = total + &integrals.values[0],
                Err(error) if error.cause() == Some(Cause::Diverges) => {
                    return Ok(Total::Infinite(vec![Ordering::Greater, Ordering::Less]));
                }
                Err(error) => return Err(error),
            }
        }
        Ok(Total::Finite(total))
    }
}

impl Between<'_> {
    fn eval<R: Real>(&self, expr: &Expr, inputs: &[R]) -> R {
        let names = [self.names, &self.functional.integral_names()].concat();
        Tape::compile(std::slice::from_ref(expr), &names)
            .eval(inputs)
            .swap_remove(0)
    }

    fn settled<R: Real>(&self, value: &R) -> Result<f64> {
        let is_shared = |cell: &Cell| matches!(&cell.densities, [Some(p), Some(q)] if self.site.vanishes(&(p - q)));
        if value.sign().is_none()
            && *self
                .are_equal
                .get_or_init(|| self.cells.iter().all(is_shared))
        {
            return Ok(0.0);
        }
        settle(value, f64::NEG_INFINITY, false, "the divergence")
    }

    /// The limit of the formula around the integrals, as those at `places` tend to that of `value`.
    fn outer_limit<R: Real>(&self, places: &[usize], value: &Expr, inputs: &[R]) -> Result<f64> {
        let names = self.functional.integral_names();
        let outer = places
            .iter()
            .fold(self.functional.outer.clone(), |outer, place| {
                outer.replace(&names[*place], value)
            });
        match (Approach {
            site: self.site,
            epsilon: EPSILON.into(),
        })
        .limit(&outer)
        {
            Some(Limit::Finite(limit)) => self.settled(&self.eval(&limit, inputs)),
            Some(Limit::Infinite(direction)) => match self.eval(&direction, inputs).sign() {
                Some(Ordering::Greater) => Ok(f64::INFINITY),
                Some(Ordering::Less) => Ok(f64::NEG_INFINITY),
                _ => Err(inaccurate("the divergence")),
            },
            None => Err(no_limit()),
        }
    }

    /// No divergence is negative, and that settles the sign of an infinite integral where quadrature leaves it open.
    fn with_infinite_integral<R: Real>(
        &self,
        place: usize,
        signs: &[Ordering],
        inputs: &[R],
    ) -> Result<f64> {
        let limit = |sign: &Ordering| {
            self.outer_limit(
                &[place],
                &(Expr::from(*sign as i32) / Expr::symbol(EPSILON)),
                inputs,
            )
        };
        let mut limits = signs.iter().map(limit).collect::<Result<Vec<f64>>>()?;
        limits.retain(|limit| *limit >= 0.0);
        limits.dedup();
        if let [limit] = limits[..] {
            Ok(limit)
        } else {
            Err(indeterminate())
        }
    }
}

fn indeterminate() -> Error {
    Error::not_computed(
        "the divergence could not be computed: its formula has no known value where an integral in it diverges",
    )
    .caused_by(Cause::Exhausted)
}

impl Task for Between<'_> {
    type Output = f64;

    fn run<R: Real>(&self, _: bool) -> Result<f64> {
        let mut inputs = self.pair.inputs::<R>();
        match &self.masses {
            Some([first, second]) => inputs.extend([first.log()?, second.log()?]),
            None => inputs.extend([R::exact(0.0), R::exact(0.0)]),
        }

        let mut infinite = Vec::new();
        let mut totals = Vec::new();
        for (place, integral) in self.integrals.iter().enumerate() {
            match integral.total(&inputs)? {
                Total::Finite(total) => totals.push(total),
                Total::Infinite(signs) => {
                    infinite.push((place, signs));
                    totals.push(R::invalid());
                }
            }
        }
        inputs.extend(totals);

        let is_zero = |place: &usize| matches!(self.integrals[*place], Integral::Zero);
        let zeros: Vec<usize> = (0..self.integrals.len()).filter(is_zero).collect();
        match infinite.as_slice() {
            [] if zeros.is_empty() => self.settled(&self.eval(&self.functional.outer, &inputs)),
            [] => self.outer_limit(&zeros, &Expr::symbol(EPSILON), &inputs),
            [(place, signs)] => self.with_infinite_integral(*place, signs, &inputs),
            _ => Err(indeterminate()),
        }
    }
}
