//! Many exported files as one program, which calls their functions at given points.
//!
//! A folder holds the files `m0`, `m1`, … and one of the `drivers/`. Each line of `jobs.txt` is a [`Job`]. For job k, the
//! driver reads `k.in` and writes `k.out`, which are raw doubles, a point at a time. It puts any error or warning in `k.err`.

use std::fmt::Write;
use std::fs;
use std::ops::Range;
use std::path::Path;

use divgeo::Function;

use crate::common::shell;
use crate::stan;
use crate::targets::Target;

/// Exported C must draw no warning from these. `CFLAGS` can add others, such as `-march=native`.
pub const CC: &str = "cc -O1 -Wall -Wextra -Werror $CFLAGS";
/// The lines of a tool's complaint that are shown.
const COMPLAINT_LINES: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Call {
    /// With numbers, one point at a time.
    Singly,
    /// With an array for each argument.
    Arrays,
    /// The same, under `jax.jit`.
    Jit,
    /// Its gradient in the parameters, by the framework's reverse mode.
    Gradient,
}

impl Call {
    pub fn name(self) -> &'static str {
        match self {
            Self::Singly => "singly",
            Self::Arrays => "arrays",
            Self::Jit => "jit",
            Self::Gradient => "gradient",
        }
    }
}

pub struct Job {
    /// Its place among the sources.
    pub file: usize,
    pub function: Function,
    pub call: Call,
    /// The numbers that it gives for one point.
    pub entries: usize,
    /// The places of the parameters among the arguments.
    pub parameters: Range<usize>,
    pub points: Vec<Vec<f64>>,
}

impl Job {
    pub fn arguments(&self) -> usize {
        self.points[0].len()
    }

    fn line(&self, index: usize) -> String {
        let Self {
            file,
            function,
            entries,
            ..
        } = self;
        let Range { start, end } = self.parameters;
        let call = self.call.name();
        let arguments = self.arguments();
        format!("{index} m{file} {function} {call} {arguments} {entries} {start} {end}\n")
    }
}

pub struct Reply {
    /// All the entries at each point in turn, or none.
    pub values: Vec<f64>,
    /// An error or a warning.
    pub complaint: Option<String>,
}

impl Reply {
    pub fn failure(complaint: String) -> Self {
        Self {
            values: Vec::new(),
            complaint: Some(shortened(&complaint)),
        }
    }
}

#[derive(Default)]
pub struct Batch {
    pub sources: Vec<String>,
    pub jobs: Vec<Job>,
}

impl Batch {
    /// The reply to each job.
    pub fn run(&self, target: &Target, folder: &Path) -> Vec<Reply> {
        fs::create_dir_all(folder).unwrap();
        let write = |name: &str, text: &str| fs::write(folder.join(name), text).unwrap();
        for (index, source) in self.sources.iter().enumerate() {
            write(&format!("m{index}.{}", target.extension), source);
        }
        if target.name == "stan" {
            return stan::run(self, folder);
        }

        let mut lines = String::new();
        for (index, job) in self.jobs.iter().enumerate() {
            lines += &job.line(index);
            let numbers = job.points.iter().flatten();
            let bytes: Vec<u8> = numbers.flat_map(|own| own.to_ne_bytes()).collect();
            fs::write(folder.join(format!("{index}.in")), bytes).unwrap();
            for stale in ["out", "err"] {
                fs::remove_file(folder.join(format!("{index}.{stale}"))).ok();
            }
        }
        write("jobs.txt", &lines);

        let (driver, script) = self.driver(target);
        write(&format!("driver.{}", target.extension), &driver);
        let crash = shell(folder, &script).err();

        let reply = |(index, job)| read_reply(folder, index, job, crash.as_deref());
        self.jobs.iter().enumerate().map(reply).collect()
    }

    /// The text of the driver, and the shell command that runs it.
    fn driver(&self, target: &Target) -> (String, String) {
        match target.name {
            "c" => (
                include_str!("drivers/driver.c").into(),
                format!(
                    "for c in m*.c; do m=${{c%.c}}; {CC} -shared -fPIC -o $m.so $c -lm 2>$m.err; done; \
                     cc driver.c -ldl && ./a.out"
                ),
            ),
            "rust" => (
                include_str!("drivers/driver.rs").to_string() + &self.rust_calls(),
                "rustc -D warnings --edition 2024 driver.rs && ./driver".into(),
            ),
            "r" => (
                include_str!("drivers/driver.R").into(),
                "Rscript driver.R".into(),
            ),
            "julia" => (
                include_str!("drivers/driver.jl").into(),
                "julia --startup-file=no --depwarn=error -O0 driver.jl".into(),
            ),
            name => (
                include_str!("drivers/driver.py").into(),
                format!("{} driver.py {name}", target.python()),
            ),
        }
    }

    /// Rust cannot find a function by its name as it runs.
    fn rust_calls(&self) -> String {
        let mut text: String = (0..self.sources.len())
            .map(|own| format!("mod m{own};\n"))
            .collect();
        text += "fn main() {\n";
        for (index, job) in self.jobs.iter().enumerate() {
            let Job { file, function, .. } = job;
            let count = job.arguments();
            let arguments: String = (0..count).map(|own| format!("p[{own}],")).collect();
            let call = format!("m{file}::{function}({arguments}).entries()");
            writeln!(text, "    run({index}, {count}, &|p| {call});").unwrap();
        }
        text + "}\n"
    }
}

fn read_reply(folder: &Path, index: usize, job: &Job, crash: Option<&str>) -> Reply {
    let said = |name: String| {
        fs::read_to_string(folder.join(name))
            .ok()
            .filter(|own| !own.is_empty())
    };
    let complaint = said(format!("m{}.err", job.file)).or_else(|| said(format!("{index}.err")));

    let bytes = fs::read(folder.join(format!("{index}.out"))).unwrap_or_default();
    let values: Vec<f64> = bytes
        .as_chunks()
        .0
        .iter()
        .copied()
        .map(f64::from_ne_bytes)
        .collect();
    if values.len() != job.points.len() * job.entries {
        let cause = complaint.or(crash.map(String::from));
        return Reply::failure(cause.unwrap_or_else(|| "the number of values is wrong".into()));
    }
    Reply {
        values,
        complaint: complaint.as_deref().map(shortened),
    }
}

fn shortened(complaint: &str) -> String {
    let lines: Vec<&str> = complaint.trim().lines().take(COMPLAINT_LINES).collect();
    lines.join("\n        ")
}
