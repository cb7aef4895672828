//! Distances, points along a geodesic, and vectors that have been carried along a path.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::document::{Block, Grid, Span, listed, row_of_numbers, words};
use super::write::{Report, renders};
use crate::definition::stored::Version;
use crate::expr::Expr;

renders!(Distance, Trajectory, TangentVector);

const UNPROVED: &str = "(this geodesic is not proved to be the shortest path)";

/// The length of a geodesic, from [`Geodesic::distance`](crate::Geodesic::distance).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Distance {
    pub(crate) format: Version,
    /// The length.
    pub distance: f64,
    /// Whether no path is shorter, by proof. If not, the length is only an upper bound on the distance.
    pub known_shortest: bool,
}

impl Report for Distance {
    fn blocks(&self) -> Vec<Block> {
        let mut blocks = vec![Block::Line(vec![Span::number(self.distance)])];
        if !self.known_shortest {
            blocks.push(Block::Line(words(UNPROVED)));
        }
        blocks
    }

    fn json(&self) -> impl Serialize {
        json!({ "distance": self.distance, "known_shortest": self.known_shortest })
    }
}

/// What is the same from each point of a [`Trajectory`] to the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Spacing {
    /// The step in the affine parameter.
    #[default]
    Affine,
    /// The length in the metric.
    Length,
}

/// Points along a geodesic, from [`Geodesic::trajectory`](crate::Geodesic::trajectory).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Trajectory {
    pub(crate) format: Version,
    /// The names of the coordinates.
    pub parameters: Vec<String>,
    /// The α of the connection.
    pub alpha: Expr,
    /// How the points are spaced.
    pub spacing: Spacing,
    /// The points, with both ends.
    pub points: Vec<Vec<f64>>,
    /// The geodesic's length in the metric.
    pub length: f64,
    /// Its velocity at the start.
    pub velocity: Vec<f64>,
    /// Whether no path is shorter, by proof.
    pub known_shortest: bool,
}

impl Report for Trajectory {
    fn blocks(&self) -> Vec<Block> {
        let along = match self.spacing {
            Spacing::Affine => Span::math("t", "t"),
            Spacing::Length => Span::text("share"),
        };
        let titles =
            std::iter::once(along).chain(self.parameters.iter().map(|name| Span::name(name)));

        let steps = self.points.len().saturating_sub(1).max(1);
        let row = |(step, point): (usize, &Vec<f64>)| {
            row_of_numbers(
                Span::number(step as f64 / steps as f64),
                point.iter().copied(),
            )
        };
        let grid = Grid {
            header: Some(titles.map(|title| vec![title]).collect()),
            rows: self.points.iter().enumerate().map(row).collect(),
        };

        let mut summary = vec![Span::text("Length "), Span::number(self.length)];
        summary.extend(listed(
            ", from the velocity ",
            self.velocity.iter().map(|part| vec![Span::number(*part)]),
        ));

        let mut blocks = vec![Block::Grid(grid), Block::Gap, Block::Line(summary)];
        // Only Levi-Civita's geodesics are expected to be shortest.
        if self.alpha.is_zero() && !self.known_shortest {
            blocks.push(Block::Line(words(UNPROVED)));
        }
        blocks
    }

    fn json(&self) -> impl Serialize {
        json!({
            "parameters": self.parameters,
            "points": self.points,
            "length": self.length,
            "velocity": self.velocity,
            "known_shortest": self.known_shortest,
        })
    }

    #[cfg(feature = "csv")]
    fn records(&self) -> Option<Vec<Vec<String>>> {
        let record = |point: &Vec<f64>| point.iter().map(|value| format!("{value:?}")).collect();
        Some(
            std::iter::once(self.parameters.clone())
                .chain(self.points.iter().map(record))
                .collect(),
        )
    }
}

/// A vector with the names of its components, from [`Model::tangent_vector`](crate::Model::tangent_vector).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TangentVector {
    pub(crate) format: Version,
    /// The names of the coordinates.
    pub parameters: Vec<String>,
    /// The component along each.
    pub vector: Vec<f64>,
}

impl Report for TangentVector {
    fn blocks(&self) -> Vec<Block> {
        let components = self.parameters.iter().zip(&self.vector);
        let rows = components.map(|(name, value)| row_of_numbers(Span::name(name), [*value]));
        vec![Block::Grid(Grid::without_header(rows))]
    }

    fn json(&self) -> impl Serialize {
        json!({ "parameters": self.parameters, "vector": self.vector })
    }
}
