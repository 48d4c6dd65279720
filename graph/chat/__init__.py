"""The agent as a graph of messages."""
