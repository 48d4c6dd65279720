"""The graph that `langgraph dev` serves. The server brings the checkpointer, and its form brings the settings."""

from .owner import build_graph

graph = build_graph()
