//! Grouped help, colour, `--quiet` and `audit --host`.

use super::fixture::Fixture;
use super::terminal::TerminalUser;
use crate::support::TestEnvironment;

#[test]
fn help_lists_each_command_once_in_a_group_with_examples() {
    use clap::CommandFactory;

    let help = TestEnvironment::new().run_muse(["--help"]).assert_success().stdout;
    assert!(help.contains("\nRun an agent:\n  exec ") && help.contains("$ muse allow"), "{help}");
    for command in muse::cli::Cli::command().get_subcommands() {
        let line_count = help.matches(&format!("\n  {} ", command.get_name())).count();
        assert_eq!(line_count, usize::from(!command.is_hide_set()), "{}", command.get_name());
    }
}

#[test]
fn verdicts_and_plans_have_colour_only_on_a_terminal_without_no_color() {
    let mut fixture = Fixture::new("");
    fixture.env.set_env("TERM", "xterm");
    fixture.get("/items").assert_success();
    fixture.write_file("muse.toml", fixture.build_config("write = 'allow'"));
    let cases = [
        (&["audit"][..], "\u{1b}[32mallow", "/items"),
        (&["explain", "POST", "https://api.example.com/v1/items"], "\u{1b}[33mask", "for writes"),
        (&["plan"], "\u{1b}[33m! + connectors.api.write", "\"allow\""),
    ];
    for (arguments, expected, _) in cases {
        TerminalUser::start_command(&fixture, arguments).screen.wait_for_text(expected);
        fixture.run_muse(arguments).assert_success().assert_output_excludes("\u{1b}");
    }
    fixture.env.set_env("NO_COLOR", "1");
    for (arguments, _, last_text) in cases {
        assert!(!TerminalUser::start_command(&fixture, arguments).screen.wait_for_text(last_text).contains('\u{1b}'));
    }
}

#[test]
fn quiet_leaves_data_and_errors() {
    let fixture = Fixture::new("");
    for command in ["validate", "apply", "approvals", "grants", "allow a.test"] {
        assert!(!fixture.run_muse(command.split(' ')).assert_success().stderr.is_empty(), "{command}");
        assert_eq!(fixture.run_muse(command.split(' ').chain(["--quiet"])).assert_success().stderr, "", "{command}");
    }
    let output = fixture.run_muse(["exec", "-q", "--", "sh", "-c", "curl -s https://other.example.com/; echo data"]);
    assert_eq!((&*output.stdout, &*output.stderr), ("data\n", ""));
    fixture.run_muse(["allow", "-q"]).assert_exit_code(2).assert_stderr_contains("other.example.com");
}

#[test]
fn audit_selects_by_host_wildcard_and_port() {
    let fixture = Fixture::new("");
    fixture.get("/other.example.com").assert_success();
    fixture.run_agent_script("curl -s https://other.example.com/ https://other.example.com:8443/");
    for (pattern, expected_count) in [
        ("OTHER.example.com", 2),
        ("other.example.com:443", 1),
        ("other.example.com:8443", 1),
        ("*.example.com", 3),
        ("example.com", 0),
    ] {
        assert_eq!(fixture.list_json(&["audit", "--host", pattern]).len(), expected_count, "{pattern}");
    }
    fixture.run_muse(["audit", "--host", "a b"]).assert_exit_code(2);
}
