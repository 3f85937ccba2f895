gaso_module(USES cuda lower)
