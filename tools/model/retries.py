"""When to try a failed request again, and what to tell the user on giving up."""

import random

from .endpoint import Endpoint
from .faults import Fault

FIRST_WAIT = 1.0
LONGEST_WAIT = 30.0
LONGEST_RETRY_AFTER = 120.0
PASSING = ("busy", "timeout", "unreachable", "garbled", "filtered")


def wait_after(fault: Fault, retries: int, endpoint: Endpoint) -> float | None:
    """Returns the seconds until the next try, or None to give up."""
    if fault.kind not in PASSING or retries >= endpoint.settings.model_retries:
        return None
    if fault.kind == "filtered" and retries >= 2:
        return None
    if fault.kind in ("unreachable", "garbled") and not endpoint.has_answered and retries >= 1:
        return None  # an address that has never worked is most likely wrong
    if fault.retry_after is not None:
        return fault.retry_after if fault.retry_after <= LONGEST_RETRY_AFTER else None
    if fault.status == 429:  # Most limits are per minute, so the default four waits have to outlast one.
        return min(2 * FIRST_WAIT * 4**retries, LONGEST_WAIT * FIRST_WAIT) * random.uniform(0.9, 1)
    return min(FIRST_WAIT * 2**retries, LONGEST_WAIT) * random.uniform(0.5, 1)


def explain(fault: Fault, endpoint: Endpoint) -> str:
    """Returns what the model did and what to do about it, without the endpoint's own words."""
    address = endpoint.address
    key = address.key_variable if address and address.key else "its credentials" if address else "its API key"
    later = f", and asks for a wait of {fault.retry_after:.0f} s" if fault.retry_after else ""
    keyless = address and not address.has_credentials and f"needs an API key: {address.key_advice}"
    sentences = {
        "key": keyless or f"refused the API key: check {key}",
        "quota": "has no quota or credit left",
        "cap": "has no quota or credit left" if fault.status == 402 else "refused the limit on its reply's length",
        "not_found": f"was not found: {endpoint.not_found}",
        "image": "takes no images: leave out --vision and --world-prose, or choose another model",
        "overflow": "has too small a context for the prompt, however little of the page it holds",
        "busy": f"is rate-limited{later}" if fault.status in (402, 429) else f"keeps failing{later}",
        "timeout": f"gave no reply in {endpoint.settings.model_timeout:g} s: see model_timeout",
        "unreachable": "could not be reached",
        "garbled": "answered with something other than a chat completion: check the base URL",
        "other": "failed",
    }
    return sentences.get(fault.kind, "refused the request")
