//! The places where formulas may cancel.
//!
//! A *locus* is a surface on which a divisor vanishes, or on which what a function's argument is made of tends to 0 or
//! to infinity. A site is one locus, or a few that cross.

use std::cmp::Ordering;

use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::Site;
use super::samples::{draw, signs};
use crate::algebra::Algebra;
use crate::budget;
use crate::expr::{Comparison, Expr, Func, Name, Node};
use crate::numeric::Random;
use crate::real::{Ball, Real};
use crate::tape::Tape;

/// No more divisors or arguments than this are looked at, the smallest first.
const MAX_CANDIDATES: usize = 48;
/// Nor one with more nodes, written out.
const MAX_SIZE: usize = 400;
/// At most this many sites of each kind are returned.
const MAX_SITES: usize = 16;
/// The algebra's work on one divisor, or on one sign.
const ALGEBRA_WORK: i64 = 20_000;
/// A zero is checked at this many seeded points.
const TRIALS: usize = 4;
/// A value is taken for zero if its ball holds 0, and is no wider than this.
const ZERO_RADIUS: f64 = 1e-9;
const SEED: u64 = 0x0051_7e50;

/// Where one small quantity is zero.
#[derive(Clone)]
pub(super) struct Locus {
    /// The small quantity, in the formula's own symbols.
    pub variable: Expr,
    /// The symbol that stands for it in `solution`.
    pub name: Name,
    /// The symbol whose place it takes.
    pub symbol: Name,
    /// The value of `symbol`, from the small quantity and the other symbols.
    pub solution: Expr,
    /// Whether a point can lie on it.
    pub is_finite: bool,
    /// Whether a point of doubles in the domain can, as none can on u = log 2.
    pub can_be_hit: bool,
    is_one_sided: bool,
    description: String,
}

impl Locus {
    pub(super) fn placeholder(&self) -> Expr {
        Expr::symbol(&self.name)
    }
}

fn placeholder_for(symbol: &Name) -> Name {
    format!("#h_{symbol}").into()
}

/// The places where `formulas` may cancel. A point has one coordinate for each of `names`.
///
/// Zeros of divisors come first, then ends and infinities, and then crossings.
pub(in crate::export) fn sites(formulas: &[Expr], algebra: &Algebra, names: &[Name]) -> Vec<Site> {
    let parts: IndexSet<&Expr> = formulas.iter().flat_map(Expr::subexpressions).collect();
    let finder = Finder::new(algebra, names);

    let divisors = finder.smallest(parts.iter().flat_map(|part| divisors(part)));
    let factors = finder.smallest(divisors.iter().flat_map(|divisor| finder.factors(divisor)));
    let mut zeros = distinct(
        factors
            .iter()
            .flat_map(|factor| finder.zeros(factor))
            .collect(),
    );
    zeros.truncate(MAX_SITES);

    let arguments = |least: Regimes| {
        let wanted = parts.iter().filter(|part| Regimes::of(part) >= least);
        finder.smallest(wanted.flat_map(|part| part.children()).cloned())
    };
    let all = arguments(Regimes::Small);
    let mut loci = zeros.clone();
    for core in all.iter().flat_map(|argument| finder.cores(argument)) {
        loci.extend(finder.end(&core, &all));
    }
    let large = |argument: &Expr| -> Vec<Locus> {
        let cores = finder.cores(argument).into_iter();
        cores
            .filter_map(|core| finder.end(&core.pow(-1), &all))
            .collect()
    };
    loci.extend(arguments(Regimes::SmallOrLarge).iter().flat_map(large));
    let together = arguments(Regimes::Asymptotic)
        .iter()
        .map(large)
        .collect::<Vec<_>>();
    let mut loci = distinct(loci);
    loci.truncate(2 * MAX_SITES);

    let inner: Vec<&Locus> = zeros.iter().filter(|locus| !locus.is_one_sided).collect();
    let pairs = (0..inner.len()).flat_map(|second| (0..second).map(move |first| [first, second]));
    let pairs = pairs.map(|pair| pair.map(|index| inner[index].clone()).to_vec());
    let every = inner.iter().map(|locus| (*locus).clone()).collect();
    let crossings = pairs
        .chain([every])
        .chain(factors.iter().filter_map(|factor| finder.origin(factor)))
        .chain(together)
        .filter(|loci| can_cross(loci));

    let mut sites: Vec<Site> = loci
        .into_iter()
        .map(|locus| site(vec![locus], names))
        .collect();
    let limit = sites.len() + MAX_SITES;
    for crossing in crossings.map(|loci| site(loci, names)) {
        if sites.len() < limit && sites.iter().all(|site| site.variable != crossing.variable) {
            sites.push(crossing);
        }
    }
    sites
}

fn distinct(mut loci: Vec<Locus>) -> Vec<Locus> {
    let mut seen = FxHashSet::default();
    loci.retain(|locus| seen.insert(locus.variable.clone()));
    loci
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
        numbers: Default::default(),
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

struct Finder<'a> {
    algebra: &'a Algebra,
    names: &'a [Name],
    points: Vec<Vec<Ball>>,
}

impl<'a> Finder<'a> {
    fn new(algebra: &'a Algebra, names: &'a [Name]) -> Self {
        let signs = signs(names, algebra);
        let mut random = Random::new(SEED);
        let point = |trial: usize| {
            let point = draw(&signs, (trial + 1) as f64, 1.0, &mut random);
            point.into_iter().map(Ball::exact).collect()
        };
        let points = (0..TRIALS).map(point).collect();
        Self {
            algebra,
            names,
            points,
        }
    }

    fn sign(&self, expr: &Expr) -> Option<Ordering> {
        self.algebra
            .afresh(ALGEBRA_WORK, || self.algebra.weak_sign(expr))
    }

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
                let cores = self.cores(base).into_iter();
                cores
                    .map(|core| {
                        if exponent.looks_negative() {
                            core.pow(-1)
                        } else {
                            core
                        }
                    })
                    .collect()
            }
            (Node::Call(Func::Grouped | Func::Abs | Func::Sqrt, inner), _) => self.cores(&inner[0]),
            (Node::Call(Func::Exp, inner), _) if inner[0].looks_negative() => {
                vec![(-&inner[0]).exp().pow(-1)]
            }
            (Node::Symbol(_) | Node::Call(Func::Exp, _), _) => vec![argument.clone()],
            _ => Vec::new(),
        }
    }

    /// Whether `expr` is zero at the seeded points at which it has a value, and there is one.
    fn vanishes(&self, expr: &Expr) -> bool {
        let tape = Tape::compile(std::slice::from_ref(expr), self.names);
        let values = self.points.iter().flat_map(|point| tape.eval(point));
        let values: Vec<Ball> = values.filter(Real::is_valid).collect();
        let is_zero =
            |value: &Ball| value.sign().is_none_or(Ordering::is_eq) && value.radius() < ZERO_RADIUS;
        !values.is_empty() && values.iter().all(is_zero)
    }

    /// The loci `symbol = place` on which `factor` vanishes, in the domain or at its ends.
    fn zeros(&self, factor: &Expr) -> Vec<Locus> {
        let mut loci: Vec<Locus> = Vec::new();
        let mut symbols: Vec<&Name> = self
            .names
            .iter()
            .filter(|name| factor.mentions(name))
            .collect();
        // A linear equation has the plainest solution.
        symbols.sort_by_key(|symbol| !factor.is_linear_in(symbol));

        for symbol in &symbols {
            if budget::is_stopped() {
                break;
            }

            // The likely places serve where the equation cannot be solved, and are plainer where it can.
            let others = symbols
                .iter()
                .filter(|other| other != &symbol)
                .map(|other| Expr::symbol(other));
            let others = others.flat_map(|other| [-&other, other]);
            let numbers = [
                0.into(),
                1.into(),
                (-1).into(),
                2.into(),
                Expr::fraction(1, 2),
            ];
            let angles = [Expr::pi(), Expr::pi() / 2, -Expr::pi() / 2];
            let solved = factor.solve(symbol, 0.into()).unwrap_or_default();

            for place in numbers
                .into_iter()
                .chain(angles)
                .chain(others)
                .chain(solved)
            {
                let is_known =
                    |known: &Locus| self.vanishes(&known.variable.replace(symbol, &place));
                if self.vanishes(&factor.replace(symbol, &place)) && !loci.iter().any(is_known) {
                    loci.extend(self.at_place(symbol, &place));
                }
            }
        }
        loci
    }

    /// The crossing at which all the symbols of `factor` are zero, if that is its only zero, as for x² + y².
    fn origin(&self, factor: &Expr) -> Option<Vec<Locus>> {
        let at_origin = factor.substitute(|_| Some(0.into()));
        if factor.terms().len() < 2 || self.sign(factor).is_none() || !self.vanishes(&at_origin) {
            return None;
        }

        let symbols = self.names.iter().filter(|name| factor.mentions(name));
        let loci = symbols.map(|symbol| {
            self.at_place(symbol, &0.into())
                .filter(|locus| !locus.is_one_sided)
        });
        loci.collect()
    }

    /// `None` if `symbol` stays away from `place`.
    fn at_place(&self, symbol: &Name, place: &Expr) -> Option<Locus> {
        let own = Expr::symbol(symbol);
        let difference = &own - place;
        let sign = self.sign(&difference);
        let orientation = if sign == Some(Ordering::Less) { -1 } else { 1 };
        let distance = if orientation < 0 {
            place - &own
        } else {
            difference
        };

        let is_beyond_end =
            self.sign(&(&distance - Expr::fraction(1, 1 << 20))) == Some(Ordering::Greater);
        let signs = self.sign(&own).zip(self.sign(place));
        if is_beyond_end || signs.is_some_and(|(own, place)| own.is_ne() && own == place.reverse())
        {
            return None;
        }

        let is_exact = place.as_number().is_some() || place.mentions_any(self.names);
        // A condition such as t/(exp(t) − 1) > 0 tells the algebra that t is not 0, so only an end is taken to be open.
        let is_open_end = sign.is_some()
            && self
                .algebra
                .afresh(ALGEBRA_WORK, || self.algebra.is_nowhere_zero(&distance));

        let name = placeholder_for(symbol);
        Some(Locus {
            variable: if place.is_zero() {
                distance
            } else {
                distance.apply(Func::Grouped)
            },
            solution: place + orientation * Expr::symbol(&name),
            name,
            symbol: symbol.clone(),
            is_finite: true,
            can_be_hit: is_exact && !is_open_end,
            is_one_sided: sign.is_some(),
            description: format!("near {symbol} = {place}"),
        })
    }

    /// The locus on which the product `small` tends to zero, if it can.
    fn end(&self, small: &Expr, arguments: &[Expr]) -> Option<Locus> {
        if let Some(symbol) = small.as_symbol() {
            return self.at_place(symbol, &0.into());
        }

        let sign = self.sign(small);
        let small = if sign == Some(Ordering::Less) {
            -small
        } else {
            small.clone()
        };
        if self.sign(&(&small - Expr::fraction(1, 1 << 20))) == Some(Ordering::Greater) {
            return None;
        }

        // The symbol that moves is the one that fewest other arguments have, and is a factor by itself if one is.
        let is_factor = |symbol: &Name| {
            let own = Expr::symbol(symbol);
            small
                .factors()
                .iter()
                .any(|factor| *factor == own || *factor == own.pow(-1))
        };
        let uses = |symbol: &Name| {
            arguments
                .iter()
                .filter(|argument| argument.mentions(symbol))
                .count()
        };
        let mut symbols: Vec<&Name> = self
            .names
            .iter()
            .filter(|name| small.mentions(name))
            .collect();
        symbols.sort_by_key(|symbol| (!is_factor(symbol), uses(symbol)));

        symbols.into_iter().find_map(|symbol| {
            let name = placeholder_for(symbol);
            let [solution] = small.solve(symbol, Expr::symbol(&name))?.try_into().ok()?;
            let is_reciprocal = |factor: &Expr| matches!(factor.node(), Node::Power([_, power]) if power.looks_negative());
            let is_large = small.factors().iter().all(is_reciprocal);
            let is_finite = !self.algebra.afresh(ALGEBRA_WORK, || self.algebra.is_nowhere_zero(&small));

            Some(Locus {
                variable: small.clone(),
                name,
                symbol: symbol.clone(),
                solution,
                is_finite: is_finite && !is_large,
                can_be_hit: false,
                is_one_sided: sign.is_some(),
                description: if is_large { format!("for large {}", small.pow(-1)) } else { format!("for small {small}") },
            })
        })
    }
}
