gaso_module(USES onnx pictures shader)
