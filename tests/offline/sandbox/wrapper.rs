//! Status, signals, the terminal and descriptors pass through as if muse weren't there.

use std::io::{BufRead, BufReader, Lines, Read};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, ChildStdout, Stdio};

use rustix::process::{Pid, Signal, WaitOptions, kill_process, kill_process_group, waitpid};

use super::*;

fn start(level: Level, env: &TestEnvironment, args: &[&str]) -> (Child, Lines<BufReader<ChildStdout>>) {
    let mut command = level.build_command(env, args);
    let mut child = command.process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    assert_eq!(lines.next().unwrap().unwrap(), "ready");
    (child, lines)
}

#[test]
fn the_status_is_the_commands() {
    let env = TestEnvironment::with_config(API);
    env.write_file("data", "");
    for level in ALL {
        assert_eq!(level.run_shell(&env, "exit 42").assert_exit_code(42).stderr, "");
        level.run(&env, &["no-such-program"]).assert_exit_code(127).assert_stderr_contains("no-such-program");
        level.run(&env, &["./data"]).assert_exit_code(126);
        let killed = level.build_command(&env, &["sh", "-c", "kill -TERM $$"]).status().unwrap();
        assert_eq!(killed.signal(), Some(Signal::TERM.as_raw()));
    }
    TestEnvironment::new().run_agent_script("true").assert_exit_code(125).assert_stderr_contains("muse init");
}

#[test]
fn a_signal_arrives_once_whether_sent_to_muse_or_to_its_group() {
    // USR1 follows each through muse, so a second copy would have arrived before it.
    const SCRIPT: &str = "
import signal as s
watched = [s.SIGTERM, s.SIGINT, s.SIGHUP, s.SIGUSR1]
s.pthread_sigmask(s.SIG_BLOCK, watched)
print('ready', flush=True)
while True: print(int(s.sigwait(watched)), len(s.sigpending()), flush=True)";
    let env = TestEnvironment::with_config(API);
    for level in ALL {
        let (mut child, mut lines) = start(level, &env, &["python3", "-c", SCRIPT]);
        let muse = Pid::from_child(&child);
        for signal in [Signal::TERM, Signal::INT, Signal::HUP] {
            for to_group in [false, true, false] {
                if to_group {
                    // Held back, muse can't send a copy so soon that the kernel merges the two.
                    kill_process(muse, Signal::STOP).unwrap();
                    waitpid(Some(muse), WaitOptions::UNTRACED).unwrap();
                    kill_process_group(muse, signal).unwrap();
                } else {
                    kill_process(muse, signal).unwrap();
                }
                assert_eq!(lines.next().unwrap().unwrap(), format!("{} 0", signal.as_raw()), "{level:?}");
                kill_process(muse, Signal::CONT).unwrap();
                kill_process(muse, Signal::USR1).unwrap();
                assert_eq!(lines.next().unwrap().unwrap(), format!("{} 0", Signal::USR1.as_raw()), "{level:?}");
            }
        }
        child.kill().unwrap();
        child.wait().unwrap();
    }
}

#[test]
fn job_control_and_resizing_work_on_a_terminal() {
    let env = TestEnvironment::with_config(API);
    for level in ALL {
        let mut person = level.limit_landlock_abi(env.build_command("python3"));
        person.args(["-c", include_str!("scripts/terminal.py"), level.0]);
        println!("at {level:?}");
        CommandOutput::from_command(person, "").assert_success();
    }
}

#[test]
fn nothing_outlives_muse_or_is_left_behind() {
    let mut env = TestEnvironment::with_config(API);
    let temporary = env.root.join("tmp");
    std::fs::create_dir(&temporary).unwrap();
    env.set_env("TMPDIR", &temporary);
    let listing = |folder| std::fs::read_dir(folder).unwrap().count();
    let before = listing(&env.project);
    for level in ALL {
        let (mut child, lines) = start(level, &env, &["sh", "-c", "(setsid sleep 600 &); echo ready; sleep 600"]);
        child.kill().unwrap();
        child.wait().unwrap();
        // The pipe ends when the last process that holds it does.
        assert_eq!(lines.count(), 0);
        assert_eq!((listing(&env.project), listing(&temporary)), (before, 0));

        let mut command = level.build_command(&env, &["sh", "-c", "setsid sleep 600 &"]);
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        child.stdout.take().unwrap().read_to_end(&mut Vec::new()).unwrap();
        assert!(child.wait().unwrap().success());
    }
}

#[test]
fn no_descriptor_leaks_in() {
    let env = TestEnvironment::with_config(API);
    for level in ALL {
        let mut shell = level.limit_landlock_abi(env.build_command("sh"));
        shell.args(["-c", "muse exec --isolation $0 -- ls /proc/self/fd 7<ca.pem", level.0]);
        assert_eq!(
            CommandOutput::from_command(shell, "").assert_success().stdout,
            "0\n1\n2\n3\n",
            "3 is the listing's own"
        );
    }
}

#[test]
fn what_nohup_ignores_stays_ignored_and_limits_are_kept() {
    let env = TestEnvironment::with_config(API);
    let facts = "grep -E '^Sig(Ign|Blk)' /proc/self/status; cat /proc/self/limits";
    let under = |wrapper: &str| {
        let mut shell = env.build_command("sh");
        shell.args(["-c", &format!("ulimit -Sn 500; nohup {wrapper} sh -c \"$0\""), facts]);
        CommandOutput::from_command(shell, "").assert_success().stdout
    };
    for level in ALL {
        assert_eq!(under(&format!("muse exec --isolation {} --", level.0)), under(""));
    }
}

#[test]
fn clients_that_connect_and_vanish_cost_nothing() {
    let (env, _server) = start_service("");
    let script = r#"
import os, socket, struct, subprocess
for _ in range(2000):
    with socket.create_connection(("127.0.0.1", int(os.environ["MUSE_SESSION"].rsplit(":")[-1]))) as client:
        client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    socket.socket().close()
subprocess.run(["muse", "run", "api", "/"])"#;
    for level in CONFINING {
        assert_eq!(level.run_python(&env, script).assert_success().assert_stdout_contains("welcome").stderr, "");
    }
}

#[test]
fn the_agent_can_use_terminals_signals_and_file_modes_of_its_own() {
    let env = TestEnvironment::with_config(API);
    let script = r#"
import os, pty, shutil, subprocess
near, far = pty.openpty()
os.write(far, b"typed")
assert os.read(near, 5) == b"typed"
sleeper = subprocess.Popen(["sleep", "600"], start_new_session=True)
os.killpg(sleeper.pid, 15)
assert sleeper.wait() == -15
os.chmod("ca.pem", 0o640)
os.utime("ca.pem", (5, 7))
copy = os.stat(shutil.copy2("ca.pem", os.environ["TMPDIR"]))
assert (copy.st_mode & 0o777, copy.st_mtime) == (0o640, 7)
subprocess.run("ln -s ca.pem link; tar cf - ca.pem link | tar xpf - -C $TMPDIR; rm link; echo >/dev/stderr", shell=True, check=True)"#;
    for level in [NAMESPACES, LANDLOCK, LANDLOCK_OF_LINUX_6_8] {
        assert_eq!(level.run_python(&env, script).assert_success().stderr, "\n");
    }
}
