//! Values of special functions in raised precision, which the series of all formulas at a site share.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::polynomial::are_equal;
use crate::budget::{self, Meter};
use crate::expr::Func;
use crate::real::{Big, Real};

/// About how many of the budget's steps make one product of two numbers, with its sum.
const STEPS_PER_PRODUCT: u64 = 100;

#[derive(PartialEq, Eq, Hash)]
struct Key {
    function: Func,
    precision: usize,
    /// The bits of the nearest doubles.
    arguments: Vec<u64>,
}

struct Known {
    arguments: Vec<Big>,
    value: Big,
}

#[derive(Default)]
pub(super) struct Numbers(RefCell<FxHashMap<Key, Known>>);

impl Numbers {
    /// The value of a primitive `function`.
    pub(super) fn value(&self, function: Func, arguments: &[Big], work: &Meter) -> Big {
        let key = Key {
            function,
            precision: Big::bits(),
            arguments: arguments.iter().map(|own| own.mid().to_bits()).collect(),
        };
        if let Some(known) = self.0.borrow().get(&key)
            && known
                .arguments
                .iter()
                .zip(arguments)
                .all(|(a, b)| are_equal(a, b))
        {
            return known.value.clone();
        }

        let steps = Meter::exactly(u64::MAX);
        let value = steps.measure(|| function.value(&Vec::from_iter(arguments)));
        work.charge(steps.spent() / STEPS_PER_PRODUCT);

        // A value that was cut short says nothing of the function.
        if !budget::is_stopped() {
            let known = Known {
                arguments: arguments.to_vec(),
                value: value.clone(),
            };
            self.0.borrow_mut().insert(key, known);
        }
        value
    }
}
