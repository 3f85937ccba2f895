# A project of its own, for a wheel of its own. It links nothing: gaso's Python module does the work.
cmake_minimum_required(VERSION 3.25)
project(vapoursynth_gaso LANGUAGES CXX)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
if(NOT GASO_VAPOURSYNTH_INCLUDE)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c "import importlib.util as u; print(u.find_spec('vapoursynth').submodule_search_locations[0])"
    OUTPUT_VARIABLE package OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(GASO_VAPOURSYNTH_INCLUDE ${package}/include)
endif()

add_library(gaso_vapoursynth MODULE plugin.cpp formats.cpp properties.cpp)
set_target_properties(gaso_vapoursynth PROPERTIES PREFIX "" OUTPUT_NAME gaso CXX_VISIBILITY_PRESET hidden)
target_compile_features(gaso_vapoursynth PRIVATE cxx_std_20)
target_compile_definitions(gaso_vapoursynth PRIVATE Py_LIMITED_API=0x030B0000)
target_include_directories(gaso_vapoursynth PRIVATE ../../include ../../src)
target_include_directories(gaso_vapoursynth SYSTEM PRIVATE ${GASO_VAPOURSYNTH_INCLUDE} ${Python_INCLUDE_DIRS})
# Python's functions are looked up at the first call, so a host without Python can still load it.
target_link_options(gaso_vapoursynth PRIVATE LINKER:-z,lazy)
# VapourSynth loads whatever lies there.
install(TARGETS gaso_vapoursynth DESTINATION vapoursynth/plugins)
