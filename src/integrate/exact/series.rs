//! Sums over whole numbers: finite ones term by term, and hypergeometric ones from the ratio of their terms.

use super::measure::{Axis, Conditions};
use crate::algebra::{Atom, Exact};
use crate::expr::Func;
use crate::real::Field;

const MAX_WRITTEN_OUT: i32 = 200;
/// The most first terms that may be exceptions to the rule of the rest.
const MAX_EXCEPTIONS: i32 = 6;

pub(super) fn sum<'a>(
    weight: Exact<'a>,
    factors: &[Exact<'a>],
    axis: Axis<'a>,
    conditions: &Conditions<'a>,
) -> Option<Exact<'a>> {
    let total = closed_sum(weight, factors, axis, conditions);

    // A sum of a known number of terms is a closed form, though it may be too long to write out.
    let last = axis.bounds[0]
        .zip(axis.bounds[1])
        .and_then(|(low, high)| (high - low).as_number());
    if total.is_none() && last.is_some_and(|last| last >= MAX_WRITTEN_OUT.into()) {
        weight.algebra.give_up();
    }
    total
}

fn closed_sum<'a>(
    weight: Exact<'a>,
    factors: &[Exact<'a>],
    Axis { x, bounds, .. }: Axis<'a>,
    conditions: &Conditions<'a>,
) -> Option<Exact<'a>> {
    let (algebra, low) = (x.algebra, bounds[0]?);
    let term = |k: Exact<'a>| match weight.at(x, k) {
        mass if mass.is_zero() => mass,
        mass => mass * algebra.product(factors.iter().map(|factor| factor.at(x, k))),
    };
    let first_terms = |count: i32| algebra.sum((0..count).map(|k| term(low + k)));
    if let Some(last) = bounds[1]
        .and_then(|high| (high - low).as_integer())
        .filter(|last| *last < MAX_WRITTEN_OUT)
    {
        return first_terms(last + 1).known();
    }
    let j = algebra.symbol("#index");
    algebra.assume(j * 2 + 1);
    algebra.sum_over(j);
    let has_switch = |value: Exact<'a>| {
        value
            .parts_in(j)
            .iter()
            .any(|part| matches!(part.as_atom(), Some(Atom::Call(Func::If(_), _))))
    };
    let skipped = (0..MAX_EXCEPTIONS).find(|count| !has_switch(weight.at(x, low + *count + j)))?;
    let (general, last) = (
        term(low + skipped + j),
        bounds[1].map(|high| high - low - skipped),
    );
    let parts = hypergeometric_parts(general, j)?;
    let total = |parts: &[Part<'a>], last: Option<Exact<'a>>, conditions: &Conditions<'a>| {
        let sums = parts.iter().map(|part| {
            part.series
                .clone()
                .sum(part.first, part.polynomial, j, last, conditions)
        });
        Some(algebra.sum(sums.collect::<Option<Vec<_>>>()?))
    };
    // The factorial that ends a finite series may do so a few terms late.
    let with_extra = |extra: i32| {
        let surplus = last
            .iter()
            .flat_map(|last| (1..=extra).map(move |k| general.at(j, *last + k)));
        Some(total(&parts, last.map(|last| last + extra), conditions)? - algebra.sum(surplus))
    };
    let whole = (0..=if last.is_some() { MAX_EXCEPTIONS } else { 0 }).find_map(with_extra);
    // A finite sum that does not end of itself is the difference of two infinite ones, continued analytically.
    let difference = || {
        let tail = hypergeometric_parts(general.at(j, j + last? + 1), j)?;
        Some(
            total(&parts, None, &Conditions::default())?
                - total(&tail, None, &Conditions::default())?,
        )
    };
    (first_terms(skipped) + whole.or_else(difference)?).known()
}

/// A polynomial in the index, times the terms of a series.
struct Part<'a> {
    series: Series<'a>,
    first: Exact<'a>,
    polynomial: Exact<'a>,
}

fn hypergeometric_parts<'a>(general: Exact<'a>, j: Exact<'a>) -> Option<Vec<Part<'a>>> {
    let algebra = j.algebra;
    // Each shape that is not a polynomial in j, with the polynomial that multiplies it.
    let mut groups: Vec<(Exact<'a>, Exact<'a>)> = Vec::new();
    let pieces = general
        .collect(&[j], true)?
        .into_iter()
        .map(|(part, coefficient)| Some((part.terms()?, coefficient)));
    for (parts, coefficient) in pieces.collect::<Option<Vec<_>>>()? {
        for part in parts {
            let degree = part
                .primes()?
                .1
                .iter()
                .find(|(prime, _)| *prime == j)
                .and_then(|(_, power)| algebra.number(power.clone()).as_integer());
            let (number, shape) = (part / j.powi(degree.unwrap_or(0).max(0))).split_number();
            let multiple = coefficient.scaled(&number) * j.powi(degree.unwrap_or(0).max(0));
            match groups.iter_mut().find(|group| group.0 == shape) {
                Some(group) => group.1 = group.1 + multiple,
                None => groups.push((shape, multiple)),
            }
        }
    }
    let part = |(shape, polynomial): (Exact<'a>, Exact<'a>)| {
        Some(Part {
            series: Series::of(shape, j)?,
            first: shape.at(j, algebra.number(0)),
            polynomial,
        })
    };
    groups.into_iter().map(part).collect()
}

/// Terms whose ratio is z × Π(j + upper)/Π(j + lower).
#[derive(Clone)]
struct Series<'a> {
    z: Exact<'a>,
    upper: Vec<Exact<'a>>,
    lower: Vec<Exact<'a>>,
}

fn rising(x: Exact<'_>, count: i32) -> Exact<'_> {
    x.algebra.product((0..count).map(|k| x + k))
}

impl<'a> Series<'a> {
    fn of(shape: Exact<'a>, j: Exact<'a>) -> Option<Self> {
        let ratio = shape.at(j, j + 1) / shape;
        let mut series = Self {
            z: ratio,
            upper: Vec::new(),
            lower: Vec::new(),
        };
        for (prime, power) in ratio
            .primes()?
            .1
            .into_iter()
            .filter(|(prime, _)| prime.depends_on(&[j]))
        {
            let ([constant, slope], power) = (
                <[Exact<'a>; 2]>::try_from(prime.coefficients(j)?).ok()?,
                j.algebra.number(power).as_integer()?,
            );
            let root = constant / slope;
            series.z = series.z / (j + root).powi(power);
            if power > 0 {
                &mut series.upper
            } else {
                &mut series.lower
            }
            .extend(std::iter::repeat_n(
                root,
                power.unsigned_abs().min(4) as usize,
            ));
        }
        (!series.z.depends_on(&[j])).then_some(series)
    }

    /// The sum of `polynomial` times the terms, of which the first is `first`.
    fn sum(
        mut self,
        first: Exact<'a>,
        polynomial: Exact<'a>,
        j: Exact<'a>,
        last: Option<Exact<'a>>,
        conditions: &Conditions<'a>,
    ) -> Option<Exact<'a>> {
        let (algebra, z) = (j.algebra, self.z);
        if let Some(last) = last {
            let end = self.upper.iter().position(|a| (*a + last).is_zero())?;
            self.upper.swap(0, end);
        }
        // Counting from i = j + offset makes one lower number 1, as in the factorial of a hypergeometric series.
        let starts_earlier = |c: &Exact<'a>| {
            c.as_integer().filter(|c| {
                (1..=20).contains(c)
                    && self
                        .upper
                        .iter()
                        .all(|a| !rising(*a - (c - 1), c - 1).is_zero())
            })
        };
        let offset = match self
            .lower
            .iter()
            .enumerate()
            .find_map(|(place, c)| Some((place, starts_earlier(c)? - 1)))
        {
            Some((place, offset)) => (self.lower.remove(place), offset).1,
            None => (self.upper.push(algebra.number(1)), 0).1,
        };
        self.upper
            .iter_mut()
            .chain(&mut self.lower)
            .for_each(|number| *number = *number - offset);
        let pochhammer = |numbers: &[Exact<'a>], i: i32| {
            algebra.product(numbers.iter().map(|number| rising(*number, i)))
        };
        let scale = |i: i32| pochhammer(&self.upper, i) / pochhammer(&self.lower, i) * z.powi(i);
        let term = |i: i32| scale(i) / rising(algebra.number(1), i);
        let at = |i: i32| polynomial.at(j, algebra.number(i - offset));
        // Newton's series writes the polynomial in falling factorials, each of which shifts the series.
        let mut differences: Vec<Exact<'a>> = (0..polynomial.coefficients(j)?.len() as i32)
            .map(at)
            .collect();
        let mut total = -algebra.sum((0..offset).map(|i| at(i) * term(i)));
        for r in 0..differences.len() as i32 {
            if !differences[0].is_zero() {
                total = total
                    + differences[0] * term(r) * self.shifted_sum(r, last.is_some(), conditions)?;
            }
            differences = differences
                .windows(2)
                .map(|pair| pair[1] - pair[0])
                .collect();
        }
        (total * first / term(offset)).known()
    }

    /// The hypergeometric function with every number raised by `shift`. A finite one ends through its first.
    fn shifted_sum(
        &self,
        shift: i32,
        is_finite: bool,
        conditions: &Conditions<'a>,
    ) -> Option<Exact<'a>> {
        let z = self.z;
        let raised = |numbers: &[Exact<'a>]| {
            numbers
                .iter()
                .map(|number| *number + shift)
                .collect::<Vec<_>>()
        };
        let inside_disc = || conditions.require(-z + 1).and(conditions.require(z + 1));
        match (&raised(&self.upper)[..], &raised(&self.lower)[..]) {
            ([], []) => Some(z.exp()),
            ([], [c]) => conditions.require(z).map(|()| {
                c.gamma()
                    * z.pow((-*c + 1) / 2)
                    * z.algebra.call(Func::BesselI, &[*c - 1, z.sqrt() * 2])
            }),
            ([a], []) => if is_finite {
                conditions.require(-z + 1)
            } else {
                inside_disc()
            }
            .map(|()| (-z + 1).pow(-*a)),
            // Chu and Vandermonde's sum, reflected so that the arguments are positive.
            (&[a, b], &[c]) if z.is_one() && is_finite => Some(
                (b - c + 1).gamma() * (a - c + 1).gamma()
                    / ((a + b - c + 1).gamma() * (-c + 1).gamma()),
            ),
            (&[a, b], &[c]) if z.is_one() => conditions
                .require(c - a - b)
                .map(|()| c.gamma() * (c - a - b).gamma() / ((c - a).gamma() * (c - b).gamma())),
            (&[a, b], &[c]) if a.is_one() && b.is_one() && (c - 1).is_one() => {
                inside_disc().map(|()| -(-z + 1).log() / z)
            }
            _ => None,
        }
    }
}
