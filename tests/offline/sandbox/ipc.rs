//! Shared memory, semaphores, sockets, terminals and hard links inside the sandbox, and the limits of each level.

use super::escapes::build_user_command;
use super::*;

#[test]
fn processes_inside_communicate_as_they_do_outside() {
    for level in [NONE, NAMESPACES, LANDLOCK, LANDLOCK_OF_LINUX_6_2] {
        for is_unprivileged in [false, true] {
            let mut env = TestEnvironment::new();
            env.write_file("muse.toml", "");
            env.write_file("ipc.py", include_str!("scripts/ipc.py"));
            let mut command = level.limit_landlock_abi(build_user_command(&mut env, "sh", is_unprivileged));
            command.args(["-ec", "muse apply --yes >/dev/null 2>&1; muse exec --isolation $0 python3 ipc.py", level.0]);
            println!("at {level:?}, unprivileged: {is_unprivileged}");
            let output = CommandOutput::from_command(command, "").assert_success();
            assert_eq!((output.stdout.lines().count(), &*output.stderr), (8, ""));
        }
    }
}

#[test]
fn shared_memory_is_private_and_ends_with_the_run() {
    let env = TestEnvironment::with_config(API);
    let name = format!("/dev/shm/{}", env.root.file_name().unwrap().display());
    // The size identifies the segment in the machine's table.
    let size = (1_000_003 + std::process::id()).to_string();
    let create = format!("echo data 1<> {name}; ipcmk --shmem {size}");
    let has_segment = || std::fs::read_to_string("/proc/sysvipc/shm").unwrap().split_whitespace().any(|it| it == size);
    let run = PausedRun::start(LANDLOCK, &env, &create, "");
    assert!(has_segment() && !std::fs::exists(&name).unwrap());
    assert_eq!(LANDLOCK.run_shell(&env, &format!("cat <> {name}")).assert_success().stdout, "");
    run.resume().assert_success();
    assert!(!has_segment());
}

#[test]
fn no_hard_link_exposes_a_hidden_or_read_only_file() {
    let env = TestEnvironment::new();
    env.write_file("hidden/file", "private");
    env.write_file("hidden.txt", "private");
    env.write_file("source.txt", "public");
    let readable = env.write_file("../readable/file", "constant");
    env.apply_config("[exec]\nhide = ['hidden', 'hidden.txt']\nreadable = ['../readable']");
    create_repository(&env, "mkdir -p .git/hooks; touch .git/hooks/pre-push");
    let script = format!(
        "ln source.txt ~/source.txt
         for source in hidden/file hidden.txt .git/hooks/pre-push .git/config {}; do
             if ln $source ~/link || ln -L $source ~/link; then echo $source; rm ~/link; fi
         done
         for directory in hidden .git/hooks ../readable ..; do
             if ln ~/source.txt $directory/link; then echo $directory; fi
         done",
        readable.display()
    );
    assert_eq!(NAMESPACES.run_shell(&env, &script).assert_success().stdout, "");
}

#[test]
fn a_denied_temporary_file_is_reported_with_the_line_that_allows_it() {
    let env = TestEnvironment::with_config(API);
    let path = format!("{}.lock", env.root.display());
    for create in ["touch", "mkdir", "python3 -c 'import socket, sys; socket.socket(socket.AF_UNIX).bind(sys.argv[1])'"]
    {
        let output = LANDLOCK.run_shell(&env, &format!("! {create} {path}; ! {create} {path}")).assert_success();
        assert_eq!(output.stderr.matches(&format!("muse: refused to create {path}")).count(), 1, "{output}");
        output.assert_stderr_contains("add `writable = [\"/tmp\"]` to `[exec]`");
    }
    let allowed = "mkdir -p $TMPDIR/a/b $PWD/c; touch $TMPDIR/a/file $PWD/file ~/file";
    assert_eq!(LANDLOCK.run_shell(&env, allowed).assert_success().stderr, "");

    // The test's own state is in /tmp, so the line is applied for /var/tmp.
    let script = "rmdir $(mktemp -d -p /var/tmp)";
    LANDLOCK.run_shell(&env, script).assert_exit_code(1).assert_stderr_contains("`writable = [\"/var/tmp\"]`");
    env.apply_config(&format!("{API}[exec]\nwritable = [\"/var/tmp\"]"));
    assert_eq!(LANDLOCK.run_shell(&env, script).assert_success().stderr, "");
}

#[test]
fn a_denied_udp_socket_is_reported_only_if_the_command_fails() {
    let env = TestEnvironment::with_config(API);
    let script = "python3 -c 'import socket; socket.socket(type=socket.SOCK_DGRAM)' 2>/dev/null";
    LANDLOCK.run_shell(&env, script).assert_exit_code(1).assert_stderr_contains("refused a UDP socket");
    assert_eq!(LANDLOCK.run_shell(&env, &format!("{script} || true")).assert_success().stderr, "");
}
