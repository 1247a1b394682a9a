"""Turns a lane's journal into the conversation that the model is sent."""
