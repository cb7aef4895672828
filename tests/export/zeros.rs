//! Where formulas divide by zero, along each axis through a point.

use divgeo::{Expr, Func, Node};

use crate::exact::Values;
use crate::points::with;

/// Changes of sign are sought over this many steps each way from zero. The step is no simple fraction, so that no
/// node is a zero.
const STEPS: i32 = 24;
const STEP: f64 = 0.2718;
/// A zero that is within [`CLOSE`] of a multiple of this is taken to be that multiple.
const SIMPLE_FRACTION: f64 = 1.0 / 64.0;
const CLOSE: f64 = 1e-9;
/// Enough to go from a step to neighbouring doubles.
const BISECTIONS: usize = 60;
/// Across a zero, as against a pole or a jump, the formula ends up smaller than this.
const SMALL: f64 = 1e-6;
/// A longer divisor is a determinant or the like, which has no zero where the model is regular.
const LONGEST_DIVISOR: usize = 40;

/// A zero is removable if the size of the function changes by less than [`STEADY`] between these two sides of it.
const DISTANCES: [f64; 2] = [-1e-4, 1e-7];
const STEADY: f64 = 1.2;

/// Where a function's formulas may fail.
pub struct Singularities<'a> {
    pub divisors: Vec<Expr>,
    /// For each condition, one side less the other.
    pub boundaries: Vec<Expr>,
    /// The true values at a point.
    pub entries: &'a dyn Fn(&[f64]) -> Option<Vec<f64>>,
}

impl Singularities<'_> {
    /// Whether the function has a limit at a divisor's `zero`, on the axis through `base`.
    pub fn is_removable(&self, base: &[f64], zero: &Zero) -> bool {
        let size = |distance: f64| {
            let entries = (self.entries)(&with(base, zero.axis, zero.value + distance))?;
            Some(1.0 + entries.iter().map(|entry| entry.abs()).sum::<f64>())
        };
        match DISTANCES.map(size) {
            [Some(near), Some(nearer)] => nearer < STEADY * near,
            _ => false,
        }
    }
}

pub struct Zero {
    pub axis: usize,
    pub value: f64,
}

impl Zero {
    pub fn is_near(&self, other: &Self) -> bool {
        self.axis == other.axis && (self.value - other.value).abs() < CLOSE
    }
}

/// The parts of `formulas` at whose zeros they have a pole or are 0/0.
pub fn divisors<'a>(formulas: impl IntoIterator<Item = &'a Expr>) -> Vec<Expr> {
    let mut divisors: Vec<Expr> = Vec::new();
    for part in formulas.into_iter().flat_map(Expr::subexpressions) {
        let divisor = match part.node() {
            Node::Power([base, exponent]) if is_negative(exponent) => base,
            Node::Call(Func::Gamma | Func::Polygamma, arguments) => arguments.last().unwrap(),
            _ => continue,
        };
        for factor in factors(divisor) {
            if factor.length() <= LONGEST_DIVISOR && !divisors.contains(factor) {
                divisors.push(factor.clone());
            }
        }
    }
    divisors
}

fn is_negative(exponent: &Expr) -> bool {
    matches!(exponent.node(), Node::Number(number) if number.is_negative())
}

/// Parts that change sign where `formula` vanishes.
fn factors(formula: &Expr) -> Vec<&Expr> {
    match formula.node() {
        Node::Product(parts) => parts.iter().flat_map(factors).collect(),
        Node::Power([base, _]) => factors(base),
        Node::Call(Func::Abs, arguments) => factors(&arguments[0]),
        _ => vec![formula],
    }
}

/// The distinct zeros of `formulas` strictly inside `ranges`, as each value of `base` is changed in turn.
pub fn zeros(formulas: &[Expr], base: &Values, ranges: &[[f64; 2]]) -> Vec<Zero> {
    let names: Vec<&str> = base.iter().map(|(name, _)| *name).collect();
    let mut zeros: Vec<Zero> = Vec::new();

    for formula in formulas.iter().flat_map(factors) {
        // One that has the variables in it does not compile.
        let Ok(compiled) = formula.compile(&names) else {
            continue;
        };
        for axis in (0..names.len()).filter(|axis| formula.mentions(names[*axis])) {
            let along = |value: f64| {
                let mut inputs: Vec<f64> = base.iter().map(|(_, value)| *value).collect();
                inputs[axis] = value;
                compiled.eval(&inputs).unwrap_or(f64::NAN)
            };

            let [low, high] = ranges[axis];
            for value in changes_of_sign(&along) {
                let zero = Zero { axis, value };
                let is_inside = low + CLOSE < value && value < high - CLOSE;
                if is_inside && !zeros.iter().any(|known| known.is_near(&zero)) {
                    zeros.push(zero);
                }
            }
        }
    }
    zeros
}

fn changes_of_sign(function: &dyn Fn(f64) -> f64) -> Vec<f64> {
    let nodes = (-STEPS..=STEPS).map(|step| (f64::from(step) + 0.5) * STEP);
    let samples: Vec<[f64; 2]> = nodes.map(|node| [node, function(node)]).collect();

    let mut found = Vec::new();
    for pair in samples.windows(2) {
        let [mut low, at_low] = pair[0];
        let [mut high, at_high] = pair[1];
        if at_low * at_high < 0.0 {
            for _ in 0..BISECTIONS {
                let middle = low.midpoint(high);
                if function(middle) * at_low > 0.0 {
                    low = middle;
                } else {
                    high = middle;
                }
            }

            let simple = (high / SIMPLE_FRACTION).round() * SIMPLE_FRACTION;
            let is_simple = (high - simple).abs() < CLOSE;
            if function(high).abs() < SMALL {
                found.push(if is_simple { simple } else { high });
            }
        }
    }
    found
}
