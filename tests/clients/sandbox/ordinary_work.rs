//! Tools that depend on what an isolation level provides: hard links, `localhost`, and SSH through a tunnel.

use std::net::TcpListener;
use std::os::fd::OwnedFd;

use super::*;
use crate::support::CommandOutput;
use crate::tools;

#[test]
fn node_fetches_from_its_own_server_on_localhost() {
    let mut env = TestEnvironment::with_config(API);
    env.add_to_path(&tools::install_node());
    env.write_file(
        "fetch.js",
        "const server = require('http').createServer((_, response) => response.end('page'));
         server.listen(0, 'localhost', async () => {
             console.log(await (await fetch(`http://localhost:${server.address().port}/`)).text(), server.address().address);
             process.exit();
         });",
    );
    // Ubuntu's file, and Debian's.
    for (ipv6_name, expected) in [("ip6-localhost", "page 127.0.0.1\n"), ("localhost", "page ::1\n")] {
        env.write_file("hosts", format!("127.0.0.1 localhost\n::1 {ipv6_name}\n"));
        let mut command = env.build_command("unshare");
        let script = "mount --bind hosts /etc/hosts; muse exec --isolation namespaces node fetch.js";
        command.args(["--map-root-user", "--mount", "sh", "-ec", script]);
        assert_eq!(CommandOutput::from_command(command, "").assert_success().stdout, expected);
    }
    let output = LANDLOCK_OF_LINUX_6_8.run(env.allow_node_memory(), &["node", "fetch.js"]);
    output.assert_success().assert_stdout_contains("page");
}

#[test]
fn uv_links_files_from_its_cache() {
    let mut env = TestEnvironment::with_config(API);
    env.add_to_path(&tools::install_python_packages(&["uv==0.14.0"]));
    for (name, text) in [
        ("greeting.py", "print('hello')"),
        ("greeting-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: greeting\nVersion: 1.0\n"),
        ("greeting-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"),
        ("greeting-1.0.dist-info/RECORD", "greeting.py,,\n"),
    ] {
        env.write_file(format!("wheel/{name}"), text);
    }
    env.run_shell("cd wheel; python -m zipfile -c ../greeting-1.0-py3-none-any.whl *").assert_success();
    let script = "rm -rf .venv; uv venv -q; uv pip install -q --offline --link-mode hardlink ./greeting-*.whl
                  stat -c %h .venv/lib/*/site-packages/greeting.py";
    for level in CONFINING {
        let output = level.run_shell(&env, script).assert_success();
        assert_eq!((&*output.stdout, &*output.stderr), ("2\n", ""));
    }
}

#[test]
fn pnpm_keeps_its_store_in_the_home_directory() {
    let package = format!("@pnpm/exe.linux-{}", if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" });
    let directory = tools::install_npm_packages(&[&format!("{package}@12.31.0")]).join(package);
    for level in CONFINING {
        let mut env = TestEnvironment::with_config(API);
        env.allow_node_memory().add_to_path(&directory);
        env.write_file("package/package.json", r#"{"name": "greeting", "version": "1.0.0"}"#);
        env.write_file("package.json", "{}");
        let script = r#"tar czf greeting.tgz package
            pnpm add --offline --package-import-method hardlink ./greeting.tgz
            find ~/.local/share/pnpm/store -samefile node_modules/greeting/package.json | grep .
            test -z "$(find . -name .pnpm-store)""#;
        level.run_shell(&env, script).assert_success();
    }
}

#[test]
fn git_clones_and_pushes_over_ssh_through_a_tunnel() {
    let mut env = TestEnvironment::new();
    let programs = tools::install_conda_packages(&["openssh=10.5p1"]);
    env.add_to_path(&programs);
    let setup = r#"set -e
        ssh-keygen -q -t ed25519 -N '' -f ../host_key; ssh-keygen -q -t ed25519 -N '' -f ../user_key
        echo "git.example.test $(cat ../host_key.pub)" > known_hosts; git init -q --bare -b main ../remote.git"#;
    env.run_shell(setup).assert_success();
    let root = env.root.display();
    let sshd_config = env.write_file(
        "../sshd_config",
        format!("HostKey {root}/host_key\nAuthorizedKeysFile {root}/user_key.pub\nStrictModes no\n"),
    );
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    env.apply_config(&format!(
        "[egress]\ntunnel = ['git.example.test:22']\n[exec]\nreadable = ['../user_key']\n\
         [network]\nresolve = {{ 'git.example.test:22' = '{}' }}",
        listener.local_addr().unwrap()
    ));
    // One sshd for each connection, as under inetd, so none outlives the test.
    // As root, sshd would need an account and a directory of its own, so it runs as `git` in a user namespace.
    env.write_file("../passwd", "git:x:1000:1000::/:/bin/sh\n");
    let script = r#"mount --bind ../passwd /etc/passwd; unshare --map-user=1000 --map-group=1000 "$0" -ief "$1""#;
    let mut sshd = env.build_command("unshare");
    sshd.args(["--map-root-user", "--mount", "sh", "-ec", script]).args([programs.join("sshd"), sshd_config]);
    std::thread::spawn(move || {
        for stream in listener.incoming().map(|stream| OwnedFd::from(stream.unwrap())) {
            sshd.stdin(stream.try_clone().unwrap()).stdout(stream).status().unwrap();
            sshd.stdin(std::process::Stdio::null()).stdout(std::process::Stdio::null());
        }
    });
    for level in CONFINING {
        let script = format!(
            r#"export GIT_SSH_COMMAND="ssh -F none -i {root}/user_key -o BatchMode=yes -o UserKnownHostsFile=$PWD/known_hosts"
            cd $TMPDIR; git clone -q git@git.example.test:{root}/remote.git clone; cd clone
            git -c user.name=A -c user.email=a@example.org commit -q --allow-empty -m {}
            git push -q origin HEAD:main"#,
            level.0
        );
        level.run_shell(&env, &script).assert_success();
    }
    assert_eq!(env.run_shell("git -C ../remote.git log --format=%s").assert_success().stdout, "landlock\nnamespaces\n");
}
