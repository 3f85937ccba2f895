gaso_test(gaso_ir)
