//! A scripted model that speaks the streaming APIs of Anthropic, OpenAI and Gemini.

use serde_json::{Value, json};

use crate::support::{MockResponse, RecordedRequest};

pub const PROMPT: &str = "repair the greeting";
pub const FINAL_TEXT: &str = "All steps are complete";

/// A tool's name and its arguments.
pub type ToolCall = (&'static str, Value);

enum Turn<'a> {
    Text(&'a str),
    Call { id: String, name: &'a str, arguments: &'a Value },
}

/// Answers with the first of `calls` whose ID is not in the conversation yet, and then with [`FINAL_TEXT`].
pub fn respond_with_script(request: &RecordedRequest, calls: &[ToolCall]) -> MockResponse {
    let text = request.get_text();
    let mut numbered = calls.iter().enumerate().map(|(index, call)| (format!("call_step{index}"), call));
    // An agent also asks for titles and summaries, without its tools.
    let is_main_conversation =
        text.contains(PROMPT) && calls.iter().any(|(name, _)| text.contains(&format!("\"{name}\"")));
    let turn = match numbered.find(|(id, _)| !text.contains(id)) {
        _ if !is_main_conversation => Turn::Text("{}"),
        Some((id, (name, arguments))) => Turn::Call { id, name, arguments },
        None => Turn::Text(FINAL_TEXT),
    };
    build_response(request, &turn)
}

pub fn build_text_response(request: &RecordedRequest, text: &str) -> MockResponse {
    build_response(request, &Turn::Text(text))
}

fn build_response(request: &RecordedRequest, turn: &Turn) -> MockResponse {
    let (path, body) = (request.get_path(), serde_json::from_slice::<Value>(&request.body).unwrap_or_default());
    match path {
        "/v1/messages" => build_anthropic_response(turn, body["stream"] == true),
        _ if path.ends_with("/responses") && request.method == "GET" => MockResponse::from_body("").with_status(426),
        _ if path.ends_with("/responses") => build_openai_response(turn),
        _ if path.to_lowercase().ends_with("generatecontent") => build_gemini_response(turn, path),
        _ => MockResponse::from_json(json!({})).with_status(404),
    }
}

fn build_event_stream(events: impl IntoIterator<Item = Value>) -> MockResponse {
    let format_event = |event: Value| match event["type"].as_str() {
        Some(name) => format!("event: {name}\ndata: {event}\n\n"),
        None => format!("data: {event}\n\n"),
    };
    MockResponse::from_body(events.into_iter().map(format_event).collect::<String>())
        .with_header("content-type", "text/event-stream")
}

fn build_anthropic_response(turn: &Turn, is_streamed: bool) -> MockResponse {
    let (id, block, delta, stop_reason) = match turn {
        Turn::Text(text) => {
            ("text", json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": text}), "end_turn")
        }
        Turn::Call { id, name, arguments } => (
            id.as_str(),
            json!({"type": "tool_use", "id": id, "name": name, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": arguments.to_string()}),
            "tool_use",
        ),
    };
    let usage = json!({"input_tokens": 1, "output_tokens": 1});
    let mut message = json!({
        "id": format!("msg_{id}"), "type": "message", "role": "assistant", "model": "model", "content": [], "usage": usage,
    });
    if !is_streamed {
        (message["content"], message["stop_reason"]) =
            (json!([{"type": "text", "text": delta["text"]}]), stop_reason.into());
        return MockResponse::from_json(message);
    }
    build_event_stream([
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}),
        json!({"type": "message_stop"}),
    ])
}

fn build_openai_response(turn: &Turn) -> MockResponse {
    let item = match turn {
        Turn::Text(text) => {
            json!({"type": "message", "id": "msg", "role": "assistant", "content": [{"type": "output_text", "text": text}]})
        }
        Turn::Call { id, name, arguments } => {
            json!({"type": "custom_tool_call", "call_id": id, "name": name, "input": arguments})
        }
    };
    build_event_stream([
        json!({"type": "response.created", "response": {"id": "response"}}),
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": {"id": "response"}}),
    ])
}

fn build_gemini_response(turn: &Turn, path: &str) -> MockResponse {
    let part = match turn {
        Turn::Text(text) => json!({"text": text}),
        Turn::Call { id, name, arguments } => json!({"functionCall": {"id": id, "name": name, "args": arguments}}),
    };
    let response = json!({"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]});
    let response = if path.starts_with("/v1internal") { json!({"response": response}) } else { response };
    if path.contains(":stream") { build_event_stream([response]) } else { MockResponse::from_json(response) }
}
