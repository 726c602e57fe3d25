use super::assert_snapshot;
use crate::support::TestEnvironment;

const GLOBAL_OPTIONS_HEADING: &str = "\nGlobal options:\n";

/// Appends the help of `command` and of its subcommands. Global options that were already listed are left out.
fn append_help(env: &TestEnvironment, command: &[&str], transcript: &mut String) {
    let help = env.run_muse(command.iter().chain(&["--help"])).assert_success().stdout;
    let text = match help.split_once(GLOBAL_OPTIONS_HEADING) {
        Some((own, global_options)) if transcript.contains(global_options) => own,
        _ => &help,
    };
    *transcript += &format!("$ {}\n{text}\n", [&["muse"], command, &["--help"]].concat().join(" "));
    // The top level has a heading for each group of commands.
    let sections = help.split("\n\n").filter(|it| it.starts_with("Commands:") || it.contains("\n    $ muse "));
    let rows = sections.flat_map(str::lines).filter_map(|line| line.strip_prefix("  "));
    // A wrapped description continues on a line that starts with a space.
    for name in rows.filter_map(|row| row.split(' ').next()).filter(|name| !["", "help"].contains(name)) {
        append_help(env, &[command, &[name]].concat(), transcript);
    }
}

#[test]
fn the_help_of_every_command_matches_its_snapshot() {
    let mut transcript = String::new();
    append_help(&TestEnvironment::new(), &[], &mut transcript);
    assert_snapshot("help", &transcript);
}
