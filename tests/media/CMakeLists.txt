# The tests make kinds of file that gaso reads but does not write, with the libraries that it links.
gaso_test(gaso_engine)
find_package(ZLIB REQUIRED)
target_link_libraries(media_test PRIVATE ZLIB::ZLIB)
if(GASO_FFMPEG)
  add_dependencies(media_test gaso_ffmpeg)
endif()
