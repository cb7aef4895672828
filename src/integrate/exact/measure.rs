//! Integration against one density, over all its variables.

use std::cell::{OnceCell, RefCell};

use super::cases::Cases;
use super::chart::Cover;
use super::gaussian::Gaussian;
use super::{kernel, rational, series};
use crate::algebra::{Algebra, Exact};
use crate::definition::Variable;
use crate::expr::Expr;
use crate::real::Field;

/// The work that one integral may take.
const BUDGET: i64 = 400_000;

/// What must be positive for some results to hold.
#[derive(Clone, Default)]
pub(crate) struct Conditions<'a>(RefCell<Vec<Exact<'a>>>);

impl<'a> Conditions<'a> {
    /// `None` if `value` is surely not positive.
    pub(crate) fn require(&self, value: Exact<'a>) -> Option<()> {
        match value.known()?.sign() {
            Some(sign) => sign.is_gt().then_some(()),
            None => {
                let (number, primes) = value.primes()?;
                let open = primes.iter().filter(|(prime, power)| {
                    power.is_int() && power.numerator() % 2i8 != 0 && !prime.is_positive()
                });
                let sides = open.map(|(prime, _)| {
                    if prime.sign().is_some() {
                        prime.signum()
                    } else {
                        *prime
                    }
                });
                let essence = value.algebra.product(sides) * value.algebra.number(number).signum();
                let implies =
                    |strong: Exact<'a>, weak: Exact<'a>| value.algebra.implies(strong, weak);
                let mut all = self.0.borrow_mut();
                if !all.iter().any(|other| implies(*other, essence)) {
                    all.retain(|other| !implies(essence, *other));
                    all.push(essence);
                }
                Some(())
            }
        }
    }

    pub(crate) fn all(&self) -> Vec<Exact<'a>> {
        self.0.borrow().clone()
    }

    pub(super) fn absorb(&self, other: &Self) -> Option<()> {
        other
            .all()
            .into_iter()
            .try_for_each(|value| self.require(value))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Axis<'a> {
    pub x: Exact<'a>,
    pub bounds: [Option<Exact<'a>>; 2],
    pub is_discrete: bool,
}

pub(crate) struct Measure<'a> {
    algebra: &'a Algebra,
    density: Expr,
    declared: Vec<Variable>,
    pub(super) axes: Vec<Axis<'a>>,
    pub(super) log_density: Exact<'a>,
    pub(super) gaussian: Option<Gaussian<'a>>,
    /// Functions that a substitution should make integrable too, if it can.
    pub(super) probes: Vec<Exact<'a>>,
    innermost: OnceCell<Option<Cover<'a>>>,
    reflected: OnceCell<Option<Cover<'a>>>,
    cases: OnceCell<Option<Cases<'a>>>,
}

impl<'a> Measure<'a> {
    pub(crate) fn new(algebra: &'a Algebra, density: &Expr, variables: &[Variable]) -> Self {
        let axis = |variable: &Variable| Axis {
            x: algebra.symbol(&variable.name),
            bounds: variable
                .bounds
                .each_ref()
                .map(|bound| bound.as_ref().map(|bound| algebra.import(bound))),
            is_discrete: variable.is_discrete,
        };
        let (axes, log_density): (Vec<Axis<'a>>, _) = (
            variables.iter().map(axis).collect(),
            algebra.import(&density.log()),
        );
        let gaussian = Gaussian::recognise(log_density, &axes);
        Self {
            algebra,
            density: density.clone(),
            declared: variables.to_vec(),
            axes,
            log_density,
            gaussian,
            probes: Vec::new(),
            innermost: OnceCell::new(),
            reflected: OnceCell::new(),
            cases: OnceCell::new(),
        }
    }

    pub(super) fn variables(&self) -> Vec<Exact<'a>> {
        self.axes.iter().map(|axis| axis.x).collect()
    }

    /// The integral of the density times the product of `factors`. What it needs is added to `conditions`.
    pub(crate) fn integral(&self, factors: &[Exact<'a>], conditions: &Conditions<'a>) -> Exact<'a> {
        let attempt = |method: &dyn Fn(&Conditions<'a>) -> Option<Exact<'a>>| {
            let needed = Conditions::default();
            let value = self.algebra.attempt(BUDGET, || method(&needed)?.known())?;
            let is_uniform = needed
                .all()
                .iter()
                .all(|condition| !condition.depends_on(&self.variables()));
            is_uniform
                .then(|| conditions.absorb(&needed))
                .flatten()
                .map(|()| value)
        };
        let product = || self.algebra.product(factors.iter().copied());
        match () {
            () if factors.iter().any(Field::is_zero) => Some(self.algebra.number(0)),
            () if factors.iter().any(|factor| !factor.is_known()) => None,
            () if let Some(cases) = self.cases() => cases.integral(factors, conditions),
            () => attempt(&|needed| self.gaussian.as_ref()?.integral(product(), needed))
                .or_else(|| attempt(&|needed| self.nested(factors, needed))),
        }
        .unwrap_or(self.algebra.unknown())
    }

    fn cases(&self) -> Option<&Cases<'a>> {
        self.cases
            .get_or_init(|| Cases::find(self.algebra, &self.density, &self.declared, &self.probes))
            .as_ref()
    }

    /// Whether the support has [`Cases`], in each of which the density is proved not to be negative.
    pub(super) fn is_non_negative_by_cases(&self) -> bool {
        self.cases().is_some_and(Cases::are_non_negative)
    }

    pub(super) fn method(&self) -> (&'static str, Vec<(String, Exact<'a>)>) {
        match self.innermost.get() {
            Some(Some(cover)) => (
                "A substitution turns the density into a known kernel, against which each term is integrated.",
                cover.substitutions(),
            ),
            _ if self.cases().is_some() => (
                "The support lies on either side of its end, by the sign of one symbol. For each sign a substitution turns the density into a known kernel, and the two results agree.",
                Vec::new(),
            ),
            _ if self.axes.iter().all(|axis| axis.is_discrete) => (
                "Each expectation is summed, as a finite sum or a hypergeometric series.",
                Vec::new(),
            ),
            _ if let Some(Some(cover)) = self.reflected.get() => (
                "Each integrand is even about the end of the support, so its integral is half that over the whole line. There a substitution turns it into a known kernel.",
                cover.substitutions(),
            ),
            _ => (
                "No substitution turns the density into a known kernel. A term with one pole is integrated as it stands.",
                Vec::new(),
            ),
        }
    }

    /// Over a half-line, as half the integral over the whole, if the integrand is even about the end.
    fn by_reflection(
        &self,
        weight: Exact<'a>,
        factors: &[Exact<'a>],
        axis: Axis<'a>,
        conditions: &Conditions<'a>,
    ) -> Option<Exact<'a>> {
        let ([Some(end), None] | [None, Some(end)]) = axis.bounds else {
            return None;
        };
        let y = self.algebra.symbol("#offset");
        self.algebra.use_exponentials_in(y);
        let even = |value: &Exact<'a>| {
            Some(value.at(axis.x, end + y)).filter(|own| own.equals(own.at(y, -y)))
        };
        let cover = self.reflected.get_or_init(|| {
            let probes: Vec<Exact<'a>> = self.probes.iter().filter_map(even).collect();
            Cover::find(
                even(&weight)?,
                &probes,
                Axis {
                    x: y,
                    bounds: [None; 2],
                    is_discrete: false,
                },
            )
        });
        Some(
            cover.as_ref()?.integral(
                &factors.iter().map(even).collect::<Option<Vec<_>>>()?,
                conditions,
            )? / 2,
        )
    }

    fn nested(&self, factors: &[Exact<'a>], conditions: &Conditions<'a>) -> Option<Exact<'a>> {
        let (mut weight, mut factors) = (self.algebra.import(&self.density).known()?, factors);
        for (depth, axis) in self.axes.iter().rev().enumerate() {
            let whole = || weight * self.algebra.product(factors.iter().copied());
            weight = if axis.is_discrete {
                series::sum(weight, factors, *axis, conditions)?
            } else if let Some(value) = kernel::over_circle(weight, factors, *axis) {
                value
            } else if depth == 0 {
                let cover = self
                    .innermost
                    .get_or_init(|| Cover::find(weight, &self.probes, *axis))
                    .as_ref();
                cover
                    .and_then(|cover| cover.integral(factors, conditions))
                    .or_else(|| rational::over_interval(whole(), *axis))
                    .or_else(|| rational::over_circle(whole(), *axis, conditions))
                    .or_else(|| rational::over_line(whole(), *axis))
                    .or_else(|| self.by_reflection(weight, factors, *axis, conditions))?
            } else {
                Cover::find(whole(), &[], *axis)?.integral(&[], conditions)?
            };
            factors = &[];
        }
        Some(weight)
    }
}
