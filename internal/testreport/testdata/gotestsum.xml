<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="6" failures="2" errors="0" time="0.004767">
	<testsuite tests="5" failures="2" skipped="1" time="0.003000" name="shop/cart" timestamp="2027-01-02T08:23:57Z">
		<properties>
			<property name="go.version" value="go1.26.8 linux/amd64"></property>
		</properties>
		<testcase classname="shop/cart" name="TestTotal/two_items" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestTotal/two_items&#xA;=== PAUSE TestTotal/two_items&#xA;=== CONT  TestTotal/two_items&#xA;    a_test.go:6: got 3, want 4 in /tmp/TestTotaltwo_items2514244532/001 at 0x1a0f45d5a908&#xA;--- FAIL: TestTotal/two_items (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="shop/cart" name="TestTotal" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestTotal&#xA;--- FAIL: TestTotal (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="shop/cart" name="TestLater" time="0.000000">
			<skipped message="=== RUN   TestLater&#xA;    a_test.go:8: later&#xA;--- SKIP: TestLater (0.00s)&#xA;"></skipped>
		</testcase>
		<testcase classname="shop/cart" name="TestAdd" time="0.000000"></testcase>
		<testcase classname="shop/cart" name="TestTotal/empty" time="0.000000"></testcase>
	</testsuite>
	<testsuite tests="0" failures="0" time="0.000000" name="shop/cmd" timestamp="2027-01-02T08:23:57Z">
		<properties>
			<property name="go.version" value="go1.26.8 linux/amd64"></property>
		</properties>
	</testsuite>
	<testsuite tests="1" failures="0" time="0.004000" name="shop/tax" timestamp="2027-01-02T08:23:57Z">
		<properties>
			<property name="go.version" value="go1.26.8 linux/amd64"></property>
		</properties>
		<testcase classname="shop/tax" name="TestAdd" time="0.000000"></testcase>
	</testsuite>
</testsuites>