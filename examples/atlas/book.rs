//! The atlas as one PDF, put together from the tables' LaTeX fragments.

use std::io::{Error, Result};
use std::path::Path;
use std::process::Command;

use divgeo::{Catalogue, Format};

use crate::Entry;

const OPENING: &str = r"\documentclass[a4paper]{article}
\usepackage[margin=25mm]{geometry}
\usepackage{amsmath,longtable,multicol}
\usepackage[hidelinks]{hyperref}
\allowdisplaybreaks
\setlength{\parindent}{0pt}
\pagestyle{myheadings}
\title{An atlas of information geometry}
\author{Derived and verified by divgeo}
\date{}
\begin{document}
\maketitle
";

/// The first run finds the page numbers, the second the widths of the tables that hold them, and the third sets both.
const RUNS: usize = 3;
/// TeX holds a whole list of equations in memory, and the longest needs more than it has by default.
const EXTRA_WORDS: &str = "60000000";

pub fn write(entries: &[Entry], catalogue: &Catalogue, folder: &Path) -> Result<()> {
    let mut source = format!("{OPENING}{}{}", contents(entries), census(catalogue));
    source.extend(entries.iter().map(chapter));
    source += "\\end{document}\n";
    std::fs::write(folder.join("atlas.tex"), source)?;

    for _ in 0..RUNS {
        let outcome = Command::new("pdflatex")
            .args(["-interaction=batchmode", "-halt-on-error", "atlas.tex"])
            .env("extra_mem_top", EXTRA_WORDS)
            .env("extra_mem_bot", EXTRA_WORDS)
            .current_dir(folder)
            .output()
            .map_err(|error| Error::other(format!("pdflatex could not be run: {error}")))?;
        if !outcome.status.success() {
            let log = folder.join("atlas.log");
            return Err(Error::other(format!(
                "pdflatex failed: see {}",
                log.display()
            )));
        }
    }

    println!("{}", folder.join("atlas.pdf").display());
    Ok(())
}

fn code(text: &str) -> String {
    format!("\\texttt{{{}}}", text.replace('_', "\\symbol{95}"))
}

fn contents(entries: &[Entry]) -> String {
    let line = |entry: &Entry| {
        format!(
            "{}\\dotfill\\pageref{{{}}}\\par\n",
            code(entry.name),
            entry.name
        )
    };
    let lines: String = entries.iter().map(line).collect();
    format!("\\section*{{Models}}\n\\begin{{multicols}}{{2}}\n{lines}\\end{{multicols}}\n")
}

fn census(catalogue: &Catalogue) -> String {
    let mut text = String::from("\\section*{The families of scipy.stats}\n{\\small\n");

    text += "\\begin{longtable}{@{}p{86mm}lr@{}}\n";
    for (name, family) in catalogue.scipy() {
        let call = code(&format!("{name}({})", family.arguments));
        let case = family.case();
        let model = &family.model;
        text += &format!(
            "\\raggedright {call} {case} & {} & \\pageref{{{model}}}\\\\\n",
            code(model)
        );
    }
    text += "\\end{longtable}\nThese have no model.\n\\begin{longtable}{@{}lp{120mm}@{}}\n";
    for (name, reason) in catalogue.left_out() {
        text += &format!("{} & {reason}\\\\\n", code(name));
    }
    text + "\\end{longtable}}\n"
}

/// The model's table on a new page, with its name and SciPy's calls under its title.
fn chapter(entry: &Entry) -> String {
    let table = entry.table.render(Format::LatexFragment);
    let (title, rest) = table.split_once('\n').unwrap_or((&table, ""));

    let name = entry.name;
    let shown = code(name);
    let calls = entry.in_scipy.iter();
    let calls: String = calls
        .map(|call| format!("In SciPy: {}\\par\n", code(call)))
        .collect();
    format!(
        "\\clearpage\\phantomsection\\label{{{name}}}\\pdfbookmark{{{}}}{{{name}}}\\markright{{{shown}}}\n\
         {title}\n{calls}{rest}",
        name.replace('_', " ")
    )
}
