//! Ways to write a fraction as a sum of simpler ones.

use crate::algebra::atom::Atom;
use crate::algebra::exact::Exact;
use crate::algebra::poly::{AtomId, Monomial, Power, Term, UNIT};
use crate::real::Field;

/// The operations on terms for multiplying out the numerator.
const EXPANSION_WORK: i64 = 2000;
/// And for one residue, which here is the numerator of the most singular partial fraction at a pole of any order.
const RESIDUE_WORK: i64 = 5000;
/// How many primes of the denominator are tried.
const MAX_POLES: usize = 3;
/// A residue of more terms would not make the formula shorter.
const MAX_RESIDUE_TERMS: usize = 3;

/// A prime of the denominator.
struct Pole<'a> {
    prime: Exact<'a>,
    order: i32,
}

impl<'a> Exact<'a> {
    /// Lists of terms, each of which sums to this.
    pub(super) fn splits(self) -> Vec<Vec<Self>> {
        let algebra = self.algebra;
        let Some(expanded) = algebra.within(EXPANSION_WORK, || self.canonical().known()) else {
            return Vec::new();
        };

        let mut splits = self.splits_by_function_or_pole(expanded);
        splits.extend(expanded.split_of_a_divergence());
        splits
    }

    /// A value in two points, as its part with logarithms and the rest. Or else, as its part in one parameter at both
    /// points and the rest, which is how (μ − μ′)²/μ stays whole.
    fn split_of_a_divergence(self) -> Option<Vec<Self>> {
        let algebra = self.algebra;
        let form = self.form();
        let atoms = self.atom_ids();
        let unprimed = |atom: &AtomId| match algebra.atom(*atom) {
            Atom::Symbol(name) => algebra.symbol(name.strip_suffix('\'')?).as_atom_id(),
            _ => None,
        };
        let pairs: Vec<Vec<AtomId>> = atoms
            .iter()
            .filter_map(|atom| Some(vec![*atom, unprimed(atom)?]))
            .collect();
        if pairs.is_empty() {
            return None;
        }

        let is_logarithm = |atom: &&AtomId| matches!(algebra.atom(**atom), Atom::Log(_));
        let logarithms = atoms.iter().filter(is_logarithm).copied().collect();
        let pairs = pairs.into_iter().filter(|_| form.factors.is_one());

        [logarithms]
            .into_iter()
            .chain(pairs)
            .find_map(|chosen: Vec<AtomId>| {
                let has_chosen = |term: &Term| {
                    let monomial = term.monomial.times(&form.monomial);
                    chosen.iter().any(|atom| monomial.exponent(*atom) != 0)
                };
                let (with, without): (Vec<Term>, Vec<Term>) =
                    form.poly.terms.iter().cloned().partition(has_chosen);
                let part = |terms: Vec<Term>| {
                    algebra.with_polynomial((*form).clone(), terms.into_iter().collect())
                };
                (!with.is_empty() && !without.is_empty()).then(|| vec![part(with), part(without)])
            })
    }

    /// `expanded` is the same value, with its numerator multiplied out.
    fn splits_by_function_or_pole(self, expanded: Self) -> Vec<Vec<Self>> {
        let algebra = self.algebra;
        let has_sum_below = !expanded.form().factors.is_one();

        let parts = expanded.parts_by_function();
        match parts.as_slice() {
            [] | [_] => {
                let mut constant = algebra.number(0);
                if !has_sum_below {
                    constant = algebra.number(self.constant_term());
                }

                let mut splits = Vec::new();
                if let Some(fraction) = self.leading_partial_fraction() {
                    splits.push(vec![fraction, self - fraction]);
                }
                if !constant.is_zero() {
                    splits.push(vec![self - constant, constant]);
                }
                splits
            }
            // Each part would only repeat the denominator.
            _ if !has_sum_below && parts.iter().all(|part| part.form().monomial.has_negative()) => {
                Vec::new()
            }
            [_, _] => vec![parts],
            [.., last] => vec![vec![self - *last, *last], parts],
        }
    }

    /// Its numerator's terms, gathered by the functions in them that the denominator lacks. The rational part is last.
    fn parts_by_function(self) -> Vec<Self> {
        let algebra = self.algebra;
        let form = self.form();
        let below = algebra.product_of_factors(form.factors.clone()).atom_ids();
        let is_function =
            |atom: AtomId| !below.contains(&atom) && !algebra.atom(atom).is_plain_symbol();

        let mut parts = Vec::new();
        for group in form.poly.group_by(is_function).into_iter().rev() {
            let coefficient = algebra.with_polynomial((*form).clone(), group.coefficient);
            parts.push(coefficient * algebra.monomial(group.monomial));
        }
        parts
    }

    /// The most singular term at a linear factor of the denominator, if that term is simple.
    fn leading_partial_fraction(self) -> Option<Self> {
        let algebra = self.algebra;
        let form = self.form();

        let is_whole_and_below = |power: &Power| power.exponent < 0 && power.exponent % UNIT == 0;
        let of_atoms = form
            .monomial
            .iter()
            .filter(is_whole_and_below)
            .map(|power| Pole {
                prime: algebra.monomial(Monomial::of(power.base, UNIT)),
                order: -power.exponent / UNIT,
            });
        let below = form.factors.iter().filter(|power| power.exponent < 0);
        let of_factors = below.map(|power| Pole {
            prime: algebra.polynomial((*algebra.factor(power.base)).clone()),
            order: -power.exponent,
        });

        let symbols = self.symbols_outside_functions();
        let mut poles = of_atoms.chain(of_factors).take(MAX_POLES);
        poles.find_map(|pole| self.partial_fraction_at(&pole, &symbols))
    }

    /// The symbols that it is a rational function of.
    fn symbols_outside_functions(self) -> Vec<Self> {
        let as_value = |atom| self.algebra.monomial(Monomial::of(atom, UNIT));
        let atoms = self.atom_ids().into_iter().map(as_value);
        let is_symbol = |atom: &Self| atom.as_atom().is_some_and(|atom| atom.is_plain_symbol());

        let (mut symbols, functions): (Vec<Self>, Vec<Self>) = atoms.partition(is_symbol);
        symbols.retain(|symbol| !functions.iter().any(|own| own.depends_on(&[*symbol])));
        symbols
    }

    /// r/pⁿ for the pole's prime p and order n, where r is pⁿ times this value at p = 0. That root is taken in the
    /// first of `symbols` in which p is linear. `None` if r is not simple.
    fn partial_fraction_at(self, pole: &Pole<'a>, symbols: &[Self]) -> Option<Self> {
        let algebra = self.algebra;
        let mut candidates = symbols.iter().filter(|own| pole.prime.depends_on(&[**own]));
        let (symbol, [constant, slope]) = candidates.find_map(|symbol| {
            let coefficients = pole.prime.coefficients(*symbol)?;
            Some((*symbol, <[Self; 2]>::try_from(coefficients).ok()?))
        })?;

        let at_root = || (self * pole.prime.powi(pole.order)).at(symbol, -constant / slope);
        let residue = algebra.within(RESIDUE_WORK, at_root).known()?;
        let form = residue.form();
        if residue.is_zero() || residue.weight() > MAX_RESIDUE_TERMS || form.factors.has_negative()
        {
            return None;
        }

        // The two parts must not share a pole that the whole lacks.
        let is_harmless = |power: Power| {
            power.exponent > 0
                || self.form().monomial.exponent(power.base) < 0
                || algebra.atom_is_nowhere_zero(power.base)
        };
        if !form.monomial.iter().all(is_harmless) {
            return None;
        }
        Some(residue * pole.prime.powi(-pole.order))
    }
}
