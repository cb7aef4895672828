//! What docs/paths.md describes: geodesics, transport, structure, priors and pictures.

mod analysis;
#[path = "../common/mod.rs"]
mod common;
mod geodesics;
mod plots;
mod stopping;

use divgeo::Model;

fn model(name: &str) -> Model {
    Model::from_catalogue(name).unwrap()
}
