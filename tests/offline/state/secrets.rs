use std::io::{Read, Write};
use std::os::unix::fs::symlink;
use std::process::Stdio;

use rustix::termios::{LocalModes, tcgetattr};

use super::*;
use crate::support::{TOKEN, open_terminal, wait_until};

fn from_file() -> String {
    API.replace("env:API_TOKEN", "file:~/mes clés/api token")
}

fn save(env: &TestEnvironment, bytes: impl AsRef<[u8]>) {
    env.write_file(env.home.join("mes clés/api token"), bytes);
}

#[test]
fn line_endings_and_byte_order_marks_are_not_part_of_a_secret() {
    let env = TestEnvironment::new();
    save(&env, TOKEN);
    env.apply_config(&from_file());
    let texts = [format!("{TOKEN}\n"), format!("{TOKEN} \r\n\r\n"), format!("\u{feff}{TOKEN}\r\n")];
    for saved in texts.map(String::into_bytes).into_iter().chain([encode_utf16(&format!("{TOKEN}\r\n"))]) {
        save(&env, saved);
        env.run_muse(["apply"])
            .assert_success()
            .assert_stdout_contains("api: kept")
            .assert_stderr_contains("Nothing to change");
    }
    assert_eq!(get_token(&env, "api").unwrap(), TOKEN);
}

#[test]
fn a_file_that_is_not_just_a_secret_is_refused_with_the_cause() {
    let env = TestEnvironment::new();
    let cases: [(&[u8], &str); 9] = [
        (b"", "empty"),
        (b"\xef\xbb\xbf\r\n", "empty"),
        (b"hunter2\nand more\n", "several lines"),
        (b"export API_TOKEN=hunter2\n", "NAME=value"),
        (b"\"hunter2\" \r\n", "quotes"),
        (b"Bearer hunter2", "the word Bearer"),
        ("hunter2\u{200b}".as_bytes(), "invisible"),
        (b"hunter2\xe9", "UTF-8"),
        (&[b'x'; 64 * 1024 + 1], "larger than 64 KiB"),
    ];
    for (bytes, cause) in cases {
        save(&env, bytes);
        propose_config(&env, &from_file(), &["--yes"])
            .assert_exit_code(2)
            .assert_stderr_contains(cause)
            .assert_output_excludes("hunter2");
    }
}

#[test]
fn a_short_basic_password_is_taken_as_it_is() {
    let env = TestEnvironment::new();
    save(&env, "'é'\n");
    env.apply_config(&format!("{}username = \"bob\"", from_file()));
    assert_eq!(get_token(&env, "api").unwrap(), "'é'");
}

#[test]
fn an_integrations_source_file_starts_at_the_config() {
    let env = TestEnvironment::new();
    env.write_file("hook.key", TOKEN);
    env.write_file("muse.toml", "[integrations.hook]\nkind = \"webhook\"\ncredential = \"file:hook.key\"");
    run_muse_in(&env, &env.home, &["apply", "--yes", "--config", "../project"])
        .assert_success()
        .assert_stdout_contains("hook: stored");
    assert_eq!(read_vault(&env).get_integration_secret("hook").unwrap().expose(), TOKEN);
}

#[test]
fn status_notices_a_source_file_that_changed() {
    let env = TestEnvironment::new();
    save(&env, TOKEN);
    env.apply_config(&from_file());
    let changed =
        || env.run_muse(["status", "--json"]).assert_success().parse_json()["connectors"][0]["source_changed"] == true;
    assert!(!changed());
    save(&env, "the-second-token");
    assert!(changed());
    env.run_muse(["status"])
        .assert_success()
        .assert_stderr_contains("has changed")
        .assert_output_excludes("the-second-token");
    env.run_muse(["apply"]).assert_success().assert_stdout_contains("api: rotated");
    assert!(!changed());
}

#[test]
fn a_secret_is_set_listed_and_removed() {
    let env = TestEnvironment::new();
    env.apply_config(&API.replace("credential", "# credential"))
        .assert_stdout_contains("api: not enrolled")
        .assert_stdout_contains("muse secret set api");
    env.run_muse(["secret", "set", "api", TOKEN])
        .assert_exit_code(2)
        .assert_stderr_contains("pipe it in")
        .assert_output_excludes(TOKEN);
    env.run_muse_with_input(["secret", "set", "apj"], TOKEN)
        .assert_exit_code(2)
        .assert_stderr_contains("did you mean `api`?");
    env.run_muse_with_input(["secret", "set", "api"], "\n").assert_exit_code(2).assert_stderr_contains("empty");
    env.run_muse_with_input(["secret", "set", "api"], format!("{TOKEN}\n"))
        .assert_success()
        .assert_output_excludes(TOKEN);
    env.run_muse(["apply"]).assert_success().assert_stdout_contains("api: kept");
    assert_eq!(get_token(&env, "api").unwrap(), TOKEN);
    assert_eq!(
        env.run_muse(["secret", "list", "--json"]).assert_success().assert_output_excludes(TOKEN).parse_json()["credential"],
        "stored"
    );
    env.run_muse(["secret", "remove", "api"]).assert_success();
    assert_eq!(get_token(&env, "api"), None);
    env.run_muse(["secret", "remove", "api"]).assert_exit_code(2).assert_stderr_contains("muse secret list");
}

#[test]
fn the_prompt_takes_a_paste_whole_and_shows_none_of_it() {
    let env = TestEnvironment::with_config(API);
    let enter = |typed: &str| {
        let (mut keyboard, terminal) = open_terminal();
        let echoes = || tcgetattr(&terminal).unwrap().local_modes.contains(LocalModes::ECHO);
        let mut command = env.build_muse_command(["secret", "set", "api"]);
        let muse = command.stdin(terminal.try_clone().unwrap()).stderr(Stdio::piped()).spawn().unwrap();
        wait_until("the prompt", || (!echoes()).then_some(()));
        keyboard.write_all(typed.as_bytes()).unwrap();
        let output = CommandOutput::from(muse.wait_with_output().unwrap());
        assert!(echoes());
        assert_eq!(rustix::io::ioctl_fionread(&terminal).unwrap(), 0, "the shell would get the rest");
        drop((command, terminal));
        let mut shown = Vec::new();
        // It ends in an error, now that nobody holds the other end.
        let _ = keyboard.read_to_end(&mut shown);
        assert_eq!(shown, b"");
        output
    };
    enter("{\r  \"access_token\": \"the-pasted-token\",\r  \"token_type\": \"Bearer\"\r}\r").assert_success();
    enter("the-first-line\rthe-second-line\r").assert_exit_code(2).assert_stderr_contains("several lines");
    enter("a-cancelled-token\x03and more\r").assert_exit_code(1).assert_stderr_contains("cancelled");
    assert_eq!(get_token(&env, "api").unwrap(), "the-pasted-token");
    enter("wrong\x15the-typed-tokené\x7f\r").assert_success();
    assert_eq!(get_token(&env, "api").unwrap(), "the-typed-token");
}

#[test]
fn an_import_follows_no_link_that_the_agent_could_have_planted() {
    let env = TestEnvironment::with_config(API);
    let precious = env.write_file(env.home.join("keys/token"), "another-secret");
    env.run_agent_script(&format!("ln -s {0}/keys/token token && ln -s {0}/keys keys", env.home.display()))
        .assert_success();
    symlink(env.project.join("token"), env.home.join("detour")).unwrap();
    let import = |name| env.run_muse(["secret", "import", "--no-verify", "api", name]);
    for name in ["token", "keys/token", "missing/../token", "~/detour"] {
        import(name)
            .assert_exit_code(2)
            .assert_stderr_contains("is a symbolic link, in a folder that the agent can write");
    }
    assert_eq!((precious.exists(), get_token(&env, "api").unwrap().as_str()), (true, TOKEN));

    symlink("keys/token", env.home.join("own")).unwrap();
    import("~/own").assert_success().assert_stderr_contains("deleted");
    assert_eq!((precious.exists(), get_token(&env, "api").unwrap().as_str()), (false, "another-secret"));
}

#[test]
fn a_crash_dumps_no_core() {
    use std::os::unix::process::ExitStatusExt;

    let env = TestEnvironment::with_config(API);
    let mut shell = env.build_command("sh");
    shell.args(["-c", "ulimit -c $(ulimit -Hc); exec muse exec -- sh -c 'echo up; exec sleep 600'"]);
    let (mut session, _) = crate::support::BackgroundProcess::start(&mut shell);
    // Unlike SIGQUIT, muse doesn't pass this one on.
    rustix::process::kill_process(rustix::process::Pid::from_child(&session.0), rustix::process::Signal::ABORT)
        .unwrap();
    let status = session.0.wait().unwrap();
    assert_eq!((status.signal(), status.core_dumped()), (Some(libc::SIGABRT), false));
}
