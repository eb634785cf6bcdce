use mimalloc::sys::{mi_option_allow_thp, mi_option_purge_delay};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Not zero, or a buffer that each request frees would be faulted in again by the next.
const PURGE_DELAY_MS: std::ffi::c_long = 10;
/// Huge pages make a fit faster, but a page that is partly free may be split to give that back.
const HUGE_PAGES_THAT_SPLIT: std::ffi::c_long = 1;

fn main() -> std::process::ExitCode {
    // By default it keeps the freed buffers of a load or a fit, which are as large as the data.
    mimalloc::option_set(mi_option_purge_delay, PURGE_DELAY_MS);
    mimalloc::option_set(mi_option_allow_thp, HUGE_PAGES_THAT_SPLIT);
    kith::cli::main()
}
