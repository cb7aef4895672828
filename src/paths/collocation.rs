//! The geodesic equation ẍ + Γ(ẋ, ẋ) = 0, linearised about a curve and collocated at its elements' inner nodes.
//!
//! Newton's correction δ to the curve x solves δ̈ + 2Γ(ẋ, δ̇) + δ^j ∂_jΓ(ẋ, ẋ) − damping·δ = −ẍ − Γ(ẋ, ẋ).
//!
//! Each element's inner nodes are eliminated first (static condensation), which leaves its Newton correction as an
//! affine function of the corrections at its two ends. Continuity of the velocity then gives a block tridiagonal system
//! for the *joints*, where elements meet. See Ascher, Mattheij and Russell (1995) for the scheme, and Trefethen (2000)
//! for the derivatives.

use nalgebra::{DMatrix, DMatrixView, DVector, DVectorView};

use super::element::Element;
use super::samples::Samples;
use super::space::{Quality, Space};
use crate::error::{Error, Result};
use crate::numeric::chebyshev::{DEGREE, NODES, RULE};

/// The nodes of an element at which the equation is imposed: all but its ends.
const INNER_NODES: usize = DEGREE - 1;
/// The step of the forward differences of the connection, as a share of an element's length.
const DIFFERENCE_STEP: f64 = 1e-6;
/// The least such step, in roundings of the place.
const LEAST_ROUNDINGS: f64 = 500.0;
/// The most elements of a curve, and the most numbers in their condensed equations.
const MAX_ELEMENTS: usize = 1000;
const MAX_CONDENSED_ENTRIES: usize = 1 << 23;
/// The counted work of one element: this much for each parameter, and its matrix's order cubed over the divisor.
const ASSEMBLY_STEPS: u64 = 500;
const FACTORING_DIVISOR: u64 = 60;

/// The refusal of any solver that has lost its way.
pub(super) fn unconverged() -> Error {
    Error::not_computed(
        "the iteration did not converge, so the path may leave the model's domain or pass near a singular metric",
    )
}

/// The most elements of a curve in `n` parameters.
pub(super) fn max_elements(n: usize) -> usize {
    MAX_ELEMENTS.min(MAX_CONDENSED_ENTRIES / (NODES * n * (1 + 2 * n)))
}

/// The counted work of solving one element's equations.
pub(super) fn solving_steps(n: usize) -> u64 {
    let n = n as u64;
    ASSEMBLY_STEPS * n + (n * DEGREE as u64).pow(3) / FACTORING_DIVISOR
}

/// A vector as an affine function of the corrections at an element's start and end.
pub(super) struct EndMap {
    /// It acts on (1, the correction at the start, the correction at the end).
    matrix: DMatrix<f64>,
}

impl EndMap {
    fn dimension(&self) -> usize {
        self.matrix.ncols() / 2
    }

    /// The vector when both ends stay where they are.
    pub(super) fn constant(&self) -> DVectorView<'_, f64> {
        self.matrix.column(0)
    }

    /// Its derivative in the start.
    pub(super) fn by_start(&self) -> DMatrixView<'_, f64> {
        self.matrix.columns(1, self.dimension())
    }

    /// Its derivative in the end.
    pub(super) fn by_end(&self) -> DMatrixView<'_, f64> {
        self.matrix.columns(1 + self.dimension(), self.dimension())
    }

    fn at(&self, start: &[f64], end: &[f64]) -> DVector<f64> {
        &self.matrix * DVector::from_vec([&[1.0], start, end].concat())
    }
}

/// One element's linearised equations, solved for all but its ends.
pub(super) struct Condensed {
    /// The corrections of all nodes, one after another.
    corrections: EndMap,
    /// The corrected velocities, in the curve's time.
    pub start_velocity: EndMap,
    pub end_velocity: EndMap,
}

/// The geodesic equation linearised on each element of a curve.
pub(super) struct Linearised {
    pub condensed: Vec<Condensed>,
    /// The connection at the nodes.
    pub samples: Samples,
}

/// The linear system for the corrections of one element's inner nodes.
struct InnerSystem {
    matrix: DMatrix<f64>,
    /// A column for each of those of an [`EndMap`].
    right_sides: DMatrix<f64>,
}

impl InnerSystem {
    /// The element's nodes start at `first` in `samples`. `gradients` has ∂_j Γ^k(v, v) for each inner node, j and k.
    fn assemble(
        element: &Element,
        samples: &Samples,
        first: usize,
        gradients: &[f64],
        damping: f64,
    ) -> Self {
        let n = samples.n;
        let tangents = element.tangents();
        let accelerations = &element.offsets * &RULE.second_derivative;
        let mut matrix = DMatrix::zeros(n * INNER_NODES, n * INNER_NODES);
        let mut right_sides = DMatrix::zeros(n * INNER_NODES, 1 + 2 * n);

        for row in 0..n * INNER_NODES {
            let node = 1 + row / n;
            let k = row % n;
            let place = first + node;
            let form = samples.connection_form(place, 0);
            // Each equation is made a length, so that pivoting compares like with like.
            let scale = samples.scale_factor(place, k);

            let christoffel = samples.christoffel(place, tangents.column(node).as_slice(), k);
            right_sides[(row, 0)] = -(accelerations[(k, node)] + christoffel) * scale;

            for j in 0..n {
                for other in 0..NODES {
                    let mut entry = 2.0 * form[(k, j)] * RULE.derivative[(other, node)];
                    if j == k {
                        entry += RULE.second_derivative[(other, node)];
                    }
                    match other {
                        0 => right_sides[(row, 1 + j)] = -scale * entry,
                        DEGREE => right_sides[(row, 1 + n + j)] = -scale * entry,
                        _ => matrix[(row, (other - 1) * n + j)] = scale * entry,
                    }
                }
                let column = (node - 1) * n + j;
                matrix[(row, column)] += scale * gradients[column * n + k];
            }
            matrix[(row, row)] -= scale * damping * element.span.width.powi(2);
        }
        Self {
            matrix,
            right_sides,
        }
    }

    /// Eliminates the inner nodes, unless the matrix is singular.
    fn condense(mut self, element: &Element) -> Option<Condensed> {
        let n = element.base.len();
        if !self.matrix.lu().solve_mut(&mut self.right_sides) {
            return None;
        }

        // The first and the last node move with the ends themselves.
        let with_start = self.right_sides.insert_rows(0, n, 0.0);
        let mut corrections = with_start.insert_rows(n * DEGREE, n, 0.0);
        for k in 0..n {
            corrections[(k, 1 + k)] = 1.0;
            corrections[(n * DEGREE + k, 1 + n + k)] = 1.0;
        }

        let tangents = element.tangents();
        let velocity_at = |end: usize| EndMap {
            matrix: DMatrix::from_fn(n, 1 + 2 * n, |k, column| {
                let term =
                    |node| RULE.derivative[(node, end)] * corrections[(node * n + k, column)];
                let uncorrected = if column == 0 { tangents[(k, end)] } else { 0.0 };
                ((0..NODES).map(term).sum::<f64>() + uncorrected) / element.span.width
            }),
        };
        Some(Condensed {
            start_velocity: velocity_at(0),
            end_velocity: velocity_at(DEGREE),
            corrections: EndMap {
                matrix: corrections,
            },
        })
    }
}

impl Linearised {
    /// Applies Newton's correction to element number `index`, given those at its ends. Returns its mean length.
    pub(super) fn correct(
        &self,
        index: usize,
        element: &mut Element,
        start: &[f64],
        end: &[f64],
    ) -> f64 {
        let corrections = self.condensed[index].corrections.at(start, end);
        for (base, shift) in element.base.iter_mut().zip(start) {
            *base += shift;
        }
        let shifts = corrections.iter().zip(start.iter().cycle());
        for (offset, (correction, shift)) in element.offsets.iter_mut().zip(shifts) {
            *offset += correction - shift;
        }

        let first = index * NODES;
        element.measure(&self.samples, first);
        let at_nodes = corrections.as_slice().chunks(self.samples.n).zip(first..);
        let lengths = at_nodes.map(|(correction, place)| self.samples.norm(place, correction));
        lengths.sum::<f64>() / NODES as f64
    }
}

/// The solution at each joint of a curve, its two ends included.
pub(super) struct Joints {
    /// The first column of each is Newton's correction. The others are its derivatives in the curve's far end.
    solutions: Vec<DMatrix<f64>>,
}

impl Joints {
    /// Holds the start, moves the far end by `last`, and makes the velocity continuous, by block elimination.
    pub(super) fn solve(condensed: &[Condensed], last: &DVector<f64>) -> Option<Self> {
        let n = last.len();

        // Forwards: the correction at each joint, as a matrix that acts on (1, the correction at the next).
        let mut links = vec![DMatrix::zeros(n, 1 + n)];
        for pair in condensed.windows(2) {
            let arriving = &pair[0].end_velocity;
            let leaving = &pair[1].start_velocity;
            let through_previous = arriving.by_start() * &links[links.len() - 1];

            let diagonal = arriving.by_end() + through_previous.columns(1, n) - leaving.by_start();
            let jump = leaving.constant() - arriving.constant() - through_previous.column(0);
            let mut link = leaving.by_end().insert_column(0, 0.0);
            link.set_column(0, &jump);
            if !diagonal.lu().solve_mut(&mut link) {
                return None;
            }
            links.push(link);
        }

        // Backwards, from the far end.
        let mut solutions = vec![DMatrix::identity(n, n).insert_column(0, 0.0)];
        solutions[0].set_column(0, last);
        for link in links.iter().rev() {
            let mut solution = link.columns(1, n) * &solutions[solutions.len() - 1];
            solution.column_mut(0).axpy(1.0, &link.column(0), 1.0);
            solutions.push(solution);
        }
        solutions.reverse();
        Some(Self { solutions })
    }

    pub(super) fn correction(&self, joint: usize) -> &[f64] {
        let solution = &self.solutions[joint];
        &solution.as_slice()[..solution.nrows()]
    }

    /// The values at a joint of the Jacobi fields that vanish at the start and are the axes' unit vectors at the end.
    fn jacobi_fields(&self, joint: usize) -> DMatrixView<'_, f64> {
        let solution = &self.solutions[joint];
        solution.columns(1, solution.nrows())
    }

    /// Whether the determinant of those fields, which is 1 at the end, is negative at some node. A shorter path then
    /// lies nearby. A conjugate point of even multiplicity does not change the sign, and is not seen.
    pub(super) fn has_conjugate_point(&self, condensed: &[Condensed]) -> bool {
        condensed.iter().enumerate().any(|(index, element)| {
            let n = element.corrections.dimension();
            let fields = element.corrections.by_start() * self.jacobi_fields(index)
                + element.corrections.by_end() * self.jacobi_fields(index + 1);
            (1..NODES).any(|node| fields.rows(n * node, n).determinant() < 0.0)
        })
    }
}

impl Space<'_> {
    /// The equations about `elements`, with a pull of strength `damping` towards them as they stand.
    pub(super) fn linearise(&self, elements: &[Element], damping: f64) -> Result<Linearised> {
        let n = self.chart.dimension();
        let places: Vec<f64> = elements.iter().flat_map(Element::nodes).collect();
        let mut tangents = Vec::with_capacity(places.len());
        for element in elements {
            tangents.extend_from_slice(element.tangents().as_slice());
        }

        let before = self.work.spent();
        let samples = self.sample(&places, &[&tangents])?;
        let sampling = self.work.spent() - before;

        // The differences sample again along each axis, at no less than half the cost.
        let solving = solving_steps(n) * elements.len() as u64;
        self.work.afford(sampling * n as u64 / 2 + solving)?;
        self.work.charge(solving)?;

        let gradients = self.christoffel_gradients(&places, &tangents, &samples)?;
        let gradients = gradients.chunks(INNER_NODES * n * n);
        let mut condensed = Vec::with_capacity(elements.len());
        for (index, (element, gradients)) in elements.iter().zip(gradients).enumerate() {
            let system =
                InnerSystem::assemble(element, &samples, index * NODES, gradients, damping);
            condensed.push(system.condense(element).ok_or_else(unconverged)?);
        }
        Ok(Linearised { condensed, samples })
    }

    /// ∂_j Γ^k(v, v) for each inner node, j and k, by forward differences. The arguments are for all the nodes.
    fn christoffel_gradients(
        &self,
        places: &[f64],
        tangents: &[f64],
        samples: &Samples,
    ) -> Result<Vec<f64>> {
        let n = samples.n;
        let is_inner = |node: &usize| (1..DEGREE).contains(&(node % NODES));
        let nodes: Vec<usize> = (0..places.len() / n).filter(is_inner).collect();
        let at_inner_nodes = |vectors: &[f64]| -> Vec<f64> {
            let inner = nodes.iter().flat_map(|node| &vectors[node * n..][..n]);
            inner.copied().collect()
        };
        let places = at_inner_nodes(places);
        let tangents = at_inner_nodes(tangents);

        let mut gradients = vec![0.0; places.len() * n];
        for axis in 0..n {
            let mut moved = places.clone();
            for (index, (node, tangent)) in nodes.iter().zip(tangents.chunks(n)).enumerate() {
                let speed = samples.norm(*node, tangent);
                let scale_factor = samples.scale_factor(*node, axis);
                let u = &mut moved[index * n + axis];
                *u += self.difference_step(axis, *u, speed, scale_factor);
            }

            let after = self.sample_cheaply(&moved, &tangents)?;
            for (index, (node, tangent)) in nodes.iter().zip(tangents.chunks(n)).enumerate() {
                let step = moved[index * n + axis] - places[index * n + axis];
                for k in 0..n {
                    let change = after.christoffel(index, tangent, k)
                        - samples.christoffel(*node, tangent, k);
                    gradients[(index * n + axis) * n + k] = change / step;
                }
            }
        }
        Ok(gradients)
    }

    /// A step from the coordinate `u` that is short beside its element, and long beside rounding. `speed` is in the
    /// element's own time, and so is about its length. `scale_factor` is √g_ii for the axis.
    fn difference_step(&self, axis: usize, u: f64, speed: f64, scale_factor: f64) -> f64 {
        let mut rounding = f64::EPSILON * u.abs();
        if self.connection.rounds() {
            rounding += self.chart.resolution(axis, u);
        }

        let length = speed.clamp(DIFFERENCE_STEP, 1.0);
        (DIFFERENCE_STEP * length / scale_factor.max(length)).max(LEAST_ROUNDINGS * rounding)
    }

    /// Samples the rough connection, which is enough for a Jacobian, or the full one where that is refused.
    fn sample_cheaply(&self, places: &[f64], tangents: &[f64]) -> Result<Samples> {
        match self.roughened().sample(places, &[tangents]) {
            Err(_) if self.connection.is_costly() && self.quality == Quality::Full => {
                self.sample(places, &[tangents])
            }
            rough => rough,
        }
    }
}
