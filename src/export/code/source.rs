//! A whole source file: the header, the routines, and all that they call.

use std::collections::BTreeSet;

use super::dialect::{Definition, Dialect, Sections};
use super::forms::{self, Quadratures, StoredColumns};
use super::language::Language;
use super::languages::dialect_of;
use super::lines::Lines;
use super::subset::Library;
use super::tree::{Function, Role};
use crate::export::routine::Routine;

/// A whole source file. The `notes` may hold the user's text, and become its header.
pub(in crate::export) fn source(
    language: Language,
    notes: &[String],
    routines: &[Routine],
) -> String {
    source_with(Library::standard(), language, notes, routines)
}

pub(super) fn source_with(
    library: &Library,
    language: Language,
    notes: &[String],
    routines: &[Routine],
) -> String {
    let dialect = &*dialect_of(language);
    let mut sections = Sections::default();
    let mut stored = StoredColumns::default();
    let mut quadratures = Quadratures::default();

    for routine in routines {
        let name = dialect.public_name(&routine.name);
        sections.public_names.push(name);
        for function in forms::functions(
            routine,
            language,
            dialect,
            library,
            &mut stored,
            &mut quadratures,
        ) {
            match function.role {
                Role::Public(_) => sections.public.push(defined(dialect, function).text),
                _ => sections.forms.push(defined(dialect, function)),
            }
        }
    }
    for function in quadratures.functions(language, dialect, library) {
        sections.forms.push(defined(dialect, function));
    }
    for record in quadratures.records() {
        let text = privately(dialect, |lines| dialect.record(&record, lines));
        sections.records.push(text);
    }
    for (name, values) in stored.named() {
        let write = |lines: &mut Lines| {
            dialect.stored(
                &dialect.private_name(&name),
                &dialect.numbers(values),
                lines,
            );
        };
        sections.stored.push(privately(dialect, write));
    }
    bring_along(dialect, library, &mut sections);

    let mut header = Lines::new(dialect.words().comment, 0);
    notes.iter().for_each(|note| header.comment(note));
    format!("{}\n{}", header.into_text(), dialect.file(&sections))
}

fn defined(dialect: &dyn Dialect, function: Function) -> Definition {
    let is_public = matches!(function.role, Role::Public(_));
    let mut lines = Lines::new(
        dialect.words().comment,
        dialect.margins()[usize::from(is_public)],
    );
    dialect.function(function.clone(), &mut lines);
    Definition {
        text: lines.into_text(),
        function,
    }
}

/// The text that `write` makes, indented as what is private is.
fn privately(dialect: &dyn Dialect, write: impl FnOnce(&mut Lines)) -> String {
    let mut lines = Lines::new(dialect.words().comment, dialect.margins()[0]);
    write(&mut lines);
    lines.into_text()
}

/// Adds the definition of each private name that `sections` mention, and of those that these mention in turn.
fn bring_along(dialect: &dyn Dialect, library: &Library, sections: &mut Sections) {
    let mut wanted: BTreeSet<String> = BTreeSet::new();
    let want = |wanted: &mut BTreeSet<String>, text: &str| {
        wanted.extend(private_names(dialect, text).map(String::from));
    };
    for text in sections
        .public
        .iter()
        .map(String::as_str)
        .chain(sections.private())
    {
        want(&mut wanted, text);
    }

    // A function of the library calls only those before it, so going backwards finds all that are needed.
    for function in library.functions().iter().rev() {
        if wanted.contains(&dialect.private_name(&function.name)) {
            let definition = defined(dialect, library.localised(function, dialect));
            want(&mut wanted, &definition.text);
            sections.library.push(definition);
        }
    }
    sections.library.reverse();

    // One of the support calls only those after it.
    for text in support(dialect) {
        if private_names(dialect, &text)
            .next()
            .is_some_and(|name| wanted.contains(name))
        {
            want(&mut wanted, &text);
            sections
                .support
                .push(privately(dialect, |lines| lines.verbatim(&text)));
        }
    }
    sections.support.extend(
        wanted
            .iter()
            .filter_map(|name| dialect.other_definition(name)),
    );

    for record in library.records() {
        if wanted.contains(&dialect.private_name(&record.name)) {
            sections
                .records
                .push(privately(dialect, |lines| dialect.record(record, lines)));
        }
    }
}

/// The definitions of a language's support. Each begins at the margin after a blank line, and the first private name
/// in it is its own. Imports are only for the language's own tools.
pub(super) fn support(dialect: &dyn Dialect) -> Vec<String> {
    let mut definitions: Vec<String> = Vec::new();
    for paragraph in dialect.words().support.split("\n\n") {
        let paragraph = paragraph.trim_matches('\n');
        match definitions.last_mut() {
            Some(last) if paragraph.starts_with(' ') => *last += &format!("\n\n{paragraph}"),
            _ if paragraph.starts_with("import ") => {}
            _ => definitions.push(paragraph.into()),
        }
    }
    definitions
}

/// The names in `text` that have the private prefix, outside lines of comment.
pub(super) fn private_names<'t>(
    dialect: &'t dyn Dialect,
    text: &'t str,
) -> impl Iterator<Item = &'t str> {
    let words = dialect.words();
    text.lines()
        .filter(|line| !line.trim_start().starts_with(words.comment))
        .flat_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'))
        .filter(|word| word.starts_with(words.prefix))
}
