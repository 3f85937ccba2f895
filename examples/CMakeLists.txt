add_executable(filter_picture filter_picture.cpp)
target_link_libraries(filter_picture PRIVATE gaso::gaso)
if(GASO_CPU)
  add_test(NAME examples.filter_picture COMMAND filter_picture squares.png)
  set_property(TEST examples.filter_picture
               PROPERTY ENVIRONMENT GASO_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache)
endif()
add_subdirectory(cuda)
