//! The mixed derivatives of a divergence in code, where its two points meet, and the primitive tensors that they are.

use std::cmp::Ordering;

use rustc_hash::FxHashMap;

use crate::budget;
use crate::error::{Error, Result};
use crate::expr::printer::{decimal, rounded};
use crate::geometry::quantity::Part;
use crate::geometry::tensor::Tensor;
use crate::real::Real;
use crate::tape::dual::{Epsilons, Hyper, TieBreak, part, seeded, with_ties};

/// The digits of a number in a message.
const SHOWN_DIGITS: usize = 10;

/// A caller's code, on hyper-dual numbers in one precision.
pub(super) type Code<'c, R> = &'c dyn Fn(&[Hyper<R>], &[Hyper<R>]) -> Hyper<R>;

/// The coordinates that one run of the code moves: two of the first point by ε₁ and ε₂, and two of the second by ε₃
/// and ε₄.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Moved {
    first: [usize; 2],
    second: [usize; 2],
}

/// What the code returned for one choice of coordinates.
struct Run<R> {
    result: Hyper<R>,
    /// Its results with ties broken in other ways, if it compared any two numbers that are equal at the point.
    alternatives: Vec<Hyper<R>>,
}

/// The derivatives of `code` at one point of the diagonal. Each run is kept, since it gives several of them.
pub(super) struct Derivatives<'c, R> {
    code: Code<'c, R>,
    point: &'c [f64],
    /// Whether no higher precision will be tried.
    is_last: bool,
    runs: FxHashMap<Moved, Run<R>>,
}

impl<'c, R: Real> Derivatives<'c, R> {
    pub(super) fn new(code: Code<'c, R>, point: &'c [f64], is_last: bool) -> Self {
        Self {
            code,
            point,
            is_last,
            runs: FxHashMap::default(),
        }
    }

    /// Runs the code once. If it meets a *tie*, a comparison of two numbers that are equal at the point, it is run
    /// again with the ties broken in other ways, so that a kink there shows.
    fn run(&self, moved: Moved) -> Run<R> {
        let mut first = Vec::with_capacity(self.point.len());
        let mut second = Vec::with_capacity(self.point.len());
        for (index, value) in self.point.iter().enumerate() {
            let seed = |coordinate: usize| f64::from(coordinate == index);
            let [i, j] = moved.first.map(seed);
            let [k, l] = moved.second.map(seed);
            first.push(seeded(R::exact(*value), [i, j, 0.0, 0.0]));
            second.push(seeded(R::exact(*value), [0.0, 0.0, k, l]));
        }

        let run_with = |rule: TieBreak| with_ties(rule, || (self.code)(&first, &second));
        let (result, ties) = run_with(TieBreak::Always(Ordering::Equal));
        let mut alternatives = Vec::new();
        if ties > 0 {
            // Any two ties come out differently under one of these rules.
            let apart = (0..ties.next_power_of_two().ilog2()).map(TieBreak::ByBit);
            let alike = [Ordering::Less, Ordering::Greater].map(TieBreak::Always);
            alternatives.extend(apart.chain(alike).map(|rule| run_with(rule).0));
        }
        Run {
            result,
            alternatives,
        }
    }

    /// The coefficient of the product of `epsilons`, when ε₁ and ε₂ move the coordinates `first` of the first point,
    /// and ε₃ and ε₄ move `second` of the second. It fails if that is not finite, or depends on how ties are broken.
    fn coefficient(
        &mut self,
        first: [usize; 2],
        second: [usize; 2],
        epsilons: Epsilons<'_>,
    ) -> Result<R> {
        let moved = Moved { first, second };
        if !self.runs.contains_key(&moved) {
            budget::check()?;
            self.runs.insert(moved, self.run(moved));
        }

        let run = &self.runs[&moved];
        let mut value = part(&run.result, epsilons).clone();
        if !value.is_valid() {
            return Err(self.unless_more_bits_help(if epsilons.is_empty() {
                "the divergence is not finite at this point"
            } else {
                "a derivative of the divergence is not finite at this point"
            }));
        }

        for alternative in &run.alternatives {
            let gap = part(alternative, epsilons).clone() - part(&run.result, epsilons);
            if !gap.is_valid() || is_nonzero(&gap) {
                return Err(self.unless_more_bits_help(
                    "the divergence is not smooth at this point: its code branches there, and the branches differ",
                ));
            }
            value = value.widened(gap.log2_bound());
        }
        Ok(value)
    }

    /// A failure that an overflow or a lost digit could have caused is a finding only in the last precision.
    fn unless_more_bits_help(&self, message: &str) -> Error {
        if self.is_last {
            Error::nonexistent(message)
        } else {
            Error::not_computed(message)
        }
    }

    /// Refuses code that is not zero and stationary on the diagonal, at the point and to first order around it.
    pub(super) fn require_divergence(&mut self) -> Result<()> {
        let shown = |value: &R| decimal(rounded(value.mid(), SHOWN_DIGITS));

        let value = self.coefficient([0, 0], [0, 0], &[])?;
        if is_nonzero(&value) {
            return Err(Error::nonexistent(format!(
                "the divergence must be zero where its two points meet, but it is {}",
                shown(&value)
            )));
        }

        for i in 0..self.point.len() {
            for (which, unit) in [("first", 1), ("second", 3)] {
                let slope = self.coefficient([i, i], [i, i], &[unit])?;
                if is_nonzero(&slope) {
                    return Err(Error::nonexistent(format!(
                        "the divergence has no minimum where its two points meet: its derivative in coordinate {i} \
                         of the {which} point is {}",
                        shown(&slope)
                    )));
                }
            }
        }

        for j in 0..self.point.len() {
            for i in 0..=j {
                self.require_one_metric([i, j])?;
            }
        }
        Ok(())
    }

    /// For a divergence, ∂_i ∂_j D, ∂′_i ∂′_j D, −∂_i ∂′_j D and −∂_j ∂′_i D are all g_ij.
    fn require_one_metric(&mut self, pair: [usize; 2]) -> Result<()> {
        let mut along = |epsilons: Epsilons<'_>| self.coefficient(pair, pair, epsilons);
        let metric = -along(&[1, 4])?;
        let others = [along(&[1, 2])?, along(&[3, 4])?, -along(&[2, 3])?];

        if others
            .into_iter()
            .any(|other| is_nonzero(&(other - &metric)))
        {
            let [i, j] = pair;
            return Err(Error::nonexistent(format!(
                "the divergence has a minimum of zero at this point but not at its neighbours: its second \
                 derivatives in coordinates {i} and {j} do not all give the same metric"
            )));
        }
        Ok(())
    }

    /// Γ_ijk = −∂′_i ∂′_j ∂_k D.
    fn gamma(&mut self, at: &[usize]) -> Result<R> {
        Ok(-self.coefficient([at[2]; 2], [at[0], at[1]], &[1, 3, 4])?)
    }

    /// Γ̃_ijk = −∂_i ∂_j ∂′_k D.
    fn gamma_dual(&mut self, at: &[usize]) -> Result<R> {
        Ok(-self.coefficient([at[0], at[1]], [at[2]; 2], &[1, 2, 3])?)
    }

    /// M_ij,kl = −∂_i ∂_j ∂′_k ∂′_l D.
    fn fourth(&mut self, mut first: [usize; 2], mut second: [usize; 2]) -> Result<R> {
        first.sort_unstable();
        second.sort_unstable();
        Ok(-self.coefficient(first, second, &[1, 2, 3, 4])?)
    }

    fn entry(&mut self, primitive: Part, at: &[usize]) -> Result<R> {
        match primitive {
            Part::GAMMA => self.gamma(at),
            Part::GAMMA_DUAL => self.gamma_dual(at),
            Part::CUBIC => Ok(self.gamma_dual(at)? - self.gamma(at)?),
            Part::Curl => {
                let [i, j, k, l] = [at[0], at[1], at[2], at[3]];
                Ok(self.fourth([j, k], [i, l])? - self.fourth([i, k], [j, l])?)
            }
            _ => Ok(-self.coefficient([at[0], at[1]], [at[0], at[1]], &[1, 4])?),
        }
    }

    /// The metric, a connection, the cubic tensor or the curl.
    pub(super) fn tensor(&mut self, primitive: Part) -> Result<Tensor<R>> {
        let shape = primitive.shape();
        let n = self.point.len();

        let distinct = shape.distinct(n).map(|at| self.entry(primitive, &at));
        let mut entries = distinct.collect::<Result<Vec<R>>>()?.into_iter();
        let next = |_: &[usize]| entries.next().unwrap_or_else(R::invalid);
        Ok(shape.fill_field(n, &R::exact(0.0), next))
    }
}

/// Whether its error bound excludes zero.
fn is_nonzero<R: Real>(value: &R) -> bool {
    value.sign().is_some_and(Ordering::is_ne)
}
