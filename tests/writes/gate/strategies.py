"""Seeded inputs for the gate's rules. No request that is made here is sent."""

import json
from itertools import count
from string import ascii_lowercase
from urllib.parse import urlencode

from hypothesis import settings
from hypothesis import strategies as st

from webuncertainty.core.writes.requests import Request

URL = "https://shop.test/order"
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=40)
words = st.text(ascii_lowercase, min_size=1, max_size=8)
text = st.text(st.characters(codec="utf-8") | st.sampled_from("&=+%\"'\\ \n{}[]"), max_size=12)
fields = st.dictionaries(st.sampled_from(["item", "amount", "to", "note", "user[name]", "größe"]), text, min_size=1)
_boundaries = count()


def urlencoded(sent):
    return Request("POST", URL, urlencode(sent).encode(), "application/x-www-form-urlencoded")


def in_json(sent):
    return Request("POST", URL, json.dumps(sent).encode(), "application/json")


def multipart(sent):
    mark = f"----Boundary{next(_boundaries)}"
    parts = (f'--{mark}\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n{sent[name]}\r\n' for name in sent)
    return Request("POST", URL, f"{''.join(parts)}--{mark}--\r\n".encode(), f"multipart/form-data; boundary={mark}")


encodings = st.sampled_from([urlencoded, in_json, multipart])
