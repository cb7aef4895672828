//! Many exported Stan files as one program, since a compilation takes most of a minute.
//!
//! Each file is checked by stanc. They are also run if `CMDSTAN` names the folder of a CmdStan that can build programs.

use std::collections::HashMap;
use std::fmt::Write;
use std::fs;
use std::path::Path;

use regex::{Captures, Regex};

use crate::common::shell;
use crate::programs::{Batch, Call, Job, Reply};
use crate::subjects::variances;

/// The program does one job, which its data choose.
const BLOCKS: &str = "data {
    int job;
    int count;
    int arguments;
    int entries;
    array[count, arguments] real points;
}
generated quantities {
    array[count, arguments] real echo = points;
    array[count, entries] real values;
    for (i in 1:count) {
        array[arguments] real p = points[i];
CALLS    }
}
";

pub fn run(batch: &Batch, folder: &Path) -> Vec<Reply> {
    let check = |file: usize| match shell(folder, &format!("stanc m{file}.stan 2>&1")) {
        Ok(warnings) => Some(warnings).filter(|own| !own.is_empty()),
        Err(error) => Some(error),
    };
    let complaints: Vec<Option<String>> = (0..batch.sources.len()).map(check).collect();

    let can_run = std::env::var_os("CMDSTAN").is_some() && complaints.iter().all(Option::is_none);
    let build = can_run.then(|| {
        fs::write(folder.join("driver.stan"), program(batch)).unwrap();
        shell(folder, "make --silent -C \"$CMDSTAN\" O=1 \"$PWD/driver\"")
    });

    let reply = |(index, job): (usize, &Job)| match (&complaints[job.file], &build) {
        (Some(complaint), _) | (_, Some(Err(complaint))) => Reply::failure(complaint.clone()),
        (None, built) => match built.as_ref().map(|_| sample(folder, index, job)) {
            Some(Err(error)) => Reply::failure(error),
            values => Reply {
                values: values.and_then(Result::ok).unwrap_or_default(),
                complaint: None,
            },
        },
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
        let call = Regex::new(r"(\w+)\(").unwrap();

        let mut names: HashMap<String, String> = HashMap::new();
        let source = comment.replace_all(source, "");
        for found in definition.find_iter(&source) {
            let mut calls = call
                .captures_iter(found.as_str())
                .map(|own| own[1].to_string());
            let name = calls.find(|own| own != "tuple").unwrap();
            let rename = |names: &HashMap<String, String>| {
                let new = |own: &Captures| {
                    format!("{}(", names.get(&own[1]).map_or(&own[1], String::as_str))
                };
                call.replace_all(found.as_str(), new).into_owned()
            };

            names.insert(name.clone(), String::new());
            let nameless = rename(&names);
            let fresh = format!("f{}_{name}", self.known.len());
            let new_name = self.known.entry(nameless).or_insert(fresh.clone());
            names.insert(name, new_name.clone());
            if *new_name == fresh {
                self.text += &(rename(&names) + "\n");
            }
        }
        names
    }
}

fn program(batch: &Batch) -> String {
    let mut functions = Functions::default();
    let names: Vec<_> = batch.sources.iter().map(|own| functions.add(own)).collect();

    let mut calls = String::new();
    for (index, job) in batch.jobs.iter().enumerate() {
        assert!(job.call == Call::Singly);
        let arguments: Vec<String> = (1..=job.arguments())
            .map(|own| format!("p[{own}]"))
            .collect();
        let name = &names[job.file][&job.function.to_string()];
        let call = format!("{name}({})", arguments.join(", "));

        // A matrix is stored by columns, and an array by rows.
        let entries = match variances(job.function).len() {
            0 => format!("{{{call}}}"),
            2 => format!("to_array_1d({call}')"),
            _ => format!("to_array_1d({call})"),
        };
        writeln!(calls, "        if (job == {index}) values[i] = {entries};").unwrap();
    }
    format!(
        "functions {{\n{}}}\n{}",
        functions.text,
        BLOCKS.replace("CALLS", &calls)
    )
}

fn sample(folder: &Path, index: usize, job: &Job) -> Result<Vec<f64>, String> {
    let count = job.points.len();
    let data = format!(
        r#"{{"job": {index}, "count": {count}, "arguments": {}, "entries": {}, "points": {:?}}}"#,
        job.arguments(),
        job.entries,
        job.points
    );
    fs::write(folder.join("data.json"), data).unwrap();

    let printed = shell(
        folder,
        "./driver sample algorithm=fixed_param num_warmup=0 num_samples=1 data file=data.json \
         output file=draws.csv sig_figs=18 2>&1",
    )?;
    if let Some(place) = printed.find("Exception") {
        return Err(printed[place..].lines().next().unwrap().into());
    }

    let draws = fs::read_to_string(folder.join("draws.csv")).unwrap();
    let mut lines = draws.lines().filter(|line| !line.starts_with('#'));
    let columns = lines.next().unwrap().split(',');
    let numbers = lines
        .next()
        .unwrap()
        .split(',')
        .map(|own| own.parse().unwrap());
    let draw: HashMap<&str, f64> = columns.zip(numbers).collect();

    let mut values = Vec::new();
    for (row, point) in (1..).zip(&job.points) {
        let read = |array: &str, column: usize| draw[format!("{array}.{row}.{column}").as_str()];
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
