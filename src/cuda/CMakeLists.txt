gaso_module(USES base)
add_library(gaso::cuda ALIAS gaso_cuda)
target_compile_features(gaso_cuda PUBLIC cxx_std_20)
