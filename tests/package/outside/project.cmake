# Someone else's CMakeLists.txt. Under that name, the tests' own build would take it in.
cmake_minimum_required(VERSION 3.25)
project(outside CXX)

if(GASO_URL)
  include(FetchContent)
  FetchContent_Declare(gaso GIT_REPOSITORY ${GASO_URL} GIT_TAG main)
  FetchContent_MakeAvailable(gaso)
else()
  find_package(gaso 0.1 REQUIRED COMPONENTS ${COMPONENTS})
endif()

add_executable(invert invert.cpp)
target_link_libraries(invert PRIVATE gaso::gaso)
if("scene" IN_LIST COMPONENTS)
  add_executable(paint paint.cpp)
  target_link_libraries(paint PRIVATE gaso::scene)
endif()
