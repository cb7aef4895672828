//! The rewrite rules, as data. Each holds wherever its left side is defined and its guards are positive.

/// The left side, the right side, and the guards.
pub(crate) const RULES: &[(&str, &str, &[&str])] = &[
    ("log(exp(a))", "a", &[]),
    ("exp(log(a))", "a", &[]),
    ("exp(b*log(a))", "a^b", &[]),
    ("exp(a)*exp(b)", "exp(a + b)", &[]),
    ("exp(a)/exp(b)", "exp(a - b)", &[]),
    ("exp(a)^b", "exp(a*b)", &[]),
    ("exp(a) + exp(-a)", "2*cosh(a)", &[]),
    ("exp(a) - exp(-a)", "2*sinh(a)", &[]),
    ("log(a^b)", "b*log(a)", &["a"]),
    ("log(a) + log(b)", "log(a*b)", &[]),
    ("log(a) - log(b)", "log(a/b)", &[]),
    ("c*log(a) + c*log(b)", "c*log(a*b)", &[]),
    ("log(a*exp(b))", "log(a) + b", &[]),
    ("sqrt(a^2)", "abs(a)", &[]),
    ("sqrt(a)^2", "a", &[]),
    ("sqrt(a)*sqrt(b)", "sqrt(a*b)", &[]),
    ("sqrt(a)^b", "a^(b/2)", &["a"]),
    ("abs(a)", "a", &["a"]),
    ("abs(a)", "-a", &["-a"]),
    ("abs(a)^2", "a^2", &[]),
    ("abs(a)^4", "a^4", &[]),
    ("abs(a)*abs(a)", "a^2", &[]),
    ("a*sign(a)", "abs(a)", &[]),
    ("sign(a)", "1", &["a"]),
    ("sign(a)", "-1", &["-a"]),
    ("sin(a)^2 + cos(a)^2", "1", &[]),
    ("1 - sin(a)^2", "cos(a)^2", &[]),
    ("1 - cos(a)^2", "sin(a)^2", &[]),
    ("sin(a)/cos(a)", "tan(a)", &[]),
    ("cos(a)*cos(b) + sin(a)*sin(b)", "cos(a - b)", &[]),
    ("cosh(a)^2 - sinh(a)^2", "1", &[]),
    ("sinh(a)/cosh(a)", "tanh(a)", &[]),
    ("log(gamma(a))", "lgamma(a)", &[]),
    ("exp(lgamma(a))", "gamma(a)", &["a"]),
    ("gamma(a + 1)/gamma(a)", "a", &[]),
    ("gamma(a)*gamma(b)/gamma(a + b)", "beta(a, b)", &[]),
    ("1 - erf(a)", "erfc(a)", &[]),
];

#[cfg(test)]
mod tests {
    use super::RULES;
    use crate::expr::{Expr, Name};
    use crate::numeric::Random;
    use crate::real::{Big, Real};
    use crate::tape::Tape;

    #[test]
    fn every_rule_holds_wherever_its_left_side_and_guards_do() {
        let names: Vec<Name> = ["a", "b", "c"].map(Name::from).into();
        let mut random = Random::new(1);
        for (left, right, guards) in RULES {
            let exprs: Vec<Expr> = [left, right]
                .into_iter()
                .chain(*guards)
                .map(|text| text.parse().unwrap())
                .collect();
            let tape = Tape::compile(&exprs, &names);
            let mut tested = 0;
            for round in 0..60 {
                // Whole numbers reach the cases, such as a negative base, that fractions leave undefined.
                let mut draw = || {
                    if round % 3 == 0 {
                        random.between(-4.0, 4.0).round()
                    } else {
                        random.between(-3.0, 3.0)
                    }
                };
                let values =
                    Big::with_bits(200, || tape.eval(&[(); 3].map(|()| Big::exact(draw()))));
                if values[0].is_valid()
                    && values[2..]
                        .iter()
                        .all(|guard| guard.sign().is_some_and(|sign| sign.is_gt()))
                {
                    let gap = Big::with_bits(200, || values[0].clone() - &values[1]);
                    assert!(
                        gap.is_valid() && gap.log2_bound() < -120.0,
                        "{left} is not {right}: {values:?}"
                    );
                    tested += 1;
                }
            }
            assert!(tested >= 5, "{left} was tested at only {tested} points");
        }
    }
}
