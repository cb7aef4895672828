//! The commands that fit, project and test.

use std::io::Write;

use divgeo::Model;
use serde_json::json;

use crate::answer::{Answer, by_name, columns, number, row, short};
use crate::arguments::{Exponents, Fit, Project};
use crate::model::{constant, read_data, read_file};
use crate::output::{Stop, deliver};

pub fn fit(arguments: &Fit) -> Result<Answer, Stop> {
    let model = arguments.model.load()?;
    if model.variables().is_empty() {
        return Err(divgeo::Error::new(
            divgeo::ErrorKind::DoesNotExist,
            "a fit needs a distribution, and this model has no density or probabilities",
        )
        .into());
    }
    let data = read_data(
        &arguments.data,
        &[
            model.covariates(),
            model.variables(),
            arguments.weights.iter().cloned().collect(),
        ]
        .concat(),
    )?;
    let fitter = arguments
        .weights
        .iter()
        .fold(model.fit(&data), |fitter, column| fitter.weights(column));
    let fitter = arguments
        .start
        .iter()
        .fold(fitter, |fitter, start| fitter.start_named(start));
    let fit = if arguments.firth {
        fitter.firth()
    } else {
        fitter
    }
    .run()?;
    let lists = [
        ("estimate", Some(&fit.estimate)),
        ("standard_error", Some(&fit.standard_error)),
        ("bias", fit.bias.as_ref()),
        ("corrected", fit.corrected.as_ref()),
    ];
    let shown = || {
        lists
            .iter()
            .filter(|list| !arguments.firth || list.0 != "bias")
            .filter_map(|(title, values)| Some((title, (*values)?)))
    };
    let header = std::iter::once(String::new())
        .chain(shown().map(|list| list.0.replace('_', " ")))
        .collect();
    let rows = fit
        .parameters
        .iter()
        .enumerate()
        .map(|(index, name)| row(name, shown().map(|list| list.1[index])));
    let method = if arguments.firth {
        "Firth's estimate"
    } else {
        "Maximum likelihood"
    };
    let mut text = format!(
        "{method}, from {} observations\n\n{}",
        short(fit.observations),
        columns(std::iter::once(header).chain(rows))
    );
    text += &format!(
        "\nCovariance\n{}",
        columns(
            fit.parameters
                .iter()
                .zip(&fit.covariance)
                .map(|(name, values)| row(name, values.iter().copied()))
        )
    );
    text += &format!("\nLog-likelihood {}\n", short(fit.log_likelihood));
    text += match (&fit.bias, &fit.corrected) {
        (None, _) => {
            "No bias was found at this estimate: an integral that it needs did not converge."
        }
        (_, None) if !arguments.firth => "The corrected estimate would lie outside the ranges.",
        _ => "",
    };
    let mut json = json!({ "parameters": fit.parameters, "covariance": fit.covariance, "log_likelihood": fit.log_likelihood, "observations": fit.observations });
    lists.into_iter().for_each(|(key, values)| {
        json[key] = json!(values.map(|values| by_name(&fit.parameters, values)))
    });
    Ok(Answer { text, json })
}

pub fn project(arguments: &Project) -> Result<Answer, Stop> {
    let model = arguments.model.load()?;
    let at = model.at_named(&arguments.at)?;
    if let Some(onto) = &arguments.onto {
        let onto = Model::try_from(read_file(onto)?)?;
        let (nearest, names) = (at.project_onto(&onto)?, onto.parameters());
        let rows = names
            .iter()
            .zip(&nearest.estimate)
            .map(|(name, value)| row(name, [*value]))
            .chain([row("Divergence", [nearest.divergence])]);
        return Ok(Answer {
            text: columns(rows),
            json: json!({ "estimate": by_name(&names, &nearest.estimate), "divergence": nearest.divergence }),
        });
    }
    let projection = at.project(&arguments.mean)?;
    let rows = arguments
        .mean
        .iter()
        .zip(&projection.multipliers)
        .map(|(mean, multiplier)| row(&format!("Multiplier of {mean}"), [*multiplier]));
    let multipliers: Vec<_> = projection.multipliers.iter().copied().map(number).collect();
    Ok(Answer {
        text: columns(rows.chain([row(
            "Divergence (Sanov's exponent)",
            [projection.divergence],
        )])),
        json: json!({ "multipliers": multipliers, "divergence": projection.divergence }),
    })
}

pub fn exponents(arguments: &Exponents) -> Result<Answer, Stop> {
    let (model, statistic, threshold) = (
        arguments.model.load()?,
        arguments.statistic.as_deref(),
        constant(&arguments.threshold)?,
    );
    let (from, to) = (
        model.at_named(&arguments.ends.from)?,
        model.at_named(&arguments.ends.to)?,
    );
    let found = from.exponents_at(&to, &arguments.threshold.parse()?, statistic)?;
    if let Some(path) = &arguments.plot {
        deliver(Some(path), |out| {
            Ok(out.write_all(model.plot().trade_off(&from, &to, statistic)?.as_bytes())?)
        })?;
    }
    let named = [
        ("chernoff", "Chernoff", found.chernoff),
        ("stein", "Stein", found.stein),
        ("threshold", "Threshold", threshold),
        ("false_alarm", "False alarm", found.false_alarm),
        ("miss", "Miss", found.miss),
    ];
    Ok(Answer {
        text: columns(named.map(|(_, title, value)| row(title, [value]))),
        json: named
            .into_iter()
            .map(|(key, _, value)| (key, number(value)))
            .collect(),
    })
}
