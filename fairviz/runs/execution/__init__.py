"""Carrying runs out: fitting, measuring, the queue, workers and batches."""
