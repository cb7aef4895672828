//! The changes of variable that a density's own subexpressions suggest.
//!
//! The old variable is u. The new one is h on the half-line, v on the unit interval, or y on the whole line.

use std::cmp::Ordering;

use super::change::{Change, Substitution};
use crate::algebra::{Atom, Exact};
use crate::expr::Func;
use crate::integrate::exact::standard::Range;
use crate::real::Field;

/// Changes whose images together make up the old range: one, or two that cut it in halves.
pub(super) type Proposal<'a> = Vec<Change<'a>>;

/// What may be tried after `current`, without repeats. Those that its subexpressions suggest come first.
pub(super) fn proposals<'a>(current: &Substitution<'a>) -> Vec<Proposal<'a>> {
    let mut proposer = Proposer::new(current);
    if current.range == Range::Line {
        proposer.centre_exponent();
    }
    for part in current.density.parts_in(current.u) {
        proposer.consider(part);
    }
    proposer.change_range();
    proposer.found
}

/// c u^k, where c and k are free of u.
#[derive(Clone, Copy)]
struct Monomial<'a> {
    c: Exact<'a>,
    k: Exact<'a>,
}

struct Proposer<'s, 'a> {
    current: &'s Substitution<'a>,
    y: Exact<'a>,
    h: Exact<'a>,
    v: Exact<'a>,
    found: Vec<Proposal<'a>>,
}

impl<'s, 'a> Proposer<'s, 'a> {
    fn new(current: &'s Substitution<'a>) -> Self {
        let algebra = current.u.algebra;
        Self {
            current,
            y: Range::Line.symbol(algebra),
            h: Range::HalfLine.symbol(algebra),
            v: Range::Unit.symbol(algebra),
            found: Vec::new(),
        }
    }

    fn add(&mut self, proposal: Proposal<'a>) {
        let is_known = proposal.iter().all(|change| change.old.is_known());
        if is_known && !self.found.contains(&proposal) {
            self.found.push(proposal);
        }
    }

    /// Proposes u = `old`, a function of the symbol of `range`.
    fn propose(&mut self, range: Range, old: Exact<'a>) {
        self.add(vec![Change::to(range, old)]);
    }

    /// Proposes to cut the line in two, as u = `centre` ± h.
    fn cut_at(&mut self, centre: Exact<'a>) {
        let halves = [self.h, -self.h].map(|offset| Change::to(Range::HalfLine, offset + centre));
        self.add(halves.into());
    }

    /// Proposes to cut the line at the mean of a polynomial's roots, the only point that it can be symmetric about.
    fn cut_at_centre_of(&mut self, coefficients: &[Exact<'a>]) {
        if let [_, .., next, lead] = *coefficients {
            // The algebra gives the coefficients only of polynomials of low degree.
            let degree = coefficients.len() as i32 - 1;
            self.cut_at(-(next / lead / degree));
        }
    }

    /// Proposes the centre of the polynomial part of the log density. The normal form splits exp(−(u − m)⁴) into one
    /// exponential for each power of u, so no single part shows it.
    fn centre_exponent(&mut self) {
        let u = self.current.u;
        let terms = self.current.density.log().separate(&[u]);
        let monomials = terms
            .unwrap_or_default()
            .into_iter()
            .filter(|(part, _)| part.coefficients(u).is_some())
            .map(|(part, coefficient)| part * coefficient);

        if let Some(coefficients) = u.total(monomials).coefficients(u) {
            self.cut_at_centre_of(&coefficients);
        }
    }

    /// Proposes what would simplify `part`, an atom or a polynomial factor of the density.
    fn consider(&mut self, part: Exact<'a>) {
        if let Some(Atom::Exp(argument)) = part.as_atom() {
            match self.as_monomial(argument) {
                Some(exponent) => return self.for_exponential(exponent),
                None => self.for_shifted_power(argument),
            }
        }

        match self.current.range {
            Range::Line => {
                if let Some(coefficients) = part.coefficients(self.current.u) {
                    self.for_polynomial_on_line(&coefficients);
                }
            }
            Range::HalfLine => {
                if let Some(monomial) = self.as_binomial(part) {
                    self.for_binomial_on_half_line(monomial);
                }
            }
            Range::Unit => {
                if let Some(monomial) = self.as_binomial(part) {
                    self.for_binomial_on_unit_interval(monomial);
                } else if let Some(Atom::Call(Func::Sin | Func::Cos, angle)) = part.as_atom() {
                    self.for_angle(angle[0]);
                }
            }
        }
    }

    /// Proposes changes that make a factor exp(c u^k) rational, or a plain exponential of the new variable.
    fn for_exponential(&mut self, Monomial { c, k }: Monomial<'a>) {
        let Self { h, v, .. } = *self;
        match self.current.range {
            // exp(|c| u) = h.
            Range::Line if k.is_one() => self.propose(Range::HalfLine, h.log() / c.abs()),
            // exp(|c| u) = 1/v, or 1 + h.
            Range::HalfLine if k.is_one() => {
                self.propose(Range::Unit, -v.log() / c.abs());
                self.propose(Range::HalfLine, (h + 1).log() / c.abs());
            }
            // |c| u^k = h.
            Range::HalfLine => self.propose(Range::HalfLine, (h / c.abs()).pow(k.powi(-1))),
            Range::Line | Range::Unit => {}
        }
    }

    /// Proposes to make an `exponent` c (1 + u/d)^k linear, as that of a truncated Weibull density needs.
    fn for_shifted_power(&mut self, exponent: Exact<'a>) {
        let Substitution { u, range, .. } = *self.current;
        if range == Range::Line {
            return;
        }

        // Over its derivative, such a power is (d + u)/k.
        let quotient = (exponent / exponent.derivative(u)).coefficients(u);
        let Some(&[constant, reciprocal]) = quotient.as_deref() else {
            return;
        };
        let d = constant / reciprocal;
        if !d.is_positive() || !reciprocal.is_positive() {
            return;
        }

        let growth = match range {
            Range::Unit => {
                // The normal form splits this power over its base's primes, and so hides that it exceeds 1.
                let span = (d.powi(-1) + 1).pow(reciprocal.powi(-1)) - 1;
                u.algebra.assume(span);
                span * self.v
            }
            Range::Line | Range::HalfLine => self.h,
        };
        self.propose(range, d * ((growth + 1).pow(reciprocal) - 1));
    }

    /// Proposes to cut the line at a polynomial factor's centre and, for a quadratic, Euler's substitution too.
    fn for_polynomial_on_line(&mut self, coefficients: &[Exact<'a>]) {
        self.cut_at_centre_of(coefficients);

        // With u = m + s sinh(log h), the root of (u − m)² + s² is rational in h. This is Euler's substitution.
        if let [constant, linear, square] = *coefficients {
            let h = self.h;
            let centre = -linear / square / 2;
            let scale = (constant / square - centre.powi(2)).sqrt();
            self.propose(Range::HalfLine, centre + scale * (h - h.powi(-1)) / 2);
        }
    }

    /// For 1 + c u^k, which becomes 1/v or exp(h).
    fn for_binomial_on_half_line(&mut self, Monomial { c, k }: Monomial<'a>) {
        if !c.is_positive() {
            return;
        }

        let odds = (-self.v + 1) / self.v;
        let growth = self.h.exp() - 1;
        self.propose(Range::Unit, (odds / c).pow(k.powi(-1)));
        self.propose(Range::HalfLine, (growth / c).pow(k.powi(-1)));
    }

    /// Proposes changes that turn a factor 1 + c u^k into a power of 1 − v or an exponential, or cancel it.
    fn for_binomial_on_unit_interval(&mut self, Monomial { c, k }: Monomial<'a>) {
        let v = self.v;
        match (c + 1).sign() {
            // It vanishes at 1, and u^|k| = v makes it linear.
            Some(Ordering::Equal) if !k.abs().is_one() => {
                self.propose(Range::Unit, v.pow(k.abs().powi(-1)));
            }
            // It has no zero in the range. A Möbius map of u^k fixes 0 and 1, and sends its zero to infinity.
            Some(Ordering::Greater) if k.is_positive() => {
                self.propose(Range::Unit, (v / (c + 1 - c * v)).pow(k.powi(-1)));
                // 1 + c u = (1 + c)^v.
                if k.is_one() {
                    self.propose(Range::Unit, ((c + 1).pow(v) - 1) / c);
                } else {
                    // It is at least linear in u^k.
                    self.propose(Range::Unit, v.pow(k.powi(-1)));
                }
            }
            _ => {}
        }
    }

    /// For the sine or cosine of `angle`. Over a quarter of a turn its squared sine is a beta variable, and over half a
    /// turn that of its half is.
    fn for_angle(&mut self, angle: Exact<'a>) {
        let algebra = angle.algebra;
        let span = angle / self.current.u;
        if let Some(quarter_turns @ (1 | 2)) = (span * 2 / algebra.pi()).as_integer() {
            let arc = algebra.call(Func::Asin, &[self.v.sqrt()]);
            self.propose(Range::Unit, arc * quarter_turns / span);
        }
    }

    /// Proposes the plain maps from one standard range to another, whatever the density.
    fn change_range(&mut self) {
        let Self { y, h, v, .. } = *self;
        match self.current.range {
            Range::Line => self.cut_at(h.ratio(0, 1)),
            Range::HalfLine => self.propose(Range::Line, y.exp()),
            Range::Unit => {
                self.propose(Range::HalfLine, (-h).exp());
                self.propose(Range::HalfLine, h / (h + 1));
                self.propose(Range::Unit, -v + 1);
            }
        }
    }

    /// `value` as c u^k with k ≠ 0, which it is if its logarithmic derivative in log u is a constant.
    fn as_monomial(&self, value: Exact<'a>) -> Option<Monomial<'a>> {
        let u = self.current.u;
        let k = (u * value.derivative(u) / value).known()?;
        if k.depends_on(&[u]) || k.is_zero() {
            return None;
        }

        let c = match self.current.range {
            Range::Line => value / u.pow(k),
            Range::HalfLine | Range::Unit => value.at(u, u.ratio(1, 1)),
        };
        Some(Monomial { c, k })
    }

    /// c u^k, if `value` has two terms and so is the first of them times 1 + c u^k.
    fn as_binomial(&self, value: Exact<'a>) -> Option<Monomial<'a>> {
        let [(first, a), (second, b)] = value.separate(&[self.current.u])?[..] else {
            return None;
        };
        self.as_monomial(second * b / (first * a))
    }
}
