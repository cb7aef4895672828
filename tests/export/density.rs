//! A model's density as it was typed, and the true log density and score that follow from it.

use std::ops::Range;

use divgeo::{Expr, Format, Model, Quantity};
use regex::Regex;

use crate::exact::{self, Values, branch, log_size, split};

/// The limit at an end of the support is read at e^−n from it, for these n.
const DEPTHS: [i64; 2] = [150, 300];
/// Between those depths a finite limit moves by less than the first of these, and an infinite one by more than the second.
const SETTLED: f64 = 1e-12;
const DIVERGENT: f64 = 1.0;
/// Those depths are enough only if each value, which may be a parameter's logarithm, has such a size.
const MODERATE: Range<f64> = 1e-3..20.0;

pub struct Variable {
    pub name: String,
    /// `None` for an infinite one.
    pub ends: [Option<Expr>; 2],
    pub is_discrete: bool,
}

impl Variable {
    /// Its least and greatest values, given the parameters and the earlier variables.
    pub fn interval(&self, at: &Values) -> [f64; 2] {
        let end = |side: usize, infinite: f64| match &self.ends[side] {
            Some(end) => exact::value(end, at).unwrap_or(f64::NAN),
            None => infinite,
        };
        [end(0, f64::NEG_INFINITY), end(1, f64::INFINITY)]
    }
}

/// Where a point is in relation to the support.
enum Place {
    Inside,
    Outside,
    /// At an end of this continuous variable, whose range lies in the direction `inward`.
    End {
        variable: usize,
        inward: i64,
    },
}

pub struct Density {
    pub variables: Vec<Variable>,
    pub formula: Expr,
}

impl Density {
    /// Reads the head of the model's table, where sums and changes of coordinates are written out.
    /// `None` if there is no density, or it is still to be normalised.
    pub fn of(model: &Model) -> Option<Self> {
        if model.variables().is_empty() || model.file().normalize {
            return None;
        }
        let table = model.formulas().table(&[Quantity::Metric]).ok()?;
        let table = table.render(Format::Text);

        let equation = Regex::new(r"(?m)^  (log )?p\(.*?\) += (.*)$").unwrap();
        let mut sides: Vec<Expr> = Vec::new();
        for found in equation.captures_iter(&table) {
            let side: Expr = read(&found[2], model);
            let is_logarithm = found.get(1).is_some();
            sides.push(if is_logarithm { side.exp() } else { side });
        }

        // Several sides are the probabilities of 0, 1, and so on.
        let names = model.variables();
        let mut formula = sides.pop()?;
        for (outcome, side) in sides.into_iter().enumerate() {
            let is_outcome = Expr::symbol(&names[0]).equal_to(outcome);
            formula = is_outcome.if_else(side, formula);
        }

        // A name may be defined before or after those that it uses.
        let head = table.split("Support: ").next()?;
        let definition = Regex::new(r"(?m)^    (\w+) += (.*)$").unwrap();
        let definitions: Vec<_> = definition.captures_iter(head).collect();
        for _ in 0..definitions.len() {
            formula = formula.substitute(|name| {
                let found = definitions.iter().find(|found| &found[1] == name)?;
                Some(read(&found[2], model))
            });
        }

        let support = table.split("Support: ").nth(1)?.lines().next()?;
        let ranges = Regex::new(r"(^|, )\w+ in ").unwrap();
        let ranges = ranges.split(support).skip(1);
        let variable = |(name, range)| variable(name, range, model);
        let variables = names.into_iter().zip(ranges).map(variable).collect();
        Some(Self { variables, formula })
    }

    pub fn log_density(&self, at: &Values) -> Option<f64> {
        let place = self.place(at)?;
        let formula = branch(&self.formula, at);
        if matches!(place, Place::Outside) || formula.is_zero() {
            return Some(f64::NEG_INFINITY);
        }

        // A sum that is exactly zero takes the most precision to settle, and a logarithm needs none below 1.
        let shifted = self.value(&(log_size(&formula) + Expr::pi()), &place, at)?;
        Some(shifted - std::f64::consts::PI)
    }

    /// It is NaN where the density is zero.
    pub fn score(&self, parameter: &str, at: &Values) -> Option<f64> {
        let place = self.place(at)?;
        let formula = branch(&self.formula, at);
        if matches!(place, Place::Outside) || formula.is_zero() {
            return Some(f64::NAN);
        }
        self.value(&log_size(&formula).derivative(parameter).ok()?, &place, at)
    }

    pub fn has_end_at(&self, at: &Values) -> bool {
        matches!(self.place(at), Some(Place::End { .. }))
    }

    fn place(&self, at: &Values) -> Option<Place> {
        let mut place = Place::Inside;
        for (index, variable) in self.variables.iter().enumerate() {
            let symbol = Expr::symbol(&variable.name);
            if variable.is_discrete && exact::value(&symbol, at)?.fract() != 0.0 {
                return Some(Place::Outside);
            }

            for (end, inward) in variable.ends.iter().zip([1, -1]) {
                let Some(end) = end else { continue };
                let room = exact::value(&((&symbol - end) * inward), at)?;
                if room < 0.0 {
                    return Some(Place::Outside);
                }
                if room == 0.0 && !variable.is_discrete {
                    place = Place::End {
                        variable: index,
                        inward,
                    };
                }
            }
        }
        Some(place)
    }

    /// At an end, the value is the limit from inside.
    fn value(&self, formula: &Expr, place: &Place, at: &Values) -> Option<f64> {
        let &Place::End { variable, inward } = place else {
            return exact::value(formula, at);
        };

        let is_moderate = |value: f64| value == 0.0 || MODERATE.contains(&value.abs());
        if !at.iter().all(|(_, value)| is_moderate(*value)) {
            return None;
        }

        let name = &self.variables[variable].name;
        let [varying, steady] = split(formula, |term| term.mentions(name));
        let steady = exact::value(&steady, at)?;
        let at_depth = |depth: i64| {
            let inside = Expr::symbol(name) + Expr::from(-depth).exp() * inward;
            let moved = varying.substitute(|own| (own == name).then(|| inside.clone()));
            exact::value(&moved, at)
        };
        let near = at_depth(DEPTHS[0])?;
        let nearer = at_depth(DEPTHS[1])?;

        let change = nearer - near;
        if nearer.is_infinite() || change.abs() < SETTLED {
            Some(nearer + steady)
        } else {
            (change.abs() > DIVERGENT).then_some(change * f64::INFINITY)
        }
    }
}

/// Reads a formula in which the model's names may be printed as Greek letters.
fn read(text: &str, model: &Model) -> Expr {
    let names = [model.variables(), model.parameters(), model.constants()].concat();
    let formula: Expr = text.parse().unwrap();
    formula.substitute(|printed| {
        let printed = Expr::symbol(printed).to_latex();
        let mut symbols = names.iter().map(|name| Expr::symbol(name));
        symbols.find(|symbol| symbol.to_latex() == printed)
    })
}

/// Reads a range that is printed as `(0, ∞)` or `0..n`.
fn variable(name: String, range: &str, model: &Model) -> Variable {
    let is_discrete = range.contains("..");
    let ends = if is_discrete {
        range.split_once("..")
    } else {
        range[1..range.len() - 1].split_once(", ")
    };

    let ends: [&str; 2] = ends.unwrap().into();
    Variable {
        name,
        ends: ends.map(|end| (!end.contains('∞')).then(|| read(end, model))),
        is_discrete,
    }
}

#[test]
fn the_reference_knows_the_inside_the_end_and_the_outside() {
    let density = Density::of(&Model::from_catalogue("gamma").unwrap()).unwrap();
    let at = |x: f64, a: f64| [("x", x), ("a", a), ("b", 2.0)];
    let log_density = |x: f64, a: f64| density.log_density(&at(x, a)).unwrap();

    assert!((log_density(3.0, 2.0) - (12f64.ln() - 6.0)).abs() < 1e-13);
    assert!((log_density(0.0, 1.0) - 2f64.ln()).abs() < 1e-13);
    assert_eq!(log_density(0.0, 0.5), f64::INFINITY);
    assert_eq!(log_density(0.0, 2.0), f64::NEG_INFINITY);
    assert_eq!(log_density(-1.0, 1.0), f64::NEG_INFINITY);
    assert_eq!(density.score("b", &at(3.0, 2.0)), Some(-2.0));
}
