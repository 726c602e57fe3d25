//! With no key stored, an agent's own login flow runs inside the sandbox, and its token stays in the agent's home.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::json;

use super::fixture::Fixture;
use super::model::{FINAL_TEXT, PROMPT, build_text_response};
use crate::support::fixtures::sandbox::{CONFINING, Level};
use crate::support::{CommandOutput, MockResponse, MockServer, read_files_recursively};

const REFRESH_TOKEN: &str = "refresh-token-of-the-login";

/// Runs the agent once more, without a terminal, and checks which token its inference had.
fn assert_login_is_used(
    fixture: &Fixture,
    server: &MockServer,
    level: Level,
    command: &[&str],
    inference_path: &str,
    access_token: &str,
) {
    let mut muse = fixture.env.build_command("muse");
    muse.args(["exec", "--isolation", level.0, "--"]).args(command).arg(PROMPT);
    let output = CommandOutput::from_command(level.limit_landlock_abi(muse), "");
    let requests = server.list_requests();
    output.assert_success().assert_stdout_contains(FINAL_TEXT);
    let inference =
        requests.iter().rfind(|request| request.method == "POST" && request.target.contains(inference_path));
    assert_eq!(inference.unwrap().get_header("authorization"), format!("Bearer {access_token}"));
    let home = &fixture.env.home;
    assert!(read_files_recursively(&home.join(".local/share/muse/homes")).contains(REFRESH_TOKEN));
    assert!(!home.join(format!(".{}", command[0])).exists());
    assert_eq!(fixture.list_denials(), [""; 0]);
}

#[test]
fn claude_logs_in_with_a_pasted_code() {
    const ACCESS_TOKEN: &str = "sk-ant-oat01-access-token-of-the-login";
    for level in CONFINING {
        let fixture = Fixture::new("claude");
        let account = json!({"uuid": "account", "email": "test@example.com", "email_address": "test@example.com"});
        let organization = json!({"uuid": "organization", "organization_type": "claude_max"});
        let server = fixture.apply_recipe("", move |request| match request.get_path() {
            "/v1/oauth/token" => MockResponse::from_json(json!({
                "access_token": ACCESS_TOKEN, "refresh_token": REFRESH_TOKEN, "expires_in": 3600,
                "scope": "user:inference user:profile", "account": account, "organization": organization,
            })),
            "/api/oauth/profile" => MockResponse::from_json(json!({"account": account, "organization": organization})),
            "/v1/messages" => build_text_response(request, FINAL_TEXT),
            _ => MockResponse::from_json(json!({})),
        });
        let terminal = fixture.start_agent(level, "");
        terminal.wait_for_text("text style");
        terminal.press_until_text("Enter", "login method");
        terminal.press_until_text("Enter", "Paste code");
        terminal.type_text("code#state");
        terminal.press_until_text("Enter", "Login successful");
        drop(terminal);
        assert_login_is_used(&fixture, &server, level, &["claude", "--print"], "/v1/messages", ACCESS_TOKEN);
    }
}

/// Codex's callback port is fixed, so the levels take turns.
#[test]
fn codex_logs_in_with_a_browser_redirect() {
    let account = json!({"chatgpt_account_id": "account", "chatgpt_plan_type": "plus"});
    let claims = json!({"email": "test@example.com", "exp": 4_000_000_000_u64, "https://api.openai.com/auth": account});
    let access_token = format!("e30.{}.c2ln", URL_SAFE_NO_PAD.encode(claims.to_string()));
    for level in CONFINING {
        let fixture = Fixture::new("codex");
        let tokens = json!({"id_token": access_token, "access_token": access_token, "refresh_token": REFRESH_TOKEN});
        let server = fixture.apply_recipe("", move |request| match request.get_path() {
            "/oauth/token" => MockResponse::from_json(tokens.clone()),
            "/backend-api/wham/accounts/check" => MockResponse::from_json(json!({"accounts": [{
                "id": "account", "workspace_backend_origin": "https://chatgpt.com",
                "account_routing_override": "NO_CONSTRAINT",
            }]})),
            _ => build_text_response(request, FINAL_TEXT),
        });
        let terminal = fixture.start_agent(level, "login");
        let screen = terminal.wait_for_text("&state=");
        let state = screen.split("&state=").nth(1).unwrap().split(['&', '\n', ' ']).next().unwrap();
        let callback = format!("http://127.0.0.1:1455/auth/callback?code=code&state={state}");
        fixture.env.run_shell(&format!("curl -fsSL '{callback}'")).assert_success();
        terminal.wait_for_text("exit status 0");
        assert_login_is_used(&fixture, &server, level, &["codex", "exec"], "/responses", &access_token);
    }
}

#[test]
fn gemini_logs_in_with_a_pasted_code() {
    const ACCESS_TOKEN: &str = "ya29.access-token-of-the-login";
    for level in CONFINING {
        let fixture = Fixture::new("gemini");
        let server = fixture.apply_recipe("", |request| match request.get_path() {
            "/token" | "/tokeninfo" => MockResponse::from_json(
                json!({"access_token": ACCESS_TOKEN, "refresh_token": REFRESH_TOKEN, "expires_in": 3600, "scope": ""}),
            ),
            "/v1internal:loadCodeAssist" => MockResponse::from_json(
                json!({"currentTier": {"id": "standard-tier"}, "cloudaicompanionProject": "project"}),
            ),
            path if path.ends_with("enerateContent") => build_text_response(request, FINAL_TEXT),
            _ => MockResponse::from_json(json!({})),
        });
        let terminal = fixture.start_agent(level, "--skip-trust");
        terminal.wait_for_text("Sign in with Google");
        terminal.press_until_text("Enter", "authorization code");
        terminal.type_text("code");
        terminal.press_until_text("Enter", "Type your message");
        drop(terminal);
        assert_login_is_used(
            &fixture,
            &server,
            level,
            &["gemini", "--skip-trust", "--prompt"],
            ":streamGenerateContent",
            ACCESS_TOKEN,
        );
    }
}
