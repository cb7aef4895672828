//! A change of variable that gave a density a standard form, and the integrals that result.

use indexmap::IndexSet;

use super::{Narrator, Step};
use crate::algebra::Exact;
use crate::budget::{self, Budget};
use crate::expr::{Expr, Func, Node};
use crate::integrate::exact::{Family, StandardForm};
use crate::numeric::Random;

/// An integral of greater length than this, in the unit of [`Expr::length`], is not written beside its value.
const LONGEST_INTEGRAL: usize = 80;
/// An integral is written beside its value only if they agree this well at a seeded point.
const AGREEMENT: f64 = 1e-8;
/// The steps that the quadrature for that may take: some hundredths of a second.
const COMPARISON_STEPS: u64 = 5_000_000;
const SEED: u64 = 1;
const SPREAD: f64 = 1.0;

/// A standard form, with each score in its variable.
pub(super) struct Piece<'a> {
    form: StandardForm,
    /// What the algebra calls that variable. What is assumed of a symbol cannot be taken back, so each range has its own.
    symbol: String,
    scores: Vec<Exact<'a>>,
}

impl Piece<'_> {
    pub(super) fn has_integrals(&self) -> bool {
        !self.form.integrals.is_empty()
    }
}

impl<'a> Narrator<'_, 'a> {
    /// `form`, in a variable that is not among the model's `[define]` names.
    fn renamed(&self, mut form: StandardForm) -> StandardForm {
        let numbered = (1u64..).map(|number| format!("{}{number}", form.new));
        let mut names = std::iter::once(form.new.to_string()).chain(numbered);
        let free = names.find(|name| !self.definition.vocabulary.has(name));
        let free = free.expect("there is no end of names");

        let integrands = form.integrals.iter_mut().map(|own| &mut own.integrand);
        for formula in integrands.chain([&mut form.old_in_new, &mut form.density]) {
            *formula = formula.replace(&form.new, &Expr::symbol(&free));
        }
        form.new = free.into();
        form
    }

    pub(super) fn piece(&self, family: &Family<'a>, form: StandardForm) -> Piece<'a> {
        let form = self.renamed(form);
        let algebra = self.symbolic.algebra;
        let import = |end: &Expr| (!end.is_infinite_end()).then(|| algebra.import(end));
        let symbol = format!("{}#{:?}", form.new, form.ends);
        algebra.confine(
            algebra.symbol(&symbol),
            form.ends.each_ref().map(import),
            false,
        );

        let old = form.old_in_new.replace(&form.new, &Expr::symbol(&symbol));
        let in_new = |i: usize| match family.score(&[i]).to_expr() {
            Some(score) if score.mentions(&form.old) => {
                algebra.import(&score.replace(&form.old, &old))
            }
            _ => algebra.unknown(),
        };
        let scores = (0..self.symbolic.domain.dimension).map(in_new).collect();
        Piece {
            form,
            symbol,
            scores,
        }
    }

    /// `value`, in the variable of `piece`.
    fn written_on(&self, piece: &Piece<'a>, value: Exact<'a>) -> Option<Expr> {
        let formula = self.symbolic.write(value)?;
        Some(formula.replace(&piece.symbol, &Expr::symbol(&piece.form.new)))
    }

    /// The integral of l_i l_j p. Pieces that have one range and one density are taken together.
    fn integral_of_product(&self, pieces: &[Piece<'a>], i: usize, j: usize) -> Option<Expr> {
        let are_alike =
            |a: &Piece<'a>, b: &Piece<'a>| a.symbol == b.symbol && a.form.density == b.form.density;

        let mut integrals = Vec::new();
        for alike in pieces.chunk_by(are_alike) {
            let products = alike.iter().map(|own| own.scores[i] * own.scores[j]);
            let function = self.written_on(&alike[0], self.symbolic.algebra.sum(products))?;

            let form = &alike[0].form;
            let integrand = function * &form.density;
            let (varying, fixed): (Vec<Expr>, Vec<Expr>) = integrand
                .factors()
                .iter()
                .cloned()
                .partition(|factor| factor.mentions(&form.new));
            integrals.push(
                self.normal_form(&Expr::product(fixed))?
                    * integral_over(form, Expr::product(varying)),
            );
        }
        Some(Expr::sum(integrals)).filter(Expr::has_binder)
    }

    pub(super) fn substitution(&self, method: &str, pieces: &[Piece<'a>]) -> Step {
        let mut text = String::from(method);
        if pieces.len() > 1 {
            text += " Each piece of the support has a change of its own.";
        }

        let mut equations = Vec::new();
        for piece in pieces {
            let form = &piece.form;
            let StandardForm {
                old,
                new,
                ends: [low, high],
                ..
            } = form;
            equations.push((old.to_string(), form.old_in_new.clone()));
            equations.push((
                format!("{} d{old}/d{new} on ({low}, {high})", self.density_letter()),
                form.density.clone(),
            ));
            equations.extend(
                self.named_scores(
                    piece
                        .scores
                        .iter()
                        .map(|score| self.written_on(piece, *score)),
                ),
            );
        }
        Step::new("Substitution", &text, equations)
    }

    /// The integral over `pieces` of the product of two scores, if it is short and has this `value`.
    pub(super) fn integral_equal_to(
        &self,
        value: &Expr,
        pieces: &[Piece<'a>],
        [i, j]: [usize; 2],
    ) -> Option<Expr> {
        // No quadrature can show a value to be exactly zero.
        if value.is_zero() {
            return None;
        }
        let integral = self.integral_of_product(pieces, i, j)?;
        (integral.length() <= LONGEST_INTEGRAL && self.agree(&integral, value)).then_some(integral)
    }

    /// The pieces need not add up to the support, as where it was folded. So an integral over them is compared.
    fn agree(&self, integral: &Expr, value: &Expr) -> bool {
        let domain = self.symbolic.domain;
        let Ok(point) = domain.sample(&mut Random::new(SEED), SPREAD) else {
            return false;
        };

        let names = domain.names();
        let values: Vec<(&str, f64)> = names.iter().map(|name| &**name).zip(point.values).collect();
        let limited = Budget::new().steps(budget::scaled(COMPARISON_STEPS));
        match (limited.run(|| integral.eval(&values)), value.eval(&values)) {
            (Ok(left), Ok(right)) => (left - right).abs() <= AGREEMENT * right.abs(),
            _ => false,
        }
    }
}

fn integral_over(form: &StandardForm, integrand: Expr) -> Expr {
    let [low, high] = form.ends.clone();
    Expr::integral(&form.new, low, high, integrand)
}

/// The integral of Euler's that `form` has the shape of, if it has.
fn eulers_integral(form: &StandardForm) -> Option<&'static str> {
    let varies = |factor: &&Expr| factor.mentions(&form.new);
    let calls = form
        .density
        .factors()
        .iter()
        .filter(varies)
        .filter(|factor| factor.calls(|_| true));
    let is_decay = |factor: &Expr| {
        let Node::Call(Func::Exp, exponent) = factor.node() else {
            return false;
        };
        exponent[0]
            .derivative(&form.new)
            .is_ok_and(|rate| !rate.mentions(&form.new))
    };

    match (&form.ends, &Vec::from_iter(calls)[..]) {
        ([low, high], []) if low.is_zero() && high.is_one() => {
            Some(" Over `(0, 1)`, `∫ t^(a - 1) (1 - t)^(b - 1) dt = Γ(a) Γ(b)/Γ(a + b)`.")
        }
        ([low, high], [only]) if low.is_zero() && high.is_infinite_end() && is_decay(only) => {
            Some(" Over `(0, ∞)`, `∫ t^(a - 1) exp(-c t) dt = Γ(a)/c^a`.")
        }
        _ => None,
    }
}

pub(super) fn standard_integrals(pieces: &[Piece<'_>]) -> Step {
    let mut equations = IndexSet::new();
    for Piece { form, .. } in pieces {
        for own in &form.integrals {
            equations.insert((
                integral_over(form, own.integrand.clone()).to_string(),
                own.value.clone(),
            ));
        }
    }

    let mut text = String::from("Each term of a product of scores now gives a known integral.");
    let rules: IndexSet<&str> = pieces
        .iter()
        .filter_map(|piece| eulers_integral(&piece.form))
        .collect();
    text.extend(rules);
    if equations.iter().any(|(left, _)| left.contains("log(")) {
        text += " One with a logarithm is a derivative, in an exponent, of one without.";
    }
    text += " For instance:";
    Step::new("Standard integrals", &text, equations.into_iter().collect())
}
