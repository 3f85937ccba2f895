gaso_test(gaso_graph)
