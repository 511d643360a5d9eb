<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="0" failures="1" skipped="2" tests="5" time="0.046" timestamp="2027-01-02T08:23:59.458493+00:00" hostname="sandbox"><testcase classname="tests.test_cart" name="test_add" time="0.001" /><testcase classname="tests.test_cart.TestTotal" name="test_items[a - b]" time="0.003"><failure message="AssertionError: in /tmp/pytest-of-agent/pytest-1/test_items_a___b_0 &lt;object object at 0x7f1547da5820&gt;&#10;assert 'a - b' == 'two'&#10;  &#10;  - two&#10;  + a - b">self = &lt;test_cart.TestTotal object at 0x7f154631ec90&gt;, n = 'a - b'
tmp_path = PosixPath('/tmp/pytest-of-agent/pytest-1/test_items_a___b_0')

    @pytest.mark.parametrize("n", ["a - b", "two"])
&gt;   def test_items(self, n, tmp_path): assert n == "two", f"in {tmp_path} {object()}"
                                       ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
E   AssertionError: in /tmp/pytest-of-agent/pytest-1/test_items_a___b_0 &lt;object object at 0x7f1547da5820&gt;
E   assert 'a - b' == 'two'
E     
E     - two
E     + a - b

tests/test_cart.py:5: AssertionError</failure></testcase><testcase classname="tests.test_cart.TestTotal" name="test_items[two]" time="0.001" /><testcase classname="tests.test_cart" name="test_later" time="0.000"><skipped type="pytest.skip" message="later">/workspace/shop/tests/test_cart.py:6: later</skipped></testcase><testcase classname="tests.test_cart" name="test_known" time="0.000"><skipped type="pytest.xfail" message="" /></testcase></testsuite></testsuites>