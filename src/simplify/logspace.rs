//! Densities as a sign and a logarithm, which neither overflow nor underflow.

use indexmap::IndexMap;

use crate::expr::{Comparison, Expr, Func, Name, Node};

/// Longer sums are added as they stand.
const MAX_SCALED_TERMS: usize = 24;

/// `mantissa × exp(log_scale)`.
#[derive(Clone)]
pub(crate) struct Scaled {
    pub mantissa: Expr,
    pub log_scale: Expr,
}

fn has_divisor(expr: &Expr) -> bool {
    let is_divisor = |factor: &Expr| matches!(factor.node(), Node::Power([_, exponent]) if exponent.looks_negative());
    match expr.node() {
        Node::Sum(parts) | Node::Product(parts) => parts.iter().any(has_divisor),
        _ => is_divisor(expr),
    }
}

/// Zero, or undefined unless `argument` is positive.
fn if_positive(argument: &Scaled) -> Expr {
    (sign(&argument.mantissa, &|_| true).sqrt() - 1).apply(Func::Estimate)
}

/// `expr`, with every logarithm in it taken apart.
pub(crate) fn with_safe_logs(expr: &Expr) -> Expr {
    match expr.node() {
        Node::Call(Func::Log, arguments) => {
            let scaled = Scaled::of(&arguments[0]);
            scaled.log() + if_positive(&scaled)
        }
        Node::Product(factors) if has_divisor(expr) => {
            Expr::product(factors.iter().map(|factor| match factor.node() {
                Node::Call(Func::Log, arguments) => {
                    let scaled = Scaled::of(&arguments[0]);
                    scaled.log_near_one(&arguments[0]) + if_positive(&scaled)
                }
                _ => with_safe_logs(factor),
            }))
        }
        Node::Call(Func::Log1p, arguments)
            if arguments[0].calls(|function| function == Func::Exp)
                && !arguments[0].looks_negative() =>
        {
            let (x, large) = (
                with_safe_logs(&arguments[0]),
                with_safe_logs(&(&arguments[0] + 1).log()),
            );
            Expr::branch(
                &(Scaled::of(&arguments[0]).log_scale - 20).apply(Func::Estimate),
                Comparison::Less,
                &0.into(),
                x.apply(Func::Log1p),
                large,
            )
        }
        _ if expr.calls(|function| matches!(function, Func::Log | Func::Log1p)) => {
            expr.with_children(expr.children().iter().map(with_safe_logs).collect())
        }
        _ => expr.clone(),
    }
}

fn by_branch(parts: &[Expr], comparison: Comparison, each: impl Fn(&Expr) -> Expr) -> Expr {
    Expr::branch(
        &parts[0],
        comparison,
        &parts[1],
        each(&parts[2]),
        each(&parts[3]),
    )
}

fn log_magnitude(mantissa: &Expr) -> Expr {
    Expr::sum(mantissa.factors().iter().map(|factor| match factor.node() {
        // A sign has no size, and where the mantissa is zero its logarithm is not used.
        Node::Call(Func::Estimate, _) => 0.into(),
        _ if factor.is_zero() || factor.is_one() => 0.into(),
        Node::Power([base, exponent]) => exponent * log_magnitude(base),
        Node::Call(Func::If(comparison), parts) => by_branch(parts, *comparison, log_magnitude),
        _ => factor.apply(Func::LogAbs),
    }))
}

/// The sign of a mantissa. It is undefined, rather than zero, where a factor that `is_strict` vanishes.
fn sign(mantissa: &Expr, is_strict: &dyn Fn(&Expr) -> bool) -> Expr {
    Expr::product(mantissa.factors().iter().map(|factor| {
        match factor.node() {
            Node::Number(value) => Expr::from(value.cmp(&0.into()) as i32),
            Node::Constant(_) => 1.into(),
            Node::Call(Func::Estimate, parts) => parts[0].clone(),
            Node::Power([base, exponent]) => sign(base, is_strict).pow(exponent),
            Node::Call(Func::If(comparison), parts) => {
                by_branch(parts, *comparison, |branch| sign(branch, is_strict))
            }
            _ => factor
                .apply(Func::Sign)
                .pow(if is_strict(factor) { -1 } else { 1 }),
        }
    }))
}

/// A mantissa that is only a sign.
fn only_sign(sign: Expr) -> Expr {
    if sign.as_number().is_some() {
        sign
    } else {
        sign.apply(Func::Estimate)
    }
}

impl Scaled {
    fn exponential(log_scale: Expr) -> Self {
        Self {
            mantissa: 1.into(),
            log_scale,
        }
    }

    pub(crate) fn of(expr: &Expr) -> Self {
        let inner = || {
            expr.children()
                .iter()
                .map(with_safe_logs)
                .collect::<Vec<_>>()
        };
        match expr.node() {
            Node::Product(factors) => {
                let (mantissas, logs): (Vec<Expr>, Vec<Expr>) = factors
                    .iter()
                    .map(Self::of)
                    .map(|part| (part.mantissa, part.log_scale))
                    .unzip();
                Self {
                    mantissa: Expr::product(mantissas),
                    log_scale: Expr::sum(logs),
                }
            }
            Node::Sum(terms) if terms.len() <= MAX_SCALED_TERMS => Self::of_sum(terms),
            Node::Power([base, exponent]) => match (Self::of(base), exponent.as_integer()) {
                (base, Some(whole)) => Self {
                    mantissa: base.mantissa.pow(whole),
                    log_scale: base.log_scale * whole,
                },
                (base, None) => {
                    let mantissa = only_sign(
                        sign(&base.mantissa, &|_| {
                            exponent
                                .as_number()
                                .is_none_or(|_| exponent.looks_negative())
                        })
                        .sqrt(),
                    );
                    let log = if has_divisor(exponent) {
                        base.log_near_one(&expr.children()[0])
                    } else {
                        base.log()
                    };
                    Self {
                        mantissa,
                        log_scale: with_safe_logs(exponent) * log,
                    }
                }
            },
            Node::Call(Func::If(comparison), parts) => {
                let ([yes, no], [left, right]) = (
                    [&parts[2], &parts[3]].map(Self::of),
                    [&parts[0], &parts[1]].map(with_safe_logs),
                );
                let choose =
                    |yes: Expr, no: Expr| Expr::branch(&left, *comparison, &right, yes, no);
                Self {
                    mantissa: choose(yes.mantissa, no.mantissa),
                    log_scale: choose(yes.log_scale, no.log_scale),
                }
            }
            // The sides are compared on a common scale, where neither overflows.
            Node::Call(function @ (Func::Min | Func::Max), parts) => {
                let [a, b] = [&parts[0], &parts[1]].map(Self::of);
                let comparison = if *function == Func::Min {
                    Comparison::Less
                } else {
                    Comparison::Greater
                };
                let difference = Self::of_sum(&[parts[0].clone(), -&parts[1]]).mantissa;
                let choose =
                    |yes: Expr, no: Expr| Expr::branch(&difference, comparison, &0.into(), yes, no);
                Self {
                    mantissa: choose(a.mantissa, b.mantissa),
                    log_scale: choose(a.log_scale, b.log_scale),
                }
            }
            Node::Call(Func::Grouped, inner)
                if matches!(inner[0].node(), Node::Product(_) | Node::Call(Func::Exp, _)) =>
            {
                Self::of(&inner[0])
            }
            Node::Call(Func::Exp, _) => Self::exponential(inner().swap_remove(0)),
            Node::Call(Func::Erfc, _) => Self::exponential(Expr::call(Func::LogErfc, inner())),
            Node::Call(Func::BesselI, _) => {
                Self::exponential(Expr::call(Func::LogBesselI, inner()))
            }
            Node::Call(Func::BesselK, _) => {
                Self::exponential(Expr::call(Func::LogBesselK, inner()))
            }
            Node::Call(Func::Cosh, x) => Self::of(&((x[0].exp() + (-&x[0]).exp()) / 2)),
            Node::Call(Func::Abs, x) => {
                let scaled = Self::of(&x[0]);
                Self {
                    mantissa: scaled.mantissa.apply(Func::Abs),
                    ..scaled
                }
            }
            Node::Call(Func::Gamma, _) => {
                let x = inner().swap_remove(0);
                let negative_side = Expr::branch(
                    &x,
                    Comparison::Greater,
                    &0.into(),
                    1.into(),
                    &x * Expr::pi(),
                )
                .apply(Func::Sin)
                .apply(Func::Sign);
                Self {
                    mantissa: only_sign(negative_side),
                    log_scale: x.apply(Func::Lgamma),
                }
            }
            Node::Call(
                function @ (Func::Beta | Func::Factorial | Func::Binomial | Func::NormalCdf),
                arguments,
            ) if let Some(definition) = function.definition(arguments) => Self::of(&definition),
            _ => Self {
                mantissa: with_safe_logs(expr),
                log_scale: 0.into(),
            },
        }
    }

    fn of_sum(terms: &[Expr]) -> Self {
        // A term that is switched off must not set the scale, so the choice is made outside the sum.
        let is_switch = |factor: &&Expr| matches!(factor.node(), Node::Call(Func::If(_), parts) if parts[2..].iter().any(Expr::is_zero));
        let switches: Vec<&Expr> = terms
            .iter()
            .flat_map(Expr::factors)
            .filter(is_switch)
            .collect();
        if let (Some(switch), ..=6) = (switches.first(), switches.len()) {
            let taking = |branch: &Expr| {
                Expr::sum(terms.iter().map(|term| {
                    Expr::product(
                        term.factors()
                            .iter()
                            .map(|factor| if factor == *switch { branch } else { factor })
                            .cloned(),
                    )
                }))
            };
            let parts = switch.children();
            return Self::of(&switch.with_children(vec![
                parts[0].clone(),
                parts[1].clone(),
                taking(&parts[2]),
                taking(&parts[3]),
            ]));
        }

        let mut by_scale: IndexMap<Expr, Vec<Expr>> = IndexMap::new();
        for part in terms.iter().map(Self::of) {
            by_scale
                .entry(part.log_scale)
                .or_default()
                .push(part.mantissa);
        }
        let part = |(log_scale, mantissas): (Expr, Vec<Expr>)| Self {
            mantissa: Expr::sum(mantissas),
            log_scale,
        };
        Self::total(&by_scale.into_iter().map(part).collect::<Vec<_>>())
    }

    /// The sum, pair by pair, each on the larger one's scale. The smaller one's factor is then plainly at most 1.
    fn total(parts: &[Self]) -> Self {
        let (left, right) = parts.split_at(parts.len() / 2);
        if left.is_empty() {
            return right[0].clone();
        }

        let first = Self::total(left);
        let second = Self::total(right);
        let lead = (&first.log_scale - &second.log_scale).apply(Func::Grouped);
        let if_first = |yes: &Expr, no: &Expr| {
            Expr::branch(
                &lead.apply(Func::Estimate),
                Comparison::Greater,
                &0.into(),
                yes.clone(),
                no.clone(),
            )
        };

        let fall = if_first(&-&lead, &lead).exp();
        let mantissa = if_first(
            &(&first.mantissa + &second.mantissa * &fall),
            &(&first.mantissa * &fall + &second.mantissa),
        );
        Self {
            mantissa: mantissa.apply(Func::Grouped),
            log_scale: if_first(&first.log_scale, &second.log_scale),
        }
    }

    /// The logarithm of the magnitude.
    pub(crate) fn log(&self) -> Expr {
        &self.log_scale + log_magnitude(&self.mantissa)
    }

    /// [`Scaled::log`] of `expr`, with all its digits where that is 1 + u and near 1. A small divisor would magnify
    /// their loss.
    fn log_near_one(&self, expr: &Expr) -> Expr {
        let ungrouped = |term: &Expr| match term.node() {
            Node::Call(Func::Grouped, inner) => inner[0].clone(),
            _ => term.clone(),
        };
        let sum = Expr::sum(expr.terms().iter().map(ungrouped));
        if !sum.terms().iter().any(Expr::is_one) {
            return self.log();
        }

        let log = self.log();
        let is_far = (log.pow(2) - Expr::fraction(1, 16)).apply(Func::Estimate);
        Expr::branch(
            &is_far,
            Comparison::Greater,
            &0.into(),
            log,
            with_safe_logs(&(sum - 1)).apply(Func::Log1p),
        )
    }

    /// It is zero only where it is so for all values of `parameters`.
    pub(crate) fn sign(&self, parameters: &[Name]) -> Expr {
        sign(&self.mantissa, &|factor| factor.mentions_any(parameters))
    }
}

/// `density` times the share that each exponential term has of its sum: the parts of a mixture, however it is spelt.
pub(crate) fn bumps(density: &Expr, variables: &[Name]) -> Vec<Expr> {
    let is_bump = |term: &&Expr| {
        term.calls(|function| function == Func::Exp)
            && Scaled::of(term).log_scale.mentions_any(variables)
    };
    let shares = |part: &Expr| -> Vec<Expr> {
        let terms = match part.node() {
            Node::Sum(terms) => terms.clone(),
            Node::Call(Func::Log1p, inner) => vec![1.into(), inner[0].clone()],
            Node::Call(Func::Min | Func::Max, sides) => sides.clone(),
            _ => Vec::new(),
        };
        let total = || Expr::sum(terms.iter().map(|term| term.apply(Func::Abs)));
        terms
            .iter()
            .filter(is_bump)
            .map(|term| term.apply(Func::Abs) / total() * density)
            .collect()
    };
    density
        .subexpressions()
        .into_iter()
        .flat_map(shares)
        .collect()
}
