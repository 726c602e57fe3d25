//! Installs pinned clients and servers under `target/tools`, once, on first use.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{CommandOutput, compute_sha256_hex, get_tools_directory};

/// Installs conda-forge packages, such as `gh=2.83.0`, and returns their `bin` directory.
pub fn install_conda_packages(packages: &[&str]) -> PathBuf {
    let prefix = install_once("conda", packages, |prefix| {
        let mut installer =
            Command::new(create_virtual_environment("installer", "python3", &["py-rattler==0.30.2"]).join("python"));
        installer.args(["-c", include_str!("conda.py")]);
        run_installer(installer.arg(get_tools_directory().join("conda-cache")).arg(prefix).args(packages));
    });
    prefix.join("bin")
}

/// Creates a Python 3.13 virtual environment with packages such as `requests==2.34.0`, and returns its `bin` directory.
pub fn install_python_packages(packages: &[&str]) -> PathBuf {
    create_virtual_environment("python", install_conda_packages(&["python=3.13"]).join("python"), packages)
}

/// Like [`install_python_packages`], for packages that need another `version` of Python.
pub fn install_python_packages_for(version: &str, packages: &[&str]) -> PathBuf {
    let interpreter = install_conda_packages(&[&format!("python={version}")]).join("python");
    create_virtual_environment(&format!("python{version}").replace('.', ""), interpreter, packages)
}

fn create_virtual_environment(source: &str, interpreter: impl AsRef<OsStr>, packages: &[&str]) -> PathBuf {
    let environment = install_once(source, packages, |environment| {
        run_installer(Command::new(interpreter).args(["-m", "venv"]).arg(environment));
        if !packages.is_empty() {
            run_installer(Command::new(environment.join("bin/pip")).args(["install", "--quiet"]).args(packages));
        }
    });
    environment.join("bin")
}

/// The directory of Node.js 26 and npm.
pub fn install_node() -> PathBuf {
    install_conda_packages(&["nodejs=26"])
}

/// Installs npm packages, such as `@slack/web-api@8.8.0`, and returns their `node_modules`.
pub fn install_npm_packages(packages: &[&str]) -> PathBuf {
    let path = format!("{}:{}", install_node().display(), std::env::var("PATH").unwrap());
    let prefix = install_once("npm", packages, |prefix| {
        let mut npm = Command::new("npm");
        npm.env("PATH", path).args(["install", "--ignore-scripts", "--no-audit", "--no-fund", "--prefix"]);
        run_installer(npm.arg(prefix).args(packages));
    });
    prefix.join("node_modules")
}

/// Unpacks Debian packages, without root or their dependencies, and returns the root of their files.
pub fn install_debian_packages(packages: &[&str]) -> PathBuf {
    let build_apt_command = |state: &Path| {
        let mut apt = Command::new("apt-get");
        apt.arg("-qq").arg(format!("-oDir::State::Lists={}", state.display()));
        apt.arg(format!("-oDir::Cache={}", state.display())).arg("-oAPT::Sandbox::User=root");
        apt
    };
    install_once("debian", packages, |root| {
        // Fresh lists each time: old ones name versions that the archive has dropped.
        let state = tempfile::tempdir_in(get_tools_directory()).unwrap();
        fs::create_dir(state.path().join("partial")).unwrap();
        run_installer(build_apt_command(state.path()).arg("update"));
        run_installer(build_apt_command(state.path()).arg("download").args(packages).current_dir(state.path()));
        for file in fs::read_dir(state.path()).unwrap().map(|entry| entry.unwrap().path()) {
            if file.extension().is_some_and(|extension| extension == "deb") {
                run_installer(Command::new("dpkg-deb").arg("--extract").arg(file).arg(root));
            }
        }
    })
}

fn install_once(source: &str, packages: &[&str], install: impl FnOnce(&Path)) -> PathBuf {
    let directory =
        get_tools_directory().join(format!("{source}-{}", &compute_sha256_hex(packages.join(" ").as_bytes())[..12]));
    let marker = directory.with_extension("done");
    if !marker.exists() {
        let lock = File::create(get_tools_directory().join(format!("{source}.lock"))).unwrap();
        lock.lock().unwrap();
        if !marker.exists() {
            let _ = fs::remove_dir_all(&directory);
            install(&directory);
            fs::write(&marker, packages.join("\n")).unwrap();
        }
    }
    directory
}

fn run_installer(command: &mut Command) {
    let program = command.get_program().to_owned();
    let output = command.output().unwrap_or_else(|cause| panic!("the tests need {program:?} on PATH: {cause}"));
    assert!(output.status.success(), "{command:?} failed\n{}", CommandOutput::from(output));
}
