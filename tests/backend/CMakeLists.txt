gaso_test(gaso_test_devices)
set_property(SOURCE cpu_test.cpp PROPERTY COMPILE_DEFINITIONS $<$<BOOL:${GASO_CPU}>:GASO_CPU>)
