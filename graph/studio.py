"""The graphs that `langgraph dev` serves. The server brings the checkpointer, and its form brings the settings."""

from .chat.wiring import build_chat_graph
from .owner import build_graph

graph = build_graph()
chat = build_chat_graph()
