//! The command line's contract, and the commands that the manual shows.

mod common;

use common::{json, root, run, run_in, stdout, words};

#[test]
fn the_manual_shows_what_the_commands_print() {
    let pages = std::fs::read_dir(root().join("docs"))
        .unwrap()
        .map(|page| page.unwrap().path())
        .chain([root().join("README.md")]);
    let mut checked = 0;
    for page in pages.filter(|page| {
        page.is_file() && page.extension().is_some_and(|extension| extension == "md")
    }) {
        let text = std::fs::read_to_string(&page).unwrap();
        for example in text
            .split("```console\n")
            .skip(1)
            .flat_map(|block| block.split("```").next().unwrap().split("$ ").skip(1))
        {
            let (command, shown) = example.split_once('\n').unwrap();
            let done = run(command
                .trim_start_matches("cargo run --release -- ")
                .trim_start_matches("divgeo "));
            let printed = String::from_utf8([done.stdout, done.stderr].concat()).unwrap();
            // An ellipsis on a line of its own stands for lines that are left out.
            let rest = shown
                .split("…\n")
                .try_fold(printed.as_str(), |rest, piece| {
                    rest.split_once(piece.trim_end()).map(|parts| parts.1)
                });
            assert!(
                rest.is_some()
                    && (done.status.success()
                        || shown.contains("error")
                        || shown.contains("FAILED")),
                "{}: {command} prints\n{printed}",
                page.display()
            );
            checked += 1;
        }
    }
    assert!(checked >= 15);
}

#[test]
fn wrong_usage_is_status_two() {
    for line in [
        "",
        "table",
        "tabel normal",
        "eval normal",
        "table normal --show metrc",
        "distance normal --from mu=0",
        "jeffreys normal --format csv",
    ] {
        let done = run(line);
        assert!(
            done.status.code() == Some(2) && done.stdout.is_empty(),
            "{line}"
        );
    }
}

#[test]
fn keys_are_flags_and_negative_numbers_are_values() {
    let found = json(
        "table --parameters \"x, y > 0\" --metric \"[[1/y^2, 0], [0, 1/y^2]]\" --show scalar_curvature --alpha -1",
    );
    assert_eq!(found["scalar_curvature"], "-2");
    assert_eq!(
        json("table --parameters t>0 --potential -log(t)")["metric"][0][0],
        "1/t^2"
    );
    assert_eq!(
        json("table weibull --divergence hellinger --fix k=2")["metric"][0][0],
        "1/lambda^2"
    );
}

#[test]
fn points_stream_and_a_failure_leaves_the_old_file() {
    let folder = tempfile::tempdir().unwrap();
    let command = |points: &str, more: &str| {
        std::fs::write(folder.path().join("points.csv"), points).unwrap();
        run_in(
            folder.path(),
            &words(&format!(
                "eval normal --points points.csv --show metric {more}"
            )),
        )
    };
    assert!(
        command("Sigma;mu\n2;0\n0,5;1\n", "-o out.csv")
            .status
            .success()
    );
    let expected = "mu,sigma,\"metric[mu,mu]\",\"metric[mu,sigma]\",\"metric[sigma,sigma]\"\n0,2.0,0.25,0,0.5\n1.0,0.5,4.0,0,8.0\n";
    let failed = command(
        &format!("mu,sigma\n{}\n0,-1\n", "0,1\n".repeat(200_000)),
        "-o out.csv",
    );
    assert!(
        failed.status.code() == Some(1)
            && String::from_utf8_lossy(&failed.stderr).contains("line 200003")
    );
    assert_eq!(
        std::fs::read_to_string(folder.path().join("out.csv")).unwrap(),
        expected
    );
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 2);
    let line: serde_json::Value =
        serde_json::from_slice(&command("mu,sigma\n0,2\n", "--format json").stdout).unwrap();
    assert_eq!(line["metric[sigma,sigma]"], 0.5);
}

#[test]
fn completions_name_the_commands() {
    assert!(stdout("completions bash").contains("exponents"));
}

#[test]
fn bare_numbers_in_a_model_file_keep_every_digit() {
    let file = "parameters = 't'\nmetric = [[1.000_000_000_000_000_000_01]]\n[define]\nbig = +1e400\nmask = 0xff\n";
    let file = divgeo::ModelFile::from_toml(file).unwrap();
    assert_eq!(file.metric[0][0], "1.00000000000000000001");
    assert_eq!(file.define.values().collect::<Vec<_>>(), ["1e400", "255"]);
}

#[cfg(target_os = "linux")]
mod output {
    use std::fs::{self, File};
    use std::io::Write;
    use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
    use std::path::Path;
    use std::process::{Command, Stdio};

    use super::{stdout, words};

    const LINE: &str = "catalogue normal";

    fn command(folder: &Path, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_divgeo"));
        command.current_dir(folder).args(words(line));
        command
    }

    fn write_to(folder: &Path, name: &str) {
        assert!(
            command(folder, &format!("{LINE} -o {name}"))
                .status()
                .unwrap()
                .success()
        );
    }

    #[test]
    fn a_log_behind_a_descriptor_is_added_to() {
        let folder = tempfile::tempdir().unwrap();
        let log = folder.path().join("log");
        fs::write(&log, "before\n").unwrap();
        symlink("/proc/self/fd/1", folder.path().join("out")).unwrap();

        let appending = File::options().append(true).open(&log).unwrap();
        assert!(
            command(folder.path(), &format!("{LINE} -o out"))
                .stdout(appending)
                .status()
                .unwrap()
                .success()
        );
        assert_eq!(
            fs::read_to_string(log).unwrap(),
            format!("before\n{}", stdout(LINE))
        );
    }

    #[test]
    fn links_and_permissions_are_kept() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name);
        symlink("target", path("dangling")).unwrap();
        write_to(folder.path(), "dangling");
        assert_eq!(fs::read_to_string(path("target")).unwrap(), stdout(LINE));

        fs::set_permissions(path("target"), fs::Permissions::from_mode(0o640)).unwrap();
        write_to(folder.path(), "dangling");
        assert!(path("dangling").is_symlink());
        assert_eq!(
            path("target").metadata().unwrap().permissions().mode() & 0o777,
            0o640
        );

        fs::write(path("target"), "old ".repeat(1000)).unwrap();
        fs::hard_link(path("target"), path("twin")).unwrap();
        write_to(folder.path(), "twin");
        assert_eq!(fs::read_to_string(path("target")).unwrap(), stdout(LINE));
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 3);
    }

    #[test]
    fn a_named_pipe_stays_one() {
        let folder = tempfile::tempdir().unwrap();
        let pipe = folder.path().join("pipe");
        assert!(
            Command::new("mkfifo")
                .arg(&pipe)
                .status()
                .unwrap()
                .success()
        );

        let mut child = command(folder.path(), &format!("{LINE} -o pipe"))
            .spawn()
            .unwrap();
        assert_eq!(fs::read_to_string(&pipe).unwrap(), stdout(LINE));
        assert!(child.wait().unwrap().success() && pipe.metadata().unwrap().file_type().is_fifo());
    }

    #[test]
    fn a_killed_command_leaves_no_file() {
        let folder = tempfile::tempdir().unwrap();
        let mut child = command(folder.path(), "eval normal --points - -o out")
            .stdin(Stdio::piped())
            .spawn()
            .unwrap();

        // This is more than a pipe holds, so the command is at work once it is written.
        let points = format!("mu,sigma\n{}", "0,1\n".repeat(200_000));
        child
            .stdin
            .as_mut()
            .unwrap()
            .write_all(points.as_bytes())
            .unwrap();
        child.kill().unwrap();
        child.wait().unwrap();
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    }

    #[test]
    fn an_error_that_cannot_be_shown_is_still_status_one() {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(
            command(Path::new("."), "table nothing")
                .stderr(writer)
                .status()
                .unwrap()
                .code(),
            Some(1)
        );
    }
}
