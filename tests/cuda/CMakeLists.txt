gaso_test(gaso_cuda gaso_backend_cuda)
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

function(add_nvrtc_stub major architectures)
  add_library(nvrtc_stub_${major} MODULE stub/nvrtc.cpp)
  target_compile_definitions(nvrtc_stub_${major} PRIVATE MAJOR=${major} ARCHITECTURES=${architectures})
  set_target_properties(nvrtc_stub_${major} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  add_dependencies(cuda_test nvrtc_stub_${major})
endfunction()
add_nvrtc_stub(12 50,61,70,75,80,90)
add_nvrtc_stub(13 75,80,90,120)
