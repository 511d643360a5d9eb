<?xml version="1.0" encoding="utf-8"?>
<testsuites>
	<testsuite name="cart" time="0.003953" disabled="0" errors="0" tests="3" failures="1" skipped="1" hostname="sandbox">
		<testcase name="adds" time="0.002074" classname="test"/>
		<testsuite name="total" time="0.000871" disabled="0" errors="0" tests="3" failures="1" skipped="0" hostname="sandbox">
			<testcase name="sums" time="0.000399" classname="test" failure="got 3, want 4">
				<failure type="testCodeFailure" message="got 3, want 4">
Error [ERR_TEST_FAILURE]: got 3, want 4
    at new Promise (&lt;anonymous>)
    at Array.map (&lt;anonymous>) {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: Error: got 3, want 4
      at TestContext.&lt;anonymous> (/workspace/shop/cart.test.js:5:43)
      at Test.runInAsyncScope (node:async_hooks:206:9)
      at Test.run (node:internal/test_runner/test:796:25)
      at Test.start (node:internal/test_runner/test:702:17)
      at node:internal/test_runner/test:1133:71
      at node:internal/per_context/primordials:482:82
      at new Promise (&lt;anonymous>)
      at new SafePromise (node:internal/per_context/primordials:450:29)
      at node:internal/per_context/primordials:482:9
      at Array.map (&lt;anonymous>)
}
				</failure>
			</testcase>
			<testcase name="same" time="0.000143" classname="test"/>
			<testcase name="same" time="0.000091" classname="test"/>
		</testsuite>
		<testcase name="later" time="0.000095" classname="test">
			<skipped type="skipped" message="true"/>
		</testcase>
	</testsuite>
	<testcase name="taxes" time="0.000900" classname="test"/>
	<!-- tests 6 -->
	<!-- suites 2 -->
	<!-- pass 4 -->
	<!-- fail 1 -->
	<!-- cancelled 0 -->
	<!-- skipped 1 -->
	<!-- todo 0 -->
	<!-- duration_ms 96.220122 -->
</testsuites>
