//! What each command does.

use std::io::Write;

use clap::CommandFactory;
use divgeo::{ErrorKind, Finding, Format, Model, ModelFile, Quantity, Table, Verdict};
use serde_json::{Value, json};

use crate::arguments::{Cli, Command, Eval, Selection};
use crate::model::read_data;
use crate::output::{Output, Stop};
use crate::points;

/// A result in the two formats that every command has.
pub struct Answer {
    pub text: String,
    pub json: Value,
}

impl Answer {
    pub fn render(self, format: Format) -> Result<String, Stop> {
        match format {
            Format::Text => Ok(self.text.trim_end().to_string() + "\n"),
            Format::Json => Ok(format!("{}\n", self.json)),
            _ => Err(Stop::Usage("this command writes text or json".into())),
        }
    }
}

/// A number for people, to ten digits.
pub fn short(value: f64) -> String {
    let value: f64 = format!("{value:.9e}").parse().unwrap_or(value);
    if value == 0.0 || (1e-5..1e15).contains(&value.abs()) { format!("{}", value + 0.0) } else { format!("{value:e}") }
}

/// JSON has no infinity.
pub fn number(value: f64) -> Value {
    if value.is_finite() { json!(value) } else { json!(value.to_string()) }
}

impl Selection {
    pub fn quantities(&self) -> Vec<Quantity> {
        let default = Quantity::DEFAULT.into_iter().chain(self.alpha.given.as_ref().map(|_| Quantity::Christoffel));
        let mut distinct = Vec::new();
        for quantity in if self.show.is_empty() { default.collect() } else { self.show.clone() } {
            distinct.extend((!distinct.contains(&quantity)).then_some(quantity));
        }
        distinct
    }

    /// People also get the curvature of a small model, unless it has none.
    fn for_people<T>(
        &self,
        model: &Model,
        format: Format,
        make: impl Fn(&[Quantity]) -> divgeo::Result<T>,
    ) -> divgeo::Result<T> {
        let asked = self.quantities();
        if !self.show.is_empty() || model.parameters().len() > 2 || matches!(format, Format::Json | Format::Csv) {
            return make(&asked);
        }
        let more: Vec<Quantity> =
            Quantity::DEFAULT.into_iter().chain([Quantity::Christoffel, Quantity::ScalarCurvature]).collect();
        make(&more).or_else(|error| if error.kind() == ErrorKind::Disagreement { Err(error) } else { make(&asked) })
    }
}

fn table(model: &Model, selection: &Selection, format: Format) -> divgeo::Result<String> {
    let table: Table = selection
        .for_people(model, format, |quantities| model.formulas().alpha(selection.alpha.text()).table(quantities))?;
    if matches!(format, Format::Json | Format::Csv)
        && table.quantities.values().any(|tensor| tensor.entries().contains(&None))
    {
        eprintln!("note: some entries have no closed form; `divgeo eval` gives their values");
    }
    Ok(table.render(format))
}

fn eval(arguments: &Eval, format: Format, out: &mut Output<'_>) -> Result<(), Stop> {
    let (model, quantities, alpha) =
        (arguments.model.load()?, arguments.selection.quantities(), arguments.selection.alpha.text());
    if arguments.data.is_some() && model.covariates().is_empty() {
        return Err(Stop::Usage("--data gives covariates, and this model has none".into()));
    }
    let data = arguments.data.as_ref().map(|path| read_data(path, &model.covariates())).transpose()?;
    if let Some(path) = &arguments.points {
        let kernel = model.formulas().alpha(alpha).kernel(&quantities, arguments.method)?;
        return points::stream(
            &model,
            &data.iter().try_fold(kernel, |kernel, data| kernel.data(data))?,
            path,
            format,
            out,
        );
    }
    let at = model.at_named(arguments.at.as_deref().unwrap_or_default())?.alpha(alpha)?.method(arguments.method);
    Ok(out.write_all(
        data.iter().try_fold(at, |at, data| at.data(data))?.evaluate(&quantities)?.render(format).as_bytes(),
    )?)
}

fn findings(findings: &[Finding]) -> Answer {
    let line = |finding: &Finding| {
        let verdict = format!("{:?}", finding.verdict);
        let verdict = if finding.verdict == Verdict::Failed { verdict.to_uppercase() } else { verdict.to_lowercase() };
        let notes = finding
            .detail
            .iter()
            .cloned()
            .chain(finding.correction.iter().map(|formula| format!("the right formula is {formula}")));
        format!("{verdict:8} {}\n", finding.statement)
            + &notes.map(|note| format!("{:8} {note}\n", "")).collect::<String>()
    };
    let passed = findings.iter().all(|finding| finding.verdict != Verdict::Failed);
    Answer { text: findings.iter().map(line).collect(), json: json!({ "passed": passed, "findings": findings }) }
}

fn catalogue(name: Option<&str>) -> divgeo::Result<Answer> {
    if let Some(name) = name {
        let text = Model::catalogue_file(name)?;
        return Ok(Answer { json: json!(ModelFile::from_toml(&text)?), text });
    }
    let entry = |name: &'static str| Ok((name, ModelFile::from_toml(&Model::catalogue_file(name)?)?));
    let entries = Model::catalogue().into_iter().map(entry).collect::<divgeo::Result<Vec<_>>>()?;
    let line = |(name, file): &(&str, ModelFile)| {
        let size = if *name == "mvnormal" {
            "(d)"
        } else if file.sizes.is_empty() {
            ""
        } else {
            "(n)"
        };
        format!("{:28}{}\n", format!("{name}{size}"), file.description.as_deref().unwrap_or_default())
    };
    let object = |(name, file): &(&str, ModelFile)| json!({ "name": name, "title": file.name, "description": file.description, "parameters": file.parameters });
    Ok(Answer {
        text: entries.iter().map(line).collect(),
        json: json!({ "models": entries.iter().map(object).collect::<Vec<_>>() }),
    })
}

fn divergence(model: &Model, ends: Option<(&String, &String)>) -> divgeo::Result<Answer> {
    if let Some((from, to)) = ends {
        let value = model.at_named(from)?.divergence(&model.at_named(to)?)?;
        return Ok(Answer { text: short(value), json: json!({ "value": number(value) }) });
    }
    let (formula, conditions) = model.formulas().divergence()?;
    let proviso =
        if conditions.is_empty() { String::new() } else { format!("\nprovided that {}", conditions.join(", ")) };
    Ok(Answer {
        text: format!("D = {formula}{proviso}"),
        json: json!({ "formula": formula, "conditions": conditions }),
    })
}

/// Returns whether every check passed.
pub fn run(cli: &Cli, out: &mut Output<'_>) -> Result<bool, Stop> {
    let (format, mut passed) = (cli.format, true);
    let text = match &cli.command {
        Command::Table { selection, model } => table(&model.load()?, selection, format)?,
        Command::Eval(arguments) => return eval(arguments, format, out).map(|()| true),
        Command::Derive { selection, model } => {
            let model = model.load()?;
            let derivation = selection.for_people(&model, format, |quantities| {
                model.formulas().alpha(selection.alpha.text()).derivation(quantities)
            })?;
            derivation.render(format).map_err(|error| Stop::Usage(error.message().into()))?
        }
        Command::Check { claim, alpha, model } => {
            let model = model.load()?;
            let formulas = model.formulas().alpha(alpha.text());
            let claims = claim.iter().map(|claim| formulas.claim(claim)).collect::<divgeo::Result<Vec<_>>>()?;
            let answer = findings(&[formulas.identities()?, claims].concat());
            passed = answer.json["passed"] == true;
            answer.render(format)?
        }
        Command::Catalogue { name } => catalogue(name.as_deref())?.render(format)?,
        Command::Divergence { from, to, model } => {
            divergence(&model.load()?, from.as_ref().zip(to.as_ref()))?.render(format)?
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Cli::command(), "divgeo", &mut script);
            String::from_utf8_lossy(&script).into()
        }
    };
    out.write_all(text.as_bytes())?;
    Ok(passed)
}
