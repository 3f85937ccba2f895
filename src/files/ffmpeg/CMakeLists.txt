# Always the shared libraries, which are the system's to license and update.
set(CMAKE_FIND_LIBRARY_SUFFIXES .so)
find_library(GASO_GIF gif REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
# Its loops over pixels and palettes are vectorised only at this level.
set_property(SOURCE palette.cpp PROPERTY COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
add_custom_target(gaso_ffmpeg)

# Adds the module for the FFmpeg under `root` to GASO_FFMPEG_MODULES.
function(gaso_ffmpeg_module root)
  find_path(headers libavformat/version_major.h HINTS ${root}/include PATH_SUFFIXES ffmpeg NO_CACHE)
  if(NOT headers)
    message(FATAL_ERROR "The headers of FFmpeg 5.1 or later were not found. Install libavformat-dev, "
                        "libavcodec-dev, libswscale-dev and libswresample-dev, or build without them "
                        "with -DGASO_FFMPEG=OFF.")
  endif()
  file(STRINGS ${headers}/libavformat/version_major.h line REGEX "define LIBAVFORMAT_VERSION_MAJOR")
  string(REGEX MATCH "[0-9]+" major "${line}")
  math(EXPR release "${major} - 54")  # FFmpeg 5 has libavformat 59.
  set(module gaso_ffmpeg${release})

  add_library(${module} MODULE ${sources})
  set_target_properties(${module} PROPERTIES CXX_VISIBILITY_PRESET hidden
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  # CPack warns of any shared object that has no versioned name. Binding at once turns away a
  # release that has the same number but lacks a function, as 5.0 does.
  target_link_options(${module} PRIVATE LINKER:-soname,lib${module}.so.${PROJECT_VERSION} LINKER:-z,now)
  target_include_directories(${module} SYSTEM PRIVATE ${headers})
  foreach(name avformat avcodec swscale swresample avutil)
    find_library(${name}_file ${name} HINTS ${root}/lib NO_CACHE REQUIRED)
    target_link_libraries(${module} PRIVATE ${${name}_file})
  endforeach()
  target_link_libraries(${module} PRIVATE gaso_video ${GASO_GIF})

  add_dependencies(gaso_ffmpeg ${module})
  set_property(TARGET gaso_video APPEND PROPERTY FFMPEG_RELEASES ${release})
  set(GASO_FFMPEG_MODULES ${GASO_FFMPEG_MODULES} ${module} PARENT_SCOPE)
endfunction()

foreach(root IN LISTS GASO_FFMPEG_ROOTS)
  gaso_ffmpeg_module(${root})
endforeach()
if(NOT GASO_FFMPEG_ROOTS)
  gaso_ffmpeg_module(${CMAKE_INSTALL_PREFIX})
endif()
set(GASO_FFMPEG_MODULES ${GASO_FFMPEG_MODULES} PARENT_SCOPE)
