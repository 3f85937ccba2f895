gaso_module(USES opt whole)
