gaso_module(USES network)
# The loops over samples are written for the vectoriser, which -O2 holds back.
target_compile_options(gaso_tasks PRIVATE $<$<CONFIG:Release>:-O3>)
