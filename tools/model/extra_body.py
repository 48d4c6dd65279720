"""Merges `extra_body` into a request's JSON as it leaves. Most SDKs would let a key of it replace all of ours."""

import json
from collections.abc import Awaitable, Callable, Collection
from typing import Any

Body = dict[str, Any]


def split_cap(extra: Body) -> tuple[int | None, Body]:
    """Returns the limit on a reply, which each provider has its own name for, and the other fields."""
    names = ("max_completion_tokens", "max_tokens")
    caps = {name: cap for name in names if type(cap := extra.get(name)) is int and cap > 0}
    return next(iter(caps.values()), None), {name: value for name, value in extra.items() if name not in caps}


def nested(extra: Body, under: str, top_level: Collection[str]) -> Body:
    """Returns the fields with those that are not `top_level` moved into the object `under`."""
    inner = {name: value for name, value in extra.items() if name not in top_level}
    return merged({under: inner} if inner else {}, {name: extra[name] for name in extra if name not in inner})


def merged(ours: Any, extra: Any) -> Any:
    """Returns two objects merged at every depth. Of any other two values, it returns `extra`."""
    if not (isinstance(ours, dict) and isinstance(extra, dict)):
        return extra
    result, our_names = dict(ours), {_folded(name): name for name in ours}
    for name, value in extra.items():
        name = name if name in ours else our_names.get(_folded(name), name)
        result[name] = merged(ours.get(name), value)
    return result


def merged_json(content: bytes, extra: Body) -> bytes:
    return json.dumps(merged(json.loads(content), extra), ensure_ascii=False).encode()


def merging_hook(extra: Body) -> Callable[[Any], Awaitable[None]]:
    """Returns a request hook for an async client of httpx or httpx2."""

    async def merge(request: Any) -> None:
        if extra and (content := await request.aread()):  # A redirect may have dropped the body.
            changed = type(request)(request.method, request.url, content=merged_json(content, extra))
            request.stream, request.headers["content-length"] = changed.stream, changed.headers["content-length"]

    return merge


def _folded(name: object) -> str:
    # Google takes `generation_config` and `generationConfig` for one field.
    return str(name).replace("_", "").lower()
