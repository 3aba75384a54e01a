#!/usr/bin/env bats
# carm doctor.
# shellcheck disable=SC2154
# bats file_tags=timed
load helpers

EXACT='\+0\.00% +\+0\.00% +[-+]0\.00%'

# counting_cpu NAME COUNTERS: a stand-in PMU that also counts doctor's kernels.
counting_cpu() {
    grep -qw fma /proc/cpuinfo || skip "this CPU has no FMA"
    fake_cpu "$1" "$2"
    under=(env LD_PRELOAD="$PROGRAMS/fake_pmu.so:$PROGRAMS/doctor_counts.so" FAKE_PMU_LIVE=1)
}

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
    shows "dbi +scalar f64 +$EXACT +ok"
    shows "dbi +SSE f32 +$EXACT +ok"
    [[ $output != *"known limit"* && $output != *" to "*"%"* ]]
    nothing_is_stored
    equal "$(ls tmp)" ""
}

@test "doctor exposes counters that open but do not count" {
    fake_cpu skx 4
    run -1 "${under[@]}" "$CARM" doctor
    shows "Counters +Skylake or Cascade Lake server \(skx\)"
    shows "Budget +4 events fit in one run, so some kinds share"
    shows "remedy +give --isa and --data-type, or --merge-runs for 3 passes"
    shows "FLOP counter +the FLOP counter opens, but does not count"
    shows "papi +scalar f64 +n/a +n/a +n/a +NOT TO BE TRUSTED"
    shows "perf +scalar f64 +n/a +n/a +n/a +NOT TO BE TRUSTED"
}

@test "doctor shows the ranges that a user of Zen 3 gets without options" {
    counting_cpu amd64_fam19h_zen3 6
    run "${under[@]}" "$CARM" doctor
    shows "carm +$("$CARM" --version | grep -oE '[0-9.]+$')"
    shows "Kernel +Linux $(uname -r)"
    shows "CPU .*family 0x"
    shows "0x0f03 +RETIRED_SSE_AVX_FLOPS:ANY"
    shows "Backend auto +takes dbi, since the width of an access would be a guess"
    # Accesses of 32 bytes are taken to have 4 to 32.
    for backend in papi perf; do
        shows "$backend +AVX2 FMA f64 +\+0\.00% +-88% to \+0% +\+0% to \+700% +ok, as a range"
    done
    shows "papi +AVX2 FMA f64 +$EXACT +ok"
}

@test "doctor has each width and precision, and shows what a broadcast costs" {
    counting_cpu spr 10
    run -0 "${under[@]}" "$CARM" doctor
    shows "Backend auto +takes papi for a program with regions"
    for kernel in {scalar,SSE,"AVX2 FMA"}\ f{32,64}; do
        shows "papi +$kernel +$EXACT +ok"
        shows "perf +$kernel +$EXACT +ok"
    done
    # 72 bytes are taken for 96.
    shows "papi +AVX2 broadcast f64 +\+0\.00% +\+33\.33% +-25\.00% +known limit"
    shows "papi +AVX2 prefetch f64 +$EXACT +ok"
    shows "dbi +AVX2 broadcast f64 .* ok"
}

@test "doctor exposes a recipe that does not suit the CPU" {
    counting_cpu amd64_fam17h_zen2 6
    FAKE_CPU=zen1 run -1 "${under[@]}" "$CARM" doctor
    shows "papi +AVX2 FMA f32 +\+0\.00% +\+100\.00% +-50\.00% +NOT TO BE TRUSTED"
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
