//! Chromium reads no CA variable, so the session's authorities go in an NSS database.

use std::path::{Path, PathBuf};
use std::{env, fs};

use rustls::pki_types::CertificateDer;

use crate::error::{Cause, Result};
use crate::fs::read_text;
use crate::sandbox::{Layout, NSS_DIRECTORY, SandboxInfo};
use crate::store::sqlite::nss::{NssAuthority, write_nss_database};

const SYSTEM_BROWSERS: [&str; 4] =
    ["/usr/lib/chromium", "/usr/bin/chromium-browser", "/opt/google/chrome", "/opt/microsoft/msedge"];
/// In the agent's home, or in the user's.
const BROWSER_CACHES: [&str; 2] = [".cache/ms-playwright", ".cache/puppeteer"];
const MANIFESTS: [&str; 3] = ["package.json", "pyproject.toml", "requirements.txt"];
const BROWSER_DRIVERS: [&str; 3] = ["playwright", "puppeteer", "selenium"];
const MAX_MANIFEST_BYTES: u64 = 1 << 20;

/// Whether a browser is installed, or the project may download one. Otherwise no database is written.
pub fn may_run_chromium(project: &Path, layout: &Layout) -> bool {
    let homes = env::home_dir().into_iter().chain([layout.get_agent_home().to_owned()]);
    let caches = homes.flat_map(|home| BROWSER_CACHES.map(|name| home.join(name)));
    let names_driver = |name: &&str| {
        let manifest = read_text(&project.join(name), MAX_MANIFEST_BYTES).unwrap_or_default();
        BROWSER_DRIVERS.iter().any(|driver| manifest.contains(driver))
    };
    env::var_os("PLAYWRIGHT_BROWSERS_PATH").is_some()
        || caches.chain(SYSTEM_BROWSERS.map(PathBuf::from)).any(|path| path.exists())
        || MANIFESTS.iter().any(names_driver)
}

pub fn install_nss_database(info: &SandboxInfo, certificates: &[CertificateDer]) -> Result<()> {
    let directory = info.files_directory.join(NSS_DIRECTORY);
    let description = || format!("can't write {}", directory.display());
    let authorities: Vec<_> = certificates.iter().filter_map(|certificate| parse_authority(certificate)).collect();
    fs::create_dir(&directory).cause(description)?;
    write_nss_database(&directory, &authorities).cause(description)
}

fn parse_authority(certificate: &[u8]) -> Option<NssAuthority<'_>> {
    const VERSION_TAG: u8 = 0xa0;
    let mut fields = split_element(split_element(certificate)?.1)?.1;
    let elements = std::iter::from_fn(|| {
        let element = split_element(fields)?.0;
        fields = &fields[element.len()..];
        Some(element)
    });
    let elements: Vec<_> = elements.skip_while(|element| element[0] == VERSION_TAG).collect();
    let [serial_number, _algorithm, issuer, _validity, subject, ..] = elements[..] else { return None };
    Some(NssAuthority { certificate, serial_number, issuer, subject })
}

/// The first DER element of `bytes`, with and without its header.
fn split_element(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (header_length, length) = match usize::from(*bytes.get(1)?) {
        length @ ..=0x7f => (2, length),
        first @ 0x81..=0x83 => {
            let digits = bytes.get(2..2 + first - 0x80)?;
            (2 + digits.len(), digits.iter().fold(0, |length, digit| length << 8 | usize::from(*digit)))
        }
        _ => return None,
    };
    let element = bytes.get(..header_length + length)?;
    Some((element, &element[header_length..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_certificate_yields_its_names_and_a_truncated_one_nothing() {
        let certificate = rcgen::generate_simple_self_signed(["example.test".to_owned()]).unwrap().cert;
        let der = certificate.der();
        let authority = parse_authority(der).unwrap();
        assert_eq!((authority.serial_number[0], authority.issuer), (0x02, authority.subject));
        assert!(authority.subject.ends_with(b"rcgen self signed cert"));
        assert!((0..der.len()).all(|length| parse_authority(&der[..length]).is_none()));
    }
}
