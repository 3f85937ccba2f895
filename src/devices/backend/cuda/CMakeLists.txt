gaso_module(USES cuda lower)
gaso_embed(gaso_backend_cuda ${PROJECT_SOURCE_DIR}/src/compiler/tasks/resampling.hpp)
gaso_embed(gaso_backend_cuda ${PROJECT_SOURCE_DIR}/src/compiler/network/winograd_transforms.hpp)
