//! Conditions, and spellings of a path, as a real client sends them.

use super::fixture::{Fixture, JSON};

fn json(body: &str) -> String {
    format!("-H '{JSON}' -d '{body}'")
}

/// Requests in which `to` may be `a`, and may be something else.
fn doubtful() -> Vec<(&'static str, String)> {
    vec![
        ("/send?to=a&to=b", "-X POST".into()),
        ("/send?to=b&to=a", "-X POST".into()),
        ("/send?to=a&to=a", "-X POST".into()),
        ("/send", "-d 'to=a&to=b'".into()),
        ("/send?to=a", "-d to=b".into()),
        ("/send?to=b", json(r#"{"to":"a"}"#)),
        ("/send", json(r#"{"to":"a","to":"b"}"#)),
        ("/send", json(r#"{"to":"b","t\u006f":"a"}"#)),
        ("/send", json(r#"{"to":["a","b"]}"#)),
    ]
}

#[test]
fn an_allow_condition_needs_one_sure_value() {
    let fixture = Fixture::new("allow = ['POST /send to=a']");
    let mut session = fixture.start_session();
    let other = [("/send?to=b", "-X POST".into()), ("/send", json(r#"{"inner":{"to":"a"}}"#))];
    for (path, arguments) in doubtful().into_iter().chain(other) {
        assert_eq!(session.request_with_curl(path, &arguments), "403", "{path} {arguments}");
    }
    assert_eq!(fixture.count_requests(), 0);
    let body = json(r#"{"to":"a"}"#);
    for (path, arguments) in [("/send?to=a", "-X POST"), ("/send", "-d to=a"), ("/send", &body), ("/send?to=a", &body)]
    {
        assert_eq!(session.request_with_curl(path, arguments), "200", "{path} {arguments}");
    }
}

#[test]
fn a_deny_condition_meets_every_doubt() {
    let fixture = Fixture::new("write = 'allow'\ndeny = ['POST /send to=a']");
    let mut session = fixture.start_session();
    let sure = [("/send?to=a", "-X POST".into()), ("/send", "-d to=%61".into()), ("/send?to=b", "-d to=c".into())];
    for (path, arguments) in doubtful().into_iter().chain(sure) {
        assert_eq!(session.request_with_curl(path, &arguments), "403", "{path} {arguments}");
    }
    assert_eq!(fixture.count_requests(), 0);
    assert_eq!(session.request_with_curl("/send", "-d to=b"), "200");
}

#[test]
fn no_spelling_of_a_path_gets_past_a_deny() {
    let fixture = Fixture::new("deny = ['GET /admin/keys']");
    let mut session = fixture.start_session();
    for path in [
        "/admin/keys",
        "/ADMIN/Keys",
        "/%61dmin/k%65ys",
        "/admin%2Fkeys",
        "/admin%2fkeys",
        "/admin%252Fkeys",
        "//admin///keys",
        "/admin/keys/",
        "/./admin/./keys",
        "/public/../admin/keys",
        "/public/%2e%2E/admin/keys",
        "/public/..%2Fadmin/keys",
        "/../v1/admin/keys",
        "/admin\\keys",
        "/admin;x=1/keys",
        "/admin/keys?x=1",
    ] {
        assert!(["400", "403"].contains(&session.request_with_curl(path, "").as_str()), "{path}");
    }
    assert_eq!(fixture.count_requests(), 0);
    assert_eq!(
        [session.request_with_curl("/admin/key", ""), session.request_with_curl("/refs/a%2Fb", "")],
        ["200", "200"]
    );
}
