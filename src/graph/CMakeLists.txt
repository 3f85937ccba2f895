gaso_module(USES image opt)
