//! Real work inside: git, cargo, npm, pip and uv.

use super::*;
use crate::support::fixtures::sandbox::toolchains::*;
use crate::tools;

#[test]
fn npm_installs_through_the_boundary_and_then_from_its_cache() {
    let mut env = TestEnvironment::new();
    env.allow_node_memory().add_to_path(&tools::install_node());
    env.write_file("../package/package.json", r#"{"name": "greeting", "version": "1.0.0"}"#);
    env.write_file("../package/index.js", "console.log('hello')");
    run_outside(&env, "tar czf ../greeting.tgz -C .. package");
    let tarball = std::fs::read(env.root.join("greeting.tgz")).unwrap();
    let server = MockServer::start_tls(move |_| {
        MockResponse::from_body(tarball.clone()).with_header("cache-control", "max-age=3600")
    });
    env.write_file(env.home.join(".npmrc"), "//packages.test/:_authToken=hunter2");
    env.apply_config(&format!("[egress]\nread = ['packages.test']{}", server.build_network_table(&["packages.test"])));
    let install = |flags| {
        format!(
            "rm -rf node_modules; npm install {flags} --no-save --no-audit --no-update-notifier https://packages.test/greeting.tgz
             node -r greeting -e ''; ! grep hunter2 ~/.npmrc"
        )
    };
    for level in CONFINING {
        level
            .run_shell(&env, &format!("rm -rf ~/.npm; {}", install("")))
            .assert_success()
            .assert_stdout_contains("hello");
        level.run_shell(&env, &install("--offline")).assert_success().assert_stdout_contains("hello");
    }
}

#[test]
fn pip_and_uv_install_through_the_boundary() {
    let mut env = TestEnvironment::new();
    env.add_to_path(&tools::install_python_packages(&["uv==0.12.0"]));
    env.write_file("../wheel/greeting.py", "print('hello')");
    for (name, text) in [
        ("METADATA", "Metadata-Version: 2.1\nName: greeting\nVersion: 1.0\n"),
        ("WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"),
        ("RECORD", "greeting.py,,\n"),
    ] {
        env.write_file(format!("../wheel/greeting-1.0.dist-info/{name}"), text);
    }
    run_outside(&env, "cd ../wheel; python -m zipfile -c ../wheel.zip *");
    let wheel = std::fs::read(env.root.join("wheel.zip")).unwrap();
    let server = MockServer::start_tls(move |_| {
        MockResponse::from_body(wheel.clone()).with_header("cache-control", "max-age=3600")
    });
    env.apply_config(&format!("[egress]\nread = ['packages.test']{}", server.build_network_table(&["packages.test"])));
    let url = "https://packages.test/greeting-1.0-py3-none-any.whl";
    for level in CONFINING {
        let pip = format!(
            "pip install -q --disable-pip-version-check --no-index -t $TMPDIR/lib {url}; cd $TMPDIR/lib; python -m greeting"
        );
        level.run_shell(&env, &pip).assert_success().assert_stdout_contains("hello");
        let uv =
            |flags| format!("rm -rf .venv; uv venv -q; uv pip install {flags} {url}; .venv/bin/python -m greeting");
        level.run_shell(&env, &format!("uv cache clean; {}", uv(""))).assert_success().assert_stdout_contains("hello");
        level.run_shell(&env, &uv("--offline")).assert_success().assert_stdout_contains("hello");
    }
}
