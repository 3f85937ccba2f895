gaso_test()
