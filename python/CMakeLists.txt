# Leaves an importable package in python/gaso of the build folder, and installs one for the wheel.
if(GASO_PORTABLE)
  message(FATAL_ERROR "A Python module cannot link Debian's static libraries; use the preset "
                      "gpu-python, which carries the shared ones")
endif()
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

set(package ${CMAKE_CURRENT_BINARY_DIR}/gaso)
file(MAKE_DIRECTORY ${package})
file(GLOB files CONFIGURE_DEPENDS gaso/*.py gaso/*.pyi gaso/py.typed)
foreach(file IN LISTS files)
  cmake_path(GET file FILENAME name)
  file(CREATE_LINK ${file} ${package}/${name} SYMBOLIC)
endforeach()

file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
# A wheel that Python 3.12 or later builds has the stable ABI, and so serves every later Python.
nanobind_add_module(gaso_native STABLE_ABI NB_SUPPRESS_WARNINGS NOMINSIZE PROTECT_STACK ${sources})
get_target_property(nanobind_library gaso_native LINK_LIBRARIES)
list(FILTER nanobind_library INCLUDE REGEX "^nanobind")
target_compile_options(${nanobind_library} PRIVATE -w)
target_link_libraries(gaso_native PRIVATE gaso_cli gaso_video)
set_target_properties(gaso_native PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})
set_property(SOURCE native/module.cpp PROPERTY COMPILE_DEFINITIONS
             GASO_VERSION="${PROJECT_VERSION}" $<$<BOOL:${GASO_CPU}>:GASO_CPU>)

add_custom_command(OUTPUT ${package}/filters.py
  COMMAND ${Python_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/write_filters.py
          $<TARGET_FILE:gaso_native> ${package}/filters.py
  DEPENDS gaso_native write_filters.py)
add_custom_target(gaso_python ALL DEPENDS ${package}/filters.py)

foreach(module IN LISTS GASO_FFMPEG_MODULES)
  add_dependencies(gaso_python ${module})
  add_custom_command(TARGET gaso_python POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E copy_if_different $<TARGET_FILE:${module}> ${package})
endforeach()

if(GASO_INSTALL)
  return()
endif()
# The wheel takes the component "python". The other makes a folder that runs on another host.
set_target_properties(gaso_native PROPERTIES INSTALL_RPATH $ORIGIN)
target_link_options(gaso_native PRIVATE LINKER:--disable-new-dtags)
install(TARGETS gaso_native RUNTIME_DEPENDENCY_SET needed LIBRARY DESTINATION gaso COMPONENT python)
install(FILES ${package}/filters.py DESTINATION gaso COMPONENT python)
install(FILES ${files} DESTINATION gaso COMPONENT standalone)
install(RUNTIME_DEPENDENCY_SET needed DESTINATION gaso COMPONENT standalone
        PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|gcc_s|stdc..)[.]so")
install(TARGETS ${GASO_FFMPEG_MODULES} LIBRARY DESTINATION gaso COMPONENT python)
