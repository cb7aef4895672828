//! Names for the subexpressions that recur in a list of formulas: common subexpression elimination.
//!
//! A formula is a graph in memory, and may be exponentially longer as text. Tables and stored models
//! both write it as a list of definitions, and differ only in which parts are worth a name.

use rustc_hash::FxHashMap;

use super::tree::{Expr, Node};

/// A reader would rather meet a shorter part again than look up its name. The unit is that of [`Expr::length`].
const LEAST_NAMED_LENGTH: usize = 13;

/// Which subexpressions are given a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Naming {
    /// For people: integrals and sums over a bound name, and the long sums and calls that recur. Products and powers
    /// are written out, since they read best whole.
    ForReading,
    /// For a parser: whatever recurs and has more than `largest_repeated` nodes, so that the text is linear in the size
    /// of the graph, and whatever is nested `depth_limit` deep.
    ForStorage {
        largest_repeated: usize,
        depth_limit: usize,
    },
}

/// A name, and what it stands for. The value may use earlier names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct NamedPart {
    pub name: String,
    pub value: Expr,
}

/// Formulas in terms of named parts.
#[derive(Clone, Debug)]
pub(crate) struct Abbreviated {
    /// Each part comes after those that it uses.
    pub parts: Vec<NamedPart>,
    pub formulas: Vec<Expr>,
}

/// Gives `names` in turn to the parts of `formulas` that `naming` picks. No name may occur in a formula already. Once
/// the names run out, parts are left in place.
pub(crate) fn abbreviate(
    formulas: &[Expr],
    naming: Naming,
    mut names: impl Iterator<Item = String>,
) -> Abbreviated {
    let recurs = recurrence(formulas, naming);

    let mut parts = Vec::new();
    let mut name_if_due = |original: &Expr, shortened: Expr| {
        if naming.picks(&shortened, recurs[original])
            && let Some(name) = names.next()
        {
            let symbol = Expr::symbol(&name);
            parts.push(NamedPart {
                name,
                value: shortened,
            });
            return symbol;
        }
        shortened
    };

    let mut done = FxHashMap::default();
    let formulas = formulas
        .iter()
        .map(|formula| formula.rebuild(&mut done, &mut name_if_due))
        .collect();
    Abbreviated { parts, formulas }
}

/// How often a subexpression would be written, were it not named.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Occurs {
    Once,
    Repeatedly,
}

/// How often each subexpression occurs. What is inside a part that can be named is counted only once.
fn recurrence(formulas: &[Expr], naming: Naming) -> FxHashMap<&Expr, Occurs> {
    let mut occurrences = FxHashMap::default();
    let mut pending: Vec<&Expr> = formulas.iter().collect();

    while let Some(expr) = pending.pop() {
        match occurrences.get(expr) {
            None => {
                occurrences.insert(expr, Occurs::Once);
                pending.extend(expr.children());
            }
            Some(Occurs::Once) => {
                occurrences.insert(expr, Occurs::Repeatedly);
                // What is written out each time makes its own parts recur.
                if naming == Naming::ForReading && !is_sum_or_call(expr) {
                    pending.extend(expr.children());
                }
            }
            Some(Occurs::Repeatedly) => {}
        }
    }
    occurrences
}

fn is_sum_or_call(expr: &Expr) -> bool {
    matches!(expr.node(), Node::Sum(_) | Node::Call(..))
}

impl Naming {
    /// Whether to name `part`, whose own parts have been named already.
    fn picks(self, part: &Expr, occurs: Occurs) -> bool {
        if part.children().is_empty() {
            return false;
        }

        let recurs = occurs == Occurs::Repeatedly;
        match self {
            Self::ForReading if matches!(part.node(), Node::Binder(..)) => true,
            Self::ForReading => {
                recurs && is_sum_or_call(part) && part.length() >= LEAST_NAMED_LENGTH
            }
            Self::ForStorage {
                largest_repeated,
                depth_limit,
            } => (recurs && part.size() > largest_repeated) || part.depth() >= depth_limit,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn numbered() -> impl Iterator<Item = String> {
        (1..).map(|number| format!("t{number}"))
    }

    /// The definitions and then the formulas, as text.
    fn lines(texts: &[&str], naming: Naming) -> Vec<String> {
        let formulas: Vec<Expr> = texts.iter().map(|text| text.parse().unwrap()).collect();
        let Abbreviated { parts, formulas } = abbreviate(&formulas, naming, numbered());

        let definitions = parts
            .iter()
            .map(|part| format!("{} = {}", part.name, part.value));
        definitions
            .chain(formulas.iter().map(Expr::to_string))
            .collect()
    }

    const WHATEVER_RECURS: Naming = Naming::ForStorage {
        largest_repeated: 1,
        depth_limit: usize::MAX,
    };

    #[test]
    fn the_inside_of_a_named_part_does_not_recur_with_it() {
        assert_eq!(
            lines(&["exp(a + b)", "x*exp(a + b)"], WHATEVER_RECURS),
            ["t1 = exp(a + b)", "t1", "x*t1"]
        );
    }

    #[test]
    fn a_reader_gets_names_only_for_long_sums_and_calls() {
        let product = "(a + b)*(a + b + c + d + f + g + h)";
        assert_eq!(
            lines(&[product, product], Naming::ForReading),
            ["t1 = a + b + c + d + f + g + h", "(a + b)*t1", "(a + b)*t1"]
        );
    }

    #[test]
    fn storage_is_linear_in_the_graph_and_loses_nothing() {
        const LEVELS: usize = 40;
        let naming = Naming::ForStorage {
            largest_repeated: 1,
            depth_limit: usize::MAX,
        };
        let double = |inner: Expr| inner.exp() + inner.log();
        let tower = |levels: usize| (0..levels).fold(Expr::symbol("x"), |inner, _| double(inner));

        let stored = abbreviate(&[tower(LEVELS)], naming, numbered());
        assert_eq!(stored.parts.len(), LEVELS - 1);
        assert!(stored.parts.iter().all(|part| part.value.size() == 5));

        let stored = abbreviate(&[tower(5)], naming, numbered());
        let mut restored = stored.formulas[0].clone();
        for part in stored.parts.iter().rev() {
            restored = restored.replace(&part.name, &part.value);
        }
        assert_eq!(restored, tower(5));
    }

    #[test]
    fn storage_breaks_up_what_is_too_deep() {
        let naming = Naming::ForStorage {
            largest_repeated: 1,
            depth_limit: 3,
        };
        assert_eq!(
            lines(&["sin(cos(exp(x)))"], naming),
            ["t1 = cos(exp(x))", "sin(t1)"]
        );
    }

    #[test]
    fn parts_stay_in_place_once_the_names_run_out() {
        let formula: Expr = "exp(x) + sin(exp(x))".parse().unwrap();
        let formulas = [formula];
        let kept = abbreviate(&formulas, WHATEVER_RECURS, std::iter::empty());
        assert!(kept.parts.is_empty());
        assert_eq!(kept.formulas, formulas);
    }
}
