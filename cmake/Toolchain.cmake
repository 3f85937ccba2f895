set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Most of a source's time goes into the headers that all share, so sources are compiled in batches.
# Names in the unnamed namespaces of one target must therefore differ.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
endif()
set(CMAKE_UNITY_BUILD_BATCH_SIZE 14)

# The shared libraries export gaso's functions, which must not stop them being inlined.
add_compile_options(-fno-semantic-interposition)
# Contraction would make the interpreter round differently from the generated code.
add_compile_options(-ffp-contract=off -Wall -Wextra -Wshadow -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 reports these falsely inside std::string, std::optional and std::vector.
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized -Wno-array-bounds
                      -Wno-stringop-overflow)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
  # Later ones still report this one, for any empty std::optional that is moved.
  add_compile_options(-Wno-maybe-uninitialized)
endif()
if(GASO_WERROR)
  add_compile_options(-Werror)
endif()

find_program(GASO_CCACHE ccache)
if(GASO_CCACHE AND PROJECT_IS_TOP_LEVEL)
  # With a base directory, every checkout and preset shares one cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
                                  CCACHE_NOHASHDIR=1 ${GASO_CCACHE})
endif()
find_program(GASO_MOLD mold)
if(GASO_MOLD AND PROJECT_IS_TOP_LEVEL)
  add_link_options(-fuse-ld=mold)
endif()
add_link_options(LINKER:--gc-sections LINKER:--as-needed)
# Mesa loads an LLVM of its own into the same process, so ours must export nothing. But Clang's
# sanitizers are archives too, and must export their malloc.
if(NOT CMAKE_CXX_FLAGS_RELEASE MATCHES fuzzer)
  add_link_options(LINKER:--exclude-libs,ALL)
endif()

if(GASO_PORTABLE)
  list(PREPEND CMAKE_FIND_LIBRARY_SUFFIXES .a)
  add_link_options(-s)
  set(CMAKE_BUILD_RPATH $ORIGIN)
endif()

find_package(Threads REQUIRED)

# Puts a library that Debian ships only as a shared object beside portable binaries.
function(gaso_carry_library target)
  if(GASO_PORTABLE)
    string(MAKE_C_IDENTIFIER carry_${target} name)
    add_custom_target(${name} ALL
      COMMAND ${CMAKE_COMMAND} -E make_directory ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}
      COMMAND ${CMAKE_COMMAND} -E copy_if_different $<TARGET_SONAME_FILE:${target}>
              ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  endif()
endfunction()
