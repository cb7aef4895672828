//! Divergences between densities: an expression over integrals of P and Q. The named ones are abbreviations.

use crate::expr::{Expr, Func, Name, Node};

/// A divergence with a name, and its formula as a user would type it.
pub(super) struct Named {
    pub name: &'static str,
    formula: &'static str,
}

const KL: Named = Named {
    name: "kl",
    formula: "integral(P*log(P/Q))",
};

const REVERSE_KL: Named = Named {
    name: "reverse_kl",
    formula: "integral(Q*log(Q/P))",
};

/// The named divergences that have no parameter.
pub(super) const PLAIN: [Named; 5] = [
    KL,
    REVERSE_KL,
    Named {
        name: "hellinger",
        formula: "integral((sqrt(P) - sqrt(Q))^2)/2",
    },
    Named {
        name: "chi2",
        formula: "integral((P - Q)^2/Q)",
    },
    Named {
        name: "jensen_shannon",
        formula: "integral(P*log(2*P/(P + Q)) + Q*log(2*Q/(P + Q)))/2",
    },
];

/// A named divergence with a parameter, which its formula calls `c`.
pub(super) struct Family {
    pub named: Named,
    /// What follows the parameter's name to declare its range.
    pub range: &'static str,
    /// The values of the parameter at which the formula is 0/0, each with its limit there.
    limits: &'static [(i64, Named)],
}

pub(super) const FAMILIES: [Family; 2] = [
    Family {
        named: Named {
            name: "alpha",
            formula: "4/(1 - c^2)*(1 - integral(P^((1 + c)/2)*Q^((1 - c)/2)))",
        },
        range: "",
        limits: &[(1, KL), (-1, REVERSE_KL)],
    },
    Family {
        named: Named {
            name: "renyi",
            formula: "log(integral(P^c*Q^(1 - c)))/(c - 1)",
        },
        range: " > 0",
        limits: &[(1, KL)],
    },
];

impl Named {
    /// Its formula, in [`Functional::P`] and [`Functional::Q`].
    pub(super) fn expr(&self) -> Expr {
        self.expr_with(None)
    }

    fn expr_with(&self, parameter: Option<&Expr>) -> Expr {
        let expr: Expr = self.formula.parse().expect("the named divergences parse");
        expr.substitute(|name| match name {
            "P" => Some(Expr::symbol(Functional::P)),
            "Q" => Some(Expr::symbol(Functional::Q)),
            _ => parameter.cloned(),
        })
    }
}

impl Family {
    /// Its member at `parameter`. Where its formula is 0/0, the name stands for the limit.
    pub(super) fn member(&self, parameter: &Expr) -> Expr {
        self.limit(parameter)
            .unwrap_or_else(|| self.named.expr_with(Some(parameter)))
    }

    /// Its limit at `parameter`, if its formula is 0/0 there.
    fn limit(&self, parameter: &Expr) -> Option<Expr> {
        let value = parameter.as_integer()?;
        let (_, limit) = self.limits.iter().find(|(place, _)| *place == value)?;
        Some(limit.expr())
    }
}

/// A divergence between two densities P and Q, as a function of some integrals.
///
/// Its own symbols begin with `#`, so no typed name can clash with them.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Functional {
    /// In the symbols [`Functional::integral_names`].
    pub outer: Expr,
    /// In the symbols [`Functional::P`] and [`Functional::Q`].
    pub integrands: Vec<Expr>,
}

fn integral_name(index: usize) -> Name {
    format!("#I{index}").into()
}

impl Functional {
    /// The density at the first point.
    pub(crate) const P: &str = "#P";
    /// The density at the second point.
    pub(crate) const Q: &str = "#Q";

    /// Takes the calls of `integral` out of `expr`.
    pub(super) fn from_expr(expr: &Expr) -> Self {
        let mut integrands = Vec::new();
        let outer = expr.transform(|part| {
            let Node::Call(Func::Integral, arguments) = part.node() else {
                return None;
            };
            let integral = Expr::symbol(&integral_name(integrands.len()));
            integrands.push(arguments[0].clone());
            Some(integral)
        });
        Self { outer, integrands }
    }

    /// The Kullback–Leibler divergence.
    pub(crate) fn kl() -> Self {
        Self::from_expr(&KL.expr())
    }

    pub(crate) fn is_kl(&self) -> bool {
        *self == Self::kl()
    }

    /// What a name such as `renyi(r)` stands for, if its formula is 0/0 at the value of its parameter.
    pub(super) fn limit_where<'v>(
        &self,
        value_of: impl Fn(&str) -> Option<&'v Expr>,
    ) -> Option<Self> {
        for name in self.outer.symbols() {
            let Some(value) = value_of(&name) else {
                continue;
            };
            for family in &FAMILIES {
                if let Some(limit) = family.limit(value)
                    && *self == Self::from_expr(&family.member(&Expr::symbol(&name)))
                {
                    return Some(Self::from_expr(&limit));
                }
            }
        }
        None
    }

    /// The symbol that stands for each integrand's integral.
    pub(crate) fn integral_names(&self) -> Vec<Name> {
        (0..self.integrands.len()).map(integral_name).collect()
    }

    /// The whole expression, with `integral` giving each integrand's integral.
    pub(crate) fn with_integrals(&self, integral: impl Fn(&Expr) -> Expr) -> Expr {
        let mut whole = self.outer.clone();
        for (index, integrand) in self.integrands.iter().enumerate() {
            whole = whole.replace(&integral_name(index), &integral(integrand));
        }
        whole
    }

    /// `integrand` with these densities for P and Q.
    pub(crate) fn integrand_of(integrand: &Expr, p: &Expr, q: &Expr) -> Expr {
        integrand.replace_all([(Self::P, p), (Self::Q, q)])
    }

    /// As the user would write it.
    pub(crate) fn written(&self) -> Expr {
        let p = Expr::symbol("P");
        let q = Expr::symbol("Q");
        self.with_integrals(|integrand| Self::integrand_of(integrand, &p, &q).apply(Func::Integral))
    }
}
