use super::*;
use crate::expr::Func;
use crate::numeric::Random;

/// The precision in which a formula is taken for the truth.
const TRUE_BITS: usize = 512;
/// What the decimals of a series may add to its relative error.
const DECIMALS: f64 = 1e-14;

fn algebra_with(positive: &[&str]) -> Algebra {
    let algebra = Algebra::new(10_000_000);
    for text in positive {
        algebra.assume(algebra.import(&text.parse().unwrap()));
    }
    algebra
}

fn descriptions(formula: &str, positive: &[&str]) -> Vec<String> {
    let formula: Expr = formula.parse().unwrap();
    let names = formula.symbols();
    let found = sites(&[formula], &algebra_with(positive), &names);
    found.into_iter().map(|site| site.description).collect()
}

/// A formula with its series at one site.
struct Expanded {
    algebra: Algebra,
    formula: Expr,
    site: Site,
    series: Truncated,
}

impl Expanded {
    fn new(text: &str, positive: &[&str], description: &str) -> Self {
        Self::of(text.parse().unwrap(), positive, description)
    }

    fn of(formula: Expr, positive: &[&str], description: &str) -> Self {
        let algebra = algebra_with(positive);
        let found = sites(std::slice::from_ref(&formula), &algebra, &formula.symbols());
        let site = found
            .into_iter()
            .find(|site| site.description == description);
        let site = site.unwrap_or_else(|| panic!("{formula} has no site {description}"));
        let series = site.expand(&formula, &algebra, &Meter::new(MAX_WORK));
        let series = series.unwrap_or_else(|| panic!("{formula} has no series {description}"));
        Self {
            algebra,
            formula,
            site,
            series,
        }
    }

    fn exactly(&self, expr: &Expr, point: &[f64]) -> Big {
        let tape = Tape::compile(std::slice::from_ref(expr), &self.site.names);
        let inputs: Vec<Big> = point.iter().copied().map(Big::exact).collect();
        Big::with_bits(TRUE_BITS, || tape.eval(&inputs).remove(0))
    }

    /// The value at `point`, if it is in the region and the remainder is below 10⁻⁹ of it.
    fn accepted(&self, point: &[f64]) -> Option<f64> {
        let at = |expr: &Expr| self.exactly(expr, point).mid();
        let value = at(&self.series.value);
        let is_inside = at(&self.site.variable).abs() <= self.series.radius
            && self
                .series
                .region
                .iter()
                .all(|condition| at(&condition.excess()) >= 0.0);
        (is_inside && at(&self.series.remainder) <= 1e-9 * value.abs()).then_some(value)
    }

    fn assert_bound_at(&self, point: &[f64]) {
        let error = self.exactly(&(&self.formula - &self.series.value), point);
        let size = self.exactly(&self.series.value, point).mid().abs();
        let bound = self.exactly(&self.series.remainder, point).mid() + DECIMALS * size;
        assert!(
            error.mid().abs() <= bound,
            "{} is off by {} at {point:?}",
            self.formula,
            error.mid()
        );
    }

    /// Checks the remainder wherever it is accepted, at seeded points over many decades.
    fn check(self) -> Self {
        let mut random = Random::new(12);
        let signs = samples::signs(&self.site.names, &self.algebra);
        let mut accepted = 0;

        for trial in 0..12 {
            let spread = if trial % 3 == 0 { 10.0 } else { 1.0 };
            let sign = if trial % 2 == 0 || self.site.is_one_sided {
                1.0
            } else {
                -1.0
            };
            let h = sign * self.series.radius * 4_f64.powi(-trial);
            let point = self
                .site
                .onto(&samples::draw(&signs, 1.0, spread, &mut random), h)
                .unwrap();
            if self.accepted(&point).is_some() {
                self.assert_bound_at(&point);
                accepted += 1;
            }
        }
        assert!(
            accepted >= 2,
            "{} is accepted at {accepted} points",
            self.formula
        );
        self
    }

    /// Asserts that it is accepted at `point`, with this value.
    fn assert_value(&self, point: &[f64], expected: f64) {
        let value = self.accepted(point).unwrap_or(f64::NAN);
        assert!(
            (value - expected).abs() <= 1e-13 * expected.abs(),
            "{} gives {value}",
            self.formula
        );
    }

    fn assert_reaches(&self, point: &[f64]) {
        assert!(
            self.accepted(point).is_some(),
            "{} does not reach {point:?}",
            self.formula
        );
        self.assert_bound_at(point);
    }
}

#[test]
fn sites_are_in_the_domain_or_at_its_ends() {
    assert_eq!(descriptions("1/((b - 2)*(b + 3))", &["b"]), ["near b = 2"]);
    assert_eq!(descriptions("1/(a + b)", &["a", "b"]), [""; 0]);
    assert_eq!(descriptions("1/(a^2 - b^2)", &["a", "b"]), ["near a = b"]);
    assert_eq!(
        descriptions("trigamma(c/d)", &["c", "d"]).last().unwrap(),
        "for small d/c"
    );
    assert!(descriptions("1/(exp(u) - 2)", &[]).contains(&"near u = log(2)".into()));
}

#[test]
fn a_pole_of_fourth_order_cancels_out_to_where_the_formula_serves() {
    let text = "((x + 1)^2*gamma(2*x + 1) - 2*(x + 1)*(x*digamma(x + 1) + x + 1)*gamma(x + 1) \
                + (x + 1 - euler_gamma*x)^2 + pi^2*x^2/6)/x^4";
    let expanded = Expanded::new(text, &[], "near x = 0").check();
    expanded.assert_value(&[0.0], 2.423_606_055_177_028_7);
    expanded.assert_reaches(&[-0.1]);
}

#[test]
fn asymptotic_series_reach_down_to_where_the_formula_serves() {
    let student = "(trigamma(n/2) - trigamma((n + 1)/2))/4 - (n + 5)/(2*n*(n + 1)*(n + 3))";
    let expanded = Expanded::new(student, &["n"], "for large n").check();
    expanded.assert_value(&[1e40], 3.5e-160);
    expanded.assert_reaches(&[30.0]);

    let ratio = "1 - besseli(1, k)/(k*besseli(0, k)) - (besseli(1, k)/besseli(0, k))^2";
    Expanded::new(ratio, &["k"], "for large k")
        .check()
        .assert_value(&[1e20], 5e-41);
    let variance = "k - 2*(gamma((k + 1)/2)/gamma(k/2))^2";
    Expanded::new(variance, &["k"], "for large k")
        .check()
        .assert_value(&[1e20], 0.5);
}

#[test]
fn coefficients_may_hold_other_symbols() {
    let text = "-(1 + 1/k)*log(1 + k*z) - (1 + k*z)^(-1/k)";
    let expanded = Expanded::new(text, &[], "near k = 0").check();
    expanded.assert_value(&[0.0, 3.0], -3.0 - (-3_f64).exp());
    assert_eq!(expanded.accepted(&[1e-6, 1e7]), None);

    let expanded = Expanded::new("(a^x - b^x)/(a - b)", &["a", "b"], "near a = b").check();
    expanded.assert_value(&[2.0, 3.0, 2.0], 12.0);
}

#[test]
fn loci_that_cross_have_a_series_together() {
    let text = "log(a)*log(b)/((a - 1)*(b - 1))";
    let expanded = Expanded::new(text, &["a", "b"], "near a = 1 and near b = 1").check();
    expanded.assert_value(&[1.0, 1.0], 1.0);
}

#[test]
fn three_loci_and_a_norm_have_a_value_where_they_meet() {
    let divided = "exp(a)/((a - b)*(a - c)) + exp(b)/((b - a)*(b - c)) + exp(c)/((c - a)*(c - b))";
    let expanded = Expanded::new(divided, &[], "near a = c and near b = c").check();
    expanded.assert_value(&[0.0, 0.0, 0.0], 0.5);

    let radial = "x^2/(x^2 + y^2) + y^2*atanh(sqrt(x^2 + y^2))/(x^2 + y^2)^(3/2)";
    let expanded = Expanded::new(radial, &[], "near x = 0 and near y = 0").check();
    expanded.assert_value(&[0.0, 0.0], 1.0);
}

#[test]
fn every_smooth_function_has_its_derivative_for_a_difference_quotient() {
    let markers = [
        Func::Integral,
        Func::Frozen,
        Func::Estimate,
        Func::Vanishing,
        Func::Sign,
    ];
    // These are kept whole, since no disc is known on which their series are tame.
    let unexpanded = [
        Func::Expint,
        Func::ScaledExpint,
        Func::HurwitzZeta,
        Func::Polylog,
        Func::Hyp1f1,
        Func::Hyp2f1,
        Func::LambertW,
    ];
    let has_series = |own: &Func| !markers.contains(own) && !unexpanded.contains(own);
    for function in Func::all().into_iter().filter(has_series) {
        let centre = if function == Func::Acosh { 1.25 } else { 0.25 };
        let call = |x: Expr| {
            let shapes = (1..function.arity()).map(|index| Expr::from(index + 1));
            Expr::call(function, shapes.chain([x]).collect::<Vec<_>>())
        };
        let x = Expr::symbol("x");
        let quotient = (call(x.clone()) - call(centre.into()) + (&x - centre) * 7) / (&x - centre);
        let slope = call(x)
            .derivative("x")
            .unwrap()
            .eval(&[("x", centre)])
            .unwrap();

        let description = format!("near x = {}", Expr::from(centre));
        Expanded::of(quotient, &[], &description)
            .check()
            .assert_value(&[centre], slope + 7.0);
    }
}

#[test]
fn poles_and_branch_points_of_functions_cancel() {
    let euler = 0.577_215_664_901_532_9;
    for (text, place, limit) in [
        ("gamma(x) - 1/x", 0.0, -euler),
        (
            "trigamma(x) - 1/x^2",
            0.0,
            std::f64::consts::PI.powi(2) / 6.0,
        ),
        ("zeta(x) - 1/(x - 1)", 1.0, euler),
        ("acos(x)/sqrt(1 - x)", 1.0, 2_f64.sqrt()),
        ("x^2*besselk(2, x)", 0.0, 2.0),
        ("besselk(1/2, x)*sqrt(2*x/pi)", 0.0, 1.0),
        ("besseli(3/2, x)/(x*besseli(1/2, x))", 0.0, 1.0 / 3.0),
        ("gamma_p(3, x)/x^3", 0.0, 1.0 / 6.0),
        ("beta_inc(2, 3, x)/x^2", 0.0, 6.0),
        ("1 + x*log(x)", 0.0, 1.0),
    ] {
        let positive = [if text.starts_with("acos") {
            "1 - x"
        } else {
            "x"
        }];
        let expanded = Expanded::new(text, &positive, &format!("near x = {place}"));
        expanded.check().assert_value(&[place], limit);
    }
}

#[test]
fn functions_have_series_at_infinity() {
    for text in [
        "erfc(x)*exp(x^2)*x*sqrt(pi) - 1",
        "x*(pi/2 - atan(x)) - 1",
        "asinh(x) - acosh(x)",
        "besselk(1, x)/besselk(0, x) - 1",
        "besseli(v + 1, x)/besseli(v, x) - 1",
        "digamma(x + v) - log(x)",
        "sqrt(x^2 + v) - x",
    ] {
        Expanded::new(text, &["x", "v"], "for large x").check();
    }
}

#[test]
fn a_kink_gives_each_side_its_own_series() {
    let expanded = Expanded::new("(exp(abs(x)) - 1)/abs(x)", &[], "near x = 0").check();
    expanded.assert_value(&[0.0], 1.0);
    expanded.assert_reaches(&[-1e-6]);

    let text = "if(y > 100, exp(2*x) - 1, sin(x))/x";
    let expanded = Expanded::new(text, &[], "near x = 0").check();
    expanded.assert_value(&[101.0, 0.0], 2.0);
    expanded.assert_value(&[99.0, 0.0], 1.0);
}

#[test]
fn what_vanishes_only_at_the_samples_is_kept() {
    for text in ["abs(a - 100) + a - 100", "sqrt((a - 100)^2) + a - 100"] {
        let expanded = Expanded::new(&format!("({text} + sin(x))/x"), &[], "near x = 0");
        expanded.assert_reaches(&[200.0, 1e-6]);
    }
}

#[test]
fn the_remainder_hears_of_late_terms_and_of_near_poles() {
    let late = Expanded::new("sin(x)/x + b*x^20", &[], "near x = 0");
    assert!(late.accepted(&[1e-3, 1.0]).is_some());
    assert_eq!(late.accepted(&[1e-3, 1e60]), None);

    // The pole at x = b is too faint for the first terms to show.
    let faint = Expanded::new("sin(x)/x + b^9/(x - b)", &[], "near x = 0");
    assert_eq!(faint.accepted(&[1.000_000_000_001e-3, 1e-3]), None);
    assert!(faint.accepted(&[1e-7, 1e-3]).is_some());

    // No term with c comes before the twelfth.
    let sparse = Expanded::new("sin(x)/x + exp(-(c*x)^12)", &[], "near x = 0");
    assert!(sparse.accepted(&[1e-4, 1.0]).is_some());
    assert_eq!(sparse.accepted(&[1e-4, 1e4]), None);
}

#[test]
fn huge_formulas_are_given_up_within_the_work() {
    let x = Expr::symbol("x");
    let step = |inner: Expr, k: i32| {
        (&inner * Expr::symbol(&format!("a{k}")) + 1).log() + inner.apply(Func::Sin) + 1
    };
    let deep = (0..400).fold(x.clone(), |inner, _| inner.apply(Func::Sin));

    for numerator in [(0..40).fold(x.clone(), step), deep] {
        let formula = numerator / &x;
        let algebra = algebra_with(&[]);
        let found = sites(std::slice::from_ref(&formula), &algebra, &formula.symbols());
        let site = found.iter().find(|site| site.variable == x).unwrap();

        let work = Meter::new(2000);
        assert!(site.expand(&formula, &algebra, &work).is_none());
    }
}

#[test]
fn a_limit_has_all_the_digits_of_extended_precision() {
    let formula: Expr = "(digamma(a) + euler_gamma)*log(b)/((a - 1)*(b - 1)*(c - 3))"
        .parse()
        .unwrap();
    let names = ["a", "b", "c"].map(Name::from);
    let algebra = algebra_with(&["a", "b", "c"]);
    let found = sites(std::slice::from_ref(&formula), &algebra, &names);
    let filled = with_limits(&formula, &found, &algebra, &Meter::new(MAX_WORK));

    let log2_error = |point: [f64; 3], expected: &str| {
        let error = &filled - expected.parse::<Expr>().unwrap();
        let tape = Tape::compile(&[error], &names);
        let error = Big::with_bits(TRUE_BITS, || tape.eval(&point.map(Big::exact)).remove(0));
        error.is_valid().then(|| error.log2_bound())
    };
    assert!(log2_error([1.0, 2.0, 4.0], "log(2)*pi^2/6").unwrap() < -250.0);
    assert!(log2_error([2.0, 1.0, 4.0], "1").unwrap() < -250.0);
    assert!(log2_error([1.0, 1.0, 4.0], "pi^2/6").unwrap() < -250.0);
    assert_eq!(log2_error([2.0, 2.0, 3.0], "0"), None);
}
