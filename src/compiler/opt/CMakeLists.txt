gaso_module(USES ir)
