# The targets that other programs link: gaso::cuda, gaso::gaso and gaso::scene.

# Joins the objects of MODULES into a shared library, which takes all else from those in ABOVE.
function(gaso_public_library name file)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "MODULES;ABOVE")
  if(GASO_PORTABLE)
    # Debian's static libraries cannot go into a shared one.
    list(GET arg_MODULES -1 top)
    add_library(gaso::${name} ALIAS gaso_${top})
    return()
  endif()
  set(target gaso_public_${name})
  add_library(${target} SHARED)
  gaso_include_modules(${target} ${arg_MODULES})
  add_library(gaso::${name} ALIAS ${target})
  # Beside the module for FFmpeg. Releases keep source compatible, and not binaries.
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${file} EXPORT_NAME ${name} LINKER_LANGUAGE CXX VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR} INSTALL_RPATH $ORIGIN
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  target_link_libraries(${target} PUBLIC ${arg_ABOVE})
  target_link_options(${target} PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
  # Its threads and exit handlers outlive a dlclose.
  target_link_options(${target} PRIVATE LINKER:-z,nodelete)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
endfunction()

gaso_public_library(cuda gaso_cuda MODULES base cuda)
set(modules image colour gl video pictures jpeg ir opt network tasks graph shader onnx filters chain lower backend_cuda backend_gl)
if(GASO_CPU)
  list(APPEND modules backend_cpu)
endif()
gaso_public_library(gaso gaso MODULES ${modules} engine jobs ABOVE gaso::cuda)
if(GASO_FFMPEG AND NOT GASO_PORTABLE)
  add_dependencies(gaso_public_gaso gaso_ffmpeg)
endif()
if(GASO_SCENE)
  find_package(glm REQUIRED)
  gaso_public_library(scene gaso_scene MODULES scene ABOVE gaso::gaso gaso::cuda glm::glm)
endif()
