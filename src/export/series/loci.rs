//! The surfaces on which one small quantity is zero.
//!
//! A *locus* is where a divisor vanishes, or where a product in a function's argument tends to 0 or to infinity.

use std::cmp::Ordering;

use super::samples::{draw, signs};
use crate::algebra::Algebra;
use crate::budget;
use crate::expr::{Expr, Func, Name, Node};
use crate::numeric::Random;
use crate::real::{Ball, Real};
use crate::tape::Tape;

/// The algebra's work on one divisor, or on one sign.
pub(super) const ALGEBRA_WORK: i64 = 20_000;
/// A divisor is solved for at most this many of its symbols.
const MAX_SOLVED: usize = 4;
/// A quantity that stays above 1/this is taken not to tend to zero.
const FAR_INVERSE: i64 = 1 << 20;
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
    pub is_one_sided: bool,
    pub description: String,
}

impl Locus {
    pub(super) fn placeholder(&self) -> Expr {
        Expr::symbol(&self.name)
    }
}

fn placeholder_for(symbol: &Name) -> Name {
    format!("#h_{symbol}").into()
}

/// The loci in a domain.
pub(super) struct Finder<'a> {
    pub algebra: &'a Algebra,
    pub names: &'a [Name],
    points: Vec<Vec<Ball>>,
}

impl<'a> Finder<'a> {
    pub(super) fn new(algebra: &'a Algebra, names: &'a [Name]) -> Self {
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

    pub(super) fn sign(&self, expr: &Expr) -> Option<Ordering> {
        self.algebra
            .afresh(ALGEBRA_WORK, || self.algebra.weak_sign(expr))
    }

    fn is_nowhere_zero(&self, expr: &Expr) -> bool {
        self.algebra.afresh(ALGEBRA_WORK, || {
            self.algebra.is_nowhere_zero_up_to_edges(expr)
        })
    }

    fn stays_far_from_zero(&self, expr: &Expr) -> bool {
        self.sign(&(expr - Expr::fraction(1, FAR_INVERSE))) == Some(Ordering::Greater)
    }

    fn symbols_of(&self, expr: &Expr) -> Vec<&'a Name> {
        self.names
            .iter()
            .filter(|name| expr.mentions(name))
            .collect()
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
    pub(super) fn zeros(&self, factor: &Expr) -> Vec<Locus> {
        // A linear equation has the plainest solution.
        let mut symbols = self.symbols_of(factor);
        symbols.sort_by_cached_key(|symbol| !factor.is_linear_in(symbol));
        symbols.truncate(MAX_SOLVED);

        let mut loci: Vec<Locus> = Vec::new();
        for symbol in symbols.iter().take_while(|_| !budget::is_stopped()) {
            // The likely places serve where the equation cannot be solved, and are plainer where it can.
            let mut places = likely_places();
            for other in symbols.iter().filter(|other| *other != symbol) {
                places.extend([Expr::symbol(other), -Expr::symbol(other)]);
            }
            places.extend(factor.solve(symbol, 0.into()).unwrap_or_default());

            for place in places {
                let is_known =
                    |known: &Locus| self.vanishes(&known.variable.replace(symbol, &place));
                if self.vanishes(&factor.replace(symbol, &place)) && !loci.iter().any(is_known) {
                    loci.extend(self.at_place(symbol, &place));
                }
            }
        }
        loci
    }

    /// The loci on which each symbol of `factor` is zero, if it vanishes only where they cross, as x² + y² does.
    pub(super) fn origin(&self, factor: &Expr) -> Option<Vec<Locus>> {
        let at_origin = factor.substitute(|_| Some(0.into()));
        if factor.terms().len() < 2 || self.sign(factor).is_none() || !self.vanishes(&at_origin) {
            return None;
        }

        let at_zero = |symbol| {
            self.at_place(symbol, &0.into())
                .filter(|locus| !locus.is_one_sided)
        };
        self.symbols_of(factor).into_iter().map(at_zero).collect()
    }

    /// `None` if `symbol` stays away from `place`.
    fn at_place(&self, symbol: &Name, place: &Expr) -> Option<Locus> {
        let own = Expr::symbol(symbol);
        let name = placeholder_for(symbol);
        let sign = self.sign(&(&own - place));
        let (distance, solution) = match sign {
            Some(Ordering::Less) => (place - &own, place - Expr::symbol(&name)),
            _ => (&own - place, place + Expr::symbol(&name)),
        };

        let signs = self.sign(&own).zip(self.sign(place));
        let is_opposite = signs.is_some_and(|(own, place)| own.is_ne() && own == place.reverse());
        if is_opposite || self.stays_far_from_zero(&distance) {
            return None;
        }

        let is_double = |number| place.as_number().is_some() && Expr::of_double(number) == *place;
        // No double lies on a place such as log(w − 1), and a test for it would have no value in part of the domain.
        let is_irrational = |part: &Expr| match part.node() {
            Node::Power([_, exponent]) => exponent.as_integer().is_none(),
            node => matches!(node, Node::Call(..)),
        };
        let is_exact = if place.mentions_any(self.names) {
            !place.contains(&is_irrational)
        } else {
            place.eval(&[]).is_ok_and(is_double)
        };
        // A condition such as t/(exp(t) − 1) > 0 tells the algebra that t is not 0, so only an end is taken to be open.
        let is_open_end = sign.is_some() && self.is_nowhere_zero(&distance);

        Some(Locus {
            variable: if place.is_zero() {
                distance
            } else {
                distance.apply(Func::Grouped)
            },
            name,
            symbol: symbol.clone(),
            solution,
            is_finite: true,
            can_be_hit: is_exact && !is_open_end,
            is_one_sided: sign.is_some(),
            description: format!("near {symbol} = {place}"),
        })
    }

    /// The locus on which `product` tends to zero, if it can. The `arguments` are those of the formulas' functions.
    pub(super) fn end(&self, product: &Expr, arguments: &[Expr]) -> Option<Locus> {
        if let Some(symbol) = product.as_symbol() {
            return self.at_place(symbol, &0.into());
        }

        let sign = self.sign(product);
        let small = product * if sign == Some(Ordering::Less) { -1 } else { 1 };
        if self.stays_far_from_zero(&small) {
            return None;
        }

        // The symbol that moves is a factor by itself if one is, and is the one that fewest other arguments have.
        let is_factor = |symbol: &Name| {
            let own = Expr::symbol(symbol);
            small.factors().contains(&own) || small.factors().contains(&own.pow(-1))
        };
        let uses = |symbol: &Name| arguments.iter().filter(|own| own.mentions(symbol)).count();
        let mut symbols = self.symbols_of(&small);
        symbols.sort_by_cached_key(|symbol| (!is_factor(symbol), uses(symbol)));

        let (symbol, solution) = symbols.into_iter().find_map(|symbol| {
            let solutions = small.solve(symbol, Expr::symbol(&placeholder_for(symbol)))?;
            let [solution] = solutions.try_into().ok()?;
            Some((symbol, solution))
        })?;

        let is_large = small.factors().iter().all(is_reciprocal);
        Some(Locus {
            name: placeholder_for(symbol),
            symbol: symbol.clone(),
            solution,
            is_finite: !is_large && !self.is_nowhere_zero(&small),
            can_be_hit: false,
            is_one_sided: sign.is_some(),
            description: if is_large {
                format!("for large {}", small.pow(-1))
            } else {
                format!("for small {small}")
            },
            variable: small,
        })
    }
}

fn is_reciprocal(factor: &Expr) -> bool {
    matches!(factor.node(), Node::Power([_, exponent]) if exponent.looks_negative())
}

/// Where the common functions have their zeros and poles.
fn likely_places() -> Vec<Expr> {
    let mut places = Vec::from([0, 1, -1, 2].map(Expr::from));
    places.extend([
        Expr::fraction(1, 2),
        Expr::pi(),
        Expr::pi() / 2,
        -Expr::pi() / 2,
    ]);
    places
}
