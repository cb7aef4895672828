//! Formulas on dual numbers, and divergences in code.

use divgeo::num_dual::{
    Dual, Dual2_64, Dual3, Dual3_64, Dual32, Dual64, DualNum, HyperDual, HyperDual64,
    HyperHyperDual64, first_derivative, second_derivative, third_derivative,
};
use divgeo::{Divergence, ErrorKind, Expr, Model, Quantity, SpecialFunctions, Tensor};

fn parse(text: &str) -> Expr {
    text.parse().unwrap()
}

#[track_caller]
fn assert_close(found: f64, expected: f64, tolerance: f64) {
    let gap = (found - expected).abs();
    assert!(gap <= tolerance * expected.abs(), "{found} for {expected}");
}

/// A formula in x and its first three derivatives.
fn jet(text: &str, x: f64) -> divgeo::Result<[f64; 4]> {
    let formula = parse(text);
    third_derivative(|x| formula.eval_dual(&[("x", x)]), x).map(Into::into)
}

#[track_caller]
fn assert_jet(text: &str, x: f64, expected: [f64; 4]) {
    for (found, expected) in jet(text, x).unwrap().into_iter().zip(expected) {
        assert_close(found, expected, 1e-12);
    }
}

#[track_caller]
fn assert_refused(text: &str, x: f64, kind: ErrorKind, cause: &str) {
    let error = jet(text, x).unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    assert!(error.message().contains(cause), "{error}");
}

/// Central differences of order 1, 2 and 3, taken in exact arithmetic and raised precision.
fn differences(text: &str, x: &str) -> [f64; 4] {
    let at = |steps: i32| format!("({})", text.replace('X', &format!("({x} + {steps}/10^9)")));
    let formulas = [
        at(0),
        format!("({} - {})*10^9/2", at(1), at(-1)),
        format!("({} - 2*{} + {})*10^18", at(1), at(0), at(-1)),
        format!(
            "({} - 2*{} + 2*{} - {})*10^27/2",
            at(2),
            at(1),
            at(-1),
            at(-2)
        ),
    ];
    formulas.map(|formula| parse(&formula).eval(&[]).unwrap())
}

#[test]
fn every_function_has_the_derivatives_of_its_values() {
    let calls = "log(X) exp(X) log1p(X) expm1(X) sqrt(X) X^(2/3) X^-3 X^X 2^X abs(X-1)*exp(X) sin(X) cos(X) tan(X) \
        sinh(X) cosh(X) tanh(X) tanh(-X) asin(X) acos(X) atan(X) asinh(X) acosh(1+X) atanh(X) gamma(X) gamma(-X) \
        lgamma(X) digamma(X) trigamma(X) polygamma(3,X) beta(X,2*X) lbeta(X,3) factorial(X) binomial(5,X) erf(X) \
        erfc(X) normal_cdf(X) besseli(0,X) besseli(3/2,X) besselk(1,X) zeta(2+X) gamma_p(5/2,X) beta_inc(3/2,5/2,X) \
        besselk(X,2) besseli(2*X,1+X) gamma_p(X,X^2) beta_inc(X,1-X,X) besselk[1](X,X) \
        min(exp(X),3) max(exp(X),1)";
    for call in calls.split_whitespace() {
        let found = jet(&call.replace('X', "x"), 0.375).unwrap();
        for (found, expected) in found.into_iter().zip(differences(call, "3/8")) {
            let gap = (found - expected).abs();
            assert!(
                gap <= 1e-11 * expected.abs(),
                "{call}: {found} for {expected}"
            );
        }
    }
}

#[test]
fn each_type_is_served_to_its_own_order() {
    // The derivatives of x/(1 − x) at 1/2 are k! 2^(k + 1), and those of log Γ at 1 are ± (k − 1)! ζ(k).
    let compiled = parse("x/(1 - x)").compile(&["x"]).unwrap();
    assert_eq!(compiled.eval(&[0.5]).unwrap(), 1.0);
    assert_eq!(compiled.eval(&[Dual64::new(0.5, 1.0)]).unwrap().eps, 4.0);
    assert_eq!(compiled.eval(&[Dual32::new(0.5, 1.0)]).unwrap().eps, 4.0);
    assert_eq!(
        compiled
            .eval(&[Dual2_64::from(0.5).derivative()])
            .unwrap()
            .v2,
        16.0
    );

    let x = HyperDual64::from(0.5).derivative1().derivative2();
    assert_eq!(compiled.eval(&[x]).unwrap().eps1eps2, 16.0);
    let x = HyperHyperDual64::from(0.5)
        .derivative1()
        .derivative2()
        .derivative3();
    assert_eq!(compiled.eval(&[x]).unwrap().eps1eps2eps3, 96.0);
    let x = HyperDual::from_re(HyperDual64::from(0.5).derivative1().derivative2());
    let fourth = compiled.eval(&[x.derivative1().derivative2()]).unwrap();
    assert_eq!(fourth.eps1eps2.eps1eps2, 768.0);

    let x = Dual3::from_re(Dual3_64::from(1.0).derivative()).derivative();
    let zeta_of_six = std::f64::consts::PI.powi(6) / 945.0;
    assert_close(x.lgamma().v3.v3, 120.0 * zeta_of_six, 1e-12);
    // The sixth derivative of atan at 1 is 15.
    let sixth = parse("atan(x)").eval_dual(&[("x", x)]).unwrap().v3.v3;
    assert_close(sixth, 15.0, 1e-12);
}

#[test]
fn powers_are_right_at_zero_and_below_it() {
    assert_jet("x^2", 0.0, [0.0, 0.0, 2.0, 0.0]);
    assert_jet("x^3", 0.0, [0.0, 0.0, 0.0, 6.0]);
    assert_jet("x^100", 0.0, [0.0; 4]);
    assert_jet("x^(7/2)", 0.0, [0.0; 4]);
    assert_jet("x^-2", -2.0, [0.25, 0.25, 0.375, 0.75]);
    assert_jet("x^101", -1.0, [-1.0, 101.0, -10100.0, 999_900.0]);

    // An exponent with no derivative parts is a constant, so the base may be negative or zero.
    let power = parse("x^n").compile(&["x", "n"]).unwrap();
    let slopes = |x: f64| second_derivative(|x| power.eval(&[x, 2.0.into()]), x).unwrap();
    assert_eq!(slopes(0.0), (0.0, 0.0, 2.0));
    assert_close(slopes(-3.0).1, -6.0, 1e-14);
    assert!(first_derivative(|n| power.eval(&[(-3.0).into(), n]), 2.0).is_err());
}

#[test]
fn extreme_arguments_are_right_or_refused() {
    assert_jet("tanh(x)", 800.0, [1.0, 0.0, 0.0, 0.0]);
    let slope = 4.0 * (-60f64).exp();
    assert_jet("tanh(x)", -30.0, [-1.0, slope, 2.0 * slope, 4.0 * slope]);
    assert_jet("x^(3/2)", 1e-120, [1e-180, 1.5e-60, 0.75e60, -0.375e180]);
    assert_jet("x^-1", 1e60, [1e-60, -1e-120, 2e-180, -6e-240]);
    assert_jet("log(x)", 1e200, [1e200f64.ln(), 1e-200, 0.0, 0.0]);
    assert_jet("x + log1p(exp(-x))", 800.0, [800.0, 1.0, 0.0, 0.0]);

    assert_refused("exp(x)", 800.0, ErrorKind::Limit, "overflows");
    assert_refused("log(x)", 1e-200, ErrorKind::Limit, "overflows");
    assert_refused("10^300*sin(10^5*x)", 1.0, ErrorKind::Limit, "overflows");
    assert_refused("log(x^2)", 1e100, ErrorKind::Limit, "underflows");
    assert_refused("exp(-x)*exp(x/2)", 800.0, ErrorKind::Limit, "underflows");
    assert_refused("sqrt(exp(-x))", 800.0, ErrorKind::Limit, "underflows");
    assert_refused(
        "if(exp(-x) > 0, 1, 2)",
        800.0,
        ErrorKind::NotComputed,
        "accurately",
    );
}

#[test]
fn only_the_branch_taken_matters_and_kinks_are_refused() {
    assert_jet("if(x > 0, log(x), x^2)", -1.0, [1.0, -2.0, 2.0, 0.0]);
    assert_jet("abs(x)", -1e-300, [1e-300, -1.0, 0.0, 0.0]);

    for kinked in [
        "abs(x)",
        "sign(x)",
        "max(x, 0)",
        "sqrt(x)",
        "if(x == 0, 1, sin(x)/x)",
    ] {
        assert_refused(kinked, 0.0, ErrorKind::DoesNotExist, "kink");
        assert!(parse(kinked).eval_dual(&[("x", 0.0)]).is_ok());
    }

    // The inner function has no first derivative here, and the kink must be seen all the same.
    let x = Dual64::from(0.0).derivative();
    assert!(parse("sqrt(x^2)").eval_dual(&[("x", x)]).is_err());
    let constant_kink = parse("abs(c) + x").eval_dual(&[("x", x), ("c", 0.0.into())]);
    assert_eq!(constant_kink.unwrap().eps, 1.0);
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    assert_refused(
        "1 + log(x)",
        -1.0,
        ErrorKind::DoesNotExist,
        "`log(x)` is undefined",
    );
    assert_refused(
        "log(x) - log(x)",
        -1.0,
        ErrorKind::DoesNotExist,
        "undefined",
    );
    assert_refused("1/x", 0.0, ErrorKind::DoesNotExist, "undefined");
    assert_refused("lgamma(x)", -2.0, ErrorKind::DoesNotExist, "undefined");
    assert_refused("x + y", 1.0, ErrorKind::Input, "no value is given for `y`");
    assert_refused("x", f64::NAN, ErrorKind::Input, "not finite");

    let formula = parse("exp(x)");
    let message = |result: divgeo::Result<Dual64>| result.unwrap_err().to_string();
    let one = Dual64::from(1.0);
    assert!(message(formula.eval_dual(&[("x", one), ("x", one)])).contains("twice"));
    assert!(message(formula.compile(&["x"]).unwrap().eval(&[one, one])).contains("must be 1"));
    assert!(
        message(formula.eval_dual(&[("x", Dual64::new(1.0, f64::NAN))])).contains("not finite")
    );
}

#[test]
fn deep_and_shared_trees_take_linear_time() {
    let mut tree = Expr::symbol("x");
    for _ in 0..20_000 {
        tree = (&tree * &tree + 1).log() + &tree / 100_000;
    }
    let value = tree.eval_dual(&[("x", 0.0)]).unwrap();
    assert_eq!(value, 0.0);

    let error = tree.log().eval_dual(&[("x", 0.0)]).unwrap_err();
    assert_eq!(
        error.message(),
        "a part of the formula is undefined at this point"
    );
}

#[test]
fn a_metric_is_differentiated_into_its_connections() {
    // ∂_i g_jk = Γ_ijk + Γ̃_ikj.
    let model = Model::from_catalogue("gamma").unwrap();
    let metric = model
        .formulas()
        .metric()
        .unwrap()
        .compile(&["a", "b"])
        .unwrap();
    let point = [2.5, 0.75];
    let at = model.at(&point).unwrap();
    let gamma = at.get(Quantity::Gamma).unwrap();
    let dual = at.get(Quantity::GammaDual).unwrap();

    for i in 0..2 {
        let inputs = [0, 1].map(|axis| Dual64::new(point[axis], f64::from(axis == i)));
        let g = metric.eval(&inputs).unwrap();
        for (j, k) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            let gap = g[[j, k]].eps - gamma[[i, j, k]] - dual[[i, k, j]];
            assert!(gap.abs() < 1e-13, "{gap}");
        }
    }
}

#[test]
fn special_functions_are_those_of_the_language() {
    let x = Dual3_64::from(0.375).derivative();
    let pairs = [
        ("gamma(x)", SpecialFunctions::gamma(&x)),
        ("lgamma(x)", x.lgamma()),
        ("digamma(x)", x.digamma()),
        ("trigamma(x)", x.trigamma()),
        ("polygamma(4, x)", x.polygamma(4)),
        ("lbeta(x, 2*x)", x.lbeta(&(x * 2.0))),
        ("erf(x)", x.erf()),
        ("erfc(x)", x.erfc()),
        ("normal_cdf(x)", x.normal_cdf()),
        ("besseli(1/2, x)", x.bessel_i(0.5)),
        ("besselk(2, x)", x.bessel_k(2.0)),
        ("zeta(x + 2)", (x + 2.0).zeta()),
        ("gamma_p(3, x)", x.gamma_p(3.0)),
        ("beta_inc(2, 7/2, x)", x.beta_inc(2.0, 3.5)),
    ];
    for (text, found) in pairs {
        assert_jet(text, 0.375, [found.re, found.v1, found.v2, found.v3]);
    }

    let undefined = (-x).bessel_k(1.0);
    assert!(undefined.re.is_nan() && undefined.v3.is_nan());
}

/// Declares a [`Divergence`] with this many coordinates.
macro_rules! divergence {
    ($name:ident, $dimension:expr, |$p:ident, $q:ident| $body:expr) => {
        struct $name;

        impl Divergence for $name {
            fn dimension(&self) -> usize {
                $dimension
            }

            fn between<D: DualNum<Primitive = f64>>(&self, $p: &[D], $q: &[D]) -> D {
                $body
            }
        }
    };
}

divergence!(Gamma, 2, |p, q| {
    let ratio = p[1].clone() / &q[1];
    (p[0].clone() - &q[0]) * p[0].digamma() - p[0].lgamma()
        + q[0].lgamma()
        + ratio.ln() * &q[0]
        + (ratio.recip() - 1.0) * &p[0]
});

divergence!(Cauchy, 2, |p, q| {
    let spread = (p[1].clone() + &q[1]).powi(2) + (p[0].clone() - &q[0]).powi(2);
    (spread / (p[1].clone() * &q[1] * 4.0)).ln()
});

/// The α-divergence between distributions on `outcomes` outcomes, each given by all its probabilities but the last.
struct Alpha {
    outcomes: usize,
    alpha: f64,
}

impl Divergence for Alpha {
    fn dimension(&self) -> usize {
        self.outcomes - 1
    }

    fn between<D: DualNum<Primitive = f64>>(&self, p: &[D], q: &[D]) -> D {
        let completed = |given: &[D]| {
            let last = D::one() - given.iter().cloned().sum::<D>();
            [given, &[last]].concat()
        };
        let term =
            |(p, q): (D, D)| p.powf((1.0 + self.alpha) / 2.0) * q.powf((1.0 - self.alpha) / 2.0);
        let overlap: D = completed(p).into_iter().zip(completed(q)).map(term).sum();
        (D::one() - overlap) * (4.0 / (1.0 - self.alpha * self.alpha))
    }
}

#[track_caller]
fn assert_same_geometry(code: &impl Divergence, model: &Model, point: &[f64]) {
    use Quantity::*;

    let quantities = [
        Metric,
        InverseMetric,
        Gamma,
        GammaDual,
        Cubic,
        GammaAlpha,
        Christoffel,
        Riemann,
        Ricci,
        ScalarCurvature,
        Volume,
    ];
    let own = code.at(point).unwrap().alpha(0.25).unwrap();
    let typed = model.at(point).unwrap().alpha(0.25).unwrap();
    for quantity in quantities {
        let found: Tensor<f64> = own.get(quantity).unwrap();
        let expected = typed.get(quantity).unwrap();
        assert_eq!(found.entries().len(), expected.entries().len());

        let largest = expected
            .entries()
            .iter()
            .fold(0.0, |most, entry| entry.abs().max(most));
        for (found, expected) in found.entries().iter().zip(expected.entries()) {
            let gap = (found - expected).abs();
            assert!(gap <= 1e-9 * largest, "{quantity}: {found} for {expected}");
        }
    }
}

#[test]
fn code_has_the_geometry_of_the_typed_model() {
    assert_same_geometry(
        &Gamma,
        &Model::from_catalogue("gamma").unwrap(),
        &[2.5, 0.75],
    );
    assert_same_geometry(
        &Cauchy,
        &Model::from_catalogue("cauchy").unwrap(),
        &[-1.0, 3.0],
    );

    for dimension in 1..=4 {
        let names = &["a", "b", "c", "d"][..dimension];
        let last = |prime: &str| format!("(1 - {}{prime})", names.join(&format!("{prime} - ")));
        let mut terms: Vec<String> = names
            .iter()
            .map(|p| format!("{p}^0.65*{p}'^0.35"))
            .collect();
        terms.push(format!("{}^0.65*{}^0.35", last(""), last("'")));

        let model = Model::from_divergence(format!("4/(1 - 0.3^2)*(1 - ({}))", terms.join(" + ")))
            .parameters(names.iter().map(|name| format!("{name} > 0")))
            .build()
            .unwrap();
        let code = Alpha {
            outcomes: dimension + 1,
            alpha: 0.3,
        };
        assert_same_geometry(&code, &model, &[0.1, 0.25, 0.3, 0.15][..dimension]);
    }
}

#[test]
fn precision_is_raised_where_code_cancels_or_overflows() {
    let model = Model::from_catalogue("gamma").unwrap();
    for point in [[1e9, 2.0], [0.5, 1e-100]] {
        let found = Gamma
            .at(&point)
            .unwrap()
            .get(Quantity::ScalarCurvature)
            .unwrap();
        let expected = model
            .at(&point)
            .unwrap()
            .get(Quantity::ScalarCurvature)
            .unwrap();
        assert_close(found[[]], expected[[]], 1e-9);
    }
}

#[test]
fn code_can_take_derivatives_of_its_own() {
    // Bregman's divergence of log Γ, whose slope the code finds for itself.
    divergence!(Bregman, 1, |p, q| {
        let potential = Dual::from_re(p[0].clone()).derivative().lgamma();
        q[0].lgamma() - potential.re - potential.eps * (q[0].clone() - &p[0])
    });

    let model = Model::from_potential("lgamma(a)")
        .parameters(["a > 0"])
        .build()
        .unwrap();
    assert_same_geometry(&Bregman, &model, &[1.7]);
}

#[test]
fn what_is_not_a_divergence_is_refused() {
    #[track_caller]
    fn assert_refused(code: impl Divergence, point: &[f64], cause: &str) {
        let error = code.at(point).unwrap().get(Quantity::Cubic).unwrap_err();
        assert!(error.message().contains(cause), "{error}");
    }

    fn gap<D: DualNum>(p: &[D], q: &[D], index: usize) -> D {
        p[index].clone() - &q[index]
    }

    divergence!(Shifted, 1, |p, q| gap(p, q, 0).powi(2) + 1e-9);
    divergence!(Tilted, 1, |p, q| gap(p, q, 0).exp_m1());
    divergence!(Pinned, 1, |p, q| gap(p, q, 0).powi(2) + p[0].powi(2));
    divergence!(Saddle, 2, |p, q| gap(p, q, 0).powi(2)
        - gap(p, q, 1).powi(2));
    divergence!(Quartic, 1, |p, q| gap(p, q, 0).powi(4));
    divergence!(Redundant, 2, |p, q| (gap(p, q, 0) + gap(p, q, 1) * 0.1)
        .powi(2));
    divergence!(Root, 1, |p, q| gap(p, q, 0).powi(2).sqrt());
    divergence!(Cubed, 1, |p, q| gap(p, q, 0).powi(2)
        + gap(p, q, 0).abs().powi(3));
    divergence!(Crossed, 2, |p, q| {
        let [x, y] = [0, 1].map(|index| gap(p, q, index));
        x.powi(2) + y.powi(2) + x.abs() * y.abs()
    });
    divergence!(Lopsided, 1, |p, q| gap(p, q, 0).powi(2)
        * if p[0] > q[0] { 2.0 } else { 1.0 });

    assert_refused(Shifted, &[1.0], "must be zero");
    assert_refused(Tilted, &[1.0], "no minimum");
    assert_refused(Pinned, &[0.0], "not at its neighbours");
    assert_refused(Saddle, &[1.0, 2.0], "not positive semidefinite");
    assert_refused(Quartic, &[1.0], "singular");
    assert_refused(Redundant, &[1.0, 2.0], "singular");
    assert_refused(Root, &[1.0], "derivative of the divergence is not finite");
    assert_refused(Gamma, &[1.0, 0.0], "not finite");
    assert_refused(Cubed, &[1.0], "not smooth");
    assert_refused(Crossed, &[1.0, 2.0], "not smooth");
    assert_refused(Lopsided, &[1.0], "not smooth");

    // The kink is in the third derivative, so the metric exists.
    assert_eq!(Cubed.at(&[1.0]).unwrap().metric().unwrap()[(0, 0)], 2.0);

    assert!(Gamma.at(&[1.0]).is_err());
    assert!(Gamma.at(&[1.0, f64::NAN]).is_err());
    assert!(Gamma.at(&[1.0, 1.0]).unwrap().alpha(f64::INFINITY).is_err());
    assert!(
        Gamma
            .at(&[1.0, 1.0])
            .unwrap()
            .get(Quantity::Entropy)
            .is_err()
    );
}

#[test]
fn vector_types_give_gradients_and_hessians() {
    use divgeo::nalgebra::{Matrix2, Vector2};
    use divgeo::num_dual::{gradient, hessian};

    let compiled = parse("x^2*log(y)").compile(&["x", "y"]).unwrap();
    let point = Vector2::new(3.0, 1.0);
    let (_, slope) = gradient(|at| compiled.eval(at.as_slice()), &point).unwrap();
    let (.., curvature) = hessian(|at| compiled.eval(at.as_slice()), &point).unwrap();
    assert_eq!(slope, Vector2::new(0.0, 9.0));
    assert_eq!(curvature, Matrix2::new(0.0, 6.0, 6.0, -9.0));
}

#[test]
fn a_binomial_coefficient_keeps_its_digits_near_its_zeros() {
    let x = divgeo::num_dual::Dual2_64::from(1e-15).derivative();
    let value = parse("binomial(x, 2)").eval_dual(&[("x", x)]).unwrap();
    assert!((value.re / -5e-16 - 1.0).abs() < 1e-14 && (value.v2 - 1.0).abs() < 1e-14);
}
