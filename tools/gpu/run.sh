#!/usr/bin/env bash
# Tests and times Tally on a GPU, from the archive that pack.sh makes.
set -uo pipefail

usage() {
  cat <<'END'
usage: run.sh [OPTION...] [STEP...]

Runs the steps given, or the first seven. Exits with 1 if any failed.

  conformance  every test program, on the CPU and the GPU
  pytest       the Python tests, on the CPU and the GPU
  memcheck     the GPU's conformance tests under compute-sanitizer, but for
                 the largest
  racecheck    the same, with only a selection of the tests of rows
  examples     builds examples/cpp with g++, and runs them on the CPU and the GPU
  real         scale_check on real gradients against PyTorch
  table        every GPU row of the benchmark, its peers and its verdict
  table_cpu    the same for the CPU's rows
  rows         only the GPU's conformance tests of rows
  tests        only the tests that --tests matches
  sweep        searches for better schedules, for the rows that --rows matches
  bench        only tally-bench
  pytorch      PyTorch on the rows of the last bench that it has a peer for
  pybench      only the Python benchmark

  --logs DIR        gets STEP.log or STEP.json; gpu.json and cpu.json for the tables
                      (default: logs)
  --jobs N          test processes at once (default: one a core)
  --tests FILTER    a GoogleTest filter, for tests, memcheck and racecheck
  --pytests EXPR    selects tests for pytest, as its -k does
  --rows REGEX      the rows for table, table_cpu, sweep and bench (default: all;
                      ^gpu leaves out the CPU's)
  --runs N          table and table_cpu keep each row's median of N runs
  --pyrows REGEX    the rows for pybench (default: all)
  --compile         adds torch.compile to the rows from Python, which takes minutes
  --schedules FILE  schedules for bench to try
  --no-peers        bench times only Tally and the ceilings
END
}

refuse() {
  echo "run.sh: $*" >&2
  exit 2
}

root=$(dirname "$(realpath "$0")")
readonly default_steps=(conformance pytest memcheck racecheck examples real table)
export PYTHONPATH=$root/python${PYTHONPATH:+:$PYTHONPATH}
logs=logs
jobs=$(env -u OMP_NUM_THREADS nproc)
tests=
rows=
runs=1
compile=()
pytest_options=()
bench_options=()
pybench_options=()
steps=()

# run_shards LOG FILTER COMMAND...
# Appends whole lines as they come, so that a run which is killed leaves a log.
run_shards() {
  local log=$1 filter=$2 shard
  shift 2
  for ((shard = 0; shard < jobs; ++shard)); do
    {
      TALLY_REQUIRE_GPU=1 GTEST_TOTAL_SHARDS=$jobs GTEST_SHARD_INDEX=$shard \
        "$@" --gtest_filter="$filter" --gtest_color=no ||
        printf '\n[ EXIT     ] with status %s\n' $?
    } 2>&1 | sed -u "s|^|$(basename "${!#}"):$shard |" >>"$log" &
  done
  wait
}

# summarize LOG
summarize() {
  sort --stable --version-sort --key=1,1 --output="$1" "$1"
  awk '
    function show(text) { if (++shown <= 40) print substr(text, 1, 200) }
    function fail(what, from) {
      if (++failed > 20) return
      show("FAILED " what)
      for (i = from; failed <= 3 && i <= lines && i < from + 6; ++i)
        if (i > 0 && line[i] != "") show("  " line[i])
    }
    { shard = $1; sub(/^[^ ]* /, "") }
    shard != previous { previous = shard; running = ""; blamed = lines = 0 }
    /^\[ RUN      \]/ { running = $4; lines = 0; next }
    running && /\[       OK \]/ { ++passed; running = ""; lines = 0; next }
    running && /\[  SKIPPED \]/ { ++skipped; show("SKIPPED " running); running = ""; next }
    running && /\[  FAILED  \]/ { fail(running, 1); running = ""; blamed = 1; next }
    /^\[ EXIT     \]/ {
      if (running) fail(running ": " shard " died with status " $NF ", and ran no more tests", lines - 5)
      else if (!blamed) fail(shard " ended with status " $NF, lines - 2)
      next
    }
    /^========= / && !/COMPUTE-SANITIZER$|SUMMARY: 0 / && ++reports <= 10 { show($0) }
    { line[++lines] = $0 }
    END {
      printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped
      exit failed || !passed
    }' "$1"
}

# run_programs LOG FILTER
run_programs() {
  local program
  for program in "$root"/bin/tally-{*-tests,conformance}; do
    run_shards "$1" "$2" "$program"
  done
}

step_conformance() {
  local log=$logs/conformance.log
  : >"$log"
  run_programs "$log" '-*Ptxas*:*MemoryRanOut*'
  # Alone, because it takes all of the GPU's memory.
  jobs=1 run_shards "$log" '*MemoryRanOut*' "$root/bin/tally-unit-tests"
  summarize "$log"
}

step_pytest() {
  local log=$logs/pytest.log status
  # The workers share the cores. One that hangs prints its stack and is replaced.
  TALLY_REQUIRE_GPU=1 OMP_NUM_THREADS=1 python3 -u -m pytest "$root/test/python" \
    --numprocesses="$jobs" --quiet --tb=short -rfEsP --durations=10 \
    -o faulthandler_timeout=150 -o faulthandler_exit_on_timeout=true \
    "${pytest_options[@]}" >"$log" 2>&1
  status=$?
  tail -n 50 "$log" | cut -c 1-200
  return $status
}

step_rows() {
  local log=$logs/rows.log
  : >"$log"
  run_shards "$log" 'Rows*/cuda' "$root/bin/tally-conformance"
  summarize "$log"
}

step_tests() {
  local log=$logs/tests.log
  : >"$log"
  run_programs "$log" "$tests"
  summarize "$log"
}

# sanitize TOOL FILTER...
# The filter of --tests takes the place of these.
sanitize() {
  local tool=$1 log=$logs/$1.log filter
  shift
  : >"$log"
  [[ -z $tests ]] || set -- "$tests"
  for filter in "$@"; do
    run_shards "$log" "$filter" compute-sanitizer --tool "$tool" \
      --error-exitcode 99 --print-limit 20 "$root/bin/tally-conformance"
  done
  summarize "$log"
}

step_memcheck() { sanitize memcheck '*cuda*-Huge*:RowsLarge*'; }

step_racecheck() {
  # Small rows that go through shared memory, in each strategy.
  local shared=(
    'RowsAxes.Rule6_AlongMemory_Bits1?_Stages'
    'RowsAxes.Rule6_AlongMemory_Bits5_Stages'
    'RowsAxes.Rule6_Columns*_Bits1?_*'
    'RowsAxes.Rule6_Long*'
    'RowsSegments.Rule6_AroundPowers_*'
    'RowsLists.Rule6_LongAndShort_*'
    'RowsClip.Rule11_Model_Mixed_f32'
    'RowsExamples.Softmax')
  sanitize racecheck '*cuda*-Huge*:Rows*' "$(printf '%s/cuda:' "${shared[@]}")"
}

step_examples() {
  local log=$logs/examples.log built source device status=0
  built=$(mktemp -d) || return
  if CXX=g++ cmake -S "$root/examples/cpp" -B "$built" -G Ninja \
    -DCMAKE_PREFIX_PATH="$root" >"$log" 2>&1 &&
    cmake --build "$built" >>"$log" 2>&1; then
    for source in "$root"/examples/cpp/*.cpp; do
      for device in '' cuda; do
        "$built/$(basename "$source" .cpp)" ${device:+"$device"} 2>&1 |
          sed "s|^|${source##*/}: |" | tee -a "$log" || status=1
      done
    done
  else
    tail -n 30 "$log"
    status=1
  fi
  rm -rf "$built"
  return $status
}

step_real() {
  python3 -u "$root/test/real/scale_check_against_pytorch.py" \
    "$root/bin/tally" --device cuda 2>&1 | tee "$logs/real.log"
}

# run_table PROCESSOR
run_table() {
  python3 -u "$root/tools/bench/run.py" "$1" --filter "$rows" "${compile[@]}" \
    --runs "$runs" --out "$logs/$1.json" 2>&1 | tee "$logs/$1.log"
}

step_table() { run_table gpu; }
step_table_cpu() { run_table cpu; }

step_sweep() {
  python3 -u "$root/tools/bench/sweep.py" "$rows" 2>&1 | tee "$logs/sweep.log"
}

step_bench() {
  "$root/bin/tally-bench" "${bench_options[@]}" --json >"$logs/bench.json" ||
    return
  # Skipping is no error to tally-bench, but the GPU is why this script runs.
  ! grep -q '"status":"skipped"' "$logs/bench.json"
}

step_pytorch() {
  python3 -u "$root/tools/bench/gpu_peers.py" "$logs/bench.json" 2>&1 |
    tee "$logs/pytorch.log"
}

step_pybench() {
  { python3 "$root/tools/bench/python_bench.py" "${pybench_options[@]}" "${compile[@]}" \
    --json >"$logs/pybench.json"; } 2>&1 | tee "$logs/pybench.log"
}

while (($#)); do
  case $1 in
  -h | --help) usage && exit ;;
  --logs)
    [[ -n ${2-} ]] || refuse "--logs needs a folder"
    logs=$2
    shift
    ;;
  --jobs)
    [[ ${2-} =~ ^[1-9][0-9]*$ ]] || refuse "--jobs needs a positive number"
    jobs=$2
    shift
    ;;
  --runs)
    [[ ${2-} =~ ^[1-9][0-9]*$ ]] || refuse "--runs needs a positive number"
    runs=$2
    shift
    ;;
  --rows)
    [[ -n ${2-} ]] || refuse "--rows needs a pattern"
    rows=$2
    bench_options+=(--filter "$2")
    shift
    ;;
  --tests)
    [[ -n ${2-} ]] || refuse "--tests needs a filter"
    tests=$2
    shift
    ;;
  --pytests)
    [[ -n ${2-} ]] || refuse "--pytests needs an expression"
    pytest_options+=(-k "$2")
    shift
    ;;
  --pyrows)
    [[ -n ${2-} ]] || refuse "--pyrows needs a pattern"
    pybench_options+=(--filter "$2")
    shift
    ;;
  --compile) compile=(--compile) ;;
  --schedules)
    [[ -r ${2-} ]] || refuse "--schedules needs a file that can be read"
    bench_options+=(--schedules "$2")
    shift
    ;;
  --no-peers) bench_options+=(--no-peers) ;;
  *)
    [[ $(type -t "step_$1") == function ]] ||
      refuse "unknown step '$1'; --help lists them"
    steps+=("$1")
    ;;
  esac
  shift
done
((${#steps[@]})) || steps=("${default_steps[@]}")
[[ -n $tests || " ${steps[*]} " != *" tests "* ]] ||
  refuse "the step 'tests' needs --tests"
[[ -n $rows || " ${steps[*]} " != *" sweep "* ]] ||
  refuse "the step 'sweep' needs --rows"
[[ -d $root/bin ]] || refuse "run the copy in the archive that pack.sh makes"
mkdir -p -- "$logs" || exit 2

failed=()
for step in "${steps[@]}"; do
  echo "== $step"
  SECONDS=0
  "step_$step" || failed+=("$step")
  echo "== $step took $SECONDS s"
done
if ((${#failed[@]})); then
  echo "Failed: ${failed[*]}. The logs are in $logs."
  exit 1
fi
echo "Passed: ${steps[*]}"
