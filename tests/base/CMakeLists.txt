gaso_test(gaso_base)
