# glslang's package names these targets without looking for them.
find_package(SPIRV-Tools REQUIRED GLOBAL)
find_package(SPIRV-Tools-opt REQUIRED GLOBAL)
find_package(SPIRV-Tools-link REQUIRED GLOBAL)
find_package(glslang REQUIRED GLOBAL)
find_path(GASO_SPIRV_INCLUDE spirv/unified1/spirv.hpp REQUIRED)
# Debian builds SPIRV-Tools as an archive, and others as a shared library.
gaso_module(USES graph PRIVATE glslang::SPIRV glslang::glslang-default-resource-limits
                               $<IF:$<TARGET_EXISTS:SPIRV-Tools-static>,SPIRV-Tools-static,SPIRV-Tools>)
target_include_directories(gaso_shader SYSTEM PUBLIC ${GASO_SPIRV_INCLUDE})
# The headers of glslang's tree have macros and global names of their own, and its classes have no
# type information.
set_source_files_properties(many_constants.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                                                          COMPILE_OPTIONS -fno-rtti)
# Makes spirv.hpp define HasResultAndType.
target_compile_definitions(gaso_shader PRIVATE SPV_ENABLE_UTILITY_CODE)

# glslang is built without the type information that this one check needs.
target_compile_options(gaso_shader PRIVATE -fno-sanitize=vptr)
