//! What several test files share.
#![allow(dead_code)]

use std::path::Path;
use std::process::{Command, Output};

#[path = "../../src/testing/expressions.rs"]
pub mod expressions;

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

pub fn run_in(folder: &Path, arguments: &[impl AsRef<std::ffi::OsStr>]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_divgeo"))
        .current_dir(folder)
        .args(arguments)
        .output()
        .unwrap()
}

/// Splits a command line at spaces outside double quotes.
pub fn words(line: &str) -> Vec<String> {
    let pieces = line.split('"').enumerate();
    pieces
        .flat_map(|(index, piece)| {
            if index % 2 == 1 {
                vec![piece]
            } else {
                piece.split_whitespace().collect()
            }
        })
        .map(String::from)
        .collect()
}

pub fn run(line: &str) -> Output {
    run_in(root(), &words(line))
}

pub fn stdout(line: &str) -> String {
    let output = run(line);
    assert!(
        output.status.success(),
        "{line}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

pub fn json(line: &str) -> serde_json::Value {
    serde_json::from_str(&stdout(&format!("{line} --format json"))).unwrap()
}

/// The message of a command that must be refused.
pub fn refusal(line: &str) -> String {
    let output = run(line);
    assert_eq!(
        output.status.code(),
        Some(1),
        "{line}: {}",
        String::from_utf8_lossy(&output.stdout)
    );
    String::from_utf8(output.stderr).unwrap()
}

#[track_caller]
pub fn assert_close(found: f64, expected: f64, tolerance: f64) {
    let scale = if expected == 0.0 { 1.0 } else { expected.abs() };
    assert!(
        found == expected || (found - expected).abs() <= tolerance * scale,
        "{found} is not {expected}"
    );
}

#[track_caller]
pub fn assert_all_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    found
        .iter()
        .zip(expected)
        .for_each(|(found, expected)| assert_close(*found, *expected, tolerance));
}

/// The numbers in nested lists, in order.
pub fn numbers(value: &serde_json::Value) -> Vec<f64> {
    value.as_array().map_or_else(
        || vec![value.as_f64().unwrap()],
        |items| items.iter().flat_map(numbers).collect(),
    )
}

/// Whether one of a table's conditions holds at these values.
pub fn holds(condition: &str, values: &[(&str, f64)]) -> bool {
    let test: divgeo::Expr = format!("if({condition}, 1, 0)").parse().unwrap();
    test.eval(values).is_ok_and(|value| value == 1.0)
}

/// What `script` prints when it is run in `folder`, or all that it said if it fails.
pub fn shell(folder: &Path, script: &str) -> Result<String, String> {
    let mut command = Command::new("sh");
    let done = command
        .args(["-c", script])
        .current_dir(folder)
        .output()
        .unwrap();

    let printed = String::from_utf8_lossy(&done.stdout);
    if done.status.success() {
        Ok(printed.into())
    } else {
        let said = String::from_utf8_lossy(&done.stderr);
        Err(format!("{said}{printed}`{script}`: {}", done.status))
    }
}

/// Whether the shell command `probe` succeeds. It must, if `DIVGEO_REQUIRE_TOOLS` lists `tool`.
pub fn is_installed(tool: &str, probe: &str) -> bool {
    let is_there = shell(root(), probe).is_ok();
    let required = std::env::var("DIVGEO_REQUIRE_TOOLS").unwrap_or_default();
    let is_required = required.split(',').any(|own| own == tool);
    assert!(is_there || !is_required, "`{probe}` fails");
    is_there
}

/// A probe for a module of Python, which does not take the time to import it.
pub fn has_module(python: &str, module: &str) -> String {
    format!("{python} -c 'import importlib.util as u; assert u.find_spec(\"{module}\")'")
}
