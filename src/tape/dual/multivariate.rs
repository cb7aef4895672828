//! Functions whose orders or shapes vary, by their Taylor polynomials in all the arguments that do.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::steps::Jet;
use crate::expr::functions::{MAX_ARITY, MultiIndex, placeholders};
use crate::expr::{Expr, Func};
use crate::real::Real;
use crate::tape::program::Tape;

/// Which Taylor polynomial is meant.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    function: Func,
    varies: SmallVec<[bool; MAX_ARITY]>,
    degree: usize,
}

/// A monomial in the arguments' offsets, as an earlier one times the offset at `position`.
struct Monomial {
    lower: usize,
    position: usize,
}

/// The Taylor polynomial of a function, about any point.
pub(super) struct Polynomial {
    /// Those after the constant one, which is number 0, by rising degree.
    monomials: Vec<Monomial>,
    /// Of the function's arguments. It is a tape so that the derivatives in an order are found together.
    coefficients: Tape,
}

impl Polynomial {
    /// That of `function` in those `arguments` that vary, up to a total `degree`. Each is made once for each thread.
    pub(super) fn of<J: Jet>(function: Func, arguments: &[&J], degree: usize) -> Rc<Self> {
        thread_local! {
            static KNOWN: RefCell<FxHashMap<Key, Rc<Polynomial>>> = RefCell::default();
        }

        let key = Key {
            function,
            varies: arguments.iter().map(|own| own.varies()).collect(),
            degree,
        };
        KNOWN.with_borrow_mut(|known| {
            let entry = known.entry(key);
            entry
                .or_insert_with_key(|key| Rc::new(Self::new(key)))
                .clone()
        })
    }

    fn new(key: &Key) -> Self {
        let (names, symbols) = placeholders(key.varies.len());
        let mut monomials = Vec::new();
        let mut indices = vec![MultiIndex::default()];
        let mut coefficients = vec![Expr::call(key.function, symbols)];

        let mut lower = 0;
        while lower < indices.len() && indices[lower].order() < key.degree {
            // Positions are added from the last to the first, so that each monomial is met once.
            let last = indices[lower].positions().next().unwrap_or(names.len() - 1);
            for position in (0..=last).filter(|position| key.varies[*position]) {
                let index = indices[lower].raised(position);
                let derivative = coefficients[lower].derivative_or_undefined(&names[position]);
                coefficients.push(derivative / i32::from(index.0[position]));
                indices.push(index);
                monomials.push(Monomial { lower, position });
            }
            lower += 1;
        }

        Self {
            monomials,
            coefficients: Tape::compile(&coefficients, &names),
        }
    }

    /// The coefficients about `point`, the value first.
    pub(super) fn coefficients<R: Real>(&self, point: &[R]) -> Vec<R> {
        self.coefficients.eval(point)
    }

    /// Its value, with these constant `coefficients`, at the `offsets` of the arguments from the point.
    pub(super) fn at<J: Jet>(&self, coefficients: &[J], offsets: &[J]) -> J {
        let mut sum = coefficients[0].clone();
        let mut powers: Vec<J> = Vec::with_capacity(self.monomials.len());

        for (monomial, coefficient) in self.monomials.iter().zip(&coefficients[1..]) {
            let offset = &offsets[monomial.position];
            let power = match monomial.lower.checked_sub(1) {
                Some(lower) => powers[lower].times(offset),
                None => offset.clone(),
            };
            sum = sum.plus(&power.times(coefficient));
            powers.push(power);
        }
        sum
    }
}
