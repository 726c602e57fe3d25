use serde_json::{Value, json};

use super::serving::*;
use crate::support::compute_sha256_hex;
use crate::support::{TOKEN, TestEnvironment};

#[test]
fn a_signed_delivery_becomes_an_observation() {
    let env = create_environment(&build_webhook_table("deploys", ""));
    let serving = ServeProcess::start(&env);
    let body = r#"{"title":"Deployed","text":"v2 is live","reference":"https://example.org/2","salience":0.9,"v":2}"#;
    let answer = serving.connect().send_request(&build_delivery("deploys", body)).unwrap();
    assert_eq!((answer.status, answer.body.as_str()), (202, "{\"id\":1}\n"));
    let mut shown = env.run_muse(["observations", "show", "1", "--json"]).assert_success().parse_json();
    shown["time"].take();
    let expected = json!({
        "id": 1, "time": null, "integration": { "id": 1, "name": "deploys", "kind": "webhook" }, "trust": "source",
        "title": "Deployed", "text": "v2 is live", "reference": "https://example.org/2", "salience": 0.9,
        "fingerprint": compute_sha256_hex(body.as_bytes()), "data": { "bytes": body.len(), "fields": { "v": 2 } },
        "truncated": false,
    });
    assert_eq!(shown, expected);
}

/// Limit: a timestamp
#[test]
fn each_refusal_has_its_status_and_stores_nothing() {
    let keyless =
        "[integrations.keyless]\nkind = \"webhook\"\n[integrations.papers]\nkind = \"folder\"\npath = \"in\"\n";
    let env = create_environment(
        &(build_webhook_table("deploys", "") + &build_webhook_table("paused", "enabled = false") + keyless),
    );
    let serving = ServeProcess::start(&env);
    let (body, time) = (b"{}".as_slice(), get_unix_time());
    let good = build_signature_headers(KEY, time, body);
    let cases = [
        ("unsigned", build_post_request("deploys", "", body), 401),
        ("another key", build_post_request("deploys", &build_signature_headers("another", time, body), body), 401),
        ("another body", build_post_request("deploys", &good, b"[]"), 401),
        (
            "another time",
            build_post_request("deploys", &good.replace(&time.to_string(), &(time + 1).to_string()), body),
            401,
        ),
        ("half a signature", build_post_request("deploys", &format!("{}\r\n", &good[..good.len() - 34]), body), 401),
        ("an empty signature", build_post_request("deploys", &format!("{}\r\n", &good[..good.len() - 66]), body), 401),
        ("old", build_post_request("deploys", &build_signature_headers(KEY, time - 302, body), body), 401),
        ("early", build_post_request("deploys", &build_signature_headers(KEY, time + 420, body), body), 401),
        ("the end of time", build_post_request("deploys", &build_signature_headers(KEY, i64::MAX, body), body), 401),
        ("no key", build_post_request("keyless", &build_signature_headers("", time, body), body), 403),
        ("no key, unsigned", build_post_request("keyless", "", body), 403),
        ("unknown", build_post_request("other", &good, body), 404),
        ("disabled", build_post_request("paused", &good, body), 404),
        ("no webhook", build_post_request("papers", &good, body), 404),
        ("a GET", b"GET /hooks/deploys HTTP/1.1\r\nHost: muse\r\n\r\n".to_vec(), 405),
    ];
    for (what, request, status) in cases {
        assert_eq!(serving.request_status(&request), status, "{what}");
    }
    assert_eq!(list_observations(&env), [] as [Value; 0]);
    assert_eq!(serving.request_status(&build_post_request("deploys", &good, body)), 202);
    assert!(serving.read_log().contains("/hooks/keyless (refuses everything"));
}

#[test]
fn a_replay_is_refused_in_any_spelling_and_after_a_restart() {
    let env = create_environment(&build_webhook_table("deploys", ""));
    let (body, time) = (b"once".as_slice(), get_unix_time());
    let headers = build_signature_headers(KEY, time, body);
    let signature = compute_hmac_hex(KEY, &[format!("{time}.once").as_bytes()]);
    let respelt =
        [headers.clone(), headers.replace(&signature, &signature.to_uppercase()), headers.replace(": ", ":\t ")];
    let serving = ServeProcess::start(&env);
    let racing = std::thread::scope(|scope| {
        [(); 8]
            .map(|()| scope.spawn(|| serving.request_status(&build_post_request("deploys", &headers, body))))
            .map(|t| t.join().unwrap())
    });
    assert_eq!(racing.iter().filter(|status| **status == 202).count(), 1, "{racing:?}");
    drop(serving);
    let serving = ServeProcess::start(&env);
    for headers in &respelt {
        assert_eq!(serving.request_status(&build_post_request("deploys", headers, body)), 409, "{headers}");
    }
    assert_eq!(serving.request_status(&build_post_request("%64eploys/", &headers, body)), 409);
    assert_eq!(
        serving.request_status(&build_post_request("deploys", &build_signature_headers(KEY, time + 1, body), body)),
        202
    );
    assert_eq!(list_observations(&env).len(), 2);
}

/// Limit: a body
#[test]
fn a_large_body_is_refused_before_it_has_arrived() {
    let env = create_environment(&build_webhook_table("deploys", ""));
    let serving = ServeProcess::start(&env);
    serving.deliver_webhook("deploys", vec![b'a'; 256 * 1024]);
    assert_eq!(serving.request_status(&build_delivery("deploys", vec![b'a'; 256 * 1024 + 1])), 413);
    assert_eq!(serving.request_status(&build_delivery("deploys", vec![b'a'; 6 << 20])), 413);
    let head =
        format!("POST /hooks/deploys HTTP/1.1\r\nHost: muse\r\n{}", build_signature_headers(KEY, get_unix_time(), b""));
    assert_eq!(serving.request_status(format!("{head}Content-Length: 9000000000\r\n\r\n").as_bytes()), 413);
    let unfinished = format!("1000\r\n{}\r\n", "a".repeat(4096)).repeat(65);
    assert_eq!(serving.request_status(format!("{head}Transfer-Encoding: chunked\r\n\r\n{unfinished}").as_bytes()), 413);
    assert_eq!(serving.request_status(format!("{head}Padding: {}\r\n\r\n", "a".repeat(100_000)).as_bytes()), 431);
    let kept = list_observations(&env);
    assert_eq!((kept.len(), kept[0]["text"].as_str().unwrap().chars().count()), (1, 8000));
}

/// Limit: deliveries from one address (an IPv6 /64)
#[test]
fn one_flood_locks_out_no_other_address() {
    let env = create_environment(&build_webhook_table("deploys", "rate_limit = \"6/d\""));
    let serving = ServeProcess::start(&env);
    let forged = |n| build_post_request("deploys", &format!("X-Forwarded-For: 192.0.2.{n}\r\n"), b"");
    assert_eq!([1, 2, 3, 4].map(|n| serving.request_status(&forged(n))), [401, 401, 401, 429]);
    let refused = serving.connect().send_request(&build_delivery("deploys", "mine")).unwrap();
    assert!(refused.status == 429 && refused.head.contains("retry-after: "), "{refused:?}");
    assert_eq!(
        serving.connect_from([127, 0, 0, 2]).send_request(&build_delivery("deploys", "theirs")).unwrap().status,
        202
    );
}

#[test]
fn a_trusted_proxy_names_the_sender() {
    let env = create_environment(&build_webhook_table(
        "deploys",
        "rate_limit = \"2/d\"\ntrusted_proxies = [\"127.0.0.1\", \"10.0.0.0/8\"]",
    ));
    let serving = ServeProcess::start(&env);
    let from = |hops: &str| {
        serving.request_status(&build_post_request("deploys", &format!("X-Forwarded-For: {hops}\r\n"), b""))
    };
    assert_eq!([from("192.0.2.1"), from("192.0.2.2"), from("192.0.2.1")], [401, 401, 429]);
    for same in ["198.51.100.9, 192.0.2.1", "192.0.2.1, 10.1.2.3", "192.0.2.1:4711", "é\r\nX-Forwarded-For: 192.0.2.1"]
    {
        assert_eq!(from(same), 429, "{same}");
    }
    env.write_file("muse.toml", build_webhook_table("deploys", "trusted_proxies = [\"nginx\"]"));
    env.run_muse(["apply", "--yes"]).assert_exit_code(2).assert_stderr_contains("10.0.0.0/8");
}

#[test]
fn any_body_becomes_bounded_text() {
    let env =
        create_environment(&(build_webhook_table("any", "") + "[connectors.github]\ncredential = \"env:API_TOKEN\"\n"));
    let serving = ServeProcess::start(&env);
    let utf16: Vec<u8> = "\u{feff}{\"title\":\"Déjà\"}\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let nested = format!("{{\"title\":\"deep\",\"text\":\"\",\"a\":{}{}}}", "[".repeat(125), "]".repeat(125));
    let leak = json!({ "title": TOKEN, "text": KEY, "other": { TOKEN: [TOKEN] } }).to_string();
    let cases: [(&[u8], &str, &str, f64); 11] = [
        (b"plain words", "Delivery to any", "plain words", 0.5),
        (b"", "Delivery to any", "", 0.5),
        (b"\xff\x00\xfe", "Delivery to any", "\u{fffd}\0\u{fffd}", 0.5),
        (br#"{"title":"","text":"quoted","salience":"0.75"}"#, "quoted", "quoted", 0.75),
        (b"[1,2]", "Delivery to any", "[1,2]", 0.5),
        (br#"{"title":7,"salience":"high"}"#, "Delivery to any", r#"{"title":7,"salience":"high"}"#, 0.5),
        (br#"{"text":"first\nsecond","salience":7}"#, "first", "first\nsecond", 1.0),
        (br#"{"title":"calm","salience":-1e300}"#, "calm", "", 0.0),
        ("\u{feff}{\"title\":\"Déjà\"}".as_bytes(), "Déjà", "", 0.5),
        (&utf16, "Déjà", "", 0.5),
        (nested.as_bytes(), "deep", "", 0.5),
    ];
    cases.iter().for_each(|(body, ..)| serving.deliver_webhook("any", body));
    serving.deliver_webhook("any", leak);
    let stored = env
        .run_muse(["observations", "--json"])
        .assert_success()
        .assert_output_excludes(TOKEN)
        .assert_output_excludes(KEY)
        .parse_json_lines();
    assert_eq!(stored.len(), cases.len() + 1);
    for ((_, title, text, salience), stored) in cases.iter().zip(&stored) {
        assert_eq!(json!([stored["title"], stored["text"], stored["salience"]]), json!([title, text, salience]));
        assert!(stored["data"]["bytes"].is_number());
    }
}

#[test]
fn github_s_published_vector_is_accepted_once() {
    let mut env = TestEnvironment::new();
    let key = "It's a Secret to Everybody";
    env.set_env("HOOK_KEY", key).apply_config(&build_webhook_table("gh", "scheme = \"github\""));
    let serving = ServeProcess::start(&env);
    let header = "X-Hub-Signature-256: sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17\r\n";
    assert_eq!(serving.request_status(&build_post_request("gh", header, b"Hello, World?")), 401);
    assert_eq!(
        serving.request_status(&build_post_request("gh", &build_signature_headers(key, get_unix_time(), b"x"), b"x")),
        401
    );
    assert_eq!(serving.request_status(&build_post_request("gh", header, b"Hello, World!")), 202);
    assert_eq!(
        serving.request_status(&build_post_request(
            "gh",
            &format!("{header}X-GitHub-Delivery: new\r\n"),
            b"Hello, World!"
        )),
        409
    );

    let link = "https://github.com/acme/app/issues/1";
    let event = json!({ "action": "opened", "issue": { "html_url": link }, "repository": { "full_name": "acme/app" } });
    let form = form_urlencoded::Serializer::new(String::new()).append_pair("payload", &event.to_string()).finish();
    for body in [event.to_string(), form] {
        let signature = compute_hmac_hex(key, &[body.as_bytes()]);
        let headers = format!("X-Hub-Signature-256: sha256={signature}\r\nX-GitHub-Event: issues\r\n");
        assert_eq!(serving.request_status(&build_post_request("gh", &headers, body.as_bytes())), 202);
        let last = list_observations(&env).pop().unwrap();
        let expected = json!(["issues opened acme/app", link, event.to_string()]);
        assert_eq!(json!([last["title"], last["reference"], last["text"]]), expected);
    }
}

/// Limit: a body
#[test]
fn github_s_largest_delivery_is_verified_and_kept_whole() {
    let env = create_environment(&build_webhook_table("gh", "scheme = \"github\""));
    let serving = ServeProcess::start(&env);
    let link = "https://github.com/acme/app/compare/a...b";
    let push = |bytes: usize| json!({ "repository": { "full_name": "acme/app" }, "compare": link, "commits": ["é".repeat(bytes / 2)] });
    let send = |signed: &str, body: &str| {
        let signature = compute_hmac_hex(KEY, &[signed.as_bytes()]);
        let headers = format!("X-Hub-Signature-256: sha256={signature}\r\nX-GitHub-Event: push\r\n");
        serving.request_status(&build_post_request("gh", &headers, body.as_bytes()))
    };
    let form =
        form_urlencoded::Serializer::new(String::new()).append_pair("payload", &push(1 << 20).to_string()).finish();
    for body in [push(25_000_000).to_string(), form] {
        assert_eq!([send(&body, &format!("{body} ")), send(&body, &body), send(&body, &body)], [401, 202, 409]);
        let last = list_observations(&env).pop().unwrap();
        assert_eq!(
            json!([last["title"], last["reference"], last["fingerprint"], last["data"]]),
            json!(["push acme/app", link, compute_sha256_hex(body.as_bytes()), { "bytes": body.len(), "event": "push" }])
        );
        let whole =
            env.run_muse(["observations", "show", &last["id"].to_string(), "--json"]).assert_success().parse_json();
        assert!(whole["data"]["fields"] == push(if body.starts_with('{') { 25_000_000 } else { 1 << 20 }));
    }
    let head = "POST /hooks/gh HTTP/1.1\r\nHost: muse\r\nContent-Length: 26214401\r\n\r\n";
    assert_eq!(serving.request_status(head.as_bytes()), 413);
}
