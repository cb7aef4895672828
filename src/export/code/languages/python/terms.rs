//! Python's expressions, on arrays and on floats.

use super::{Arrays, Python};
use crate::export::code::dialect::{Dialect, Phrase, Precedence, common_term};
use crate::export::code::tree::{Callee, Mode, Operator, Term};

impl Python {
    /// `term` in the array library's own type, which neither raises errors nor is refused by the library's functions.
    pub(super) fn lifted(&self, term: &Term) -> Term {
        match term {
            _ if self.mode == Mode::Scalar || !term.is_literal() => term.clone(),
            Term::Truth(_) | Term::Binary(Operator::Compare(_), _) => {
                Term::private("truth", vec![term.clone()])
            }
            _ => Term::private("real", vec![term.clone()]),
        }
    }

    fn all_lifted(&self, terms: &[Term]) -> Vec<Term> {
        terms.iter().map(|own| self.lifted(own)).collect()
    }

    pub(super) fn array_term(&self, term: &Term) -> Phrase {
        let this: &dyn Dialect = self;
        // These operators bind more tightly than a comparison.
        let joined = |operator: &str, precedence: Precedence, sides: &[Term; 2]| {
            let [left, right] = sides.each_ref().map(|side| self.term(&self.lifted(side)));
            let left = if left.precedence == precedence {
                left.text
            } else {
                left.at_least(Precedence::Sign)
            };
            Phrase::new(
                precedence,
                format!("{left} {operator} {}", right.at_least(Precedence::Sign)),
            )
        };

        match term {
            Term::Not(test) => Phrase::new(
                Precedence::Sign,
                format!("~{}", this.operand(&self.lifted(test), Precedence::Atom)),
            ),
            Term::Binary(Operator::And, sides) => joined("&", Precedence::And, sides),
            Term::Binary(Operator::Or, sides) => joined("|", Precedence::Or, sides),
            Term::Binary(Operator::Power, sides) => {
                this.raised("**", &[self.lifted(&sides[0]), sides[1].clone()])
            }

            Term::Choice(parts) if self.arrays == Arrays::Jax => this.call("np.where", &parts[..]),
            Term::Choice(parts) => {
                let arm = |arm: &Term| match arm.has_call() {
                    true => format!("lambda: {}", this.text(arm)),
                    false => this.text(arm),
                };
                let test = this.text(&self.lifted(&parts[0]));
                Phrase::atom(format!(
                    "_where({test}, {}, {})",
                    arm(&parts[1]),
                    arm(&parts[2])
                ))
            }
            Term::Call(Callee::Private(name), _) if name == "real" || name == "truth" => {
                common_term(self, term)
            }
            Term::Call(callee, arguments)
                if self.arrays == Arrays::Torch || matches!(callee, Callee::Private(_)) =>
            {
                common_term(
                    self,
                    &Term::Call(callee.clone(), self.all_lifted(arguments)),
                )
            }
            Term::Construct(record, values) => {
                this.call(&self.private_name(&record.name), &self.all_lifted(values))
            }
            _ => common_term(self, term),
        }
    }

    pub(super) fn scalar_term(&self, term: &Term) -> Phrase {
        let this: &dyn Dialect = self;
        match term {
            Term::Not(test) => Phrase::new(
                Precedence::Not,
                format!("not {}", this.operand(test, Precedence::Comparison)),
            ),
            Term::Binary(Operator::And, sides) => this.infix("and", Precedence::And, sides),
            Term::Binary(Operator::Or, sides) => this.infix("or", Precedence::Or, sides),
            Term::Binary(Operator::Power, sides) => this.raised("**", sides),
            Term::Choice(parts) => {
                let [test, yes, no] = parts
                    .each_ref()
                    .map(|own| this.operand(own, Precedence::Or));
                Phrase::new(Precedence::Choice, format!("{yes} if {test} else {no}"))
            }
            _ => common_term(self, term),
        }
    }
}
