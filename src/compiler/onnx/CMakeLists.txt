find_path(GASO_PROTOZERO_INCLUDE protozero/pbf_reader.hpp REQUIRED)
gaso_module(USES network)
target_include_directories(gaso_onnx SYSTEM PRIVATE ${GASO_PROTOZERO_INCLUDE})
