gaso_test(gaso_engine)
add_dependencies(cli_test gaso)
