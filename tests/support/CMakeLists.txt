add_library(gaso_test_support STATIC clips.cpp files.cpp images.cpp models.cpp random.cpp)
target_include_directories(gaso_test_support SYSTEM PRIVATE ${GASO_PROTOZERO_INCLUDE})
target_include_directories(gaso_test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(gaso_test_support PUBLIC gaso_image gaso_ir GTest::gmock)

# Apart from the rest, so that the tests of the lower modules need not link the engine.
add_library(gaso_test_devices STATIC devices.cpp)
target_link_libraries(gaso_test_devices PUBLIC gaso_test_support gaso_engine)

find_package(JPEG REQUIRED)
add_library(gaso_test_jpeg STATIC jpeg_files.cpp jpeg_on_host.cpp)
target_link_libraries(gaso_test_jpeg PUBLIC gaso_test_support gaso_jpeg PRIVATE JPEG::JPEG)
