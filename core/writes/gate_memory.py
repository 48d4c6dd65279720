"""What the gate has learnt in a run. It is part of the checkpoint, so that a resumed run decides as the first would."""

from pydantic import BaseModel


class GateMemory(BaseModel):
    """Digests of the requests that the gate has decided on. It holds no URL or value."""

    searches: set[str] = set()  # requests of search forms, which going back sends again
    reads: set[str] = set()  # requests of actions that the model judged to be reads
    cleared: set[str] = set()  # the control and shape of each of `reads`, so that the model is asked once
    verdicts: dict[str, bool] = {}  # by shape, whether a request that no action caused only reads
    committed: set[str] = set()  # writes, which no later verdict turns into reads

    def forget_reads(self) -> None:
        self.reads, self.cleared, self.verdicts = set(), set(), {}

    def recall(self, stored: "GateMemory", trust_model: bool) -> None:
        """Adds what an earlier process knew. The model's verdicts count only under a policy that heeds them."""
        self.searches |= stored.searches
        self.committed |= stored.committed
        if trust_model:
            self.reads |= stored.reads
            self.cleared |= stored.cleared
            self.verdicts = stored.verdicts | self.verdicts
