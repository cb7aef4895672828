//! Calls that stand for an operation of calculus: `diff`, and the inverse `normal_quantile`.

use super::Resolver;
use crate::error::{Error, Result};
use crate::expr::binder::BinderKind;
use crate::expr::functions::Func;
use crate::expr::tree::{Constant, Expr};

/// The most differentiations in one `diff`. Each may multiply the size of the formula.
const MAX_ORDER: usize = 8;

impl Resolver<'_> {
    /// The call of `name`, if it is one of these.
    pub(super) fn calculus(&mut self, name: &str, arguments: &[Expr]) -> Result<Option<Expr>> {
        match (name, arguments) {
            ("diff", [expr, rest @ ..]) => self.derivative(expr, rest).map(Some),
            ("normal_quantile", [level]) => Ok(Some(normal_quantile(level))),
            ("normal_quantile", _) => Err(Error::input(format!(
                "`{name}` takes 1 argument, not {}",
                arguments.len()
            ))),
            _ => Ok(None),
        }
    }

    /// `diff(expr, x, y)`, where a count after a name repeats it, as in `diff(expr, x, 2)`.
    fn derivative(&mut self, expr: &Expr, arguments: &[Expr]) -> Result<Expr> {
        let misuse = || {
            Error::input("`diff` takes a formula, and then the names to differentiate it in")
                .with_hint("write diff(EXPR, x) or diff(EXPR, x, 2), where x is not a definition")
        };

        let mut names = Vec::new();
        let mut arguments = arguments.iter().peekable();
        while let Some(argument) = arguments.next() {
            let name = argument.as_symbol().ok_or_else(misuse)?;
            let count = match arguments.next_if(|next| next.as_number().is_some()) {
                Some(count) => count.as_integer().and_then(|own| usize::try_from(own).ok()),
                None => Some(1),
            };
            let count = count.filter(|count| *count > 0).ok_or_else(misuse)?;
            if count > MAX_ORDER - names.len() {
                return Err(Error::limit(format!(
                    "`diff` has a limit of {MAX_ORDER} differentiations"
                )));
            }
            names.extend(std::iter::repeat_n(name, count));
        }
        if names.is_empty() {
            return Err(misuse());
        }

        self.scope.check_differentiable(expr)?;
        let mut derivative = expr.clone();
        for name in names {
            derivative = derivative.derivative(name)?;
            self.work += derivative.subexpressions().len();
            self.check_size(&derivative)?;
        }
        Ok(derivative)
    }
}

/// The z at which the standard normal cdf is `level`.
fn normal_quantile(level: &Expr) -> Expr {
    const VARIABLE: &str = "#quantile";

    let infinity = Expr::from(Constant::Infinity);
    let excess = Expr::symbol(VARIABLE).apply(Func::NormalCdf) - level;
    Expr::binder(BinderKind::Root, VARIABLE, [-&infinity, infinity], excess)
}
