<?xml version="1.0" encoding="UTF-8" ?>
<testsuites name="vitest tests" tests="6" failures="1" errors="0" time="0.008712755">
    <testsuite name="cart.test.js" timestamp="2027-01-02T08:24:08.545Z" hostname="sandbox" tests="5" failures="1" errors="0" skipped="1" time="0.006618396">
        <testcase classname="cart.test.js" name="cart &gt; adds" time="0.002926265">
            <system-out>
{
  chatter: [32m&apos;of a passing test, long enough to be wrapped over lines&apos;[39m,
  more: [32m&apos;xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx&apos;[39m
}

            </system-out>
        </testcase>
        <testcase classname="cart.test.js" name="cart &gt; total &gt; sums" time="0.002223962">
            <failure message="got 3, want 4" type="Error">
Error: got 3, want 4
 ❯ cart.test.js:5:43
            </failure>
        </testcase>
        <testcase classname="cart.test.js" name="cart &gt; total &gt; same" time="0.000123423">
        </testcase>
        <testcase classname="cart.test.js" name="cart &gt; total &gt; same" time="0.000166737">
        </testcase>
        <testcase classname="cart.test.js" name="cart &gt; later" time="0">
            <skipped/>
        </testcase>
    </testsuite>
    <testsuite name="tax.test.js" timestamp="2027-01-02T08:24:08.550Z" hostname="sandbox" tests="1" failures="0" errors="0" skipped="0" time="0.002094359">
        <testcase classname="tax.test.js" name="taxes" time="0.001045933">
        </testcase>
    </testsuite>
</testsuites>
