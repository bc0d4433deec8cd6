"""Sends a run's files to Weights & Biases and MLflow. rl/tracking/trackers.cpp is its other end."""
