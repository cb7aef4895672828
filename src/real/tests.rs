use std::f64::consts::LN_2;

use super::{Ball, Big, Interval, Real, WideInterval};

/// Whether `ball` holds all of `exact`, which is far narrower.
fn holds(ball: Ball, exact: Big) -> bool {
    (exact - ball.mid()).mid().abs() <= ball.radius()
}

/// A formula that cancels, and uses every operation.
fn formula<R: Real>(x: f64) -> R {
    let x = R::exact(x) / 3.0;
    let waves = x.sin().square() + x.cos().square() - 1.0;
    waves + (x.exp_m1().ln_1p() - &x) * x.atan() + (x.exp() + 1.0).sqrt().ln() / &x
}

#[test]
fn a_ball_holds_the_value_in_raised_precision() {
    for x in [-40.0, -1.0, -1e-9, 1e-200, 0.3, 2.0, 55.5, 1500.0] {
        let ball = formula::<Ball>(x);
        assert!(ball.is_valid() && holds(ball, formula::<Big>(x)), "{x}");
    }
}

#[test]
fn a_big_holds_the_value_in_higher_precision() {
    for x in [-40.0, -1e-9, 1e-200, 0.3, 1500.0] {
        let low = Big::with_bits(100, || formula::<Big>(x));
        let gap = Big::with_bits(400, || formula::<Big>(x) - low.centre());
        assert!(low.is_valid() && gap.log2_size() < low.log2_radius(), "{x}");
    }
}

#[test]
fn what_may_be_outside_a_domain_is_invalid() {
    fn check<R: Real>() {
        let around_zero = R::around(0.25, 0.5);
        assert!(around_zero.is_valid() && around_zero.sign().is_none());
        for value in [around_zero.ln(), around_zero.sqrt(), around_zero.recip()] {
            assert!(!value.is_valid());
        }
    }
    check::<Ball>();
    check::<Big>();
}

#[test]
fn an_interval_keeps_exact_results_and_rounds_others_outwards() {
    let product = Interval::new(-2.0, 3.0) * Interval::new(-5.0, 0.5);
    assert_eq!(product, Interval::new(-15.0, 10.0));

    let one = Interval::point(3.0).recip() * Interval::point(3.0);
    assert!(one.low() < 1.0 && 1.0 < one.high());

    assert!(!Interval::new(-1.0, 4.0).sqrt().is_defined());
    assert_eq!(Interval::new(1.0, 2.0).sin().high(), 1.0);
}

#[test]
fn a_wide_interval_goes_beyond_the_doubles_and_back() {
    let huge = WideInterval::exp(Interval::point(1e6));
    assert!((huge.log2_magnitude() - 1e6 / LN_2).abs() < 1e-6);

    let one = (huge * WideInterval::exp(Interval::point(-1e6))).narrowed();
    assert!(one.low() <= 1.0 && 1.0 <= one.high() && one.radius() < 1e-8);
}

/// The range of exponents is that of an `isize` at most, so these arguments lie on both sides of it on any target.
#[test]
fn an_exponential_beyond_the_range_of_exponents_is_never_wrong() {
    for x in [1e6, 3e8, 1e9, 3e9, 1e12, 2e15, 1e19, 1e300] {
        let huge = Big::exact(x).exp();
        assert!(
            huge.is_valid() || (huge.has_overflowed() && x > Big::LOG_RANGE),
            "{x}"
        );
        if huge.is_valid() {
            let log = huge.square().ln();
            assert!(
                !log.is_valid() || (log.mid() / x - 2.0).abs() < 1e-15,
                "{x}"
            );
            assert!((huge.ln().mid() / x - 1.0).abs() < 1e-15, "{x}");
        }

        // The ball reaches the true value, and no further than it must unless that has underflowed.
        let log2_bound = Big::exact(-x).exp().log2_bound();
        assert!(log2_bound >= -x / LN_2, "{x}");
        assert!(log2_bound <= (2.0 - x / LN_2).max(-Big::LOG_RANGE), "{x}");
    }
}

#[test]
fn an_exponential_that_underflows_at_its_midpoint_still_holds_its_upper_end() {
    let wide = Big::around(-1e16, 0.99e16);
    assert!(wide.exp().log2_bound() > -2e14 / LN_2);
}

#[test]
fn no_function_of_an_undefined_number_has_a_value() {
    let functions = [
        Big::exp,
        Big::exp_m1,
        Big::ln_1p,
        Big::sin,
        Big::cos,
        Big::atan,
    ];
    Big::with_bits(128, || {
        for function in functions {
            assert!(!function(&Big::invalid()).is_valid());
        }
    });
}
