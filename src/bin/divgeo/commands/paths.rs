//! The commands that move about in a model.

use divgeo::{Spacing, TangentVector, Trajectory};

use crate::arguments::{Distance, Geodesic, Transport};
use crate::input::configured;
use crate::lists::constants;
use crate::output::Stop;

pub fn distance(
    Distance {
        ends,
        design,
        model,
    }: &Distance,
) -> Result<divgeo::Distance, Stop> {
    let model = model.load()?;
    let data = design.read(&model)?;

    let from = configured(model.at_named(&ends.from)?, "0", data.as_ref())?;
    let to = model.at_named(&ends.to)?;
    Ok(from.geodesic(&to)?.distance())
}

pub fn geodesic(arguments: &Geodesic) -> Result<Trajectory, Stop> {
    let route = &arguments.route;
    let model = arguments.model.load()?;
    let data = route.design.read(&model)?;

    let from = configured(
        model.at_named(&route.from)?,
        route.alpha.text(),
        data.as_ref(),
    )?;
    let geodesic = match &route.to {
        Some(to) => from.geodesic(&model.at_named(to)?)?,
        None => from.shoot(&constants(route.velocity.as_deref().unwrap_or_default())?)?,
    };

    let spacing = if arguments.by_length {
        Spacing::Length
    } else {
        Spacing::Affine
    };
    Ok(geodesic.trajectory(arguments.steps, spacing)?)
}

pub fn transport(arguments: &Transport) -> Result<TangentVector, Stop> {
    let model = arguments.model.load()?;
    let data = arguments.design.read(&model)?;
    let vector = constants(&arguments.vector)?;
    let alpha = arguments.alpha.text();

    let carried = match arguments.from.as_ref().zip(arguments.to.as_ref()) {
        Some((from, to)) => {
            let from = configured(model.at_named(from)?, alpha, data.as_ref())?;
            from.geodesic(&model.at_named(to)?)?.transport(&vector)?
        }
        None => {
            let curve = arguments.curve.as_deref().unwrap_or_default();
            let start = configured(model.at_start_of(curve)?, alpha, data.as_ref())?;
            start.transport_along_named(curve, &vector)?
        }
    };
    Ok(model.tangent_vector(&carried)?)
}
