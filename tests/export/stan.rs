//! Many exported Stan files as one program, since a compilation takes most of a minute.
//!
//! Each file is checked by stanc. They are also run if `CMDSTAN` names the folder of a CmdStan that can build programs.

use std::collections::HashMap;
use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use indexmap::IndexMap;
use regex::{Captures, Regex};

use crate::common::shell;
use crate::programs::{Batch, Call, Job, Reply};
use crate::subjects::variances;

/// The program does one job, which its data choose. For a gradient, each entry at each point has its own copy of the
/// parameters, so that one gradient of their sum holds all of them.
const BLOCKS: &str = "data {
    int job;
    int count;
    int arguments;
    int entries;
    int differentiated;
    int dimension;
    array[count, arguments] real points;
}
parameters {
    array[count, differentiated, dimension] real copies;
}
model {
    for (i in 1:count) for (entry in 1:differentiated) {
        array[dimension] real q = copies[i, entry];
TERMS    }
}
generated quantities {
    array[count, arguments] real echo = points;
    array[count, entries] real values;
    for (i in 1:count) {
CALLS    }
}
";

pub fn run(batch: &Batch, folder: &Path) -> Vec<Reply> {
    let check = |file: usize| match shell(folder, &format!("stanc m{file}.stan 2>&1")) {
        Ok(warnings) => Some(warnings).filter(|own| !own.is_empty()),
        Err(error) => Some(error),
    };
    let mut complaint = (0..batch.sources.len()).find_map(check);

    let can_run = std::env::var_os("CMDSTAN").is_some();
    if can_run && complaint.is_none() {
        fs::write(folder.join("driver.stan"), program(batch)).unwrap();
        complaint = shell(folder, "make --silent -C \"$CMDSTAN\" O=0 \"$PWD/driver\"").err();
    }

    let reply = |(index, job): (usize, &Job)| {
        let values = match (&complaint, job.call) {
            (Some(complaint), _) => Err(complaint.clone()),
            _ if !can_run => Ok(Vec::new()),
            (_, Call::Gradient) => gradient(folder, index, job),
            _ => values(folder, index, job),
        };
        values.map_or_else(Reply::failure, |values| Reply {
            values,
            complaint: None,
        })
    };
    batch.jobs.iter().enumerate().map(reply).collect()
}

/// The functions of several files, renamed apart. Those that are the same in all but name are kept once.
#[derive(Default)]
struct Functions {
    text: String,
    /// The new name for each definition, which is written with an empty one.
    known: HashMap<String, String>,
}

impl Functions {
    /// Returns the new name of each function of `source`.
    fn add(&mut self, source: &str) -> HashMap<String, String> {
        let comment = Regex::new(r"(?m)\s*//.*$").unwrap();
        let definition = Regex::new(r"(?ms)^    \w.*?^    \}$").unwrap();

        let source = comment.replace_all(source, "");
        let mut waiting: IndexMap<String, &str> = IndexMap::new();
        for found in definition.find_iter(&source) {
            let mut calls = called(found.as_str());
            let name = calls.find(|own| *own != "tuple").unwrap();
            waiting.insert(name.into(), found.as_str());
        }

        // A function is renamed after all that it calls.
        let mut names = HashMap::new();
        while !waiting.is_empty() {
            let is_ready = |(name, text): (&String, &&str)| {
                called(text).all(|own| own == name || !waiting.contains_key(own))
            };
            let place = waiting.iter().position(is_ready).unwrap();
            let (name, text) = waiting.shift_remove_index(place).unwrap();
            self.define(name, text, &mut names);
        }
        names
    }

    fn define(&mut self, name: String, text: &str, names: &mut HashMap<String, String>) {
        names.insert(name.clone(), String::new());
        let nameless = renamed(text, names);

        let fresh = format!("f{}_{name}", self.known.len());
        let new_name = self.known.entry(nameless).or_insert(fresh.clone());
        names.insert(name, new_name.clone());
        if *new_name == fresh {
            self.text += &(renamed(text, names) + "\n");
        }
    }
}

static CALL: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(\w+)\(").unwrap());

fn called(text: &str) -> impl Iterator<Item = &str> {
    CALL.find_iter(text)
        .map(|call| call.as_str().trim_end_matches('('))
}

fn renamed(text: &str, names: &HashMap<String, String>) -> String {
    let new =
        |call: &Captures| format!("{}(", names.get(&call[1]).map_or(&call[1], String::as_str));
    CALL.replace_all(text, new).into_owned()
}

fn program(batch: &Batch) -> String {
    let mut functions = Functions::default();
    let names: Vec<_> = batch.sources.iter().map(|own| functions.add(own)).collect();

    let mut terms = String::new();
    let mut calls = String::new();
    for (index, job) in batch.jobs.iter().enumerate() {
        let entries = entries(&names[job.file][&job.function.to_string()], job);
        let choice = format!("        if (job == {index})");
        match job.call {
            Call::Gradient => writeln!(terms, "{choice} target += ({entries})[entry];"),
            _ => writeln!(calls, "{choice} values[i] = {entries};"),
        }
        .unwrap();
    }

    let blocks = BLOCKS.replace("TERMS", &terms).replace("CALLS", &calls);
    format!("functions {{\n{}}}\n{blocks}", functions.text)
}

/// A call of the job's function, which is now called `name`, as a flat array.
fn entries(name: &str, job: &Job) -> String {
    let argument = |place: usize| {
        if job.call == Call::Gradient && job.parameters.contains(&place) {
            format!("q[{}]", place - job.parameters.start + 1)
        } else {
            format!("points[i, {}]", place + 1)
        }
    };
    let arguments: Vec<String> = (0..job.arguments()).map(argument).collect();
    let call = format!("{name}({})", arguments.join(", "));

    // A matrix is stored by columns, and an array by rows.
    match variances(job.function).len() {
        0 => format!("{{{call}}}"),
        2 => format!("to_array_1d({call}')"),
        _ => format!("to_array_1d({call})"),
    }
}

/// The one row that the program writes for a job, by the names of its columns.
fn row(
    folder: &Path,
    index: usize,
    job: &Job,
    differentiated: usize,
    method: &str,
) -> Result<IndexMap<String, f64>, String> {
    let data = format!(
        r#"{{"job": {index}, "count": {}, "arguments": {}, "entries": {}, "differentiated": {differentiated},
            "dimension": {}, "points": {:?}}}"#,
        job.points.len(),
        job.arguments(),
        job.entries,
        job.parameters.len(),
        job.points
    );
    fs::write(folder.join("data.json"), data).unwrap();

    let script =
        format!("./driver {method} data file=data.json output file=row.csv sig_figs=18 2>&1");
    let printed = shell(folder, &script)?;
    if let Some(place) = printed.find("Exception") {
        return Err(printed[place..].lines().next().unwrap().into());
    }

    let text = fs::read_to_string(folder.join("row.csv")).unwrap();
    let mut lines = text.lines().filter(|line| !line.starts_with('#'));
    let columns = lines.next().unwrap().split(',').map(String::from);
    let numbers = lines.next().unwrap().split(',');
    Ok(columns
        .zip(numbers.map(|own| own.parse().unwrap()))
        .collect())
}

fn values(folder: &Path, index: usize, job: &Job) -> Result<Vec<f64>, String> {
    let method = "sample algorithm=fixed_param num_warmup=0 num_samples=1";
    let row = row(folder, index, job, 0, method)?;

    let mut values = Vec::new();
    for (place, point) in (1..).zip(&job.points) {
        let read = |array: &str, column: usize| row[&format!("{array}.{place}.{column}")];
        for (column, value) in (1..).zip(point) {
            assert!(
                value.is_nan() || read("echo", column) == *value,
                "Stan misread {value:e}"
            );
        }
        values.extend((1..=job.entries).map(|column| read("values", column)));
    }
    Ok(values)
}

fn gradient(folder: &Path, index: usize, job: &Job) -> Result<Vec<f64>, String> {
    let dimension = job.parameters.len();
    let differentiated = job.entries / dimension;
    let copies = |point: &Vec<f64>| point[job.parameters.clone()].repeat(differentiated);
    let copies: Vec<f64> = job.points.iter().flat_map(copies).collect();
    fs::write(
        folder.join("copies.json"),
        format!(r#"{{"params_r": {copies:?}}}"#),
    )
    .unwrap();

    let row = row(
        folder,
        index,
        job,
        differentiated,
        "log_prob unconstrained_params=copies.json",
    )?;
    // After the log density comes its gradient, in the order of the unconstrained parameters.
    Ok(row.values().skip(1).copied().collect())
}
