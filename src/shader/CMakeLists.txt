# glslang's package names these targets without looking for them.
find_package(SPIRV-Tools REQUIRED GLOBAL)
find_package(SPIRV-Tools-opt REQUIRED GLOBAL)
find_package(SPIRV-Tools-link REQUIRED GLOBAL)
find_package(glslang REQUIRED GLOBAL)
gaso_module(USES graph PRIVATE glslang::SPIRV glslang::glslang-default-resource-limits)

# glslang is built without the type information that this one check needs.
if(CMAKE_CXX_FLAGS_RELEASE MATCHES sanitize)
  set_property(SOURCE glsl.cpp APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=vptr)
endif()
