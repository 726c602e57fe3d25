//! What `exec` looks through before the agent starts. What it can't check, the agent doesn't get.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::symlink;
use std::path::Path;

use super::*;

fn create_environment() -> TestEnvironment {
    TestEnvironment::with_config(&build_http_connector("https://api.example.com", ""))
}

/// Puts a line with the stored secret after so many bytes of a file.
fn bury(path: &Path, bytes: u64) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let mut file = File::options().create(true).append(true).open(path).unwrap();
    file.set_len(bytes).unwrap();
    write!(file, "\ntoken = {TOKEN}\n").unwrap();
}

/// Limit: a git or tool settings file
#[test]
fn a_secret_beyond_what_is_checked_stays_out_of_reach() {
    for bytes in [(4 << 20) - 25, 15 << 20, 64 << 30] {
        let env = create_environment();
        let files = [env.project.join(".env"), env.home.join(".npmrc"), env.home.join(".gitconfig")];
        files.iter().for_each(|file| bury(file, bytes));
        let script = "echo ran; tail -c 99 .env ~/.npmrc $(dirname $GIT_CONFIG_SYSTEM)/gitconfig-*";
        env.run_agent_script(script)
            .assert_stdout_contains("ran")
            .assert_stderr_contains(".env")
            .assert_output_excludes(&TOKEN[..12]);

        bury(&env.project.join(".git/config"), bytes);
        env.run_agent_script("echo ran")
            .assert_exit_code(125)
            .assert_stderr_contains(".git/config")
            .assert_stderr_contains("4 MiB")
            .assert_output_excludes("ran\n");
    }
}

#[test]
fn no_number_of_folders_ends_the_search_early() {
    let env = create_environment();
    (0..10_000).for_each(|number| fs::create_dir(env.project.join(number.to_string())).unwrap());
    ["apps/web/.env", "apps/web/deeper/.env"].iter().for_each(|file| bury(&env.project.join(file), 0));
    env.run_agent_script("cat apps/web/.env apps/web/deeper/.env").assert_success().assert_output_excludes(TOKEN);
}

/// Limit: git settings files, with includes
#[test]
fn git_settings_that_include_themselves_are_copied_only_so_often() {
    let env = create_environment();
    env.write_file(env.home.join(".gitconfig"), format!("[include]\n{}", "path = ~/.gitconfig\n".repeat(10_000)));
    env.run_agent_script("ls $(dirname $GIT_CONFIG_SYSTEM) | grep -c '^gitconfig-[1-9]'")
        .assert_success()
        .assert_stdout_contains("31\n");
}

/// Limit: symlinks in a path
#[test]
fn a_circle_of_links_is_not_followed() {
    let mut env = create_environment();
    let (circle, settings) = (env.home.join("circle"), env.home.join(".gitconfig"));
    [&circle, &settings].into_iter().for_each(|link| symlink(&circle, link).unwrap());
    env.add_to_path(&circle).run_agent_script("echo ran").assert_success().assert_stdout_contains("ran");
    env.write_file("muse.toml", format!("[connectors.github]\ncredential = 'file:{}'", circle.display()));
    env.run_muse(["apply", "--yes"]).assert_stderr_contains("circle");
}

/// Limit: a DNS query
/// Limit: names that a session refused to look up
#[test]
fn long_queries_and_many_names_cost_the_resolver_nothing() {
    let script = r#"
import socket
server = next(line.split()[1] for line in open('/etc/resolv.conf') if line.startswith('nameserver'))
assert server.startswith('127.')
client = socket.socket(type=socket.SOCK_DGRAM)
client.connect((server, 53))
head = b'\0\1\1\0\0\1\0\0\0\0\0\0'
client.send(head + b'\1a' * 30_000)
for number in range(5000):
    client.send(head + b'\5n%04d\7example\0\0\1\0\1' % number + bytes(60_000))
    assert len(client.recv(65_535)) == 31
"#;
    let output = create_environment().run_muse(["exec", "--isolation", "namespaces", "--", "python3", "-c", script]);
    assert!(output.assert_success().assert_stderr_contains("n0007.example and more").stderr.len() < 1000);
}

/// Limit: `/tmp` and `/dev/shm` in namespaces
#[test]
fn the_temporary_folders_hold_half_of_memory() {
    let script = "for folder in /tmp /dev/shm; do fallocate -l $(awk '/MemTotal/ { print int($2 / 2) + 1024 }' /proc/meminfo)K $folder/a; done";
    let output = create_environment().run_muse(["exec", "--isolation", "namespaces", "--", "sh", "-c", script]);
    assert_eq!(output.stderr.matches("No space left").count(), 2, "{output}");
}
