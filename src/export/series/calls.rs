//! The series of a function's call, where its argument stays finite.
//!
//! Most come from the derivative in the function's record. The rest are rewritten until they do.

use indexmap::IndexMap;

use super::atoms::power_of;
use super::expansion::Expansion;
use super::laurent::{Obstacle, Outcome, Series};
use super::polynomial::Polynomial;
use super::powers::{ENTIRE_LIMIT, TO_SINGULARITY};
use super::singular::stirling_formula;
use crate::expr::functions::MAX_ORDER;
use crate::expr::{Expr, Func, Node};
use crate::real::{Big, Rational, Real};

/// The symbol in which a function is written while it is differentiated.
const ARGUMENT: &str = "#argument";
/// Poles of Γ further left than this are not stepped over.
const MAX_POLE_STEPS: i64 = 30;

/// A call whose argument varies with t, and whose orders and shapes do not.
pub(super) struct Call<'e> {
    pub expr: &'e Expr,
    pub function: Func,
    /// Its orders and shapes, as written.
    pub shapes: &'e [Expr],
    pub shape_values: Vec<Polynomial>,
    pub argument: &'e Expr,
    pub series: Series,
}

impl Call<'_> {
    /// The same function, orders and shapes, at another argument.
    pub(super) fn at(&self, argument: Expr) -> Expr {
        Expr::call(self.function, [self.shapes, &[argument]].concat())
    }

    /// n for ψ⁽ⁿ⁾, which is −1 for log Γ.
    pub(super) fn polygamma_order(&self) -> Outcome<i64> {
        match self.shape_values.first() {
            Some(order) => order
                .as_integer()
                .filter(|order| (0..=MAX_ORDER).contains(order))
                .ok_or(Obstacle::Unknown),
            None => Ok(-1),
        }
    }
}

/// Σ number × call, for calls in [`ARGUMENT`].
type Combination = IndexMap<Expr, Rational>;

/// Adds `factor` × `expr` to `total`. It fails unless `expr` is a combination of calls whose argument is `argument`.
fn add_calls(
    total: &mut Combination,
    expr: &Expr,
    factor: &Rational,
    argument: &Expr,
) -> Option<()> {
    match expr.node() {
        Node::Sum(terms) => terms
            .iter()
            .try_for_each(|term| add_calls(total, term, factor, argument)),
        Node::Product(factors) => match factors.as_slice() {
            [number, rest] => add_calls(total, rest, &(factor * number.as_number()?), argument),
            _ => None,
        },
        Node::Call(_, arguments) if arguments.last() == Some(argument) => {
            *total.entry(expr.clone()).or_default() += factor;
            Some(())
        }
        _ => None,
    }
}

/// The first `count` of f⁽ᵏ⁾/k!, if each is a combination of calls. It is so for sin, ψ and the Bessel functions.
fn linear_derivatives(call: &Call<'_>, count: i64) -> Option<Vec<Combination>> {
    let argument = Expr::symbol(ARGUMENT);
    let mut all = vec![Combination::from([(
        call.at(argument.clone()),
        Rational::ONE,
    )])];

    for k in 1..count.max(2) {
        let mut next = Combination::new();
        for (term, number) in all.last()? {
            let Node::Call(function, arguments) = term.node() else {
                return None;
            };
            let factor = number / Rational::from(k);
            add_calls(
                &mut next,
                &function.derivative(arguments),
                &factor,
                &argument,
            )?;
        }
        all.push(next);
    }
    all.truncate(count as usize);
    Some(all)
}

/// The call in other functions, for those that only respell another.
pub(in crate::export) fn respelt(function: Func, arguments: &[Expr]) -> Option<Expr> {
    let x = arguments.last()?;
    let first = &arguments[0];
    let with = |function| Expr::call(function, arguments);
    Some(match function {
        Func::Log1p => (x + 1).log(),
        Func::Expm1 => x.exp() - 1,
        Func::Sqrt => x.sqrt(),
        Func::Power => x.pow(first),
        Func::Atanh => ((x + 1).log() - (1 - x).log()) / 2,
        Func::GammaQ => 1 - with(Func::GammaP),
        Func::LogErfc => with(Func::Erfc).log(),
        Func::LogBesselI => with(Func::BesselI).log(),
        Func::LogBesselK => with(Func::BesselK).log(),
        Func::LogReducedBesselK => {
            let order = first + &arguments[1];
            let bessel = Expr::call(Func::BesselK, [order.clone(), x.clone()]);
            bessel.log() + order * (x / 2).log() - (&arguments[1] + 1).lgamma()
        }
        Func::ScaledBesselI => with(Func::BesselI) * (-x.apply(Func::Abs)).exp(),
        Func::LogRising => (first + x).apply(Func::Lgamma) - first.apply(Func::Lgamma),
        Func::ScaledBesselK => with(Func::BesselK) * x.exp(),
        Func::ScaledErfc => with(Func::Erfc) * x.pow(2).exp(),
        Func::LgammaRest => with(Func::Lgamma) - stirling_formula(x),
        Func::PolygammaRest if first.is_zero() => with(Func::Polygamma) - x.log(),
        Func::PolygammaRest => with(Func::Polygamma) + first.apply(Func::Gamma) / (-x).pow(first),
        Func::Frozen | Func::Estimate => x.clone(),
        _ => return function.definition(arguments),
    })
}

impl Expansion<'_, '_> {
    pub(super) fn call(
        &mut self,
        expr: &Expr,
        function: Func,
        arguments: &[Expr],
    ) -> Outcome<Series> {
        let (argument, shapes) = arguments.split_last().ok_or(Obstacle::Unknown)?;
        match function {
            Func::Integral => return Err(Obstacle::Unknown),
            Func::Abs | Func::Sign => return self.kink(expr, function, argument),
            Func::Grouped => return self.of(argument),
            _ => {}
        }

        let mut shape_values = arguments
            .iter()
            .map(|own| self.of(own))
            .collect::<Outcome<Vec<_>>>()?;
        let series = shape_values.pop().ok_or(Obstacle::Unknown)?;
        let shape_values: Option<Vec<_>> = shape_values.iter().map(Series::as_constant).collect();
        match function {
            Func::Exp => return self.exp(&series),
            Func::Log | Func::LogAbs if series.is_zero() => return Ok(self.whole(expr)),
            Func::Log | Func::LogAbs => return self.log(&series),
            _ => {}
        }

        let constants = shape_values.clone().zip(series.as_constant());
        if let Some(equal) = respelt(function, arguments) {
            let series = self.of(&equal)?;
            // A constant keeps its spelling, which was chosen for its digits.
            return match series.as_constant() {
                Some(constant) if !self.case.site.moves(expr) => {
                    Ok(self.atoms.spelt(&constant, expr).into())
                }
                _ => Ok(series),
            };
        }
        if let Some((shapes, argument)) = constants {
            return Ok(self.value(function, &shapes, &argument)?.into());
        }

        // No derivative in an order or a shape is known.
        let Some(shape_values) = shape_values else {
            return Ok(self.whole(expr));
        };
        let call = Call {
            expr,
            function,
            shapes,
            shape_values,
            argument,
            series,
        };
        match call.series.start {
            _ if call.series.end() <= 0 => Err(Obstacle::TooShort),
            ..0 => self.at_infinity(&call),
            _ => self.at_finite(&call),
        }
    }

    fn value(
        &mut self,
        function: Func,
        shapes: &[Polynomial],
        argument: &Polynomial,
    ) -> Outcome<Polynomial> {
        self.ring.spend(1)?;
        let arguments = [shapes, std::slice::from_ref(argument)].concat();
        Ok(self.atoms.call(function, &arguments, self.ring.work))
    }

    fn at_finite(&mut self, call: &Call<'_>) -> Outcome<Series> {
        let centre = call.series.coefficient(0);
        let x = call.argument;

        match (call.function, centre.as_integer()) {
            (Func::Gamma | Func::Lgamma | Func::Polygamma, Some(pole @ ..=0))
                if pole < -MAX_POLE_STEPS =>
            {
                Err(Obstacle::Unknown)
            }
            (Func::Gamma, Some(..=0)) => self.of(&(call.at(x + 1) / x)),
            (Func::Lgamma | Func::Polygamma, Some(..=0)) => {
                let order = call.polygamma_order()?;
                let step = match order {
                    -1 => x.apply(Func::LogAbs),
                    _ => -Expr::product((1..=order).map(Expr::from)) * (-x).pow(-order - 1),
                };
                self.of(&(call.at(x + 1) - step))
            }
            (Func::Gamma, _) => {
                let value = self.value(Func::Gamma, &[], &centre)?;
                let logarithm = self.of(&x.apply(Func::Lgamma))?;
                Ok(self.exp(&logarithm.tail(1))?.scaled(&value))
            }
            (Func::Tanh, _) => self.tanh(call, &centre),
            (Func::BesselI | Func::BesselK | Func::GammaP | Func::BetaInc, Some(0)) => {
                self.at_zero(call)
            }
            (Func::BetaInc, Some(1)) => {
                let swapped = [call.shapes[1].clone(), call.shapes[0].clone(), 1 - x];
                self.of(&(1 - Expr::call(Func::BetaInc, swapped)))
            }
            (Func::ZetaDerivative, Some(1)) => self.zeta_at_pole(call),
            // No disc is known on which the series of these are tame.
            (
                Func::Expint
                | Func::ScaledExpint
                | Func::HurwitzZeta
                | Func::Polylog
                | Func::Hyp1f1
                | Func::Hyp2f1
                | Func::LambertW
                | Func::Derivative(_),
                _,
            ) => Ok(self.whole(call.expr)),
            _ => self.by_derivatives(call, &centre),
        }
    }

    /// tanh(c + u) = (tanh c + tanh u)/(1 + tanh c·tanh u), where nothing overflows with c.
    fn tanh(&mut self, call: &Call<'_>, centre: &Polynomial) -> Outcome<Series> {
        let growth = self.exp(&call.series.tail(1).scaled(&2.0.into()))?;
        let at_centre = self.value(Func::Tanh, &[], centre)?;
        let above = at_centre.plus(&1.0.into());
        let below = at_centre.plus(&(-1.0).into());

        let numerator = self.ring.plus(growth.scaled(&above), below.clone())?;
        let denominator = self
            .ring
            .plus(growth.scaled(&above), below.times_ratio(-1, 1))?;
        let reciprocal = self.whole_power(&denominator, -1)?;
        self.ring.times(&numerator, &reciprocal)
    }

    fn by_derivatives(&mut self, call: &Call<'_>, centre: &Polynomial) -> Outcome<Series> {
        let offset = call.series.tail(1);
        let Some(derivatives) = linear_derivatives(call, self.ring.coefficients_needed(&offset))
        else {
            return self.by_integration(call, centre);
        };

        let mut coefficients = Vec::new();
        for derivative in derivatives {
            let mut coefficient = Polynomial::default();
            for (term, number) in derivative {
                let value = self.value_of_call(&term, centre)?;
                coefficient.add(&value.scaled(&Big::rational(&number)));
            }
            coefficients.push(coefficient);
        }

        self.keep_regular(call, centre, &offset)?;
        self.ring.compose(&coefficients, &offset)
    }

    /// `call`, which is in [`ARGUMENT`], at `centre`.
    fn value_of_call(&mut self, call: &Expr, centre: &Polynomial) -> Outcome<Polynomial> {
        let Node::Call(function, arguments) = call.node() else {
            return Err(Obstacle::Unknown);
        };
        let shapes = arguments[..arguments.len() - 1].iter();
        let shapes = shapes
            .map(|shape| Ok(self.of(shape)?.coefficient(0)))
            .collect::<Outcome<Vec<_>>>()?;
        self.value(*function, &shapes, centre)
    }

    /// Keeps `offset` within the disc about `centre` on which a function with linear derivatives is tame.
    fn keep_regular(
        &mut self,
        call: &Call<'_>,
        centre: &Polynomial,
        offset: &Series,
    ) -> Outcome<()> {
        let distance = match call.function {
            Func::Lgamma | Func::Polygamma => Some(self.distance_to_poles(centre)),
            Func::ZetaDerivative => Some(centre.plus(&(-1.0).into())),
            Func::BesselI | Func::BesselK => Some(centre.clone()),
            _ => None,
        };
        if !matches!(call.function, Func::Lgamma | Func::Polygamma) {
            self.region.keep_below(offset, ENTIRE_LIMIT);
        }

        if let Some(distance) = distance {
            let distance = self.atoms.as_term(&distance).ok_or(Obstacle::Unknown)?;
            let relative = offset.scaled(&power_of(&distance, -1).into());
            self.region.keep_below(&relative, TO_SINGULARITY);
            // A Bessel function of high order grows like that power.
            if matches!(call.function, Func::BesselI | Func::BesselK) {
                self.region
                    .keep_below(&relative.scaled(&call.shape_values[0]), ENTIRE_LIMIT);
            }
        }
        Ok(())
    }

    /// At most the distance from `centre` to the nearest of 0, −1, −2, …, in magnitude.
    fn distance_to_poles(&mut self, centre: &Polynomial) -> Polynomial {
        if let Some(number) = centre.as_number() {
            return (number.clone() - number.mid().round().min(0.0)).into();
        }

        let x = self.atoms.write(centre);
        if self.atoms.sign(&x).is_some_and(|sign| sign.is_gt()) {
            return centre.clone();
        }
        let between_poles = (Expr::pi() * &x).apply(Func::Sin) / Expr::pi();
        self.atoms
            .opaque(&x.greater_than(0).if_else(&x, between_poles))
    }

    /// f(u) = f(c) + ∫ f′(u)·du, where f′ is made of other functions.
    fn by_integration(&mut self, call: &Call<'_>, centre: &Polynomial) -> Outcome<Series> {
        let slope = match self.of(&call.function.derivative(call.expr.children())) {
            Err(Obstacle::Unknown) => return Ok(self.whole(call.expr)),
            slope => slope?,
        };
        let integrand = self.ring.times(&slope, &call.series.derivative())?;
        if integrand.start < 0 {
            return Ok(self.whole(call.expr));
        }

        // A ball around the end of a domain has no value, as that around acos(1).
        let centre = centre
            .as_integer()
            .map_or_else(|| centre.clone(), |whole| (whole as f64).into());
        let value = self.value(call.function, &call.shape_values, &centre)?;
        self.ring.plus(integrand.integral(), value)
    }

    /// Σ aₖ·uᵏ, where a₀ = 1 and `ratio(k)` is aₖ/aₖ₋₁.
    pub(super) fn hypergeometric(
        &mut self,
        offset: &Series,
        mut ratio: impl FnMut(&mut Self, i64) -> Outcome<Polynomial>,
    ) -> Outcome<Series> {
        let mut coefficients = vec![Polynomial::from(1.0)];
        for k in 1..self.ring.coefficients_needed(offset) {
            let next = ratio(self, k)?.times(&coefficients[k as usize - 1]);
            self.ring.spend(next.terms().len())?;
            coefficients.push(next);
        }
        self.ring.compose(&coefficients, offset)
    }
}
