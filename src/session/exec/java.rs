//! The JVM reads neither `HOME`, `TMPDIR`, nor the proxy and CA variables, so it gets each as a system property.

use std::ffi::OsStr;

use ring::digest::{Context, SHA1_FOR_LEGACY_USE_ONLY};
use rustls::pki_types::CertificateDer;

use crate::error::Result;
use crate::sandbox::{Environment, SandboxInfo};

pub const JAVA_OPTIONS: &str = "JAVA_TOOL_OPTIONS";

pub fn is_java_installed(environment: &Environment) -> bool {
    let mut directories = std::env::split_paths(environment.get("PATH").unwrap_or_default());
    environment.get("JAVA_HOME").is_some() || directories.any(|directory| directory.join("java").is_file())
}

/// Returns the options for [`JAVA_OPTIONS`]. `no_proxy` is the value of `NO_PROXY`.
pub fn build_java_options(
    info: &SandboxInfo,
    environment: &Environment,
    certificates: &[CertificateDer],
    no_proxy: &str,
) -> Result<String> {
    let trust_store = info.write_file("cacerts", encode_key_store(certificates))?;
    let mut options = vec![format_property("javax.net.ssl.trustStore", trust_store)];
    if info.level.is_confining() {
        options.extend(environment.get("HOME").map(|home| format_property("user.home", home)));
        let names = ["java.io.tmpdir", "jdk.net.unixdomain.tmpdir"];
        options.extend(names.map(|name| format_property(name, &info.temporary_directory)));
    }
    // No property carries the proxy's password, and only on Linux can the boundary identify a client without one.
    if cfg!(target_os = "linux") {
        for scheme in ["http", "https"] {
            options.push(format!("-D{scheme}.proxyHost=127.0.0.1 -D{scheme}.proxyPort={}", info.proxy_port));
        }
        options.push(format_property("http.nonProxyHosts", no_proxy.replace("::1", "[::1]").replace(',', "|")));
        // Maven 3.9 ignores the properties above without it.
        options.push(format_property("aether.connector.http.useSystemProperties", "true"));
    }
    Ok(options.join(" "))
}

/// The JVM splits at white space outside quotes, and has no escape character.
fn format_property(name: &str, value: impl AsRef<OsStr>) -> String {
    let value = value.as_ref().to_string_lossy();
    match value.contains(|character: char| character.is_whitespace() || "'\"".contains(character)) {
        true => format!("-D{name}=\"{}\"", value.replace('"', "\"'\"'\"")),
        false => format!("-D{name}={value}"),
    }
}

/// A JKS file, which every JDK reads with no password or with the customary `changeit`.
fn encode_key_store(certificates: &[CertificateDer]) -> Vec<u8> {
    const MAGIC: u32 = 0xfeed_feed;
    const VERSION: u32 = 2;
    const TRUSTED_CERTIFICATE_TAG: u32 = 2;
    let encode_string = |text: &str| [&(text.len() as u16).to_be_bytes(), text.as_bytes()].concat();
    let mut store = [MAGIC, VERSION, certificates.len() as u32].map(u32::to_be_bytes).concat();
    for (index, certificate) in certificates.iter().enumerate() {
        let (alias, creation_time) = (encode_string(&index.to_string()), 0u64.to_be_bytes());
        store.extend([&TRUSTED_CERTIFICATE_TAG.to_be_bytes(), &*alias, &creation_time].concat());
        store.extend([&*encode_string("X.509"), &(certificate.len() as u32).to_be_bytes(), certificate].concat());
    }
    let mut checksum = Context::new(&SHA1_FOR_LEGACY_USE_ONLY);
    "changeit".encode_utf16().for_each(|unit| checksum.update(&unit.to_be_bytes()));
    checksum.update(b"Mighty Aphrodite");
    checksum.update(&store);
    store.extend(checksum.finish().as_ref());
    store
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_quoted_only_if_the_jvm_would_split_it() {
        assert_eq!(format_property("a", "/tmp/b"), "-Da=/tmp/b");
        assert_eq!(format_property("a", "/o'b c"), r#"-Da="/o'b c""#);
        assert_eq!(format_property("a", r#"b"c"#), r#"-Da="b"'"'"c""#);
    }
}
