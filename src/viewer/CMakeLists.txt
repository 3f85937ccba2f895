find_package(PkgConfig REQUIRED)
pkg_check_modules(imgui REQUIRED IMPORTED_TARGET imgui)

gaso_module(USES scene jobs pictures PRIVATE PkgConfig::imgui)
