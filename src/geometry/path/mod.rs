//! Geodesics and parallel transport, by Chebyshev collocation.
//!
//! A [`Curve`] is a chain of polynomial [`Element`]s, in coordinates that stretch each range to the whole line. The
//! connection is evaluated at all their nodes at once, which suits a compiled kernel. [`solve`] finds geodesics by
//! Newton's method, from a straight line or from a polygon that [`shorten`] has pulled taut. [`transport`] carries
//! vectors, and [`landmarks`] keeps both from stepping over a narrow feature.

mod element;
mod landmarks;
mod shorten;
mod solve;
mod transport;

use nalgebra::{DMatrix, DVector};

pub(crate) use element::Element;
pub(crate) use landmarks::Landmarks;

use crate::definition::Stretch;
use crate::error::Result;
use crate::numeric::chebyshev::{DEGREE, RULE};

/// Fills the columns of the metric and then the Christoffel symbols, from a column for each parameter.
pub(crate) type Connection<'a> = dyn Fn(&[f64], &mut [f64]) -> Result<()> + 'a;

/// Stretched coordinates, measured from an origin so that short paths keep their digits.
#[derive(Clone, Debug)]
pub(crate) struct Chart {
    stretches: Vec<Stretch>,
    origin: Vec<f64>,
}

impl Chart {
    pub(crate) fn new(stretches: Vec<Stretch>, origin: &[f64]) -> Self {
        Self {
            origin: stretches.iter().zip(origin).map(|(stretch, value)| stretch.inverse(*value)).collect(),
            stretches,
        }
    }

    pub(crate) fn place(&self, point: &[f64]) -> DVector<f64> {
        DVector::from_fn(self.origin.len(), |k, _| self.stretches[k].inverse(point[k]) - self.origin[k])
    }

    fn jet(&self, axis: usize, u: f64) -> [f64; 3] {
        self.stretches[axis].jet(self.origin[axis] + u)
    }

    pub(crate) fn point(&self, u: &DVector<f64>) -> Vec<f64> {
        (0..u.len()).map(|k| self.jet(k, u[k])[0]).collect()
    }

    /// The largest part of `change` along a stretched axis. Those have a natural unit, whatever the metric.
    fn stride(&self, change: &DVector<f64>) -> f64 {
        let stretched = self.stretches.iter().zip(change).filter(|pair| !pair.0.is_none());
        stretched.fold(0.0, |largest, (_, part)| part.abs().max(largest))
    }

    /// How fast each parameter moves with its stretched coordinate.
    pub(crate) fn slopes(&self, u: &DVector<f64>) -> DVector<f64> {
        DVector::from_fn(u.len(), |k, _| self.jet(k, u[k])[1])
    }
}

pub(crate) struct Space<'a> {
    pub chart: Chart,
    pub connection: &'a Connection<'a>,
    /// The same to fewer digits, where that is much cheaper.
    pub rough: Option<&'a Connection<'a>>,
    pub landmarks: &'a Landmarks,
}

/// The metric and the Christoffel symbols at many places, in stretched coordinates.
struct Samples {
    n: usize,
    values: Vec<f64>,
}

impl Samples {
    fn at(&self, place: usize) -> &[f64] {
        let size = self.n * self.n * (self.n + 1);
        &self.values[place * size..][..size]
    }

    fn norm(&self, place: usize, vector: &[f64]) -> f64 {
        let rows = self.at(place).chunks(self.n).zip(vector);
        rows.map(|(row, a)| a * row.iter().zip(vector).map(|(entry, b)| entry * b).sum::<f64>())
            .sum::<f64>()
            .abs()
            .sqrt()
    }

    fn metric(&self, place: usize) -> DMatrix<f64> {
        DMatrix::from_column_slice(self.n, self.n, &self.at(place)[..self.n * self.n])
    }

    fn unit(&self, place: usize, axis: usize) -> f64 {
        self.at(place)[axis * (self.n + 1)].sqrt()
    }

    /// Γ_ij^k v^i.
    fn turn(&self, place: usize, v: &[f64], j: usize, k: usize) -> f64 {
        self.at(place)[self.n * (self.n + j) + k..]
            .iter()
            .step_by(self.n * self.n)
            .zip(v)
            .map(|(entry, v)| entry * v)
            .sum()
    }

    /// Γ_ij^k v^i v^j.
    fn bend(&self, place: usize, v: &[f64], k: usize) -> f64 {
        (0..self.n).map(|j| self.turn(place, v, j, k) * v[j]).sum()
    }
}

impl Space<'_> {
    fn roughened(&self) -> Option<Self> {
        Some(Self { chart: self.chart.clone(), connection: self.rough?, rough: None, ..*self })
    }

    /// `places` has one place after another.
    fn sample(&self, places: &[f64]) -> Result<Samples> {
        let n = self.chart.origin.len();
        let (count, pairs) = (places.len() / n, n * (n + 1) / 2);
        let jets: Vec<[f64; 3]> =
            (0..n).flat_map(|axis| places.chunks(n).map(move |u| self.chart.jet(axis, u[axis]))).collect();
        let mut columns = vec![0.0; pairs * (n + 1) * count];
        (self.connection)(&jets.iter().map(|jet| jet[0]).collect::<Vec<_>>(), &mut columns)?;
        let mut values = vec![0.0; n * n * (n + 1) * count];
        for (place, own) in values.chunks_mut(n * n * (n + 1)).enumerate() {
            let (jet, column) =
                (|axis: usize| jets[axis * count + place], |index: usize| columns[index * count + place]);
            for (pair, (i, j)) in (0..n).flat_map(|i| (i..n).map(move |j| (i, j))).enumerate() {
                let scale = jet(i)[1] * jet(j)[1];
                (own[i * n + j], own[j * n + i]) = (column(pair) * scale, column(pair) * scale);
                for k in 0..n {
                    let symbol = (column(pairs + pair * n + k) * scale
                        + if i == k && j == k { jet(k)[2] } else { 0.0 })
                        / jet(k)[1];
                    (own[n * (n + i * n + j) + k], own[n * (n + j * n + i) + k]) = (symbol, symbol);
                }
            }
        }
        Ok(Samples { n, values })
    }
}

/// A path over 0 ≤ t ≤ 1.
#[derive(Clone, Debug)]
pub(crate) struct Curve(pub Vec<Element>);

impl Curve {
    fn element(&self, t: f64) -> (&Element, f64) {
        let element = &self.0[self.0.partition_point(|element| element.start <= t).max(1) - 1];
        (element, ((t - element.start) / element.width).clamp(0.0, 1.0))
    }

    pub(crate) fn place(&self, t: f64) -> DVector<f64> {
        let (element, local) = self.element(t);
        RULE.interpolate(&element.nodes, local)
    }

    pub(crate) fn velocity(&self, t: f64) -> DVector<f64> {
        let (element, local) = self.element(t);
        RULE.interpolate(&element.velocities(), local)
    }

    pub(crate) fn length(&self) -> f64 {
        self.0.iter().map(|element| element.lengths()[DEGREE]).sum()
    }

    /// The t at which a `share` of the length has been covered.
    pub(crate) fn time_at(&self, share: f64) -> f64 {
        let mut left = share * self.length();
        for element in &self.0 {
            let lengths: DMatrix<f64> = element.lengths();
            if left < lengths[DEGREE] {
                let local = (1..50).fold(0.0, |local, k| {
                    Some(local + 0.5f64.powi(k))
                        .filter(|further| RULE.interpolate(&lengths, *further)[0] <= left)
                        .unwrap_or(local)
                });
                return element.start + element.width * local;
            }
            left -= lengths[DEGREE];
        }
        if self.length() == 0.0 { share } else { 1.0 }
    }
}
