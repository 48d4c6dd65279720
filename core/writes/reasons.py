"""Why a write was not sent, as the model is told. The account of a run has other words for the user."""

ALREADY_SENT = "Not sent: the same write was already sent. Set repeat only if the task needs it once more"
MAYBE_SENT = "Not sent: it may have taken effect already. Look first, and set repeat only once you see it has not"
WRITES_DENIED = "writes are not allowed in this run"
USER_REFUSED = "the user said no"  # Their own words may follow, after a colon.
