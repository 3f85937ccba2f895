gaso_module(USES opt image)
