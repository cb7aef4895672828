//! Models made of trees.

use super::*;

#[test]
fn a_tree_too_deep_for_plain_text_makes_a_model() {
    let nested = iterated(symbol("a"), 400, Expr::sin);
    let model = Model::from_metric([[nested + 2]])
        .parameters(["a"])
        .build()
        .unwrap();
    assert_eq!(metric(&model, &[0.0]), 2.0);
    for again in reloaded(&model) {
        assert_eq!(metric(&again, &[0.0]), 2.0);
    }
}

#[test]
fn a_shared_tree_makes_a_model_that_can_be_saved() {
    let (value, slope) = shared_in_doubles(-0.25);
    let first = shared(symbol("a"));
    let second = shared(symbol("a'"));

    let cases = [
        (
            Model::from_divergence((&first - second).pow(2) / 2),
            slope * slope,
        ),
        (
            Model::from_divergence("(u - u')^2/2").define("u", &first),
            slope * slope,
        ),
        (Model::from_metric([[first.pow(2)]]), value * value),
        (
            Model::from_potential("a^2").constraints([first.less_than(0)]),
            2.0,
        ),
        (
            Model::from_probabilities([-&first, 1 + &first]),
            slope * slope / (-value * (1.0 + value)),
        ),
    ];
    for (builder, expected) in cases {
        let model = builder.parameters(["-1/2 < a < 0"]).build().unwrap();
        assert_close(metric(&model, &[-0.25]), expected);

        assert!(model.file().to_toml().len() < 100_000);
        for again in reloaded(&model) {
            assert_close(metric(&again, &[-0.25]), expected);
        }
    }
}

#[test]
fn a_density_may_share_without_limit_only_in_its_parameters() {
    let (_, slope) = shared_in_doubles(-0.25);
    let normal = |deviation: Expr| {
        Model::from_density((-deviation.pow(2) / 2).exp() / (2 * Expr::pi()).sqrt())
            .parameters(["-1/2 < a < 0"])
            .support("x in (-inf, inf)")
    };

    let model = normal(symbol("x") - shared(symbol("a"))).build().unwrap();
    assert_close(metric(&model, &[-0.25]), slope * slope);

    let error = refusal(normal(shared(symbol("x")) - symbol("a")));
    assert_eq!(error.kind(), ErrorKind::Limit);
}

#[test]
fn an_edited_key_replaces_its_tree() {
    let model = Model::from_potential(symbol("a").pow(2))
        .parameters(["a"])
        .build()
        .unwrap();
    let mut file = model.file().clone();
    file.potential = Some("3*a^2".into());

    assert_eq!(metric(&file.try_into().unwrap(), &[0.0]), 6.0);
}

#[test]
fn names_in_a_tree_mean_what_they_would_in_text() {
    let categorical = Model::from_probabilities([symbol("p[1..n]"), symbol("rest")])
        .define("rest", "1 - sum(i in 1..n, p[i])")
        .size("n", 2)
        .parameters([symbol("p[1..n]").greater_than(0)]);
    assert_close(metric(&categorical.build().unwrap(), &[0.25, 0.25]), 6.0);

    let greek = Model::from_potential(symbol("c") * symbol("σ").pow(2))
        .parameters(["sigma", "c"])
        .fix("c=3");
    assert_close(metric(&greek.build().unwrap(), &[1.0]), 6.0);

    let gap = symbol("P").sqrt() - symbol("Q").sqrt();
    let hellinger = Model::from_probabilities(["p", "1 - p"])
        .parameters(["0 < p < 1"])
        .divergence(Expr::function("integral", [gap.pow(2)]).unwrap() * 2);
    assert_close(metric(&hellinger.build().unwrap(), &[0.5]), 4.0);
}

#[test]
fn a_tree_can_hold_both_the_constant_pi_and_a_symbol_of_that_name() {
    let model = Model::from_potential(Expr::pi() * symbol("pi").pow(2) / 2)
        .parameters(["pi"])
        .build()
        .unwrap();

    assert_close(metric(&model, &[1.0]), std::f64::consts::PI);
    for again in reloaded(&model) {
        assert_close(metric(&again, &[1.0]), std::f64::consts::PI);
    }
}

#[test]
fn a_tree_is_refused_as_its_text_would_be() {
    let sigma = symbol("sigma");
    for tree in [
        symbol("sigam").pow(2),
        &sigma * symbol("sigma'"),
        sigma.pow(2) / symbol("zero"),
        symbol("a[1/2]") + &sigma,
        Expr::function("integral", [sigma.clone()]).unwrap(),
    ] {
        let declare = |builder: ModelBuilder| builder.parameters(["sigma"]).define("zero", 0);
        let of_tree = refusal(declare(Model::from_potential(&tree)));
        let of_text = refusal(declare(Model::from_potential(tree.to_string())));

        assert_eq!(of_tree.message(), of_text.message());
        assert_eq!(of_tree.hint(), of_text.hint());
        assert_eq!(of_tree.location().unwrap().label, "potential");
    }

    let potential = || Model::from_potential(sigma.pow(2)).parameters([&sigma]);
    for (builder, message) in [
        (
            potential().define("u", symbol("a + b")),
            "`a + b` is not a name",
        ),
        (
            potential().define("u", symbol("u") + 1),
            "defined in terms of itself",
        ),
        (
            potential().define("u", Expr::from(10).pow(4500)),
            "too long",
        ),
        (
            potential().constraints([sigma.equal_to(1)]),
            "an equation cannot",
        ),
        (potential().constraints([&sigma]), "must be an inequality"),
        (potential().define("u", sigma.at_least(0)), "found `>=`"),
    ] {
        let error = refusal(builder);
        assert!(error.message().contains(message), "{}", error.message());
    }
}

#[test]
fn the_ends_of_a_support_can_be_trees() {
    let n = symbol("n");
    let binomial = Model::from_density("binomial(n, k)*p^k*(1 - p)^(n - k)")
        .parameters(["0 < p < 1"])
        .constants([n.at_least(1)]);

    let model = binomial.clone().discrete("k", 0, &n).build().unwrap();
    assert_eq!(model.file().support, ["k in 0..n"]);
    assert_close(metric(&model, &[0.5, 3.0]), 12.0);

    assert!(
        refusal(binomial.clone().discrete("k", 0, 2.5))
            .message()
            .contains("whole numbers")
    );
    assert!(
        refusal(binomial.continuous("k", 1, 0))
            .message()
            .contains("is empty")
    );
}

#[test]
fn text_can_be_passed_in_any_of_its_forms() {
    let owned = String::from("a^2");
    let builders = [
        Model::from_potential("a^2"),
        Model::from_potential(&owned),
        Model::from_potential(Cow::from("a^2")),
        Model::from_potential(Box::<str>::from("a^2")),
        Model::from_potential(format_args!("a^{}", 2)),
        Model::from_potential("c*a^2").define("c", 1),
        Model::from_metric([[2.0]]),
        Model::from_potential(owned),
    ];
    for builder in builders {
        let model = builder
            .parameters(["a".to_string()].iter())
            .build()
            .unwrap();
        assert_eq!(metric(&model, &[1.0]), 2.0);
    }
}
