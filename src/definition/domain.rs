//! The symbols of a model, and where they may lie.

use super::point::Point;
use super::symbol::{Symbol, names_of, primed, with_primes};
use crate::algebra::Algebra;
use crate::error::{Error, Result, unknown};
use crate::expr::printer::decimal;
use crate::expr::{Condition, Expr, Name, greek};
use crate::real::{Ball, Real};
use crate::simplify::accuracy::conditioning::well_conditioned;
use crate::tape::{Tape, constant_value};

/// A model's symbols, and the inequalities that they must meet.
#[derive(Clone, Debug)]
pub(crate) struct Domain {
    /// The parameters, then the constants.
    pub symbols: Vec<Symbol>,
    /// How many of `symbols` are parameters.
    pub dimension: usize,
    /// The data columns on which a density is conditional.
    pub covariates: Vec<Name>,
    /// The ranges, then the constraints, then what the model's logarithms and roots imply.
    pub inequalities: Vec<Condition>,
    /// How many of `inequalities` are ranges.
    pub range_count: usize,
    /// From the symbols to the excess of each inequality: its greater side less its smaller, positive where it holds.
    pub(super) tape: Tape,
}

impl Domain {
    pub(crate) fn new(
        symbols: Vec<Symbol>,
        dimension: usize,
        covariates: Vec<Name>,
        constraints: Vec<Condition>,
    ) -> Self {
        let mut inequalities: Vec<Condition> =
            symbols.iter().flat_map(Symbol::inequalities).collect();
        let range_count = inequalities.len();
        inequalities.extend(constraints);

        let excesses: Vec<Expr> = inequalities
            .iter()
            .map(|inequality| well_conditioned(&inequality.excess()))
            .collect();
        let tape = Tape::compile(&excesses, &names_of(&symbols));

        Self {
            symbols,
            dimension,
            covariates,
            inequalities,
            range_count,
            tape,
        }
    }

    /// The inequalities that are not ranges.
    pub(super) fn constraints(&self) -> &[Condition] {
        &self.inequalities[self.range_count..]
    }

    /// The part of it where `more` hold too.
    pub(crate) fn narrowed(&self, more: impl IntoIterator<Item = Condition>) -> Self {
        let constraints = self.constraints().iter().cloned().chain(more).collect();
        self.with(self.symbols.clone(), constraints)
    }

    fn with(&self, symbols: Vec<Symbol>, constraints: Vec<Condition>) -> Self {
        let covariates = self.covariates.clone();
        Self::new(symbols, self.dimension, covariates, constraints)
    }

    /// The same symbols, all of them constants.
    pub(crate) fn frozen(&self) -> Self {
        Self {
            dimension: 0,
            ..self.clone()
        }
    }

    /// The inputs of every tape: the parameters, the constants and the covariates.
    pub(crate) fn names(&self) -> Vec<Name> {
        let mut names = names_of(&self.symbols);
        names.extend_from_slice(&self.covariates);
        names
    }

    pub(crate) fn parameters(&self) -> Vec<Name> {
        names_of(&self.symbols[..self.dimension])
    }

    /// The same names, as results give them to users.
    pub(crate) fn parameter_strings(&self) -> Vec<String> {
        self.parameters().iter().map(ToString::to_string).collect()
    }

    /// The parameter or constant of this name.
    pub(super) fn symbol(&self, name: &str) -> Option<&Symbol> {
        self.symbols.iter().find(|symbol| &*symbol.name == name)
    }

    pub(crate) fn symbol_names(&self) -> Vec<&str> {
        self.symbols.iter().map(|symbol| &*symbol.name).collect()
    }

    /// Whether `expr` uses nothing but the parameters and constants.
    pub(super) fn has_all_symbols_of(&self, expr: &Expr) -> bool {
        let names = expr.symbols();
        names.iter().all(|name| self.symbol(name).is_some())
    }

    /// `expr` at the second point of a divergence.
    pub(crate) fn at_second_point(&self, expr: &Expr) -> Expr {
        with_primes(expr, &self.parameters())
    }

    /// ψ(θ′) − ψ(θ) − ∇ψ(θ)·(θ′ − θ), the divergence of Bregman (1967).
    pub(crate) fn bregman(&self, potential: &Expr) -> Expr {
        let along_tangent = self.parameters().into_iter().map(|name| {
            let step = Expr::symbol(&primed(&name)) - Expr::symbol(&name);
            potential.derivative_or_undefined(&name) * step
        });
        self.at_second_point(potential) - potential - Expr::sum(along_tangent)
    }

    /// The domain of two points that share their constants. The second one's parameters come last.
    pub(crate) fn paired(&self) -> Self {
        let at_second_point = |expr: &Expr| self.at_second_point(expr);

        let mut symbols = self.symbols.clone();
        for parameter in &self.symbols[..self.dimension] {
            let mut second = parameter.clone();
            second.name = primed(&parameter.name);
            second.change_bounds(at_second_point);
            symbols.push(second);
        }

        let mut constraints = self.constraints().to_vec();
        for constraint in self.constraints() {
            constraints.push(constraint.map(at_second_point));
        }
        self.with(symbols, constraints)
    }

    /// An algebra that assumes the inequalities.
    pub(crate) fn algebra_of_point(&self, budget: i64) -> Algebra {
        self.algebra_assuming(budget, |excess| vec![excess])
    }

    /// An algebra that assumes the inequalities at both points of a divergence.
    pub(crate) fn algebra_of_pair(&self, budget: i64) -> Algebra {
        self.algebra_assuming(budget, |excess| {
            let second = self.at_second_point(&excess);
            vec![excess, second]
        })
    }

    /// An algebra that assumes the `versions` of each inequality's excess to be positive.
    fn algebra_assuming(&self, budget: i64, versions: impl Fn(Expr) -> Vec<Expr>) -> Algebra {
        let algebra = Algebra::new(budget);
        // The order in which it meets the names is the order in which it prints them.
        for name in self.names() {
            algebra.symbol(&name);
        }

        for inequality in &self.inequalities {
            for excess in versions(inequality.excess()) {
                let excess = algebra.import(&excess);
                algebra.assume(excess);
                if !inequality.is_strict() {
                    algebra.admit_edge(excess);
                }
            }
        }
        algebra
    }

    /// By how much each inequality holds.
    pub(crate) fn excesses(&self, values: &[f64]) -> Vec<f64> {
        let inputs: Vec<Ball> = values.iter().map(|value| Ball::exact(*value)).collect();
        self.tape.eval(&inputs).iter().map(Ball::mid).collect()
    }

    /// A point as `mu = 0, sigma = 2`, for messages.
    pub(crate) fn describe(&self, values: &[f64]) -> String {
        let pairs: Vec<String> = std::iter::zip(&self.symbols, values)
            .map(|(symbol, value)| format!("{} = {}", symbol.name, decimal(*value)))
            .collect();
        pairs.join(", ")
    }

    /// Reads `name=value,…` for every symbol, where the values may use the names `free`.
    pub(crate) fn read_values(&self, text: &str, free: &[&str]) -> Result<Vec<Expr>> {
        let mut given = Vec::new();
        for (typed, value) in Expr::assignments("the point", text, free)? {
            given.push((self.symbol_typed_as(&typed)?, value));
        }

        let mut values = Vec::new();
        for Symbol { name, .. } in &self.symbols {
            let mut own = given.iter().filter(|(symbol, _)| symbol.name == *name);
            let Some((_, value)) = own.next() else {
                let message = format!("the point gives no value for `{name}`");
                return Err(Error::input(message));
            };
            if own.next().is_some() {
                return Err(Error::input(format!("the point gives `{name}` twice")));
            }
            values.push(value.clone());
        }
        Ok(values)
    }

    /// The symbol that `typed` names, where `σ` may stand for `sigma`.
    fn symbol_typed_as(&self, typed: &str) -> Result<&Symbol> {
        self.symbol(typed)
            .or_else(|| self.symbol(&greek::spelt_out(typed)?))
            .ok_or_else(|| unknown("parameter", typed, &self.symbol_names()))
    }

    /// Reads `name=value,…`, and keeps the values exact.
    pub(crate) fn read_point(&self, text: &str) -> Result<Point> {
        let exprs = self.read_values(text, &[])?;
        let values = exprs.iter().map(constant_value).collect::<Result<_>>()?;
        Ok(Point::typed(values, exprs))
    }
}
