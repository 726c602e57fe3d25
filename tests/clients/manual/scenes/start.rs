//! The pages that a newcomer reads first.

use super::*;
use crate::support::environment::MUSE;
use crate::tools;

pub fn readme(machine: &mut Machine, reader: &mut Reader) {
    machine.env.set_env("MUSE", MUSE).add_to_path(&tools::install_python_packages(&[]));
    reader.sit_at(&machine.env);
    reader
        .aside(&format!("cd {}", shlex::try_quote(get_repository_root().to_str().unwrap()).unwrap()))
        .assert_no_output();
    let tour = reader.run("examples/tour/run.sh").assert_output_contains(&[
        r#"{"notes": ["water the plants"]}"#,
        r#""you_sent": "Bearer ****"#,
        r#""error":"approval_needed""#,
        r#"["water the plants", "call the plumber"]"#,
        "intact",
    ]);
    assert!(!tour.contains("the-real-token"));

    reader.sit_at(&machine.env);
    machine.write_config(&reader.toml("[connectors.github]"));
    reader.run("muse apply").confirm_prompt().assert_output_contains(&[
        "github: stored",
        "slack: stored",
        "Back it up",
        "Applied.",
    ]);
    reader.run("muse run github /user").assert_output_contains(&[r#""login":"octo""#]);
    an_agent_asks_and_is_answered(machine, reader);
}

pub fn concepts(machine: &mut Machine, reader: &mut Reader) {
    reader.sit_at(&machine.env);
    reader.run("muse init github slack").assert_output_contains(&["Wrote", "muse apply"]);
    machine.edit_config();
    reader.run("muse plan").assert_output_contains(&["! + [connectors.github]", "! + [connectors.slack]"]);
    reader.run("muse apply").confirm_prompt().assert_output_contains(&["github: stored", "slack: stored", "Applied."]);
    reader.run("muse verify").assert_output_contains(&["github ok octo", "slack ok robot"]);
    an_agent_asks_and_is_answered(machine, reader);
}

fn an_agent_asks_and_is_answered(machine: &Machine, reader: &mut Reader) {
    machine.install_stub("your-agent", &format!("{READ_GITHUB}\n{POST_TO}C9"));
    reader.run("muse exec -- your-agent").assert_output_contains(&[r#""login":"octo""#, "approval_needed"]);
    assert!(machine.find_requests(POSTED).is_empty());
    let watch = reader.run("muse approvals --watch").type_after("? ", "y\n").type_after("waiting for requests", "q\n");
    watch.assert_output_contains(&["slack: post to C9", "approved"]);
    machine.env.run_muse(["exec", "--", "your-agent"]).assert_success();
    assert_eq!(machine.find_requests(POSTED).len(), 1);
    reader.run("muse audit").assert_output_contains(&[
        "api.github.com/user",
        "slack ask POST",
        "slack approve",
        "slack allow POST",
    ]);
}
