//! The keys that change a model's coordinates: `fix` and `unconstrained`.

use std::cmp::Ordering;

use super::reader::{Reader, unknown_symbol};
use crate::algebra::Algebra;
use crate::definition::symbol::{Symbol, names_of};
use crate::error::{Error, Result};
use crate::expr::{Condition, Expr, Name};
use crate::tape::{constant_sign, constant_value};

/// The work allowed for recognising the constraint of a simplex.
const SIMPLEX_BUDGET: i64 = 100_000;

/// A coordinate that ranges over the whole line, in place of a bounded parameter.
struct Unconstrained {
    name: String,
    /// The old parameter in terms of the new ones.
    parameter: Expr,
}

/// Whether `condition` has no symbols left, and is seen to be false.
fn is_broken(condition: &Condition) -> bool {
    match constant_sign(&condition.excess()) {
        Some(Ordering::Less) => true,
        Some(Ordering::Equal) => condition.is_strict(),
        Some(Ordering::Greater) | None => false,
    }
}

fn logit_name(parameter: &str) -> String {
    format!("logit_{parameter}")
}

/// exp(t), where t is the new coordinate that is the logit of `parameter`.
fn odds(parameter: &str) -> Expr {
    Expr::symbol(&logit_name(parameter)).exp()
}

/// tᵢ = log(pᵢ/(1 − Σ p)) for a probability pᵢ of `simplex`, so that pᵢ = exp(tᵢ)/(1 + Σ exp(t)).
fn simplex_coordinate(parameter: &str, simplex: &[Name]) -> Unconstrained {
    let total = 1 + Expr::sum(simplex.iter().map(|member| odds(member)));
    Unconstrained {
        name: logit_name(parameter),
        parameter: odds(parameter) / total,
    }
}

/// The logit between two bounds, or the logarithm of the distance from one. `None` if there is nothing to change.
fn range_coordinate(symbol: &Symbol) -> Option<Unconstrained> {
    let log_name = format!("log_{}", symbol.name);
    let distance = Expr::symbol(&log_name).exp();
    let odds = odds(&symbol.name);

    match (symbol.lower(), symbol.upper()) {
        (Some(low), Some(high)) if !symbol.is_periodic => Some(Unconstrained {
            name: logit_name(&symbol.name),
            parameter: low + (high - low) * &odds / (&odds + 1),
        }),
        (Some(low), None) => Some(Unconstrained {
            name: log_name,
            parameter: low + distance,
        }),
        (None, Some(high)) => Some(Unconstrained {
            name: log_name,
            parameter: high - distance,
        }),
        _ => None,
    }
}

impl Reader<'_> {
    pub(super) fn change_coordinates(&mut self) -> Result<()> {
        for entry in &self.file.fix {
            self.fix(entry)?;
        }
        if self.file.unconstrained {
            self.unconstrain()?;
        }
        Ok(())
    }

    /// Puts `value` for `name` in everything read so far, and from now on.
    fn replace(&mut self, name: &str, value: &Expr) {
        let replaced = |expr: &Expr| expr.replace(name, value);

        for symbol in self.parameters.iter_mut().chain(&mut self.constants) {
            symbol.change_bounds(replaced);
        }
        for constraint in &mut self.constraints {
            *constraint = constraint.map(replaced);
        }
        for meaning in self.names.values.values_mut() {
            *meaning = replaced(meaning);
        }
        self.names.bind(name, value.clone());
    }

    /// One entry of `fix`: either `nu, k` or `nu=3, k=2`.
    fn fix(&mut self, entry: &str) -> Result<()> {
        if entry.contains('=') {
            for (name, value) in Expr::assignments("the fixed value", entry, &[])? {
                self.give_value(&name, &value)?;
            }
            return Ok(());
        }

        for name in entry.split(',').map(str::trim) {
            if !self.constants.iter().any(|symbol| &*symbol.name == name) {
                let symbol = self.take_symbol(name)?;
                self.constants.push(symbol);
            }
        }
        Ok(())
    }

    /// Removes the parameter or constant of this name.
    fn take_symbol(&mut self, name: &str) -> Result<Symbol> {
        for symbols in [&mut self.parameters, &mut self.constants] {
            if let Some(place) = symbols.iter().position(|symbol| &*symbol.name == name) {
                return Ok(symbols.remove(place));
            }
        }
        Err(unknown_symbol("parameter to fix", name, &self.symbols()))
    }

    /// Removes the symbol `name`, and puts `value` for it. Refuses a value that is seen to break a range or a
    /// constraint.
    fn give_value(&mut self, name: &str, value: &Expr) -> Result<()> {
        let symbol = self.take_symbol(name)?;
        // Refuses what is not a finite number.
        constant_value(value)?;
        self.fixed.push((symbol.name.clone(), value.clone()));

        // Its range may bound other symbols, as that of `a < b` does, so it lives on as constraints.
        self.constraints.extend(symbol.inequalities());
        let as_declared = self.constraints.clone();
        self.replace(name, value);

        if let Some(place) = self.constraints.iter().position(is_broken) {
            return Err(Error::outside(format!(
                "{name} cannot be fixed at {value}: the model requires {}",
                as_declared[place]
            )));
        }
        self.constraints
            .retain(|constraint| !constraint.excess().symbols().is_empty());
        Ok(())
    }

    /// Puts a coordinate on the whole line for each bounded parameter.
    fn unconstrain(&mut self) -> Result<()> {
        let simplex = self.take_simplex();
        self.constrained = names_of(&self.parameters);

        for index in 0..self.parameters.len() {
            let symbol = self.parameters[index].clone();
            let coordinate = if simplex.contains(&symbol.name) {
                Some(simplex_coordinate(&symbol.name, &simplex))
            } else {
                range_coordinate(&symbol)
            };

            if let Some(coordinate) = coordinate {
                self.parameters[index] = Symbol::free(self.names.declare(&coordinate.name)?);
                self.replace(&symbol.name, &coordinate.parameter);
            }
        }
        Ok(())
    }

    /// Each of the model's own parameters in the new coordinates. `None` unless `unconstrained` changed one.
    pub(super) fn replaced_parameters(&self) -> Option<Vec<Expr>> {
        if self.constrained.is_empty() || self.constrained == names_of(&self.parameters) {
            return None;
        }
        let value = |name: &Name| self.names.values.get(&**name).cloned();
        self.constrained.iter().map(value).collect()
    }

    /// Removes the first constraint that makes a simplex, and returns its parameters. There may be none.
    fn take_simplex(&mut self) -> Vec<Name> {
        for (index, constraint) in self.constraints.iter().enumerate() {
            if let Some(members) = self.simplex_members(constraint) {
                self.constraints.remove(index);
                return members;
            }
        }
        Vec::new()
    }

    /// The parameters of a constraint `1 - p - q - … > 0`, if each may take any share from 0 to 1.
    fn simplex_members(&self, constraint: &Condition) -> Option<Vec<Name>> {
        let is_positive = |name: &Name| {
            let mut parameters = self.parameters.iter();
            parameters.any(|own| {
                own.name == *name
                    && own.lower().is_some_and(Expr::is_zero)
                    && own.upper().is_none_or(Expr::is_one)
            })
        };

        let excess = constraint.excess();
        let members = excess.symbols();
        let total = Expr::sum(members.iter().map(|name| Expr::symbol(name)));

        let algebra = Algebra::new(SIMPLEX_BUDGET);
        let is_simplex = algebra.import(&(excess + total)).is_one();
        (is_simplex && members.iter().all(is_positive)).then_some(members)
    }
}
