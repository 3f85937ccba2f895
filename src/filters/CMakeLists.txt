gaso_module(USES media shader)
