//! Data files as people save them.
#![cfg(feature = "csv")]

use divgeo::{Budget, Data, ErrorKind};

fn read(bytes: impl AsRef<[u8]>, names: &[&str]) -> Result<Vec<f64>, String> {
    let data = Data::read(bytes.as_ref(), names).map_err(|error| error.to_string())?;
    Ok(names
        .iter()
        .flat_map(|name| data.column(name).unwrap().to_vec())
        .collect())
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
        assert_eq!(
            read(file, &["x", "y"]),
            Ok(vec![1.5, -3.0, 2.0, 4.0]),
            "{file:?}"
        );
    }
    let utf16: Vec<u8> = "\u{feff}x\ty\r\n1.5\t2\r\n-3\t4\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    assert_eq!(
        read(utf16, &["x", "y"]),
        read(b"x,y,caf\xe9\n1.5,2,\xe9\n-3,4,\n", &["x", "y"])
    );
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
        assert!(
            read(file, &["x"]).is_err_and(|message| message.contains(cause)),
            "{file:?}: {:?}",
            read(file, &["x"])
        );
    }
}

#[test]
fn a_stray_quote_is_refused_with_its_line() {
    let cases = [
        ("x,note\n1,ok\n2,\"big one\n3,ok\n4,ok\n", "line 3"),
        ("x,note\n1,\"big one\n2,ok\n3,small one\"\n4,ok\n", "line 2"),
        ("note;x\nok;1\n\"big;2\nok;3\n\"fine\";4\n", "line 3"),
        (
            "x,note\r\n1,\"a\"\r\n2,\"b\r\n3,\"c\"\r\n4,\"d\"\r\n",
            "line 3",
        ),
        ("x,\"note\n1,ok\n2,\"b\"\n3,ok\n", "line 1"),
        ("\"Results\nx,note\n1,ok\n2,ok\n", "line 1"),
        ("x\n1\n\"2\n3\n", "line 3"),
        ("x\n1\n2\"\n3\n", "line 3"),
        ("\"hours\n1\n2\"\n3\n4\n", "line 1"),
        ("a,x,b,c\n\"big,1,one\",7\n", "line 2"),
    ];
    for (file, line) in cases {
        let found = read(file, &["x"]);
        assert!(
            found
                .as_ref()
                .is_err_and(|said| said.contains(line) && said.contains("quote")),
            "{file:?}: {found:?}"
        );
    }
}

#[test]
fn quotes_that_lose_no_row_are_read() {
    for file in [
        "x,note\n1,\"two\nlines, with a comma\"\n2,ok\n",
        "note,x\n\"two\n\nparagraphs\",1\n5\" pipe,2\n",
        "x,\"a long\nheading\"\n1,\"said \"\"no\"\"\"\n2,\"never closed\n",
    ] {
        assert_eq!(read(file, &["x"]), Ok(vec![1.0, 2.0]), "{file:?}");
    }
}

#[test]
fn a_total_is_refused_with_its_line() {
    let cases = [
        ("site,x\na,1\nb,2\nTotal,3\n\n,\n", "line 4"),
        ("x;site\n1;a\n2;b\n99;GRAND TOTAL:\n", "line 4"),
        ("site,x\na,1\nb,2\nSumme,3\nMittelwert,1.5\n", "line 4"),
        ("site,x\na,1\nb,2\nИтого,3\n", "line 4"),
        ("site,x\na,1\nb,2\nAll,3\n", "line 4"),
        ("site,x\na,1\nb,2\nNorth total,3\nc,5\nd,6\n", "line 4"),
        ("site,x\nTotal,3\na,1\nb,2\n", "line 2"),
        ("x\n1\n2\nSum\n3\n", "line 4"),
    ];
    for (file, line) in cases {
        let found = read(file, &["x"]);
        assert!(
            found
                .as_ref()
                .is_err_and(|said| said.contains(line) && said.contains("total")),
            "{file:?}: {found:?}"
        );
    }
}

#[test]
fn total_may_be_a_name_or_a_category() {
    for file in [
        "firm,x\nShell,1\nTotal,2\nBP,7\n",
        "eclipse,x\ntotal,1\npartial,2\ntotal,7\n",
        "note,x\nok,1\nok,2\ntotal loss,7\n",
    ] {
        assert_eq!(read(file, &["x"]), Ok(vec![1.0, 2.0, 7.0]), "{file:?}");
    }
}

#[test]
fn a_first_line_that_is_longer_than_the_preview_is_refused() {
    let found = read("1".repeat(300_000), &["x"]);
    assert!(found.is_err_and(|said| said.contains("line 1")));
}

#[test]
fn an_endless_file_is_read_only_until_it_is_cancelled() {
    /// Gives rows for ever, and cancels once it has given a megabyte.
    struct Endless {
        given: usize,
        canceller: divgeo::Canceller,
    }

    impl std::io::Read for Endless {
        fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
            assert!(self.given < 2_000_000, "the reader did not stop");
            for byte in buffer.iter_mut() {
                *byte = b"1\n"[self.given % 2];
                self.given += 1;
            }
            if self.given > 1_000_000 {
                self.canceller.cancel();
            }
            Ok(buffer.len())
        }
    }

    let budget = Budget::new();
    let file = Endless {
        given: 0,
        canceller: budget.canceller(),
    };
    let refusal = budget.run(|| Data::read(file, &["x"])).unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::Cancelled);
}
