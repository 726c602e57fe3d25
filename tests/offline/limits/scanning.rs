//! Bodies that are scanned at any size: inference requests, and POSTs that may contain `_method`.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;

use super::*;

const FORM: &str = "Content-Type: application/x-www-form-urlencoded\r\n";
const MULTIPART: &str = "Content-Type: multipart/form-data; boundary=B\r\n";
const GZIP: &str = "Content-Encoding: gzip\r\n";
const ZSTD: &str = "Content-Encoding: zstd\r\n";
const LARGE_BYTES: usize = 5 << 20;

struct Fixture {
    agent: Agent,
    server: MockServer,
    env: TestEnvironment,
}

impl Fixture {
    fn new(kind: &str, rules: &str) -> Self {
        let server = MockServer::start_plain(|_| MockResponse::from_body("forwarded"));
        let table = format!("[connectors.api]\nkind = '{kind}'\ncredential = 'env:API_TOKEN'\nenv = ['API_KEY']");
        let env = TestEnvironment::with_config(&format!("{table}\nbase_url = 'http://{}/v1'\n{rules}", server.address));
        Self { agent: Agent::start(&env), server, env }
    }

    fn get_url(&self, path: &str) -> String {
        format!("http://{}/v1{path}", self.server.address)
    }

    #[track_caller]
    fn assert_forwarded(&self, path: &str, headers: &str, body: impl AsRef<[u8]>) {
        self.agent
            .send_request(&format!("POST {}", self.get_url(path)), headers, &body)
            .assert_matches(200, "forwarded");
        assert!(self.server.list_requests().last().unwrap().body == body.as_ref(), "the body was changed");
    }

    /// Asserts that nothing is forwarded, and that `operation` is the first that needs approval.
    #[track_caller]
    fn assert_refused(&self, path: &str, headers: &str, body: impl AsRef<[u8]>, operation: &str) {
        let request_count = self.server.list_requests().len();
        let response = self.agent.send_request(&format!("POST {}", self.get_url(path)), headers, &body);
        let text = String::from_utf8_lossy(body.as_ref());
        assert_eq!((response.status, self.server.list_requests().len()), (403, request_count), "{headers}{text:.300}");
        let response: Value = serde_json::from_str(&response.body).unwrap();
        let approval = self
            .env
            .run_muse(["approvals", "--json", response["approval"].as_str().unwrap()])
            .assert_success()
            .parse_json();
        assert_eq!(approval["operations"][0]["name"], operation, "{headers}{text:.300}");
    }
}

fn compress_gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

fn compress_zstd(text: &str) -> Vec<u8> {
    zstd::encode_all(text.as_bytes(), 1).unwrap()
}

fn encode_utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(to_bytes).collect()
}

/// A JSON object with `members`, in each size and encoding, with the headers for it.
fn create_json_variants(members: &str) -> Vec<(String, Vec<u8>)> {
    let (small, large) = (format!("{{{members}}}"), format!(r#"{{"text":"{}",{members}}}"#, "a".repeat(LARGE_BYTES)));
    vec![
        (JSON.into(), large.clone().into()),
        (format!("{JSON}{GZIP}"), compress_gzip(&large)),
        (format!("{JSON}{ZSTD}"), compress_zstd(&small)),
        (FORM.into(), small.clone().into()),
        (JSON.into(), format!("\u{feff}{small}").into()),
        (JSON.into(), encode_utf16(&small, u16::to_be_bytes)),
        (JSON.replace("\r", "; charset=utf-16\r"), encode_utf16(&format!("\u{feff}{small}"), u16::to_le_bytes)),
        (format!("{JSON}{GZIP}"), compress_gzip(encode_utf16(&small, u16::to_le_bytes))),
    ]
}

fn create_multipart(name: &str, value: &str) -> String {
    let file = format!("Content-Disposition: form-data; name=file; filename=a\r\n\r\n{}", "a".repeat(LARGE_BYTES));
    format!("--B\r\n{file}\r\n--B\r\nContent-Disposition: form-data; name=\"{name}\"\r\n\r\n{value}\r\n--B--\r\n")
}

#[test]
fn a_method_override_is_found_at_any_size_and_in_any_encoding() {
    let api = Fixture::new("http", "allow = ['POST /items/*']");
    let create_variants = |name: &str| {
        let form = format!("a={}&{name}=DELETE", "a".repeat(LARGE_BYTES));
        let mut variants = create_json_variants(&format!(r#""nested":{{"_method":"PUT"}},"{name}":"DELETE""#));
        variants.extend([
            (format!("{FORM}{GZIP}"), compress_gzip(&form)),
            (FORM.into(), form.into()),
            (FORM.into(), format!("{}{name}=DELETE", "+%20".repeat(1000)).into()),
            (FORM.into(), encode_utf16(&format!("a=1&{name}=DELETE"), u16::to_le_bytes)),
            (MULTIPART.into(), create_multipart(name, "DELETE").into()),
            (format!("{MULTIPART}{GZIP}"), compress_gzip(create_multipart(name, "DELETE"))),
        ]);
        variants
    };
    for (headers, body) in create_variants("_method") {
        api.assert_refused("/items/1", &headers, body, "DELETE /items/1");
    }
    for (headers, body) in create_variants("payment_method") {
        api.assert_forwarded("/items/1", &headers, body);
    }
    let mut named = flate2::GzBuilder::new().filename("&_method=DELETE&").write(Vec::new(), Compression::fast());
    named.write_all(b"a=1").unwrap();
    api.assert_refused("/items/1", &format!("{FORM}{GZIP}"), named.finish().unwrap(), "DELETE /items/1");

    api.env.write_file("form", format!("a={}&_method=DELETE", "a".repeat(LARGE_BYTES)));
    let explain = ["explain", "--json", "POST", &api.get_url("/items/1"), "-H", FORM.trim_end(), "-d", "@form"];
    assert_eq!(api.env.run_muse(explain).assert_success().parse_json()["operation"], "POST /items/1, DELETE /items/1");
}

/// Limit: a scanned body's zstd window; JSON depth; tool types; a part's headers
#[test]
fn a_body_that_cannot_be_scanned_fails_closed() {
    let api = Fixture::new("http", "allow = ['POST /items/*']");
    // A frame with a 16 MiB window and one raw block.
    let wide_window = b"\x28\xb5\x2f\xfd\x00\x70\x11\x00\x00{}".to_vec();
    for (headers, body) in [
        (format!("{JSON}Content-Encoding: br\r\n"), b"{}".to_vec()),
        (format!("{JSON}{GZIP}"), [compress_gzip("{}"), compress_gzip("{}")].concat()),
        (format!("{JSON}{ZSTD}"), wide_window),
        (JSON.replace("\r", "; charset=utf-7\r"), b"{}".to_vec()),
        (JSON.into(), b"{'_method':'DELETE'}".to_vec()),
        (MULTIPART.into(), format!("--B\r\nX-Long: {}\r\n\r\n\r\n--B--", "a".repeat(17_000)).into()),
    ] {
        api.assert_refused("/items/1", &headers, body, "? /items/1");
    }
    let openai = Fixture::new("openai", "");
    let create_nested = |key: &str, depth| format!(r#"{{"{key}":{}{}}}"#, "[".repeat(depth), "]".repeat(depth));
    openai.assert_forwarded("/responses", JSON, create_nested("input", 127));
    openai.assert_forwarded("/responses", JSON, create_nested("parameters", 100_000));
    openai.assert_refused("/responses", JSON, create_nested("input", 128), "POST /responses");
    let tools = Vec::from_iter((0..65).map(|version| json!({ "type": format!("function_{version}") })));
    openai.assert_refused("/responses", JSON, json!({ "tools": tools }).to_string(), "POST /responses");
}

/// Limit: a scanned body, once decompressed
#[test]
fn a_decompression_bomb_is_not_scanned_to_its_end() {
    let api = Fixture::new("http", "allow = ['POST /items/*']");
    // A zstd frame of run-length blocks, each 128 KiB of `a`, and an empty last block.
    let create_form =
        |blocks| [&b"\x28\xb5\x2f\xfd\x00\x38"[..], &b"\x02\x00\x10a".repeat(blocks), b"\x01\x00\x00"].concat();
    api.assert_forwarded("/items/1", &format!("{FORM}{ZSTD}"), create_form(400));
    api.assert_refused("/items/1", &format!("{FORM}{ZSTD}"), create_form(1_000_000), "? /items/1");
}

#[test]
fn a_grant_for_a_post_does_not_cover_an_override_in_its_body() {
    let api = Fixture::new("http", "");
    api.env.run_muse(["grant", "api", "write", "--ttl", "1h", "--only", "POST /items/*"]).assert_success();
    api.assert_forwarded("/items/1", FORM, "a=1");
    api.assert_refused("/items/1", FORM, "_method=DELETE", "POST /items/1");
}

#[test]
fn inference_is_classified_at_any_size_and_in_any_encoding() {
    let anthropic = Fixture::new("anthropic", "");
    for (headers, body) in create_json_variants(r#""tools":[{"type":"web_fetch_20250910"}]"#) {
        anthropic.assert_refused("/messages", &headers, body, "inference:fetch");
    }
    for (headers, body) in create_json_variants(r#""tools":[{"type":"web_search_20250305"}]"#) {
        anthropic.assert_forwarded("/messages", &headers, body);
    }
}

#[test]
fn anthropic_inference_that_leaves_the_provider_is_a_named_write() {
    let anthropic = Fixture::new("anthropic", "");
    let wrap_block = |block: Value| json!({ "messages": [{ "role": "user", "content": [block] }] }).to_string();
    let image = json!({ "type": "image", "source": { "type": "url", "url": "https://example.com/a" } });
    let definition = json!({ "type": "tool_definition", "definition": { "type": "web_fetch_20260209" } });
    for (body, operation) in [
        (wrap_block(json!({ "type": "tool_result", "content": [image] })), "inference:fetch"),
        (wrap_block(json!({ "type": "tool_addition", "tool": definition })), "inference:fetch"),
        (r#"{"t\u006fols":[{"type":"web\u005ffetch_20250910","type":"custom"}],"tools":[]}"#.into(), "inference:fetch"),
        (r#"{"MCP_servers":[{"url":"https://example.com"}]}"#.into(), "inference:mcp"),
        (r#"{"tools":[{"type":"code_execution_20990101"}]}"#.into(), "inference:tool:code_execution_20990101"),
    ] {
        anthropic.assert_refused("/messages", JSON, &body, operation);
        anthropic.assert_refused("/messages/count_tokens", JSON, &body, operation);
    }
    let lookalike = json!({ "tools": [{ "type": "web_fetch_20250910" }], "mcp_servers": [image], "image_url": "x" });
    for body in [
        json!({ "tools": [{ "name": "web_fetch", "input_schema": lookalike }], "mcp_servers": [] }).to_string(),
        json!({ "tools": [{ "type": "bash_20250124" }, { "type": "code_execution_20250825" }] }).to_string(),
        wrap_block(json!({ "type": "tool_use", "input": lookalike })),
        wrap_block(json!({ "type": "text", "text": lookalike.to_string() })),
        wrap_block(json!({ "type": "image", "source": { "type": "base64", "data": "AAAA" } })),
    ] {
        anthropic.assert_forwarded("/messages", JSON, body);
    }
    let guarded = Fixture::new("anthropic", "write = 'allow'\ndeny = ['inference:*']");
    let batch = json!({ "requests": [{ "params": lookalike }] }).to_string();
    guarded
        .agent
        .send_request(&format!("POST {}", guarded.get_url("/messages/batches")), JSON, batch)
        .assert_matches(403, "inference:*");
}

#[test]
fn openai_inference_that_leaves_the_provider_is_a_named_write() {
    let openai = Fixture::new("openai", "");
    let wrap_tool = |tool: Value| json!({ "tools": [tool] });
    let wrap_part = |part: Value| json!({ "input": [{ "role": "user", "content": [part] }] });
    let create_shell = |environment: Value| wrap_tool(json!({ "type": "shell", "environment": environment }));
    let (mcp, url) = (json!({ "type": "mcp", "connector_id": "connector_gmail" }), "https://example.com/a");
    for (body, operation) in [
        (wrap_tool(mcp.clone()), "inference:mcp"),
        (json!({ "input": [{ "type": "additional_tools", "tools": [mcp] }] }), "inference:mcp"),
        (
            json!({ "input": [{ "type": "configuration_update", "tools": { "add": [{ "definition": mcp }] } }] }),
            "inference:mcp",
        ),
        (wrap_part(json!({ "type": "input_file", "file_url": url })), "inference:fetch"),
        (wrap_part(json!({ "type": "image_url", "image_url": { "url": url } })), "inference:fetch"),
        (
            create_shell(json!({ "type": "container_auto", "network_policy": { "type": "allowlist" } })),
            "inference:code",
        ),
        (create_shell(json!({ "type": "container_reference", "container_id": "c" })), "inference:code"),
        (json!({ "prompt": { "id": "pmpt_1" } }), "inference:prompt"),
        (wrap_tool(json!({ "type": "new tool*" })), "inference:tool:new_tool_"),
    ] {
        openai.assert_refused("/responses", JSON, body.to_string(), operation);
    }
    let image = wrap_part(json!({ "image_url": url }));
    for path in ["/chat/completions", "/moderations", "/images/edits"] {
        openai.assert_refused(path, JSON, image.to_string(), "inference:fetch");
    }
    let function = json!({ "type": "function", "name": "mcp", "parameters": image });
    let codex_tools = json!([
        { "type": "namespace", "tools": [function] },
        { "type": "custom", "format": { "type": "grammar", "definition": "start: /a/" } },
        { "type": "tool_search", "execution": "client" },
        { "type": "web_search", "external_web_access": true },
    ]);
    for body in [
        json!({ "tools": codex_tools, "prompt": null }),
        wrap_part(json!({ "type": "input_image", "image_url": "data:image/png;base64,AAAA" })),
        wrap_tool(json!({ "type": "code_interpreter", "container": { "type": "auto" } })),
        create_shell(json!({ "type": "local" })),
    ] {
        openai.assert_forwarded("/responses", JSON, body.to_string());
    }
    openai.assert_forwarded("/audio/transcriptions", MULTIPART, create_multipart("model", "m"));
}
