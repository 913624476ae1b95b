"""Keep patch series for TVM and tf2onnx, and build wheels from them."""
