gaso_module(USES pictures shader)
