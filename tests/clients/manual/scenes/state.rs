//! The page about keeping and moving state.

use std::fs;

use super::*;
use crate::support::fixtures::manual::machine::derive_secret;
use crate::support::fixtures::manual::read_text;
use crate::tools;

pub fn state(machine: &mut Machine, reader: &mut Reader) {
    machine.env.add_to_path(&tools::install_conda_packages(&["age=1.3"]));
    machine.save_document("first.txt", "The first report");
    machine.apply_config(&format!("{GITHUB}{PAPERS}"));
    machine.env.run_muse(["poll"]).assert_success();
    reader.sit_at(&machine.env);
    reader.run("muse status").assert_output_contains(&["github github stored", "papers folder ok"]);
    reader.run("muse state path").assert_output_contains(&["/.local/state/muse/"]);
    reader.run("muse state list").assert_output_contains(&["/project/muse.toml"]);
    // Into a file, because nothing on the screen may be a secret.
    reader.run_with("vault.age\"", " >~/vault.json").assert_no_output();
    assert!(read_text(&machine.env.home.join("vault.json")).contains(&derive_secret("GITHUB_TOKEN")));

    reader.aside("mkdir ~/old && mv ../project ~/old/place && cd ~/old/place").assert_no_output();
    reader.aside("muse status").assert_exit_code(2, &["muse state adopt"]);
    reader.run("muse state adopt").assert_output_contains(&["Adopted the state of", "/project/muse.toml"]);
    reader.aside("mv ~/old/place ~/../project && cd ~/../project").assert_no_output();
    reader
        .run("muse state adopt ~/old/place")
        .assert_output_contains(&["Adopted the state of", "/old/place/muse.toml"]);
    reader.aside("muse poll --force --json").assert_no_output();

    reader.run("muse state export").assert_output_contains(&["backup.age"]);
    wipe_state(machine);
    reader.run("muse state import").assert_output_contains(&["Imported the vault and the database"]);
    reader.aside("muse run github /user && muse observations").assert_output_contains(&["octo", "first.txt"]);

    in_ci(machine, reader, "", "first.txt");
    reader.go_back(4);
    machine.save_document("second.txt", "The second report");
    in_ci(machine, reader, "Imported the database.\n", "second.txt");
}

/// Leaves the key and the project, as on a new machine.
fn wipe_state(machine: &Machine) {
    fs::remove_dir_all(machine.env.home.join(".local/state")).unwrap();
}

fn in_ci(machine: &Machine, reader: &mut Reader, imported: &str, only_news: &str) {
    wipe_state(machine);
    reader.run("muse apply --yes").assert_output_contains(&["github: stored"]);
    assert_eq!(reader.run("muse state import").assert_output_contains(&[]), imported);
    assert_eq!(reader.run("muse poll").assert_output_contains(&[only_news]).lines().count(), 1);
    reader.run("muse state export").assert_output_contains(&["muse-cache.age"]);
}
