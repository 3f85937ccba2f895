gaso_test(gaso_cuda)
target_sources(cuda_test PRIVATE ../engine/allocations.cpp)
set_property(SOURCE ../engine/allocations.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)

# Built in, so that the program can be copied to a GPU host by itself.
file(READ texture-samples.csv samples)
file(CONFIGURE OUTPUT texture_samples.inc CONTENT "R\"(${samples})\"\n")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS texture-samples.csv)
target_include_directories(cuda_test PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

find_package(CUDAToolkit QUIET)
if(CUDAToolkit_FOUND)
  target_include_directories(cuda_test SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
endif()
