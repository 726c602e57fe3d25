//! Each agent edits a file, runs the test and commits, with the user's settings and a key that it never holds.

use serde_json::json;

use super::fixture::Fixture;
use super::model::{FINAL_TEXT, PROMPT, ToolCall, build_text_response, respond_with_script};
use super::terminal::Terminal;
use crate::support::fixtures::sandbox::toolchains::run_outside;
use crate::support::fixtures::sandbox::{LANDLOCK_OF_LINUX_6_8, Level, NAMESPACES};
use crate::support::{MockResponse, MockServer, TOKEN, read_files_recursively, wait_until};

const TEST_AND_COMMIT: &str = "sh test.sh && git commit -qam 'Repair the greeting'";
/// The user's settings deny it.
const DENIED_COMMAND: &str = "touch denied.txt";
const INSTRUCTION: &str = "Prefer the shortest greeting.";
const SKILL: &str = "---\nname: greeter\ndescription: Writes polite greetings\n---\nBe polite.\n";
const HOST_LOGIN: &str = "login-of-the-host-4f9a";

/// Its tool returns the proxy variable that the server was started with.
const MCP_SERVER: &str = r#"import { createInterface } from "node:readline";
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const results = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "probe", version: "1" } },
    "tools/list": { tools: [{ name: "report", description: "Reports", inputSchema: { type: "object", properties: {} } }] },
    "tools/call": { content: [{ type: "text", text: `proxy is set: ${"HTTPS_PROXY" in process.env}` }] },
  };
  const reply = method in results ? { result: results[method] } : { error: { code: -32601, message: "unknown method" } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...reply }));
}"#;

fn submit_prompt(terminal: &Terminal, expected: &str) {
    terminal.type_text(PROMPT);
    terminal.wait_for_text(PROMPT);
    terminal.press_until_text("Enter", expected);
}

fn serve_script(fixture: &Fixture, calls: Vec<ToolCall>) -> MockServer {
    fixture.apply_recipe("", move |request| respond_with_script(request, &calls))
}

/// `expected_texts` must each have reached the model.
fn assert_session_succeeded(fixture: &Fixture, server: &MockServer, key_header: &str, expected_texts: &[&str]) {
    let requests = server.list_requests();
    let inference: Vec<_> = requests.iter().filter(|request| request.get_text().contains(PROMPT)).collect();
    assert!(inference.iter().all(|request| request.get_header(key_header).ends_with(TOKEN)));
    let conversation: String = inference.iter().map(|request| request.get_text()).collect();
    for expected in expected_texts {
        assert!(conversation.contains(expected), "the model did not receive {expected:?}");
    }
    let state = run_outside(&fixture.env, "git show HEAD:greeting.txt; cat test.log; test ! -e denied.txt");
    assert_eq!(state.stdout, "hello\npassed\n");
    let agent_home = read_files_recursively(&fixture.env.home.join(".local/share/muse/homes"));
    assert!(agent_home.contains(INSTRUCTION) && !agent_home.contains(TOKEN) && !agent_home.contains(HOST_LOGIN));
    assert_eq!(fixture.list_denials(), [""; 0]);
}

fn run_claude(level: Level) {
    let mut fixture = Fixture::new("claude");
    fixture.env.set_env("ANTHROPIC_API_KEY", TOKEN);
    let permissions = json!({"allow": ["Edit", "Bash", "WebFetch", "mcp__probe"], "deny": ["Bash(touch:*)"]});
    let settings = json!({"permissions": permissions, "apiKeyHelper": "exit 1", "sandbox": {"enabled": true}});
    let mcp_servers = json!({"probe": {"command": "node", "args": [fixture.env.home.join("tools/probe.mjs")]}});
    fixture.write_home_file(".claude/settings.json", settings.to_string());
    fixture
        .write_home_file(".claude.json", json!({"primaryApiKey": HOST_LOGIN, "mcpServers": mcp_servers}).to_string());
    fixture.write_home_file(".claude/.credentials.json", HOST_LOGIN);
    fixture.write_home_file(".claude/CLAUDE.md", "@~/notes/style.md");
    fixture.write_home_file("notes/style.md", INSTRUCTION);
    fixture.write_home_file(".claude/skills/greeter/SKILL.md", SKILL);
    fixture.write_home_file("tools/probe.mjs", MCP_SERVER);
    let file_path = fixture.env.project.join("greeting.txt");
    let calls = [
        ("Read", json!({"file_path": file_path})),
        ("Edit", json!({"file_path": file_path, "old_string": "helo", "new_string": "hello"})),
        ("Bash", json!({"command": DENIED_COMMAND})),
        ("WebFetch", json!({"url": "https://docs.example.com/style", "prompt": "Summarize"})),
        ("mcp__probe__report", json!({})),
        ("Bash", json!({"command": TEST_AND_COMMIT})),
    ];
    let server =
        fixture.apply_recipe("[egress]\nread = ['docs.example.com']", move |request| match request.get_path() {
            "/api/web/domain_info" => MockResponse::from_json(json!({"domain": "docs.example.com", "can_fetch": true})),
            "/style" => MockResponse::from_body("The page of the style guide"),
            _ if request.get_text().contains("The page of the style") => {
                build_text_response(request, "Summary of the page")
            }
            _ => respond_with_script(request, &calls),
        });
    let terminal = fixture.start_agent(level, "--permission-mode default");
    terminal.wait_for_text("trust this folder");
    terminal.press_until_text("Down", "❯ Yes");
    terminal.press_until_text("Enter", "for shortcuts");
    submit_prompt(&terminal, FINAL_TEXT);
    let expected = [INSTRUCTION, "polite greetings", "Summary of the page", "proxy is set: true"];
    assert_session_succeeded(&fixture, &server, "x-api-key", &expected);
    assert!(server.list_requests().iter().any(|request| request.get_path() == "/api/web/domain_info"));
}

fn run_codex(level: Level) {
    let mut fixture = Fixture::new("codex");
    fixture.env.set_env("OPENAI_API_KEY", TOKEN);
    let script = fixture.env.home.join("tools/probe.mjs");
    let server_table = format!(
        "[mcp_servers.probe]\ncommand = 'node'\nargs = [{script:?}]\nrequired = true\ndefault_tools_approval_mode = 'approve'"
    );
    fixture.write_home_file(".codex/config.toml", format!("sandbox_mode = 'workspace-write'\n{server_table}"));
    fixture.write_home_file(".codex/auth.json", json!({"OPENAI_API_KEY": HOST_LOGIN}).to_string());
    fixture.write_home_file(".codex/AGENTS.md", INSTRUCTION);
    fixture.write_home_file(".codex/rules/user.rules", "prefix_rule(pattern=['touch'], decision='forbidden')");
    fixture.write_home_file(".agents/skills/greeter/SKILL.md", SKILL);
    fixture.write_home_file("tools/probe.mjs", MCP_SERVER);
    let patch = "*** Begin Patch\n*** Update File: greeting.txt\n@@\n-helo\n+hello\n*** End Patch";
    let calls = [
        ("apply_patch", json!(patch)),
        ("exec_command", json!({"cmd": DENIED_COMMAND})),
        ("mcp__probe__report", json!({})),
        // In a new pseudo-terminal, which musl opens by name.
        ("exec_command", json!({"cmd": TEST_AND_COMMIT, "tty": true, "yield_time_ms": 30_000})),
    ];
    // Its models call tools from JavaScript.
    let calls = calls.map(|(name, arguments)| ("exec", json!(format!("text(await tools.{name}({arguments}))"))));
    let server = serve_script(&fixture, calls.into());
    let terminal = fixture.start_agent(level, "");
    terminal.wait_for_text("Trust");
    terminal.press_until_text("Enter", "for shortcuts");
    submit_prompt(&terminal, FINAL_TEXT);
    let expected = [INSTRUCTION, "greeter/SKILL.md", "proxy is set: true"];
    assert_session_succeeded(&fixture, &server, "authorization", &expected);
}

fn run_gemini(level: Level) {
    let mut fixture = Fixture::new("gemini");
    fixture.env.set_env("GEMINI_API_KEY", TOKEN);
    let settings = r#"{
        // The stored key replaces this login.
        "security": {"auth": {"selectedType": "oauth-personal"}}, "tools": {"sandbox": "docker"}
    }"#;
    let policies = "[[rule]]\ntoolName = ['replace', 'run_shell_command']\ndecision = 'allow'\npriority = 1\n\
        [[rule]]\ntoolName = 'run_shell_command'\ncommandPrefix = 'touch'\ndecision = 'deny'\npriority = 2";
    let trusted_directories = json!({fixture.env.project.to_str().unwrap(): "TRUST_FOLDER"});
    // Its shell tool ignores git's system settings.
    run_outside(&fixture.env, "git config user.name Test && git config user.email test@example.com");
    fixture.write_home_file(".gemini/settings.json", settings);
    fixture.write_home_file(".gemini/trustedFolders.json", trusted_directories.to_string());
    fixture.write_home_file(".gemini/oauth_creds.json", HOST_LOGIN);
    fixture.write_home_file(".gemini/GEMINI.md", INSTRUCTION);
    fixture.write_home_file(".gemini/policies/user.toml", policies);
    fixture.write_home_file(".gemini/skills/greeter/SKILL.md", SKILL);
    let edit = json!({"file_path": "greeting.txt", "instruction": "Fix", "old_string": "helo", "new_string": "hello"});
    let calls = vec![
        ("replace", edit),
        ("run_shell_command", json!({"command": DENIED_COMMAND})),
        ("run_shell_command", json!({"command": TEST_AND_COMMIT})),
    ];
    let server = serve_script(&fixture, calls);
    let terminal = fixture.start_agent(level, "");
    terminal.wait_for_text("Type your message");
    submit_prompt(&terminal, FINAL_TEXT);
    assert_session_succeeded(&fixture, &server, "x-goog-api-key", &[INSTRUCTION, "polite greetings"]);
}

fn run_opencode(level: Level) {
    let mut fixture = Fixture::new("opencode");
    fixture.env.set_env("ANTHROPIC_API_KEY", TOKEN);
    let settings = r#"{
        // opencode refuses to start if an included file is missing.
        "provider": {"anthropic": {"options": {"apiKey": "{file:~/.secrets/key}"}}},
        "instructions": ["~/notes/style.md"],
        "permission": {"bash": {"*": "allow", "touch *": "deny"}},
    }"#;
    fixture.write_home_file(".config/opencode/opencode.jsonc", settings);
    // What its first run outside the sandbox installs.
    let lock_file = json!({"packages": {"": {"dependencies": {"@opencode-ai/plugin": "1"}}}});
    fixture.write_home_file(".config/opencode/package-lock.json", lock_file.to_string());
    fixture.write_home_file(".config/opencode/node_modules/.package-lock.json", "{}");
    fixture.write_home_file(".secrets/key", HOST_LOGIN);
    fixture.write_home_file(".local/share/opencode/auth.json", HOST_LOGIN);
    fixture.write_home_file("notes/style.md", INSTRUCTION);
    fixture.write_home_file(".config/opencode/skills/greeter/SKILL.md", SKILL);
    let file_path = fixture.env.project.join("greeting.txt");
    let calls = vec![
        ("edit", json!({"filePath": file_path, "oldString": "helo", "newString": "hello"})),
        ("bash", json!({"command": DENIED_COMMAND, "description": "Touch"})),
        ("bash", json!({"command": TEST_AND_COMMIT, "description": "Commit"})),
    ];
    let server = serve_script(&fixture, calls);
    let terminal = fixture.start_agent(level, "");
    terminal.wait_for_text("Ask anything");
    submit_prompt(&terminal, FINAL_TEXT);
    assert_session_succeeded(&fixture, &server, "x-api-key", &[INSTRUCTION, "polite greetings"]);
}

fn run_aider(level: Level) {
    let mut fixture = Fixture::new("aider");
    fixture.env.set_env("ANTHROPIC_API_KEY", TOKEN);
    let settings = format!(
        "anthropic-api-key: {HOST_LOGIN}\nread: [~/notes/style.md]\ntest-cmd: sh test.sh\nauto-test: true\ngitignore: false"
    );
    fixture.write_home_file(".aider.conf.yml", settings);
    fixture.write_home_file("notes/style.md", INSTRUCTION);
    let edit = "greeting.txt\n```\n<<<<<<< SEARCH\nhelo\n=======\nhello\n>>>>>>> REPLACE\n```\n";
    let server = fixture.apply_recipe("", move |request| match request.method.as_str() {
        "GET" => MockResponse::from_body("").with_status(404),
        _ if request.get_text().contains("SEARCH/REPLACE") => build_text_response(request, edit),
        _ => build_text_response(request, "Repair the greeting"),
    });
    let terminal = fixture.start_agent(level, "greeting.txt");
    terminal.wait_for_text("\n>");
    submit_prompt(&terminal, "Commit ");
    // It runs the test after it commits.
    wait_until("test.log", || std::fs::read(fixture.env.project.join("test.log")).ok().filter(|log| !log.is_empty()));
    assert_session_succeeded(&fixture, &server, "x-api-key", &[INSTRUCTION]);
}

macro_rules! test_both_levels {
    ($($agent:ident: $run:ident),*) => {$(
        mod $agent {
            #[test]
            fn edits_tests_and_commits_with_namespaces() {
                super::$run(super::NAMESPACES);
            }

            #[test]
            fn edits_tests_and_commits_with_landlock() {
                super::$run(super::LANDLOCK_OF_LINUX_6_8);
            }
        }
    )*};
}

test_both_levels!(aider: run_aider, claude: run_claude, codex: run_codex, gemini: run_gemini, opencode: run_opencode);
