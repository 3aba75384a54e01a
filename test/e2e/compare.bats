#!/usr/bin/env bats
# carm compare, and its limits for CI.
# shellcheck disable=SC2016,SC2154
load stored

@test "it pairs regions across application names, and lists those that came or went" {
    store_run old solve:10:40:4 io:1:1:1 halo:1:2:0.5
    store_run new solve:10:20:1 halo:1:2:0.5 pack:3:3:2
    carm 0 compare old new --format json
    json_is '[.changes[] | [.name, .status]]' '[["solve","kept"],["pack","added"],["io","removed"],["halo","kept"]]'
    json_is '.changes[0].growth' '{"seconds":-0.75,"flops":0,"bytes":-0.5,"intensity":1}'
    json_is '.changes[1] | [has("base"), .growth, .new.index, .new.gflops]' '[false,{},2,1.5]'
    json_is '[.total.base.seconds, .total.new.seconds, .warnings]' '[5.5,3.5,[]]'
    carm 0 compare old new
    prints '^solve +4.00 s +1.00 s +-75.0% +10.0 G +same +20.0 G +-50.0% +0.500 +\+100.0%$'
    prints '^pack +- +2.00 s +added'
    prints '^io +1.00 s +- +removed'
    equal "$stderr" ""
    carm 0 compare old new --format csv
    equal "${lines[1]}" solve,kept,4,1,-0.75,10000000000,10000000000,0,40000000000,20000000000,-0.5,0.25,0.5,1,
}

@test "entries that share a label are added up" {
    edit='.aggregation = "region_per_thread"' store_run app a:1:1:1 b:1:1:1 a:3:1:2
    edit='.aggregation = "region_per_thread"' store_run app a:4:8:3 b:1:1:1
    carm 0 compare app~1 app --format json
    json_is '.changes[] | select(.name == "a").growth' '{"seconds":0,"flops":0,"bytes":3,"intensity":-0.75}'
}

@test "each limit exits with 3 beyond its percentage, and not at it" {
    store_run old a:1:10:1 b:1:10:9
    store_run new a:1:11:1.1 b:1:10:8
    carm 0 compare old new --fail-if-slower 10 --fail-if-more-bytes 10
    carm 3 compare old new --fail-if-slower 9.9
    says "a is slower: from 1.00 s to 1.10 s (+10%)"
    carm 3 compare --fail-if-more-bytes=9.9 old new --fail-if-slower 50
    says "a moves more bytes: from 10.0 G to 11.0 G"
    carm 0 compare new old --fail-if-more-bytes 0
    for wrong in -1 5% nan ''; do
        carm 2 compare old new --fail-if-slower "$wrong"
    done
}

@test "the time of a tiny region is taken for noise, but not its bytes" {
    store_run old tiny:1:1:0.001 large:1:1:10
    store_run new tiny:1:2:0.003 large:1:1:10
    carm 0 compare old new --fail-if-slower 5
    carm 3 compare old new --fail-if-slower 5 --min-share 0
    carm 3 compare old new --fail-if-more-bytes 5
}

@test "a region that is new or renamed counts in the total" {
    store_run old a:1:1:1
    store_run new renamed:1:1:2
    carm 3 compare old new --fail-if-slower 50
    says "(whole run) is slower"
}

@test "a limit that cannot be checked never passes" {
    store_run old a:1:1:1
    store_run uncounted a:0:0:1
    store_run unrelated b:1:1:1
    edit='.metadata.exit_status = 139' store_run crashed a:1:1:0.1
    carm 1 compare old uncounted --fail-if-more-bytes 5
    says "a run lacks the bytes of a"
    carm 1 compare old unrelated --fail-if-more-bytes 5
    says "no point in common"
    carm 1 compare old crashed --fail-if-slower 5
    says "failed with status 139"
    carm 1 compare crashed last --fail-if-slower 5
    says "are the same run"
    carm 2 compare old
}

@test "it warns of another machine, backend or thread count" {
    store_run old a:1:1:1
    machine=other edit='.metadata += {method: "PAPI HL", total_threads: 4}' store_run new a:1:1:1
    carm 0 compare old new
    says "different machines, test and other"
    says "different backends, 'DynamoRIO' and 'PAPI HL'"
    says "different numbers of threads, 1 and 4"
}

@test "records of different aggregations are refused, unless raw rows bridge them" {
    store_run regions a:1:1:1
    edit='.aggregation = "global" | .points[0].label = "whole"' store_run whole a:1:1:1
    carm 1 compare regions whole
    says "has no raw rows, so its points are only by global"
    profile -- "$EXAMPLES/stencil" 10 1
    carm 0 compare whole last --format json
    json_is '[.changes[] | [.name, .status]]' '[["(whole run)","kept"]]'
}

@test "under dbi the bytes of a repeated run are the same, and one more sweep fails the limit" {
    needs_engine
    for sweeps in 10 10 11; do
        profile --aggregation global -- "$EXAMPLES/stencil" 64 $sweeps
    done
    carm 0 compare last~2 last~1 --fail-if-more-bytes 0 --format json
    json_is '.total.growth | [.flops, .bytes]' '[0,0]'
    carm 3 compare last~1 last --fail-if-more-bytes 9 --format json
    json_is '.total.growth | [.flops, .bytes]' '[0.1,0.1]'
}

@test "no limit passes, or is exceeded, when either run is incomplete" {
    store_run whole a:1:10:1
    edit='.metadata.complete = false' store_run short a:0.5:5:0.5
    edit='.points[0].quality = ["incomplete"]' store_run flagged a:0.5:5:0.5
    for option in --fail-if-slower --fail-if-more-bytes; do
        for lacking in short flagged; do
            carm 1 compare whole $lacking $option 5
            says "the new run is incomplete"
            carm 1 compare $lacking whole $option 5
            says "the base run is incomplete"
        done
    done
    carm 0 compare whole short
}
