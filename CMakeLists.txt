cmake_minimum_required(VERSION 3.25)
project(gaso VERSION 0.1.0 LANGUAGES C CXX)

option(GASO_CPU "Build the CPU back end, which needs LLVM and oneTBB" ON)
option(GASO_FFMPEG "Build the module for video other than Y4M, which needs FFmpeg 5.1 or later" ON)
option(GASO_TESTS "Build the tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(GASO_PYTHON "Build the Python package, for the interpreter that Python_EXECUTABLE names" OFF)
option(GASO_PORTABLE "Make binaries that run on a host without the build's packages" OFF)
option(GASO_WERROR "Treat warnings as errors" OFF)

include(cmake/Toolchain.cmake)
include(cmake/Modules.cmake)

# Each module may depend only on those before it.
foreach(module base image cuda video media ir opt whole graph shader filters chain lower backend/cuda
               backend/gl)
  add_subdirectory(src/${module})
endforeach()
if(GASO_CPU)
  add_subdirectory(src/backend/cpu)
endif()
if(GASO_FFMPEG)
  add_subdirectory(src/ffmpeg)
endif()
add_subdirectory(src/engine)
add_library(gaso::gaso ALIAS gaso_engine)
add_subdirectory(src/transcode)

add_subdirectory(cli)
if(GASO_PYTHON)
  add_subdirectory(python)
endif()

if(GASO_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(bench)
  add_subdirectory(tests)
endif()
