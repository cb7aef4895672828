//! Exported code, and the measurement of where it is accurate.

use super::formulas::Formulas;
use crate::definition::{Domain, Inequality, Point};
use crate::engine::Evidence;
use crate::error::{Error, Result};
use crate::export::code;
use crate::export::code::{Language, Routine};
use crate::export::functions;
use crate::export::functions::{Function, Verified, stable};
use crate::expr::printer::{decimal, rounded};
use crate::expr::{Expr, Name, Node};
use crate::geometry::{Part, Query};
use crate::numeric::Random;
use crate::real::{Ball, Real};
use crate::tape::Tape;

/// Boxes of these half-widths, in powers of ten, are tried in turn.
const DECADES: [f64; 8] = [0.3, 0.6, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0];
const POINTS: usize = 100;
/// The largest error that may be seen. It is far below the promise, since each library's functions differ a little.
const BOUND: f64 = 2e-11;

/// The values of a symbol at the two ends of a box.
fn ends(domain: &Domain, axis: usize, decades: f64) -> [f64; 2] {
    let (symbol, stretch) = (&domain.symbols[axis], domain.stretches()[axis]);
    match () {
        () if symbol.is_periodic => symbol.interval().map(|end| rounded(end * 0.999, 4)),
        () if stretch.is_none() => [-1.0, 1.0].map(|side| side * rounded(10f64.powf(decades), 1)),
        () => [-1.0, 1.0].map(|side| {
            rounded(
                stretch.value(side * rounded(10f64.powf(decades), 1).ln()),
                9,
            )
        }),
    }
}

/// A seeded point of a box. Half of them are corners.
fn point_in(domain: &Domain, decades: f64, is_corner: bool, random: &mut Random) -> Vec<f64> {
    let value = |axis: usize| {
        let (stretch, ends) = (domain.stretches()[axis], ends(domain, axis, decades));
        let value = match () {
            () if is_corner => ends[random.bits() as usize % 2],
            () if stretch.is_none() => {
                ends[1]
                    * 10f64.powf(random.between(-2.0 * decades, 0.0))
                    * random.between(-1.0, 1.0).signum()
            }
            () => stretch.value(random.between(stretch.inverse(ends[0]), stretch.inverse(ends[1]))),
        };
        if domain.symbols[axis].is_integer {
            value.ceil()
        } else {
            value
        }
    };
    (0..domain.symbols.len()).map(value).collect()
}

impl Formulas {
    /// The largest box on which plain double precision keeps the promise, and the points tried in it.
    fn accurate_box(
        &self,
        domain: &Domain,
        functions: &[(Function, &Routine)],
    ) -> Option<(f64, usize)> {
        let (engine, n, mut random) = (self.model.engine(), domain.dimension, Random::new(12));
        let places: Vec<_> = functions
            .iter()
            .flat_map(|(function, routine)| {
                function
                    .shape()
                    .distinct(n)
                    .map(move |at| (*function, routine.entries.get(&at).clone(), at))
            })
            .collect();
        let tape = Tape::compile(
            &places
                .iter()
                .map(|place| place.1.clone())
                .collect::<Vec<_>>(),
            &domain.names(),
        );
        let mut is_accurate = |point: &Point| {
            let design = domain.sample_design(&mut Random::new(random.bits()));
            let query = Query {
                design: Some(&design),
                is_rough: true,
                tolerance: 1e-3,
                ..Query::new(&[Part::METRIC], point)
            };
            let units = engine
                .values(&query, crate::Method::Auto)
                .map_or(vec![f64::NEG_INFINITY; n], |values| values.units);
            let (inputs, scale) = (
                [&point.values[..], &design.rows[0].0].concat(),
                |index: usize| places[index].0.natural_size(&places[index].2, &units),
            );
            // The midpoints of balls are what plain double precision gives.
            let plain = tape.eval(
                &inputs
                    .iter()
                    .map(|value| Ball::exact(*value))
                    .collect::<Vec<_>>(),
            );
            let is_close = |(index, right): (usize, &f64)| {
                (plain[index].mid() - right).abs() <= BOUND * right.abs().max(scale(index).exp2())
            };
            tape.accurately_within(BOUND / 2.0, &inputs, &scale)
                .is_ok_and(|right| right.iter().enumerate().all(is_close))
        };
        let (mut found, mut draws) = (None, Random::new(13));
        for decades in DECADES {
            let inside = (0..4 * POINTS)
                .map(|index| Point::new(point_in(domain, decades, index % 2 == 0, &mut draws)))
                .filter(|point| domain.check(point).is_ok_and(|is_interior| is_interior));
            let points: Vec<Point> = inside.take(POINTS).collect();
            if !points.iter().all(&mut is_accurate) {
                break;
            }
            found = Some((
                decades,
                found.map_or(0, |found: (f64, usize)| found.1) + points.len(),
            ))
            .filter(|found| found.1 > 0);
        }
        found
    }

    /// What the header says of accuracy.
    fn accuracy(&self, domain: &Domain, functions: &[(Function, &Routine)]) -> Vec<String> {
        let measured: Vec<(Function, &Routine)> = functions
            .iter()
            .copied()
            .filter(|pair| !pair.0.takes_variables())
            .collect();
        let algebra = domain.algebra(200_000, false);
        let divisors = measured
            .iter()
            .flat_map(|pair| pair.1.entries.entries())
            .flat_map(Expr::subexpressions)
            .filter_map(|expr| match expr.node() {
                Node::Power([base, exponent])
                    if exponent.looks_negative()
                        && base.size() < 12
                        && !base.calls(|_| true)
                        && algebra.import(base).sign().is_none() =>
                {
                    Some(base.to_string())
                }
                _ => None,
            });
        let divisors: indexmap::IndexSet<String> = divisors.collect();
        let mut notes =
            vec!["This code runs in plain double precision, and checks nothing.".to_string()];
        match self.accurate_box(domain, &measured) {
            _ if measured.is_empty() => {}
            Some((decades, count)) => {
                notes.push("Rounding errors were measured below 1e-9, relative to each value or its size in an".into());
                notes.push(format!(
                    "orthonormal frame, at {count} points that meet the conditions, with"
                ));
                notes.extend(
                    domain
                        .symbols
                        .iter()
                        .enumerate()
                        .map(|(axis, symbol)| {
                            ends(domain, axis, decades)
                                .map(decimal)
                                .join(&format!(" <= {} <= ", symbol.name))
                        })
                        .map(|range| format!("    {range}")),
                );
            }
            None => notes.push(
                "No range of the parameters was found over which rounding errors stay below 1e-9."
                    .into(),
            ),
        }
        notes.extend((!divisors.is_empty()).then(|| {
            format!(
                "It divides by, and so loses accuracy near a zero of: {}.",
                divisors.into_iter().collect::<Vec<_>>().join(", ")
            )
        }));
        notes.extend((measured.len() < functions.len()).then(|| {
            "The log density and the score hold inside the support only, and were not measured."
                .into()
        }));
        notes
    }

    /// Source code with one function for each of `functions`. Each takes the parameters, then the constants and any
    /// covariates, and then α if that is a name. The log density and the score take the variables first.
    pub fn export(&self, language: Language, functions: &[Function]) -> Result<String> {
        let (model, alpha) = (&self.model, self.read_alpha()?);
        let (domain, mut conditions, mut routines) = (
            model.domain(),
            Vec::<Inequality>::new(),
            Vec::<(Function, Routine)>::new(),
        );
        let algebra = domain.algebra(1_000_000, false);
        let mut weakest = Evidence::Compared;
        for function in functions {
            let engine = match function {
                _ if routines.iter().any(|pair| pair.0 == *function) => continue,
                Function::Quantity(quantity) => model.engines().engine_for(*quantity)?,
                Function::LogDensity | Function::Score => {
                    model.engines().statistical(format_args!("`{function}`"))?
                }
                Function::MetricDerivatives => model.engine(),
                _ => model.engines().prior_engine(),
            };
            let Verified {
                entries,
                conditions: needed,
                evidence,
            } = functions::function(engine, *function, &alpha)?;
            weakest = weakest.min(evidence);
            conditions.extend(
                needed
                    .into_iter()
                    .filter(|condition| !conditions.contains(condition))
                    .collect::<Vec<_>>(),
            );
            let variables = model
                .variables()
                .into_iter()
                .map(Name::from)
                .filter(|_| function.takes_variables());
            let own_alpha = alpha.symbols().into_iter().filter(
                |_| matches!(function, Function::Quantity(quantity) if quantity.depends_on_alpha()),
            );
            let arguments = variables.chain(domain.names()).chain(own_alpha).collect();
            routines.push((
                *function,
                Routine {
                    name: function.to_string(),
                    arguments,
                    entries: entries.map(|entry| stable(&algebra, entry)),
                },
            ));
        }
        if routines.is_empty() {
            return Err(Error::input("no function was asked for"));
        }
        let inner = domain.narrowed(conditions);
        let standing = match weakest {
            Evidence::Consistent => format!("Some formulas were {}.", weakest.meaning()),
            _ => "Each formula was verified numerically.".into(),
        };
        let mut notes = vec![
            format!(
                "Written by divgeo {}. {standing}",
                env!("CARGO_PKG_VERSION")
            ),
            String::new(),
        ];
        notes.extend(
            model
                .file()
                .name
                .iter()
                .chain(&model.file().description)
                .cloned(),
        );
        notes.push(format!(
            "Indices run over {}; an upper index, or a derivative's, is last.",
            model.parameters().join(", ")
        ));
        notes.extend(
            functions
                .iter()
                .any(|function| matches!(function, Function::Quantity(quantity) if quantity.depends_on_alpha()))
                .then(|| format!("The connection has alpha = {alpha}.")),
        );
        notes.extend((!inner.inequalities.is_empty()).then(|| {
            format!(
                "Conditions: {}.",
                inner
                    .inequalities
                    .iter()
                    .map(ToString::to_string)
                    .collect::<Vec<_>>()
                    .join(", ")
            )
        }));
        let at_one_alpha: Vec<Routine> = routines
            .iter()
            .map(|(_, routine)| Routine {
                entries: routine.entries.map(|entry| {
                    entry.substitute(|name| alpha.mentions(name).then(|| Expr::fraction(1, 2)))
                }),
                name: String::new(),
                arguments: Vec::new(),
            })
            .collect();
        notes.extend(
            self.accuracy(
                &inner,
                &routines
                    .iter()
                    .map(|pair| pair.0)
                    .zip(&at_one_alpha)
                    .collect::<Vec<_>>(),
            ),
        );
        Ok(code::source(
            language,
            &notes,
            &routines.into_iter().map(|pair| pair.1).collect::<Vec<_>>(),
        ))
    }
}
