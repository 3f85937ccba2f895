# Each example is also a test. With no GPU it compiles its kernels and reports itself as skipped.
function(gaso_cuda_example name)
  add_executable(cuda_${name} ${name}.cpp)
  target_link_libraries(cuda_${name} PRIVATE gaso::cuda ${ARGN})
  add_test(NAME examples.cuda.${name} COMMAND cuda_${name})
  set_tests_properties(examples.cuda.${name} PROPERTIES SKIP_RETURN_CODE 77 RESOURCE_LOCK gpu
    ENVIRONMENT GASO_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache)
endfunction()

foreach(name 1_copy 2_first_kernel 3_reverse 4_coalescing 5_constant_and_ptx 7_overlap)
  gaso_cuda_example(${name})
endforeach()
gaso_cuda_example(6_texture_mean gaso::gaso)

find_package(CUDAToolkit QUIET)
if(CUDAToolkit_NVCC_EXECUTABLE AND TARGET CUDA::cublas)
  # One command, because enabling CMake's CUDA language would give nvcc the project's GCC flags.
  add_custom_command(OUTPUT 8_runtime_kernel.o DEPENDS 8_runtime_kernel.cu
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -ccbin ${CMAKE_CXX_COMPILER} -O2 -arch=all-major
            -Xcompiler -fPIC -c ${CMAKE_CURRENT_SOURCE_DIR}/8_runtime_kernel.cu -o 8_runtime_kernel.o)
  gaso_cuda_example(8_runtime CUDA::cublas CUDA::cudart)
  target_sources(cuda_8_runtime PRIVATE 8_runtime_kernel.o)
endif()
