//! `muse serve` when it is killed, stalled, or lied to by its clock.

use std::collections::BTreeMap;
use std::{env, fs};

use super::serving::*;
use crate::support::wait_until;
use crate::tools;

/// A killed process loses nothing that the kernel has, so only the order of its system calls can show this.
#[test]
fn the_reply_follows_a_sync_of_the_delivery() {
    let env = create_environment(&build_webhook_table("deploys", ""));
    let (root, trace) = (tools::install_debian_packages(&["strace", "libunwind8"]), env.root.join("trace"));
    // Only root may read muse's memory, and root of a user namespace will do.
    let mut strace = env.build_command("unshare");
    strace.arg("--map-root-user").arg(root.join("usr/bin/strace"));
    strace.env("LD_LIBRARY_PATH", root.join(format!("usr/lib/{}-linux-gnu", env::consts::ARCH)));
    // With -D the server is this test's own child, and dies with the test.
    strace.args(["-Df", "-s", "4096", "-e", "trace=pwrite64,fsync,fdatasync,writev", "-o"]).arg(&trace);
    strace.args(["muse", "serve", "--json", "--listen", "0"]);
    let serving = ServeProcess::spawn(&env, strace);
    serving.deliver_webhook("deploys", "must-be-durable");
    let calls =
        wait_until("the trace", || Some(fs::read_to_string(&trace).ok()?.split_once("HTTP/1.1 202")?.0.to_owned()));
    let (_, since_written) = calls.split_once("must-be-durable").expect("it was written before the reply");
    assert!(since_written.contains("sync("), "no sync came between the write and the reply");
}

#[test]
fn a_clock_that_jumps_lets_in_no_replay_and_no_flood() {
    const YEARS: i64 = 3 * 365 * 86_400;
    let mut env = create_environment(
        &(build_webhook_table("deploys", "") + &build_webhook_table("limited", "rate_limit = \"2/d\"")),
    );
    let set_clock = env.set_env("FAKETIME_DONT_FAKE_MONOTONIC", "1").create_movable_clock();
    let start = || ServeProcess::start(&env);
    let mut serving = start();
    let first = build_delivery("deploys", "first");
    assert_eq!([&first, &build_delivery("limited", "a")].map(|request| serving.request_status(request)), [202, 202]);
    let mut accepted = BTreeMap::from([(0, first.clone())]);
    for offset in [YEARS, -YEARS] {
        set_clock(&format!("{offset:+}"));
        let in_step = build_post_request(
            "deploys",
            &build_signature_headers(KEY, get_unix_time() + offset, b"in step"),
            b"in step",
        );
        assert_eq!([&first, &in_step].map(|request| serving.request_status(request)), [401, 202]);
        assert_eq!(
            serving.request_status(&build_post_request(
                "limited",
                &build_signature_headers(KEY, get_unix_time() + offset, b"b"),
                b"b"
            )),
            429
        );
        accepted.insert(offset, in_step);
    }
    for (offset, request) in accepted.iter().rev() {
        set_clock(&format!("{offset:+}"));
        serving = start();
        assert_eq!(serving.request_status(request), 409);
    }
    set_clock("+0");
    serving.deliver_webhook("deploys", "back to normal");
}

#[test]
fn it_polls_again_each_minute() {
    let mut env = create_environment(
        "[integrations.papers]\nkind = \"folder\"\npath = \".\"\ninterval = \"1m\"\ntimeout = \"1d\"\n",
    );
    env.set_clock_speed(60);
    let _serving = ServeProcess::start(&env);
    // Only the server's clock is to run fast.
    env.unset_env("LD_PRELOAD");
    wait_until("three runs", || {
        (env.run_muse(["history", "papers", "--json"]).assert_success().parse_json_lines().len() >= 3).then_some(())
    });
}
