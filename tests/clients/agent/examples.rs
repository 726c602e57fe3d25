//! `examples/automation`, checked by each format's own tool and then run.

use std::fs;
use std::path::{Path, PathBuf};

use super::fixture::Fixture;
use crate::support::{CommandOutput, TOKEN, TestEnvironment};
use crate::tools;

fn get_example_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/automation").join(name)
}

fn read_example(name: &str) -> String {
    fs::read_to_string(get_example_path(name)).unwrap()
}

/// An environment with the example in `~/app`, configured for the fixture's repository and Slack.
fn create_runner(fixture: &Fixture) -> TestEnvironment {
    let mut env = TestEnvironment::new();
    env.set_env("SLACK_BOT_TOKEN", TOKEN).add_to_path(&tools::install_conda_packages(&["jq=1.8.1"]));
    let upstream = format!("file://{}/upstream", fixture.env.root.display());
    let config = read_example("muse.toml").replace("https://github.com/acme/app.git", &upstream);
    env.write_file("muse.toml", config + &fixture.slack.build_network_table(&["slack.com"]));
    fs::copy(get_example_path("announce.sh"), env.project.join("announce.sh")).unwrap();
    std::os::unix::fs::symlink(&env.project, env.home.join("app")).unwrap();
    env
}

fn run_bash(env: &TestEnvironment, script: &str) -> CommandOutput {
    let mut bash = env.build_command("bash");
    bash.args(["-ec", script]);
    CommandOutput::from_command(bash, "").assert_success()
}

fn list_posted_messages(fixture: &Fixture) -> Vec<String> {
    let text =
        |body: &[u8]| serde_json::from_slice::<serde_json::Value>(body).unwrap()["text"].as_str().unwrap().into();
    fixture.slack.list_requests().iter().map(|request| text(&request.body)).collect()
}

#[test]
fn the_crontab_posts_each_commit_once_and_is_then_quiet() {
    let fixture = Fixture::new("");
    let mut env = create_runner(&fixture);
    env.run_muse(["apply", "--yes"]).assert_success();
    env.unset_env("SLACK_BOT_TOKEN");
    fixture.commit("Tell <!channel> \"$(all)\"", &[("notes", b"1")]);
    let crontab = read_example("crontab");
    let jobs = crontab.lines().filter_map(|line| line.strip_prefix("* * * * * ")).collect::<Vec<_>>().join("\n");
    run_bash(&env, &jobs);
    let again = run_bash(&env, &jobs);
    assert_eq!(again.stdout + &again.stderr, "");
    assert_eq!(list_posted_messages(&fixture), ["app: Start", "app: Tell &lt;!channel&gt; \"$(all)\""]);
}

#[test]
fn the_workflow_passes_actionlint_and_carries_its_place_between_runners() {
    let fixture = Fixture::new("");
    let mut linter = TestEnvironment::new();
    linter.add_to_path(&tools::install_conda_packages(&["actionlint=1.7.12", "shellcheck=0.11.0"]));
    run_bash(
        &linter,
        &format!(
            "actionlint {:?} && shellcheck {:?}",
            get_example_path("workflow.yml"),
            get_example_path("announce.sh")
        ),
    );

    let workflow = read_example("workflow.yml");
    let block =
        |rest: &str| rest.lines().take_while(|line| line.starts_with("          ")).collect::<Vec<_>>().join("\n");
    let steps: Vec<_> = workflow.split("run: |\n").skip(1).map(block).collect();
    let key = fs::read_to_string(fixture.env.home.join(".config/muse/key.txt")).unwrap();
    let mut cache = None;
    for subject in ["Before the first run", "Second", "Third"] {
        fixture.commit(subject, &[("notes", subject.as_bytes())]);
        let mut runner = create_runner(&fixture);
        runner.set_env("MUSE_AGE_KEY", &key);
        let cached = runner.home.join("muse-state.age");
        cache.iter().for_each(|bytes| fs::write(&cached, bytes).unwrap());
        if cache.is_none() {
            runner.run_shell(&steps[0]).assert_exit_code(1).assert_stdout_contains("No cached state");
            runner.set_env("BASELINE", "true");
        }
        steps.iter().for_each(|step| drop(run_bash(&runner, step)));
        cache = Some(fs::read(cached).unwrap());
    }
    assert_eq!(list_posted_messages(&fixture), ["app: Second", "app: Third"]);
}

#[test]
fn the_unit_passes_systemd_s_own_check() {
    let env = TestEnvironment::new();
    let installed = read_example("muse.service").replace("%h/.cargo/bin/muse", crate::support::environment::MUSE);
    let root = tools::install_debian_packages(&["systemd", "libsystemd-shared"]);
    let mut analyze = env.build_command(root.join("usr/bin/systemd-analyze"));
    analyze.env("LD_LIBRARY_PATH", root.join(format!("usr/lib/{}-linux-gnu/systemd", std::env::consts::ARCH)));
    analyze.env("XDG_RUNTIME_DIR", &env.root).env("SYSTEMD_UNIT_PATH", root.join("usr/lib/systemd/user"));
    analyze.args(["--user", "verify"]).arg(env.write_file("muse.service", installed));
    CommandOutput::from_command(analyze, "").assert_success().assert_output_excludes("muse.service");
}
