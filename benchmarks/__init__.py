"""Time TVM beside onnxruntime, OpenVINO, TensorFlow and XLA. Run `python -m benchmarks`."""
