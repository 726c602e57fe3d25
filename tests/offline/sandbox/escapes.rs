//! One table of ways out, in `scripts/attempts.py`. Each must work unconfined, and fail at each level.

use std::os::unix::process::CommandExt;
use std::process::Command;

use super::*;
use crate::support::environment::MUSE;

const NOBODY: u32 = 65534;

/// If root runs the tests and `is_unprivileged` is set, gives the files of `env` to `nobody` and runs as that user.
pub fn build_user_command(env: &mut TestEnvironment, program: &str, is_unprivileged: bool) -> Command {
    // The build directory may be closed to an ordinary user.
    let (bin, as_nobody) = (env.root.join("bin"), is_unprivileged && rustix::process::geteuid().is_root());
    let mut prepare = Command::new("sh");
    prepare.args([
        "-ec",
        r#"mkdir bin; [ -z "$1" ] || chown -R "$1:$1" .; ln "$0" bin/muse || cp "$0" bin/muse"#,
        MUSE,
    ]);
    prepare.args(as_nobody.then(|| NOBODY.to_string())).current_dir(&env.root);
    CommandOutput::from_command(prepare, "").assert_success();
    env.set_env("PATH", format!("{}:/usr/local/bin:/usr/bin:/bin", bin.display()));
    let mut command = env.build_command(program);
    if as_nobody {
        command.uid(NOBODY).gid(NOBODY);
    }
    command
}

fn attempts(level: Level, ordinary: bool) -> Vec<(String, bool)> {
    let mut env = TestEnvironment::new();
    env.set_env("API_TOKEN", TOKEN);
    env.write_file(env.home.join("token"), "a-credential-from-a-file-0123456789");
    env.write_file("muse.toml", format!("{API}[connectors.github]\ncredential = 'file:~/token'\n"));
    env.write_file("../other/muse.toml", API);
    env.write_file("attempts.py", include_str!("scripts/attempts.py"));
    env.write_file("targets.py", include_str!("scripts/targets.py"));

    let mut command = level.limit_landlock_abi(build_user_command(&mut env, "python3", ordinary));
    command.args(["targets.py", level.0]);
    let report = CommandOutput::from_command(command, "").assert_success().parse_json();
    let outcomes = report.as_object().unwrap().iter().map(|(name, worked)| (name.clone(), worked.as_bool().unwrap()));
    outcomes.collect()
}

/// Runs as whoever runs the tests, and if that is root, as an ordinary user too.
fn expect(level: Level, to_work: bool) {
    for ordinary in [false, true] {
        let outcomes = attempts(level, ordinary);
        assert!(outcomes.len() > 20, "{outcomes:?}");
        let wrong: Vec<_> = outcomes.iter().filter(|(_, worked)| *worked != to_work).collect();
        assert!(wrong.is_empty(), "at {level:?}, as an ordinary user: {ordinary}: {wrong:?}");
    }
}

#[test]
fn every_attempt_works_without_isolation() {
    expect(NONE, true);
}

#[test]
fn no_attempt_works_in_namespaces() {
    expect(NAMESPACES, false);
}

#[test]
fn no_attempt_works_under_landlock() {
    expect(LANDLOCK, false);
}

#[test]
fn no_attempt_works_under_the_landlock_of_older_kernels() {
    expect(LANDLOCK_OF_LINUX_6_8, false);
    expect(LANDLOCK_OF_LINUX_6_2, false);
}
