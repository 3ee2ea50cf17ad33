"""Measurements behind docs/speed.md. Run each as `python -m benchmarks.NAME` on an idle machine."""
