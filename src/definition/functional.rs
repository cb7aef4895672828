//! Divergences between densities: an expression over integrals of P and Q. The named ones are abbreviations.

use super::scope::Names;
use super::site::Site;
use crate::error::{Error, Result, unknown};
use crate::expr::{Expr, Func, Name, Node, Parser, Resolver, Scope, Shape, Source, Syntax};

const KL: &str = "integral(P*log(P/Q))";
const REVERSE_KL: &str = "integral(Q*log(Q/P))";
/// Each name and its formula. Those with a parameter call it `c`.
const NAMED: [(&str, &str); 7] = [
    ("kl", KL),
    ("reverse_kl", REVERSE_KL),
    ("hellinger", "integral((sqrt(P) - sqrt(Q))^2)/2"),
    ("chi2", "integral((P - Q)^2/Q)"),
    (
        "jensen_shannon",
        "integral(P*log(2*P/(P + Q)) + Q*log(2*Q/(P + Q)))/2",
    ),
    (
        "alpha",
        "4/(1 - c^2)*(1 - integral(P^((1 + c)/2)*Q^((1 - c)/2)))",
    ),
    ("renyi", "log(integral(P^c*Q^(1 - c)))/(c - 1)"),
];

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Functional {
    /// In the symbols [`Functional::integral_names`].
    pub outer: Expr,
    /// In the symbols [`Functional::P`] and [`Functional::Q`].
    pub integrands: Vec<Expr>,
}

fn abbreviation(text: &str, parameter: Option<&Expr>) -> Expr {
    let expr: Expr = text.parse().expect("the named divergences parse");
    expr.substitute(|name| {
        if name == "c" {
            parameter.cloned()
        } else {
            Some(Expr::symbol(&format!("#{name}")))
        }
    })
}

/// A named divergence that has a parameter. Where its formula is 0/0, the name stands for the limit.
fn with_parameter(&(name, text): &(&str, &str), parameter: &Expr) -> Expr {
    match (name, parameter.as_integer()) {
        (_, Some(1)) => abbreviation(KL, None),
        ("alpha", Some(-1)) => abbreviation(REVERSE_KL, None),
        _ => abbreviation(text, Some(parameter)),
    }
}

struct Between<'a> {
    names: &'a Names<'a>,
    binds_t: bool,
    /// Whether P and Q hide any declared names of theirs, as they must where an integral is written out.
    binds_densities: bool,
}

impl Scope for Between<'_> {
    fn lookup(&self, name: &str, primed: bool) -> Result<Option<Expr>> {
        match (name, NAMED[..5].iter().find(|entry| entry.0 == name)) {
            ("P" | "Q", _)
                if !primed && (self.binds_densities || !self.names.is_declared(name)) =>
            {
                Ok(Some(Expr::symbol(&format!("#{name}"))))
            }
            ("t", _) if self.binds_t => Ok(Some(Expr::symbol("#t"))),
            (_, Some((_, text))) if !self.names.is_declared(name) => {
                Ok(Some(abbreviation(text, None)))
            }
            _ => self.names.lookup(name, primed),
        }
    }

    fn names(&self) -> Vec<&str> {
        NAMED[..5]
            .iter()
            .map(|entry| entry.0)
            .chain(["P", "Q"])
            .chain(self.names.names())
            .collect()
    }

    fn call(&self, name: &str, arguments: &[Expr]) -> Result<Option<Expr>> {
        let [p, q] = [Functional::P, Functional::Q].map(Expr::symbol);
        Ok(Some(
            match (
                name,
                arguments,
                NAMED[5..].iter().find(|entry| entry.0 == name),
            ) {
                ("f", [generator], _) => {
                    (&q * generator.replace("#t", &(p / &q))).apply(Func::Integral)
                }
                (_, [parameter], Some(family)) => with_parameter(family, parameter),
                ("f" | "alpha" | "renyi", ..) => {
                    return Err(Error::input(format!(
                        "`{name}` takes 1 argument, not {}",
                        arguments.len()
                    )));
                }
                _ if Func::arity_of(name).is_none() && !name.ends_with("_pdf") => {
                    return Err(unknown(
                        "function",
                        name,
                        &["f", "alpha", "renyi"]
                            .into_iter()
                            .chain(Func::names())
                            .collect::<Vec<_>>(),
                    ));
                }
                _ => return self.names.call(name, arguments),
            },
        ))
    }
}

fn calls(syntax: &Syntax, function: &str) -> bool {
    syntax.shape == Shape::Call(function.into())
        || syntax.parts.iter().any(|part| calls(part, function))
}

impl Functional {
    pub(crate) const P: &str = "#P";
    pub(crate) const Q: &str = "#Q";

    pub(crate) fn kl() -> Self {
        Self::from_expr(&abbreviation(KL, None))
    }

    pub(crate) fn is_kl(&self) -> bool {
        *self == Self::kl()
    }

    /// What a name such as `renyi(r)` stands for at `site`, if its formula is 0/0 there.
    pub(crate) fn limit_at(&self, site: &Site<'_>) -> Option<Self> {
        for name in self.outer.symbols() {
            let Some(value) = site.value(&name) else {
                continue;
            };
            for family in &NAMED[5..] {
                let is_this =
                    *self == Self::from_expr(&with_parameter(family, &Expr::symbol(&name)));
                let limit = with_parameter(family, value);
                if is_this && limit != abbreviation(family.1, Some(value)) {
                    return Some(Self::from_expr(&limit));
                }
            }
        }
        None
    }

    pub(crate) fn integral_names(&self) -> Vec<Name> {
        (0..self.integrands.len())
            .map(|index| format!("#I{index}").into())
            .collect()
    }

    fn from_expr(expr: &Expr) -> Self {
        let mut integrands = Vec::new();
        let outer = expr.rewrite(&mut |expr| match expr.node() {
            Node::Call(Func::Integral, arguments) => {
                integrands.push(arguments[0].clone());
                Expr::symbol(&format!("#I{}", integrands.len() - 1))
            }
            _ => expr,
        });
        Self { outer, integrands }
    }

    /// The whole expression, with `integral` standing for each integrand's integral.
    pub(crate) fn with_integrals(&self, integral: impl Fn(&Expr) -> Expr) -> Expr {
        self.integral_names()
            .iter()
            .zip(&self.integrands)
            .fold(self.outer.clone(), |outer, (name, integrand)| {
                outer.replace(name, &integral(integrand))
            })
    }

    pub(crate) fn integrand_of(integrand: &Expr, p: &Expr, q: &Expr) -> Expr {
        integrand.substitute(|name| {
            [(Self::P, p), (Self::Q, q)]
                .into_iter()
                .find(|pair| pair.0 == name)
                .map(|pair| pair.1.clone())
        })
    }

    /// As the user would write it.
    pub(crate) fn written(&self) -> Expr {
        self.with_integrals(|integrand| {
            Self::integrand_of(integrand, &Expr::symbol("P"), &Expr::symbol("Q"))
                .apply(Func::Integral)
        })
    }

    /// The declaration of the new constant in `alpha(a)` or `renyi(r)`.
    pub(super) fn own_constant(text: &str, names: &Names<'_>) -> Option<String> {
        let syntax = Parser::whole(Source { label: "", text }).ok()?;
        match (&syntax.shape, &syntax.parts.first()?.shape) {
            (
                Shape::Call(function),
                Shape::Name {
                    name,
                    primed: false,
                },
            ) if !names.is_declared(name) && !["pi", "e"].contains(&name.as_str()) => {
                [("alpha", ""), ("renyi", " > 0")]
                    .iter()
                    .find(|entry| entry.0 == function)
                    .map(|entry| format!("{name}{}", entry.1))
            }
            _ => None,
        }
    }

    pub(super) fn read(text: &str, names: &Names<'_>) -> Result<Self> {
        // `f(EXPR in t)` is also written `f(EXPR)`. Spaces keep the places that errors point at.
        let text = &text.replace(" in t)", "     )");
        let source = Source {
            label: "divergence",
            text,
        };
        let syntax = Parser::whole(source)?;
        let scope = Between {
            names,
            binds_t: calls(&syntax, "f"),
            binds_densities: calls(&syntax, "integral"),
        };
        let functional = Self::from_expr(&Resolver::new(source, &scope).resolve(&syntax)?);
        let pointwise: Vec<Name> = [Self::P, Self::Q, "#t"]
            .map(Name::from)
            .into_iter()
            .chain(names.variables.iter().map(|x| x.name.clone()))
            .collect();
        let moving: Vec<Name> = names
            .parameters
            .iter()
            .flat_map(|name| [name.clone(), super::primed(name)])
            .chain(functional.integral_names())
            .collect();
        let problem = if functional.integrands.is_empty() {
            "beside a distribution, a divergence is a name such as `hellinger`, or an expression over `integral(...)` of P and Q"
        } else if functional.outer.mentions_any(&pointwise) {
            "P, Q and the variables can be used only inside `integral(...)`"
        } else if functional
            .integrands
            .iter()
            .any(|integrand| integrand.mentions_any(&moving) || integrand.mentions("#t"))
        {
            "inside `integral(...)`, the parameters can enter only through P and Q, and there can be no other integral"
        } else {
            return Ok(functional);
        };
        Err(source.blame_all(Error::input(problem)))
    }
}
