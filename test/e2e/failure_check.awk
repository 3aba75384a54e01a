# Judges the runs of failure_sweep.bash, from the output of failure_verdict.jq and each run's status
# file. `command` is profile or env; `wanted` lists the calls that must have failed in some run.
function contents(path,    line, text) {
    while ((getline line <path) > 0)
        text = text line "\n"
    close(path)
    return text
}

function complain(run, problem) {
    print run ": " problem
    has_failed = 1
}

# On a busy machine, a collector can store a run before a sender's last try, and then stores that
# too. So the best of a run's records counts.
FILENAME == "verdicts" {
    if (!($1 in verdict) || verdict[$1] == "wrong" || $2 == "whole") {
        verdict[$1] = $2
        record[$1] = $0
    }
    next
}

{
    base = substr(FILENAME, 1, length(FILENAME) - length(".status"))
    run = substr(base, length("runs/") + 1)
    split(run, part, ".")
    errors = contents(base ".err")
    is_stored = run in verdict
    failures = 0
    while ((getline call <(base ".calls")) > 0) {
        if (sub(/^failed /, "", call)) {
            failed[call]++
            failures++
        }
    }
    close(base ".calls")

    if (is_stored && verdict[run] == "wrong")
        complain(run, record[run])
    if ($0 != 3)
        complain(run, "the status is " $0 ": " errors)
    if (contents(base ".out") != contents(part[1] ".out"))
        complain(run, "the output is: " contents(base ".out"))
    if (command == "env" && errors != "")
        complain(run, "the standard error has: " errors)
    if (command == "profile" && !is_stored && errors !~ /nothing was measured|no region was seen/)
        complain(run, "no run is stored, and carm says only: " errors)
    if (!failures && !(is_stored && verdict[run] == "whole"))
        complain(run, "no call failed, yet the run is not whole")
    if (failures)
        tally[part[1] " " part[2] " " part[3] ": " (is_stored ? verdict[run] : "not stored")]++
}

END {
    for (i = split(wanted, calls, ","); i > 0; i--) {
        if (!(calls[i] in failed))
            complain("all runs", "no failure of: " calls[i])
    }
    for (outcome in tally)
        print outcome, tally[outcome] | "sort"
    close("sort")
    exit has_failed
}
