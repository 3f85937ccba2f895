gaso_test(gaso_test_jpeg)
