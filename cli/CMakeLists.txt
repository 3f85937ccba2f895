find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(gaso ${sources})
target_link_libraries(gaso PRIVATE gaso::gaso CLI11::CLI11 nlohmann_json::nlohmann_json)
set_property(SOURCE command_line.cpp PROPERTY COMPILE_DEFINITIONS GASO_VERSION="${PROJECT_VERSION}")
# These are slow to compile and take no time to run.
set_property(SOURCE command_line.cpp json.cpp PROPERTY COMPILE_OPTIONS -O1)
