find_package(PNG REQUIRED)
find_package(ZLIB REQUIRED)
find_package(JPEG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(codecs REQUIRED libtiff-4>=4.5 libwebpdemux libwebpmux libdeflate)
if(GASO_PORTABLE)
  set(codecs_LIBRARIES ${codecs_STATIC_LIBRARIES})
  list(REMOVE_ITEM codecs_LIBRARIES m pthread)
endif()
foreach(name ${codecs_LIBRARIES})
  find_library(GASO_LIBRARY_${name} ${name} HINTS ${codecs_LIBRARY_DIRS} REQUIRED)
  list(APPEND libraries ${GASO_LIBRARY_${name}})
endforeach()

find_library(GASO_PUGIXML pugixml REQUIRED)
find_package(OpenEXR 3.1 REQUIRED)
foreach(library OpenEXR::OpenEXR OpenEXR::IlmThread OpenEXR::Iex Imath::Imath)
  gaso_carry_library(${library})
endforeach()

# These two are loaded on first need, so only their headers are used here.
pkg_check_modules(heif REQUIRED libheif>=1.13 libavif>=0.11)
find_library(GASO_AVIF libavif.so HINTS ${heif_LIBRARY_DIRS} REQUIRED)
file(REAL_PATH ${GASO_AVIF} avif)
string(REGEX REPLACE ".*\\.so\\.([0-9]+).*" "\\1" avif ${avif})
set(GASO_AVIF_SOVERSION ${avif} CACHE INTERNAL "")
set_property(SOURCE avif.cpp PROPERTY COMPILE_DEFINITIONS GASO_AVIF_SOVERSION="${avif}")

gaso_module(USES colour video
            PRIVATE PNG::PNG ZLIB::ZLIB ${libraries} JPEG::JPEG OpenEXR::OpenEXR ${GASO_PUGIXML})
target_include_directories(gaso_pictures SYSTEM PRIVATE ${codecs_INCLUDE_DIRS} ${heif_INCLUDE_DIRS})
# OpenEXR's headers are slow to read, and have many short names.
set_property(SOURCE exr.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)

# Their loops over samples are vectorised only at this level.
set_property(SOURCE png_encode.cpp picture.cpp PROPERTY COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
