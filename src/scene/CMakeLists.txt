find_package(PkgConfig REQUIRED)
# Even a portable build takes these as shared objects: their archives need dozens of others.
set(CMAKE_FIND_LIBRARY_SUFFIXES .so)
pkg_check_modules(scene_libraries REQUIRED IMPORTED_TARGET
  assimp>=5.2 sdl2>=2.0.22 freetype2 harfbuzz fontconfig stb)
find_package(glm REQUIRED)
find_package(nlohmann_json REQUIRED)

gaso_module(USES engine
  PRIVATE gaso_gl gaso_pictures PkgConfig::scene_libraries nlohmann_json::nlohmann_json)
target_link_libraries(gaso_scene PUBLIC glm::glm)

add_executable(gaso-read-model model/helper/main.cpp model/assimp_reader.cpp)
target_include_directories(gaso-read-model PRIVATE $<TARGET_PROPERTY:gaso_scene,INCLUDE_DIRECTORIES>)
target_link_libraries(gaso-read-model
  PRIVATE gaso_base PkgConfig::scene_libraries nlohmann_json::nlohmann_json)
add_dependencies(gaso_scene gaso-read-model)
