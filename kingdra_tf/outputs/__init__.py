"""What a run writes: assignments, the report, TensorBoard, the model and its export."""
