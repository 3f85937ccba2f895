find_package(JPEG REQUIRED)
gaso_module(USES pictures cuda PRIVATE JPEG::JPEG)

# NVRTC gets the text of the same files that the host's compiler includes.
file(GLOB kernels CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} kernels/*.hpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kernels})
foreach(kernel IN LISTS kernels)
  file(READ ${kernel} text)
  string(APPEND kernel_files "{\"jpeg/${kernel}\", R\"source(${text})source\"},\n")
endforeach()
file(CONFIGURE OUTPUT kernel_files.inc CONTENT "@kernel_files@" @ONLY)
target_include_directories(gaso_jpeg PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
