"""What a write changes, in the page's own words: the record, and each field with the value before."""

from pydantic import BaseModel


class Edit(BaseModel):
    """A field that the run has changed. A password or a secret is `HIDDEN`, and a box is `checked` or `unchecked`."""

    field: str  # its label
    before: str | None = None  # None if that is not known, or must not be shown
    after: str
    ticked: bool = False  # It is a box, so its values are no text of the page.
