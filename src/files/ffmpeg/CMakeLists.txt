# Always the shared libraries, which are the system's to license and update.
set(CMAKE_FIND_LIBRARY_SUFFIXES .so)
find_path(GASO_FFMPEG_INCLUDE libavformat/avformat.h PATH_SUFFIXES ffmpeg)
if(NOT GASO_FFMPEG_INCLUDE)
  message(FATAL_ERROR "FFmpeg's headers were not found. Install libavformat-dev, libavcodec-dev, "
                      "libswscale-dev, libswresample-dev and libgif-dev, or build without them with -DGASO_FFMPEG=OFF.")
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(gaso_ffmpeg MODULE ${sources})
set_target_properties(gaso_ffmpeg PROPERTIES CXX_VISIBILITY_PRESET hidden
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
# CPack warns of any shared object that has no versioned name.
target_link_options(gaso_ffmpeg PRIVATE LINKER:-soname,libgaso_ffmpeg.so.${PROJECT_VERSION})
target_include_directories(gaso_ffmpeg SYSTEM PRIVATE ${GASO_FFMPEG_INCLUDE})
target_link_libraries(gaso_ffmpeg PRIVATE gaso_video)
foreach(library avformat avcodec swscale swresample avutil gif)
  find_library(GASO_${library} ${library} REQUIRED)
  target_link_libraries(gaso_ffmpeg PRIVATE ${GASO_${library}})
endforeach()

# Its loops over pixels and palettes are vectorised only at this level.
set_property(SOURCE palette.cpp PROPERTY COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
