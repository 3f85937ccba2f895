# The tests make kinds of file that gaso reads but does not write, with the libraries that it links.
gaso_test(gaso_engine)
find_package(ZLIB REQUIRED)
target_link_libraries(pictures_test PRIVATE ZLIB::ZLIB)
if(GASO_FFMPEG)
  add_dependencies(pictures_test gaso_ffmpeg)
endif()
