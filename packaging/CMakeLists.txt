# What `cmake --install` and `cpack` make; see docs/install.md.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(private ${CMAKE_INSTALL_LIBDIR}/gaso)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/gaso)

file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(gaso PROPERTIES INSTALL_RPATH $ORIGIN/${libraries})
install(TARGETS gaso)
# The libraries look for their modules and helper programs in this folder.
foreach(target gaso-scene gaso-read-model ${GASO_FFMPEG_MODULES})
  if(TARGET ${target})
    set_target_properties(${target} PROPERTIES INSTALL_RPATH $ORIGIN/..)
    install(TARGETS ${target} DESTINATION ${private})
  endif()
endforeach()

file(RELATIVE_PATH pc_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
function(gaso_install_library name pc_name pc_description pc_requires)
  if(NOT TARGET gaso_public_${name})
    return()
  endif()
  install(TARGETS gaso_public_${name} EXPORT gaso_${name} INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT gaso_${name} NAMESPACE gaso:: FILE targets-${name}.cmake DESTINATION ${package})
  get_target_property(pc_library gaso_public_${name} OUTPUT_NAME)
  configure_file(gaso.pc.in ${pc_name}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${pc_name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
gaso_install_library(cuda gaso-cuda "A safe layer over the CUDA driver" "")
gaso_install_library(gaso gaso "${PROJECT_DESCRIPTION}" gaso-cuda)
gaso_install_library(scene gaso-scene "Models, sprites and text, with chains as post-processes" gaso)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/gaso TYPE INCLUDE)

write_basic_package_version_file(gaso-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES gaso-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/gaso-config-version.cmake DESTINATION ${package})

add_custom_command(OUTPUT gaso.1 DEPENDS gaso write_manual.cmake gaso.1.in
  COMMAND ${CMAKE_COMMAND} -DGASO=$<TARGET_FILE:gaso> -DVERSION=${PROJECT_VERSION}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/write_manual.cmake)
add_custom_target(gaso_manual ALL DEPENDS gaso.1)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/gaso.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES completion.bash RENAME gaso DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md
              ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)
# These are compiled in, so their notices go with the binaries.
foreach(part llvm-19-dev glslang-dev spirv-tools spirv-headers libcli11-dev nlohmann-json3-dev
                libprotozero-dev libfmt-dev libglm-dev libimgui-dev)
  if(EXISTS /usr/share/doc/${part}/copyright)
    file(REAL_PATH /usr/share/doc/${part}/copyright notice)
    install(FILES ${notice} RENAME ${part} DESTINATION ${CMAKE_INSTALL_DOCDIR}/notices)
  endif()
endforeach()
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/examples TYPE DOC)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The gaso project")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/../dist)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION graphics)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "The command, and the C++ libraries with their headers.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
# These are loaded only when they are needed.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
    "libegl1, libgles2, libgl1-mesa-dri, libass9, libheif1, libavif${GASO_AVIF_SOVERSION}, fonts-dejavu-core")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS libglm-dev)
include(CPack)
