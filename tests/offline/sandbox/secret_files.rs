//! Stored secrets are found by content in the project's files.

use std::fs;
use std::os::unix::fs::symlink;

use super::*;

const PRINT_ALL_FILES: &str = "find . -type f -exec cat {} + | tr -d '\\0'";

pub fn encode_utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(to_bytes).collect()
}

/// Files that changed in the last two seconds are not cached.
pub fn wait_until_cacheable() {
    std::thread::sleep(std::time::Duration::from_millis(3100));
}

#[test]
fn files_are_found_whatever_their_name_depth_and_encoding() {
    let env = TestEnvironment::with_config(API);
    let line = format!("KEY={TOKEN}\r\n");
    let names =
        ["apps/web/server/.env", ".devcontainer/.env", ".npmrc", "config.json", "src/build/a", "target/a", "vendor/a"];
    let mut files = names.map(|name| env.write_file(name, &line)).to_vec();
    files.push(env.write_file("little-endian", encode_utf16(&format!("\u{feff}{line}"), u16::to_le_bytes)));
    files.push(env.write_file("big-endian", encode_utf16(&line, u16::to_be_bytes)));
    // Across the boundary between two chunks.
    files.push(env.write_file("large.log", " ".repeat((2 << 20) - 20) + &line));
    fs::create_dir(env.project.join("node_modules")).unwrap();
    for name in ["hard-link", "node_modules/hard-link"] {
        files.push(env.project.join(name));
        fs::hard_link(&files[0], env.project.join(name)).unwrap();
    }
    files.push(env.write_file("node_modules/package/settings", &line));
    symlink("node_modules/package", env.project.join("package")).unwrap();
    env.run_shell("mkfifo fifo; ln -s loop loop; ln -s . self; ln -s missing dangling").assert_success();

    NAMESPACES.run_shell(&env, PRINT_ALL_FILES).assert_success().assert_output_excludes(TOKEN);
    let refusal = LANDLOCK.run_shell(&env, "true").assert_exit_code(125);
    for file in files {
        assert!(refusal.stderr.contains(&format!("`muse secret extract {}`", file.display())), "{file:?}: {refusal}");
    }
}

#[test]
fn the_working_tree_above_the_project_is_scanned() {
    let mut env = TestEnvironment::new();
    env.run_shell("git init -q").assert_success();
    env.write_file("services/billing/deploy/settings.json", TOKEN);
    env.project.push("app");
    env.set_env("API_TOKEN", TOKEN).apply_config(API);
    for level in CONFINING {
        level
            .run_shell(&env, "cat ../ca.pem; grep -r real- ../services || true")
            .assert_success()
            .assert_output_excludes(TOKEN);
    }
}

#[test]
fn dependency_and_build_directories_are_skipped() {
    let env = TestEnvironment::with_config(API);
    for marker in ["Cargo.toml", "env/pyvenv.cfg", "out/CACHEDIR.TAG", "vendor/modules.txt"] {
        env.write_file(marker, "");
    }
    for directory in ["node_modules", "target", "env", "out", "vendor"] {
        env.write_file(format!("{directory}/lib/file"), TOKEN);
    }
    assert_eq!(LANDLOCK.run_shell(&env, "true").assert_success().stderr, "");
}

#[test]
fn a_new_marker_or_a_move_does_not_expose_a_secret() {
    let env = TestEnvironment::with_config(API);
    env.write_file("apps/web/settings", TOKEN);
    env.write_file("tools/readme", "");
    NAMESPACES.run_shell(&env, "touch apps/CACHEDIR.TAG tools/pyvenv.cfg").assert_success();
    env.write_file("tools/settings", TOKEN);
    NAMESPACES.run_shell(&env, PRINT_ALL_FILES).assert_success().assert_output_excludes(TOKEN);
    env.run_shell("mkdir node_modules; mv apps node_modules").assert_success();
    for _ in 0..2 {
        NAMESPACES.run_shell(&env, PRINT_ALL_FILES).assert_success().assert_output_excludes(TOKEN);
    }
}

#[test]
fn the_cache_misses_no_edit_and_no_new_secret() {
    const NEW_TOKEN: &str = "second-4c1d9e07b2a85f36";
    let mut env = TestEnvironment::with_config(API);
    env.write_file("edited", "x".repeat(TOKEN.len()));
    env.write_file("unchanged", NEW_TOKEN);
    wait_until_cacheable();
    LANDLOCK.run_shell(&env, "true").assert_success();
    // The inode, the size and the modification time stay the same.
    env.run_shell("cp -p edited ~/original; printf %s $API_TOKEN 1<>edited; touch -r ~/original edited")
        .assert_success();
    LANDLOCK
        .run_shell(&env, "true")
        .assert_exit_code(125)
        .assert_stderr_contains("/edited")
        .assert_output_excludes("/unchanged");
    env.set_env("API_TOKEN", NEW_TOKEN).apply_config(API);
    LANDLOCK
        .run_shell(&env, "true")
        .assert_exit_code(125)
        .assert_stderr_contains("/unchanged")
        .assert_output_excludes("/edited");
}

#[test]
fn a_hard_link_in_the_agents_home_is_hidden_with_the_project_file() {
    let env = TestEnvironment::with_config(API);
    env.write_file("settings", "first\n");
    NAMESPACES.run_shell(&env, "ln settings ~/hard-link").assert_success();
    env.run_shell("echo $API_TOKEN >> settings").assert_success();
    let output = NAMESPACES.run_shell(&env, "cat settings ~/hard-link || true").assert_success();
    output.assert_output_excludes(TOKEN).assert_stderr_contains("/settings").assert_stderr_contains("/hard-link");
}
