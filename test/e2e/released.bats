#!/usr/bin/env bats
# The files that the released product wrote still open, with the same values.
# shellcheck disable=SC2016,SC2154
# bats file_tags=imports
load stored

RELEASED=$BATS_TEST_DIRNAME/../fixtures/released-b6579bd

import_released() {
    mkdir -p data
    cp -r "$RELEASED/results" data/carm
    carm 0 import
}

@test "released results, spool and journal give their expected values" {
    import_released
    local checked=0
    while read -r app mode expected; do
        carm 0 report "$app" --aggregation "$mode" --format json
        json_is '.points | [map(.flops), map(.bytes)] | map(add)' "$(jq -c '[.flops, .bytes]' <<<"$expected")"
        if [[ $mode != function && $mode != loop ]]; then
            json_is '.points | length' "$(jq .points <<<"$expected")"
        fi
        ((++checked))
    done < <(jq -r 'to_entries[] | "\(.key) \(.value | tojson)"' "$RELEASED/expected.json")
    equal "$checked" 14
}
