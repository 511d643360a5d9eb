<testsuites id="" name="" tests="6" failures="0" skipped="1" errors="1" time="1.310421">
<testsuite name="cart.test.js" timestamp="2027-01-02T08:24:11.597Z" hostname="" tests="5" failures="0" skipped="1" time="0.006" errors="1">
<testcase name="cart › adds" classname="cart.test.js" time="0.003">
<system-out>
<![CDATA[{
  chatter: [32m'of a passing test, long enough to be wrapped over lines'[39m,
  more: [32m'xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx'[39m
}
]]>
</system-out>
</testcase>
<testcase name="cart › total › sums" classname="cart.test.js" time="0.001">
<system-out>
<![CDATA[
[[ATTACHMENT|../js/pw/test-results/cart-cart-total-sums/error-context.md]]
]]>
</system-out>
<error message="got 3, want 4" type="Error">
<![CDATA[  cart.test.js:5:5 › cart › total › sums ───────────────────────────────────────────────────────────

    Error: got 3, want 4

      3 |   it('adds', () => { console.log({ chatter: 'of a passing test, long enough to be wrapped over lines', more: 'x'.repeat(40) }) })
      4 |   describe('total', () => {
    > 5 |     it('sums', () => { if (3 !== 4) throw new Error('got 3, want 4') })
        |                                           ^
      6 |     it('other', () => {})
      7 |     it('same', () => {})
      8 |   })
        at /workspace/shop/cart.test.js:5:43

    Error Context: test-results/cart-cart-total-sums/error-context.md
]]>
</error>
</testcase>
<testcase name="cart › total › other" classname="cart.test.js" time="0.002">
</testcase>
<testcase name="cart › total › same" classname="cart.test.js" time="0">
</testcase>
<testcase name="cart › later" classname="cart.test.js">
<properties>
<property name="skip" value="">
</property>
</properties>
<skipped>
</skipped>
</testcase>
</testsuite>
<testsuite name="tax.test.js" timestamp="2027-01-02T08:24:11.597Z" hostname="" tests="1" failures="0" skipped="0" time="0" errors="0">
<testcase name="taxes" classname="tax.test.js" time="0">
</testcase>
</testsuite>
</testsuites>