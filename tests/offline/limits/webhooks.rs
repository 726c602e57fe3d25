//! Senders that send too much.

use rustix::process::Signal;

use super::*;
use crate::support::fixtures::agent::serving::{
    KEY, ServeProcess, UNLIMITED, build_delivery, build_post_request, build_signature_headers, build_webhook_table,
    create_environment, get_unix_time, list_observations,
};

/// Limit: a body
/// Limit: a request's head
#[test]
fn an_endless_head_or_body_is_refused() {
    let env = create_environment(&(build_webhook_table("own", "") + &build_webhook_table("gh", "scheme = 'github'")));
    let serving = ServeProcess::start(&env);
    let signatures = format!(
        "{}X-Hub-Signature-256: sha256={}\r\n",
        build_signature_headers(KEY, get_unix_time(), b""),
        "0".repeat(64)
    );
    for name in ["own", "gh"] {
        let head = format!("POST /hooks/{name} HTTP/1.1\r\n{signatures}");
        serving
            .connect()
            .send_unbounded_request(&format!("{head}{CHUNKED}\r\n"), &encode_chunk(&"a".repeat(4096)))
            .assert_matches(413, "");
        serving.connect().send_unbounded_request(&format!("{head}X-Long: "), "a").assert_matches(431, "");
        serving.connect().send_unbounded_request(&head, "X-Many: a\r\n").assert_matches(431, "");
    }
    serving.deliver_webhook("own", "still served");
}

/// Limit: open connections of senders
#[test]
fn every_connection_can_hold_the_most_that_is_kept_of_a_body() {
    let env = create_environment(&build_webhook_table("own", UNLIMITED));
    let serving = ServeProcess::start(&env);
    let request = build_post_request("own", &build_signature_headers(KEY, get_unix_time(), b""), &[b'a'; 256 << 10]);
    let mut crowd = std::collections::VecDeque::new();
    for _ in 0..1500 {
        crowd.push_back(serving.connect());
        crowd.back_mut().unwrap().send_bytes(&request[..request.len() - 1]).unwrap();
        if crowd.len() > 520 {
            assert!(crowd.pop_front().unwrap().is_closed());
        }
    }
    serving.deliver_webhook("own", "still served");
}

/// Limit: addresses that the limiter remembers
#[test]
fn the_limiter_forgets_only_a_sender_that_has_been_silent() {
    let env = create_environment(&build_webhook_table("own", "rate_limit = '1/d'\ntrusted_proxies = ['127.0.0.1']"));
    let serving = ServeProcess::start(&env);
    let mut proxy = serving.connect();
    let mut status = |sender: u32| {
        let forwarded = format!("X-Forwarded-For: 2001:db8:0:{sender:x}::1\r\n");
        proxy.send_request(&build_post_request("own", &forwarded, b"")).unwrap().status
    };
    for sender in 0..33_000 {
        assert!(status(sender) == 401 && (sender % 1000 != 1 || status(1) == 429));
    }
    assert_eq!([status(0), status(1)], [401, 429]);
}

/// Limit: a member of `data` in a list
/// Limit: a delivery's id and event
#[test]
fn fields_that_are_too_large_or_too_deep_are_left_out_of_lists() {
    let env = create_environment(&build_webhook_table("gh", "scheme = 'github'"));
    let serving = ServeProcess::start(&env);
    let long = |bytes: usize| format!(r#"{{"a":"{}"}}"#, "a".repeat(bytes - 8));
    let deep = |levels: usize| format!(r#"{{"a":{}{}}}"#, "[".repeat(levels - 1), "]".repeat(levels - 1));
    let bodies = [long(16 << 10), deep(32), long((16 << 10) + 1), deep(33), deep(130_000)];
    for (body, label) in bodies.iter().zip([128, 128, 129, 129, 10_000]) {
        let (signature, label) =
            (crate::support::fixtures::agent::serving::compute_hmac_hex(KEY, &[body.as_bytes()]), "a".repeat(label));
        let headers = format!(
            "X-Hub-Signature-256: sha256={signature}\r\nX-GitHub-Event: {label}\r\nX-GitHub-Delivery: {label}\r\n"
        );
        assert_eq!(serving.request_status(&build_post_request("gh", &headers, body.as_bytes())), 202);
    }
    let kept =
        |found: &Value| ["fields", "event", "delivery"].iter().filter(|key| found["data"].get(key).is_some()).count();
    assert_eq!(list_observations(&env).iter().map(kept).collect::<Vec<_>>(), [3, 3, 0, 0, 0]);
}

/// Limit: stopping on TERM
#[test]
fn a_sender_that_stalls_is_cut_off_on_term() {
    let env = create_environment(&build_webhook_table("own", ""));
    let mut serving = ServeProcess::start(&env);
    let (mut stalled, request) = (serving.connect(), build_delivery("own", "never"));
    let head = String::from_utf8_lossy(&request).replace("\r\n\r\nnever", "\r\nExpect: 100-continue\r\n\r\n");
    stalled.send_request(head.as_bytes()).unwrap().assert_matches(100, "");
    serving.send_signal(Signal::TERM);
    assert!(stalled.read_response().is_err(), "it was waited for until its own timeout");
    assert_eq!(serving.child.wait().unwrap().code(), Some(0));
}

/// Limit: deliveries from one address (an IPv6 /64)
#[test]
fn a_flood_gets_its_burst_and_little_more() {
    let env = create_environment(&build_webhook_table("own", ""));
    let serving = ServeProcess::start(&env);
    let (mut flooder, start) = (serving.connect(), std::time::Instant::now());
    let heard = (0..5000)
        .filter(|_| flooder.send_request(&build_post_request("own", "", b"")).unwrap().status != 429)
        .count() as u64;
    assert!((60..=62 + 2 * start.elapsed().as_secs()).contains(&heard), "{heard}");
}
