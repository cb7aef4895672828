//! The rules for accuracy, as data. A test puts each through the check that a user's rule must pass.

use std::sync::LazyLock;

use crate::simplify::built_in::identities;
use crate::simplify::identity::Identity;

/// In the notation of the built-in rules. The last two give a value to 0·log 0, which has none as it is written.
const TABLE: &str = "\
log near one: log(a) -> log1p(a - 1)
log1p far from zero: log1p(a) -> log(1 + a)
exp near one: exp(a) - 1 -> expm1(a)
power near one: a^b - 1 -> expm1(b*log(a)) if a > 0
power by its log: a^b -> exp(b*log(a)) if a > 0
difference of exps: exp(a) - exp(b) -> exp(b)*expm1(a - b)
difference of logistics: 1/(1 + exp(a)) - 1/(1 + exp(b)) -> -expm1(a - b)/((1 + exp(a))*(1 + exp(-b)))
cosh near one: cosh(a) - 1 -> 2*sinh(a/2)^2
square near one: 1 - a^2 -> (1 - a)*(1 + a)
difference of squares: a^2 - b^2 -> (a - b)*(a + b)
root near one: sqrt(a) - 1 -> (a - 1)/(sqrt(a) + 1)
difference of roots: sqrt(a) - sqrt(b) -> (a - b)/(sqrt(a) + sqrt(b)) if a > 0
difference of cosines: cos(a) - cos(b) -> -2*sin((a + b)/2)*sin((a - b)/2)
no multiple of a log: b*log(a) -> if(abs(a) + abs(b) == 0, 0, b*log(a))
power times its log: a^b*log(a) -> if(a == 0, 0, a^b*log(a)) if b > 0";

pub(in crate::simplify::accuracy) static RULES: LazyLock<Vec<Identity>> =
    LazyLock::new(|| identities(TABLE).collect());
