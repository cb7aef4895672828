//! Parallel transport along any curve.

use nalgebra::{DMatrix, DVector};

use super::audit::Allowance;
use super::bounds::Parts;
use super::cover::{Region, cover_parts};
use super::curve::Path;
use super::element::{Element, Span};
use super::space::Space;
use crate::error::{Error, Result};
use crate::expr::{Expr, Name};
use crate::numeric::chebyshev::{DEGREE, NODES, RULE};
use crate::real::Interval;
use crate::tape::enclosure::Disc;

const TOLERANCE: f64 = 1e-11;
const MAX_PIECES: usize = 4000;
/// A piece shorter than this share of the curve is at the limit of a double.
const NARROWEST: f64 = 1e-15;

/// What came of carrying a vector over one element.
enum Carried {
    Over(DVector<f64>),
    /// The element must be divided into these parts.
    Unresolved(Vec<Span>),
}

/// The time along a curve.
struct Time;

impl Region for Time {
    fn discs(&self, span: Span) -> Vec<Vec<Disc>> {
        vec![vec![Disc::affine(
            span.at(0.5),
            0.5 * span.width,
            f64::EPSILON,
        )]]
    }

    fn intervals(&self, span: Span) -> Vec<Vec<Interval>> {
        vec![vec![Interval::around(
            span.at(0.5),
            0.5 * span.width + f64::EPSILON,
        )]]
    }
}

/// Times from 0 to 1, between which the formulas of a curve in `time` have no feature that nodes could step over.
pub(crate) fn joints_of_curve(formulas: &[Expr], time: &Name) -> Result<Vec<f64>> {
    let names = std::slice::from_ref(time);
    let cover =
        cover_parts(&Parts::new(formulas, names, names), &[Vec::new()], &Time).map_err(|span| {
            let place = span.at(0.5);
            Error::not_computed(format!(
                "near {time} = {place:.6} the curve jumps, or changes too fast to be followed"
            ))
        })?;
    Ok(cover
        .pieces
        .iter()
        .map(|piece| piece.start)
        .chain([1.0])
        .collect())
}

impl Space<'_> {
    fn carry_over(&self, element: &mut Element, vector: &DVector<f64>) -> Result<Carried> {
        let n = vector.len();
        let halves = || Ok(Carried::Unresolved(Span::WHOLE.halves().into()));
        let samples = self.sample(
            &element.nodes().collect::<Vec<_>>(),
            &[element.tangents().as_slice()],
        )?;
        element.measure(&samples, 0);
        self.work.charge(super::newton::solving_steps(n))?;

        let coefficient = |row: usize, column: usize| {
            let node = row / n + 1;
            let k = row % n;
            let other = column / n;
            let j = column % n;
            let turn = if node == other {
                samples.turn(node, 0)[(k, j)]
            } else {
                0.0
            };
            samples.unit(node, k)
                * (turn
                    + if j == k {
                        RULE.derivative[(other, node)]
                    } else {
                        0.0
                    })
        };
        let equations = DMatrix::from_fn(n * DEGREE, n * NODES, coefficient);
        let Some(later) = equations
            .columns(n, n * DEGREE)
            .lu()
            .solve(&-(equations.columns(0, n) * vector))
        else {
            return halves();
        };
        let all = DMatrix::from_iterator(n, NODES, vector.iter().chain(&later).copied());

        let allowed = TOLERANCE * samples.norm(0, vector.as_slice());
        let tail = Element::largest(&samples, 0, (&all * &RULE.tail).as_slice());
        if !(element.defect <= TOLERANCE && tail <= allowed) {
            return halves();
        }
        let allowance = Allowance {
            length: f64::INFINITY,
            carried: Some((&all, 10.0 * allowed)),
        };
        Ok(self.audit(element, allowance)?.map_or_else(
            || Carried::Over(all.column(DEGREE).into()),
            Carried::Unresolved,
        ))
    }

    /// Carries a vector of the parameters over `elements`. `part` gives a part of one of them.
    fn transport(
        &self,
        mut elements: Vec<Element>,
        part: impl Fn(&Element, Span) -> Result<Element>,
        vector: &DVector<f64>,
    ) -> Result<DVector<f64>> {
        let mut place = elements[0].base.clone();
        let mut vector = self.chart.to_chart(&place, vector);
        elements.reverse();

        for _ in 0..MAX_PIECES + elements.len() {
            let Some(mut element) = elements.pop() else {
                return Ok(self.chart.to_parameters(&place, &vector));
            };
            match self.carry_over(&mut element, &vector)? {
                Carried::Over(carried) => {
                    vector = carried;
                    place = element.place(1.0);
                }
                Carried::Unresolved(_) if element.width < NARROWEST => break,
                Carried::Unresolved(parts) => {
                    for span in parts.into_iter().rev() {
                        elements.push(part(&element, span)?);
                    }
                }
            }
        }
        Err(Error::not_computed(format!(
            "the transport did not converge near {}: the curve may jump, or pass near a singular metric",
            self.chart.describe(&place)
        )))
    }

    pub(crate) fn transport_over(
        &self,
        path: &Path,
        vector: &DVector<f64>,
    ) -> Result<DVector<f64>> {
        self.on(&path.chart).transport(
            path.curve.0.clone(),
            |element, span| Ok(element.part(span)),
            vector,
        )
    }

    /// Carries a vector along the places that `curve` gives, starting with an element between each two `joints`.
    pub(crate) fn transport_along(
        &self,
        curve: &dyn Fn(f64) -> Result<DVector<f64>>,
        joints: &[f64],
        vector: &DVector<f64>,
    ) -> Result<DVector<f64>> {
        let over = |span: Span| {
            let places = RULE
                .nodes
                .iter()
                .map(|node| curve(span.at(*node).min(1.0)))
                .collect::<Result<Vec<_>>>()?;
            Ok(Element::with_nodes(span, &places))
        };
        let part = |element: &Element, part: Span| {
            over(Span::between(
                element.span().at(part.start),
                element.span().at(part.end()),
            ))
        };

        let elements = joints
            .windows(2)
            .map(|ends| over(Span::between(ends[0], ends[1])))
            .collect::<Result<_>>()?;
        self.transport(elements, part, vector)
    }
}
