//! The reference cases in `reference/`, run through the command line.

mod common;

use divgeo::Expr;
use rayon::prelude::*;
use serde_json::Value;

const FORMULA_TOLERANCE: f64 = 1e-13;
/// For a compact table, whose definitions may be integrals and are passed on as doubles.
const COMPACT_TOLERANCE: f64 = 1e-8;

type Path = Vec<Value>;

fn leaves(tree: &Value, path: Path) -> Vec<(Path, &Value)> {
    let child = |key: Value, value| leaves(value, [&path[..], &[key]].concat());
    match tree {
        Value::Array(items) => items
            .iter()
            .enumerate()
            .flat_map(|(index, item)| child(index.into(), item))
            .collect(),
        Value::Object(entries) => entries
            .iter()
            .flat_map(|(key, entry)| child(key.as_str().into(), entry))
            .collect(),
        _ => vec![(path, tree)],
    }
}

fn lookup<'a>(tree: &'a Value, path: &[Value]) -> &'a Value {
    path.iter().fold(tree, |tree, key| {
        key.as_str()
            .map_or_else(|| &tree[key.as_u64().unwrap() as usize], |key| &tree[key])
    })
}

fn label(path: &[Value]) -> String {
    path[1..]
        .iter()
        .fold(path[0].as_str().unwrap().into(), |label, key| {
            format!("{label}[{key}]")
        })
}

fn compare(
    path: &[Value],
    found: &Value,
    expected: &Value,
    tolerance: f64,
    unit: &Value,
) -> Result<(), String> {
    let agrees = match expected.as_f64().filter(|_| expected.is_f64()) {
        Some(expected) => {
            let name = path[0].as_str().unwrap();
            let is_upper = |place: usize| {
                ["inverse_metric", "bias"].contains(&name) || (name == "christoffel" && place == 2)
            };
            let length = |(place, index): (usize, &Value)| {
                lookup(unit, std::slice::from_ref(index))
                    .as_f64()
                    .unwrap()
                    .powi(if is_upper(place) { -1 } else { 1 })
            };
            let has_frame = unit.is_array() && !["volume", "entropy"].contains(&name);
            let natural = if has_frame {
                path[1..].iter().enumerate().map(length).product()
            } else {
                f64::from(expected == 0.0)
            };
            found.as_f64().is_some_and(|found| {
                (found - expected).abs() <= tolerance * expected.abs().max(natural)
            })
        }
        None => found == expected,
    };
    if agrees {
        Ok(())
    } else {
        Err(format!("{} is {found}, not {expected}", label(path)))
    }
}

/// Names, numbers and operators.
fn tokens(text: &str) -> Vec<&str> {
    let is_word = |c: char| c.is_alphanumeric() || "_.".contains(c);
    text.split(|c| !is_word(c))
        .filter(|word| !word.is_empty())
        .chain(text.matches(['+', '-', '*', '/', '^']))
        .collect()
}

/// The values of a case's point, which are numbers or their text.
fn coordinates(point: &Value) -> Vec<(&str, f64)> {
    let exact = |value: &Value| {
        value
            .as_f64()
            .unwrap_or_else(|| value.as_str().unwrap().parse().unwrap())
    };
    let values = point["at"].as_object().unwrap().iter();
    values
        .map(|(name, value)| (name.as_str(), exact(value)))
        .collect()
}

fn evaluate(text: &str, at: &[(&str, f64)]) -> Result<f64, String> {
    text.parse::<Expr>()
        .and_then(|formula| formula.eval(at))
        .map_err(|error| format!("{text}: {error}"))
}

/// The names and values that `texts` need from a compact table, in their order.
fn used_definitions<'a>(texts: &[&'a str], table: &'a Value) -> Vec<(&'a str, &'a str)> {
    let mut needed: Vec<&str> = texts.iter().flat_map(|text| tokens(text)).collect();
    let mut used = Vec::new();
    for pair in table["where"].as_array().unwrap().iter().rev() {
        let name = pair[0].as_str().unwrap();
        let text = pair[1].as_str().unwrap();
        if needed.contains(&name) {
            needed.extend(tokens(text));
            used.insert(0, (name, text));
        }
    }
    used
}

/// No entry of the table is missing, it is short with its definitions counted, and its integrals are standardised.
fn check_compact_form(case: &Value, table: &Value) -> Result<(), String> {
    let mut texts = Vec::new();
    for name in value_of(case, "--show").split(',') {
        for (path, entry) in leaves(&table[name], vec![name.into()]) {
            texts.push(
                entry
                    .as_str()
                    .ok_or(format!("{} is missing", label(&path)))?,
            );
        }
    }
    texts.sort_unstable();
    texts.dedup();
    texts.extend(
        used_definitions(&texts, table)
            .iter()
            .map(|(_, text)| *text),
    );

    let size: usize = texts.iter().map(|text| tokens(text).len()).sum();
    if case["max_size"]
        .as_f64()
        .is_some_and(|most| size as f64 > most)
    {
        return Err(format!("the table has size {size}"));
    }

    let forbidden = case["free_of"].as_array().map_or(&[][..], Vec::as_slice);
    let has_binder = |text: &&str| {
        tokens(text)
            .iter()
            .any(|word| ["integral", "sum"].contains(word))
    };
    for text in texts.into_iter().filter(has_binder) {
        if case["closed"] == true {
            return Err(format!("{text} has a closed form"));
        }
        let inner = used_definitions(&[text], table);
        let mut words = inner
            .iter()
            .flat_map(|(_, text)| tokens(text))
            .chain(tokens(text));
        if let Some(name) = words.find(|word| forbidden.contains(&Value::from(*word))) {
            return Err(format!("{text} should be free of {name}"));
        }
    }
    Ok(())
}

fn check_compact(case: &Value, table: &Value) -> Result<(), String> {
    check_compact_form(case, table)?;

    for point in case["compact"].as_array().unwrap() {
        let expected = leaves(&point["expect"], Vec::new());
        let text = |path: &Path| lookup(table, path).as_str().unwrap();
        let texts: Vec<&str> = expected.iter().map(|(path, _)| text(path)).collect();

        let mut at = coordinates(point);
        for (name, text) in used_definitions(&texts, table) {
            at.push((name, evaluate(text, &at)?));
        }
        for ((path, expected), text) in expected.iter().zip(texts) {
            let found = evaluate(text, &at)?.into();
            compare(path, &found, expected, COMPACT_TOLERANCE, &point["unit"])?;
        }
    }
    Ok(())
}

fn check_formulas(case: &Value, output: &Value) -> Result<(), String> {
    let points = case["formulas"].as_array().unwrap();
    for (path, first) in leaves(&points[0]["expect"], Vec::new()) {
        let text = lookup(output, &path)
            .as_str()
            .ok_or(format!("{} has no closed form", label(&path)))?;
        for point in points {
            let at = coordinates(point);
            let value = evaluate(text, &at)?;
            compare(
                &path,
                &value.into(),
                lookup(&point["expect"], &path),
                FORMULA_TOLERANCE,
                &point["unit"],
            )?;
        }
        let has_names = tokens(text)
            .iter()
            .any(|token| points[0]["at"].get(token).is_some());
        if points
            .iter()
            .all(|point| lookup(&point["expect"], &path) == first)
            && (has_names || (first.as_f64() == Some(0.0) && text != "0"))
        {
            return Err(format!("{} = {text} is the constant {first}", label(&path)));
        }
        if let Some(textbook) = case["textbook"][label(&path)].as_str().filter(|textbook| {
            tokens(text).len() as f64 > 1.3 * tokens(textbook).len() as f64 + 2.0
        }) {
            return Err(format!(
                "{} = {text} is much longer than {textbook}",
                label(&path)
            ));
        }
    }
    Ok(())
}

fn check_values(case: &Value, expect: &Value, output: &Value) -> Result<(), String> {
    leaves(expect, Vec::new())
        .iter()
        .try_for_each(|(path, expected)| {
            compare(
                path,
                lookup(output, path),
                expected,
                case["tolerance"].as_f64().unwrap(),
                &case["unit"],
            )
        })
}

fn check_condition(pattern: &str, output: &Value) -> Result<(), String> {
    let pattern = regex::Regex::new(pattern).unwrap();
    let mut conditions = output["conditions"].as_array().unwrap().iter();
    match conditions.any(|condition| pattern.is_match(condition.as_str().unwrap())) {
        true => Ok(()),
        false => Err(format!("no condition matches {pattern}")),
    }
}

/// The word after `flag` in a case's command.
fn value_of<'a>(case: &'a Value, flag: &str) -> &'a str {
    let mut rest = case["args"].as_array().unwrap().iter();
    rest.find(|word| *word == flag);
    rest.next().unwrap().as_str().unwrap()
}

/// What the exported function prints at each of the case's points. `None` if its language is not installed.
fn run_exported(case: &Value, source: &str) -> Option<Result<String, String>> {
    let name = value_of(case, "--show");
    let calls = case["exported"].as_array().unwrap().iter();
    let point =
        |call: &Value| format!("{:?}", common::numbers(&call["point"])).replace(['[', ']'], "");

    let (file, program, script) = if value_of(case, "--to") == "c" {
        common::is_installed("cc", "cc --version").then_some(())?;
        let print = |call: &Value| {
            let count = common::numbers(&call["expect"]).len();
            format!(
                "{name}((double[]){{{}}}, out); for (int i = 0; i < {count}; i++) printf(\"%.17g \", out[i]);",
                point(call)
            )
        };
        let body: String = calls.map(print).collect();
        let main = format!("#include <stdio.h>\nint main(void) {{ double out[64]; {body} }}");
        ("main.c", main, "cc -O2 main.c -lm && ./a.out")
    } else {
        common::is_installed("python3", &common::has_module("python3", "scipy")).then_some(())?;
        let print = |call: &Value| format!("print(*np.ravel({name}({})))\n", point(call));
        ("main.py", calls.map(print).collect(), "python3 main.py")
    };

    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(file), format!("{source}\n{program}")).unwrap();
    Some(common::shell(folder.path(), script))
}

/// Where a call has `or_nan`, NaN is as good as the value.
fn check_exported(case: &Value, output: &Value) -> Result<(), String> {
    let Some(printed) = run_exported(case, output["source"].as_str().unwrap()) else {
        return Ok(());
    };
    let printed = printed?;
    let mut values = printed
        .split_whitespace()
        .map(|word| word.parse::<f64>().unwrap());

    let tolerance = case["tolerance"].as_f64().unwrap();
    for call in case["exported"].as_array().unwrap() {
        for (path, expected) in leaves(&call["expect"], vec![value_of(case, "--show").into()]) {
            let found = values.next().unwrap();
            if !(found.is_nan() && call["or_nan"] == true) {
                compare(&path, &found.into(), expected, tolerance, &call["unit"])
                    .map_err(|error| format!("at {}, {error}", call["point"]))?;
            }
        }
    }
    Ok(())
}

/// Whether `said` matches a pattern. The one lookbehind in the cases is spelt out, since `regex` has none.
fn names_cause(pattern: &str, said: &str) -> bool {
    let said = if pattern.contains("(?<!may be )") {
        said.replace("may be infinite", "")
    } else {
        said.into()
    };
    regex::Regex::new(&format!("(?i){}", pattern.replace("(?<!may be )", "")))
        .unwrap()
        .is_match(&said)
}

fn check(folder: &str, case: &Value) -> Result<(), String> {
    let arguments: Vec<&str> = case["args"]
        .as_array()
        .unwrap()
        .iter()
        .map(|argument| argument.as_str().unwrap())
        .chain(["--format", "json"])
        .collect();
    let done = common::run_in(&common::root().join("tests").join(folder), &arguments);
    if !done.status.success() {
        let said = String::from_utf8_lossy(&done.stderr)
            .split_whitespace()
            .filter(|word| !word.contains(".toml") && !word.contains(".csv"))
            .collect::<Vec<_>>()
            .join(" ");
        let names_cause = case["refusal"]
            .as_str()
            .is_some_and(|pattern| names_cause(pattern, &said));
        return if done.status.code() == Some(1) && names_cause {
            Ok(())
        } else {
            Err(said)
        };
    }
    let output: Value = serde_json::from_slice(&done.stdout).unwrap();
    if case.get("formulas").is_some() {
        check_formulas(case, &output)
    } else if case.get("compact").is_some() {
        check_compact(case, &output["compact"])
    } else if case.get("exported").is_some() {
        check_exported(case, &output)
    } else if let Some(expect) = case.get("expect") {
        check_values(case, expect, &output)
    } else if let Some(choices) = case["either"].as_array() {
        choices
            .iter()
            .map(|expect| check_values(case, expect, &output))
            .reduce(Result::or)
            .unwrap()
    } else if let Some(pattern) = case["condition"].as_str() {
        check_condition(pattern, &output)
    } else {
        Err("answered, but should be refused".into())
    }
}

macro_rules! groups {
    ($folder:literal: $($group:ident)*) => {$(
        #[test]
        fn $group() {
            let lines = include_str!(concat!($folder, "/cases/", stringify!($group), ".jsonl")).par_lines();
            let cases = lines.map(|line| serde_json::from_str::<Value>(line).unwrap());
            let failures: Vec<String> = cases.filter_map(|case| Some(format!("{}: {}", case["name"], check($folder, &case).err()?))).collect();
            assert!(failures.is_empty(), "{}", failures.join("\n"));
        }
    )*};
}

groups!("reference": divergences exponential_families spellings integrals functionals quadrature extremes refusals paths inference);
groups!("reference/frontier": higher_functions closed_forms faults exports export_time short families binders);
