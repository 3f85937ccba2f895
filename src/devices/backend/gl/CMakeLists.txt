gaso_module(USES lower gl)
