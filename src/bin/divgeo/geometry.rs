//! The commands that move about in a model, describe it and draw it.

use divgeo::{Data, Error, ErrorKind, Expr, Format, Model};
use serde_json::json;

use crate::answer::{Answer, columns, row, short};
use crate::arguments::{Design, Ends, Picture, Plot, Route};
use crate::model::{at, constant, entries};
use crate::output::Stop;

const UNPROVED: &str = "this geodesic is not proved to be the shortest path";

fn verdict(holds: Option<bool>) -> &'static str {
    holds.map_or("unknown", |holds| if holds { "yes" } else { "no" })
}

pub fn structure(model: &Model) -> divgeo::Result<Answer> {
    let found = model.structure()?;
    let properties = [
        ("dually_flat", "Dually flat", &found.dually_flat),
        ("e_affine", "e-affine coordinates", &found.e_affine),
        ("m_affine", "m-affine coordinates", &found.m_affine),
        (
            "exponential_family",
            "Exponential family",
            &found.exponential_family,
        ),
        ("mixture_family", "Mixture family", &found.mixture_family),
        (
            "constant_curvature",
            "Constant curvature",
            &found.constant_curvature,
        ),
    ];
    let mut text = columns(properties.iter().map(|(_, title, property)| {
        vec![
            title.to_string(),
            verdict(property.holds).into(),
            property.reason.clone(),
        ]
    }));
    text.extend(
        found
            .curvature
            .iter()
            .map(|curvature| format!("\nSectional curvature (Levi-Civita): {curvature}\n")),
    );
    if let Some(own) = &found.coordinates {
        let numbered = |name: &'static str, list: &[Expr]| {
            list.iter()
                .zip(1..)
                .map(|(value, index)| format!("  {name}[{index}] = {value}\n"))
                .collect::<String>()
        };
        text += &format!(
            "\ne-affine coordinates\n{}m-affine coordinates\n{}",
            numbered("η", &own.natural),
            numbered("μ", &own.expectation)
        );
        text.extend(own.statistics.iter().map(|statistics| {
            format!(
                "Sufficient statistics, with μ = E[F]\n{}",
                numbered("F", statistics)
            )
        }));
        text += &format!(
            "Potentials, with ψ + φ = η·μ\n  ψ = {}\n  φ = {}\n",
            own.potential, own.dual_potential
        );
    }
    let mut json =
        json!({ "curvature": found.curvature, "coordinates": found.coordinates, "reasons": {} });
    for (key, _, property) in properties {
        (json[key], json["reasons"][key]) = (json!(property.holds), json!(property.reason));
    }
    Ok(Answer { text, json })
}

fn components(list: &str) -> divgeo::Result<Vec<f64>> {
    entries(list).iter().map(|entry| constant(entry)).collect()
}

pub fn distance(model: &Model, ends: &Ends, design: &Design) -> Result<Answer, Stop> {
    let geodesic = at(model, &ends.from, "0", design.read(model)?.as_ref())?
        .geodesic(&model.at_named(&ends.to)?)?;
    let is_shortest = geodesic.is_known_shortest();
    let note = if is_shortest {
        String::new()
    } else {
        format!("\n({UNPROVED})")
    };
    Ok(Answer {
        text: short(geodesic.length()) + &note,
        json: json!({ "distance": geodesic.length(), "known_shortest": is_shortest }),
    })
}

pub fn geodesic(
    model: &Model,
    route: &Route,
    steps: u32,
    by_length: bool,
    format: Format,
) -> Result<String, Stop> {
    let start = at(
        model,
        &route.from,
        route.alpha.text(),
        route.design.read(model)?.as_ref(),
    )?;
    let geodesic = match (&route.to, &route.velocity) {
        (Some(to), _) => start.geodesic(&model.at_named(to)?)?,
        (_, velocity) => start.shoot(&components(velocity.as_deref().unwrap_or_default())?)?,
    };
    let shares = || (0..=steps).map(|step| f64::from(step) / f64::from(steps));
    let points: Vec<Vec<f64>> = shares()
        .map(|share| {
            if by_length {
                geodesic.point_by_length(share)
            } else {
                geodesic.point(share)
            }
        })
        .collect();
    if format == Format::Csv {
        let lines = points.iter().map(|point| {
            point
                .iter()
                .map(|value| format!("{value:?}"))
                .collect::<Vec<_>>()
                .join(",")
                + "\n"
        });
        return Ok(model.parameters().join(",") + "\n" + &lines.collect::<String>());
    }
    let header = [
        vec![if by_length { "share" } else { "t" }.to_string()],
        model.parameters(),
    ]
    .concat();
    let (velocity, is_shortest) = (geodesic.velocity(0.0), geodesic.is_known_shortest());
    let mut text = columns(
        std::iter::once(header).chain(
            shares()
                .zip(&points)
                .map(|(share, point)| row(&short(share), point.iter().copied())),
        ),
    );
    text += &format!(
        "\nLength {}, from the velocity {}",
        short(geodesic.length()),
        velocity
            .iter()
            .map(|part| short(*part))
            .collect::<Vec<_>>()
            .join(", ")
    );
    text.extend((!is_shortest && route.alpha.text() == "0").then(|| format!("\n({UNPROVED})")));
    let json = json!({ "parameters": model.parameters(), "points": points, "length": geodesic.length(), "velocity": velocity, "known_shortest": is_shortest });
    Answer { text, json }.render(format)
}

pub fn transport(
    model: &Model,
    vector: &str,
    [from, to, curve]: [Option<&str>; 3],
    alpha: &str,
    data: Option<&Data>,
) -> divgeo::Result<Answer> {
    let vector = components(vector)?;
    let carried = match (from.zip(to), curve) {
        (Some((from, to)), _) => at(model, from, alpha, data)?
            .geodesic(&model.at_named(to)?)?
            .transport(&vector)?,
        (_, curve) => {
            let curve = curve.unwrap_or_default();
            let start = data
                .into_iter()
                .try_fold(model.at_start_of(curve)?.alpha(alpha)?, divgeo::At::data)?;
            start.transport_along_named(curve, &vector)?
        }
    };
    let text = columns(
        model
            .parameters()
            .iter()
            .zip(&carried)
            .map(|(name, value)| row(name, [*value])),
    );
    Ok(Answer {
        text,
        json: json!({ "parameters": model.parameters(), "vector": carried }),
    })
}

pub fn plot(arguments: &Plot) -> Result<String, Stop> {
    let model = arguments.model.load()?;
    let (data, mut plot) = (arguments.design.read(&model)?, model.plot());
    let kind = arguments.kind.unwrap_or(if arguments.from.is_some() {
        Picture::Geodesics
    } else {
        Picture::Ellipses
    });
    let alpha = arguments
        .alpha
        .as_deref()
        .filter(|_| kind != Picture::Geodesics)
        .unwrap_or("0");
    if !arguments.axes.is_empty() {
        plot = plot.axes(&arguments.axes)?;
    }
    for range in arguments.range.iter().flat_map(|list| entries(list)) {
        let ends = range
            .split_once('=')
            .and_then(|(name, ends)| Some((name, ends.split_once("..")?)));
        let (name, (low, high)) = ends.ok_or_else(|| {
            Error::new(
                ErrorKind::Input,
                format!("`{range}` is not a range, such as sigma=0.5..3"),
            )
        })?;
        plot = plot.range(name.trim(), constant(low)?, constant(high)?)?;
    }
    plot = plot.alpha(alpha)?;
    plot = data.iter().try_fold(plot, divgeo::Plot::data)?;
    if let Some(point) = &arguments.at {
        plot = plot.at(&model.at_named(point)?);
    }
    let ends = || match arguments.from.as_ref().zip(arguments.to.as_ref()) {
        Some((from, to)) => Ok((at(&model, from, alpha, data.as_ref())?, model.at_named(to)?)),
        None => Err(Stop::Usage("this plot needs --from and --to".into())),
    };
    Ok(match kind {
        Picture::Ellipses => plot.ellipses()?,
        Picture::Curvature => plot.curvature()?,
        Picture::Jeffreys => plot.jeffreys()?,
        Picture::Geodesics => ends().map(|(from, to)| {
            plot.geodesics(
                &from,
                &to,
                &entries(arguments.alpha.as_deref().unwrap_or("1,0,-1")),
            )
        })??,
        Picture::Densities => ends().map(|(from, to)| plot.densities(&from, &to))??,
    })
}
