gaso_module(USES filters)
