//! Real clients, unchanged, reach a server that accepts only a credential which they never hold.

use super::*;
use crate::support::fixtures::sandbox::clients::*;
use crate::tools;

const PRELUDE: &str = "import os\nurl = 'https://api.example.test/'\n\
    headers = {'Authorization': 'Bearer ' + os.environ['API_TOKEN']}\n";

/// Only namespaces carry a client that ignores the proxy variables.
const IGNORES_PROXY: &[Level] = &[NAMESPACES];

fn assert_python_authenticates(levels: &[Level], script: &str) {
    let python =
        tools::install_python_packages(&["aiohttp==3.14.5", "httplib2==0.32.0", "httpx==0.29.0", "requests==2.34.0"]);
    assert_client_authenticates(Some(python), levels, &["python", "-c", &format!("{PRELUDE}{script}")]);
}

#[test]
fn gh() {
    let script = r#"GH_TOKEN=unused gh api -H "Authorization: Bearer $API_TOKEN" https://api.example.test/"#;
    assert_client_authenticates(Some(tools::install_conda_packages(&["gh=2.102.0"])), &ALL, &["sh", "-c", script]);
}

#[test]
fn requests() {
    assert_python_authenticates(&ALL, "import requests\nassert requests.get(url, headers=headers).text == 'welcome'");
}

#[test]
fn httpx() {
    assert_python_authenticates(&ALL, "import httpx\nassert httpx.get(url, headers=headers).text == 'welcome'");
}

#[test]
fn urllib_on_python_3_13() {
    let script = "import sys, urllib.request as r\nassert sys.version_info[:2] == (3, 13)\n\
        assert r.urlopen(r.Request(url, headers=headers)).read() == b'welcome'";
    assert_python_authenticates(&ALL, script);
}

#[test]
fn aiohttp() {
    let script = "import aiohttp, asyncio\nasync def get():\n async with aiohttp.request('GET', url, headers=headers) as reply:\n  \
        assert await reply.text() == 'welcome'\nasyncio.run(get())";
    assert_python_authenticates(IGNORES_PROXY, script);
}

#[test]
fn httplib2() {
    assert_python_authenticates(
        IGNORES_PROXY,
        "import httplib2\nassert httplib2.Http().request(url, headers=headers)[1] == b'welcome'",
    );
}

#[test]
fn node_fetch() {
    let script = "fetch('https://api.example.test/', {headers: {authorization: 'Bearer ' + process.env.API_TOKEN}})\
        .then(reply => reply.text()).then(text => require('assert').equal(text, 'welcome'))";
    assert_client_authenticates(Some(tools::install_node()), &ALL, &["node", "-e", script]);
}
