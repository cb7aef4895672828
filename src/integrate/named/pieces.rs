//! The ranges of standard variables, and the pieces of a support on which a density is smooth.

use std::cell::RefCell;
use std::cmp::Ordering;
use std::slice;

use crate::algebra::{Algebra, Exact};
use crate::definition::Variable;
use crate::expr::{Choice, Expr, Func, Name, Node};
use crate::real::Field;

/// A density with more kinks than this gets no table, since each piece has integrals of its own.
const MAX_KINKS: usize = 24;

/// An interval, or the whole numbers in one. An end that is `None` is infinite.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Ends<'a> {
    pub lower: Option<Exact<'a>>,
    pub upper: Option<Exact<'a>>,
}

impl<'a> Ends<'a> {
    pub(super) fn finite(self) -> impl Iterator<Item = Exact<'a>> {
        self.lower.into_iter().chain(self.upper)
    }

    pub(super) fn is_one_value(self) -> bool {
        self.lower.is_some() && self.lower == self.upper
    }

    /// Whether `place` lies strictly between them, if that is the same for all parameters.
    fn surround(self, place: Exact<'a>) -> Option<bool> {
        let gaps = [
            self.lower.map(|lower| place - lower),
            self.upper.map(|upper| upper - place),
        ];
        let signs: Vec<Option<Ordering>> = gaps.into_iter().flatten().map(Exact::sign).collect();

        if signs.iter().flatten().any(|sign| sign.is_le()) {
            return Some(false);
        }
        signs.iter().all(Option::is_some).then_some(true)
    }
}

/// A part of the support on which the density is smooth.
#[derive(Clone, Copy)]
pub(super) struct Piece<'a> {
    pub ends: Ends<'a>,
    /// A step from its lower end towards its upper. It is 1, unless those change places with the sign of a parameter,
    /// as the ends of 1 + ξx > 0 do. Then it is the step by which that side of the inequality grows by 1.
    pub unit: Exact<'a>,
}

impl<'a> Piece<'a> {
    /// The variable as a linear function of a standard one, or itself in a sum or on the whole line.
    pub(super) fn linear_chart(self, ranges: &Ranges<'a>) -> (Range<'a>, Exact<'a>) {
        let Ends { lower, upper } = self.ends;
        let range = match (lower, upper) {
            _ if ranges.is_discrete => ranges.between(lower, upper),
            (None, None) => ranges.line(),
            (Some(_), Some(_)) => ranges.unit(),
            _ => ranges.half_line(),
        };

        let x = match (lower, upper) {
            (Some(only), _) if self.ends.is_one_value() => only,
            _ if ranges.is_discrete => range.z,
            (None, None) => range.z,
            (Some(lower), Some(upper)) => lower + (upper - lower) * range.z,
            (Some(lower), None) => lower + self.unit * range.z,
            (None, Some(upper)) => upper - self.unit * range.z,
        };
        (range, x)
    }
}

/// A standard variable `z`, whose ends do not move with the parameters.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Range<'a> {
    pub z: Exact<'a>,
    /// The same variable for finding closed forms. Unlike those of `z`, its functions obey all their identities.
    pub twin: Exact<'a>,
    pub ends: Ends<'a>,
    pub is_discrete: bool,
}

impl<'a> Range<'a> {
    /// z reflected in the middle of the range, unless that is a half-line or a sum's.
    pub(super) fn mirrored(self) -> Option<Exact<'a>> {
        match (self.ends.lower, self.ends.upper) {
            _ if self.is_discrete => None,
            (Some(lower), Some(upper)) => Some(lower + upper - self.z),
            (None, None) => Some(-self.z),
            _ => None,
        }
    }

    /// Its twin, as a variable of integration.
    pub(super) fn variable(self) -> Option<Variable> {
        let written = |end: Option<Exact<'a>>| match end {
            Some(end) => end.to_expr().map(Some),
            None => Some(None),
        };
        Some(Variable {
            name: self.twin.symbol_name()?,
            bounds: [written(self.ends.lower)?, written(self.ends.upper)?],
            is_discrete: self.is_discrete,
        })
    }
}

/// Gives each range one symbol, and tells the algebra where that lies.
pub(super) struct Ranges<'a> {
    algebra: &'a Algebra,
    is_discrete: bool,
    known: RefCell<Vec<Range<'a>>>,
}

impl<'a> Ranges<'a> {
    pub(super) fn new(algebra: &'a Algebra, variable: &Variable) -> Self {
        Self {
            algebra,
            is_discrete: variable.is_discrete,
            known: RefCell::default(),
        }
    }

    pub(super) fn between(&self, lower: Option<Exact<'a>>, upper: Option<Exact<'a>>) -> Range<'a> {
        let ends = Ends { lower, upper };
        let mut known = self.known.borrow_mut();
        if let Some(range) = known.iter().find(|range| range.ends == ends) {
            return *range;
        }

        let z = self.algebra.symbol(&format!("#z{}", known.len()));
        self.algebra.keep_calls_whole_in(z);
        self.algebra.confine(z, [lower, upper], self.is_discrete);

        let twin = self.algebra.symbol(&format!("#twin{}", known.len()));
        self.algebra.use_exponentials_in(twin);
        self.algebra.confine(twin, [lower, upper], self.is_discrete);

        let range = Range {
            z,
            twin,
            ends,
            is_discrete: self.is_discrete,
        };
        known.push(range);
        range
    }

    pub(super) fn line(&self) -> Range<'a> {
        self.between(None, None)
    }

    pub(super) fn half_line(&self) -> Range<'a> {
        self.between(Some(self.algebra.number(0)), None)
    }

    pub(super) fn unit(&self) -> Range<'a> {
        self.between(Some(self.algebra.number(0)), Some(self.algebra.number(1)))
    }
}

/// The support of `variable`, cut at the kinks of `density`. `None` if one cannot be found, or if the order of two of
/// them depends on the parameters.
pub(super) fn smooth_pieces<'a>(
    algebra: &'a Algebra,
    density: &Expr,
    variable: &Variable,
) -> Option<Vec<Piece<'a>>> {
    let import = |end: &Option<Expr>| end.as_ref().map(|end| algebra.import(end));
    let support = Ends {
        lower: import(&variable.bounds[0]),
        upper: import(&variable.bounds[1]),
    };
    let x = &variable.name;
    let with_unit = |all: Vec<Ends<'a>>, unit: Exact<'a>| {
        Some(all.into_iter().map(|ends| Piece { ends, unit }).collect())
    };
    if variable.is_discrete {
        return with_unit(
            runs_of_counts(algebra, density, x, support),
            algebra.number(1),
        );
    }

    let kinks = kinks(algebra, density, x, support)?;
    let is_line_in_two = kinks.len() == 1 && support.finite().next().is_none();
    let unit = unsigned_slope(algebra, density, x).filter(|_| is_line_in_two);

    let mut cuts = vec![support.lower];
    cuts.extend(kinks.into_iter().map(Some));
    cuts.push(support.upper);
    let ends = cuts.windows(2).map(|pair| Ends {
        lower: pair[0],
        upper: pair[1],
    });
    with_unit(
        ends.collect(),
        unit.map_or(algebra.number(1), |slope| slope.powi(-1)),
    )
}

/// The slope of an `if` whose condition is linear in `x`, if that may have either sign.
fn unsigned_slope<'a>(algebra: &'a Algebra, density: &Expr, x: &Name) -> Option<Exact<'a>> {
    let choices = density.subexpressions().into_iter().filter_map(Choice::of);
    let gaps = choices
        .map(|choice| choice.gap())
        .filter(|gap| gap.is_linear_in(x));
    let mut slopes = gaps.map(|gap| algebra.import(&gap).derivative(algebra.symbol(x)));
    slopes.find(|slope| slope.is_known() && slope.sign().is_none())
}

/// `support` with each count set apart at which `density` has a formula of its own: where an `if` turns, and at a
/// first count where a power or a logarithm is of zero, since a score is 0·log 0 there.
fn runs_of_counts<'a>(
    algebra: &'a Algebra,
    density: &Expr,
    x: &Name,
    support: Ends<'a>,
) -> Vec<Ends<'a>> {
    let mut apart = Vec::new();
    for part in density.subexpressions() {
        if let Some(choice) = Choice::of(part) {
            let places = roots(algebra, &choice.gap(), x).into_iter().flatten();
            apart.extend(places.filter_map(Exact::as_number).map(|own| own.floor()));
        } else if let Some(first) = support.lower
            && is_singular_at(algebra, part, x, first)
        {
            apart.extend(first.as_number().map(|own| own.floor()));
        }
    }
    apart.sort();
    apart.dedup();

    let mut runs = Vec::new();
    let mut rest = support;
    for count in apart.into_iter().take(MAX_KINKS) {
        let count = algebra.number(count);
        let with_margins = Ends {
            lower: rest.lower.map(|lower| lower - 1),
            upper: rest.upper,
        };
        if with_margins.surround(count) != Some(true) {
            continue;
        }

        if rest.lower != Some(count) {
            runs.push(Ends {
                lower: rest.lower,
                upper: Some(count - 1),
            });
        }
        runs.push(Ends {
            lower: Some(count),
            upper: Some(count),
        });
        rest.lower = Some(count + 1);
    }
    runs.push(rest);
    runs
}

/// Whether `part` is a logarithm or a free power of something that vanishes where `x` is `place`.
fn is_singular_at<'a>(algebra: &'a Algebra, part: &Expr, x: &Name, place: Exact<'a>) -> bool {
    let base = match part.node() {
        Node::Power([base, exponent]) if exponent.as_number().is_none() => base,
        Node::Call(Func::Log, arguments) => &arguments[0],
        _ => return false,
    };
    base.mentions(x)
        && algebra
            .import_with(base, slice::from_ref(x), &[place])
            .is_zero()
}

/// The kinks strictly inside `support`, in increasing order.
fn kinks<'a>(
    algebra: &'a Algebra,
    density: &Expr,
    x: &Name,
    support: Ends<'a>,
) -> Option<Vec<Exact<'a>>> {
    let mut places: Vec<Exact<'a>> = Vec::new();
    let smooth = smooth_switches(algebra, density);
    for switch in density
        .switches()
        .into_iter()
        .filter(|own| !smooth.contains(own))
    {
        if !switch.mentions(x) || algebra.import(&switch).strict_sign().is_some() {
            continue;
        }

        for root in roots(algebra, &switch, x)? {
            if !support.surround(root)? {
                continue;
            }
            let gaps = places.iter().map(|place| (root - *place).sign());
            let orders: Vec<Ordering> = gaps.collect::<Option<_>>()?;
            if !orders.contains(&Ordering::Equal) {
                let below = orders.iter().filter(|order| order.is_gt()).count();
                places.insert(below, root);
            }
        }
        if places.len() > MAX_KINKS {
            return None;
        }
    }
    Some(places)
}

/// Each u whose only switch is in sign(u) F(y), where F is an incomplete gamma or beta function of the shape ½, and y
/// is u² times something positive. F goes as √y, so that is smooth. Student's distribution function is one such.
fn smooth_switches(algebra: &Algebra, density: &Expr) -> Vec<Expr> {
    let goes_as_root = |factor: &Expr, u: &Expr| match factor.node() {
        Node::Call(Func::BetaInc | Func::GammaP, arguments) => {
            let ratio = &arguments[arguments.len() - 1] / u.pow(2);
            arguments[0] == Expr::fraction(1, 2) && algebra.import(&ratio).strict_sign().is_some()
        }
        _ => false,
    };

    let mut smooth = Vec::new();
    let without_those = density.transform(|part| {
        let factors = part.factors();
        let place = factors.iter().position(|factor| match factor.node() {
            Node::Call(Func::Sign, u) => factors.iter().any(|own| goes_as_root(own, &u[0])),
            _ => false,
        })?;
        let mut others = factors.to_vec();
        smooth.push(others.remove(place).children()[0].clone());
        Some(Expr::product(others))
    });

    let others = without_those.switches();
    smooth.retain(|switch| !others.contains(switch));
    smooth
}

/// The values of `x` at which `switch` may be zero. Its factors that never are zero are not looked at.
fn roots<'a>(algebra: &'a Algebra, switch: &Expr, x: &Name) -> Option<Vec<Exact<'a>>> {
    let mut roots = Vec::new();
    for factor in switch.factors() {
        if !factor.mentions(x) || algebra.import(factor).strict_sign().is_some() {
            continue;
        }
        let candidates = factor.solve(x, 0.into())?;
        roots.extend(
            candidates
                .iter()
                .filter_map(|root| algebra.import(root).known()),
        );
    }
    Some(roots)
}
