use dashu_int::IBig;

use super::factor::square_root;
use super::modular::Image;
use super::{Factoring, Monomial, Poly, Term, UNIT};
use crate::expr::{Expr, Node};
use crate::numeric::Random;

const UNLIMITED: Factoring<'static> = Factoring { spend: &|_| true };
const X: u32 = 0;

/// A polynomial in x, y and z, multiplied out. `r` is √x.
fn poly(text: &str) -> Poly {
    multiply_out(&text.parse().unwrap())
}

fn multiply_out(tree: &Expr) -> Poly {
    let single = |term: Term| Poly::from_terms(vec![term]);
    let parts = || tree.children().iter().map(multiply_out);

    match tree.node() {
        Node::Number(number) => {
            let whole = number.rational().numerator().clone();
            single(Term::new(whole, Monomial::one()))
        }
        Node::Symbol(name) => match "xyz".find(&**name) {
            Some(atom) => single(Term::new(1, Monomial::of(atom as u32, UNIT))),
            None => single(Term::new(1, Monomial::of(X, UNIT / 2))),
        },
        Node::Sum(_) => parts().fold(Poly::default(), |sum, part| sum.plus_multiple(1, &part)),
        Node::Product(_) => product(parts()),
        Node::Power([base, exponent]) => {
            product((0..exponent.as_integer().unwrap()).map(|_| multiply_out(base)))
        }
        _ => panic!("{tree} is not a polynomial"),
    }
}

fn product(factors: impl IntoIterator<Item = Poly>) -> Poly {
    let factors = factors.into_iter();
    factors.fold(Poly::one(), |all, factor| all.times(&factor))
}

/// Of degree 3 at most in each of three atoms.
fn random_poly(random: &mut Random, terms: usize) -> Poly {
    let mut below = |count: u64| (random.bits() % count) as i32;
    let mut all = Vec::new();
    for _ in 0..terms {
        let powers = [0, 1, 2].map(|atom| Monomial::of(atom, below(4) * UNIT));
        let monomial = powers
            .iter()
            .fold(Monomial::one(), |all, own| all.times(own));
        all.push(Term::new(2 * below(10) - 9, monomial));
    }
    Poly::from_terms(all)
}

fn value_at(poly: &Poly, point: [i32; 3]) -> IBig {
    let mut sum = IBig::ZERO;
    for term in &poly.terms {
        let mut value = term.coefficient.clone();
        for power in term.monomial.iter() {
            value *= IBig::from(point[power.base as usize]).pow((power.exponent / UNIT) as usize);
        }
        sum += value;
    }
    sum
}

#[test]
fn monomials_are_in_lexicographic_order() {
    let descending = ["x^2", "x*y^5", "x*z", "x", "r", "y", "z^9", "1"];
    let monomials = descending.map(|text| poly(text).terms[0].monomial.clone());
    assert!(monomials.is_sorted_by(|a, b| a > b));
    assert!(Monomial::of(X, -UNIT) < Monomial::one());
}

#[test]
fn products_have_the_right_values_and_divide_back() {
    let mut random = Random::new(1);
    // Short factors are merged, and long ones hashed.
    for terms in [2, 3, 7, 20, 40] {
        let a = random_poly(&mut random, terms);
        let b = random_poly(&mut random, terms);
        let both = a.times(&b);

        let point = [3, -7, 11];
        assert_eq!(
            value_at(&both, point),
            value_at(&a, point) * value_at(&b, point)
        );
        assert_eq!(both.divide(&b, &|_| true), Some(a));
        assert_eq!(
            both.plus_multiple(1, &Poly::one()).divide(&b, &|_| true),
            None
        );
    }
}

#[test]
fn the_content_takes_the_number_the_monomial_and_the_sign() {
    let content = poly("-6*x^3*y + 4*x*y^2").into_content();
    assert_eq!(content.number, IBig::from(-2));
    assert_eq!(content.monomial, poly("x*y").terms[0].monomial);
    assert_eq!(content.primitive, poly("3*x^2 - 2*y"));
}

#[test]
fn composing_clears_the_denominator() {
    let composed = poly("x^2 + 3*x*y + 2").compose(X, UNIT, &poly("z"), &poly("z + 1"));
    assert_eq!(composed, poly("z^2 + 3*y*z*(z + 1) + 2*(z + 1)^2"));

    let odd_power = poly("x^3 + 1").compose(X, 2 * UNIT, &poly("1 - y^2"), &Poly::one());
    assert_eq!(odd_power, poly("x*(1 - y^2) + 1"));
}

#[test]
fn roots_of_an_atom_have_a_step_and_a_derivative() {
    assert_eq!(poly("x^2 + x").step(X), UNIT);
    assert_eq!(poly("x + r").step(X), UNIT / 2);

    let derivative = poly("x^2*y + 2*r + y").euler_derivative(X);
    assert_eq!(derivative, poly(&format!("{UNIT}*(2*x^2*y + r)")));
}

#[test]
fn images_tell_coprime_polynomials_from_others() {
    let image = |text| Image::of(&poly(text), X, UNIT).unwrap();
    assert!(image("x^2 - y^2").divides_exactly_by(&image("x + y")));
    assert!(!image("x^2 + y^2").divides_exactly_by(&image("x + y")));
    assert!(image("x^2 - y^2").has_common_factor_with(image("x^3 - y^3")));
    assert!(!image("x^2 - y^2").has_common_factor_with(image("x^2 - z")));
}

#[test]
fn a_coefficient_that_the_prime_divides_does_not_hide_a_factor() {
    let divisor = poly("2147483647*x + 1");
    let dividend = divisor.times(&poly("x + 10^30"));
    assert_eq!(
        UNLIMITED.quotient(&dividend, &divisor),
        Some(poly("x + 10^30"))
    );
}

#[test]
fn greatest_common_divisors_are_found() {
    for [a, b, expected] in [
        ["x^2 - 1", "x^2 + 1", "1"],
        ["x^2 - y^2", "x - y", "x - y"],
        ["x - y", "x^2 - y^2", "x - y"],
        ["x^2 - y^2", "x^3 - y^3", "x - y"],
        ["(2*x + 3*y)*(x - z)", "(2*x + 3*y)*(y*z + 1)", "2*x + 3*y"],
        ["(x*y + z)^2*(x + 1)", "(x*y + z)^3*(y + 1)", "(x*y + z)^2"],
        ["(r + y)*(r + 1)", "(r + y)*(r - 2)", "r + y"],
    ] {
        assert_eq!(
            UNLIMITED.gcd(&poly(a), &poly(b)),
            poly(expected),
            "{a} and {b}"
        );
    }
}

#[test]
fn a_planted_common_divisor_is_recovered() {
    let mut random = Random::new(2);
    for _ in 0..20 {
        let common = random_poly(&mut random, 4).into_primitive();
        let a = common.times(&poly("x*y + z + 1"));
        let b = common.times(&poly("x^2 - 3*y*z + 2"));
        assert_eq!(UNLIMITED.gcd(&a, &b), common);
    }
}

#[test]
fn each_method_of_factoring_finds_its_kind() {
    let cases: [&[&str]; 8] = [
        // A content.
        &["y + z", "x + y"],
        &["y^2 + 1", "x^3 + x*y^3 + 2"],
        // Repeated factors.
        &["x^3 + x*y + y^3", "x^3 + x*y + y^3"],
        &["x - 1", "x - 1", "x - 1", "x + 2"],
        // Quadratics, in an atom and in its square.
        &["2*x + 3*y", "5*x - 7*y"],
        &["x - y", "x + y", "x^2 + y^2"],
        &["r - 1", "r + 2"],
        // Rational roots.
        &["2*x - 1", "3*x + 2", "x - 5"],
    ];

    for factors in cases {
        let mut expected: Vec<Poly> = factors.iter().map(|text| poly(text)).collect();
        let mut found = UNLIMITED.factors(&product(expected.clone()));
        for list in [&mut expected, &mut found] {
            list.sort_by_key(|factor| format!("{factor:?}"));
        }
        assert_eq!(found, expected, "{factors:?}");
    }
}

#[test]
fn irreducible_polynomials_stay_whole() {
    for text in [
        "x + y",
        "x^2 + 1",
        "x^2 - 2",
        "x^2 + x*y + y^2",
        "x^3 - x - 1",
    ] {
        assert_eq!(UNLIMITED.factors(&poly(text)), [poly(text)]);
    }
}

#[test]
fn factors_multiply_back_however_little_work_is_allowed() {
    let whole = poly("(x + y)^2*(x*z - 1)*(y^2 - z^2)");
    let counts = [0, 10, 100, 1000, 10_000, usize::MAX].map(|limit| {
        let left = std::cell::Cell::new(limit);
        let spend = |work: usize| left.replace(left.get().saturating_sub(work)) > work;
        let factors = Factoring { spend: &spend }.factors(&whole);
        assert_eq!(product(factors.clone()), whole);
        factors.len()
    });
    assert_eq!([counts[0], counts[5]], [1, 5]);
}

#[test]
fn only_squares_have_square_roots() {
    assert_eq!(
        square_root(&poly("(3*x - y*z + 2)^2")),
        Some(poly("3*x - y*z + 2"))
    );
    for text in ["x^2 + 1", "2*x^2", "-x^2", "x^3", "x^2 + x*y + y^2"] {
        assert_eq!(square_root(&poly(text)), None, "{text}");
    }
}
