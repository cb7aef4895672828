//! Programs that use each name in that version's manual and reference, as it gave them.

use std::f64::consts::{LN_2, PI, SQRT_2};

use divgeo::nalgebra::DMatrix;
use divgeo::{
    Data, DataReader, Direction, ErrorKind, Expr, Format, Function, Language, Method, Model,
    ModelFile, Quantity, Result, StepSize, Verdict, alphabet,
};

use crate::common::{assert_all_close, assert_close};

#[test]
fn the_readme() -> Result<()> {
    let model = Model::from_divergence("log(((s + s')^2 + (m - m')^2)/(4*s*s'))")
        .parameters(["m", "s > 0"])
        .build()?;
    assert_eq!(model.formulas().metric()?[[0, 0]].to_string(), "1/(2*s^2)");

    let g: DMatrix<f64> = model.at(&[0.0, 2.0])?.metric()?;
    assert_eq!(g[(0, 0)], 0.125);
    assert_eq!(
        model
            .kernel(&[Quantity::Metric, Quantity::Cubic])?
            .outputs(),
        7
    );
    Ok(())
}

#[test]
fn models_from_text_trees_and_numbers() -> Result<()> {
    let t = Expr::symbol("t");
    let positive = String::from("t > 0");
    let half = Expr::fraction(1, 2);
    let builders = [
        Model::from_potential(-t.log()),
        Model::from_potential(String::from("-log(t)")).name("Burg"),
        Model::from_divergence("u - log(u) - 1").define("u", &t / Expr::symbol("t'")),
        Model::from_metric([[t.pow(-2)]]),
        Model::from_metric(vec![vec!["c/t^2"]]).define("c", 1),
        Model::from_metric([["2*c/t^2"]]).define("c", 0.5),
        Model::from_metric([["2*c/t^2"]]).define("c", &half),
        Model::from_density(format!("{t}*exp(-{t}*x)")).support("x in (0, inf)"),
        Model::from_log_density("-t*x")
            .support(String::from("x in (0, inf)"))
            .normalize()
            .divergence("kl"),
        Model::from_potential("-c*log(t)")
            .constants(["c > 0"])
            .fix("c=1")
            .constraints([&positive]),
    ];
    for builder in builders {
        let model = builder.parameters([&positive]).build()?;
        assert_close(model.at(&[2.0])?.metric()?[(0, 0)], 0.25, 1e-9);
    }

    let coin = Model::from_probabilities([t.clone(), Expr::from(1) - &t])
        .parameters(vec!["0 < t < 1"])
        .build()?;
    assert_eq!(coin.ranges(), [[0.0, 1.0]]);
    assert_eq!(
        coin.to_builder().unconstrained().build()?.parameters(),
        ["logit_t"]
    );

    let file: &ModelFile = coin.file();
    assert_eq!(file.parameters, ["0 < t < 1"]);
    assert_eq!(
        ModelFile::from_toml(&file.to_toml())?.probabilities,
        file.probabilities
    );
    assert_eq!(Model::from_toml(&file.to_toml())?.variables().len(), 1);

    let separable = Model::from_potential("sum(i in 1..n, exp(a[i]))")
        .parameters(["a[1..n]"])
        .size("n", 4)
        .build()?;
    assert_eq!(separable.parameters().len(), 4);
    assert!(
        Model::catalogue().contains(&"gamma")
            && Model::catalogue_file("gamma")?.contains("density")
    );
    Ok(())
}

#[test]
fn expressions() -> Result<()> {
    let x = Expr::symbol("x");
    let built = Expr::sum([x.sqrt(), Expr::product([Expr::pi(), x.exp()])]);
    let parsed: Expr = "sqrt(x) + pi*exp(x)".parse()?;

    assert_eq!(built, parsed);
    assert!(!built.is_zero());
    assert_close(built.eval(&[("x", 0.0)])?, PI, 1e-15);
    Ok(())
}

#[test]
fn formulas() -> Result<()> {
    let model = Model::from_catalogue("normal")?;
    let formulas = model.formulas().alpha(0.5);

    let metric = formulas.get(Quantity::Metric)?;
    assert_eq!(
        [metric.dimension(), metric.order(), metric.entries().len()],
        [2, 2, 4]
    );
    assert!(metric.get(&[0, 1]).is_zero());

    let table = formulas.table(&Quantity::DEFAULT)?;
    let conditions: Vec<String> = table.conditions();
    let csv: String = table.render(Format::Csv);
    assert!(table.verified && conditions == ["sigma > 0"] && csv.contains("2/sigma^2"));

    let (divergence, conditions): (Expr, Vec<String>) = formulas.divergence()?;
    assert!(divergence.to_string().contains("sigma'") && conditions.is_empty());
    assert!(
        formulas
            .derivation(&[Quantity::Metric])?
            .render(Format::Markdown)?
            .contains("Results")
    );
    assert!(
        formulas
            .identities()?
            .iter()
            .all(|finding| finding.verdict != Verdict::Failed)
    );
    assert_eq!(
        formulas.claim("metric[1][1] = 2/sigma^2")?.verdict,
        Verdict::Proved
    );

    let source = formulas.export(
        Language::Python,
        &[Quantity::Metric.into(), Function::LogDensity],
    )?;
    assert!(source.contains("def metric(mu, sigma)"));
    assert_eq!(model.structure()?.dually_flat.holds, Some(true));
    assert_eq!(model.jeffreys()?.proper, Some(false));
    Ok(())
}

#[test]
fn numbers_and_kernels() -> Result<()> {
    let model = Model::from_catalogue("normal")?;
    let at = model
        .at_named("mu=0,sigma=sqrt(4)")?
        .alpha("0")?
        .method(Method::Numeric);

    assert_eq!(at.point(), [0.0, 2.0]);
    assert_eq!(at.evaluate(&[Quantity::Metric])?.rank, 2);
    assert_close(
        at.sectional_curvature(&[1.0, 0.0], &[0.0, 1.0])?,
        -0.5,
        1e-9,
    );
    assert_close(at.divergence(&model.at(&[2.0, 2.0])?)?, 0.5, 1e-9);

    let kernel = model
        .formulas()
        .kernel(&[Quantity::Metric], Method::Auto)?
        .decimal()?;
    let mut out = vec![0.0; kernel.outputs()];
    kernel.eval_parallel(&[0.0, 2.0], &mut out)?;
    assert!(kernel.is_compiled() && kernel.columns()[0] == "metric[mu,mu]");
    assert_eq!(out, [0.25, 0.0, 0.5]);

    let refusal = kernel.eval(&[0.0, -2.0], &mut out).unwrap_err();
    assert_eq!(
        (refusal.kind(), refusal.index()),
        (ErrorKind::Outside, Some(0))
    );

    let slip = Model::from_potential("exp(thetta)")
        .parameters(["theta"])
        .build()
        .unwrap_err();
    let hint: Option<&str> = slip.hint();
    assert!(slip.message().contains("thetta") && hint.unwrap().contains("theta"));
    assert_eq!(slip.location().unwrap().span, 4..10);
    Ok(())
}

#[test]
fn paths_and_pictures() -> Result<()> {
    let model = Model::from_catalogue("normal")?;
    let from = model.at(&[0.0, 1.0])?;
    let to = model.at(&[0.0, 2.0])?;

    let geodesic = from.geodesic(&to)?;
    assert!(geodesic.is_known_shortest());
    assert_close(from.distance(&to)?, SQRT_2 * LN_2, 1e-8);
    assert_all_close(&geodesic.point_by_length(0.5), &geodesic.point(0.5), 1e-7);
    assert_all_close(&from.exp(&from.log(&to)?)?, to.point(), 1e-7);
    assert_close(
        from.shoot(&geodesic.velocity(0.0))?.length(),
        geodesic.length(),
        1e-7,
    );

    let curve = model.curve("mu=0,sigma=1+t")?;
    assert_all_close(
        &from.transport_along(curve, &[1.0, 0.0])?,
        &[2.0, 0.0],
        1e-7,
    );
    assert_all_close(&geodesic.transport(&[1.0, 0.0])?, &[2.0, 0.0], 1e-7);

    let plot = model
        .plot()
        .axes(&["mu", "sigma"])?
        .range("sigma", 0.5, 3.0)?
        .at(&from)
        .alpha(0)?;
    let pictures = [
        plot.ellipses()?,
        plot.curvature()?,
        plot.jeffreys()?,
        plot.geodesics(&from, &to, &[1, -1])?,
        plot.densities(&from, &to)?,
        plot.trade_off(&from, &model.at(&[1.0, 1.0])?, None)?,
    ];
    assert!(pictures.iter().all(|svg| svg.contains("</svg>")));
    Ok(())
}

#[test]
fn data_and_inference() -> Result<()> {
    let file = "k,n\n0,1\n2,3\n";
    let data = Data::read(file.as_bytes(), &["k", "n"])?;
    assert_eq!(data.column("n")?, [1.0, 3.0]);
    assert!(data.rows() == 2 && data.origin(1).contains('3'));
    assert_eq!(DataReader::new(file.as_bytes(), &["k"])?.read(1)?.rows(), 1);

    let model = Model::from_catalogue("poisson")?;
    let fit = model.fit(&data).weights("n").start(&[1.0]).run()?;
    assert_all_close(&fit.estimate, &[1.5], 1e-9);
    assert_close(model.fit(&data).firth().run()?.observations, 2.0, 0.0);

    let optimiser = model
        .optimiser()
        .direction(Direction::NaturalGradient)
        .step(StepSize::LineSearch);
    let optimiser = optimiser.damping(0.0).iterations(100).tolerance(1e-9);
    let squared = |point: &[f64]| ((point[0] - 3.0).powi(2), vec![2.0 * (point[0] - 3.0)]);
    let tree = (Expr::symbol("lambda") - Expr::from(3)).pow(2);
    assert_all_close(
        optimiser.minimise("(lambda - 3)^2", &[1.0])?.point(),
        &[3.0],
        1e-7,
    );
    assert_all_close(optimiser.minimise(tree, &[1.0])?.point(), &[3.0], 1e-7);
    assert_all_close(
        optimiser.minimise_with(squared, &[1.0])?.point(),
        &[3.0],
        1e-7,
    );
    let counts = Data::new([("k", vec![1.0, 3.0])])?;
    assert_all_close(
        optimiser.data(&counts).minimise_log_loss(&[1.0])?.point(),
        &[2.0],
        1e-7,
    );

    let at = model.at(&[1.0])?;
    assert_all_close(&at.project(&["k = 2"])?.multipliers, &[LN_2], 1e-8);
    assert_all_close(
        &at.project(&[String::from("k >= 2")])?.multipliers,
        &[LN_2],
        1e-8,
    );
    assert_all_close(&at.project_onto(&model)?.estimate, &[1.0], 1e-7);
    assert_close(
        at.exponents(&model.at(&[2.0])?, 0.0, None)?.stein,
        1.0 - LN_2,
        1e-8,
    );
    assert!(at.exponents(&model.at(&[2.0])?, 1.5, Some("k"))?.miss > 0.0);
    Ok(())
}

#[test]
fn alphabets() -> Result<()> {
    let fair = alphabet::empirical(&[0, 1], 2)?;
    let identity = DMatrix::identity(2, 2);
    let hamming = DMatrix::from_element(2, 2, 1.0) - &identity;
    let (capacity, input) = alphabet::capacity(&identity)?;

    let bits = [
        alphabet::entropy(&fair)?,
        alphabet::kl(&[1.0, 0.0], &fair)?,
        alphabet::f_divergence(&[1.0, 0.0], &fair, |_| LN_2)?,
        alphabet::mutual_information(&(&identity / 2.0))?,
        alphabet::rate_distortion(&fair, &hamming, 0.0)?,
        capacity,
    ];
    assert_all_close(&bits, &[LN_2; 6], 1e-7);
    assert_all_close(&input, &fair, 1e-7);
    Ok(())
}
