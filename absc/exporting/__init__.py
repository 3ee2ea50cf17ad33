"""`absc export`: a span run as ONNX graphs, which predict with no torch."""
