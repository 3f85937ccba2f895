find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(gaso_cli STATIC ${sources})
target_link_libraries(gaso_cli PUBLIC gaso_jobs PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
target_include_directories(gaso_cli INTERFACE .)
add_executable(gaso main.cpp)
# The shared libraries come before the modules' archives, so no program has its own copy of LLVM.
target_link_libraries(gaso PRIVATE gaso_cli gaso::gaso gaso::cuda)
set_property(SOURCE command_line.cpp PROPERTY COMPILE_DEFINITIONS GASO_VERSION="${PROJECT_VERSION}")
# These are slow to compile and take no time to run.
set_property(SOURCE command_line.cpp json.cpp PROPERTY COMPILE_OPTIONS -O1)

if(GASO_SCENE)
  add_executable(gaso-scene scene/main.cpp scene/render.cpp scene/view.cpp)
  target_link_libraries(gaso-scene PRIVATE gaso_cli gaso_viewer gaso::scene gaso::gaso gaso::cuda)
  add_dependencies(gaso gaso-scene)
endif()
