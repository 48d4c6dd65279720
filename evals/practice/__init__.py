"""The practice suite: tasks on real applications that each worker runs on loopback."""
