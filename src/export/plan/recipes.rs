//! The ways to compute each item, found as they are asked for.

use rustc_hash::FxHashMap;

use super::points::Point;
use super::space::{Space, balls};
use super::task::{Scales, Task};
use crate::budget::Meter;
use crate::export::bounds::{Demand, Entry, Recipe, Truncation};
use crate::export::series::{self, Site};
use crate::expr::Expr;
use crate::real::{Rational, Real};
use crate::simplify::accuracy::{Goal, Stabiliser, without_markers};
use crate::tape::Tape;

/// The work on all the series of one function.
const SERIES_WORK: u64 = 4_000_000;

/// Where a recipe comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    /// It is equal to the formula.
    Respelling,
    /// It is a series, at the site with this index.
    Series(usize),
}

pub(super) struct Recipes<'a> {
    task: &'a Task,
    space: &'a Space,
    /// For each item, equal forms. The first is the best all round.
    spellings: Vec<Vec<Expr>>,
    pub sites: Vec<Site>,
    /// From a point to the variable of each site.
    distances: Tape,
    /// By formula and site.
    series: FxHashMap<(Expr, usize), Option<Recipe>>,
    series_work: Meter,
}

impl<'a> Recipes<'a> {
    pub(super) fn new(task: &'a Task, space: &'a Space, points: &[Point]) -> Self {
        let names = space.names();
        let sites = series::sites(&task.formulas(), &space.algebra, &names);
        let variables: Vec<Expr> = sites.iter().map(|own| own.variable.clone()).collect();

        let mut recipes = Self {
            task,
            space,
            spellings: vec![Vec::new(); task.items.len()],
            sites,
            distances: Tape::compile(&variables, &names),
            series: FxHashMap::default(),
            series_work: Meter::new(SERIES_WORK),
        };
        recipes.add_spellings_for(points);
        recipes
    }

    /// Asks the e-graph for the forms that are the most accurate at `points`.
    pub(super) fn add_spellings_for(&mut self, points: &[Point]) {
        let stabiliser = Stabiliser::new(&self.space.algebra, &self.space.names(), points);

        let derived = self.task.entries(&self.task.derived(), Scales::Computed);
        let goal = |entry: Entry| Goal {
            formula: entry.recipe.formula,
            scale: match entry.demand {
                // A log density may be accepted with fewer, but where it is tiny it should keep all its digits.
                Demand::Within(scale) if !self.space.is_log_density => scale,
                _ => 0.into(),
            },
        };
        let goals: Vec<Goal> = derived.into_iter().map(goal).collect();

        let found = stabiliser.forms_of_all(&goals).into_iter().zip(goals);
        for ((forms, Goal { formula, .. }), spellings) in found.zip(&mut self.spellings) {
            for form in forms.into_iter().chain([formula]) {
                if !spellings.contains(&form) {
                    spellings.push(form);
                }
            }
        }
    }

    /// The best all round for each item.
    pub(super) fn first(&self) -> Vec<Recipe> {
        let first = |spellings: &Vec<Expr>| Recipe::from(spellings[0].clone());
        self.spellings.iter().map(first).collect()
    }

    /// For each item, the form that loses least at `points`, whatever its price.
    pub(super) fn safest(&self, points: &[Point]) -> Vec<Recipe> {
        let stabiliser = Stabiliser::new(&self.space.algebra, &self.space.names(), points);
        let items = self.task.items.iter();
        items
            .map(|item| stabiliser.safest(&item.formula).into())
            .collect()
    }

    pub(super) fn respellings(&self, item: usize) -> Vec<Recipe> {
        let spellings = self.spellings[item].iter().cloned();
        spellings.map(Recipe::from).collect()
    }

    /// The sites whose series may converge at `point`, the nearest first. Crossings, whose series are longer, come last.
    pub(super) fn sites_near(&self, point: &[f64]) -> Vec<usize> {
        let variables = self.distances.eval(&balls(point));
        let distance = |site: &usize| variables[*site].mid().abs();

        let mut near: Vec<usize> = (0..self.sites.len()).collect();
        near.retain(|site| distance(site) < 1.0);
        near.sort_by(|left, right| distance(left).total_cmp(&distance(right)));
        near.sort_by_key(|site| self.sites[*site].is_crossing());
        near
    }

    /// `entries`, each with a branch for its limit on any site where it is 0/0. No precision is enough there.
    pub(super) fn with_limits(&self, mut entries: Vec<Entry>) -> Vec<Entry> {
        let work = Meter::new(SERIES_WORK);
        let mut done: FxHashMap<Expr, Expr> = FxHashMap::default();
        let mut fill = |formula: &mut Expr| {
            let find = |own: &Expr| {
                series::with_limits(
                    &without_markers(own),
                    &self.sites,
                    &self.space.algebra,
                    &work,
                )
            };
            *formula = done.entry(formula.clone()).or_insert_with_key(find).clone();
        };

        for entry in &mut entries {
            fill(&mut entry.recipe.formula);
        }
        for entry in &mut entries {
            if let Demand::Within(scale) = &mut entry.demand {
                fill(scale);
            }
        }
        entries
    }

    pub(super) fn series(&mut self, item: usize, site: usize) -> Option<Recipe> {
        let formula = &self.task.items[item].formula;
        let expand = || {
            let site = &self.sites[site];
            let found = site.expand(formula, &self.space.algebra, &self.series_work)?;
            Some(Recipe {
                formula: found.value,
                truncation: Some(Truncation {
                    variable: site.variable.clone(),
                    remainder: found.remainder,
                    radius: Rational::try_from(found.radius).ok()?,
                    region: found.region,
                }),
            })
        };
        let key = (formula.clone(), site);
        self.series.entry(key).or_insert_with(expand).clone()
    }
}
