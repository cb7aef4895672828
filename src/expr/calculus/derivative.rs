//! Symbolic differentiation, which visits each distinct subexpression once.

use rustc_hash::FxHashMap;

use crate::budget;
use crate::error::{Error, Result};
use crate::expr::binder::{Binder, BinderKind};
use crate::expr::functions::{Comparison, Func, Partial, undefined};
use crate::expr::name::written_out;
use crate::expr::tree::{Expr, Node};

/// Written out, the product rule is quadratic in the number of factors. Beyond this many that vary, it is applied to
/// the two halves of a product instead.
const MAX_WRITTEN_OUT_FACTORS: usize = 32;

impl Expr {
    /// The partial derivative in the symbol `name`, by the rules of calculus alone: it is not simplified.
    ///
    /// It shares its parts with the original, and a part that is shared is differentiated once. For `if`, `min`,
    /// `max`, `abs` and `sign` it is the derivative away from the switch. One that has no name of its own, as
    /// that of `besseli` in its order, is a [`Derivative`](crate::Derivative).
    ///
    /// ```
    /// use divgeo::Expr;
    ///
    /// let formula: Expr = "lgamma(a*x) + besseli(a, x)".parse()?;
    /// assert_eq!(
    ///     formula.derivative("x")?.to_string(),
    ///     "digamma(a*x)*a + (besseli(a - 1, x) + besseli(a + 1, x))/2"
    /// );
    /// assert_eq!(formula.derivative("a")?.to_string(), "digamma(a*x)*x + besseli[1](a, x)");
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`NotComputed`](crate::ErrorKind::NotComputed) if `name` occurs under the `integral` of a divergence.
    /// [`Limit`](crate::ErrorKind::Limit) if the formula is
    /// nested more than 500 deep.
    pub fn derivative(&self, name: &str) -> Result<Self> {
        self.check_depth()?;
        let name = &*written_out(name);

        // With the operands done first, the recursion stays shallow. A part with no derivative may not be needed.
        let mut differentiation = Differentiation::new(name);
        for part in self.subexpressions() {
            budget::check()?;
            let _ = differentiation.of(part);
        }

        match differentiation.of(self) {
            Ok(derivative) => Ok(or_zero(derivative)),
            Err(NoFormula { function, argument }) => Err(Error::not_computed(format!(
                "`{}` cannot be differentiated in its {argument}, which depends on `{name}`",
                function
            ))),
        }
    }

    /// The derivative in `name`. Where there is no formula for it, it is an expression with no value.
    pub(crate) fn derivative_or_undefined(&self, name: &str) -> Self {
        match Differentiation::new(name).of(self) {
            Ok(derivative) => or_zero(derivative),
            Err(_) => undefined(),
        }
    }
}

/// A function that would have to be differentiated in an argument for which its record has no formula.
#[derive(Clone, Copy)]
struct NoFormula {
    function: &'static str,
    argument: &'static str,
}

/// The derivative of a subexpression, or `None` if the symbol does not occur in it.
type Derivative = std::result::Result<Option<Expr>, NoFormula>;

fn or_zero(derivative: Option<Expr>) -> Expr {
    derivative.unwrap_or_else(|| 0.into())
}

/// The derivatives in one symbol that have been found so far.
struct Differentiation<'a> {
    name: &'a str,
    known: FxHashMap<Expr, Derivative>,
}

impl<'a> Differentiation<'a> {
    fn new(name: &'a str) -> Self {
        Self {
            name,
            known: FxHashMap::default(),
        }
    }

    fn of(&mut self, expr: &Expr) -> Derivative {
        if expr.children().is_empty() {
            let is_the_symbol = expr.as_symbol().is_some_and(|own| **own == *self.name);
            return Ok(is_the_symbol.then(|| 1.into()));
        }
        if let Some(known) = self.known.get(expr) {
            return known.clone();
        }

        let derivative = if expr.children().iter().any(|child| self.varies(child)) {
            self.of_varying(expr).map(Some)
        } else {
            Ok(None)
        };
        self.known.insert(expr.clone(), derivative.clone());
        derivative
    }

    fn varies(&mut self, expr: &Expr) -> bool {
        !matches!(self.of(expr), Ok(None))
    }

    fn of_or_zero(&mut self, expr: &Expr) -> std::result::Result<Expr, NoFormula> {
        self.of(expr).map(or_zero)
    }

    /// The derivative of an operation that has a varying operand.
    fn of_varying(&mut self, expr: &Expr) -> std::result::Result<Expr, NoFormula> {
        match expr.node() {
            Node::Sum(terms) => Ok(Expr::sum(self.of_each(terms)?.into_iter().flatten())),
            Node::Product(factors) => Ok(product_rule(factors, &self.of_each(factors)?)),
            Node::Power([base, exponent]) if self.varies(exponent) => {
                Ok(expr * self.of_or_zero(&(exponent * base.log()))?)
            }
            Node::Power([base, exponent]) => {
                Ok(exponent * base.pow(exponent - 1) * self.of_or_zero(base)?)
            }
            // The branch that is not taken may have no derivative, so the choice stays outermost.
            Node::Call(Func::If(comparison), parts) => {
                let mut yes = self.of_or_zero(&parts[2])?;
                let no = self.of_or_zero(&parts[3])?;

                // Where two sides only cross, as in `if(x == 0, 1, sin(x)/x)`, every neighbouring point takes the other
                // branch, and so the slope is the limit of that one's.
                if *comparison == Comparison::Equal
                    && let Ok(left) = self.of_or_zero(&parts[0])
                    && let Ok(right) = self.of_or_zero(&parts[1])
                    && left != right
                {
                    let always_cross = left.as_number().is_some() && right.as_number().is_some();
                    if always_cross {
                        return Ok(no);
                    }
                    yes = Expr::branch(&left, Comparison::Equal, &right, yes, no.clone());
                }
                Ok(Expr::branch(&parts[0], *comparison, &parts[1], yes, no))
            }
            Node::Call(function, arguments) => self.chain_rule(*function, arguments),
            Node::Binder(closure, parts) if closure.kind() == BinderKind::Root => {
                self.of_root(expr, &closure.opened(parts))
            }
            Node::Binder(closure, parts) => self.leibniz_rule(&closure.opened(parts)),
            Node::Number(_) | Node::Symbol(_) | Node::Constant(_) => self.of_or_zero(expr),
        }
    }

    fn of_each(&mut self, parts: &[Expr]) -> std::result::Result<Vec<Option<Expr>>, NoFormula> {
        parts.iter().map(|part| self.of(part)).collect()
    }

    /// The implicit function theorem, for the `root` of `equation`.
    fn of_root(&mut self, root: &Expr, equation: &Binder) -> std::result::Result<Expr, NoFormula> {
        let Binder { variable, body, .. } = equation;
        let slope = Differentiation::new(variable).of_or_zero(body)?;
        Ok((-self.of_or_zero(body)? / slope).replace(variable, root))
    }

    /// The derivative under the sign, and a term for each end that moves.
    fn leibniz_rule(&mut self, binder: &Binder) -> std::result::Result<Expr, NoFormula> {
        let refusal = |function, argument| Err(NoFormula { function, argument });
        let moves = self.varies(&binder.low) || self.varies(&binder.high);
        match binder.kind {
            BinderKind::Sum if moves => return refusal("sum", "range"),
            BinderKind::Integral if binder.has_jump_that_moves_with(self.name) => {
                return refusal("integral", "integrand's place of a jump");
            }
            _ => {}
        }

        let mut terms = Vec::new();
        if *binder.variable != *self.name {
            terms.push(binder.of(self.of_or_zero(&binder.body)?));
        }
        for (end, sign) in [(&binder.high, 1), (&binder.low, -1)] {
            if let Some(speed) = self.of(end)? {
                terms.push(binder.body.replace(&binder.variable, end) * speed * sign);
            }
        }
        Ok(Expr::sum(terms))
    }

    fn chain_rule(
        &mut self,
        function: Func,
        arguments: &[Expr],
    ) -> std::result::Result<Expr, NoFormula> {
        let mut terms = Vec::new();
        for (position, operand) in arguments.iter().enumerate() {
            if !self.varies(operand) {
                continue;
            }
            match function.partial(arguments, position) {
                Partial::Unnamed => {
                    let outer = Expr::call(function.raised(position), arguments);
                    terms.push(outer * self.of_or_zero(operand)?);
                }
                Partial::Is(outer) if outer.is_zero() => {}
                Partial::Is(outer) => terms.push(outer * self.of_or_zero(operand)?),
                Partial::Unavailable(argument) => {
                    return Err(NoFormula {
                        function: function.name(),
                        argument,
                    });
                }
                Partial::OfDefinition => {
                    let definition = function.definition(arguments);
                    return self.of_or_zero(&definition.expect("a composite has a definition"));
                }
            }
        }
        Ok(Expr::sum(terms))
    }
}

/// The derivative of the product of `factors`, from those of the factors that vary.
fn product_rule(factors: &[Expr], derivatives: &[Option<Expr>]) -> Expr {
    if derivatives.iter().flatten().count() > MAX_WRITTEN_OUT_FACTORS {
        let middle = factors.len() / 2;
        let (left, right) = factors.split_at(middle);
        let of_left = product_rule(left, &derivatives[..middle]);
        let of_right = product_rule(right, &derivatives[middle..]);
        return of_left * Expr::product(right.to_vec()) + Expr::product(left.to_vec()) * of_right;
    }

    let mut terms = Vec::new();
    for (place, derivative) in derivatives.iter().enumerate() {
        if let Some(derivative) = derivative {
            let mut term = factors.to_vec();
            term[place] = derivative.clone();
            terms.push(Expr::product(term));
        }
    }
    Expr::sum(terms)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ErrorKind;

    fn parse(text: &str) -> Expr {
        text.parse().unwrap()
    }

    /// The number of operands in the graph, which is what it takes in memory.
    fn edges(expr: &Expr) -> usize {
        let parts = expr.subexpressions();
        parts.iter().map(|part| part.children().len()).sum()
    }

    #[test]
    fn each_kind_of_node_follows_its_rule() {
        for (text, expected) in [
            ("y + pi", "0"),
            ("3*x*y*sin(x)", "3*y*sin(x) + 3*x*y*cos(x)"),
            ("x^y", "y*x^(y - 1)"),
            ("y^x", "y^x*log(y)"),
            ("x^x", "x^x*(log(x) + 1)"),
            ("if(x < 1, x^2, y)", "2*x"),
            ("max(x^2, y) + min(x, y)", "1"),
            (
                "lbeta(x, 2*x)",
                "digamma(x) + 2*digamma(2*x) - 3*digamma(3*x)",
            ),
        ] {
            let at = [("x", 0.7), ("y", 1.9)];
            let found = parse(text).derivative("x").unwrap().eval(&at).unwrap();
            let expected = parse(expected).eval(&at).unwrap();
            assert!((found - expected).abs() < 1e-9, "{text}: {found}");
        }
    }

    #[test]
    fn a_missing_formula_is_refused_only_where_it_is_needed() {
        let order = Expr::symbol("a");
        let call = Expr::call(Func::Polygamma, [order.clone(), 1.into()]);
        let refusal = call.exp().derivative("a").unwrap_err();
        assert_eq!(refusal.kind(), ErrorKind::NotComputed);
        assert!(refusal.message().contains("`polygamma`"));

        let undefined = (&order + &call).derivative_or_undefined("a");
        assert!(undefined.eval(&[("a", 1.0)]).is_err());

        let in_condition = Expr::branch(&call, Comparison::Greater, &1.into(), order, 0.into());
        assert!(in_condition.derivative("a").is_ok());
    }

    #[test]
    fn a_shared_graph_has_a_derivative_of_like_size() {
        let tower = (0..100).fold(Expr::symbol("x"), |inner, _| inner.exp() + inner.log());
        let derivative = tower.derivative("x").unwrap();
        assert!(edges(&derivative) < 5 * edges(&tower));
    }

    #[test]
    fn a_long_product_is_halved() {
        const FACTORS: i32 = 1000;
        let factor = |k: i32| Expr::symbol("x") * k + 1;
        let product = Expr::product((1..=FACTORS).map(factor));

        let derivative = product.derivative("x").unwrap();
        assert!(edges(&derivative) < 20 * edges(&product));
        let sum_of_slopes = f64::from(FACTORS * (FACTORS + 1) / 2);
        assert_eq!(derivative.eval(&[("x", 0.0)]), Ok(sum_of_slopes));
    }
}
