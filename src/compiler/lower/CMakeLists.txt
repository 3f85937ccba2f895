gaso_module(USES graph)
