//! Separation of variables: a function of two arguments, as a short sum of products f(θ) h(x).
//!
//! An exponential family's log density, a mixture's density and a Bregman divergence all have that form, with as many
//! products as parameters. The factors f are then affine coordinates.

use crate::algebra::{Algebra, Exact};
use crate::definition::{Distribution, Variable};
use crate::expr::{Comparison, Expr};
use crate::geometry::symbolic::Symbolic;

/// `function`(θ) × `partner`, where the partner is free of θ.
#[derive(Clone, Copy)]
pub(super) struct Product<'a> {
    pub function: Exact<'a>,
    pub partner: Exact<'a>,
}

/// A sum of products, and a `rest` that is free of θ.
pub(super) struct Separated<'a> {
    /// No combination of their functions was found to be constant.
    pub products: Vec<Product<'a>>,
    pub rest: Exact<'a>,
}

/// The two kinds of family that are flat under KL (Amari and Nagaoka, 2000, section 2.3).
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FlatFamily {
    /// log p = η(θ)·F(x) + C(x) − ψ(θ). Γ vanishes in the coordinates η.
    Exponential,
    /// p = w(θ)·F(x) + C(x). Γ̃ vanishes in the coordinates w.
    Mixture,
}

impl FlatFamily {
    /// What is affine in such a family: log `p`, or `p` itself.
    fn affine_form<'a>(self, algebra: &'a Algebra, p: &Expr) -> Exact<'a> {
        match self {
            Self::Exponential => algebra.import(&p.log()),
            Self::Mixture => algebra.import(p),
        }
    }

    /// `distribution` in this form, if it has a fixed support and one product for each parameter.
    pub(super) fn recognise<'a>(
        self,
        symbolic: &Symbolic<'a>,
        distribution: &Distribution,
    ) -> Option<Separated<'a>> {
        let algebra = symbolic.algebra;
        let parameters = parameters(symbolic);
        let products = match &distribution.probabilities {
            Some(list) => self.of_list(algebra, list, &distribution.variables[0].name)?,
            None => self.of_density(algebra, distribution, &parameters)?,
        };

        let separated = separate(algebra, products, &parameters)?;
        let is_full = separated.products.len() == parameters.len();
        (is_full && !distribution.support_moves(symbolic.domain)).then_some(separated)
    }

    /// One product for each outcome of `variable`, whose partner is that outcome's indicator.
    fn of_list<'a>(
        self,
        algebra: &'a Algebra,
        probabilities: &[Expr],
        variable: &str,
    ) -> Option<Vec<Product<'a>>> {
        // The last log probability serves as −ψ, which leaves the log odds against that outcome.
        let reference = match self {
            Self::Exponential => self.affine_form(algebra, probabilities.last()?),
            Self::Mixture => algebra.number(0),
        };

        let x = Expr::symbol(variable);
        let product = |(p, outcome): (&Expr, i64)| {
            let indicator =
                Expr::branch(&x, Comparison::Equal, &outcome.into(), 1.into(), 0.into());
            Product {
                function: self.affine_form(algebra, p) - reference,
                partner: algebra.import(&indicator),
            }
        };
        Some(probabilities.iter().zip(0..).map(product).collect())
    }

    /// One product for each term. `None` if one mixes the parameters with the variables.
    fn of_density<'a>(
        self,
        algebra: &'a Algebra,
        distribution: &Distribution,
        parameters: &[Exact<'a>],
    ) -> Option<Vec<Product<'a>>> {
        let variables = variables(algebra, distribution);
        let whole = self.affine_form(algebra, &distribution.density);

        let mut products = Vec::new();
        for (partner, function) in whole.separate(&variables)? {
            let is_of_psi = self == Self::Exponential && !partner.depends_on(&variables);
            if is_of_psi {
                continue;
            }
            if partner.depends_on(parameters) {
                return None;
            }
            products.push(Product { function, partner });
        }
        Some(products)
    }
}

/// The symbols of the model's parameters.
pub(super) fn parameters<'a>(symbolic: &Symbolic<'a>) -> Vec<Exact<'a>> {
    let indices = 0..symbolic.domain.dimension;
    indices.map(|index| symbolic.parameter(index)).collect()
}

/// The symbols of a distribution's variables.
pub(super) fn variables<'a>(algebra: &'a Algebra, distribution: &Distribution) -> Vec<Exact<'a>> {
    let symbol = |variable: &Variable| algebra.symbol(&variable.name);
    distribution.variables.iter().map(symbol).collect()
}

/// Rewrites a sum of `products` with as few as Gaussian elimination can find. `symbols` are the θ.
///
/// Each function is a vector of its coefficients on the terms of the normal form. One that is a combination of earlier
/// ones, up to a constant, is dropped, and its partner is shared out among theirs.
pub(super) fn separate<'a>(
    algebra: &'a Algebra,
    products: Vec<Product<'a>>,
    symbols: &[Exact<'a>],
) -> Option<Separated<'a>> {
    let mut echelon = Echelon {
        algebra,
        symbols,
        rows: Vec::new(),
    };
    let mut separated = Separated {
        products: Vec::new(),
        rest: algebra.number(0),
    };

    for product in products {
        let division = echelon.divide(product.function)?;
        if let Some(pivot) = echelon.pivot_of(division.remainder)? {
            echelon.add_row(pivot, &division);
            separated.products.push(product);
            continue;
        }

        for (kept, multiple) in separated.products.iter_mut().zip(division.multiples) {
            kept.partner = kept.partner + multiple * product.partner;
        }
        separated.rest = separated.rest + division.remainder * product.partner;
    }
    Some(separated)
}

/// The functions that have been kept, in row echelon form.
struct Echelon<'s, 'a> {
    algebra: &'a Algebra,
    symbols: &'s [Exact<'a>],
    rows: Vec<Row<'a>>,
}

/// One row of the echelon form.
struct Row<'a> {
    /// A kept function, less multiples of those before it.
    reduced: Exact<'a>,
    /// A term of it that no later row has.
    pivot: Exact<'a>,
    /// Its coefficients on the kept functions, up to its own.
    combination: Vec<Exact<'a>>,
}

/// A function, as `multiples` of the kept ones and a `remainder` that has none of their pivots.
struct Division<'a> {
    multiples: Vec<Exact<'a>>,
    remainder: Exact<'a>,
}

impl<'a> Echelon<'_, 'a> {
    /// Reduces `function` by each row in turn, subtracting the multiple of it that removes its pivot.
    fn divide(&self, function: Exact<'a>) -> Option<Division<'a>> {
        let mut multiples = vec![self.algebra.number(0); self.rows.len()];
        let mut remainder = function;
        for row in &self.rows {
            let factor = self.coefficient(remainder, row.pivot)?
                / self.coefficient(row.reduced, row.pivot)?;
            remainder = remainder - factor * row.reduced;
            for (multiple, share) in multiples.iter_mut().zip(&row.combination) {
                *multiple = *multiple + factor * *share;
            }
        }
        Some(Division {
            multiples,
            remainder,
        })
    }

    /// Keeps the function that was divided. Its remainder, which has the term `pivot`, is the new row.
    fn add_row(&mut self, pivot: Exact<'a>, division: &Division<'a>) {
        let earlier = division.multiples.iter().map(|multiple| -*multiple);
        self.rows.push(Row {
            reduced: division.remainder,
            pivot,
            combination: earlier.chain([self.algebra.number(1)]).collect(),
        });
    }

    /// The first term of `value` that depends on the symbols, if it has one. `None` if its terms are not known.
    fn pivot_of(&self, value: Exact<'a>) -> Option<Option<Exact<'a>>> {
        let mut parts = self.terms(value)?.into_iter().map(|(part, _)| part);
        Some(parts.find(|part| part.depends_on(self.symbols)))
    }

    /// The coefficient of the term `pivot` in `value`.
    fn coefficient(&self, value: Exact<'a>, pivot: Exact<'a>) -> Option<Exact<'a>> {
        let matching = self
            .terms(value)?
            .into_iter()
            .filter(|(part, _)| *part == pivot)
            .map(|(_, coefficient)| coefficient);
        Some(self.algebra.sum(matching))
    }

    /// Each term of `value`, as its part in the symbols and its coefficient.
    fn terms(&self, value: Exact<'a>) -> Option<Vec<(Exact<'a>, Exact<'a>)>> {
        let mut all = Vec::new();
        for term in value.terms()? {
            all.extend(term.separate(self.symbols)?);
        }
        Some(all)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dependent_function_is_shared_out() {
        let algebra = Algebra::new(100_000);
        let value = |text: &str| algebra.import(&text.parse().unwrap());
        let products = [("a + b", "x"), ("a*b", "y"), ("2*a + 2*b - a*b + 3", "z")];
        let products = products.map(|(function, partner)| Product {
            function: value(function),
            partner: value(partner),
        });

        let separated = separate(&algebra, products.into(), &[value("a"), value("b")]).unwrap();
        let [first, second] = separated.products[..] else {
            panic!("{} products were kept", separated.products.len());
        };
        assert!(first.function.equals(value("a + b")) && first.partner.equals(value("x + 2*z")));
        assert!(second.function.equals(value("a*b")) && second.partner.equals(value("y - z")));
        assert!(separated.rest.equals(value("3*z")));
    }
}
