//! Keeps a fit out of the way of requests. Only Linux has a priority and timers for each thread.
//!
//! A low priority alone is not enough: a thread that gets its turn keeps the core until the
//! kernel's next tick, often for 4 ms. So a timer also has it offer the core more often.

use std::cell::Cell;
use std::ffi::c_int;
use std::time::Duration;

use nix::libc;
use nix::sys::signal::{
    SaFlags, SigAction, SigEvent, SigHandler, SigSet, SigevNotify, Signal, sigaction,
};
use nix::sys::timer::{Expiration, Timer, TimerSetTimeFlags};
use nix::time::ClockId;
use nix::unistd::{Pid, gettid};

/// With the yielding, this leaves a fit about a tenth of a machine that others would fill.
const NICENESS: c_int = 5;
const TURN: Duration = Duration::from_micros(500);
/// Nothing else here uses it, and by default it is ignored.
const SIGNAL: Signal = Signal::SIGURG;

thread_local! {
    /// How long the thread had worked when its turn began.
    static BEGAN: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

/// Applies to the threads of the current rayon pool, for as long as the timers are kept.
pub fn give_way() -> nix::Result<Vec<Timer>> {
    let handler =
        SigAction::new(SigHandler::Handler(end_turn), SaFlags::SA_RESTART, SigSet::empty());
    // SAFETY: the handler takes no lock and allocates nothing.
    unsafe { sigaction(SIGNAL, &handler) }?;
    rayon::broadcast(|_| lower_priority()).into_iter().map(start_timer).collect()
}

fn lower_priority() -> Pid {
    // SAFETY: it takes and returns integers, and touches no memory.
    unsafe { libc::setpriority(libc::PRIO_PROCESS, 0, NICENESS) };
    gettid()
}

fn start_timer(thread: Pid) -> nix::Result<Timer> {
    let notify =
        SigevNotify::SigevThreadId { signal: SIGNAL, thread_id: thread.as_raw(), si_value: 0 };
    let mut timer = Timer::new(ClockId::CLOCK_MONOTONIC, SigEvent::new(notify))?;
    timer.set(Expiration::Interval(TURN.into()), TimerSetTimeFlags::empty())?;
    Ok(timer)
}

/// The timer also fires while the thread waits for a core, and then it has had no turn to end.
extern "C" fn end_turn(_: c_int) {
    let Ok(worked) = ClockId::CLOCK_THREAD_CPUTIME_ID.now().map(Duration::from) else { return };
    if worked > BEGAN.get() + TURN / 2 {
        BEGAN.set(worked);
        std::thread::yield_now();
    }
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, Instant};

    #[test]
    fn every_thread_of_the_pool_has_its_turns_ended() {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
        pool.install(|| {
            let _timers = super::give_way().unwrap();
            rayon::broadcast(|_| {
                let started = Instant::now();
                while super::BEGAN.get().is_zero() {
                    assert!(started.elapsed() < Duration::from_secs(60), "no signal came");
                }
            });
        });
    }
}
