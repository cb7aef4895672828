//! A divergence built as a tree, simplified by a rule of our own, and its metric differentiated by our own dual numbers.

use divgeo::num_dual::{Dual64, HyperDual64};
use divgeo::{Expr, Model, Quantity, Result, Rule, Simplifier};

/// Between two directions m with concentrations k. A prime marks the second point.
fn divergence() -> Expr {
    let [m, m2, k, k2] = ["m", "m'", "k", "k'"].map(Expr::symbol);
    let alignment = m.cos() * m2.cos() + m.sin() * m2.sin();
    let ratio = &k / &k2;

    k.pow(2) * (1 - alignment) + &ratio - ratio.log() - 1
}

fn main() -> Result<()> {
    let tree = divergence();
    println!("D = {tree}");

    // The rule is tested on numbers as it is made, and a wrong one is refused.
    let left = "cos(a)*cos(b) + sin(a)*sin(b)";
    let rule = Rule::new("cosine of a difference", left, "cos(a - b)")?;
    assert!(Rule::new("slip", left, "cos(a + b)").is_err());

    let simplified = Simplifier::new().rule(rule).explain(&tree);
    println!("  = {}, by {:?}", simplified.expr, simplified.rules);
    assert!(
        simplified
            .rules
            .iter()
            .any(|name| name == "cosine of a difference")
    );

    let model = Model::from_divergence(&simplified.expr)
        .parameters(["m", "k > 0"])
        .build()?;
    let metric = model.formulas().metric()?;
    println!("g[m,m] = {}, g[k,k] = {}", metric[[0, 0]], metric[[1, 1]]);

    // Seeding k with ε carries ∂/∂k through the metric, and through whatever we compute from it.
    let [m, k] = [0.3, 2.0];
    let g = metric.eval_dual(&[("m", Dual64::from(m)), ("k", Dual64::new(k, 1.0))])?;
    let trace = g[[0, 0]] + g[[1, 1]];
    println!(
        "At k = {k}, tr g = {} and its slope is {}",
        trace.re, trace.eps
    );
    assert_eq!([trace.re, trace.eps], [4.25, 3.75]);

    // Those derivatives are what the dual connections share out: ∂_k g_ij = Γ_kij + Γ̃_kji.
    let at = model.at(&[m, k])?;
    let gamma = at.get(Quantity::Gamma)?;
    let gamma_dual = at.get(Quantity::GammaDual)?;
    for i in 0..2 {
        assert!((g[[i, i]].eps - gamma[[1, i, i]] - gamma_dual[[1, i, i]]).abs() < 1e-12);
    }

    // Any other kind of dual number will do: this one gives ∂²/∂k².
    let seeded = [HyperDual64::from(m), HyperDual64::new(k, 1.0, 1.0, 0.0)];
    let g = metric.compile(&["m", "k"])?.eval(&seeded)?;
    println!("The second derivative of g[k,k] is {}", g[[1, 1]].eps1eps2);
    assert_eq!(g[[1, 1]].eps1eps2, 0.375);
    Ok(())
}

#[test]
fn runs() {
    main().unwrap();
}
