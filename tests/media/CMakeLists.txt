# The tests make kinds of file that gaso reads but does not write.
find_package(JPEG REQUIRED)
find_package(ZLIB REQUIRED)
gaso_test(gaso_media JPEG::JPEG ZLIB::ZLIB)
