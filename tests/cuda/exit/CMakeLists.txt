# A program of its own, because compute-sanitizer hangs on a GoogleTest death test.
add_executable(cuda_exit_test exit_test.cpp)
target_link_libraries(cuda_exit_test PRIVATE gaso_cuda)
add_test(NAME Gpu.ObjectsWithStaticLifetimeExitCleanly COMMAND cuda_exit_test)
set_property(TEST Gpu.ObjectsWithStaticLifetimeExitCleanly PROPERTY SKIP_RETURN_CODE 77)
