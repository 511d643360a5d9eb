<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="nextest-run" tests="4" failures="1" errors="0" uuid="44e1ac10-1e4a-49e9-a69c-667b334086fb" timestamp="2027-01-02T08:24:04.197+00:00" time="0.014">
    <testsuite name="shop" tests="2" disabled="0" errors="0" failures="0">
        <testcase name="tests::refuses" classname="shop" timestamp="2027-01-02T08:24:04.198+00:00" time="0.006">
        </testcase>
        <testcase name="tests::add" classname="shop" timestamp="2027-01-02T08:24:04.198+00:00" time="0.006">
        </testcase>
    </testsuite>
    <testsuite name="shop::cart" tests="2" disabled="0" errors="0" failures="1">
        <testcase name="add" classname="shop::cart" timestamp="2027-01-02T08:24:04.204+00:00" time="0.006">
        </testcase>
        <testcase name="total" classname="shop::cart" timestamp="2027-01-02T08:24:04.204+00:00" time="0.006">
            <failure message="thread &apos;total&apos; (25910) panicked at tests/cart.rs:2:22" type="test failure with exit code 101">thread &apos;total&apos; (25910) panicked at tests/cart.rs:2:22:
assertion `left == right` failed
  left: 3
 right: 4
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace</failure>
            <system-out>
running 1 test
test total ... FAILED

failures:

failures:
    total

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 1 filtered out; finished in 0.00s

</system-out>
            <system-err>
thread &apos;total&apos; (25910) panicked at tests/cart.rs:2:22:
assertion `left == right` failed
  left: 3
 right: 4
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
</system-err>
        </testcase>
    </testsuite>
</testsuites>
