gaso_module(USES base)
