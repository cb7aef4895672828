//! The commands that give numbers at points.

use std::path::Path;

use divgeo::{DivergenceValue, Format, Kernel};

use super::written;
use crate::arguments::{Divergence, Eval};
use crate::input::{PointsFile, configured};
use crate::output::{Output, Stop};

pub fn eval(arguments: &Eval, format: Format, out: &mut Output<'_>) -> Result<(), Stop> {
    let model = arguments.model.load()?;
    let data = arguments.design.read(&model)?;
    let alpha = &arguments.selection.alpha;
    let formulas = alpha.formulas(&model);
    let quantities = arguments.selection.quantities(&formulas);

    if let Some(path) = &arguments.points {
        let mut kernel = formulas.kernel(&quantities, arguments.method)?.decimal()?;
        if let Some(data) = &data {
            kernel = kernel.data(data)?;
        }
        return eval_points(&kernel, path, format, out);
    }

    let at = model.at_named(arguments.at.as_deref().unwrap_or_default())?;
    let at = configured(at, alpha.text(), data.as_ref())?.method(arguments.method);
    out.write(at.evaluate(&quantities)?.render(format).as_bytes())
}

fn eval_points(
    kernel: &Kernel,
    path: &Path,
    format: Format,
    out: &mut Output<'_>,
) -> Result<(), Stop> {
    if matches!(
        format,
        Format::Markdown | Format::Latex | Format::LatexFragment
    ) {
        return Err(Stop::Usage("--points writes csv or json".into()));
    }

    let points = PointsFile::open(path, out.bar)?;
    match kernel.stream(points, format, |bytes| out.write(bytes)) {
        Err(Stop::Refused(error)) => Err(error.in_context(path.display()).into()),
        other => other,
    }
}

pub fn divergence(
    Divergence { from, to, model }: &Divergence,
    format: Format,
) -> Result<String, Stop> {
    let model = model.load()?;
    written(match from.as_ref().zip(to.as_ref()) {
        Some((from, to)) => DivergenceValue::from(model.divergence_named(from, to)?).render(format),
        None => model.formulas().divergence_formula()?.render(format),
    })
}
