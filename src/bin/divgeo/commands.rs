//! What each command does.

use std::io::Write;

use clap::CommandFactory;
use divgeo::{
    ErrorKind, Evidence, Finding, Format, Model, ModelFile, Obstacle, Quantity, Table, Verdict,
};
use serde_json::json;

use crate::answer::{Answer, columns, number, short};
use crate::arguments::{Cli, Command, Eval, Selection};
use crate::model::at;
use crate::output::{Output, Stop};
use crate::{geometry, inference, points};

impl Selection {
    pub fn quantities(&self) -> Vec<Quantity> {
        let mut distinct = Vec::new();
        for quantity in if self.show.is_empty() {
            self.alpha.default_quantities()
        } else {
            self.show.clone()
        } {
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
        if !self.show.is_empty()
            || model.parameters().len() > 2
            || matches!(format, Format::Json | Format::Csv)
        {
            return make(&asked);
        }
        let more: Vec<Quantity> = Quantity::DEFAULT
            .into_iter()
            .chain([Quantity::Christoffel, Quantity::ScalarCurvature])
            .collect();
        make(&more).or_else(|error| {
            if error.kind() == ErrorKind::Disagreement {
                Err(error)
            } else {
                make(&asked)
            }
        })
    }
}

fn table(model: &Model, selection: &Selection, format: Format) -> divgeo::Result<String> {
    let table: Table = selection.for_people(model, format, |quantities| {
        model
            .formulas()
            .alpha(selection.alpha.text())
            .table(quantities)
    })?;
    if matches!(format, Format::Json | Format::Csv) {
        let reasons = [Obstacle::NotFound, Obstacle::Limit, Obstacle::Diverges].into_iter();
        for reason in
            reasons.filter(|reason| table.missing.iter().any(|entry| entry.reason == *reason))
        {
            let mend = if reason == Obstacle::Diverges {
                ""
            } else {
                "; `divgeo eval` gives their values"
            };
            // The table is still worth writing if the note cannot be.
            writeln!(
                std::io::stderr(),
                "note: some entries have no formula ({}){mend}",
                reason.text()
            )
            .ok();
        }
    }
    Ok(table.render(format))
}

fn eval(arguments: &Eval, format: Format, out: &mut Output<'_>) -> Result<(), Stop> {
    let (model, quantities, alpha) = (
        arguments.model.load()?,
        arguments.selection.quantities(),
        arguments.selection.alpha.text(),
    );
    let data = arguments.design.read(&model)?;
    if let Some(path) = &arguments.points {
        let kernel = model
            .formulas()
            .alpha(alpha)
            .kernel(&quantities, arguments.method)?
            .decimal()?;
        return points::stream(
            &model,
            &data
                .iter()
                .try_fold(kernel, |kernel, data| kernel.data(data))?,
            path,
            format,
            out,
        );
    }
    let at = at(
        &model,
        arguments.at.as_deref().unwrap_or_default(),
        alpha,
        data.as_ref(),
    )?
    .method(arguments.method);
    Ok(out.write_all(at.evaluate(&quantities)?.render(format).as_bytes())?)
}

/// What people must be told of a formula that is not verified.
fn caveat(evidence: Evidence) -> Option<String> {
    (!evidence.is_verified()).then(|| evidence.meaning().into())
}

fn findings(findings: &[Finding]) -> Answer {
    let line = |finding: &Finding| {
        let verdict = format!("{:?}", finding.verdict);
        let verdict = if finding.verdict == Verdict::Failed {
            verdict.to_uppercase()
        } else {
            verdict.to_lowercase()
        };
        let notes = finding
            .detail
            .iter()
            .cloned()
            .chain(finding.evidence.and_then(caveat))
            .chain(
                finding
                    .correction
                    .iter()
                    .map(|formula| format!("the right formula is {formula}")),
            );
        format!("{verdict:8} {}\n", finding.statement)
            + &notes
                .map(|note| format!("{:8} {note}\n", ""))
                .collect::<String>()
    };
    let passed = findings
        .iter()
        .all(|finding| finding.verdict != Verdict::Failed);
    Answer {
        text: findings.iter().map(line).collect(),
        json: json!({ "passed": passed, "findings": findings }),
    }
}

fn catalogue(name: Option<&str>) -> divgeo::Result<Answer> {
    if let Some(name) = name {
        let text = Model::catalogue_file(name)?;
        return Ok(Answer {
            json: json!(ModelFile::from_toml(&text)?),
            text,
        });
    }
    let entry =
        |name: &'static str| Ok((name, ModelFile::from_toml(&Model::catalogue_file(name)?)?));
    let entries = Model::catalogue()
        .into_iter()
        .map(entry)
        .collect::<divgeo::Result<Vec<_>>>()?;
    let line = |(name, file): &(&str, ModelFile)| {
        let size = if *name == "mvnormal" {
            "(d)"
        } else if file.sizes.is_empty() {
            ""
        } else {
            "(n)"
        };
        format!(
            "{:28}{}\n",
            format!("{name}{size}"),
            file.description.as_deref().unwrap_or_default()
        )
    };
    let object = |(name, file): &(&str, ModelFile)| json!({ "name": name, "title": file.name, "description": file.description, "parameters": file.parameters });
    Ok(Answer {
        text: entries.iter().map(line).collect(),
        json: json!({ "models": entries.iter().map(object).collect::<Vec<_>>() }),
    })
}

fn divergence(model: &Model, ends: Option<(&String, &String)>) -> divgeo::Result<Answer> {
    if let Some((from, to)) = ends {
        let value = model.divergence_named(from, to)?;
        return Ok(Answer {
            text: short(value),
            json: json!({ "value": number(value) }),
        });
    }

    let found = model.formulas().divergence_formula()?;
    let conditions = found.conditions();
    let mut lines = vec![format!("D = {}", found.formula)];
    lines.extend(
        (!conditions.is_empty()).then(|| format!("provided that {}", conditions.join(", "))),
    );
    lines.extend(caveat(found.evidence).map(|caveat| format!("({caveat})")));
    Ok(Answer {
        text: lines.join("\n"),
        json: json!({ "formula": found.formula, "conditions": conditions, "evidence": found.evidence }),
    })
}

fn jeffreys(model: &Model) -> divgeo::Result<Answer> {
    let prior = model.jeffreys()?;
    let with_caveat = |text: String, evidence: Option<Evidence>| match evidence.and_then(caveat) {
        Some(caveat) => format!("{text} ({caveat})"),
        None => text,
    };

    let density = match (&prior.density, prior.missing) {
        (Some(density), _) => with_caveat(density.to_string(), prior.evidence.density),
        (None, reason) => {
            format!(
                "{}; `eval --show volume` gives its values",
                reason.unwrap_or(Obstacle::NotFound).text()
            )
        }
    };
    let normaliser: Vec<String> = prior
        .normalizer_formula
        .iter()
        .map(ToString::to_string)
        .chain(prior.normalizer.map(short))
        .collect();
    let rows = [
        ("Density", density),
        ("Provided that", prior.conditions.join(", ")),
        (
            "Proper",
            prior
                .proper
                .map_or("unknown", |is_proper| if is_proper { "yes" } else { "no" })
                .into(),
        ),
        (
            "Normaliser",
            with_caveat(normaliser.join(" = "), prior.evidence.normalizer),
        ),
    ];
    let rows = rows
        .into_iter()
        .filter(|(_, value)| !value.is_empty())
        .map(|(name, value)| vec![name.into(), value]);
    Ok(Answer {
        text: columns(rows),
        json: json!(prior),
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
                model
                    .formulas()
                    .alpha(selection.alpha.text())
                    .derivation(quantities)
            })?;
            derivation
                .render(format)
                .map_err(|error| Stop::Usage(error.message().into()))?
        }
        Command::Check {
            claim,
            alpha,
            model,
        } => {
            let model = model.load()?;
            let formulas = model.formulas().alpha(alpha.text());
            let claims = claim
                .iter()
                .map(|claim| formulas.claim(claim))
                .collect::<divgeo::Result<Vec<_>>>()?;
            let answer = findings(&[formulas.identities()?, claims].concat());
            passed = answer.json["passed"] == true;
            answer.render(format)?
        }
        Command::Catalogue { name } => catalogue(name.as_deref())?.render(format)?,
        Command::Divergence { from, to, model } => {
            divergence(&model.load()?, from.as_ref().zip(to.as_ref()))?.render(format)?
        }
        Command::Structure(model) => geometry::structure(&model.load()?)?.render(format)?,
        Command::Distance {
            ends,
            design,
            model,
        } => geometry::distance(&model.load()?, ends, design)?.render(format)?,
        Command::Geodesic {
            route,
            steps,
            by_length,
            model,
        } => geometry::geodesic(&model.load()?, route, *steps, *by_length, format)?,
        Command::Transport {
            vector,
            from,
            to,
            curve,
            alpha,
            design,
            model,
        } => {
            let model = model.load()?;
            let data = design.read(&model)?;
            geometry::transport(
                &model,
                vector,
                [from, to, curve].map(Option::as_deref),
                alpha.text(),
                data.as_ref(),
            )?
            .render(format)?
        }
        Command::Jeffreys(model) => jeffreys(&model.load()?)?.render(format)?,
        Command::Plot(arguments) => {
            let svg = geometry::plot(arguments)?;
            // A picture that goes to a file is the picture itself, whatever the format.
            if cli.output.is_some() {
                svg
            } else {
                Answer {
                    json: json!({ "svg": svg }),
                    text: svg,
                }
                .render(format)?
            }
        }
        Command::Fit(arguments) => inference::fit(arguments)?.render(format)?,
        Command::Project(arguments) => inference::project(arguments)?.render(format)?,
        Command::Exponents(arguments) => inference::exponents(arguments)?.render(format)?,
        Command::Export {
            to,
            show,
            alpha,
            model,
        } => {
            let functions = if show.is_empty() {
                alpha
                    .default_quantities()
                    .into_iter()
                    .map(Into::into)
                    .collect()
            } else {
                show.clone()
            };
            let source = model
                .load()?
                .formulas()
                .alpha(alpha.text())
                .export(*to, &functions)?;
            Answer {
                json: json!({ "source": source }),
                text: source,
            }
            .render(format)?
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
