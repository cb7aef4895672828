//! Series in which the ratio of successive terms is a rational function of the index.
//!
//! That ratio gives the parameters of a hypergeometric function (Petkovšek, Wilf and Zeilberger, 1996, chapter 3),
//!
//! pFq(a; b; z) = Σ_i (a₁)_i ⋯ (a_p)_i / ((b₁)_i ⋯ (b_q)_i) · zⁱ/i!,
//!
//! where (a)_i = a (a + 1) ⋯ (a + i − 1). The function is then looked up in [`Hypergeometric::value`].

use super::conditions::Conditions;
use crate::algebra::Exact;
use crate::expr::Func;
use crate::real::Field;

/// A parameter is listed at most this often. Fewer repeats already put a function beyond the table.
const MAX_REPEATS: usize = 4;
/// The most first terms that a series may lack, as a zero-truncated density's lacks one.
const MAX_MISSING: i32 = 19;

/// What a sum may be written in.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Functions {
    /// Elementary, gamma and Bessel functions.
    Classical,
    /// ₁F₁ and ₂F₁ too.
    Any,
}

/// A function of the index j, as a sum of polynomials in j times hypergeometric terms.
pub(super) struct Summand<'a> {
    j: Exact<'a>,
    parts: Vec<Part<'a>>,
    functions: Functions,
}

/// `polynomial`(j) t_j, for terms with t_0 = `first` and t_(j+1)/t_j = `ratio`.
struct Part<'a> {
    polynomial: Exact<'a>,
    first: Exact<'a>,
    ratio: Ratio<'a>,
}

impl<'a> Summand<'a> {
    /// `function` in that form, if the ratio of each part's successive terms splits into factors linear in `j`.
    pub(super) fn read(function: Exact<'a>, j: Exact<'a>) -> Option<Self> {
        let mut parts = Vec::new();
        for Group { term, polynomial } in group_by_term(function, j)? {
            parts.push(Part {
                polynomial,
                ratio: Ratio::of(term, j)?,
                first: term.at(j, j.ratio(0, 1)),
            });
        }
        Some(Self {
            j,
            parts,
            functions: Functions::Classical,
        })
    }

    /// `function` as a single hypergeometric term, whose sum may then be a ₁F₁ or a ₂F₁.
    pub(super) fn undivided(function: Exact<'a>, j: Exact<'a>) -> Option<Self> {
        let part = Part {
            polynomial: j.ratio(1, 1),
            ratio: Ratio::of(function, j)?,
            first: function.at(j, j.ratio(0, 1)),
        };
        Some(Self {
            j,
            parts: vec![part],
            functions: Functions::Any,
        })
    }

    /// Its sum over j ≥ 0. If `last` is given, each series must end of itself at that index.
    pub(super) fn sum(
        &self,
        last: Option<Exact<'a>>,
        conditions: &Conditions<'a>,
    ) -> Option<Exact<'a>> {
        let sums: Vec<Exact<'a>> = self
            .parts
            .iter()
            .map(|part| part.sum(self.j, last, self.functions, conditions))
            .collect::<Option<_>>()?;
        Some(self.j.algebra.sum(sums))
    }
}

/// `polynomial`(j) × `term`(j).
struct Group<'a> {
    term: Exact<'a>,
    polynomial: Exact<'a>,
}

/// Gathers the terms of `function` that differ only by a number and a power of `j`.
fn group_by_term<'a>(function: Exact<'a>, j: Exact<'a>) -> Option<Vec<Group<'a>>> {
    let mut products = Vec::new();
    for (part, coefficient) in function.separate(&[j])? {
        products.extend(part.terms()?.into_iter().map(|term| (term, coefficient)));
    }

    let mut groups: Vec<Group<'a>> = Vec::new();
    for (product, coefficient) in products {
        let power = j.powi(degree_in(product, j)?);
        let (number, term) = (product / power).split_number();
        let polynomial = coefficient.scaled(&number) * power;
        match groups.iter_mut().find(|group| group.term == term) {
            Some(group) => group.polynomial = group.polynomial + polynomial,
            None => groups.push(Group { term, polynomial }),
        }
    }
    Some(groups)
}

/// The power of `j` among the factors of `product`, if that is whole and positive, and otherwise 0.
fn degree_in<'a>(product: Exact<'a>, j: Exact<'a>) -> Option<i32> {
    let (_, primes) = product.primes()?;
    let degree = primes
        .into_iter()
        .find(|(prime, _)| *prime == j)
        .and_then(|(_, power)| j.algebra.number(power).as_integer());
    Some(degree.unwrap_or(0).max(0))
}

impl<'a> Part<'a> {
    /// Σ polynomial(j) t_j.
    ///
    /// With T_i the terms of the hypergeometric function, Newton's series writes the polynomial as Σ_r Δʳ C(i, r), and
    /// Σ_i C(i, r) T_i is T_r times the function with each parameter raised by r.
    fn sum(
        &self,
        j: Exact<'a>,
        last: Option<Exact<'a>>,
        functions: Functions,
        conditions: &Conditions<'a>,
    ) -> Option<Exact<'a>> {
        let algebra = j.algebra;
        let (function, missing) = self.ratio.to_function(last)?;
        let polynomial_at = |i: i32| self.polynomial.at(j, algebra.number(i - missing));

        let coefficients = self.polynomial.coefficients(j)?;
        let mut differences: Vec<Exact<'a>> =
            (0..).take(coefficients.len()).map(polynomial_at).collect();
        // The function's index is i = j + `missing`, so its first `missing` terms are not in this sum.
        let mut total = -algebra.sum((0..missing).map(|i| polynomial_at(i) * function.term(i)));

        let mut order = 0;
        while let Some(&difference) = differences.first() {
            if !difference.is_zero() {
                let multiple = difference * function.term(order);
                total =
                    total + multiple * function.raised_by(order).value(functions, conditions)?;
            }
            differences = differences
                .windows(2)
                .map(|pair| pair[1] - pair[0])
                .collect();
            order += 1;
        }
        (total * self.first / function.term(missing)).known()
    }
}

/// t_(j+1)/t_j = `z` Π(j + upper)/Π(j + lower).
struct Ratio<'a> {
    z: Exact<'a>,
    upper: Vec<Exact<'a>>,
    lower: Vec<Exact<'a>>,
}

impl<'a> Ratio<'a> {
    /// That of `term`, if it splits into factors that are linear in `j`.
    fn of(term: Exact<'a>, j: Exact<'a>) -> Option<Self> {
        let whole = term.at(j, j + 1) / term;
        let mut ratio = Self {
            z: whole,
            upper: Vec::new(),
            lower: Vec::new(),
        };

        let (_, primes) = whole.primes()?;
        for (prime, power) in primes {
            if !prime.depends_on(&[j]) {
                continue;
            }
            let [constant, slope] = prime.coefficients(j)?[..] else {
                return None;
            };
            let power = j.algebra.number(power).as_integer()?;
            let parameter = constant / slope;

            ratio.z = ratio.z / (j + parameter).powi(power);
            let side = if power > 0 {
                &mut ratio.upper
            } else {
                &mut ratio.lower
            };
            side.extend((0..power.abs()).take(MAX_REPEATS).map(|_| parameter));
        }
        (!ratio.z.depends_on(&[j])).then_some(ratio)
    }

    /// The function whose terms have this ratio, and how many of its terms come before j = 0.
    /// `None` if the series should end at j = `last`, and does not.
    fn to_function(&self, last: Option<Exact<'a>>) -> Option<(Hypergeometric<'a>, i32)> {
        let mut function = Hypergeometric {
            z: self.z,
            upper: self.upper.clone(),
            lower: self.lower.clone(),
            terminates: last.is_some(),
        };
        if let Some(last) = last {
            let place = self.upper.iter().position(|a| (*a + last).is_zero())?;
            function.upper.swap(0, place);
        }

        // One lower parameter must stand for the i! of the definition. If none can, (1)_i/i! = 1 supplies it.
        for (place, b) in self.lower.iter().enumerate() {
            if let Some(missing) = self.terms_before(*b) {
                function.lower.remove(place);
                return Some((function.raised_by(-missing), missing));
            }
        }
        function.upper.push(self.z.ratio(1, 1));
        Some((function, 0))
    }

    /// A lower parameter b = m + 1 gives i! in the index i = j + m. This is m, if the series can be continued back so
    /// far without meeting a zero.
    fn terms_before(&self, b: Exact<'a>) -> Option<i32> {
        let missing = b.as_integer()? - 1;
        let is_continued = |a: &Exact<'a>| !pochhammer(*a - missing, missing).is_zero();
        ((0..=MAX_MISSING).contains(&missing) && self.upper.iter().all(is_continued))
            .then_some(missing)
    }
}

/// (x)_n = x (x + 1) ⋯ (x + n − 1).
fn pochhammer(x: Exact<'_>, n: i32) -> Exact<'_> {
    x.algebra.product((0..n).map(|k| x + k))
}

/// pFq(`upper`; `lower`; `z`).
struct Hypergeometric<'a> {
    z: Exact<'a>,
    upper: Vec<Exact<'a>>,
    lower: Vec<Exact<'a>>,
    /// Whether the first upper parameter is −n for a whole n ≥ 0, so that the series ends at i = n.
    terminates: bool,
}

impl<'a> Hypergeometric<'a> {
    /// Term number `i` of its series.
    fn term(&self, i: i32) -> Exact<'a> {
        let algebra = self.z.algebra;
        let product = |parameters: &[Exact<'a>]| {
            algebra.product(parameters.iter().map(|parameter| pochhammer(*parameter, i)))
        };
        product(&self.upper) / product(&self.lower) * self.z.powi(i)
            / pochhammer(algebra.number(1), i)
    }

    /// The function with `shift` added to every parameter.
    fn raised_by(&self, shift: i32) -> Self {
        let raised = |parameters: &[Exact<'a>]| parameters.iter().map(|a| *a + shift).collect();
        Self {
            upper: raised(&self.upper),
            lower: raised(&self.lower),
            ..*self
        }
    }

    /// Its closed form, if it is one of the few that have one.
    fn value(&self, functions: Functions, conditions: &Conditions<'a>) -> Option<Exact<'a>> {
        let z = self.z;
        match (&self.upper[..], &self.lower[..]) {
            ([], []) => Some(z.exp()),
            // The series of the modified Bessel function, DLMF 10.25.2.
            ([], &[c]) => {
                conditions.require(z)?;
                let scale = c.gamma() * z.pow((-c + 1) / 2);
                Some(scale * z.algebra.call(Func::BesselI, &[c - 1, z.sqrt() * 2]))
            }
            // The binomial series. Even a finite one needs z < 1, since a symbolic power is of a positive base.
            (&[a], []) => {
                if self.terminates {
                    conditions.require(-z + 1)?;
                } else {
                    self.require_unit_disc(conditions)?;
                }
                Some((-z + 1).pow(-a))
            }
            // The Chu–Vandermonde identity, DLMF 15.4.24, reflected so that the arguments of Γ are positive.
            (&[a, b], &[c]) if z.is_one() && self.terminates => Some(
                (b - c + 1).gamma() * (a - c + 1).gamma()
                    / ((a + b - c + 1).gamma() * (-c + 1).gamma()),
            ),
            // Gauss's sum, DLMF 15.4.20.
            (&[a, b], &[c]) if z.is_one() => {
                conditions.require(c - a - b)?;
                Some(c.gamma() * (c - a - b).gamma() / ((c - a).gamma() * (c - b).gamma()))
            }
            // The logarithmic series, DLMF 15.4.1.
            (&[a, b], &[c]) if a.is_one() && b.is_one() && (c - 1).is_one() => {
                self.require_unit_disc(conditions)?;
                Some(-(-z + 1).log() / z)
            }
            _ if functions == Functions::Classical => None,
            (&[a], &[c]) if c.is_positive() => Some(z.algebra.call(Func::Hyp1f1, &[a, c, z])),
            (&[a, b], &[c]) if c.is_positive() => {
                if self.terminates {
                    // The sum needs no condition, but past 1 the function has values only for a numeric −n.
                    (-z + 1).is_positive().then_some(())?;
                } else {
                    self.require_unit_disc(conditions)?;
                }
                Some(z.algebra.call(Func::Hyp2f1, &[a, b, c, z]))
            }
            _ => None,
        }
    }

    /// Requires |z| < 1.
    fn require_unit_disc(&self, conditions: &Conditions<'a>) -> Option<()> {
        let below = conditions.require(-self.z + 1);
        let above = conditions.require(self.z + 1);
        below.and(above)
    }
}
