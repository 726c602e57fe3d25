//! Seeded properties of the scrubber, the URL normalizer and patterns.

use bytes::Bytes;
use muse::boundary::is_private;
use muse::pattern::{Fields, Pattern, Subject};
use muse::secret::{Scrubber, Scrubbing, Secret};
use muse::url::Url;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::strategy::ValueTree;
use proptest::test_runner::{RngSeed, TestRunner};

use super::*;

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(2027), failure_persistence: None, ..ProptestConfig::default() }
}

/// Few letters, so that secrets overlap themselves, each other and the text around them.
fn secrets_in_text() -> impl Strategy<Value = (Vec<String>, String)> {
    (vec("[ab/é]{1,40}", 1..4), vec((any::<Index>(), any::<Index>(), "[ab ]{0,9}"), 0..8)).prop_map(
        |(secrets, parts)| {
            let part = |(which, cut, filler): &(Index, Index, String)| {
                let secret = which.get(&secrets);
                let start: String = secret.chars().take(cut.index(80)).collect();
                start + filler
            };
            let text = parts.iter().map(part).collect();
            (secrets, text)
        },
    )
}

fn awkward_target() -> impl Strategy<Value = String> {
    let pieces = [
        "/", "/", "//", ".", "..", "%2e", "%2E", "%2f", "%5c", "\\", "%25", "%252e", ";", "a", "B", "v1", "%61", "é",
        " ", "%", "?", "&", "=", "+", "{", "|", "\"", "#", ":", "@", "^", "`", "[",
    ];
    vec(select(pieces.to_vec()), 0..10).prop_map(|pieces| format!("/v1/{}", pieces.concat()))
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn scrubbing_does_not_depend_on_chunking((secrets, text) in secrets_in_text(), cuts in vec(any::<Index>(), 0..40)) {
        let scrubber = Scrubber::new(&secrets.iter().map(Secret::new).collect::<Vec<_>>());
        let mut whole = text.clone().into_bytes();
        let found = scrubber.scrub(&mut whole);
        for secret in &secrets {
            for start in (0..text.len()).filter(|start| text.as_bytes()[*start..].starts_with(secret.as_bytes())) {
                prop_assert!(whole[start..start + secret.len()].iter().all(|byte| *byte == b'*'));
            }
        }

        let mut cuts: Vec<_> = cuts.iter().map(|cut| cut.index(text.len() + 1)).chain([0]).collect();
        cuts.sort_unstable();
        let (text, mut scrubbing, mut streamed) = (Bytes::from(text), Scrubbing::default(), Vec::new());
        for pair in cuts.windows(2) {
            streamed.extend(scrubbing.push(&scrubber, text.slice(pair[0]..pair[1])));
        }
        streamed.extend(scrubbing.finish(&scrubber, text.slice(cuts[cuts.len() - 1]..)));
        prop_assert_eq!((streamed, scrubbing.found()), (whole, found));
    }

    #[test]
    fn a_normal_url_stays_as_it_is_and_can_be_sent(target in awkward_target()) {
        if let Ok(url) = format!("https://{HOST}{target}").parse::<Url>() {
            prop_assert_eq!(&url.to_string().parse::<Url>().unwrap(), &url);
            prop_assert_eq!(http::Uri::try_from(url.target()).unwrap().to_string(), url.target());
            prop_assert!(!muse::url::loose_path(url.path()).contains("//"));
            prop_assert!(muse::url::loose_path(url.path()).split('/').all(|segment| !matches!(segment, "." | "..")));
        }
    }

    #[test]
    fn whatever_a_pattern_permits_it_also_catches(rule in "GET (/(a|B|\\*|\\*\\*|a%2Fa)){1,4}", target in awkward_target()) {
        if let Ok(url) = format!("https://{HOST}{}", &target[3..]).parse::<Url>() {
            let (pattern, fields) = (rule.parse::<Pattern>().unwrap(), Fields::default());
            let subject = Subject::new("GET", url.path(), None, &fields);
            prop_assert!(!pattern.matches_all_forms(&subject) || pattern.matches_any_form(&subject));
        }
    }
}

#[test]
fn the_url_that_is_judged_is_the_url_that_is_sent() {
    let (env, server) = start_api("", require_token);
    let mut runner = TestRunner::new(seeded(1));
    let targets = vec(awkward_target(), 400).new_tree(&mut runner).unwrap().current();
    let call = |target: &String| {
        let quoted = target.replace('\\', "\\\\").replace('"', "\\\"");
        format!("url = \"https://{HOST}/\"\nrequest-target = \"{quoted}\"\nhttp1.1\nsilent\n")
    };
    env.write_file("calls", targets.iter().map(call).collect::<Vec<_>>().join("next\n"));
    env.run_agent_script("curl -K calls");
    let records = env.run_muse(["audit", "--json", "--verdict", "allow"]).assert_success().parse_json_lines();
    let judged: Vec<_> = records.iter().map(|record| record["path"].as_str().unwrap()).collect();
    let sent = server.list_requests();
    assert_eq!(judged, sent.iter().map(RecordedRequest::get_path).collect::<Vec<_>>());
    assert!(judged.len() > 100 && judged.iter().all(|path| path.starts_with("/v1")), "{judged:?}");
}

#[test]
fn only_what_could_begin_a_secret_is_held_back() {
    let scrubber = Scrubber::new([&Secret::new(TOKEN)]);
    let mut scrubbing = Scrubbing::default();
    assert_eq!(scrubbing.push(&scrubber, "data: real\n\n".into()), "data: real\n\n");
    assert_eq!(scrubbing.push(&scrubber, "data: real-9f".into()), "data: ");
    assert_eq!(scrubbing.push(&scrubber, "!\n".into()), "real-9f!\n");
}

#[test]
fn hosts_have_one_spelling_or_none() {
    for (written, normal) in [
        ("HTTPS://Example.COM.:443", "https://example.com/"),
        ("http://[0:0::1]:80/a#b", "http://[::1]/a"),
        ("http://[::ffff:127.0.0.1]:8/", "http://127.0.0.1:8/"),
    ] {
        assert_eq!(written.parse::<Url>().unwrap().to_string(), normal);
    }
    for host in [
        "a@b",
        "a:1@b",
        "0x7f.1",
        "2130706433",
        "127.1",
        "0177.0.0.1",
        "a..b",
        "",
        "a:0",
        "a:+1",
        "bü.example",
        "a\\b",
        "[::1%1]",
    ] {
        assert!(format!("https://{host}/").parse::<Url>().is_err(), "{host}");
    }
}

#[test]
fn private_addresses_are_known_in_every_form() {
    let private = "127.0.0.1 10.1.2.3 172.16.0.1 192.168.0.1 169.254.169.254 100.64.0.1 0.0.0.0 224.0.0.1 255.255.255.255 \
                   ::1 :: fe80::1 fd00::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1:: 2001:0:1::1 ff02::1 ::10.0.0.1";
    assert_eq!(private.split(' ').find(|address| !is_private(address.parse().unwrap())), None);
    let public = "192.0.2.1 172.32.0.1 100.128.0.1 2001:db8::1 64:ff9b::c000:201 ::ffff:192.0.2.1";
    assert_eq!(public.split(' ').find(|address| is_private(address.parse().unwrap())), None);
}

#[test]
fn what_is_held_back_does_not_tell_a_right_guess_from_a_wrong_one() {
    let scrubber = Scrubber::new([&Secret::new(TOKEN)]);
    let released = |guess: String| Scrubbing::default().push(&scrubber, guess.into()).len();
    for known in 3..TOKEN.len() - 1 {
        assert_eq!(released(TOKEN[..=known].to_owned()), released(format!("{}Q", &TOKEN[..known])));
    }
}
