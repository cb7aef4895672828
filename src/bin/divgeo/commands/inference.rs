//! The commands that fit, project and test.

use divgeo::{Error, ErrorKind, Format, Model};

use super::written;
use crate::arguments::{Exponents, Fit, Project};
use crate::input::{read_data, read_model_file};
use crate::output::{Stop, deliver};

pub fn fit(arguments: &Fit) -> Result<divgeo::Fit, Stop> {
    let model = arguments.model.load()?;
    // Without variables there are no columns to read, and the file would get the blame.
    if model.variables().is_empty() {
        let message = "a fit needs a distribution, and this model has no density or probabilities";
        return Err(Error::new(ErrorKind::DoesNotExist, message).into());
    }

    let mut columns = [model.covariates(), model.variables()].concat();
    columns.extend(arguments.weights.clone());
    let data = read_data(&arguments.data, &columns)?;

    let mut fitter = model.fit(&data);
    if let Some(column) = &arguments.weights {
        fitter = fitter.weights(column);
    }
    if let Some(start) = &arguments.start {
        fitter = fitter.start_named(start);
    }
    if arguments.firth {
        fitter = fitter.firth();
    }
    Ok(fitter.run()?)
}

pub fn project(arguments: &Project, format: Format) -> Result<String, Stop> {
    let at = arguments.model.load()?.at_named(&arguments.at)?;
    written(match &arguments.onto {
        Some(name) => {
            let onto = Model::try_from(read_model_file(name)?)?;
            at.project_onto(&onto)?.render(format)
        }
        None => at.project(&arguments.mean)?.render(format),
    })
}

pub fn exponents(arguments: &Exponents) -> Result<divgeo::Exponents, Stop> {
    let model = arguments.model.load()?;
    let threshold = arguments.threshold.parse()?;
    let statistic = arguments.statistic.as_deref();

    let from = model.at_named(&arguments.ends.from)?;
    let to = model.at_named(&arguments.ends.to)?;
    let exponents = from.exponents_at(&to, &threshold, statistic)?;

    if let Some(path) = &arguments.plot {
        deliver(Some(path), |writer| {
            let svg = model.plot().trade_off(&from, &to, statistic)?;
            Ok(writer.write_all(svg.as_bytes())?)
        })?;
    }
    Ok(exponents)
}
