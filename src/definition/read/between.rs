//! The `divergence` that stands beside a distribution: a name, or an expression over integrals of P and Q.

use super::family;
use super::names::Names;
use crate::definition::functional::{FAMILIES, Family, Functional, PLAIN};
use crate::definition::symbol::primed;
use crate::definition::trees::Entry;
use crate::error::{Error, Result, unknown};
use crate::expr::{Expr, Func, Name, Resolver, Scope, SourceText, SyntaxKind};

/// The ratio P/Q, which is the `t` in the generator of an f-divergence, as in `f(t*log(t))`.
const RATIO: &str = "#t";

/// The model's names, and those of a divergence between two of its densities.
struct Between<'a> {
    names: &'a Names<'a>,
    /// Whether `t` is the ratio, as it is where `f` is called.
    binds_ratio: bool,
    /// Whether P and Q hide any declared names of theirs, as they must where an integral is written out.
    binds_densities: bool,
}

fn family_named(name: &str) -> Option<&'static Family> {
    FAMILIES.iter().find(|family| family.named.name == name)
}

/// The f-divergence ∫ Q f(P/Q) (Csiszár, 1967).
fn f_divergence(generator: &Expr) -> Expr {
    let p = Expr::symbol(Functional::P);
    let q = Expr::symbol(Functional::Q);
    (&q * generator.replace(RATIO, &(p / &q))).apply(Func::Integral)
}

impl Scope for Between<'_> {
    fn lookup(&self, name: &str, primed: bool) -> Result<Option<Expr>> {
        let is_declared = self.names.is_declared(name);
        let may_be_density = !primed && (self.binds_densities || !is_declared);

        match name {
            "P" if may_be_density => Ok(Some(Expr::symbol(Functional::P))),
            "Q" if may_be_density => Ok(Some(Expr::symbol(Functional::Q))),
            "t" if self.binds_ratio => Ok(Some(Expr::symbol(RATIO))),
            _ => match PLAIN.iter().find(|named| named.name == name) {
                Some(named) if !is_declared => Ok(Some(named.expr())),
                _ => self.names.lookup(name, primed),
            },
        }
    }

    fn names(&self) -> Vec<&str> {
        let named = PLAIN.iter().map(|named| named.name);
        named.chain(["P", "Q"]).chain(self.names.names()).collect()
    }

    fn check_differentiable(&self, expr: &Expr) -> Result<()> {
        if expr.mentions_any(&[Functional::P, Functional::Q].map(Name::from)) {
            return Err(Error::input(
                "`diff` cannot be applied to the densities P and Q",
            ));
        }
        Ok(())
    }

    fn note_bound(&self, name: &str) {
        self.names.note_bound(name);
    }

    fn is_definition(&self, name: &str) -> bool {
        self.names.is_definition(name)
    }

    fn has_loose_names(&self) -> bool {
        self.names.has_loose_names()
    }

    fn call(&self, name: &str, arguments: &[Expr]) -> Result<Option<Expr>> {
        let family = family_named(name);
        if name == "f" || family.is_some() {
            let [argument] = arguments else {
                let count = arguments.len();
                return Err(Error::input(format!(
                    "`{name}` takes 1 argument, not {count}"
                )));
            };
            return Ok(Some(match family {
                Some(family) => family.member(argument),
                None => f_divergence(argument),
            }));
        }

        if Func::arity_of(name).is_none() && !family::is_call(name) {
            let mut known = vec!["f"];
            known.extend(FAMILIES.iter().map(|family| family.named.name));
            known.extend(Func::names());
            return Err(unknown("function", name, &known));
        }
        self.names.call(name, arguments)
    }
}

/// The declaration of the new constant in `alpha(a)` or `renyi(r)`, if `divergence` is one of those.
pub(super) fn own_constant(divergence: Entry<'_>, names: &Names<'_>) -> Option<String> {
    let syntax = divergence.syntax().ok()?;
    let SyntaxKind::Call(function) = &syntax.shape else {
        return None;
    };
    let family = family_named(function)?;
    let name = syntax.parts.first()?.unprimed_name()?;

    let is_new = !names.is_declared(name) && !["pi", "e"].contains(&name);
    is_new.then(|| format!("{name}{}", family.range))
}

/// The functional that `divergence` stands for.
pub(super) fn functional(divergence: Entry<'_>, names: &Names<'_>) -> Result<Functional> {
    // `f(EXPR in t)` is also written `f(EXPR)`. Spaces keep the places that errors point at.
    let text = &divergence.source.text.replace(" in t)", "     )");
    let source = SourceText {
        text,
        ..divergence.source
    };
    let syntax = Entry {
        source,
        ..divergence
    }
    .syntax()?;

    let scope = Between {
        names,
        binds_ratio: syntax.calls("f"),
        binds_densities: syntax.calls("integral"),
    };
    let functional = Functional::from_expr(&Resolver::new(source, &scope).resolve(&syntax)?);

    match problem(&functional, names) {
        Some(problem) => Err(source.blame_all(Error::input(problem))),
        None => Ok(functional),
    }
}

/// Why `functional` is no divergence between densities.
fn problem(functional: &Functional, names: &Names<'_>) -> Option<&'static str> {
    if functional.integrands.is_empty() {
        return Some(
            "beside a distribution, a divergence is a name such as `hellinger`, or an expression over `integral(...)` of P and Q",
        );
    }

    let mut pointwise: Vec<Name> = [Functional::P, Functional::Q, RATIO].map(Name::from).into();
    pointwise.extend(names.variables.iter().map(|x| x.name.clone()));
    if functional.outer.mentions_any(&pointwise) {
        return Some("P, Q and the variables can be used only inside `integral(...)`");
    }

    let mut forbidden = functional.integral_names();
    forbidden.push(RATIO.into());
    for parameter in &names.parameters {
        forbidden.extend([parameter.clone(), primed(parameter)]);
    }
    let mut integrands = functional.integrands.iter();
    if integrands.any(|integrand| integrand.mentions_any(&forbidden)) {
        return Some(
            "inside `integral(...)`, the parameters can enter only through P and Q, and there can be no other integral",
        );
    }
    None
}
