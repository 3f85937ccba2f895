add_executable(through_cpp through_cpp.cpp)
target_link_libraries(through_cpp PRIVATE gaso::gaso)
