gaso_test(gaso_test_devices)
# Its operator new must not be inlined into the tests.
set_property(SOURCE allocations.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
