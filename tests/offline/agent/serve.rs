use std::net::TcpStream;

use rustix::process::Signal;

use super::serving::*;
use crate::support::{TestEnvironment, wait_until};

#[test]
fn it_polls_and_follows_each_apply() {
    let folder = |name| format!("[integrations.{name}]\nkind = \"folder\"\npath = \"{name}\"\n");
    let mut env = TestEnvironment::new();
    for name in ["first", "second"] {
        let note = std::fs::File::open(env.write_file(format!("{name}/note.txt"), name)).unwrap();
        note.set_modified(std::time::UNIX_EPOCH).unwrap();
    }
    env.set_env("HOOK_KEY", KEY)
        .apply_config(&(folder("first") + &build_webhook_table("old", "") + &build_webhook_table("rotated", "")));
    let serving = ServeProcess::start(&env);
    wait_until("the first poll", || (list_observations(&env).len() == 1).then_some(()));

    let next =
        folder("first") + &folder("second") + &build_webhook_table("new", "") + &build_webhook_table("rotated", "");
    env.write_file("muse.toml", &next);
    assert_eq!(serving.request_status(&build_delivery("new", "only proposed")), 404);
    env.set_env("HOOK_KEY", "the-next-key-0123456789").apply_config(&next);
    let resigned = |name| {
        serving.request_status(&build_post_request(
            name,
            &build_signature_headers("the-next-key-0123456789", get_unix_time(), b"x"),
            b"x",
        ))
    };
    assert_eq!(["new", "rotated", "old"].map(resigned), [202, 202, 404]);
    assert_eq!(serving.request_status(&build_delivery("rotated", "with the old key")), 401);
    wait_until("the new folder's poll", || list_observations(&env).into_iter().find(|seen| seen["text"] == "second"));
}

#[test]
fn term_finishes_the_delivery_under_way() {
    let env = create_environment(&build_webhook_table("deploys", ""));
    let mut serving = ServeProcess::start(&env);
    assert!(serving.address.ip().is_loopback());
    let (mut idle, mut sending) = (serving.connect(), serving.connect());
    let request = build_post_request(
        "deploys",
        &(build_signature_headers(KEY, get_unix_time(), b"late") + "Expect: 100-continue\r\n"),
        b"late",
    );
    let (head, body) = request.split_at(request.len() - 4);
    assert_eq!(sending.send_request(head).unwrap().status, 100);
    serving.send_signal(Signal::TERM);
    wait_until("the port to close", || TcpStream::connect(serving.address).err());
    assert_eq!(sending.send_request(body).unwrap().status, 202);
    assert!(idle.is_closed());
    assert_eq!(serving.child.wait().unwrap().code(), Some(0));
    assert_eq!(list_observations(&env)[0]["text"], "late");
}

#[test]
fn a_bad_address_says_what_to_do() {
    let env = create_environment(&build_webhook_table("deploys", ""));
    let serving = ServeProcess::start(&env);
    env.run_muse(["serve", "--listen", &serving.address.to_string()])
        .assert_exit_code(1)
        .assert_stderr_contains("choose another port");
    env.run_muse(["serve", "--listen", "127.0.0.1"]).assert_exit_code(2).assert_stderr_contains("a host and a port");
    env.run_muse(["serve", "--help"]).assert_success().assert_stdout_contains("[default: 127.0.0.1:8787]");
}
