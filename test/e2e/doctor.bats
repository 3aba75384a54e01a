#!/usr/bin/env bats
# carm doctor.
# shellcheck disable=SC2154
load helpers

shows() {
    grep -qE "$1" <<<"$output" || {
        echo "output lacks: $1"
        return 1
    }
}

@test "without a PMU, doctor gives the remedy and checks the counting engine" {
    fake_cpu icx 8
    FAKE_PMU_ERRNO=2 run -0 "${under[@]}" "$CARM" doctor
    shows "Counters +the kernel sees no hardware counters"
    shows "remedy +turn on the hypervisor"
    shows "papi +cannot count here"
    shows "dbi +scalar f64 +\+0\.00% +\+0\.00% +ok"
    shows "dbi +SSE f32 +\+0\.00% +\+0\.00% +ok"
    nothing_is_stored
    equal "$(ls tmp)" ""
}

@test "doctor exposes counters that open but do not count" {
    fake_cpu skx 4
    run -1 "${under[@]}" "$CARM" doctor
    shows "Counters +Skylake or Cascade Lake server \(skx\)"
    shows "Budget +4 of 6 events fit in one run"
    shows "remedy +give --isa and --data-type, or --merge-runs for 3 runs"
    shows "FLOP counter +the FLOP counter opens, but does not count"
    shows "papi +scalar f64 +n/a +n/a +NOT TO BE TRUSTED"
    shows "perf +scalar f64 +n/a +n/a +NOT TO BE TRUSTED"
}

@test "doctor lists the recipes for a CPU that has none" {
    fake_cpu icx 8
    CARM_PMU=future run -0 "${under[@]}" "$CARM" doctor
    shows "no counter recipe for this CPU"
    shows "zen5 +Zen 5"
}

@test "doctor names the NMI watchdog and perf_event_paranoid, with their remedies" {
    fake_cpu icx 8
    fake_kernel_folder /proc/sys/kernel perf_event_paranoid=4 nmi_watchdog=1
    run "${under[@]}" "$CARM" doctor
    shows "perf_event_paranoid is 4"
    shows "remedy +sysctl kernel.perf_event_paranoid=2"
    shows "remedy +have root run 'sysctl kernel.nmi_watchdog=0'"
}
