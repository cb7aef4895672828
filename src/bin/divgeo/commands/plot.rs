//! The command that draws.

use divgeo::{At, Data, Error, ErrorKind, Model};

use crate::arguments::{Picture, Plot};
use crate::input::configured;
use crate::lists::{all_entries, constant, entries};
use crate::output::Stop;

/// The e-connection, Levi-Civita's and the m-connection.
const DEFAULT_GEODESICS: &str = "1,0,-1";

pub fn plot(arguments: &Plot) -> Result<String, Stop> {
    let model = arguments.model.load()?;
    let data = arguments.design.read(&model)?;

    let default_kind = if arguments.from.is_some() {
        Picture::Geodesics
    } else {
        Picture::Ellipses
    };
    let kind = arguments.kind.unwrap_or(default_kind);
    // For geodesics the flag holds a list, with an α for each of them.
    let alpha = match &arguments.alpha {
        Some(alpha) if kind != Picture::Geodesics => alpha,
        _ => "0",
    };

    let plot = set_up(arguments, &model, alpha, data.as_ref())?;
    Ok(match kind {
        Picture::Ellipses => plot.ellipses()?,
        Picture::Curvature => plot.curvature()?,
        Picture::Jeffreys => plot.jeffreys()?,
        Picture::Geodesics => {
            let [from, to] = ends(arguments, &model, alpha, data.as_ref())?;
            let alphas = entries(arguments.alpha.as_deref().unwrap_or(DEFAULT_GEODESICS));
            plot.geodesics(&from, &to, &alphas)?
        }
        Picture::Densities => {
            let [from, to] = ends(arguments, &model, alpha, data.as_ref())?;
            plot.densities(&from, &to)?
        }
    })
}

fn set_up(
    arguments: &Plot,
    model: &Model,
    alpha: &str,
    data: Option<&Data>,
) -> Result<divgeo::Plot, Error> {
    let mut plot = model.plot();
    if !arguments.axes.is_empty() {
        plot = plot.axes(&arguments.axes)?;
    }
    for range in all_entries(&arguments.range) {
        plot = with_range(plot, &range)?;
    }

    plot = plot.alpha(alpha)?;
    if let Some(data) = data {
        plot = plot.data(data)?;
    }
    if let Some(point) = &arguments.at {
        plot = plot.at(&model.at_named(point)?);
    }
    Ok(plot)
}

fn with_range(plot: divgeo::Plot, range: &str) -> Result<divgeo::Plot, Error> {
    let malformed = || {
        Error::new(
            ErrorKind::Input,
            format!("`{range}` is not a range, such as sigma=0.5..3"),
        )
    };
    let (name, ends) = range.split_once('=').ok_or_else(malformed)?;
    let (low, high) = ends.split_once("..").ok_or_else(malformed)?;
    plot.range(name.trim(), constant(low)?, constant(high)?)
}

fn ends(
    arguments: &Plot,
    model: &Model,
    alpha: &str,
    data: Option<&Data>,
) -> Result<[At; 2], Stop> {
    let Some((from, to)) = arguments.from.as_ref().zip(arguments.to.as_ref()) else {
        return Err(Stop::Usage("this plot needs --from and --to".into()));
    };
    Ok([
        configured(model.at_named(from)?, alpha, data)?,
        model.at_named(to)?,
    ])
}
