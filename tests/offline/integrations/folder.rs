//! What a folder takes in, and what stays out.

use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::fs::{CWD, RenameFlags, renameat_with};

use super::*;
use crate::support::TOKEN;
use crate::support::compute_sha256_hex;

#[test]
fn a_document_becomes_one_observation_with_its_provenance() {
    let env = create_folder_environment("");
    save_document(&env, "notes/plan.md", "# Plan\n\nShip it.\n");
    let [found] = &run_poll(&env)[..] else { panic!("expected one observation") };
    assert_eq!(found["integration"], serde_json::json!({ "id": 1, "name": "papers", "kind": "folder" }));
    assert_eq!(found["trust"], "low");
    assert_eq!(found["reference"], "notes/plan.md");
    assert_eq!(found["text"], "# Plan\n\nShip it.");
    assert_eq!(found["fingerprint"], compute_sha256_hex(b"# Plan\n\nShip it.\n"));
    assert_eq!(get_document_status(&env, "notes/plan.md"), "ingested");
    env.run_muse(["observations", "show", "1"])
        .assert_success()
        .assert_stdout_contains("papers")
        .assert_stdout_contains("folder")
        .assert_stdout_contains("low")
        .assert_stdout_contains("notes/plan.md");
    assert_nothing_new(&env);
}

#[test]
fn a_copy_and_a_rename_are_not_news_but_an_edit_and_a_revert_are() {
    let env = create_folder_environment("");
    let first = save_document(&env, "a.txt", "one");
    save_document(&env, "b.txt", "one");
    assert_eq!(poll_titles(&env), ["a.txt"]);
    assert_eq!(get_document_status(&env, "b.txt"), "duplicate: same content as a.txt");
    fs::rename(first, env.project.join("in/c.txt")).unwrap();
    assert_nothing_new(&env);
    assert_eq!([get_document_status(&env, "a.txt"), get_document_status(&env, "c.txt")], ["absent", "ingested"]);
    save_document(&env, "c.txt", "two");
    assert_eq!(collect_field(&run_poll(&env), "text"), ["two"]);
    save_document(&env, "c.txt", "one");
    assert_eq!(collect_field(&run_poll(&env), "text"), ["one"]);
}

#[test]
fn an_edit_that_keeps_size_and_time_is_noticed() {
    let env = create_folder_environment("");
    let path = save_document(&env, "a.txt", "one");
    let modified = path.metadata().unwrap().modified().unwrap();
    run_poll(&env);
    fs::write(&path, "two").unwrap();
    File::open(&path).unwrap().set_modified(modified).unwrap();
    assert_eq!(collect_field(&run_poll(&env), "text"), ["two"]);
}

#[test]
fn links_fifos_and_hidden_files_are_recorded_and_never_opened() {
    let env = create_folder_environment("");
    let (inside, outside) = (env.project.join("in"), env.write_file("private/key.txt", "outside"));
    symlink(&outside, inside.join("file")).unwrap();
    symlink("../private", inside.join("folder")).unwrap();
    symlink(".", inside.join("loop")).unwrap();
    assert!(env.build_command("mkfifo").arg("in/pipe").status().unwrap().success());
    for name in [".env", ".git/config", "paper.pdf.crdownload", "plain.txt"] {
        save_document(&env, name, name);
    }
    assert_eq!(poll_titles(&env), ["plain.txt"]);
    for link in ["file", "folder", "loop"] {
        assert_eq!(get_document_status(&env, link), "rejected: a symbolic link, which is never followed");
    }
    assert_eq!(get_document_status(&env, "pipe"), "rejected: not a regular file: a FIFO");
    assert!(get_document_status(&env, ".git").starts_with("rejected: hidden"));
}

#[test]
fn a_link_or_fifo_swapped_in_during_a_poll_neither_leaks_nor_blocks() {
    let env = create_folder_environment("timeout = '60s'");
    save_document(&env, "sub/a.txt", "inside");
    save_document(&env, "b.txt", "inside too");
    let outside = env.write_file("private/a.txt", "outside");
    File::open(&outside).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    symlink(outside.parent().unwrap(), env.project.join("link")).unwrap();
    assert!(env.build_command("mkfifo").arg("pipe").status().unwrap().success());
    let done = AtomicBool::new(false);
    let polls: Vec<_> = std::thread::scope(|scope| {
        scope.spawn(|| {
            while !done.load(Ordering::Relaxed) {
                for (a, b) in [("in/sub", "link"), ("in/b.txt", "pipe")] {
                    renameat_with(CWD, env.project.join(a), CWD, env.project.join(b), RenameFlags::EXCHANGE).unwrap();
                }
                std::thread::sleep(Duration::from_micros(100));
            }
        });
        let polls = (0..25).map(|_| env.run_muse(["poll", "--force", "--json"])).collect();
        done.store(true, Ordering::Relaxed);
        polls
    });
    for poll in polls {
        poll.assert_success().assert_output_excludes("outside");
    }
}

#[test]
fn an_applied_path_that_became_a_link_is_refused() {
    let env = TestEnvironment::new();
    env.write_file("data/in/a.txt", "inside");
    env.write_file("private/in/a.txt", "outside");
    env.apply_config(&FOLDER.replace("'in'", "'data/in'"));
    fs::remove_dir_all(env.project.join("data")).unwrap();
    symlink("private", env.project.join("data")).unwrap();
    env.run_muse(["poll", "--json"])
        .assert_exit_code(1)
        .assert_stderr_contains("has become a symbolic link")
        .assert_output_excludes("outside");
}

#[test]
fn the_master_key_is_not_read_from_a_folder_that_holds_it() {
    let mut env = TestEnvironment::new();
    env.set_env("XDG_CONFIG_HOME", env.project.join("in/config"));
    env.set_env("MUSE_STATE_DIR", env.project.join("in/state"));
    save_document(&env, "a.txt", "one");
    env.apply_config(FOLDER);
    assert_eq!(poll_titles(&env), ["a.txt"]);
    assert_eq!(get_document_status(&env, "state"), "rejected: muse's own state");
}

/// Limit: a file still being written
#[test]
fn a_file_waits_while_its_writer_has_it_open() {
    let env = create_folder_environment("");
    let mut writer = File::options().append(true).open(save_document(&env, "report.txt", "first half, ")).unwrap();
    assert_nothing_new(&env);
    assert_eq!(get_document_status(&env, "report.txt"), "waiting: still being written");
    writer.write_all(b"second half").unwrap();
    drop(writer);
    assert_eq!(collect_field(&run_poll(&env), "text"), ["first half, second half"]);
}

#[test]
fn a_file_that_grows_during_the_poll_waits() {
    let env = create_folder_environment("");
    let path = save_document(&env, "report.txt", "start");
    // A time ahead makes the poll wait its full quiet time, however late it starts.
    let grow = || {
        let mut writer = File::options().append(true).open(&path).unwrap();
        writer.write_all(b".").unwrap();
        writer.set_modified(SystemTime::now() + Duration::from_secs(600)).unwrap();
    };
    grow();
    let mut polling = env.build_muse_command(["poll"]).spawn().unwrap();
    crate::support::wait_until("the poll to end", || {
        grow();
        polling.try_wait().unwrap()
    });
    assert_eq!(get_document_status(&env, "report.txt"), "waiting: still being written");
    assert_eq!(poll_titles(&env), ["report.txt"]);
}

#[test]
fn a_secret_is_scrubbed_even_where_the_excerpt_ends() {
    let env = create_folder_environment(
        "[connectors.api]\nkind = 'http'\nbase_url = 'https://api.example.com'\ncredential = 'env:API_TOKEN'",
    );
    save_document(&env, "a.txt", format!("{}{TOKEN} and more", "x".repeat(8000 - 20)));
    save_document(&env, "b.html", format!("<html><title>{TOKEN}</title>{}</html>", TOKEN.replace('-', "&#45;")));
    save_document(&env, format!("{TOKEN}.txt"), "named after it");
    assert_eq!(
        env.run_muse(["poll", "--json"]).assert_success().assert_output_excludes(&TOKEN[..15]).parse_json_lines().len(),
        3
    );
    env.run_muse(["documents", "papers"]).assert_success().assert_output_excludes(&TOKEN[..15]);
}

#[test]
fn every_file_is_reached_whatever_its_name_or_depth() {
    let env = create_folder_environment("");
    for number in 0..2500 {
        save_document(&env, format!("{}/{number}.txt", number % 7), number.to_string());
    }
    save_document(&env, format!("{}deep.txt", "d/".repeat(300)), "deep");
    save_document(&env, "Résumé – final (2).txt", "accents");
    save_document(&env, "line\nbreak\x1b[2J.txt", "controls");
    save_document(&env, std::ffi::OsStr::from_bytes(b"caf\xe9.txt"), "not UTF-8");
    assert_eq!(run_poll(&env).len(), 2504);
    assert_nothing_new(&env);
    env.run_muse(["documents", "papers"])
        .assert_success()
        .assert_stdout_contains("Résumé – final (2).txt")
        .assert_output_excludes("\x1b");
}

#[test]
fn another_path_is_due_at_once_and_read_afresh() {
    let env = create_folder_environment("");
    save_document(&env, "a.txt", "one");
    run_poll(&env);
    env.write_file("other/a.txt", "two");
    env.write_file("other/b.txt", "one");
    env.apply_config(&FOLDER.replace("'in'", "'other'"));
    assert_eq!(collect_field(&env.run_muse(["poll", "--json"]).assert_success().parse_json_lines(), "text"), ["two"]);
}

#[test]
fn what_is_hidden_from_the_agent_becomes_no_observation() {
    let env = create_folder_environment("");
    for name in ["diary/monday", "hook.key", "open"] {
        save_document(&env, name, format!("the-text-of-{name}"));
    }
    let hook = "[integrations.hook]\nkind = 'webhook'\ncredential = 'file:in/hook.key'\n";
    env.apply_config(&format!("{FOLDER}{hook}[exec]\nhide = ['in/diary']"));
    save_document(&env, "hook.key", "a-key-that-is-not-applied-yet");
    assert_eq!(poll_titles(&env), ["open"]);
    assert!(get_document_status(&env, "diary").starts_with("rejected: hidden"));
}
