# LLVM names its own few dependencies, which every Linux has, as shared objects.
set(CMAKE_FIND_LIBRARY_SUFFIXES .so .a)
find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19 GLOBAL)
find_package(TBB REQUIRED GLOBAL)
gaso_carry_library(TBB::tbb)

llvm_map_components_to_libnames(llvm_libraries
  bitwriter orcjit instcombine scalaropts passes nativecodegen)
gaso_module(USES lower PRIVATE ${llvm_libraries} TBB::tbb)
target_include_directories(gaso_backend_cpu SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
