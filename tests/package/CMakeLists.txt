if(GASO_INSTALL AND GASO_CPU)
  add_test(NAME package.works_once_installed
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_install.sh ${PROJECT_BINARY_DIR})
  set_property(TEST package.works_once_installed PROPERTY ENVIRONMENT
    GASO_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache CXX=${CMAKE_CXX_COMPILER}
    "CXXFLAGS=${CMAKE_CXX_FLAGS_RELEASE}" SCENE=$<BOOL:${GASO_SCENE}> FFMPEG=$<BOOL:${GASO_FFMPEG}>)
endif()

if(GASO_SCENE)
  # For the lint, which needs to know how each file is compiled.
  add_library(gaso_outside OBJECT EXCLUDE_FROM_ALL outside/invert.cpp outside/paint.cpp)
  target_link_libraries(gaso_outside PRIVATE gaso::scene)
  set_target_properties(gaso_outside PROPERTIES UNITY_BUILD OFF)
endif()
