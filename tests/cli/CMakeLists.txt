gaso_test(gaso_engine gaso_video)
add_dependencies(cli_test gaso)
