//! Formulas, numbers and a kernel, from one typed density.

use divgeo::{Format, Model, Quantity, Result};

fn main() -> Result<()> {
    let model = Model::from_density("a/b*(1 + x/b)^(-a - 1)")
        .parameters(["a > 0", "b > 0"])
        .support("x in (0, inf)")
        .name("Lomax")
        .build()?;
    print!("{}", model.formulas().table(&[Quantity::Metric, Quantity::ScalarCurvature])?.render(Format::Text));

    let metric = model.at(&[2.0, 1.0])?.metric()?;
    println!("\nAt a = 2, b = 1, the metric is {metric:.4}");

    let kernel = model.kernel(&[Quantity::Volume])?;
    let mut volumes = [0.0; 3];
    kernel.eval(&[1.0, 2.0, 3.0, 1.0, 1.0, 1.0], &mut volumes)?;
    println!("The Jeffreys prior at a = 1, 2, 3 is {volumes:.4?}");
    assert!((volumes[1] - metric.determinant().sqrt()).abs() < 1e-12);
    Ok(())
}

#[test]
fn runs() {
    main().unwrap();
}
