gaso_test(gaso_opt)
