//! A model seen through one chart. It samples the metric and the connection at many places at once.

use nalgebra::{DMatrix, DVector, DVectorView};

use super::axis::Derivatives;
use super::bounds::Bounds;
use super::chart::Chart;
use super::element::Element;
use super::pole::Pole;
use super::samples::Samples;
use super::work::Work;
use crate::error::Result;
use crate::numeric::chebyshev::NODES;

/// The most Christoffel symbols that are held at once. There are about n³/2 at each place.
const MAX_SYMBOLS: usize = 1 << 21;
/// How many of them are contracted for one step of counted work.
const SYMBOLS_PER_STEP: usize = 2;
/// The steps for the change of chart, at one place along one axis.
const CHART_STEPS: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Quality {
    Full,
    /// Enough to guide a search.
    Rough,
}

/// The source of a model's metric and Christoffel symbols.
pub(super) trait Connection {
    /// Fills a column for each distinct entry of the metric, and then of the Christoffel symbols, in the model's own
    /// coordinates. `stretched` has the stretched coordinates of one place after another.
    fn fill(
        &self,
        chart: &Chart,
        quality: Quality,
        stretched: &[f64],
        columns: &mut [f64],
    ) -> Result<()>;

    /// Whether each point is worked out by itself, so that rough values are much cheaper.
    fn is_costly(&self) -> bool;

    /// Whether places away from the ends of their ranges are rounded to doubles of the parameters.
    fn rounds(&self) -> bool;
}

/// All that a solver needs. Each solver is a method of it, in a file of its own.
#[derive(Clone, Copy)]
pub(super) struct Space<'a> {
    pub chart: &'a Chart,
    pub connection: &'a dyn Connection,
    pub quality: Quality,
    pub bounds: &'a Bounds<'a>,
    pub work: &'a Work,
}

impl<'a> Space<'a> {
    /// The same, with a connection that is only good enough to guide a search.
    pub(super) fn roughened(&self) -> Self {
        Self {
            quality: Quality::Rough,
            ..*self
        }
    }

    /// The same model in another chart.
    pub(super) fn on<'c>(&self, chart: &'c Chart) -> Space<'c>
    where
        'a: 'c,
    {
        Space { chart, ..*self }
    }

    /// The place at which the path starts.
    pub(super) fn origin(&self) -> DVector<f64> {
        DVector::zeros(self.chart.dimension())
    }

    /// Gives each element its speeds, scale factors and truncation error.
    pub(super) fn measure(&self, elements: &mut [Element]) -> Result<()> {
        let places: Vec<f64> = elements.iter().flat_map(Element::nodes).collect();
        let samples = self.sample(&places, &[])?;
        for (index, element) in elements.iter_mut().enumerate() {
            element.measure(&samples, index * NODES);
        }
        Ok(())
    }

    /// `places` has one place after another, and each of `directions` has a vector for each place.
    pub(super) fn sample(&self, places: &[f64], directions: &[&[f64]]) -> Result<Samples> {
        let n = self.chart.dimension();
        let matrices = 1 + directions.len();
        let places_per_batch = (MAX_SYMBOLS / n.saturating_pow(3).div_ceil(2)).max(1);
        let batch_length = n * places_per_batch;

        let mut values = vec![0.0; places.len() * n * matrices];
        let outputs = values.chunks_mut(batch_length * n * matrices);
        for (index, (places, output)) in places.chunks(batch_length).zip(outputs).enumerate() {
            let directions = slices(directions, index * batch_length, places.len());
            self.sample_batch(places, &directions, output)?;
        }
        Ok(Samples::new(n, matrices, values))
    }

    /// Fills `output` in the layout of [`Samples`].
    fn sample_batch(
        &self,
        places: &[f64],
        directions: &[&[f64]],
        output: &mut [f64],
    ) -> Result<()> {
        let n = self.chart.dimension();
        let count = places.len() / n;
        let metric_length = n * (n + 1) / 2 * count;

        let stretched = self.chart.stretched(places);
        let mut columns = vec![0.0; metric_length * (n + 1)];
        let steps = columns.len() / SYMBOLS_PER_STEP + CHART_STEPS * places.len();
        self.work.charge(steps as u64)?;
        self.connection
            .fill(self.chart, self.quality, &stretched, &mut columns)?;

        let (metrics, symbols) = columns.split_at(metric_length);
        let coordinates = stretched.iter().zip(self.chart.axes.iter().cycle());
        let batch = Batch {
            n,
            count,
            metrics,
            symbols,
            derivatives: coordinates.map(|(u, axis)| axis.derivatives(*u)).collect(),
        };
        batch.write_metrics(output);
        for (index, direction) in directions.iter().enumerate() {
            let direction = self.stretched_directions(places, direction);
            batch.write_connection_forms(&direction, 1 + index, output);
        }

        if let Some(pole) = &self.chart.pole {
            let per_place = output.len() / count;
            let outputs = output.chunks_mut(per_place);
            for (index, (matrices, place)) in outputs.zip(places.chunks(n)).enumerate() {
                into_plane(pole, place, &slices(directions, index * n, n), matrices);
            }
        }
        Ok(())
    }

    /// A vector at each place, in stretched coordinates.
    fn stretched_directions(&self, places: &[f64], directions: &[f64]) -> Vec<f64> {
        let Some(pole) = &self.chart.pole else {
            return directions.to_vec();
        };

        let n = self.chart.dimension();
        let mut stretched = Vec::with_capacity(directions.len());
        for (place, direction) in places.chunks(n).zip(directions.chunks(n)) {
            stretched.extend(&(pole.jacobian(place) * DVectorView::from_slice(direction, n)));
        }
        stretched
    }
}

/// The same part of each of `lists`.
fn slices<'l>(lists: &[&'l [f64]], start: usize, length: usize) -> Vec<&'l [f64]> {
    lists.iter().map(|list| &list[start..][..length]).collect()
}

/// The indices of the distinct entries of a symmetric matrix, in the order of a kernel's columns.
fn pairs(n: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..n).flat_map(move |i| (i..n).map(move |j| (i, j)))
}

/// The tensors at `count` places in the model's own coordinates, with what takes them into the stretched ones.
struct Batch<'a> {
    n: usize,
    count: usize,
    /// A column for each of [`pairs`].
    metrics: &'a [f64],
    /// A column for each of [`pairs`] and each upper index.
    symbols: &'a [f64],
    /// Those of each axis, for one place after another.
    derivatives: Vec<Derivatives>,
}

impl Batch<'_> {
    /// Writes the first matrix of each place: the metric in stretched coordinates, g_ij θ′_i θ′_j.
    fn write_metrics(&self, output: &mut [f64]) {
        let Self { n, count, .. } = *self;
        let outputs = output.chunks_mut(output.len() / count);
        for (place, (metric, axes)) in outputs.zip(self.derivatives.chunks(n)).enumerate() {
            for (pair, (i, j)) in pairs(n).enumerate() {
                let entry = self.metrics[pair * count + place] * axes[i].first * axes[j].first;
                metric[i * n + j] = entry;
                metric[j * n + i] = entry;
            }
        }
    }

    /// Writes Γ_ij^k v^i as matrix number `matrix` of each place. `direction` has v for one place after another.
    /// In stretched coordinates the symbol is Γ_ij^k θ′_i θ′_j/θ′_k, plus θ″/θ′ where i = j = k.
    fn write_connection_forms(&self, direction: &[f64], matrix: usize, output: &mut [f64]) {
        let Self { n, count, .. } = *self;
        let mut velocities = Vec::with_capacity(n * count);
        for axis in 0..n {
            let indices = (0..count).map(|place| place * n + axis);
            velocities.extend(indices.map(|at| direction[at] * self.derivatives[at].first));
        }
        let forms = self.contract(&velocities);

        let outputs = output.chunks_mut(output.len() / count);
        for (place, (matrices, axes)) in outputs.zip(self.derivatives.chunks(n)).enumerate() {
            let form = &mut matrices[matrix * n * n..];
            for j in 0..n {
                for k in 0..n {
                    let entry = forms[(j * n + k) * count + place];
                    form[j * n + k] = entry * (axes[j].first / axes[k].first);
                }
                form[j * n + j] += axes[j].second_over_first * direction[place * n + j];
            }
        }
    }

    /// Γ_ij^k v^i as a column for each j and k, from a column for each component of v.
    fn contract(&self, velocities: &[f64]) -> Vec<f64> {
        let Self { n, count, .. } = *self;
        let mut forms = vec![0.0; n * n * count];
        let mut add_term = |symbol: &[f64], i: usize, j: usize, k: usize| {
            let terms = symbol.iter().zip(&velocities[i * count..]);
            for (sum, (symbol, velocity)) in forms[(j * n + k) * count..].iter_mut().zip(terms) {
                *sum += symbol * velocity;
            }
        };

        for ((i, j), block) in pairs(n).zip(self.symbols.chunks(n * count)) {
            for (k, symbol) in block.chunks(count).enumerate() {
                // In many dimensions most symbols vanish.
                if symbol.iter().all(|value| *value == 0.0) {
                    continue;
                }
                add_term(symbol, i, j, k);
                if i != j {
                    add_term(symbol, j, i, k);
                }
            }
        }
        forms
    }
}

/// Takes one place's matrices from stretched coordinates into a pole's plane. With the Jacobian J, the metric g
/// becomes JᵀgJ, and a connection form ω becomes J⁻¹ωJ plus the term from the change of coordinates itself.
fn into_plane(pole: &Pole, place: &[f64], directions: &[&[f64]], matrices: &mut [f64]) {
    let n = place.len();
    let jacobian = pole.jacobian(place);
    let times_jacobian = |entries: &[f64]| DMatrix::from_column_slice(n, n, entries) * &jacobian;

    let (metric, forms) = matrices.split_at_mut(n * n);
    metric.copy_from_slice(jacobian.tr_mul(&times_jacobian(metric)).as_slice());

    for (form, direction) in forms.chunks_mut(n * n).zip(directions) {
        let in_plane = pole.inverse_jacobian(place) * times_jacobian(form)
            + pole.connection_form(place, direction);
        form.copy_from_slice(in_plane.as_slice());
    }
}
