find_library(GASO_LIBRARY_webpdemux webpdemux REQUIRED)
find_library(GASO_LIBRARY_webp webp REQUIRED)
# Only its header: the library is loaded on first need.
find_path(GASO_LIBASS_INCLUDE ass/ass.h REQUIRED)
gaso_module(USES image PRIVATE ${GASO_LIBRARY_webpdemux} ${GASO_LIBRARY_webp})
target_include_directories(gaso_video SYSTEM PRIVATE ${GASO_LIBASS_INCLUDE})
set_property(SOURCE module.cpp PROPERTY COMPILE_DEFINITIONS
             "GASO_FFMPEG_RELEASES=$<JOIN:$<TARGET_PROPERTY:FFMPEG_RELEASES>,$<COMMA>>")
