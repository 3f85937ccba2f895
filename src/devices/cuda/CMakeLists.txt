gaso_module(USES base)
target_compile_features(gaso_cuda PUBLIC cxx_std_20)
