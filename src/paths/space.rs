//! The metric and the connection at many places of a chart.

use nalgebra::{DMatrix, DMatrixView, DVector, DVectorView};

use super::bounds::Bounds;
use super::chart::{Chart, Slope};
use super::pole::Pole;
use super::work::Work;
use crate::error::Result;

/// The most Christoffel symbols that are held at once. There are about n³/2 at each place.
const MAX_SYMBOLS: usize = 1 << 21;
/// How many of them are contracted for one step of counted work.
const SYMBOLS_PER_STEP: usize = 2;
/// The steps for the change of chart, at one place along one axis.
const CHART_STEPS: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Quality {
    Full,
    /// Enough to guide a search.
    Rough,
}

pub(crate) trait Connection {
    /// Fills the columns of the metric and then the Christoffel symbols, in the model's own coordinates.
    /// `stretched` has the stretched coordinates of one place after another.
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

#[derive(Clone, Copy)]
pub(crate) struct Space<'a> {
    pub chart: &'a Chart,
    pub connection: &'a dyn Connection,
    pub quality: Quality,
    pub bounds: &'a Bounds<'a>,
    pub work: &'a Work,
}

/// For each of many places, the metric, and the connection contracted with a few directions.
pub(super) struct Samples {
    pub n: usize,
    /// The n × n matrices at one place.
    matrices: usize,
    values: Vec<f64>,
}

impl Samples {
    fn matrix(&self, place: usize, index: usize) -> DMatrixView<'_, f64> {
        let size = self.n * self.n;
        DMatrixView::from_slice(
            &self.values[(place * self.matrices + index) * size..][..size],
            self.n,
            self.n,
        )
    }

    pub(super) fn metric(&self, place: usize) -> DMatrixView<'_, f64> {
        self.matrix(place, 0)
    }

    /// Γ_ij^k v^i in row k and column j, for direction number `direction`.
    pub(super) fn turn(&self, place: usize, direction: usize) -> DMatrixView<'_, f64> {
        self.matrix(place, 1 + direction)
    }

    /// Γ_ij^k v^i w^j, for the first direction.
    pub(super) fn bend(&self, place: usize, w: &[f64], k: usize) -> f64 {
        let turn = &self.values[(place * self.matrices + 1) * self.n * self.n + k..];
        turn.iter()
            .step_by(self.n)
            .zip(w)
            .map(|(entry, w)| entry * w)
            .sum()
    }

    pub(super) fn norm(&self, place: usize, vector: &[f64]) -> f64 {
        let rows = self.values[place * self.matrices * self.n * self.n..]
            .chunks(self.n)
            .zip(vector);
        let square: f64 = rows
            .map(|(row, a)| {
                a * row
                    .iter()
                    .zip(vector)
                    .map(|(entry, b)| entry * b)
                    .sum::<f64>()
            })
            .sum();
        square.abs().sqrt()
    }

    /// The length of a unit step along an axis.
    pub(super) fn unit(&self, place: usize, axis: usize) -> f64 {
        self.values[place * self.matrices * self.n * self.n + axis * (self.n + 1)].sqrt()
    }
}

/// The distinct entries of a symmetric matrix, in the order of a kernel's columns.
fn pairs(n: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..n).flat_map(move |i| (i..n).map(move |j| (i, j)))
}

/// Γ_ij^k v^i as a column for each j and k, from a column for each symbol and for each component of v.
fn contract(n: usize, symbols: &[f64], velocities: &[f64]) -> Vec<f64> {
    let count = velocities.len() / n;
    let mut turns = vec![0.0; n * n * count];
    for ((i, j), block) in pairs(n).zip(symbols.chunks(n * count)) {
        for (k, column) in block.chunks(count).enumerate() {
            // In many dimensions most symbols vanish.
            if column.iter().all(|symbol| *symbol == 0.0) {
                continue;
            }
            for (moved, kept) in [(i, j), (j, i)]
                .into_iter()
                .take(if i == j { 1 } else { 2 })
            {
                let terms = column.iter().zip(&velocities[moved * count..]);
                for (sum, (symbol, velocity)) in
                    turns[(kept * n + k) * count..].iter_mut().zip(terms)
                {
                    *sum += symbol * velocity;
                }
            }
        }
    }
    turns
}

/// Takes one place's matrices from stretched coordinates into a pole's plane.
fn into_plane(pole: &Pole, place: &[f64], directions: &[&[f64]], matrices: &mut [f64]) {
    let n = place.len();
    let jacobian = pole.jacobian(place);
    for (index, entries) in matrices.chunks_mut(n * n).enumerate() {
        let matrix = DMatrix::from_column_slice(n, n, entries) * &jacobian;
        let changed = match index {
            0 => jacobian.tr_mul(&matrix),
            _ => pole.inverse_jacobian(place) * matrix + pole.turn(place, directions[index - 1]),
        };
        entries.copy_from_slice(changed.as_slice());
    }
}

impl<'a> Space<'a> {
    pub(super) fn roughened(&self) -> Self {
        Self {
            quality: Quality::Rough,
            ..*self
        }
    }

    /// The same model in another chart.
    pub(crate) fn on<'c>(&self, chart: &'c Chart) -> Space<'c>
    where
        'a: 'c,
    {
        Space {
            chart,
            connection: self.connection,
            quality: self.quality,
            bounds: self.bounds,
            work: self.work,
        }
    }

    pub(super) fn origin(&self) -> DVector<f64> {
        DVector::zeros(self.chart.dimension())
    }

    /// `places` has one place after another, and each of `directions` has a vector for each place.
    pub(super) fn sample(&self, places: &[f64], directions: &[&[f64]]) -> Result<Samples> {
        let n = self.chart.dimension();
        let matrices = 1 + directions.len();
        let batch = n * (MAX_SYMBOLS / (n * n * n).div_ceil(2)).max(1);

        let mut values = vec![0.0; places.len() * n * matrices];
        for (index, (places, values)) in places
            .chunks(batch)
            .zip(values.chunks_mut(batch * n * matrices))
            .enumerate()
        {
            let directions: Vec<&[f64]> = directions
                .iter()
                .map(|all| &all[index * batch..][..places.len()])
                .collect();
            self.sample_batch(places, &directions, values)?;
        }
        Ok(Samples {
            n,
            matrices,
            values,
        })
    }

    fn sample_batch(
        &self,
        places: &[f64],
        directions: &[&[f64]],
        values: &mut [f64],
    ) -> Result<()> {
        let n = self.chart.dimension();
        let count = places.len() / n;
        let size = values.len() / count;

        let stretched = self.chart.stretched(places);
        let mut columns = vec![0.0; n * (n + 1) / 2 * (n + 1) * count];
        self.work
            .charge((columns.len() / SYMBOLS_PER_STEP + CHART_STEPS * places.len()) as u64)?;
        self.connection
            .fill(self.chart, self.quality, &stretched, &mut columns)?;
        let (metrics, symbols) = columns.split_at(n * (n + 1) / 2 * count);
        let slopes: Vec<Slope> = stretched
            .iter()
            .zip(self.chart.axes.iter().cycle())
            .map(|(u, axis)| axis.slope(*u))
            .collect();

        for (place, (own, slopes)) in values.chunks_mut(size).zip(slopes.chunks(n)).enumerate() {
            for (pair, (i, j)) in pairs(n).enumerate() {
                own[i * n + j] = metrics[pair * count + place] * slopes[i].rate * slopes[j].rate;
                own[j * n + i] = own[i * n + j];
            }
        }

        for (index, direction) in directions.iter().enumerate() {
            let direction = self.stretched_directions(places, direction);
            let component = |axis: usize, place: usize| {
                direction[place * n + axis] * slopes[place * n + axis].rate
            };
            let velocities: Vec<f64> = (0..n * count)
                .map(|flat| component(flat / count, flat % count))
                .collect();
            let turns = contract(n, symbols, &velocities);

            for (place, (own, slopes)) in values.chunks_mut(size).zip(slopes.chunks(n)).enumerate()
            {
                let turn = &mut own[(1 + index) * n * n..];
                for j in 0..n {
                    for k in 0..n {
                        turn[j * n + k] =
                            turns[(j * n + k) * count + place] * (slopes[j].rate / slopes[k].rate);
                    }
                    turn[j * n + j] += slopes[j].bend * direction[place * n + j];
                }
            }
        }

        if let Some(pole) = &self.chart.pole {
            for (index, (own, place)) in values.chunks_mut(size).zip(places.chunks(n)).enumerate() {
                let directions: Vec<&[f64]> = directions
                    .iter()
                    .map(|all| &all[index * n..][..n])
                    .collect();
                into_plane(pole, place, &directions, own);
            }
        }
        Ok(())
    }

    fn stretched_directions(&self, places: &[f64], directions: &[f64]) -> Vec<f64> {
        let Some(pole) = &self.chart.pole else {
            return directions.to_vec();
        };
        let n = self.chart.dimension();
        let stretched = |(place, direction): (&[f64], &[f64])| {
            Vec::from((pole.jacobian(place) * DVectorView::from_slice(direction, n)).data)
        };
        places
            .chunks(n)
            .zip(directions.chunks(n))
            .flat_map(stretched)
            .collect()
    }
}
