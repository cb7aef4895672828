//! A piece of the support, in its standard variable.

use std::slice;

use super::pieces::Range;
use crate::algebra::{Algebra, Exact};
use crate::expr::{Expr, Name};
use crate::real::Field;

/// A density of one variable, as it was typed.
pub(super) struct Density<'a> {
    pub algebra: &'a Algebra,
    pub formula: Expr,
    pub variable: Name,
    pub parameters: Vec<Exact<'a>>,
}

impl<'a> Density<'a> {
    /// `expr`, a function of the variable, with `x` in its place.
    pub(super) fn at(&self, expr: &Expr, x: Exact<'a>) -> Exact<'a> {
        self.algebra
            .import_with(expr, slice::from_ref(&self.variable), &[x])
    }

    /// The chart in which the variable is `x`, a monotonic function of the z of `range`.
    pub(super) fn chart(&self, range: Range<'a>, x: Exact<'a>) -> Option<Chart<'a>> {
        let log_density = self.at(&self.formula.log(), x.known()?);
        let log_jacobian = if range.is_discrete {
            self.algebra.number(0)
        } else {
            x.derivative(range.z).log()
        };
        Some(Chart {
            range,
            x,
            log_density,
            log_standard: (log_density + log_jacobian).known()?,
        })
    }
}

/// A change of variable x(z), which may use the parameters, and the density under it.
#[derive(Clone, Copy)]
pub(super) struct Chart<'a> {
    pub range: Range<'a>,
    pub x: Exact<'a>,
    /// log p(x(z)).
    pub log_density: Exact<'a>,
    /// The logarithm of the density of z, which is p(x(z)) |x′(z)|.
    pub log_standard: Exact<'a>,
}

impl<'a> Chart<'a> {
    /// With the density divided by the exponential of `log_factor`.
    pub(super) fn divided(self, log_factor: Exact<'a>) -> Self {
        Self {
            log_density: self.log_density - log_factor,
            log_standard: self.log_standard - log_factor,
            ..self
        }
    }

    /// Whether the two have the same range and standard density.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        self.range == other.range && self.log_standard.equals(other.log_standard)
    }

    /// ∂z/∂θ at a fixed x, for the `parameter` θ.
    pub(super) fn velocity(&self, parameter: Exact<'a>) -> Exact<'a> {
        if self.range.is_discrete {
            return parameter.ratio(0, 1);
        }
        -self.x.derivative(parameter) / self.x.derivative(self.range.z)
    }

    /// The derivative of log p in `parameter` at a fixed x, as a function of z.
    pub(super) fn score(&self, parameter: Exact<'a>) -> Exact<'a> {
        let at_fixed_z = self.log_density.derivative(parameter);
        let velocity = self.velocity(parameter);
        if velocity.is_zero() {
            return at_fixed_z;
        }
        at_fixed_z + velocity * self.log_density.derivative(self.range.z)
    }
}

/// A product of functions of z, against the standard density of one sheet.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Product<'a> {
    pub sheet: usize,
    pub factors: Vec<Exact<'a>>,
}

/// A sum of products. It is integrable on each sheet, though a product alone may not be.
pub(super) type Integrand<'a> = Vec<Product<'a>>;

/// A function of the variable, as its formula in each chart.
pub(super) type Function<'a> = Vec<Exact<'a>>;

/// A chart's place among the sheets.
#[derive(Clone, Copy)]
pub(super) struct Placed<'a> {
    pub chart: Chart<'a>,
    pub sheet: usize,
    /// ½ for each of a symmetric chart and its mirror image, so that odd functions cancel. Otherwise 1.
    pub share: Exact<'a>,
    /// Whether it is the second of those two.
    pub is_mirror_image: bool,
}

/// Charts that together cover a support.
pub(super) struct Cover<'a> {
    pub charts: Vec<Placed<'a>>,
    /// The first chart that has each standard density.
    pub sheets: Vec<Chart<'a>>,
}

impl<'a> Cover<'a> {
    /// Puts like charts on one sheet, turning one round where that makes it like another.
    pub(super) fn new(density: &Density<'a>, charts: &[Chart<'a>]) -> Self {
        let one = density.algebra.number(1);
        let mut cover = Self {
            charts: Vec::new(),
            sheets: Vec::new(),
        };

        for chart in charts {
            match mirror_image(chart) {
                Some(image) if image.is_like(chart) => {
                    cover.place(*chart, one / 2);
                    cover.place(image, one / 2);
                }
                Some(image) if cover.sheet_of(&image).is_some() => cover.place(image, one),
                _ => cover.place(*chart, one),
            }
        }
        cover
    }

    fn sheet_of(&self, chart: &Chart<'a>) -> Option<usize> {
        self.sheets.iter().position(|sheet| sheet.is_like(chart))
    }

    fn place(&mut self, chart: Chart<'a>, share: Exact<'a>) {
        let sheet = self.sheet_of(&chart).unwrap_or_else(|| {
            self.sheets.push(chart);
            self.sheets.len() - 1
        });
        let follows_half = |last: &Placed<'a>| !last.share.is_one() && !last.is_mirror_image;
        self.charts.push(Placed {
            is_mirror_image: self.charts.last().is_some_and(follows_half),
            chart,
            sheet,
            share,
        });
    }

    /// z reflected, if the standard density of `sheet` is the same there.
    pub(super) fn symmetry(&self, sheet: usize) -> Option<Exact<'a>> {
        let mut charts = self.charts.iter();
        let image = charts.find(|own| own.sheet == sheet && own.is_mirror_image)?;
        image.chart.range.mirrored()
    }

    /// The function whose formula in each chart is given by `formula`.
    pub(super) fn function(&self, formula: impl Fn(&Chart<'a>) -> Exact<'a>) -> Function<'a> {
        self.charts.iter().map(|own| formula(&own.chart)).collect()
    }

    /// The product of `functions`, over the whole support.
    pub(super) fn integrand(&self, functions: &[&Function<'a>]) -> Integrand<'a> {
        let in_chart = |(index, placed): (usize, &Placed<'a>)| {
            let mut factors = vec![placed.share];
            factors.extend(functions.iter().map(|function| function[index]));
            Product {
                sheet: placed.sheet,
                factors,
            }
        };
        self.charts.iter().enumerate().map(in_chart).collect()
    }
}

/// `chart` with z reflected in the middle of its range.
fn mirror_image<'a>(chart: &Chart<'a>) -> Option<Chart<'a>> {
    let mirrored = chart.range.mirrored()?;
    let reflect = |value: Exact<'a>| value.at(chart.range.z, mirrored).known();
    Some(Chart {
        range: chart.range,
        x: reflect(chart.x)?,
        log_density: reflect(chart.log_density)?,
        log_standard: reflect(chart.log_standard)?,
    })
}
