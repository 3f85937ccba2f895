gaso_module(USES opt tasks)
