//! A control plane without nodes.

use std::fs::File;
use std::net::TcpListener;
use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::support::server::issue_certificate;
use crate::support::{BackgroundProcess, CommandOutput, TOKEN, TestEnvironment, get_tools_directory, wait_until};
use crate::tools;

fn install_kubernetes() -> PathBuf {
    tools::install_conda_packages(&["etcd=3.4.16", "kubernetes-client=1.34.3", "kubernetes-server=1.34.3"])
}

/// An environment with kubectl, in which `tables` are applied. `API_TOKEN` holds [`TOKEN`].
pub fn create_agent_environment(tables: &str) -> TestEnvironment {
    let mut env = TestEnvironment::new();
    env.set_env("API_TOKEN", TOKEN).add_to_path(&install_kubernetes()).memory_mib += 512;
    env.apply_config(&format!("{tables}\n[exec]\nreadable = [{:?}]", get_tools_directory()));
    env
}

/// An environment whose connector `kubernetes` has `base_url` and `rules`.
pub fn connect_agent(base_url: &str, rules: &str) -> TestEnvironment {
    create_agent_environment(&format!(
        "[connectors.kubernetes]\nbase_url = '{base_url}'\ncredential = 'env:API_TOKEN'\n{rules}\n\
         [network]\nca_file = 'ca.pem'"
    ))
}

/// An environment with the files `server.crt` and `server.key`.
pub fn create_server_environment() -> TestEnvironment {
    let (env, (certificate, key)) = (TestEnvironment::new(), issue_certificate("cluster.example.com"));
    let key = BASE64_STANDARD.encode(key.serialize_der());
    env.write_file("server.key", format!("-----BEGIN PRIVATE KEY-----\n{key}\n-----END PRIVATE KEY-----\n"));
    env.write_file("server.crt", certificate.pem());
    env
}

/// [`TOKEN`] authenticates the user `operator`, who may do everything.
pub struct Cluster {
    pub url: String,
    _processes: [BackgroundProcess; 2],
    env: TestEnvironment,
}

impl Cluster {
    pub fn start() -> Self {
        let mut env = create_server_environment();
        env.add_to_path(&install_kubernetes()).memory_mib += 512;
        env.write_file("tokens.csv", format!("{TOKEN},operator,1,system:masters\n"));
        let listeners = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [api_port, etcd_port, peer_port] = listeners.map(|listener| listener.local_addr().unwrap().port());
        let (url, etcd_url) = (format!("https://127.0.0.1:{api_port}"), format!("http://127.0.0.1:{etcd_port}"));
        let spawn_server = |program: &str, arguments: String| {
            let log_file = File::create(env.project.join(format!("{program}.log"))).unwrap();
            let mut command = env.build_command(program);
            BackgroundProcess(command.args(arguments.split(' ')).stderr(log_file).spawn().unwrap())
        };
        let peer_url = format!("http://127.0.0.1:{peer_port}");
        let etcd = spawn_server(
            "etcd",
            format!(
                "--listen-client-urls={etcd_url} --advertise-client-urls={etcd_url} --listen-peer-urls={peer_url} \
                 --initial-advertise-peer-urls={peer_url} --initial-cluster=default={peer_url} --unsafe-no-fsync"
            ),
        );
        let mut api_server = spawn_server(
            "kube-apiserver",
            format!(
                "--etcd-servers={etcd_url} --bind-address=127.0.0.1 --secure-port={api_port} \
                 --advertise-address=127.0.0.1 --endpoint-reconciler-type=none --service-cluster-ip-range=10.0.0.0/24 \
                 --tls-cert-file=server.crt --tls-private-key-file=server.key --token-auth-file=tokens.csv \
                 --authorization-mode=RBAC --service-account-issuer={url} --service-account-key-file=server.crt \
                 --service-account-signing-key-file=server.key --disable-admission-plugins=ServiceAccount"
            ),
        );
        wait_until("kube-apiserver", || {
            let read_log = || std::fs::read_to_string(env.project.join("kube-apiserver.log")).unwrap();
            assert!(api_server.0.try_wait().unwrap().is_none(), "{}", read_log());
            let probe = format!("sleep 0.5; curl -fs --cacert ca.pem {url}/readyz");
            (env.run_shell(&probe).code == Some(0)).then_some(())
        });
        Self { url, _processes: [api_server, etcd], env }
    }

    /// The status of a PUT to `path_template`, with a `{name}` that no object has.
    pub fn put_missing_object(&self, path_template: &str) -> String {
        let url = format!("{}{}", self.url, path_template.replace("{name}", "missing"));
        let curl =
            format!("curl -s --cacert ca.pem -o /dev/null -w '%{{http_code}}' -H 'Authorization: Bearer {TOKEN}'");
        self.run_as_operator(&format!(r#"{curl} -X PUT --json '{{"metadata":{{"name":"missing"}}}}' {url}"#)).stdout
    }

    /// Runs `script` outside muse, with a `kubectl` that has the real token.
    #[track_caller]
    pub fn run_as_operator(&self, script: &str) -> CommandOutput {
        let options = format!("--server={} --certificate-authority=ca.pem --token='{TOKEN}'", self.url);
        self.env
            .run_shell(&format!("set -e\nkubectl() {{ command kubectl {options} \"$@\"; }}\n{script}"))
            .assert_success()
    }
}
