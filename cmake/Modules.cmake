# Makes the current folder under src/ a library named after it, such as gaso_backend_cpu.
# The folders compiler, devices and files only group modules, and are no part of a name or an include.
# Its headers are reached through a link that only its dependents see, so including a module
# without depending on it fails to build.
function(gaso_module)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "" "USES;PRIVATE")
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR}/src ${CMAKE_CURRENT_SOURCE_DIR})
  string(REGEX REPLACE "^(compiler|devices|files)/" "" folder ${folder})
  string(REPLACE / _ name ${folder})
  set(root ${PROJECT_BINARY_DIR}/modules/${name})
  cmake_path(GET folder PARENT_PATH parent)
  file(MAKE_DIRECTORY ${root}/${parent})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${root}/${folder} SYMBOLIC)

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(gaso_${name} STATIC ${sources})
  list(TRANSFORM arg_USES PREPEND gaso_)
  target_include_directories(gaso_${name} PUBLIC ${root} ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(gaso_${name} PUBLIC ${arg_USES} PRIVATE ${arg_PRIVATE})

  list(FILTER arg_PRIVATE EXCLUDE REGEX ^gaso_)
  add_library(gaso_${name}_third_parties INTERFACE)
  target_link_libraries(gaso_${name}_third_parties INTERFACE ${arg_PRIVATE})
endfunction()

# Puts these modules in the target, without the modules that they use, which it must get from shared
# libraries. Given the archives too, a linker may take a second copy of the compiler and of LLVM.
function(gaso_include_modules target)
  foreach(module IN LISTS ARGN)
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:gaso_${module}>)
    target_include_directories(${target} PRIVATE $<TARGET_PROPERTY:gaso_${module},INTERFACE_INCLUDE_DIRECTORIES>)
    target_link_options(${target} PRIVATE $<TARGET_PROPERTY:gaso_${module},INTERFACE_LINK_OPTIONS>)
    target_link_libraries(${target} PRIVATE $<TARGET_NAME_IF_EXISTS:gaso_${module}_third_parties>)
  endforeach()
  target_link_libraries(${target} PRIVATE fmt::fmt Threads::Threads)
endfunction()

# Lets the target include NAME.text, which is the file's text as a string literal.
function(gaso_embed target file)
  cmake_path(GET file FILENAME name)
  file(READ ${file} text)
  file(CONFIGURE OUTPUT embedded/${name}.text CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded)
endfunction()

# Makes the current folder under tests/ one GoogleTest program, such as ir_test.
function(gaso_test)
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR}/tests ${CMAKE_CURRENT_SOURCE_DIR})
  string(REPLACE / _ name ${folder}_test)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE ${ARGN} gaso_test_support GTest::gmock_main)
  target_compile_options(${name} PRIVATE -O1)
  gaso_discover(${name})
endfunction()

function(gaso_discover program)
  gtest_discover_tests(${program} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
    PROPERTIES ENVIRONMENT GASO_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache TIMEOUT 600
               LABELS ${program})
endfunction()
