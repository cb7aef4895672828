//! What the symbols of special functions mean, for the notations that do not spell out their names.

use indexmap::IndexSet;

use crate::expr::{Constant, Expr, Node};
use crate::report::document::{Phrase, Span};

/// For a function or a constant, by its name in the language: a use of it, and what that is.
const MEANINGS: [(&str, &str, &str); 17] = [
    ("euler_gamma", "euler_gamma", "Euler's constant"),
    ("polygamma", "digamma(x)", "the digamma function"),
    ("beta", "beta(a, b)", "the beta function"),
    ("lbeta", "beta(a, b)", "the beta function"),
    (
        "normal_cdf",
        "normal_cdf(x)",
        "the standard normal distribution function",
    ),
    (
        "besseli",
        "besseli(nu, x)",
        "the modified Bessel function of the first kind",
    ),
    (
        "besselk",
        "besselk(nu, x)",
        "the modified Bessel function of the second kind",
    ),
    ("zeta", "zeta(s)", "the zeta function"),
    ("zeta_derivative", "zeta(s)", "the zeta function"),
    (
        "gamma_p",
        "gamma_p(a, x)",
        "the regularised lower incomplete gamma function",
    ),
    (
        "gamma_q",
        "gamma_q(a, x)",
        "the regularised upper incomplete gamma function",
    ),
    (
        "beta_inc",
        "beta_inc(a, b, x)",
        "the regularised incomplete beta function",
    ),
    ("expint", "expint(n, x)", "the exponential integral"),
    ("polylog", "polylog(s, x)", "the polylogarithm"),
    ("hyp1f1", "hyp1f1(a, b, x)", "Kummer's function"),
    (
        "hyp2f1",
        "hyp2f1(a, b, c, x)",
        "Gauss's hypergeometric function",
    ),
    (
        "lambertw",
        "lambertw(x)",
        "the principal branch of Lambert's function",
    ),
];

fn collect_names(formula: &Expr, names: &mut IndexSet<&'static str>) {
    for part in formula.subexpressions() {
        match part.node() {
            Node::Call(function, _) => names.extend([function.name()]),
            Node::Constant(Constant::EulerGamma) => names.extend([Constant::EulerGamma.name()]),
            Node::Binder(closure, _) => collect_names(closure.body(), names),
            _ => {}
        }
    }
}

/// A sentence on those in `formulas`, if there are any.
pub(super) fn legend<'f>(formulas: impl IntoIterator<Item = &'f Expr>) -> Option<Phrase> {
    let mut names = IndexSet::new();
    for formula in formulas {
        collect_names(formula, &mut names);
    }

    let used = MEANINGS.iter().filter(|(name, ..)| names.contains(name));
    let uses: IndexSet<(&str, &str)> = used.map(|(_, call, meaning)| (*call, *meaning)).collect();

    let mut sentence = Phrase::new();
    for (index, (call, meaning)) in uses.iter().enumerate() {
        let (before, verb) = match index {
            0 => ("Here ", " is "),
            _ if index + 1 == uses.len() => (" and ", " "),
            _ => (", ", " "),
        };
        let call = Span::Formula(call.parse().ok()?);
        sentence.extend([
            Span::text(before),
            call,
            Span::text(format!("{verb}{meaning}")),
        ]);
    }
    sentence.push(Span::text("."));
    (!uses.is_empty()).then_some(sentence)
}
