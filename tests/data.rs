//! Data files as people save them.

use divgeo::Data;

fn read(bytes: impl AsRef<[u8]>, names: &[&str]) -> Result<Vec<f64>, String> {
    let data = Data::read(bytes.as_ref(), names).map_err(|error| error.to_string())?;
    Ok(names.iter().flat_map(|name| data.column(name).unwrap().to_vec()).collect())
}

#[test]
fn every_way_of_saving_two_columns_gives_the_same_numbers() {
    let files = [
        "x,y\n1.5,2\n-3,4\n",
        "\u{feff}X , Y\r\n1.5, 2\r\n\r\n,\r\n-3, 4",
        "y;note;x\r2;\"a;b\";1,5\r4;;−3\r",
        "Results, final\n\nx\ty\n1,5\t2\n-3\t4e0\n",
        "\"\",\"x\",\"y\"\n\"1\",1.5,2\n\"2\",-3,4\n",
        "sep=;\nx;y;\n1.5;2;\n-3;4;\n",
        "\"x\"\t\"y\"\n\"1\"\t1.5\t2\n\"2\"\t-3\t4\n",
        "x,y\n\"1,5\",2\n-3,4\n",
    ];
    for file in files {
        assert_eq!(read(file, &["x", "y"]), Ok(vec![1.5, -3.0, 2.0, 4.0]), "{file:?}");
    }
    let utf16: Vec<u8> = "\u{feff}x\ty\r\n1.5\t2\r\n-3\t4\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read(utf16, &["x", "y"]), read(b"x,y,caf\xe9\n1.5,2,\xe9\n-3,4,\n", &["x", "y"]));
}

#[test]
fn a_lone_column_needs_no_name() {
    for file in [
        "1.5\n3\n",
        "hours\n1.5\n3",
        "Bearings\n\nhours\n1,5\n3\n",
        "\"\",\"hours\"\n\"1\",1.5\n\"2\",3\n",
        ",0\n0,1.5\n1,3\n",
    ] {
        assert_eq!(read(file, &["x"]), Ok(vec![1.5, 3.0]), "{file:?}");
    }
}

#[test]
fn what_is_missing_or_ambiguous_is_refused_with_its_line() {
    let cases = [
        ("x\r\n1\r\n\r\nNA\r\n", "line 4"),
        ("x,y\n1,2\n,3\n", "line 3 has no value"),
        ("x\n1\n\"\"\n", "line 3 has no value"),
        ("NA\n1\n", "line 1"),
        ("x\n1,234\n", "thousands"),
        ("x,y\n1,5,2\n", "more cells"),
        ("x\ninf\n", "finite"),
        ("x,x\n1,2\n", "ambiguous"),
        ("1,2\n3,4\n", "no row names"),
        ("a,b\n1,2\n", "no row names"),
        ("1.5o\n2\n", "line 1"),
        ("0\n1.5\n2.5\n", "pandas"),
        ("x;y\n1.234;1\n2,5;1\n", "thousands"),
        ("", "empty"),
    ];
    for (file, cause) in cases {
        assert!(read(file, &["x"]).is_err_and(|message| message.contains(cause)), "{file:?}: {:?}", read(file, &["x"]));
    }
}
