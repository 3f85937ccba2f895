cmake_minimum_required(VERSION 3.25)
project(gaso VERSION 0.2.0 LANGUAGES C CXX
        DESCRIPTION "Compiles chains of image filters and shaders for CUDA, the CPU or OpenGL")

option(GASO_CPU "Build the CPU back end, which needs LLVM and oneTBB" ON)
option(GASO_FFMPEG "Build the module for video other than Y4M, which needs FFmpeg 5.1 or later" ON)
option(GASO_SCENE "Build gaso::scene and the viewer, which need SDL2, assimp and others" ON)
option(GASO_TESTS "Build the tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(GASO_INSTALL "Install the command and the libraries, and not the Python package"
       ${PROJECT_IS_TOP_LEVEL})
option(GASO_PYTHON "Build the Python package, for the interpreter that Python_EXECUTABLE names" OFF)
option(GASO_PORTABLE "Make binaries that run on a host without the build's packages" OFF)
option(GASO_WERROR "Treat warnings as errors" OFF)
set(GASO_FFMPEG_ROOTS "" CACHE STRING "Prefixes of the FFmpeg releases to build modules for, newest first")
set(GASO_SANITIZED "" CACHE STRING "Targets to build with the address and undefined-behaviour sanitizers")

include(cmake/Toolchain.cmake)
include(cmake/Modules.cmake)

# Each module may depend only on those before it.
foreach(module base image colour devices/cuda devices/gl files/video files/pictures files/jpeg
               compiler/ir compiler/opt compiler/network compiler/tasks compiler/graph
               compiler/shader compiler/onnx filters chain
               compiler/lower devices/backend/cuda devices/backend/gl)
  add_subdirectory(src/${module})
endforeach()
if(GASO_CPU)
  add_subdirectory(src/devices/backend/cpu)
endif()
if(GASO_FFMPEG)
  add_subdirectory(src/files/ffmpeg)
endif()
add_subdirectory(src/engine)
add_subdirectory(src/jobs)
if(GASO_SCENE)
  add_subdirectory(src/scene)
  add_subdirectory(src/viewer)
endif()
include(cmake/Libraries.cmake)

add_subdirectory(cli)
if(GASO_INSTALL)
  add_subdirectory(packaging)
endif()
if(GASO_PYTHON)
  add_subdirectory(python)
endif()

if(GASO_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(bench)
  add_subdirectory(tests)
endif()

foreach(target IN LISTS GASO_SANITIZED)
  target_compile_options(${target} BEFORE PRIVATE -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_options(${target} PRIVATE -O1 -g1 -w -D_GLIBCXX_ASSERTIONS)
  target_link_options(${target} PUBLIC -fsanitize=address,undefined)
endforeach()
