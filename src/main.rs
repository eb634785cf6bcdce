#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    // By default it keeps the freed buffers of a load or a fit, which are as large as the data.
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 0);
    kith::cli::main()
}
