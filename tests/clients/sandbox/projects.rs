//! The projects of `projects/create.py` give the same result inside and outside, for an unprivileged user.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use super::*;
use crate::support::environment::MUSE;
use crate::support::fixtures::sandbox::toolchains::run_outside;
use crate::support::{CommandOutput, RecordedRequest};
use crate::tools;

/// Outside the sandbox, where each client needs the CA of the registry.
const OUTSIDE_CA_VARIABLES: [&str; 4] = ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "PIP_CERT", "CARGO_HTTP_CAINFO"];

struct Projects {
    env: TestEnvironment,
    registry: MockServer,
}

impl Projects {
    fn create(programs: &Path) -> Self {
        let mut env = TestEnvironment::new();
        env.add_to_path(programs).write_file("../create.py", include_str!("projects/create.py"));
        run_outside(&env, "python3 ../create.py ../registry .");
        let directory = env.root.join("registry");
        let registry = MockServer::start_tls(move |request| serve_file(&directory, request));
        let network = registry.build_network_table(&["packages.test"]);
        env.apply_config(&format!("[egress]\nread = ['packages.test']{network}"));
        Self { env, registry }
    }

    /// Without the usual memory and CPU limits, which compilers and the JVM exceed.
    fn build_unprivileged_command(&self, language: &str) -> Command {
        let mut command = self.env.build_command("unshare");
        command.args(["--user", "--map-user=1000", "--map-group=1000"]).current_dir(self.env.project.join(language));
        command
    }

    fn run_outside(&self, language: &str, script: &str) -> String {
        let mut command = self.build_unprivileged_command(language);
        command.envs(OUTSIDE_CA_VARIABLES.map(|name| (name, self.env.project.join("ca.pem"))));
        command.env("REGISTRY", format!("https://localhost:{}", self.registry.address.port()));
        command.args(["sh", "-ec", script]);
        CommandOutput::from_command(command, "").assert_success().stdout
    }

    /// In a login shell, as coding agents run commands.
    fn assert_output_inside(&self, levels: &[Level], language: &str, script: &str, expected: &str) {
        for level in levels {
            let request_count = self.registry.list_requests().len();
            let mut command = level.limit_landlock_abi(self.build_unprivileged_command(language));
            command.env("REGISTRY", "https://packages.test");
            command.args([MUSE, "exec", "--isolation", level.0, "--", "bash", "-lec", script]);
            println!("at {level:?}");
            let output = CommandOutput::from_command(command, "").assert_success();
            assert_eq!(output.stdout, expected, "{output}");
            assert!(self.registry.list_requests().len() > request_count, "nothing was downloaded\n{output}");
        }
    }

    fn assert_same_result(&self, language: &str) {
        let expected = self.run_outside(language, ". ./run.sh");
        assert!(!expected.is_empty());
        self.assert_output_inside(&CONFINING, language, ". ./run.sh", &expected);
    }
}

fn serve_file(directory: &Path, request: &RecordedRequest) -> MockResponse {
    let path = directory.join(request.get_path().trim_matches('/'));
    let candidates = [path.join("index.json"), path.join("index.html"), path];
    let Some((file, contents)) = candidates.iter().find_map(|file| Some((file, fs::read(file).ok()?))) else {
        return MockResponse::from_body("").with_status(404);
    };
    match file.extension().and_then(|extension| extension.to_str()) {
        Some("json") => {
            let text = String::from_utf8(contents).unwrap().replace("{registry}", &format!("https://{}", request.host));
            MockResponse::from_body(text).with_header("content-type", "application/json")
        }
        Some("html") => MockResponse::from_body(contents).with_header("content-type", "text/html"),
        _ => MockResponse::from_body(contents),
    }
}

fn install_java_tools() -> PathBuf {
    tools::install_conda_packages(&["openjdk=25", "maven=3.9.16", "gradle=9.3.1"])
}

fn install_node_tools() -> PathBuf {
    tools::install_npm_packages(&["@yarnpkg/cli-dist@4.19.0", "playwright-core@1.66.1"])
}

#[test]
fn node() {
    Projects::create(&tools::install_node()).assert_same_result("node");
}

#[test]
fn python() {
    Projects::create(&tools::install_python_packages(&["uv==0.12.0"])).assert_same_result("python");
}

#[test]
fn rust() {
    let sysroot = Command::new("rustc").args(["--print", "sysroot"]).output().unwrap().stdout;
    Projects::create(&Path::new(str::from_utf8(&sysroot).unwrap().trim()).join("bin")).assert_same_result("rust");
}

#[test]
fn go() {
    Projects::create(&tools::install_conda_packages(&["go-nocgo=1.26.3"])).assert_same_result("go");
}

#[test]
fn java_with_maven() {
    let projects = Projects::create(&install_java_tools());
    let outside = r#"keytool -importcert -noprompt -file ../ca.pem -keystore ~/roots -storetype JKS -storepass changeit
        export JAVA_TOOL_OPTIONS="-Djavax.net.ssl.trustStore=$HOME/roots -Duser.home=$HOME"; . ./run.sh"#;
    assert_eq!(projects.run_outside("java", outside), "ok hello\n");
    projects.assert_output_inside(&CONFINING, "java", ". ./run.sh", "ok hello\n");
}

/// Gradle needs a UDP socket, which `landlock` refuses.
#[test]
fn java_with_gradle() {
    let script = "rm -rf build ~/.gradle/caches/modules-2; gradle --quiet --no-daemon run";
    Projects::create(&install_java_tools()).assert_output_inside(&[NAMESPACES], "java", script, "ok hello\n");
}

#[test]
fn yarn() {
    let mut projects = Projects::create(&tools::install_node());
    projects.env.add_to_path(&install_node_tools().join(".bin")).set_env("YARN_HTTPS_PROXY", "http://proxy.invalid");
    let script = "rm -rf yarn.lock ~/.yarn; export YARN_ENABLE_TELEMETRY=0 YARN_NPM_REGISTRY_SERVER=$REGISTRY/npm
        yarn install >&2; yarn node -p 'require(\"greeting\")'";
    projects.assert_output_inside(&CONFINING, "node", script, "hello\n");
}

#[test]
fn playwright_with_chromium() {
    // With the libraries that a machine without a desktop lacks.
    let packages = "chromium-headless-shell chromium-common libnss3 libdouble-conversion3 libharfbuzz-subset0 \
        libminizip1 libopenh264-7 libopenjp2-7 libxnvctrl0 libopus0 libogg0 libflac12 libpulse0 libasyncns0 \
        libsndfile1 libvorbis0a libvorbisenc2 libmp3lame0 libmpg123-0";
    let root = tools::install_debian_packages(&Vec::from_iter(packages.split(' ')));
    let libraries = root.join(format!("usr/lib/{}-linux-gnu", env::consts::ARCH));
    let mut projects = Projects::create(&tools::install_node());
    let (env, modules) = (&mut projects.env, install_node_tools());
    env.add_to_path(&modules.join(".bin")).add_to_path(&root.join("usr/bin")).set_env("NODE_PATH", modules);
    env.set_env("BROWSER_LIBRARIES", env::join_paths([libraries.join("pulseaudio"), libraries]).unwrap());
    env.set_env("BROWSER", root.join("usr/lib/chromium/chromium-headless-shell"));
    env.write_file("package.json", r#"{"devDependencies": {"playwright-core": "*"}}"#);
    env.write_file(
        "browse.cjs",
        "const env = {...process.env, LD_LIBRARY_PATH: process.env.BROWSER_LIBRARIES}
        require('playwright-core').chromium.launch({executablePath: env.BROWSER, env}).then(async browser => {
          const page = await browser.newPage()
          await page.goto(env.REGISTRY + '/pypi/greeting/')
          console.log(await page.textContent('a'))
          await browser.close()
        })",
    );
    projects.assert_output_inside(&CONFINING, "", "node browse.cjs", "greeting-1.0-py3-none-any.whl\n");
}
