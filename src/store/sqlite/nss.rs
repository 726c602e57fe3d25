//! Writes a certificate database in the format of NSS, from which Chromium reads the authorities that it trusts.

use std::path::Path;

use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use rusqlite::{Connection, params};

/// A column is named `a` and the hexadecimal number of a PKCS #11 attribute. NSS treats a missing one as unset.
const SCHEMA: &str = "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN;
    CREATE TABLE nssPublic (id INTEGER PRIMARY KEY, a0, a1, a2, a3, a11, a80, a81, a82, a101, ace536358, ace5363b4)";

/// A `CKO_CERTIFICATE`, and a `CKO_NSS_TRUST` that makes it a `CKT_NSS_TRUSTED_DELEGATOR` for TLS servers.
const INSERT_AUTHORITY: &str = "INSERT INTO nssPublic VALUES
    (NULL, x'00000001', x'01', x'00', CAST('muse' AS BLOB), ?1, x'00000000', ?2, ?3, ?4, NULL, NULL),
    (NULL, x'ce534353', x'01', x'00', NULL, NULL, NULL, ?2, ?3, NULL, x'ce534352', ?5)";

/// Each field is in DER, with its tag and length.
pub struct NssAuthority<'a> {
    pub certificate: &'a [u8],
    pub serial_number: &'a [u8],
    pub issuer: &'a [u8],
    pub subject: &'a [u8],
}

pub fn write_nss_database(directory: &Path, authorities: &[NssAuthority]) -> rusqlite::Result<()> {
    let connection = Connection::open(directory.join("cert9.db"))?;
    connection.execute_batch(SCHEMA)?;
    for NssAuthority { certificate, serial_number, issuer, subject } in authorities {
        let hash = digest(&SHA1_FOR_LEGACY_USE_ONLY, certificate);
        connection.execute(INSERT_AUTHORITY, params![certificate, issuer, serial_number, subject, hash.as_ref()])?;
    }
    connection.execute_batch("COMMIT")
}
