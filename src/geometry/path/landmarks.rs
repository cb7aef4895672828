//! What a curve could step over unseen: a switch of the model, or a feature that fades exponentially on both sides.

use nalgebra::DVector;

use super::{Element, Space};
use crate::definition::{Definition, on_diagonal};
use crate::error::{Error, Result};
use crate::expr::{Expr, Func, Node};
use crate::numeric::Tape;
use crate::numeric::chebyshev::{DEGREE, RULE};
use crate::special::{Ball, Real};

/// A feature lies where its argument is smaller than this, and is seen if that changes by less than twice `STRIDE`
/// from node to node.
const BAND: f64 = 30.0;
const STRIDE: f64 = 4.0;
const MAX_CENTRES: usize = 6;

pub(crate) struct Landmarks {
    switches: Tape,
    /// The arguments of functions that level off exponentially.
    arguments: Tape,
    constants: Vec<f64>,
}

impl Landmarks {
    pub(crate) fn new(definition: &Definition, constants: &[f64]) -> Self {
        let (domain, typed) = (&definition.domain, definition.source.expressions());
        let mut exprs: Vec<Expr> = typed.iter().map(|expr| on_diagonal(expr)).collect();
        // One bump of a density changes its geometry where it passes another's centre.
        for variable in definition.distribution().iter().flat_map(|distribution| &distribution.variables) {
            let is_offset = |part: &&Expr| {
                part.terms().len() > 1 && part.mentions(&variable.name) && part.is_linear_in(&variable.name)
            };
            let offsets = typed[0].subexpressions().into_iter().filter(is_offset).take(MAX_CENTRES);
            let centres = offsets.flat_map(|offset| offset.solve(&variable.name, 0.into())).flatten();
            exprs.extend(centres.chain([0.into()]).map(|centre| typed[0].replace(&variable.name, &centre)));
        }
        let (names, parameters) = (&domain.names()[..domain.symbols.len()], domain.parameters());
        let tape = |mut found: Vec<Expr>| {
            found.retain(|expr| expr.mentions_any(&parameters) && expr.symbols().iter().all(|own| names.contains(own)));
            Tape::compile(&found, names)
        };
        let argument = |part: &Expr| match part.node() {
            Node::Call(Func::Exp | Func::Expm1 | Func::Sinh | Func::Cosh | Func::Tanh, inner) => Some(inner[0].clone()),
            Node::Call(Func::Erf | Func::Erfc | Func::NormalCdf, inner) => Some(&inner[0] * 4),
            _ => None,
        };
        Self {
            switches: tape(typed.iter().flat_map(|expr| on_diagonal(expr).switches()).collect()),
            arguments: tape(exprs.iter().flat_map(Expr::subexpressions).filter_map(argument).collect()),
            constants: constants.into(),
        }
    }

    /// The outputs of `tape` over the box between two points.
    fn between(&self, tape: &Tape, a: &[f64], b: &[f64]) -> Vec<Ball> {
        let sides = a.iter().zip(b).map(|(a, b)| Ball::new((a + b) / 2.0, (a - b).abs() / 2.0));
        tape.eval(&sides.chain(self.constants.iter().copied().map(Ball::exact)).collect::<Vec<_>>())
    }
}

impl Space<'_> {
    /// Whether an argument may pass through a feature between two places, changing by more than twice `stride`.
    pub(super) fn may_skip(&self, a: &DVector<f64>, b: &DVector<f64>, stride: f64) -> bool {
        let (landmarks, tape) = (self.landmarks, &self.landmarks.arguments);
        let is_skipped = |range: &Ball| range.is_valid() && range.radius() > stride.max(range.mid().abs() - BAND);
        !tape.outputs().is_empty()
            && landmarks.between(tape, &self.chart.point(a), &self.chart.point(b)).iter().any(is_skipped)
    }

    /// Whether a feature may lie between two of the element's nodes.
    pub(super) fn is_blind(&self, element: &Element) -> bool {
        let place = |node: usize| element.nodes.column(node).into();
        (0..DEGREE).any(|node| self.may_skip(&place(node), &place(node + 1), STRIDE))
    }

    /// Refuses a curve that crosses a jump of the metric between these times.
    pub(super) fn check_continuous(&self, curve: &dyn Fn(f64) -> DVector<f64>, start: f64, width: f64) -> Result<()> {
        let landmarks = self.landmarks;
        let signs = |t: f64| {
            let point = self.chart.point(&curve(t));
            landmarks.between(&landmarks.switches, &point, &point).iter().map(|own| own.mid() > 0.0).collect::<Vec<_>>()
        };
        for ends in RULE.nodes.windows(2).filter(|_| !landmarks.switches.outputs().is_empty()) {
            let [mut before, mut after] = [ends[0], ends[1]].map(|node| start + width * node);
            let first = signs(before);
            if signs(after) == first {
                continue;
            }
            for _ in 0..50 {
                let middle = (before + after) / 2.0;
                *(if signs(middle) == first { &mut before } else { &mut after }) = middle;
            }
            let sides = [before - 1e-10 * width, after + 1e-10 * width].map(|t| curve(t.clamp(0.0, 1.0)));
            let samples = self.sample(&[sides[0].as_slice(), sides[1].as_slice()].concat())?;
            let [near, far] = [0, 1].map(|side| samples.metric(side));
            let jumps = |(i, j): (usize, usize)| {
                (near[(i, j)] - far[(i, j)]).abs() > 1e-8 * samples.unit(0, i) * samples.unit(0, j)
            };
            if (0..samples.n).flat_map(|i| (0..=i).map(move |j| (i, j))).any(jumps) {
                return Err(Error::nonexistent("the metric jumps on the way, so the model is not smooth there"));
            }
        }
        Ok(())
    }
}
