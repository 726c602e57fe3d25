//! What the recipes of `[exec.agents]` put in the agent's home, and what they keep out of it.

use serde_json::{Value, json};

use super::*;
use crate::support::read_files_recursively;

/// A credential that the vault doesn't have.
const UNSTORED_KEY: &str = "hunter2-of-the-host";
const CLAUDE: &str = "[connectors.anthropic]\ncredential = 'env:API_TOKEN'\n[exec.agents.claude]\n";

/// `script` runs in the user's home directory, before `config` is applied.
fn create_environment(files: &[(&str, &str)], script: &str, config: &str) -> TestEnvironment {
    let mut env = TestEnvironment::new();
    env.set_env("API_TOKEN", TOKEN);
    files.iter().for_each(|(path, contents)| drop(env.write_file(env.home.join(path), contents)));
    env.run_shell(&format!("set -e; cd; {script}")).assert_success();
    env.apply_config(config);
    env
}

#[track_caller]
fn assert_agent_home_has_no_credentials(env: &TestEnvironment) {
    let contents = read_files_recursively(&env.home.join(".local/share/muse/homes"));
    assert!(!contents.is_empty() && !contents.contains(TOKEN) && !contents.contains(UNSTORED_KEY), "{contents}");
}

fn read_claude_settings(env: &TestEnvironment) -> Value {
    env.run_agent_script("cat ~/.claude/settings.json").assert_success().parse_json()
}

#[test]
fn all_recipes_combine_in_one_file_and_only_stored_keys_get_surrogates() {
    let mut env = TestEnvironment::new();
    env.set_env("OPENAI_API_KEY", TOKEN);
    env.run_muse(["init", "aider", "claude", "codex", "gemini", "opencode"]).assert_success();
    env.run_muse(["apply", "--yes"]).assert_success().assert_stdout_contains("holds that one token");
    let script = r#"test -n "$OPENAI_API_KEY"; test -z "$ANTHROPIC_API_KEY$GEMINI_API_KEY"
        test "$CLAUDE_CODE_TMPDIR $GEMINI_SANDBOX $AIDER_ANALYTICS $OPENCODE_DISABLE_AUTOUPDATE" = "$TMPDIR false false 1"
        grep -q 'model_provider = "muse"' ~/.codex/config.toml; ! grep gemini-api-key ~/.gemini/settings.json"#;
    CONFINING.iter().for_each(|level| drop(level.run_shell(&env, script).assert_success()));
}

#[test]
fn an_unknown_agent_is_rejected_with_the_known_names() {
    let env = TestEnvironment::new();
    env.write_file("muse.toml", "[exec.agents.clod]");
    env.run_muse(["validate"]).assert_exit_code(2).assert_stderr_contains("aider, claude");
}

#[test]
fn symlinked_dotfiles_and_the_files_that_they_name_are_copied_without_credentials() {
    let settings = json!({
        "permissions": {"deny": ["Bash(gh auth token:*)"]},
        "apiKeyHelper": format!("echo {UNSTORED_KEY}"),
        "env": {"ANTHROPIC_API_KEY": TOKEN, "DB_PASS": UNSTORED_KEY, "NOTE": format!("a {TOKEN}"), "GH_TOKEN": "${OTHER}"},
        "statusLine": {"command": "HOME_PATH/bin/status --identity ~/.ssh/key"},
        "hooks": {"Stop": [{"hooks": [{"command": "sh \"$HOME/scripts/stop.sh\""}]}]},
    });
    let servers = json!({"tracker": {"args": ["--api-key", UNSTORED_KEY], "headers": {"Authorization": UNSTORED_KEY}}});
    let files = [
        ("dotfiles/settings.json", &*format!("\u{feff}{settings:#}").replace('\n', "\r\n")),
        ("dotfiles/CLAUDE.md", "See @style.md, and @~/notes/more.txt. Not @~/.claude/.credentials.json"),
        ("dotfiles/style.md", "style @CLAUDE.md\n"),
        ("notes/more.txt", "more\n"),
        ("dotfiles/review/SKILL.md", &format!("review with {TOKEN}\n")),
        ("dotfiles/review/.env", UNSTORED_KEY),
        ("bin/status", &format!("#!/bin/sh\nAPI_TOKEN={UNSTORED_KEY}\necho status")),
        ("scripts/stop.sh", "echo stop"),
        (".ssh/key", UNSTORED_KEY),
        (".claude/.credentials.json", UNSTORED_KEY),
        (".claude.json", &json!({"primaryApiKey": UNSTORED_KEY, "mcpServers": servers}).to_string()),
    ];
    let script = r#"chmod +x bin/status; sed -i "s|HOME_PATH|$HOME|" dotfiles/settings.json; mkdir .claude/skills
        ln -s ../dotfiles/settings.json ../dotfiles/CLAUDE.md .claude; ln -s ~/dotfiles/review .claude/skills
        ln -s ~/.ssh/key dotfiles/review/data; ln -s . dotfiles/review/loop"#;
    let env = create_environment(&files, script, CLAUDE);
    for level in CONFINING {
        let script = r#"cd ~/.claude; cat style.md ~/notes/more.txt; head -c 7 skills/review/SKILL.md; sh ~/scripts/stop.sh
            $(sed -n 's/.*"command": "\(.*status\).*/\1/p' settings.json); grep -c tracker ~/.claude.json"#;
        let output = level.run_shell(&env, script).assert_success().assert_stderr_contains("env.DB_PASS");
        assert_eq!(output.stdout, "style @CLAUDE.md\nmore\nreview stop\nstatus\n1\n");
        output.assert_output_excludes(UNSTORED_KEY).assert_output_excludes(TOKEN);
    }
    let copied = read_claude_settings(&env);
    assert_eq!((&copied["permissions"], &copied["env"]["GH_TOKEN"]), (&settings["permissions"], &json!("${OTHER}")));
    assert_agent_home_has_no_credentials(&env);
}

#[test]
fn a_moved_config_directory_and_each_settings_format_are_read() {
    let codex =
        format!("model = 'mine'\nmodel_instructions_file = 'base.txt'\nexperimental_bearer_token = '{UNSTORED_KEY}'");
    let opencode = r#"{"permission": {"bash": {"gh auth token": "deny"}}, // A comment.
        "agent": {"a": {"prompt": "{file:./prompt.txt}"}}, "mcp": {"a": {"headers": {"X-Id": "{file:~/key}"}}}}"#;
    let files = [
        ("elsewhere/config.toml", &*codex),
        ("elsewhere/base.txt", "base\n"),
        (".config/opencode/opencode.json", opencode),
        (".config/opencode/prompt.txt", "prompt\n"),
        (".config/other/file", "other\n"),
        ("key", UNSTORED_KEY),
        (".aider.conf.yml", &format!("api-key:\n- gemini={UNSTORED_KEY}\nopenai-api-key: {UNSTORED_KEY}\nvim: true")),
    ];
    let config = "[exec]\nreadable = ['~/.config']\nagents = { aider = {}, codex = {}, opencode = {} }";
    let mut env = create_environment(&files, "", config);
    env.set_env("CODEX_HOME", env.home.join("elsewhere"));
    let script = r#"cd; test -z "$CODEX_HOME"; cat .codex/base.txt .config/opencode/prompt.txt .config/other/file
        grep -q mine .codex/config.toml; grep -q '"vim": true' .aider.conf.yml; cd .config/opencode; touch new
        grep -q 'auth token": "deny' opencode.json; ! grep X-Id opencode.json"#;
    for level in CONFINING {
        assert_eq!(level.run_shell(&env, script).assert_success().stdout, "base\nprompt\nother\n");
    }
    assert_agent_home_has_no_credentials(&env);
}

#[test]
fn opening_an_agents_directory_exposes_neither_its_login_nor_a_key_in_its_settings() {
    let settings = json!({"env": {"SERVICE_TOKEN": UNSTORED_KEY}, "model": "mine"}).to_string();
    let files = [
        ("dotfiles/claude/settings.json", &*settings),
        ("dotfiles/claude/.credentials.json", UNSTORED_KEY),
        ("dotfiles/claude/backups/copy", UNSTORED_KEY),
        ("dotfiles/claude/history.jsonl", "history"),
        (".codex/auth.json", UNSTORED_KEY),
    ];
    let config = format!("{CLAUDE}[exec]\nreadable = ['~/.claude', '~/.codex']");
    let env = create_environment(&files, "ln -s dotfiles/claude .claude", &config);
    let home = env.home.display();
    let script = format!(
        "grep -r '' {home}/dotfiles/claude {home}/.codex ~/.codex/ || true; touch ~/.claude/new; cat ~/.claude/settings.json"
    );
    for level in CONFINING {
        let output = level.run_shell(&env, &script).assert_success().assert_output_excludes(UNSTORED_KEY);
        output.assert_stdout_contains(":history").assert_stdout_contains("mine");
    }
}

#[test]
fn the_users_changes_arrive_and_the_agents_additions_stay() {
    let settings = json!({"permissions": {"deny": ["Bash(rm:*)"]}, "model": "mine"}).to_string();
    let files = [(".claude/settings.json", &*settings), (".claude/skills/old/SKILL.md", "old")];
    let env = create_environment(&files, "", CLAUDE);
    let edited = json!({"permissions": {"deny": []}, "model": "mine", "theme": "light"});
    let script = format!("cd ~/.claude; echo '{edited}' > settings.json; mkdir skills/new");
    env.run_agent_script(&script).assert_success();
    env.run_shell("rm -r ~/.claude/skills/old").assert_success();
    env.write_file(env.home.join(".claude/settings.json"), r#"{"permissions": {"deny": ["Bash(rm:*)"]}}"#);
    let expected = json!({"permissions": {"deny": ["Bash(rm:*)"]}, "theme": "light", "sandbox": {"enabled": false}});
    assert_eq!(read_claude_settings(&env), expected);
    assert_eq!(env.run_agent_script("ls ~/.claude/skills").stdout, "new\n");
}

#[test]
fn a_writable_directory_is_not_overwritten_and_its_references_are_not_followed() {
    let settings = r#"{"statusLine": {"command": "~/private.sh"}}"#;
    let files =
        [(".claude/settings.json", settings), (".claude/CLAUDE.md", "@~/private.sh"), ("private.sh", UNSTORED_KEY)];
    let env = create_environment(&files, "", &format!("{CLAUDE}[exec]\nwritable = ['~/.claude']"));
    let script =
        format!("grep -q private ~/.claude/CLAUDE.md; rm -r ~/.claude; ln -s {}/.claude ~", env.home.display());
    for level in CONFINING {
        level.run_shell(&env, &script).assert_success();
        assert_eq!(std::fs::read_to_string(env.home.join(".claude/settings.json")).unwrap(), settings);
        assert_agent_home_has_no_credentials(&env);
    }
}

#[test]
fn invalid_settings_stop_the_run_unless_copying_is_off() {
    let env = create_environment(&[(".claude/settings.json", &format!("{{\"{UNSTORED_KEY}"))], "", CLAUDE);
    let output = env.run_agent_script("true").assert_exit_code(125).assert_stderr_contains("settings = false");
    output.assert_output_excludes(UNSTORED_KEY);
    env.apply_config(&format!("{CLAUDE}settings = false"));
    assert_eq!(read_claude_settings(&env), json!({"sandbox": {"enabled": false}}));
}

/// Limit: a file in a coding agent's skills, commands or hooks
#[test]
fn a_large_file_and_a_dependency_directory_are_linked() {
    let files = [(".claude/skills/a/large", &*"x".repeat((1 << 20) + 1)), (".claude/skills/a/node_modules/b", "b")];
    let env = create_environment(&files, "", CLAUDE);
    let script = "cd ~/.claude/skills/a; test -L large; test -L node_modules; cat large node_modules/b | wc -c";
    for level in CONFINING {
        assert_eq!(level.run_shell(&env, script).assert_success().stdout, "1048578\n");
    }
}

/// Limit: the coding agents' copied files
#[test]
fn too_many_files_stop_the_run() {
    let env = create_environment(&[], "mkdir -p .claude/skills; cd .claude/skills; seq 20000 | xargs touch", CLAUDE);
    env.run_agent_script("true").assert_exit_code(125).assert_stderr_contains("exceed 20000 entries");
}
