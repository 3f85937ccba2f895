gaso_module(USES lower)
