gaso_module(USES image)
