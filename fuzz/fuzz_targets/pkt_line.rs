#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some(push) = muse::protocol::git::parse_commands(bytes) else { return };
    // A ref goes into a packet of the refusal that git is sent.
    assert!(push.updates.iter().all(|update| !update.reference.contains(['\n', '\0'])));
});
