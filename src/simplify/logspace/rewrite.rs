//! From an expression to its [`Scaled`] form, and to the same expression with its logarithms taken apart.
//!
//! The two are recursive together: a logarithm needs the scaled form of its argument, and a scaled form has safe
//! logarithms in the arguments of its functions. Each function's record says how its own logarithm is had.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::scaled::{AtZero, Scaled};
use crate::expr::functions::{Logarithm, Split};
use crate::expr::{Comparison, Expr, Func, Node};

/// Longer sums are added as they stand, since each term costs an exponential and two choices.
const MAX_SCALED_TERMS: usize = 24;
/// A switch is a factor `if(…)` with 0 for a branch. Each one moved out of a sum doubles it, so at most this many are.
const MAX_MOVED_SWITCHES: usize = 6;
/// Above this log u, log(1 + u) is taken apart. Below it `log1p` is far from overflow, and keeps small u accurate.
const LARGE_LOG: i32 = 20;
/// Where log²(1 + u) ≤ 1/`NEAR_ONE`, that is |log(1 + u)| ≤ ¼, `log1p` is used as the more accurate.
const NEAR_ONE: i64 = 16;

/// `expr`, with every logarithm in it taken apart.
pub(crate) fn with_safe_logs(expr: &Expr) -> Expr {
    Rewriter::default().with_safe_logs(expr)
}

impl Scaled {
    pub(crate) fn of(expr: &Expr) -> Self {
        Rewriter::default().scaled(expr)
    }
}

/// What has been worked out so far, so that a shared part is rewritten once.
#[derive(Default)]
struct Rewriter {
    safe: FxHashMap<Expr, Expr>,
    scaled: FxHashMap<Expr, Scaled>,
    has_divisor: FxHashMap<Expr, bool>,
}

impl Rewriter {
    fn with_safe_logs(&mut self, expr: &Expr) -> Expr {
        if expr.children().is_empty() {
            return expr.clone();
        }
        if let Some(known) = self.safe.get(expr) {
            return known.clone();
        }

        let safe = match expr.node() {
            Node::Call(Func::Log, arguments) => {
                let argument = self.scaled(&arguments[0]);
                argument.log() + zero_if_positive(&argument)
            }
            Node::Call(Func::Log1p, arguments) if may_overflow_upwards(&arguments[0]) => {
                self.safe_log1p(&arguments[0])
            }
            Node::Product(factors) if self.has_divisor(expr) => {
                Expr::product(factors.iter().map(|factor| self.safe_dividend(factor)))
            }
            _ => expr.with_children(self.each_with_safe_logs(expr.children())),
        };
        self.safe.insert(expr.clone(), safe.clone());
        safe
    }

    fn each_with_safe_logs(&mut self, parts: &[Expr]) -> Vec<Expr> {
        parts.iter().map(|part| self.with_safe_logs(part)).collect()
    }

    /// Whether sums and products alone lead to a division.
    fn has_divisor(&mut self, expr: &Expr) -> bool {
        let parts = match expr.node() {
            Node::Sum(parts) | Node::Product(parts) => parts,
            Node::Power([_, exponent]) => return exponent.looks_negative(),
            _ => return false,
        };
        if let Some(known) = self.has_divisor.get(expr) {
            return *known;
        }

        let found = parts.iter().any(|part| self.has_divisor(part));
        self.has_divisor.insert(expr.clone(), found);
        found
    }

    /// A factor of a product that has a divisor, which may be small and so magnify the error of a logarithm.
    fn safe_dividend(&mut self, factor: &Expr) -> Expr {
        let Node::Call(Func::Log, arguments) = factor.node() else {
            return self.with_safe_logs(factor);
        };
        let scaled = self.scaled(&arguments[0]);
        self.log_accurate_near_one(&arguments[0], &scaled) + zero_if_positive(&scaled)
    }

    /// log(1 + u), for a u that may overflow.
    fn safe_log1p(&mut self, u: &Expr) -> Expr {
        let small = self.with_safe_logs(u).apply(Func::Log1p);
        let large = self.with_safe_logs(&(u + 1).log());
        let excess = (self.scaled(u).log_scale - LARGE_LOG).apply(Func::Estimate);
        Expr::branch(&excess, Comparison::Less, &0.into(), small, large)
    }

    /// The logarithm of `expr`, which is `scaled`, with all its digits where that is 1 + u and near 1.
    fn log_accurate_near_one(&mut self, expr: &Expr, scaled: &Scaled) -> Expr {
        let ungrouped = |term: &Expr| match term.node() {
            Node::Call(Func::Grouped, inner) => inner[0].clone(),
            _ => term.clone(),
        };
        let sum = Expr::sum(expr.terms().iter().map(ungrouped));
        let log = scaled.log();
        if !sum.terms().iter().any(Expr::is_one) {
            return log;
        }

        let distance = (log.pow(2) - Expr::fraction(1, NEAR_ONE)).apply(Func::Estimate);
        let near_one = self.with_safe_logs(&(sum - 1)).apply(Func::Log1p);
        Expr::branch(&distance, Comparison::Greater, &0.into(), log, near_one)
    }

    /// `expr` as mantissa × exp(log_scale), with as much of its size in the scale as its form allows.
    fn scaled(&mut self, expr: &Expr) -> Scaled {
        if expr.children().is_empty() {
            return Scaled::unscaled(expr.clone());
        }
        if let Some(known) = self.scaled.get(expr) {
            return known.clone();
        }

        let scaled = match expr.node() {
            Node::Product(factors) => {
                let factors: Vec<Scaled> = factors.iter().map(|own| self.scaled(own)).collect();
                Scaled::product(&factors)
            }
            Node::Sum(terms) if terms.len() <= MAX_SCALED_TERMS => self.scaled_sum(terms),
            Node::Power([base, exponent]) => self.scaled_power(base, exponent),
            Node::Call(function, _) => self.scaled_call(*function, expr),
            _ => Scaled::unscaled(self.with_safe_logs(expr)),
        };
        self.scaled.insert(expr.clone(), scaled.clone());
        scaled
    }

    /// (m·eˢ)ⁿ is mⁿ·eⁿˢ for a whole n. Any other power bᵖ is exp(p·log |b|), with a mantissa that keeps the domain.
    fn scaled_power(&mut self, base: &Expr, exponent: &Expr) -> Scaled {
        let scaled = self.scaled(base);
        if let Some(whole) = exponent.as_integer() {
            return Scaled {
                mantissa: scaled.mantissa.pow(whole),
                log_scale: scaled.log_scale * whole,
            };
        }

        // The root of the base's sign is 1, and has no value where the power has none.
        let is_positive_number = exponent.as_number().is_some() && !exponent.looks_negative();
        let at_zero = if is_positive_number {
            AtZero::Zero
        } else {
            AtZero::Undefined
        };
        let sign = scaled.sign_with(&|_| at_zero).sqrt();

        let log = if self.has_divisor(exponent) {
            self.log_accurate_near_one(base, &scaled)
        } else {
            scaled.log()
        };
        Scaled::signed(sign, self.with_safe_logs(exponent) * log)
    }

    /// Calls that pass on their arguments' scales. The others go by their records.
    fn scaled_call(&mut self, function: Func, call: &Expr) -> Scaled {
        match (function, call.children()) {
            (Func::If(comparison), [left, right, yes, no]) => {
                let left = self.with_safe_logs(left);
                let right = self.with_safe_logs(right);
                Scaled::branch(&left, comparison, &right, self.scaled(yes), self.scaled(no))
            }
            (Func::Min, [a, b]) => self.scaled_extremum(a, Comparison::Less, b),
            (Func::Max, [a, b]) => self.scaled_extremum(a, Comparison::Greater, b),
            (Func::Abs, [x]) => {
                let scaled = self.scaled(x);
                Scaled {
                    mantissa: scaled.mantissa.apply(Func::Abs),
                    ..scaled
                }
            }
            (Func::Grouped, [x])
                if matches!(x.node(), Node::Product(_) | Node::Call(Func::Exp, _)) =>
            {
                self.scaled(x)
            }
            _ => self.scaled_by_record(function, call),
        }
    }

    fn scaled_by_record(&mut self, function: Func, call: &Expr) -> Scaled {
        let arguments = call.children();
        match function.record().logarithm {
            Logarithm::OfValue => Scaled::unscaled(self.with_safe_logs(call)),
            Logarithm::Argument => Scaled::exponential(self.with_safe_logs(&arguments[0])),
            Logarithm::Function(logarithm) => {
                Scaled::exponential(Expr::call(logarithm, self.each_with_safe_logs(arguments)))
            }
            Logarithm::Signed { magnitude, sign } => {
                let x = self.with_safe_logs(&arguments[0]);
                Scaled::signed(sign(&x), x.apply(magnitude))
            }
            Logarithm::OfDefinition => {
                let definition = function.definition(arguments);
                self.scaled(&definition.expect("the record says that it has a definition"))
            }
            Logarithm::OfExponentials(formula) => self.scaled(&formula(&arguments[0])),
            Logarithm::Split(split) => {
                let whole = Scaled::unscaled(self.with_safe_logs(call));
                match split(arguments) {
                    Some(split) => self.scaled_split(&split, whole),
                    None => whole,
                }
            }
        }
    }

    /// The parts of a call where they are of use, and `whole` elsewhere.
    fn scaled_split(&mut self, split: &Split, whole: Scaled) -> Scaled {
        let parts = Scaled {
            mantissa: self.with_safe_logs(&split.factor),
            log_scale: self.with_safe_logs(&split.log_scale),
        };
        let Some(excess) = &split.wherever_positive else {
            return parts;
        };
        let excess = self.with_safe_logs(excess).apply(Func::Estimate);
        Scaled::branch(&excess, Comparison::Greater, &0.into(), parts, whole)
    }

    /// `a` if it compares so with `b`, and otherwise `b`. They are compared on a common scale, where neither overflows.
    fn scaled_extremum(&mut self, a: &Expr, comparison: Comparison, b: &Expr) -> Scaled {
        let difference = self.scaled_sum(&[a.clone(), -b]).mantissa;
        Scaled::branch(
            &difference,
            comparison,
            &0.into(),
            self.scaled(a),
            self.scaled(b),
        )
    }

    /// The sum of `terms`, on the largest of their scales.
    fn scaled_sum(&mut self, terms: &[Expr]) -> Scaled {
        if let Some(choice) = with_switch_outermost(terms) {
            return self.scaled(&choice);
        }

        // Terms of the very same scale are added as they are.
        let mut by_scale: IndexMap<Expr, Vec<Expr>> = IndexMap::new();
        for term in terms {
            let term = self.scaled(term);
            by_scale
                .entry(term.log_scale)
                .or_default()
                .push(term.mantissa);
        }
        let groups: Vec<Scaled> = by_scale
            .into_iter()
            .map(|(log_scale, mantissas)| Scaled {
                mantissa: Expr::sum(mantissas),
                log_scale,
            })
            .collect();
        Scaled::sum(&groups)
    }
}

/// √sign − 1, which is 0 if `argument` is positive and undefined otherwise. Added to log |x|, it restores log's
/// domain.
fn zero_if_positive(argument: &Scaled) -> Expr {
    (argument.sign_with(&|_| AtZero::Undefined).sqrt() - 1).apply(Func::Estimate)
}

/// A guess from its form: it holds an exponential, and has no leading minus.
fn may_overflow_upwards(expr: &Expr) -> bool {
    expr.calls(|function| function == Func::Exp) && !expr.looks_negative()
}

/// Whether `factor` is a choice that makes its term zero on one side.
fn is_switch(factor: &Expr) -> bool {
    matches!(factor.node(), Node::Call(Func::If(_), parts) if parts[2..].iter().any(Expr::is_zero))
}

/// The sum of `terms` as a choice between two sums, if a term has a switch. One that is off must not set the scale.
pub(in crate::simplify) fn with_switch_outermost(terms: &[Expr]) -> Option<Expr> {
    let factors = terms.iter().flat_map(Expr::factors);
    let switches: Vec<&Expr> = factors.filter(|factor| is_switch(factor)).collect();
    let switch = *switches.first()?;
    if switches.len() > MAX_MOVED_SWITCHES {
        return None;
    }

    let mut parts = switch.children().to_vec();
    for branch in &mut parts[2..] {
        let taken = branch.clone();
        let replaced = |factor: &Expr| if factor == switch { &taken } else { factor }.clone();
        let term_taking = |term: &Expr| Expr::product(term.factors().iter().map(replaced));
        *branch = Expr::sum(terms.iter().map(term_taking));
    }
    Some(switch.with_children(parts))
}
