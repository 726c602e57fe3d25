//! `enc:VALUE`: a secret and its destination, encrypted with age.
//!
//! The value is the base64 of one age file, or of two separated by a comma, since age can't mix recipient types.

use age::DecryptError;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

use super::{Description, KeyLoader, Provider, Resolution, ResolveContext};
use crate::credential::Destination;
use crate::error::{Cause, Error, Result};
use crate::secret::{Secret, in_vault, sha256_hex};

pub struct EncProvider<'a> {
    pub value: &'a str,
}

#[derive(Serialize, Deserialize)]
struct Payload {
    #[serde(with = "in_vault")]
    secret: Secret,
    destination: Destination,
}

impl Provider for EncProvider<'_> {
    fn describe_reference(&self) -> Description {
        Description { label: format!("enc:…{}", &sha256_hex(self.value.as_bytes())[..8]), has_side_effects: false }
    }

    fn resolve_secret(&self, context: &ResolveContext) -> Resolution<Secret> {
        let name = context.slot_name;
        match decrypt_value(self.value, context.load_key) {
            Ok(Some((value, destination))) => Resolution::Found { value, bound_destination: Some(Box::new(destination)) },
            Ok(None) => Resolution::Unavailable(Error::usage("its `enc:` value was not encrypted for your key").help(format!(
                "run `muse key show`, and have a teammate pass what it prints to \
                 `muse secret encrypt {name} --stored --recipient`; for a secret of your own, run `muse secret encrypt {name}`"
            ))),
            Err(error) => Resolution::Invalid(error),
        }
    }
}

/// Returns what follows `enc:`. `encrypt_text` returns one age file for each recipient type.
pub fn encrypt_value(
    secret: Secret,
    destination: Destination,
    encrypt_text: impl FnOnce(&Secret) -> Result<Vec<Vec<u8>>>,
) -> Result<String> {
    let json = serde_json::to_string(&Payload { secret, destination }).map(Secret::new).cause(|| "can't encrypt")?;
    Ok(encrypt_text(&json)?.iter().map(|file| BASE64_STANDARD.encode(file)).collect::<Vec<_>>().join(","))
}

/// `None` if `value` was encrypted for other keys.
pub fn decrypt_value(value: &str, load_key: KeyLoader) -> Result<Option<(Secret, Destination)>> {
    let create_error = || {
        Error::usage("its `enc:` value is cut short or was not made by muse")
            .help("make it again with `muse secret encrypt`, and paste all of it")
    };
    let Some(key) = load_key()? else { return Ok(None) };
    for file in value.split(',') {
        match key.decrypt_text(&BASE64_STANDARD.decode(file.trim()).map_err(|_| create_error())?) {
            Ok(json) => {
                let Payload { secret, destination } =
                    serde_json::from_str(json.expose()).map_err(|_| create_error())?;
                return Ok(Some((secret, destination)));
            }
            Err(DecryptError::NoMatchingKeys) => {}
            Err(_) => return Err(create_error()),
        }
    }
    Ok(None)
}
