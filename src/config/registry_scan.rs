//! Extracts hosts from the URLs in JSON, TOML, YAML, INI or XML text.

use std::collections::BTreeSet;
use std::net::IpAddr;

use crate::url::{Authority, Host};

/// Blocks that can come between a Maven repository's opening tag and its `url`.
const NESTED_SECTIONS: [&str; 2] = ["releases", "snapshots"];

/// The hosts of the URLs whose `section.key` ends in one of `keys`.
pub fn scan_hosts(text: &str, keys: &[&str]) -> BTreeSet<String> {
    let (mut hosts, mut section, mut key) = (BTreeSet::new(), String::new(), String::new());
    for line in text.split("<!--").enumerate().flat_map(|(index, part)| strip_xml_comment(index, part).lines()) {
        let line = strip_line_comment(line.trim());
        let opened_section = find_section(line).filter(|name| !NESTED_SECTIONS.contains(name));
        section = opened_section.map_or(section, str::to_lowercase);
        let mut rest = line;
        loop {
            let url = split_url(rest);
            // A URL without a key of its own continues a list.
            key = find_last_word(url.map_or(rest, |(before, ..)| before)).map_or(key, str::to_lowercase);
            let Some((before, url, after)) = url else { break };
            let path = format!("{section}.{key}").replace('_', "-");
            // git needs more than a read rule, and Cargo's `registry+` URL is an identifier that it doesn't fetch.
            let is_download = !before.ends_with("git+") && !before.ends_with("registry+");
            if is_download && keys.iter().any(|suffix| path.ends_with(suffix)) {
                hosts.extend(parse_authority(url));
            }
            rest = after;
        }
    }
    hosts
}

/// Every `part` but the first starts inside a comment.
fn strip_xml_comment(index: usize, part: &str) -> &str {
    if index == 0 { part } else { part.split_once("-->").map_or("", |(_, rest)| rest) }
}

fn strip_line_comment(line: &str) -> &str {
    let is_comment = line.starts_with(['#', ';']) || line.starts_with("//");
    if is_comment {
        ""
    } else {
        [" #", " // "].iter().fold(line, |line, start| line.split(start).next().unwrap_or(line))
    }
}

/// The name in `[name]`, `<name>`, `"name": {` or `name {`.
fn find_section(line: &str) -> Option<&str> {
    let is_tag = line.starts_with('<') && !line.contains('/');
    let is_heading = line.starts_with('[') && line.ends_with(']');
    let start = if is_tag || is_heading { line } else { line.split_once('{')?.0 };
    find_last_word(start).filter(|_| !start.contains("://"))
}

fn find_last_word(text: &str) -> Option<&str> {
    // A scheme prefix such as `sparse+` is part of the URL.
    let text = text.strip_suffix('+').map_or(text, |text| text.trim_end_matches(char::is_alphabetic));
    let mut words = text.rsplit(|c: char| !c.is_alphanumeric() && !"-_".contains(c));
    words.find(|word| word.contains(char::is_alphabetic))
}

/// The text before the first HTTP URL, the URL without its scheme, and the text after it.
fn split_url(text: &str) -> Option<(&str, &str, &str)> {
    // A Java properties file escapes the colon.
    let strip_scheme = |index: usize| {
        let rest = text[index + "http".len()..].trim_start_matches('s').trim_start_matches('\\');
        Some((&text[..index], rest.strip_prefix("://")?))
    };
    let (before, rest) = text.match_indices("http").find_map(|(index, _)| strip_scheme(index))?;
    let end = rest.find(|c: char| c.is_whitespace() || "\"'<".contains(c)).unwrap_or(rest.len());
    // `GOPROXY` is a list.
    let end = [",http", "|http", ",direct", "|direct", ",off"]
        .iter()
        .filter_map(|it| rest[..end].find(it))
        .min()
        .unwrap_or(end);
    Some((before, &rest[..end], &rest[end..]))
}

fn parse_authority(url: &str) -> Option<String> {
    let (start, path) = url.split_at(url.find(['/', '?', '#']).unwrap_or(url.len()));
    // With an unescaped `/` in its password, a URL seems to start with the host `user:password`.
    if start.contains(':') && !start.contains('@') && path.replace("/@", "").contains('@') {
        return None;
    }
    let Authority { host, port } = start.rsplit('@').next()?.parse().ok()?;
    let is_plausible = match &host {
        Host::Name(name) => name.contains('.') || port.is_some() || !path.contains('@'),
        Host::Address(IpAddr::V4(address)) => !address.is_link_local(),
        Host::Address(IpAddr::V6(_)) => true,
    };
    is_plausible.then(|| Authority { host, port: port.filter(|port| !matches!(port, 443 | 80)) }.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_host_and_port_of_a_url_are_kept() {
        for (url, expected) in [
            ("https://user:p@ss,word@A.test:8443/token/?key=1", Some("a.test:8443")),
            ("https://${USER}:${TOKEN}@a.test:443/simple", Some("a.test")),
            ("https://a.test:8443/@scope/name/-/name.tgz", Some("a.test:8443")),
            ("https://first.last:1234/5@a.test/", None),
            ("https://token/rest@a.test/", None),
            ("https://${HOST}/simple", None),
            ("git+https://a.test/app.git", None),
        ] {
            assert_eq!(scan_hosts(url, &[""]).first().map(String::as_str), expected, "{url}");
        }
    }

    #[test]
    fn a_url_counts_only_under_a_listed_key() {
        for text in [
            r#"{"a":{"resolved":"https://a.test/a.tgz","funding":{"url":"https://no.test"}}}"#,
            "; registry=https://no.test\r\n@acme:registry = https://a.test/ # https://no.test\r\nproxy=http://no.test",
            "[global]\nextra_index_url =\n    https://a.test/simple\n",
            "[project.urls]\nurl = 'https://no.test'\n[[tool.uv.index]]\nname = 'a'\nurl = 'https://a.test'",
            "[source.mirror]\nregistry = \"sparse+https://a.test/index/\"",
            "<url>https://no.test</url>\n<repository>\n<!-- <url>\nhttps://no.test</url> -->\n<releases>\n</releases>\n<url>https://a.test</url>",
            "GOPROXY=https://a.test,direct",
        ] {
            let keys = ["resolved", "registry", "index-url", "index.url", "repository.url", "goproxy"];
            assert_eq!(Vec::from_iter(scan_hosts(text, &keys)), ["a.test"], "{text}");
        }
    }
}
