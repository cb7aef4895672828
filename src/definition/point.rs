//! Values for a model's symbols, and the `name=value,…` in which they are typed.

use std::sync::Arc;

use crate::error::{Error, Result};
use crate::expr::{Expr, Parser, Resolver, Scope, SourceText};
use crate::real::Real;
use crate::tape::Tape;

/// Values for a model's symbols. Typed values are exact, and are evaluated afresh in each precision.
#[derive(Clone, Debug)]
pub(crate) struct Point {
    /// The values, or the nearest doubles to the typed ones.
    pub values: Vec<f64>,
    typed: Option<Arc<Typed>>,
}

/// Exact values, such as `sqrt(2)`, and the tape that evaluates them.
#[derive(Debug)]
struct Typed {
    exprs: Vec<Expr>,
    tape: Tape,
}

impl Point {
    /// The point at exactly these doubles.
    pub(crate) fn new(values: impl Into<Vec<f64>>) -> Self {
        Self {
            values: values.into(),
            typed: None,
        }
    }

    /// The point `exprs`, which round to `values`.
    pub(crate) fn typed(values: Vec<f64>, exprs: Vec<Expr>) -> Self {
        let tape = Tape::compile(&exprs, &[]);
        Self {
            values,
            typed: Some(Arc::new(Typed { exprs, tape })),
        }
    }

    /// With each value standing for its shortest decimal.
    pub(crate) fn decimal(values: Vec<f64>) -> Self {
        // An infinite value passes for the constant `inf`, and the domain refuses it.
        let exprs = values.iter().copied().map(Expr::from).collect();
        Self::typed(values, exprs)
    }

    pub(super) fn is_typed(&self) -> bool {
        self.typed.is_some()
    }

    /// The values in the precision of `R`.
    pub(crate) fn get<R: Real>(&self) -> Vec<R> {
        match &self.typed {
            Some(typed) => typed.tape.eval(&[]),
            None => self.values.iter().map(|value| R::exact(*value)).collect(),
        }
    }

    /// The exact values.
    pub(crate) fn exprs(&self) -> Vec<Expr> {
        match &self.typed {
            Some(typed) => typed.exprs.clone(),
            None => self.values.iter().copied().map(Expr::of_double).collect(),
        }
    }
}

/// Knows only these names, and the constants.
struct Only<'a>(&'a [&'a str]);

impl Scope for Only<'_> {
    fn lookup(&self, name: &str, primed: bool) -> Result<Option<Expr>> {
        Ok((self.0.contains(&name) && !primed).then(|| Expr::symbol(name)))
    }

    fn names(&self) -> Vec<&str> {
        self.0.into()
    }
}

fn with_example(error: Error) -> Error {
    if error.hint().is_some() {
        return error;
    }
    error.with_hint("write it as `mu=0.5,sigma=2`")
}

impl Expr {
    /// Reads `name=value,…`, where the values may use the names `free`.
    pub(crate) fn assignments(
        label: &str,
        text: &str,
        free: &[&str],
    ) -> Result<Vec<(String, Self)>> {
        let source = SourceText { label, text };
        let scope = Only(free);
        let mut parser = Parser::new(source)?;
        let mut resolver = Resolver::new(source, &scope);

        let mut pairs = Vec::new();
        let mut has_more = !text.trim().is_empty();
        while has_more {
            let name = resolver
                .spelt_name(&parser.expression()?)
                .map_err(with_example)?;
            parser.expect("=").map_err(with_example)?;
            pairs.push((name, resolver.resolve(&parser.expression()?)?));
            has_more = parser.eat(",");
        }

        parser.finish()?;
        Ok(pairs)
    }
}
