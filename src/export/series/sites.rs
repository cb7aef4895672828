//! The places where formulas may cancel. A site is one [locus](super::loci), or a few that cross.

use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::Site;
use super::loci::{ALGEBRA_WORK, Finder, Locus};
use super::numbers::Numbers;
use crate::algebra::Algebra;
use crate::expr::{Comparison, Expr, Func, Name, Node};
use crate::tape::Tape;

/// No more divisors or arguments than this are looked at, the smallest first.
const MAX_CANDIDATES: usize = 48;
/// Nor one with more nodes, written out.
const MAX_SIZE: usize = 400;
/// At most this many sites of each kind are returned.
const MAX_SITES: usize = 16;

/// The places where `formulas` may cancel. A point has one coordinate for each of `names`.
///
/// Zeros of divisors come first, then ends and infinities, and then crossings.
pub(in crate::export) fn sites(formulas: &[Expr], algebra: &Algebra, names: &[Name]) -> Vec<Site> {
    let parts: IndexSet<&Expr> = formulas.iter().flat_map(Expr::subexpressions).collect();
    let finder = Finder::new(algebra, names);

    let divisors = finder.smallest(parts.iter().flat_map(|part| divisors(part)));
    let factors = finder.smallest(divisors.iter().flat_map(|divisor| finder.factors(divisor)));
    let zeros = distinct(factors.iter().flat_map(|own| finder.zeros(own)), MAX_SITES);

    let arguments = |least: Regimes| {
        let wanted = parts.iter().filter(|part| Regimes::of(part) >= least);
        finder.smallest(wanted.flat_map(|part| part.children()).cloned())
    };
    let all = arguments(Regimes::Small);
    let ends = |argument: &Expr, exponent: i32| -> Vec<Locus> {
        let cores = finder.cores(argument).into_iter().take(MAX_SITES);
        cores
            .filter_map(|core| finder.end(&core.pow(exponent), &all))
            .collect()
    };
    let small = all.iter().flat_map(|own| ends(own, 1));
    let large = arguments(Regimes::SmallOrLarge)
        .into_iter()
        .flat_map(|own| ends(&own, -1));
    let loci = distinct(
        zeros.iter().cloned().chain(small).chain(large),
        2 * MAX_SITES,
    );

    let mut crossings = crossings_inside(&zeros);
    crossings.extend(factors.iter().filter_map(|factor| finder.origin(factor)));
    crossings.extend(
        arguments(Regimes::Asymptotic)
            .iter()
            .map(|own| ends(own, -1)),
    );
    crossings.retain(|loci| can_cross(loci));

    let mut seen = FxHashSet::default();
    let groups = loci.into_iter().map(|locus| vec![locus]).chain(crossings);
    let sites = groups.map(|loci| site(loci, names));
    sites
        .filter(|site| seen.insert(site.variable.clone()))
        .take(4 * MAX_SITES)
        .collect()
}

fn distinct(loci: impl Iterator<Item = Locus>, limit: usize) -> Vec<Locus> {
    let mut seen = FxHashSet::default();
    loci.filter(|locus| seen.insert(locus.variable.clone()))
        .take(limit)
        .collect()
}

/// Pairs of those `zeros` that are inside the domain, and then all of them.
fn crossings_inside(zeros: &[Locus]) -> Vec<Vec<Locus>> {
    let inner: Vec<Locus> = zeros
        .iter()
        .filter(|own| !own.is_one_sided)
        .cloned()
        .collect();

    let mut crossings = Vec::new();
    for (index, second) in inner.iter().enumerate() {
        let pairs = inner[..index]
            .iter()
            .map(|first| vec![first.clone(), second.clone()]);
        crossings.extend(pairs.filter(|pair| can_cross(pair)));
    }
    crossings.truncate(MAX_SITES);
    crossings.push(inner);
    crossings
}

/// Whether there are several, and each moves a symbol that no other moves or depends on.
fn can_cross(loci: &[Locus]) -> bool {
    let users = |locus: &Locus| {
        loci.iter()
            .filter(|other| other.variable.mentions(&locus.symbol))
            .count()
    };
    loci.len() > 1 && loci.iter().all(|locus| users(locus) == 1)
}

fn site(loci: Vec<Locus>, names: &[Name]) -> Site {
    let variable = match loci.as_slice() {
        [only] => only.variable.clone(),
        _ => Expr::sum(loci.iter().map(|locus| locus.variable.apply(Func::Abs))),
    };
    let descriptions: Vec<&str> = loci
        .iter()
        .map(|locus| locus.description.as_str())
        .collect();
    let solutions: Vec<Expr> = loci.iter().map(|locus| locus.solution.clone()).collect();
    let inputs: Vec<Name> = names
        .iter()
        .chain(loci.iter().map(|locus| &locus.name))
        .cloned()
        .collect();

    Site {
        variable,
        description: descriptions.join(" and "),
        is_one_sided: loci.len() > 1 || loci[0].is_one_sided,
        solutions: Tape::compile(&solutions, &inputs),
        names: names.to_vec(),
        numbers: Numbers::default(),
        loci,
    }
}

/// What makes the outermost operation of `expr` singular by vanishing.
fn divisors(expr: &Expr) -> Vec<Expr> {
    match expr.node() {
        Node::Power([base, exponent]) if exponent.looks_negative() => vec![base.clone()],
        Node::Call(Func::If(Comparison::Equal), parts) => vec![&parts[0] - &parts[1]],
        Node::Call(Func::Tan, x) => vec![x[0].apply(Func::Cos)],
        Node::Call(function, arguments) => {
            let requirements = function.domain(arguments).into_iter();
            requirements.map(|requirement| requirement.value).collect()
        }
        _ => Vec::new(),
    }
}

/// Where a formula may cancel, as the operands of one of its operations go to extremes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Regimes {
    /// Nowhere that a normal form does not deal with.
    None,
    /// Near 0, as with exp(x) − 1.
    Small,
    /// Also at infinity, as with log(x + 1) − log x.
    SmallOrLarge,
    /// Also where all the terms of an operand are large together, as with ψ′(a + b).
    Asymptotic,
}

impl Regimes {
    fn of(expr: &Expr) -> Self {
        use Func::{Abs, Cos, Cosh, Exp, Expm1, Grouped, If, Max, Min, Sign, Sin, Sinh, Tan, Tanh};
        use Func::{Acosh, Asinh, Atan, Log, Log1p, LogAbs, Sqrt};

        match expr.node() {
            Node::Power([_, exponent]) if exponent.as_integer().is_none() => Self::SmallOrLarge,
            Node::Call(If(_) | Abs | Sign | Min | Max | Grouped, _) => Self::None,
            Node::Call(Exp | Expm1 | Sin | Cos | Tan | Sinh | Cosh | Tanh, _) => Self::Small,
            Node::Call(Log | Log1p | LogAbs | Sqrt | Atan | Asinh | Acosh, _) => Self::SmallOrLarge,
            Node::Call(..) => Self::Asymptotic,
            _ => Self::None,
        }
    }
}

impl Finder<'_> {
    /// The `candidates` that are worth a look.
    fn smallest(&self, candidates: impl Iterator<Item = Expr>) -> Vec<Expr> {
        let is_usable = |own: &Expr| own.size() <= MAX_SIZE && own.mentions_any(self.names);
        let distinct: IndexSet<Expr> = candidates.filter(is_usable).collect();
        let mut sorted = Vec::from_iter(distinct);
        sorted.sort_by_key(Expr::size);
        sorted.truncate(MAX_CANDIDATES);
        sorted
    }

    /// The factors of `divisor`: as written, and as the algebra finds them in a polynomial.
    fn factors(&self, divisor: &Expr) -> Vec<Expr> {
        match divisor.node() {
            Node::Product(factors) => factors
                .iter()
                .flat_map(|factor| self.factors(factor))
                .collect(),
            Node::Power([_, exponent]) if exponent.looks_negative() => Vec::new(),
            Node::Power([base, _]) => self.factors(base),
            Node::Call(Func::Grouped | Func::Abs | Func::Sqrt, inner) => self.factors(&inner[0]),
            Node::Sum(_) if divisor.degree(self.names).is_some_and(|degree| degree > 1) => {
                let primes = self
                    .algebra
                    .afresh(ALGEBRA_WORK, || self.algebra.import(divisor).primes());
                let primes = primes.into_iter().flat_map(|(_, primes)| primes);
                primes
                    .filter_map(|(prime, _)| prime.to_plain_expr())
                    .collect()
            }
            _ => vec![divisor.clone()],
        }
    }

    /// The products that `argument` is made of, without their numbers: ν for (ν + 1)/2, and both a and b for a + b.
    fn cores(&self, argument: &Expr) -> Vec<Expr> {
        let varying = argument
            .factors()
            .iter()
            .filter(|factor| factor.mentions_any(self.names));
        let factors: Vec<&Expr> = varying.collect();

        match (argument.node(), factors.as_slice()) {
            (_, []) => Vec::new(),
            (Node::Sum(terms), _) => terms.iter().flat_map(|term| self.cores(term)).collect(),
            (Node::Product(_), [only]) => self.cores(only),
            (Node::Product(_), _) => {
                // A factor such as a + b has scales of its own. One such as x − m has none.
                let is_scaled =
                    |factor: &&&Expr| factor.as_symbol().is_none() && self.sign(factor).is_some();
                let inner = factors
                    .iter()
                    .filter(is_scaled)
                    .flat_map(|factor| self.cores(factor));
                let product = Expr::product(factors.iter().copied().cloned());
                std::iter::once(product).chain(inner).collect()
            }
            (Node::Power([base, exponent]), _) if exponent.as_number().is_some() => {
                let sign = if exponent.looks_negative() { -1 } else { 1 };
                self.cores(base).iter().map(|core| core.pow(sign)).collect()
            }
            (Node::Call(Func::Grouped | Func::Abs | Func::Sqrt, inner), _) => self.cores(&inner[0]),
            (Node::Call(Func::Exp, inner), _) if inner[0].looks_negative() => {
                vec![(-&inner[0]).exp().pow(-1)]
            }
            (Node::Symbol(_) | Node::Call(Func::Exp, _), _) => vec![argument.clone()],
            _ => Vec::new(),
        }
    }
}
