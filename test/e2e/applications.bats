#!/usr/bin/env bats
# Programs of others give the same results under carm as natively. `scripts/setup applications`
# installs them.
# shellcheck disable=SC2016,SC2154
load helpers

PYTHON=/usr/bin/python3
LAMMPS=(lmp -log none -var steps 100 -in "$BATS_TEST_DIRNAME/programs/lennard_jones.lmp")

# same_as_native FILTER COMMAND...: FILTER is a sed script that picks the results from its output.
same_as_native() {
    local native
    needs_engine
    native=$("${@:2}" | sed -n "$1")
    [[ $native ]]
    profile --aggregation function -- "${@:2}"
    equal "$status" 0
    equal "$(sed -n "$1" <<<"$output")" "$native"
}

is_all_counted() {
    is_clean_run
    holds '[.points[].quality[]] - ["time-inflated", "few-samples"] == []'
}

needs_numpy() {
    "$PYTHON" -c 'import numpy' 2>/dev/null || skip "NumPy is not installed"
}

@test "LAMMPS, whose top point is its pair force" {
    needs_program lmp
    same_as_native '/^ *100 /p' "${LAMMPS[@]}"
    holds 'first(.points[] | select(.code.module)).label == "LAMMPS_NS::PairLJCut::compute(int, int)"'
    is_all_counted
}

@test "LAMMPS on two ranks" {
    needs_program lmp
    same_as_native '/^ *100 /p' mpirun.openmpi -np 2 "${LAMMPS[@]}"
    holds 'first(.points[] | select(.total_flops > 0)) | (.label | test("PairLJCut::compute")) and .num_ranks == 2'
    is_all_counted
}

@test "hpcc" {
    needs_program hpcc
    # One process, and a matrix of order 500.
    sed -e 's/^[0-9]* *Ns$/500 Ns/' -e 's/^[0-9]* *\([PQ]s\)$/1 \1/' \
        /usr/share/doc/hpcc/examples/_hpccinf.txt >hpccinf.txt 2>/dev/null ||
        skip "hpcc's example input is not installed"
    OPENBLAS_NUM_THREADS=1 same_as_native '/^Success=\|^HPL_.norm\|_Errors=/p' \
        sh -c 'hpcc && while read -r line; do echo "$line"; done <hpccoutf.txt && : >hpccoutf.txt'
    [[ $output == *Success=1* ]]
    is_all_counted
}

@test "NumPy with threaded OpenBLAS" {
    needs_numpy
    OPENBLAS_NUM_THREADS=2 same_as_native p "$PYTHON" -c 'import hashlib, numpy
a = numpy.random.default_rng(1).random((1500, 1500))
print(hashlib.md5((a @ (a + 1)).tobytes()).hexdigest())'
    holds '[.points[].total_flops] | add / (2 * pow(1500; 3)) - 1 | fabs < 0.02'
    is_all_counted
}

@test "the workers of Python's multiprocessing" {
    needs_program "$PYTHON"
    cat >pool.py <<'END'
import multiprocessing, sys
def add(count):
    total = 0.0
    for _ in range(count):
        total += 0.5
    return total
if __name__ == "__main__":
    with multiprocessing.get_context(sys.argv[1]).Pool(2) as pool:
        print(sum(pool.map(add, [500000] * 4)))
        pool.close()
        pool.join()
END
    for method in fork spawn; do
        same_as_native p "$PYTHON" pool.py "$method"
        holds '[.points[].total_flops] | add | . >= 2e6 and . < 2.1e6'
    done
}

@test "FFTW" {
    [[ -x $PROGRAMS/fftw ]] || skip "FFTW is not installed"
    same_as_native p "$PROGRAMS/fftw"
    is_all_counted
}

@test "gzip" {
    seq 500000 >numbers
    same_as_native p bash -c 'gzip -9n <numbers | cksum'
    is_all_counted
}

is_flagged() {
    says "cannot follow a process that holds $1"
    holds 'point("(other)").runtime_s > 0 and (.points | all(has("total_flops") | not))'
}

@test "Node.js runs natively, flagged" {
    needs_program node
    same_as_native p node -e 'let s = 0; for (let i = 1; i < 3e7; i++) s += 1 / i; console.log(s)'
    is_flagged "a JVM or V8"
}

@test "so does Java" {
    needs_program javac
    echo 'class Sum { public static void main(String[] a) { double s = 0;
        for (int i = 1; i < 3e8; i++) s += 1.0 / i; System.out.println(s); } }' >Sum.java
    javac Sum.java
    same_as_native p java Sum
    is_flagged "a JVM or V8"
}

@test "so does Go, however it is linked" {
    needs_program go
    printf '%s\n' 'package main' 'func main() { s := 0.0; done := make(chan int)' \
        'go func() { for i := 1; i < 1e8; i++ { s += 1 / float64(i) }; done <- 1 }()' \
        '<-done; println(s) }' >sum.go
    export GOCACHE=$PWD/cache GOFLAGS=-mod=mod GOPROXY=off HOME=$PWD
    go build -o static sum.go
    go build -o dynamic -ldflags=-linkmode=external sum.go
    same_as_native p sh -c './dynamic 2>&1'
    is_flagged Go
    [[ $stderr != *abruptly* ]]
    same_as_native p sh -c './static 2>&1'
    says "statically linked"
}
