#![no_main]

libfuzzer_sys::fuzz_target!(|query: &[u8]| {
    for address in [None, Some(std::net::Ipv4Addr::LOCALHOST)] {
        if let Some(answer) = muse::sandbox::resolver::build_response(query, |_| address) {
            assert_eq!(answer[..2], query[..2]);
            assert!(answer.len() <= 512);
        }
    }
});
