gaso_test(gaso_test_devices)
target_compile_definitions(chain_test PRIVATE GASO_DOCS="${PROJECT_SOURCE_DIR}/docs")
